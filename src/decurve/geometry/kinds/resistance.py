"""The resistance curvature of Devriendt and Lambiotte (2022)."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.kinds.preconditions import need_defaults, need_undirected
from decurve.geometry.options import Options
from decurve.geometry.signs import round_tiny_to_zero
from decurve.kernels.resistance import restore, star_to_mesh
from decurve.progress import Bar, track

MOST_NODES = 20_000


def resistance(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Floats:
    """2(p_x + p_y)/R_xy with p_x = 1 − ½ Σ_z ω_xz R_xz, where weights are conductances."""
    unused = ("idleness", "epsilon") + ("lengths",) * (options.lengths == "hops")
    need_defaults("resistance", options, unused, "which has no walk and no path lengths")
    need_undirected("resistance", omega)
    edges, count = omega.tocoo(), omega.nnz
    both = effective_resistances(omega, np.r_[edges.row, x], np.r_[edges.col, y])
    p = 1 - np.bincount(edges.row, edges.data * both[:count], omega.shape[0]) / 2
    return 2 * round_tiny_to_zero(p[x] + p[y]) / both[count:]


def effective_resistances(omega: sparse.csr_array, x: Ints, y: Ints) -> Floats:
    """R(x, y) of each pair; NaN between components."""
    _, component_of = connected_components(omega, directed=False)
    sizes = np.bincount(component_of)
    if sizes.max() > MOST_NODES:
        raise DecurveError(
            f"'resistance' keeps a number for every pair of connected nodes, so it takes "
            f"components of up to {MOST_NODES:,} nodes, and one here has {sizes.max():,}. "
            "kind='curc' has no such limit."
        )
    order, starts = np.argsort(component_of, kind="stable"), np.r_[0, np.cumsum(sizes)]
    blocks, place = omega[order][:, order], np.argsort(order) - starts[component_of]
    inside = np.flatnonzero(component_of[x] == component_of[y])
    inside = inside[np.argsort(component_of[x[inside]], kind="stable")]
    components, first = np.unique(component_of[x[inside]], return_index=True)
    values = np.full(len(x), np.nan)
    with track("Resistances", 2 * sizes[components].sum()) as task:
        for component, pairs in zip(components, np.split(inside, first)[1:], strict=True):
            nodes = slice(starts[component], starts[component + 1])
            matrix = _all_resistances(blocks[nodes, nodes], task)
            values[pairs] = matrix[place[x[pairs]], place[y[pairs]]]
    return values


def _all_resistances(omega: sparse.csr_array, task: Bar) -> Floats:
    matrix: Floats = omega.toarray()
    degree, order = np.diff(omega.indptr).astype(np.int64), np.empty(len(matrix), np.int64)
    for turn in range(len(matrix)):
        order[turn] = star_to_mesh(matrix, degree)
        task.advance()
    for turn in reversed(range(len(matrix) - 1)):
        restore(matrix, order[turn], order[turn + 1 :])
        task.advance()
    return matrix
