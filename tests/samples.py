"""Seeded random weight matrices."""

import numpy as np
from scipy import special


def softmax(seed, shape, deviation):
    logits = np.random.default_rng(seed).normal(0, deviation, (*shape, shape[-1]))
    return special.softmax(logits, axis=-1)


def digraph(seed, n, density=0.3, deviation=1.0):
    """Strongly connected, with log-normal weights."""
    rng = np.random.default_rng(seed)
    arcs = rng.random((n, n)) < density
    cycle = rng.permutation(n)
    arcs[cycle, np.roll(cycle, 1)] = True
    np.fill_diagonal(arcs, False)
    return arcs * rng.lognormal(0, deviation, (n, n))
