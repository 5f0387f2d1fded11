"""New numbers for a large graph's nodes, so that nodes which are near lie near in memory too.

On a graph of nearest neighbours this saves up to a third of the time.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Ints
from decurve.kernels.simplex.transport import Measures


def nearby_order(lengths: sparse.csr_array) -> Ints:
    """The nodes as a walk round a minimum spanning tree meets them."""
    # A chain of long arcs ties the components together.
    tree = csgraph.minimum_spanning_tree(lengths + sparse.eye_array(lengths.shape[0], k=1))
    return np.asarray(csgraph.depth_first_order(tree, 0, False, False), np.int64)


def renumbered_arcs(lengths: sparse.csr_array, order: Ints) -> sparse.csr_array:
    """The arcs with node `order[i]` as node i. Any further nodes keep their numbers."""
    order = np.r_[order, len(order) : lengths.shape[0]]
    return lengths[order][:, order]


def renumbered_measures(measures: Measures, order: Ints) -> Measures:
    """The measures with node `order[i]` as node i."""
    count = np.diff(measures.start)[order]
    start = np.r_[0, count.cumsum()]
    entries = np.arange(start[-1]) + np.repeat(measures.start[order] - start[:-1], count)
    nodes = np.argsort(order).astype(np.uint32)[measures.node[entries]]
    return Measures(start, nodes, measures.mass[entries])
