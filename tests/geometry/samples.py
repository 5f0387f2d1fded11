"""Seeded random graphs for the property tests."""

import networkx as nx
import numpy as np


def random_digraph(seed, spread=1.0, reversible=False):
    """A strongly connected matrix of 3 to 9 nodes; `reversible` gives every arc its reverse."""
    rng = np.random.default_rng(seed)
    n = rng.integers(3, 10)
    present = rng.random((n, n)) < rng.uniform(0.05, 0.9) / (1 + reversible)
    present[np.arange(n), np.arange(1, n + 1) % n] = True
    present = (present | present.T) if reversible else present
    return present * ~np.eye(n, dtype=bool) * np.exp(spread * rng.normal(size=(n, n)))


def random_graph(seed):
    """An unweighted undirected graph of 6 to 24 nodes, often with leaves or several components."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(6, 25))
    return nx.gnm_random_graph(n, int(n * rng.uniform(0.9, 2.4)), seed=seed)
