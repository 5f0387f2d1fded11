"""The primal simplex, against successive shortest paths in Python's integers."""

import numba
import numpy as np
import pytest

from decurve.kernels.simd import LANES
from decurve.kernels.simplex import primal
from tests import oracle


@numba.njit
def least_cost(tableau, rows, blocks, cancelled, tolerance):
    primal.optimise(tableau, rows, blocks, tolerance, cancelled)
    return primal.plan_cost(tableau, rows, blocks)


@pytest.mark.parametrize("levels", [2, 1000])  # with two, nearly every pivot is degenerate
@pytest.mark.parametrize(
    ("rows", "columns"), [(1, 1), (1, 9), (3, 8), (7, 20), (12, 5), (66, 3), (2, 270)]
)
def test_the_cost_is_the_least(rows, columns, levels):
    rng, blocks = np.random.default_rng(rows + levels), -(-columns // LANES)
    demand = rng.integers(1, levels, rows)
    supply = rng.multinomial(demand.sum(), np.ones(columns) / columns)
    cost = rng.integers(0, levels, (rows, LANES * blocks))
    tableau = primal.new_tableau(rows, blocks, rows * blocks, 64)
    tableau.cost[:] = cost.reshape(rows, blocks, LANES).swapaxes(0, 1).ravel()
    tableau.shipped[: rows + columns] = np.r_[demand, supply]

    d = np.zeros((rows + columns,) * 2, int)
    d[rows:, :rows] = cost.T[:columns]
    masses = [0] * rows + supply.tolist(), demand.tolist() + [0] * columns
    found = least_cost(tableau, rows, blocks, np.zeros(1, bool), 0)
    assert found * 2.0**120 == oracle.wasserstein(*masses, d.tolist())


@pytest.mark.parametrize("seed", range(12))
def test_the_cost_is_the_least_where_the_first_guess_has_nothing_to_go_by(seed):
    """Costs that are all equal, and masses and costs over a range that no 32-bit float resolves."""
    rng, rows, columns = np.random.default_rng(seed), 5, 2 * LANES
    supply = 1 << rng.integers(0, 50, columns)
    demand = np.r_[np.ones(rows - 2, int), supply.max() // 2, 0]
    demand[-1] = supply.sum() - demand.sum()
    cost = (1 << rng.integers(0, 57, (rows, columns))) * (seed % 3 > 0) + (seed % 2 << 58)
    tableau = primal.new_tableau(rows, 2, rows * 2, 64)
    tableau.cost[:] = cost.reshape(rows, 2, LANES).swapaxes(0, 1).ravel()
    tableau.shipped[:] = np.r_[demand, supply]

    d = np.zeros((rows + columns,) * 2, int)
    d[rows:, :rows] = cost.T
    masses = [0] * rows + supply.tolist(), demand.tolist() + [0] * columns
    found = least_cost(tableau, rows, 2, np.zeros(1, bool), 0) * 2.0**120
    assert found == pytest.approx(oracle.wasserstein(*masses, d.tolist()), rel=1e-14)


def test_a_saving_just_above_the_tolerance_is_made():
    tableau, far = primal.new_tableau(2, 1, 2, 64), 1 << 50  # too far for floats to see the saving
    for cheap in ([0, LANES + 1], [1, LANES]):
        tableau.cost[:], tableau.shipped[:] = far + 51, np.r_[1, 1, 1, 1, np.zeros(LANES - 2)]
        tableau.cost[cheap] = far
        assert least_cost(tableau, 2, 1, np.zeros(1, bool), 100) * 2.0**120 == 2 * far
