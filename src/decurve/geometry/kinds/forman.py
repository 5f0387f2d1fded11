"""Forman's curvatures, which count the short cycles through an edge."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from decurve.arrays import Bools, Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.kinds.preconditions import need_defaults, need_edges, need_undirected
from decurve.geometry.options import Options
from decurve.kernels.cycles import balanced_curvatures, weigh_triangles
from decurve.kernels.threads import run_in_threads

_EDGES_WITHOUT_THREADS = 2_000


def forman(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Floats:
    """4 − d_x − d_y + 3t, with degrees d and t triangles on the edge."""
    indptr, indices = _structure("forman", omega, x, y, options)
    degree, count = np.diff(indptr), triangles(indptr, indices, omega.data, x, y, options.threads)
    return 4.0 - degree[x] - degree[y] + 3 * count[:, 0]


def triangles(
    indptr: Ints, indices: Ints, weights: Floats, x: Ints, y: Ints, threads: int | None = None
) -> Floats:
    """For each edge: its triangles, and the total weight of their other edges at x and at y."""
    found = np.empty((len(x), 3))
    _count(partial(weigh_triangles, indptr, indices, weights), indptr, x, y, found, threads)
    return found


def balanced_forman(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Floats:
    """The balanced Forman curvature of Topping et al. (2022), which is 0 on the edge of a leaf:

        2/d_x + 2/d_y − 2 + 2t/max d + t/min d + s/(γ max d)

    s counts the neighbours of either end that lie on a 4-cycle through the edge without a
    diagonal, and γ is the most such cycles through one of them.
    """
    indptr, indices = _structure("balanced_forman", omega, x, y, options)
    return balanced_edges(indptr, indices, x, y, options.threads)


def balanced_edges(
    indptr: Ints, indices: Ints, x: Ints, y: Ints, threads: int | None = None
) -> Floats:
    """The balanced Forman curvature of edges of a graph that is known to be undirected."""
    values = np.empty(len(x))
    _count(partial(balanced_curvatures, indptr, indices), indptr, x, y, values, threads)
    return values


def _structure(
    kind: str, omega: sparse.csr_array, x: Ints, y: Ints, options: Options
) -> tuple[Ints, Ints]:
    need_defaults(kind, options, ("idleness", "epsilon"), "which moves no mass")
    need_undirected(kind, omega)
    # Without weights, ω + ωᵀ holds a 2 where an arc has its reverse.
    plain = np.isin(omega.data, (1, 2)) if options.symmetrize else False
    if not (options.lengths == "hops" or np.all(plain) or (omega.data == omega.data[:1]).all()):
        raise DecurveError(
            f"{kind!r} counts edges, and this graph has weights. Ignore them with weight=None "
            "(--unweighted), or use them with kind='curc' or 'resistance'."
        )
    need_edges(kind, omega, x, y)
    return omega.indptr.astype(np.int64), omega.indices.astype(np.int64)


def _count(
    counter: Callable[..., None],
    indptr: Ints,
    x: Ints,
    y: Ints,
    out: Floats,
    threads: int | None,
) -> None:
    def worker(start: int, stop: int, _: Bools) -> None:
        counter(x[start:stop].copy(), y[start:stop].copy(), out[start:stop])

    degree, brief = np.diff(indptr), len(x) <= _EDGES_WITHOUT_THREADS
    run_in_threads(lambda: worker, degree[x] + degree[y], threads, "Counting cycles", brief)
