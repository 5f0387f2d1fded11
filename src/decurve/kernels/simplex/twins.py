"""Filling a tableau from a table of costs, with one column for each set of twins.

Twins are columns whose costs differ by a constant, as do those of nodes that are all reached
through the same neighbour. In real networks, merging them halves the work of the simplex.
"""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Ints
from decurve.kernels import wide
from decurve.kernels.compile import step
from decurve.kernels.simd import (
    LANES,
    any_below,
    dot,
    gather,
    least,
    load,
    minus,
    mixed,
    plus,
    store,
)
from decurve.kernels.simplex.primal import Tableau
from decurve.kernels.wide import Exact, choose, real

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Twins(NamedTuple):
    """Column u's cost to row v is `table[LANES * line[v] + u]`."""

    line: Ints  # by row
    mass: Exact  # by column, in whole blocks
    base: Exact  # by column: its least cost, which the tableau leaves out
    place: Ints  # by column with mass: its column of the tableau
    key: Exact  # by column: a hash of the differences between its costs
    bucket: Ints  # a hash table of columns; −1 where empty
    kept: Ints  # by column of the tableau: the first of its twins
    merged: Ints  # the other columns with mass
    twin: Ints  # for each of those: the one that was kept


def new_twins(rows: int, blocks: int, bits: int) -> Twins:
    mass, base, key = (wide.zeros(LANES * blocks, bits) for _ in range(3))
    line, bucket = np.zeros(rows, np.int64), np.zeros(8 * len(mass), np.int64)
    place, kept, merged, twin = np.zeros((4, len(mass) + LANES), np.int64)
    return Twins(line, mass, base, place, key, bucket, kept, merged, twin)


@step
def _describe(table: Exact, twins: Twins, rows: int, blocks: int) -> None:
    """Find the columns' bases and keys."""
    for block in range(blocks):
        cost = load(table, twins.line[0] + block)
        store(twins.base, block, cost)
        store(twins.key, block, minus(cost, cost))
    for row in range(np.uint64(1), np.uint64(rows)):
        line = twins.line[row]
        for block in range(blocks):
            cost = load(table, line + block)
            change = minus(cost, load(table, twins.line[0] + block))
            store(twins.base, block, least(load(twins.base, block), cost))
            store(twins.key, block, mixed(load(twins.key, block), change))


@step
def _group(twins: Twins, blocks: int, by_key: bool) -> tuple[int, int]:
    """List the columns that are kept, and those that are merged with one, and count both."""
    buckets, kept, merged = 4 * LANES, 0, 0
    while buckets < 4 * LANES * blocks:
        buckets *= 2
    for at in range(np.uint64(buckets)):
        twins.bucket[at] = -1
    for column in range(LANES * blocks):
        if not twins.mass[np.uint64(column)] > 0:
            continue
        # A column that collides with one of another key takes its bucket, and merely merges less.
        key = twins.key[np.uint64(column)]
        hashed = np.float64(real(key)).view(np.uint64)
        slot = (hashed ^ hashed >> np.uint64(32)) * _GOLDEN >> np.uint64(40) & np.uint64(
            buckets - 1
        )
        twin = twins.bucket[slot]
        alike = by_key & (twin >= 0) & (twins.key[np.uint64(max(twin, 0))] == key)
        twins.bucket[slot] = twin = choose(alike, twin, column)
        twins.place[np.uint64(column)] = kept
        twins.place[np.uint64(column)] = twins.place[np.uint64(twin)]
        twins.kept[np.uint64(kept)] = twins.merged[np.uint64(merged)] = column
        twins.twin[np.uint64(merged)] = twin
        kept, merged = kept + (not alike), merged + alike
    for spare in range(LANES):
        twins.kept[kept + spare] = twins.merged[merged + spare] = twins.twin[merged + spare] = 0
    return kept, merged


@step
def _copy_costs(
    tableau: Tableau, table: Exact, twins: Twins, rows: int, kept: int, merged: int
) -> bool:
    """Fill in the costs of the columns that are kept. Are the merged ones truly their twins?"""
    bases, gaps, differ = twins.key, tableau.price, False  # Both are free by now.
    for block in range((kept + LANES - 1) // LANES):
        store(bases, block, gather(twins.base, 0, twins.kept, block))
    for block in range((merged + LANES - 1) // LANES):
        own = gather(twins.base, 0, twins.merged, block)
        store(gaps, block, minus(own, gather(twins.base, 0, twins.twin, block)))
    for row in range(rows):
        first = LANES * twins.line[np.uint64(row)]
        for block in range((kept + LANES - 1) // LANES):
            cost = minus(gather(table, first, twins.kept, block), load(bases, block))
            store(tableau.cost, block * rows + row, cost)
        for block in range((merged + LANES - 1) // LANES):
            own = gather(table, first, twins.merged, block)
            due = plus(gather(table, first, twins.twin, block), load(gaps, block))
            differ |= any_below(own, due) | any_below(due, own)
    return not differ


@step
def fill_columns(
    tableau: Tableau, table: Exact, twins: Twins, rows: int, blocks: int
) -> tuple[int, float]:
    """Put the columns that have mass in the tableau. Gives its blocks, and the cost left out."""
    _describe(table, twins, rows, blocks)
    for by_key in (True, False):  # Two keys may be equal by chance.
        kept, merged = _group(twins, blocks, by_key)
        if _copy_costs(tableau, table, twins, rows, kept, merged):
            break
    for place in range(kept + LANES - 1 & -LANES):
        tableau.shipped[np.uint64(rows + place)] = 0
    for column in range(np.uint64(LANES * blocks)):
        if twins.mass[column] > 0:
            tableau.shipped[np.uint64(rows + twins.place[column])] += twins.mass[column]
    left_out = 0.0
    for block in range(blocks):
        left_out += dot(load(twins.base, block), load(twins.mass, block))
    return (kept + LANES - 1) // LANES, left_out
