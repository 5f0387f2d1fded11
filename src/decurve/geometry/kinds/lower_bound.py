"""A lower bound on CURC that solves no transport problem."""

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.geometry.components import Components, strong_components
from decurve.geometry.options import Options
from decurve.geometry.transport import distances
from decurve.geometry.transport.metric import ScaledMetric
from decurve.geometry.walk import mean_kernel
from decurve.graph.csr import add_keeping_zeros, ends_of, with_data


def lower_bound(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Floats:
    """Proposition A.26, in constant time a pair once μ and d are known: κ ≥ 1 − B / d(x,y), where

        B = Σ_{z≠x} μ_y(z) d(y,z) + Σ_{z≠y} μ_x(z) d(z,x) + D |1 − μ_x(y) − μ_y(x)|

    and D = max(d(x,y), d(y,x)). This is the paper's formula with H(y,x) taken positive, as its
    proof has it, and rearranged so that nothing large cancels.
    """
    component_of, values = strong_components(omega), np.full(len(x), np.nan)
    defined = component_of[x] == component_of[y]
    if not defined.any():
        return values
    parts = Components.holding(omega, component_of, x[defined])
    x, y = parts.locate(np.stack([x[defined], y[defined]]))
    # One symmetric pattern holds μ and the pairs, so that all below is entry by entry.
    pattern, pair = _holding(mean_kernel(parts, options.threads), x, y)
    back = with_data(pattern, np.arange(pattern.nnz)).T.tocsr().data
    mu = (1 - options.idleness) * pattern.data
    d = distances(ScaledMetric.of(parts, options), *ends_of(pattern), options.threads).values

    leaving_y = _rest_of_row(pattern, mu * d)[back[pair]]
    entering_x = _rest_of_row(pattern, mu * d[back])[pair]
    heavier = np.where(mu[pair] > mu[back[pair]], pair, back[pair])
    unmatched = options.idleness + _rest_of_row(pattern, mu)[heavier] - mu[back[heavier]]
    longer = np.maximum(d[pair], d[back[pair]])
    values[defined] = 1 - (leaving_y + entering_x + longer * abs(unmatched)) / d[pair]
    return values


def _holding(mu: sparse.csr_array, x: Ints, y: Ints) -> tuple[sparse.csr_array, Ints]:
    """μ with a stored entry for each pair and its reverse, and where the pairs' entries are."""
    place = with_data(mu, np.arange(1, mu.nnz + 1))[x, y] - 1
    if not (absent := place < 0).any():
        return mu, place
    asked = sparse.csr_array((np.zeros(absent.sum()), (x[absent], y[absent])), shape=mu.shape)
    return _holding(add_keeping_zeros(mu, add_keeping_zeros(asked, asked.T.tocsr())), x, y)


def _rest_of_row(pattern: sparse.csr_array, values: Floats) -> Floats:
    """For each entry, the sum of the others in its row, even where it dwarfs them."""

    def row_sums(terms: Floats) -> Floats:
        return np.repeat(np.add.reduceat(terms, pattern.indptr[:-1]), np.diff(pattern.indptr))

    total = row_sums(values)
    dominant = values > 0.75 * total
    return np.where(dominant, row_sums(values * ~dominant), total - values)
