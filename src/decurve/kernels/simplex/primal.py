"""The primal simplex for one matrix of costs, in exact integer arithmetic.

Mass moves from columns to rows, and the rows should be the fewer. The basis is a tree on both, in
which most columns are leaves. So only the rows keep potentials, and moving a leaf changes none.

The tree is strongly feasible: a row always receives some mass from its parent. That is
Cunningham's rule, under which pivots that move no mass cannot cycle.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from decurve.arrays import Bools, Index, Ints
from decurve.kernels import wide
from decurve.kernels.compile import step
from decurve.kernels.simd import (
    LANES,
    aligned_zeros,
    least,
    load,
    minus,
    plus,
    repeated,
    store,
    where_below,
    where_set,
)
from decurve.kernels.simplex.sinkhorn import (
    Guess,
    close,
    enqueue,
    estimate,
    find_likeliest,
    likeliest,
    new_guess,
    rank,
)
from decurve.kernels.wide import Exact, choose, negative, one

NO_PARENT = 2**32 - 1


class Tableau(NamedTuple):
    """With r rows, node v < r is a row, and node r + u is column u.

    Costs are from 0 to 1 in fixed point, and any r of them must add up to less than 8.
    """

    cost: Exact  # (blocks of columns, rows, LANES), flat
    shipped: Exact  # by node: its mass at first, and then what moves between it and its parent
    potential: Exact  # by row
    parent: NDArray[np.uint32]  # by node; NO_PARENT at the root, and at columns without mass
    below: Ints  # (words, nodes), flat: the set of the rows in each node's subtree
    path: NDArray[np.uint32]  # the two sides of a pivot's cycle
    choice: Ints  # by column: its cheapest row, when its block was last priced
    price: Exact  # by column: the cost to that row, less the row's potential
    guess: Guess


def new_tableau(rows: int, blocks: int, size: int, bits: int) -> Tableau:
    """Room for so many rows, blocks of columns, and rows × blocks."""
    nodes = rows + LANES * blocks
    return Tableau(
        aligned_zeros(size, bits),
        wide.zeros(nodes, bits),
        aligned_zeros(rows // LANES + 1, bits),
        np.zeros(nodes, np.uint32),
        np.zeros(nodes * (rows // 64 + 1), np.int64),
        np.zeros(4 * rows + 4, np.uint32),
        aligned_zeros(blocks, 64),
        aligned_zeros(blocks, bits),
        new_guess(rows, blocks, size),
    )


@step
def cell(tableau: Tableau, rows: int, column: Index, row: Index) -> int:
    """The cost from a column to a row."""
    at = ((column >> 3) * rows + row) * LANES + (column & 7)
    return tableau.cost[np.uint64(at)]  # type: ignore[no-any-return]


@step
def column_potential(tableau: Tableau, rows: int, column: int) -> int:
    """The potential that adds up with that of the column's parent to the cost between them."""
    row = tableau.parent[np.uint64(rows + column)]
    return cell(tableau, rows, column, row) - tableau.potential[row]  # type: ignore[no-any-return]


@step
def _prices(tableau: Tableau, rows: int, block: int, row: Index) -> Any:
    """The costs from the columns of a block to a row, less the row's potential."""
    potential = repeated(tableau.potential[np.uint64(row)])
    return minus(load(tableau.cost, block * rows + row), potential)


@step
def _choose_rows(tableau: Tableau, rows: int, block: int) -> None:
    """Find for each column of a block the row whose cost less its potential is least."""
    # Two rows go side by side, since each minimum must wait for the one before it.
    best = other = _prices(tableau, rows, block, np.int64(0))
    choice = other_choice = repeated(0)
    for row in range(rows & 1, rows, 2):
        price, second = _prices(tableau, rows, block, row), _prices(tableau, rows, block, row + 1)
        choice = where_below(price, best, repeated(row), choice)
        other_choice = where_below(second, other, repeated(row + 1), other_choice)
        best, other = least(price, best), least(second, other)
    store(tableau.choice, block, where_below(other, best, other_choice, choice))
    store(tableau.price, block, least(other, best))


@step
def _attach(tableau: Tableau, rows: int, nodes: int, child: np.uint32, above: np.uint32) -> None:
    tableau.parent[child] = above
    tableau.shipped[above] -= tableau.shipped[child]
    for word in range((rows + 63) >> 6):
        tableau.below[np.uint64(word * nodes + above)] |= tableau.below[
            np.uint64(word * nodes + child)
        ]


@step
def _plant(tableau: Tableau, rows: int, blocks: int) -> None:
    """The first plan: again and again, the likeliest cell that is still open takes all it can."""
    shipped, parent, below, order = tableau.shipped, tableau.parent, tableau.below, tableau.path
    guess, nodes, filled = tableau.guess, rows + LANES * blocks, 0
    for i in range(np.uint64(nodes * ((rows + 63) >> 6))):
        below[i] = 0
    for node in range(np.uint64(nodes)):
        parent[node] = NO_PARENT
    for row in range(rows):
        below[np.uint64((row >> 6) * nodes + row)] = 1 << (row & 63)
    waiting = 0
    for block in range(blocks):
        find_likeliest(guess, rows, rows, block)
    for column in range(LANES * blocks):
        if shipped[np.uint64(rows + column)] > 0:
            waiting = enqueue(guess, waiting, column, rank(guess, column))
    while waiting:
        turn = np.int64(trailing_zeros(waiting))
        waiting ^= 1 << int(turn)
        following = int(guess.first[np.uint64(turn)])
        while following >= 0:
            column, following = following, int(guess.next[np.uint64(following)])
            u = np.uint32(rows + column)
            while True:
                if parent[likeliest(guess, column)] != NO_PARENT:  # It has filled since.
                    find_likeliest(guess, rows, rows - filled, column >> 3)
                if rank(guess, column) > turn:
                    waiting = enqueue(guess, waiting, column, rank(guess, column))
                    break
                v = likeliest(guess, column)
                if shipped[u] < shipped[v] or filled == rows - 1:
                    _attach(tableau, rows, nodes, u, v)
                    break
                _attach(tableau, rows, nodes, v, u)
                close(guess, rows - filled, v)
                order[filled] = v
                filled += 1
    for row in range(rows):
        tableau.potential[row] = 0
    for i in range(filled - 1, -1, -1):
        v = order[i]
        column = parent[v] - rows
        potential = column_potential(tableau, rows, column)
        tableau.potential[v] = cell(tableau, rows, column, v) - potential


@step
def _pivot(tableau: Tableau, rows: int, nodes: int, u: np.uint32, v: np.uint32, gain: int) -> None:
    """Send all that the cycle allows from column u to row v, and drop the arc that empties."""
    shipped, parent, below, path = tableau.shipped, tableau.parent, tableau.below, tableau.path
    # Both sides are listed upward. The arcs at their even places lose mass.
    holds_v, bit = (v >> 6) * nodes, 1 << (v & 63)
    amount, leaving, split, top = one(shipped) + one(shipped), 0, 0, u
    while not below[np.uint64(holds_v + top)] & bit:
        path[np.uint64(split)] = top
        tighter = (not split & 1) & (shipped[top] < amount)
        amount, leaving = choose(tighter, shipped[top], amount), choose(tighter, split, leaving)
        top, split = parent[top], split + 1
    end, w = split, v
    while w != top:
        path[np.uint64(end)] = w
        tighter = (not (end - split) & 1) & (not shipped[w] > amount)
        amount, leaving = choose(tighter, shipped[w], amount), choose(tighter, end, leaving)
        w, end = parent[w], end + 1
    change = negative(amount)
    for i in range(end):
        change = choose(i == split, negative(amount), change)
        shipped[path[np.uint64(i)]] += change
        change = negative(change)
    first, above, shift = (0, v, gain) if leaving < split else (split, u, negative(gain))
    for word in range((rows + 63) >> 6):
        moved = below[np.uint64(word * nodes + path[np.uint64(leaving)])]
        if moved:
            lost = 0
            for i in range(end):
                at = np.uint64(word * nodes + path[np.uint64(i)])
                turned, had = (first <= i) & (i <= leaving), below[at]
                below[at], lost = moved ^ choose(turned, lost, had), choose(turned, had, lost)
            for block in range(8 * word, min(8 * word + 8, (rows + LANES - 1) // LANES)):
                old = load(tableau.potential, block)
                store(tableau.potential, block, where_set(moved, plus(old, repeated(shift)), old))
                moved >>= LANES
    for i in range(first, leaving + 1):
        w = path[np.uint64(i)]
        parent[w], above = above, w
        shipped[w], amount = amount, shipped[w]


@step
def _gain(tableau: Tableau, rows: int, column: Index, price: int) -> int:
    """What a unit of a column's mass would save at this price. A column with no mass saves 0."""
    row = tableau.parent[np.uint64(rows + column)]
    known = choose(row == NO_PARENT, np.uint32(0), row)
    now = cell(tableau, rows, column, known) - tableau.potential[known]
    return choose(row == NO_PARENT, price, now) - price  # type: ignore[no-any-return]


@step
def optimise(tableau: Tableau, rows: int, blocks: int, tolerance: int, cancelled: Bools) -> None:
    """Move the columns' masses to the rows at the least cost.

    Each row must have some mass, and both sides the same in all. A saving of at most `tolerance`
    for a unit of mass is passed over. So, for the time being, is one under half of what blocks have
    lately offered, because most small savings vanish once the large ones have been made.
    """
    estimate(tableau.guess, tableau.cost, tableau.shipped, rows, blocks)
    _plant(tableau, rows, blocks)
    block = settled = 0
    bar = tolerance
    while settled < blocks and not cancelled[0]:
        _choose_rows(tableau, rows, block)
        first, most, worthy = LANES * block, tolerance, 0
        for lane in range(LANES):
            gain = _gain(tableau, rows, first + lane, tableau.price[np.uint64(first + lane)])
            most, worthy = choose(gain > most, gain, most), worthy | (gain > bar) << lane
        settled = 0 if most > tolerance else settled + 1
        while worthy:
            column, worthy = first + np.int64(trailing_zeros(worthy)), worthy & (worthy - 1)
            v = np.uint32(tableau.choice[np.uint64(column)])
            gain = _gain(
                tableau, rows, column, cell(tableau, rows, column, v) - tableau.potential[v]
            )
            if gain > bar:
                _pivot(tableau, rows, rows + LANES * blocks, np.uint32(rows + column), v, gain)
        bar += (tolerance + ((most - tolerance) >> 1) - bar) >> 2
        block = block + 1 if block + 1 < blocks else 0


@step
def plan_cost(tableau: Tableau, rows: int, blocks: int) -> float:
    """Σ mass × cost over the tree."""
    total = 0.0
    for node in range(rows + LANES * blocks):
        above: Any = np.int64(tableau.parent[np.uint64(node)])
        if above != NO_PARENT:
            length = cell(tableau, rows, max(node, above) - rows, min(node, above))
            total += wide.real(tableau.shipped[np.uint64(node)]) * wide.real(length)
    return total
