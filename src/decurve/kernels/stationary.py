"""The stationary law of each block of a random walk, and its derivative."""

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels.block_diagonal import Blocks, unpack
from decurve.kernels.compile import lean_kernel, step

# With no pivot or probability below this, what underflowed on the way cannot have mattered.
_SAFE = 1e-140


@step
def eliminate(walk: Floats, size: int, measure: Floats, cancelled: Bools) -> bool:
    """The Grassmann-Taksar-Heyman elimination: `measure` ∝ the stationary law of a flat `walk`.

    It never subtracts, so even the smallest probability is right to rounding error. Returns False
    if one is too small for floats. `walk` is left holding the factors.
    """
    safe = True
    for last in range(size - 1, 0, -1):
        exits = walk[last * size : last * size + last]
        leaving = 0.0
        for v in range(last):
            leaving += exits[v]
        if cancelled[0] or leaving < _SAFE:
            return False
        for u in range(last):
            row = walk[u * size : (u + 1) * size]
            visits = row[last] = row[last] / leaving
            if visits:
                for v in range(last):
                    row[v] += visits * exits[v]
    measure[0] = 1.0
    for v in range(1, size):
        measure[v] = 0.0
        for u in range(v):
            measure[v] += measure[u] * walk[u * size + v]
        safe &= _SAFE**0.5 < measure[v] < _SAFE**-0.5
    return safe


@lean_kernel
def stationary(
    walk: Blocks, chosen: Ints, measure: Floats, scratch: Floats, cancelled: Bools
) -> None:
    """The stationary law of each `chosen` block, up to a factor. It starts with NaN on failure."""
    for block in chosen:
        first = walk.bounds[block]
        size = unpack(walk, block, 0.0, scratch)
        if not eliminate(scratch, size, measure[first:], cancelled):
            measure[first] = np.nan


@lean_kernel
def stationary_backward(
    walk: Blocks,
    chosen: Ints,
    by_log_measure: Floats,
    by_log_walk: Floats,
    scratch: Floats,
    cancelled: Bools,
) -> None:
    """Carry a derivative by log m back to log W, by running the elimination in reverse.

    Unlike a linear solve, that stays accurate on a walk that hardly mixes. `by_log_measure` is
    used up, and `scratch` is (3, n²). A block that is too uneven for floats gets NaN.
    """
    factors, adjoint, measure = scratch[0], scratch[1], scratch[2]
    for block in chosen:
        first, size = walk.bounds[block], unpack(walk, block, 0.0, factors)
        safe = eliminate(factors, size, measure, cancelled)
        by_log = by_log_measure[first:]
        for v in range(size - 1, 0, -1):
            for u in range(v):
                adjoint[u * size + v] = by_log[v] / measure[v] * measure[u]
                by_log[u] += adjoint[u * size + v] * factors[u * size + v]
        adjoint[0] = 0.0
        for last in range(1, size):
            exits, by_exit = factors[last * size :], adjoint[last * size :]
            leaving = by_leaving = by_exit[last] = 0.0
            for v in range(last):
                leaving, by_exit[v] = leaving + exits[v], 0.0
            for u in range(last):
                row, visits = adjoint[u * size :], factors[u * size + last]
                by_visits = row[last]
                for v in range(last):
                    by_visits += row[v] * exits[v]
                    by_exit[v] += row[v] * visits
                row[last] = by_visits / leaving
                by_leaving -= row[last] * visits
            for v in range(last):
                by_exit[v] += by_leaving
        for u in range(size):
            for arc in range(walk.start[first + u], walk.start[first + u + 1]):
                by_rate = adjoint[u * size + walk.column[arc] - first]
                by_log_walk[arc] = by_rate * walk.value[arc] if safe else np.nan
