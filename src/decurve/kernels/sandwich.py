"""Wald statistics with the sandwich estimate of variance, for many draws of the residuals."""

import numpy as np
from numpy.typing import NDArray

from decurve.arrays import Floats, Ints
from decurve.kernels.compile import kernel, step

_RIDGE = 1e-14  # times the residuals' mean square: the least variance, so that 0 / 0 gives 0


@step
def _add(total: Floats, factor: float, values: Floats) -> None:
    for lane in range(len(total)):
        total[lane] += factor * values[lane]


@step
def _quadratic_form(effects: Floats, variance: Floats, ridge: float, wald: Floats) -> None:
    """bᵀV⁻¹b in each lane, by elimination in the upper triangle. It overwrites b and V."""
    wald[:] = 0.0
    for j in range(len(effects)):
        pivot, effect = variance[j, j], effects[j]
        for lane in range(len(wald)):
            pivot[lane] = 1 / max(pivot[lane], ridge)
            wald[lane] += effect[lane] ** 2 * pivot[lane]
        for k in range(j + 1, len(effects)):
            for lane in range(len(wald)):
                effects[k, lane] -= variance[j, k, lane] * pivot[lane] * effect[lane]
            for n in range(k, len(effects)):
                for lane in range(len(wald)):
                    share = variance[j, k, lane] * pivot[lane]
                    variance[k, n, lane] -= share * variance[j, n, lane]


@kernel
def wald_scores(
    residuals: Floats,
    scale: Floats,
    model: Ints,
    basis: Floats,
    inflation: Floats,
    freedom: Floats,
    tested: int,
    draws: NDArray[np.uint32],
) -> Floats:
    """√(W / (1 + W / freedom)) for each item and draw, of shape (items, batches · lanes).

    In a draw, row i has the value `scale[i] · residuals[draw[i]]`. These values are fitted with a
    constant and the basis. W is the Wald statistic of the last `tested` vectors of the basis, with
    each row's variance estimated as its squared residual times its `inflation`.

    Args:
        residuals: Of shape (items, rows).
        scale: Of shape (items, rows).
        model: For each item, its place in `basis`, `inflation` and `freedom`.
        basis: Of shape (models, vectors, rows). The vectors sum to 0, and are orthonormal or 0.
        inflation: Of shape (models, rows).
        freedom: Of shape (models,).
        tested: How many vectors are tested.
        draws: Of shape (batches, rows, lanes). The draws of a batch are worked side by side.
    """
    (batches, rows, lanes), vectors = draws.shape, basis.shape[1]
    scores = np.empty((len(residuals), batches * lanes))
    values, effects = np.empty((rows, lanes)), np.empty((vectors, lanes))
    total, wald, variance = np.empty(lanes), np.empty(lanes), np.empty((tested, tested, lanes))
    for item in range(len(residuals)):
        source, own = residuals[item], basis[model[item]]
        ridge = 1e-300
        for row in range(rows):
            ridge += _RIDGE * (source[row] * scale[item, row]) ** 2 / rows
        for batch in range(batches):
            effects[:], total[:], variance[:] = 0.0, 0.0, 0.0
            for row in range(rows):
                drawn, value, factor = draws[batch, row], values[row], scale[item, row]
                for lane in range(lanes):
                    value[lane] = factor * source[drawn[lane]]
                _add(total, 1 / rows, value)
                for j in range(vectors):
                    _add(effects[j], own[j, row], value)
            for row in range(rows):
                value = values[row]
                for j in range(vectors):
                    _add(value, -own[j, row], effects[j])
                for lane in range(lanes):
                    value[lane] = (value[lane] - total[lane]) ** 2
                for j in range(tested):
                    weight = inflation[model[item], row] * own[vectors - tested + j, row]
                    for k in range(j, tested):
                        _add(variance[j, k], weight * own[vectors - tested + k, row], value)
            _quadratic_form(effects[vectors - tested :], variance, ridge, wald)
            out, bound = scores[item, batch * lanes :], 1 / freedom[model[item]]
            for lane in range(lanes):
                out[lane] = np.sqrt(wald[lane] / (1 + wald[lane] * bound))
    return scores
