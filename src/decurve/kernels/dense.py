"""Cubic algorithms for small components, each on a dense copy of its block of a sparse matrix."""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels.compile import lean_kernel, routine, step

# With no pivot or probability below this, what underflowed on the way cannot have mattered.
_SAFE = 1e-140


class Blocks(NamedTuple):
    """A block-diagonal matrix by rows. Block b spans the nodes `bounds[b]` to `bounds[b + 1]`."""

    bounds: Ints
    start: Ints
    column: Ints
    value: Floats


@step
def unpack(blocks: Blocks, block: int, absent: float, matrix: Floats) -> int:
    """Write a block into the flat `matrix`, row by row, and give its size."""
    first = blocks.bounds[block]
    size = blocks.bounds[block + 1] - first
    for i in range(size * size):
        matrix[i] = absent
    for v in range(size):
        for arc in range(blocks.start[first + v], blocks.start[first + v + 1]):
            matrix[v * size + blocks.column[arc] - first] = blocks.value[arc]
    return int(size)


@routine
def _admit_four(distance: Floats, size: int, first: int) -> None:
    """Four rounds of Floyd-Warshall, through the nodes from `first`, in one pass over the matrix.

    Their own rows are finished first. Any other path then splits where it first meets one of them.
    """
    last = min(first + 3, size - 1)
    for via in range(first, last + 1):
        onward = distance[via * size :]
        for u in range(first, last + 1):
            row = distance[u * size :]
            there = row[via]
            for v in range(size * (u != via)):
                row[v] = min(row[v], there + onward[v])
    second, third = min(first + 1, last), min(first + 2, last)
    from_a, from_b = distance[first * size :], distance[second * size :]
    from_c, from_d = distance[third * size :], distance[last * size :]
    for u in range(size):
        row = distance[u * size :]
        a, b, c, d = row[first], row[second], row[third], row[last]
        if not first <= u <= last and min(a, b, c, d) < np.inf:
            for v in range(size):
                # With row[v] in the outer min, LLVM makes a masked store: 4× slower on AMD.
                nearer = min(min(row[v], a + from_a[v]), b + from_b[v])
                row[v] = min(nearer, min(c + from_c[v], d + from_d[v]))


@lean_kernel
def floyd_warshall(
    lengths: Blocks, asked: Blocks, chosen: Ints, detours: Floats, scratch: Floats, cancelled: Bools
) -> None:
    """Shortest distances in the `chosen` blocks: along each arc, and for the entries of `asked`."""
    for block in chosen:
        size = unpack(lengths, block, np.inf, scratch)
        for via in range(0, size, 4):
            if cancelled[0]:
                return
            _admit_four(scratch, size, via)
        first = lengths.bounds[block]
        for u in range(first, first + size):
            origin = (u - first) * size - first
            for arc in range(lengths.start[u], lengths.start[u + 1]):
                detours[arc] = scratch[origin + lengths.column[arc]]
            for pair in range(asked.start[u], asked.start[u + 1]):
                asked.value[pair] = scratch[origin + asked.column[pair]]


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
