"""The cost of an edge, as two maximum flows.

Mass moves 1, 2 or 3 steps, so the cost is 3 per unit less a saving of 2 or 1. The greatest saving
is the sum of two maximum flows (Kao, Lam, Sung and Ting's decomposition): one over the pairs at
distance 1, and one over the pairs whose saving its minimum cut leaves unexplained.
"""

import numpy as np

from decurve.arrays import Bools, Floats, Ints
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
from decurve.kernels.compile import lean_kernel, routine
from decurve.kernels.simplex.transport import Measures
from decurve.kernels.simplex.wide import real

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


@routine
def _edge_cost(
    measures: Measures, around: Around, flow: MaxFlow, y: int, nodes: Ints, cancelled: Bools
) -> float:
    rows, moved = 0, 0
    for column in range(len(flow.room)):
        flow.room[column] = around.mass[column]
    for i in range(list_measure(measures, y, nodes, flow.need)):
        v, need, column = nodes[i], flow.need[i], around.column[np.uint64(nodes[i])]
        if column != NONE:  # mass that both measures have stays put
            surplus = flow.room[column] - need
            flow.room[column], need = max(surplus, 0), max(-surplus, 0)
        moved += need
        # The hub is next to every column, so it can take whatever room the other rows leave.
        if need and v != around.state[HUB]:
            nodes[rows], flow.need[rows] = v, need
            rows += 1
    empty(flow)
    for row in range(rows):
        allowed = flow.allowed[row]
        one_step(measures, around, nodes[row], allowed)
        for word in range(len(allowed)):
            allowed[word] &= flow.has_room[word]
    beyond_1 = maximise(flow, rows, cancelled)
    if beyond_1 <= 0:
        return CROWDED if beyond_1 else real(moved)
    near = flow.seen  # It is free between searches.
    for row in range(rows):
        allowed = flow.allowed[row]
        if flow.visit[row] == STUCK:
            two_steps(measures, around, nodes[row], near)
            for word in range(len(allowed)):
                allowed[word] |= near[word] & ~flow.closed[word]
        else:
            for word in range(len(allowed)):
                allowed[word] &= ~flow.closed[word]
    beyond_2 = maximise(flow, rows, cancelled)
    return CROWDED if beyond_2 < 0 else real(moved) + real(beyond_1) + real(beyond_2)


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
    small, by_node, lists, trail, tables, allowed, entries = scratch
    edge = 0
    while edge < len(hubs) and not cancelled[0]:
        hub = hubs[edge]
        size = measures.start[hub + 1] - measures.start[hub] + 1
        words = (size + 63) // 64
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
            tables[0, : lines * words].reshape(lines, words),
            tables[1, : lines * words].reshape(lines, words),
        )
        flow = MaxFlow(
            allowed[: rows * words].reshape(rows, words),
            lists[2],
            lists[3, :size],
            lists[4, :words],
            lists[5, :words],
            lists[6, :words],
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
            costs[edge] = _edge_cost(measures, around, flow, others[edge], lists[11], cancelled)
            edge += 1
