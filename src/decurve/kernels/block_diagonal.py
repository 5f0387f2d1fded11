"""Block-diagonal sparse matrices, whose blocks the cubic algorithms copy out one at a time."""

from typing import NamedTuple

from decurve.arrays import Floats, Ints
from decurve.kernels.compile import step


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
