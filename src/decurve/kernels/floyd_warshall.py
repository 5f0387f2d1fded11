"""All shortest distances within each block of a matrix of lengths."""

import numpy as np

from decurve.arrays import Bools, Floats
from decurve.kernels.block_diagonal import Blocks, unpack
from decurve.kernels.compile import lean_kernel, routine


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
def fill_tables(
    lengths: Blocks, first: int, stop: int, ceiling: Floats, tables: Floats, cancelled: Bools
) -> None:
    """Write the distances within the blocks `first` to `stop`, one square matrix after another.

    No distance within a block exceeds its `ceiling`.
    """
    for block in range(first, stop):
        size = unpack(lengths, block, ceiling[block], tables)
        for v in range(size):
            tables[v * size + v] = 0.0
        for cell in range(size * size):
            tables[cell] = min(tables[cell], ceiling[block])
        for via in range(0, size, 4):
            if cancelled[0]:
                return
            _admit_four(tables, size, via)
        tables = tables[size * size :]
