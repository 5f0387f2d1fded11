"""The stationary law of a walk to any number of digits, and over any range of magnitudes.

Both methods find the rate p > 0 at which the flux p(u) ω(u,v) into each node equals that out of
it. The Perron measure is proportional to a node's flux.
"""

import decimal
import heapq
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import linalg

from decurve.arrays import Floats
from decurve.errors import DecurveError
from decurve.geometry import method_choice
from decurve.graph.csr import rows_of, with_data
from decurve.kernels.threads import run_in_threads
from decurve.progress import track

Decimals = NDArray[np.object_]

FLOAT_DIGITS = 17
_MOST_FILL = 5_000_000
_ROUNDS = 40
_LEAST_GAIN = 5  # digits in three rounds, below which a factorisation is quicker
_TASK = "Perron measure"


def precision(digits: int) -> AbstractContextManager[decimal.Context]:
    limits = {"Emin": decimal.MIN_EMIN, "Emax": decimal.MAX_EMAX}
    return decimal.localcontext(decimal.Context(digits, traps=[], **limits))  # type: ignore[arg-type]


def decimals(values: Floats) -> Decimals:
    """Floats, rounded to the current precision."""
    convert = decimal.getcontext().create_decimal_from_float
    return np.fromiter(map(convert, values.tolist()), object, len(values))


def perron(omega: sparse.csr_array) -> Floats:
    """The Perron measure of a strongly connected graph, rounded to floats at the end."""
    with precision(FLOAT_DIGITS + 5):
        through = np.add.reduceat(_flux(omega, FLOAT_DIGITS), omega.indptr[:-1])
        return np.asarray(through / through.sum(), np.float64)


def time_reversal(omega: sparse.csr_array) -> Floats:
    """m(y)/m(x) W(y,x) on the entries of ωᵀ, rounded to floats at the end."""
    back = with_data(omega, np.arange(omega.nnz)).T.tocsr()
    with precision(FLOAT_DIGITS + 5):
        return _shares_of_rows(back, _flux(omega, FLOAT_DIGITS)[back.data]).astype(np.float64)


def mean_kernel(omega: sparse.csr_array, digits: int) -> Decimals:
    """The mean transition kernel on the entries of ω + ωᵀ, to so many correct digits."""
    numbered = with_data(omega, np.arange(1.0, omega.nnz + 1))
    places = numbered + 1j * numbered.T
    with precision(digits + 5):
        flux = np.concatenate([[0], _flux(omega, digits)])
        both_ways = flux[places.data.real.astype(int)] + flux[places.data.imag.astype(int)]
        return _shares_of_rows(places, both_ways)


def _shares_of_rows(pattern: sparse.csr_array, values: Decimals) -> Decimals:
    return np.asarray(values / np.add.reduceat(values, pattern.indptr[:-1])[rows_of(pattern)])


def _flux(omega: sparse.csr_array, digits: int) -> Decimals:
    """The stationary flux along each arc of a strongly connected graph, up to a factor."""
    with precision(digits + 10):
        weight = decimals(omega.data)
        refined = not method_choice.is_eliminated_in_decimals(omega.shape[0])
        rate = _refine(omega, weight, digits) if refined else None
        rate = _eliminate(omega, weight) if rate is None else rate
        return np.asarray(rate[rows_of(omega)] * weight)


def _eliminate(omega: sparse.csr_array, weight: Decimals) -> Decimals:
    """The subtraction-free elimination, taking first the nodes that add the fewest arcs."""
    size = omega.shape[0]
    exits: list[dict[int, Any]] = [defaultdict(int) for _ in range(size)]
    entries: list[set[int]] = [set() for _ in range(size)]
    for u, v, value in zip(rows_of(omega).tolist(), omega.indices.tolist(), weight, strict=True):
        exits[u][v] = value
        entries[v].add(u)

    def work(v: int) -> int:
        return len(exits[v]) * len(entries[v])

    queue, fill = sorted((work(v), v) for v in range(size)), 0
    visits: list[tuple[int, dict[int, Decimal]]] = []
    with track(_TASK, size) as task:
        while len(queue) > 1:
            expected, v = heapq.heappop(queue)
            if work(v) > expected:
                heapq.heappush(queue, (work(v), v))
                continue
            leaving = sum(exits[v].values())
            shares = {u: exits[u].pop(v) / leaving for u in sorted(entries[v])}
            for u, share in shares.items():
                row = exits[u]
                fill -= len(row)
                for w, value in exits[v].items():
                    row[w] += share * value
                row.pop(u, None)
                fill += len(row)
            for w in exits[v]:
                entries[w] = (entries[w] | shares.keys()) - {v, w}
            visits.append((v, shares))
            exits[v].clear()
            if fill > _MOST_FILL:
                raise DecurveError(
                    f"The walk on a component of {size:,} nodes mixes too slowly for its Perron "
                    "measure to be found exactly in bounded memory. With symmetrize=True "
                    "(--symmetrize) the measure is known."
                )
            task.advance()
    rate = np.full(size, Decimal(1))
    for v, shares in reversed(visits):
        rate[v] = sum(rate[u] * share for u, share in shares.items())
    return rate


def _refine(omega: sparse.csr_array, weight: Decimals, digits: int) -> Decimals | None:
    """Iterative refinement, with residuals in decimals and corrections in floats.

    Changing each flux by at most the total imbalance would balance it, and by the Markov chain
    tree theorem that moves p by at most 2n × imbalance / least flux. That proves the digits.
    """
    size, rows = omega.shape[0], rows_of(omega)
    inward = with_data(omega, np.arange(1, omega.nnz + 1)).T.tocsr()
    degree = np.add.reduceat(weight, omega.indptr[:-1])
    rate, correction = 1 / degree, None
    with track(_TASK, digits + 15) as task, precision(digits + 30) as context:
        for _ in range(_ROUNDS):
            along = rate[rows] * weight
            incoming = along[inward.data - 1]
            leaving = np.add.reduceat(along, omega.indptr[:-1])
            imbalance = np.add.reduceat(incoming, inward.indptr[:-1]) - leaving
            least = along.min()
            if 2 * size * abs(imbalance).sum() <= least.scaleb(-digits):
                return np.asarray(rate)
            context.prec = digits + 15 + (size * leaving.sum() / least).adjusted()
            if correction is None:
                shares = with_data(inward, (incoming / leaving[rows_of(inward)]).astype(float))
                correction = _Correction(shares, pinned=int(leaving.argmax()))
                base_rate, base_leaving = rate, leaving
            residual = imbalance / base_leaving
            scale = abs(residual).max()
            step = correction((residual / scale).astype(float), scale.adjusted())
            if step is None:
                return None
            # A probability that falls by many orders is lost in the rounding of its correction.
            rate = np.maximum(rate + base_rate * decimals(step) * scale, rate / 10**9)
            ratio = rate / base_rate
            if ratio.max() > 1000 * ratio.min():
                correction = None
            task.advance(min(10, digits))
    return None


class _Correction:
    """Solves h − shares @ h = residual with one h pinned to 0; None where it cannot."""

    def __init__(self, shares: sparse.csr_array, pinned: int) -> None:
        self._free = np.arange(shares.shape[0]) != pinned
        self._system = (
            sparse.eye_array(len(self._free)) - sparse.diags_array(1.0 * self._free) @ shares
        )
        self._inverse: Callable[[Floats], Floats] | None = None
        self._exponents: list[int] = []

    def __call__(self, residual: Floats, exponent: int) -> Floats | None:
        """`residual` has been scaled to the size 1, from a size of about 10 to the `exponent`."""
        if not np.isfinite(self._system.data).all():
            return None
        self._exponents.append(exponent)
        stalled = len(self._exponents) > 3 and self._exponents[-4] - exponent < _LEAST_GAIN
        return self._solve(residual, stalled)

    def _solve(self, residual: Floats, stalled: bool) -> Floats | None:
        inverse = self._inverse and linalg.LinearOperator(self._system.shape, self._inverse)
        with np.errstate(all="ignore"):
            step, _ = linalg.gcrotmk(
                self._system, residual * self._free, rtol=1e-10, maxiter=8, M=inverse, k=5
            )
            error = np.abs(self._system @ step - residual * self._free).max()
        if error < 1e-3 and (inverse is not None or not stalled):
            return np.asarray(step)
        if inverse is not None:
            return None
        # A slowly mixing graph has small separators, and so a sparse factorisation.
        try:
            run_in_threads(lambda: self._factorise, [1], 1, _TASK)
        except RuntimeError:  # singular, to a float's precision
            return None
        return self._solve(residual, stalled)

    def _factorise(self, *_: object) -> None:
        options = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0.0}
        factors = linalg.spilu(self._system.tocsc(), drop_tol=1e-9, fill_factor=20, **options)
        self._inverse = factors.solve
