"""Only columns whose costs differ by a constant are merged."""

import numba
import numpy as np
import pytest

from decurve.kernels.simd import LANES
from decurve.kernels.simplex import primal, twins


@numba.njit
def fill(tableau, table, scratch):
    return twins.fill_columns(tableau, table, scratch, 3, 1)


@pytest.mark.parametrize(
    ("second", "masses"),
    [
        ([5, 6, 5], [4, 2, 0]),
        ([0, 2, 0], [1, 2, 3]),
        ([0, 0, 128], [1, 2, 3]),  # its hash is that of the first column
    ],
)
def test_twins_are_merged_and_no_others(second, masses):
    table = np.zeros((3, LANES), np.int64)
    table[:, :3] = np.transpose([[0, 1, 0], [9, 0, 4], second])
    tableau, scratch = primal.new_tableau(3, 1, 3, 64), twins.new_twins(3, 1, 64)
    scratch.line[:], scratch.mass[:3] = range(3), [1, 2, 3]
    _, left_out = fill(tableau, table.ravel(), scratch)
    assert tableau.shipped[3:6].tolist() == masses
    assert left_out * 2.0**120 == 3 * min(second)
