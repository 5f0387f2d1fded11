"""Lower bounds on CURC that solve no transport problem."""

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.checks import need_defaults, need_edges
from decurve.geometry.components import Components, rows_of, strong_labels, with_data
from decurve.geometry.markov import mean_kernel
from decurve.geometry.metric import Metric
from decurve.geometry.options import Options
from decurve.geometry.problem import problems
from decurve.geometry.walk import sparse_kernel
from decurve.kernels.cycles import cycle_masses
from decurve.progress import track


def lower_bound(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Floats:
    """Proposition A.26, in constant time a pair once μ and d are known: κ ≥ 1 − B / d(x,y), where

        B = Σ_{z≠x} μ_y(z) d(y,z) + Σ_{z≠y} μ_x(z) d(z,x) + D |1 − μ_x(y) − μ_y(x)|

    and D = max(d(x,y), d(y,x)). This is the paper's formula with H(y,x) taken positive, as its
    proof has it, and rearranged so that nothing large cancels.
    """
    labels, values = strong_labels(omega), np.full(len(x), np.nan)
    defined = labels[x] == labels[y]
    if not defined.any():
        return values
    parts = Components.holding(omega, labels, x[defined])
    x, y = parts.locate(np.stack([x[defined], y[defined]]))
    # One symmetric pattern holds μ and the pairs, so that all below is entry by entry.
    pattern, pair = _holding(mean_kernel(parts, options.threads), x, y)
    back = with_data(pattern, np.arange(pattern.nnz)).T.tocsr().data
    mu = (1 - options.idleness) * pattern.data
    d = _distances(parts, rows_of(pattern), pattern.indices.astype(np.int64), options)

    leaving_y = _rest_of_row(pattern, mu * d)[back[pair]]
    entering_x = _rest_of_row(pattern, mu * d[back])[pair]
    heavier = np.where(mu[pair] > mu[back[pair]], pair, back[pair])
    unmatched = options.idleness + _rest_of_row(pattern, mu)[heavier] - mu[back[heavier]]
    longer = np.maximum(d[pair], d[back[pair]])
    values[defined] = 1 - (leaving_y + entering_x + longer * abs(unmatched)) / d[pair]
    return values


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


def _holding(mu: sparse.csr_array, x: Ints, y: Ints) -> tuple[sparse.csr_array, Ints]:
    """μ with a stored entry for each pair and its reverse, and where the pairs' entries are."""
    place = with_data(mu, np.arange(1, mu.nnz + 1))[x, y] - 1
    if not (absent := place < 0).any():
        return mu, place
    # Imaginary parts keep the entries whose mass is zero.
    asked = sparse.csr_array((np.full(absent.sum(), 1j), (x[absent], y[absent])), shape=mu.shape)
    wider = with_data(mu, mu.data + 1j) + (asked + asked.T)
    return _holding(with_data(wider, wider.data.real), x, y)


def _distances(parts: Components, x: Ints, y: Ints, options: Options) -> Floats:
    """d(x,y), in a unit of each component's own."""
    distance = Metric.of(parts, options).dense_distances(x, y, options.threads)[0]
    if len(far := np.flatnonzero(np.isnan(distance))):
        for problem in problems(parts.omega, x[far], y[far], options):
            distance[far[problem.asked]] = problem.distance
    return distance


def _rest_of_row(pattern: sparse.csr_array, values: Floats) -> Floats:
    """For each entry, the sum of the others in its row, even where it dwarfs them."""

    def row_sums(terms: Floats) -> Floats:
        return np.repeat(np.add.reduceat(terms, pattern.indptr[:-1]), np.diff(pattern.indptr))

    total = row_sums(values)
    dominant = values > 0.75 * total
    return np.where(dominant, row_sums(values * ~dominant), total - values)
