"""Matching each edge with the edges of the null graphs that have like weights and degrees."""

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.graph import Graph

_LEAST_MATCHES = 100


def matching_features(graph: Graph) -> Floats:
    """What the curvature of each edge would follow in any graph, as logarithms (traits, edges).

    These are the edge's weight, and for each of its ends the degree and the mean weight.
    """
    assert graph.weight is not None
    ends = np.stack([graph.source, graph.target])
    degree = np.bincount(ends.ravel(), minlength=graph.num_nodes)
    mean = np.bincount(ends.ravel(), np.tile(graph.weight, 2), graph.num_nodes) / degree.clip(1)
    degrees, means = degree[ends], mean[ends]
    if not graph.directed:
        degrees, means = np.sort(degrees, axis=0), np.sort(means, axis=0)
    return np.log(np.vstack([graph.weight, degrees, means]))


def matching_classes(traits: Floats) -> Ints:
    """Sort the edges of all graphs into classes of like traits.

    A class is halved at the mean of its most varied trait, for as long as each half keeps enough
    edges from outside any one graph. All graphs are treated alike, which keeps the tests exact.

    Args:
        traits: Of shape (traits, graphs, edges).

    Returns:
        The class of each edge, of shape (graphs, edges), numbered from 0.
    """
    graphs, edges = traits.shape[1:]
    varied = [trait for trait in traits.reshape(len(traits), -1) if np.ptp(trait) > 1e-9]
    graph = np.repeat(np.arange(graphs), edges)
    class_of, count, least = np.zeros(len(graph), np.int64), 1, max(_LEAST_MATCHES, graphs - 1)
    while True:
        size = np.bincount(class_of)
        widest, upper = np.full(count, 1e-12), np.zeros(len(class_of), np.bool_)
        for trait in varied:
            offset = trait - (np.bincount(class_of, trait) / size)[class_of]
            above = offset > 1e-9
            halves = np.bincount(
                (2 * class_of + above) * graphs + graph, minlength=2 * count * graphs
            )
            halves = halves.reshape(count, 2, graphs)
            enough = (halves.sum(axis=2) - halves.max(axis=2)).min(axis=1) >= least
            spread = np.bincount(class_of, offset**2) / size * enough
            upper = np.where((spread > widest)[class_of], above, upper)
            widest = np.maximum(widest, spread)
        if not upper.any():
            return class_of.reshape(graphs, edges)
        halved = widest > 1e-12
        class_of = np.where(upper, (count - 1 + halved.cumsum())[class_of], class_of)
        count += int(halved.sum())
