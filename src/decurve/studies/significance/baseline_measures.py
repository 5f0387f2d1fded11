"""Measures of a network that cost far less than its curvature, and that curvature often follows."""

import numpy as np
from scipy import sparse

from decurve.arrays import Floats
from decurve.graph.csr import ends_of, with_data

OF_GRAPHS = ("density", "strength", "clustering", "degree spread")
OF_NODES = ("degree", "strength", "clustering")

_MOST_DENSE_NODES = 4000
_LEAST_DENSE_SHARE = 0.03


def cheaper_measures(omega: sparse.csr_array) -> tuple[Floats, Floats]:
    """The measures `OF_GRAPHS` (measures,) and `OF_NODES` (measures, nodes) of one graph's arcs.

    A node's degree counts its arcs and its strength adds their weights, both as the mean of those
    in and out. Its clustering is Fagiolo's (2007), with the weights in units of their mean. The
    graph's strength is its nodes' mean, its clustering is the ratio of their sums (transitivity),
    and its degree spread is the standard deviation of their strengths over the mean.
    """
    size, ends = omega.shape[0], np.concatenate(ends_of(omega))
    if not omega.nnz:
        return np.zeros(len(OF_GRAPHS)), np.zeros((len(OF_NODES), size))
    arcs = np.bincount(ends, minlength=size)
    strength = np.bincount(ends, np.tile(omega.data, 2), size) / 2
    roots = with_data(omega, np.cbrt(omega.data / omega.data.mean()))
    if size <= _MOST_DENSE_NODES and omega.nnz > _LEAST_DENSE_SHARE * size**2:
        roots = roots.toarray()
    both = roots + roots.T
    closed = ((both @ both) * both).sum(axis=1)
    possible = 2 * (arcs * (arcs - 1) - 2 * (roots * roots.T > 0).sum(axis=1))
    of_graph = [
        omega.nnz / (size * (size - 1)),
        strength.mean(),
        closed.sum() / max(possible.sum(), 1),
        strength.std() / strength.mean(),
    ]
    return np.array(of_graph), np.stack([arcs / 2, strength, closed / np.maximum(possible, 1)])
