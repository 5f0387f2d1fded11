"""The cost of an edge, as two maximum flows.

Mass moves 1, 2 or 3 steps, so the cost is 3 per unit less a saving of 2 or 1. The greatest saving
is the sum of two maximum flows (Kao, Lam, Sung and Ting's decomposition): one over the pairs at
distance 1, and one over the pairs whose saving its minimum cut leaves unexplained.
"""

from typing import Any

import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from decurve.arrays import Bools, Floats, Index, Ints
from decurve.kernels.bit_sets.max_flow import NONE, STUCK, Bits, MaxFlow, empty, maximise
from decurve.kernels.bit_sets.two_hops import (
    HUB,
    WORDS_PER_NEIGHBOUR,
    Around,
    list_measure,
    move_to,
    one_step,
    two_steps,
)
from decurve.kernels.compile import lean_kernel, step
from decurve.kernels.simplex.wasserstein import Measures
from decurve.kernels.wide import real

CROWDED = -1.0
_SMALL_ITEMS = 4 + 2 + 64  # the state, the counters, and the giants' columns


def new_scratch(degree: Ints, hubs: Ints, others: Ints, entries: int) -> tuple[Ints, ...]:
    """Room for edges whose ends have these degrees, with so many `entries` for each column."""
    size, nodes = int(hubs.max()) + 1, len(degree)
    words = size // 64 + 1
    # A node with a line has a neighbour for each few of its words.
    cells = min(nodes * words, WORDS_PER_NEIGHBOUR * (nodes + int(degree.sum())))
    by_node, small = np.full((4, nodes), NONE), np.zeros(_SMALL_ITEMS, np.int64)
    small[HUB] = NONE
    allowed = np.empty(((others + 1) * (hubs // 64 + 1)).max(), np.int64)
    lists, trail = np.empty((12, size), np.int64), np.empty((size + 1, 3), np.int64)
    tables = np.empty((2, cells), np.int64), allowed, np.empty((entries * size, 4), np.int64)
    return small, by_node, lists, trail, *tables


@intrinsic  # type: ignore[untyped-decorator]
def _shaped(_: Any, flat: Any, shape: Any) -> Any:
    """The start of an array, as one or two axes. `reshape` would hide the sizes from LLVM."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        old = context.make_array(flat)(context, builder, operands[0])
        new = context.make_array(signature.return_type)(context, builder)
        sizes = cgutils.unpack_tuple(builder, operands[1])
        strides = [*(builder.mul(size, old.itemsize) for size in sizes[1:]), old.itemsize]
        populate_array(new, old.data, sizes, strides, old.itemsize, meminfo=None)
        return new._getvalue()

    return flat.copy(ndim=len(shape))(flat, shape), emit


@step
def _list_rows(
    measures: Measures, around: Around, plan: MaxFlow, y: int, nodes: Ints
) -> tuple[int, int]:
    """Fill in the rows' nodes and needs, and the columns' room. Gives the rows and their mass."""
    rows, moved = 0, 0
    for column in range(len(plan.room)):
        plan.room[column] = around.mass[column]
    for i in range(np.uint64(list_measure(measures, y, nodes, plan.need))):
        v, need, column = nodes[i], plan.need[i], around.column[np.uint64(nodes[i])]
        if column != NONE:  # mass that both measures have stays put
            surplus = plan.room[np.uint64(column)] - need
            plan.room[np.uint64(column)], need = max(surplus, 0), max(-surplus, 0)
        moved += need
        # The hub is next to every column, so it can take whatever room the other rows leave.
        nodes[np.uint64(rows)], plan.need[np.uint64(rows)] = v, need
        rows += (need > 0) & (v != around.state[HUB])
    return rows, moved


@step
def _edge_cost(
    measures: Measures, around: Around, plan: MaxFlow, y: int, nodes: Ints, cancelled: Bools
) -> float:
    rows, moved = _list_rows(measures, around, plan, y, nodes)
    cost, near = float(real(moved)), plan.seen  # It is free between searches.
    empty(plan)
    for steps in range(1, 3):
        for row in range(np.uint64(rows)):
            allowed = plan.allowed[row]
            if steps == 1:
                one_step(measures, around, nodes[row], allowed)
                for word in range(len(allowed)):
                    allowed[word] &= plan.has_room[word]
            elif plan.visit[row] == STUCK:
                two_steps(measures, around, nodes[row], near)
                for word in range(len(allowed)):
                    allowed[word] |= near[word] & ~plan.closed[word]
            else:
                for word in range(len(allowed)):
                    allowed[word] &= ~plan.closed[word]
        farther = maximise(plan, rows, cancelled)
        if farther <= 0:
            return CROWDED if farther else cost
        cost += real(farther)
    return cost


@step
def _hub_costs(
    measures: Measures,
    giants: Bits,
    scratch: tuple[Ints, ...],
    edges: tuple[Ints, Ints, Floats],
    first: int,
    words: Index,
    cancelled: Bools,
) -> int:
    """Fill in the costs from the `first` edge to the last of its hub, and give the next edge."""
    (small, by_node, lists, trail, tables, allowed, entries), (hubs, others, costs) = scratch, edges
    hub, edge = hubs[first], first
    size = measures.start[hub + 1] - measures.start[hub] + 1
    lines, rows = tables.shape[1] // words, len(allowed) // words
    around = Around(
        small[:4],
        giants,
        small[6:],
        by_node[0],
        lists[0],
        lists[1],
        by_node[1],
        by_node[2],
        by_node[3],
        _shaped(tables[0], (lines, words)),
        _shaped(tables[1], (lines, words)),
    )
    plan = MaxFlow(
        _shaped(allowed, (rows, words)),
        lists[2],
        lists[3, :size],
        _shaped(lists[4], (words,)),
        _shaped(lists[5], (words,)),
        _shaped(lists[6], (words,)),
        lists[7],
        entries,
        lists[8],
        lists[9],
        lists[10],
        trail,
        small[4:6],
    )
    if hub != small[HUB]:
        move_to(measures, hub, around)
    while edge < len(hubs) and hubs[edge] == hub and not cancelled[0]:
        costs[edge] = _edge_cost(measures, around, plan, others[edge], lists[11], cancelled)
        edge += 1
    return edge


@lean_kernel
def edge_costs(
    measures: Measures,
    giants: Bits,
    scratch: tuple[Ints, ...],
    hubs: Ints,
    others: Ints,
    costs: Floats,
    cancelled: Bools,
) -> None:
    """Fill in the `costs` of edges that are sorted by their hub, the end of higher degree.

    `measures` has an entry for each arc. `scratch` keeps what is known of the last hub for the next
    call. An edge that needs more entries than it has room for gets the cost CROWDED.
    """
    edge, edges = 0, (hubs, others, costs)
    while edge < len(hubs) and not cancelled[0]:
        words = (measures.start[hubs[edge] + 1] - measures.start[hubs[edge]]) // 64 + 1
        # The second copy is compiled for one word, and so has no loops over words.
        if words > 1:
            edge = _hub_costs(measures, giants, scratch, edges, edge, words, cancelled)
        else:
            edge = _hub_costs(measures, giants, scratch, edges, edge, np.int64(1), cancelled)
