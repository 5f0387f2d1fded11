"""When a network is so dense that it is shown as a matrix, and the order of that matrix's rows."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from decurve.arrays import Floats, Ints
from decurve.graph import Graph
from decurve.graph.graph import pair_numbers

_FEWEST_EDGES, _LEAST_DENSITY = 300, 0.25
_MOST_NODES = 2000
_MOST_ORDERED_OPTIMALLY = 500


def is_dense(graph: Graph) -> bool:
    """Whether a quarter of all pairs are edges, and there are too many to follow by eye."""
    n = graph.num_nodes
    pairs = pair_numbers(graph, directed=False)[graph.source != graph.target]
    joined = pairs.nunique() if n <= _MOST_NODES else 0
    return bool(joined >= max(_FEWEST_EDGES, _LEAST_DENSITY * n * (n - 1) / 2))


def clustered(matrix: Floats) -> Ints:
    """An order of the nodes in which those with like rows and columns stand together.

    A missing value counts as the lowest common one, and the diagonal as the highest.
    """
    low, high = np.nanquantile(matrix, [0.02, 0.98])
    bounded = np.nan_to_num(np.clip(matrix, low, high), nan=low - (high - low or 1) / 4)
    np.fill_diagonal(bounded, high)
    optimal = len(matrix) <= _MOST_ORDERED_OPTIMALLY
    tree = linkage(np.hstack([bounded, bounded.T]), "ward", optimal_ordering=optimal)
    return np.asarray(leaves_list(tree), dtype=np.int64)
