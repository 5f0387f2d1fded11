"""A lower bound on the curvature of an edge, from the short cycles through it."""

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.kinds.preconditions import need_defaults, need_edges
from decurve.geometry.options import Options
from decurve.geometry.walk import sparse_kernel
from decurve.kernels.cycles import cycle_masses
from decurve.progress import track


def cycle_bound(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Floats:
    """Proposition A.29, a bound on edges from their triangles and 4-cycles, with lengths in hops:

        κ ≥ T∧ − (1 − a − T∨ − S)₊ − (1 − a − T∧ − S)₊

    a = μ(x,y) + μ(y,x). T∧ and T∨ add the lesser and the greater of μ(x,z) and μ(y,z) over common
    neighbours. S is the most mass that a matching of the 4-cycles without a diagonal carries.
    """
    from scipy.optimize import linear_sum_assignment

    _check_cycle_bound(omega, x, y, options)
    mu = sparse_kernel(omega, options.threads).sorted_indices()
    indptr, indices = mu.indptr.astype(np.int64), mu.indices.astype(np.int64)
    values = np.empty(len(x))
    with track("Matching 4-cycles", len(x)) as task:
        for edge, ends in enumerate(zip(x.tolist(), y.tolist(), strict=True)):
            direct, lesser, greater, squares = cycle_masses(indptr, indices, mu.data, *ends)
            rest = 1 - direct
            if squares.size:
                rest -= squares[linear_sum_assignment(squares, maximize=True)].sum()
            values[edge] = lesser - max(rest - greater, 0) - max(rest - lesser, 0)
            task.advance()
    return values


def _check_cycle_bound(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> None:
    need_defaults("cycle_bound", options, ("idleness", "epsilon"), "whose proof has none")
    joined = omega.astype(bool)
    if one_way := (joined != joined.T).nnz // 2:
        raise DecurveError(
            f"'cycle_bound' needs every arc to have its reverse, and {one_way:,} have none. "
            "Add them with symmetrize=True (--symmetrize), or use kind='lower_bound'."
        )
    if options.lengths != "hops" and (omega.data != omega.data[:1]).any():
        raise DecurveError(
            "'cycle_bound' bounds the curvature in which every arc is 1 long, and the weights of "
            "this graph differ. Pass lengths='hops' (--lengths hops), or use kind='lower_bound'."
        )
    need_edges("cycle_bound", omega, x, y)
