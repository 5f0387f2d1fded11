"""Transport across an edge of an undirected graph whose edges are all of length 1.

Mass then moves 1, 2 or 3 steps, so the cost is 3 per unit less a saving of 2 or 1. The greatest
saving is the sum of two maximum flows (Kao, Lam, Sung and Ting's decomposition): one over the
pairs at distance 1, and one over the pairs whose saving its minimum cut leaves unexplained.

Columns are the nodes around a hub, rows those around its neighbour, and sets of columns are bits.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels.compile import kernel, routine, step
from decurve.kernels.simplex.transport import Measures
from decurve.kernels.simplex.wide import one, real

Bits = NDArray[np.int64]

_NONE, _STUCK = -1, 1 << 62


class MaxFlow(NamedTuple):
    """A flow from rows to columns. Each column has a linked list of what it receives."""

    allowed: Bits  # (rows, words)
    need: Ints  # by row: mass not yet placed
    room: Ints  # by column
    has_room: Bits
    closed: Bits  # columns that no augmenting path can leave
    seen: Bits
    first_entry: Ints  # by column
    entries: Ints  # (entries, 4): row, column, amount, next entry
    visit: Ints  # by row: the last search that reached it, or _STUCK
    trail: Ints  # (rows, 3): the search's queue, with each row's predecessor and entry
    counters: Ints  # entries in use, searches made


@step
def _send(flow: MaxFlow, row: int, column: int, amount: int) -> None:
    entries = flow.entries
    entry, spare = flow.first_entry[column], _NONE
    while entry != _NONE and entries[entry, 0] != row:
        spare = spare if entries[entry, 2] else entry
        entry = entries[entry, 3]
    if entry == _NONE:
        entry = spare
    if entry == _NONE:
        entry = flow.counters[0]
        flow.counters[0] += 1
        entries[entry, 1], entries[entry, 2] = column, 0
        entries[entry, 3], flow.first_entry[column] = flow.first_entry[column], entry
    entries[entry, 0] = row
    entries[entry, 2] += amount


@step
def _column_with_room(flow: MaxFlow, row: int) -> int:
    for word in range(len(flow.has_room)):
        bits = flow.allowed[row, word] & flow.has_room[word]
        if bits:
            return int(64 * word + trailing_zeros(bits))
    return _NONE


@step
def _search(flow: MaxFlow) -> tuple[int, int]:
    """Breadth first from the row at the head of `trail`: where it ends, and a column with room."""
    trail, entries = flow.trail, flow.entries
    flow.counters[1] += 1
    search = flow.visit[trail[0, 0]] = flow.counters[1]
    for word in range(len(flow.seen)):
        flow.seen[word] = flow.closed[word]
    at, queued = 0, 1
    while at < queued:
        for word in range(len(flow.seen)):
            fresh = flow.allowed[trail[at, 0], word] & ~flow.seen[word]
            flow.seen[word] |= fresh
            while fresh:
                entry = flow.first_entry[64 * word + trailing_zeros(fresh)]
                fresh &= np.int64(np.uint64(fresh) - np.uint64(1))
                while entry != _NONE:
                    row = entries[entry, 0]
                    if entries[entry, 2] and flow.visit[row] < search:
                        flow.visit[row] = search
                        trail[queued, 0], trail[queued, 1], trail[queued, 2] = row, at, entry
                        column = _column_with_room(flow, row)
                        if column != _NONE:
                            return queued, column
                        queued += 1
                    entry = entries[entry, 3]
        at += 1
    for at in range(queued):
        flow.visit[trail[at, 0]] = _STUCK
    for word in range(len(flow.seen)):
        flow.closed[word] = flow.seen[word]
    return 0, _NONE


@step
def _augment(flow: MaxFlow, end: int, column: int) -> None:
    trail, entries = flow.trail, flow.entries
    amount, at = min(flow.need[trail[0, 0]], flow.room[column]), end
    while at:
        amount, at = min(amount, entries[trail[at, 2], 2]), trail[at, 1]
    flow.need[trail[0, 0]] -= amount
    flow.room[column] -= amount
    flow.has_room[column >> 6] ^= int(flow.room[column] == 0) << (column & 63)
    while True:
        _send(flow, trail[end, 0], column, amount)
        if not end:
            return
        entry, end = trail[end, 2], trail[end, 1]
        entries[entry, 2] -= amount
        column = entries[entry, 1]


@step
def _fill(flow: MaxFlow, rows: int) -> None:
    """Let each row in turn take what room it finds. That places most of the mass."""
    entries, entry = flow.entries, flow.counters[0]
    for row in range(rows):
        need, word = flow.need[row], 0
        while need and word < len(flow.seen) and entry < len(entries):
            bits = flow.allowed[row, word] & flow.has_room[word]
            if not bits:
                word += 1
                continue
            column = np.uint64(64 * word + trailing_zeros(bits))
            amount = min(need, flow.room[column])
            need -= amount
            flow.room[column] -= amount
            flow.has_room[word] ^= int(flow.room[column] == 0) << trailing_zeros(bits)
            new = entries[np.uint64(entry)]
            new[0], new[1], new[2], new[3] = row, column, amount, flow.first_entry[column]
            flow.first_entry[column], entry = entry, entry + 1
        flow.need[row] = need
    flow.counters[0] = entry


@routine
def _maximise(flow: MaxFlow, rows: int, cancelled: Bools) -> float:
    """Raise the flow to its maximum, and give the mass left over; −1 if the lists ran out.

    Afterwards the _STUCK rows and the `closed` columns are one side of a minimum cut.
    """
    for word in range(len(flow.closed)):
        flow.closed[word] = 0
    for row in range(rows):
        flow.visit[row] = 0
    _fill(flow, rows)
    left_over = 0
    for row in range(rows):
        flow.trail[0, 0] = row
        while flow.need[row] and flow.visit[row] != _STUCK:
            if flow.counters[0] + rows > len(flow.entries) or cancelled[0]:
                return -1.0
            end, column = _search(flow)
            if column != _NONE:
                _augment(flow, end, column)
        left_over += flow.need[row]
    return real(left_over)  # type: ignore[no-any-return]


class Around(NamedTuple):
    """What is known around one hub. A node within 2 steps of it has a line in the tables."""

    column: Ints  # by node, or _NONE
    line: Ints  # by node, or _NONE
    node: Ints  # by line
    mass: Ints  # by column
    within_1: Bits  # (lines, words)
    within_2: Bits
    known: Bools  # by line: whether `within_2` has been filled in


@step
def _closed_row(measures: Measures, v: int, nodes: Ints, masses: Ints) -> int:
    """List v's neighbours and then v, with their masses, and count them."""
    count, rest = measures.start[v + 1] - measures.start[v], one(masses)
    for i in range(count):
        nodes[i] = measures.node[measures.start[v] + i]
        masses[i] = measures.mass[measures.start[v] + i]
        rest -= masses[i]
    nodes[count], masses[count] = v, rest
    return int(count + 1)


@step
def _within_2(measures: Measures, around: Around, v: int) -> int:
    """Make sure that v's line of `within_2` is filled in, and give that line."""
    line = around.line[v]
    bits = around.within_2[line]
    if not around.known[line]:
        around.known[line] = True
        for word in range(len(bits)):
            bits[word] = around.within_1[line, word]
        for i in range(measures.start[v], measures.start[v + 1]):
            other = around.line[measures.node[i]]
            if other != _NONE:
                for word in range(len(bits)):
                    bits[word] |= around.within_1[other, word]
    return int(line)


@intrinsic  # type: ignore[untyped-decorator]
def _count_ones(_: Any, bits: Any) -> Any:
    return bits(bits), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@step
def _fewest_choices_first(around: Around, flow: MaxFlow, nodes: Ints, rows: int) -> None:
    """Sort the rows by how many columns with room they are next to, and fill in `allowed`.

    In this order `_fill` seldom gives away room that a later row needs, which spares most searches.
    """
    unsorted, places = flow.trail, flow.visit
    for row in range(rows):
        places[row] = 0
    for row in range(rows):
        line, choices = around.line[nodes[row]], 0
        for word in range(len(flow.seen)):
            choices += _count_ones(around.within_1[line, word] & flow.has_room[word])
        choices = min(choices, rows - 1)
        unsorted[row, 0], unsorted[row, 1], unsorted[row, 2] = nodes[row], flow.need[row], choices
        places[choices] += 1
    for choices in range(1, rows):
        places[choices] += places[choices - 1]
    for old in range(rows):
        places[unsorted[old, 2]] -= 1
        row, line = places[unsorted[old, 2]], around.line[unsorted[old, 0]]
        nodes[row], flow.need[row] = unsorted[old, 0], unsorted[old, 1]
        for word in range(len(flow.seen)):
            flow.allowed[row, word] = around.within_1[line, word] & flow.has_room[word]


@routine
def _edge_cost(
    measures: Measures, around: Around, flow: MaxFlow, y: int, nodes: Ints, cancelled: Bools
) -> float:
    words, rows, moved = len(flow.seen), 0, 0
    for column in range(len(around.mass)):
        flow.room[column], flow.first_entry[column] = around.mass[column], _NONE
    for i in range(_closed_row(measures, y, nodes, flow.need)):
        v, need, column = nodes[i], flow.need[i], around.column[nodes[i]]
        if column != _NONE:  # mass that both measures have stays put
            surplus = flow.room[column] - need
            flow.room[column], need = max(surplus, 0), max(-surplus, 0)
        if need:
            nodes[rows], flow.need[rows] = v, need
            rows, moved = rows + 1, moved + need
    for word in range(words):
        room, bits = flow.room[64 * word : 64 * word + 64], 0
        for bit in range(len(room)):
            bits |= int(room[bit] > 0) << bit
        flow.has_room[word] = bits
    _fewest_choices_first(around, flow, nodes, rows)
    flow.counters[0] = 0
    beyond_1 = _maximise(flow, rows, cancelled)
    for row in range(rows):
        if flow.visit[row] == _STUCK:
            line = _within_2(measures, around, nodes[row])
            for word in range(words):
                flow.allowed[row, word] |= around.within_2[line, word] & ~flow.closed[word]
        else:
            for word in range(words):
                flow.allowed[row, word] &= ~flow.closed[word]
    beyond_2 = _maximise(flow, rows, cancelled)
    return -1.0 if min(beyond_1, beyond_2) < 0 else real(moved) + beyond_1 + beyond_2


@routine
def _survey(measures: Measures, hub: int, around: Around, nodes: Ints) -> int:
    """Number the columns and the lines, fill in `within_1`, and count the lines."""
    lines = 0
    for column in range(_closed_row(measures, hub, nodes, around.mass)):
        v = nodes[column]
        around.column[v] = column
        for i in range(measures.start[v], measures.start[v + 1]):
            w = measures.node[i]
            if around.line[w] == _NONE:
                around.line[w], around.node[lines], around.known[lines] = lines, w, False
                for word in range(around.within_1.shape[1]):
                    around.within_1[lines, word] = 0
                lines += 1
            around.within_1[around.line[w], column >> 6] |= 1 << (column & 63)
    return lines


@kernel
def edge_costs(
    measures: Measures,
    hubs: Ints,
    others: Ints,
    runs: Ints,
    marks: Ints,
    entries: int,
    costs: Floats,
    cancelled: Bools,
) -> None:
    """Fill in `costs` for runs of edges that share a hub, the end of higher degree.

    `measures` has an entry for each arc. `marks` is (2, nodes), all −1, and is left so. The
    lists of the flow have `entries` for each column, and an edge that needs more gets the cost −1.
    """
    start = measures.start
    for run in range(len(runs) - 1):
        hub = hubs[runs[run]]
        size = lines = start[hub + 1] - start[hub] + 1
        for i in range(start[hub], start[hub + 1]):
            lines += start[measures.node[i] + 1] - start[measures.node[i]]
        lines, words = min(lines, len(start)), (size + 63) // 64
        if cancelled[0]:
            return
        tables = np.empty((3, lines, words), np.int64)
        lists, sets = np.empty((6, size), np.int64), np.empty((3, words), np.int64)
        around = Around(
            marks[0],
            marks[1],
            np.empty(lines, np.int64),
            lists[0],
            tables[0],
            tables[1],
            np.empty(lines, np.bool_),
        )
        counters = np.empty(2, np.int64)
        counters[1] = 0
        flow = MaxFlow(
            tables[2],
            lists[1],
            lists[2],
            sets[0],
            sets[1],
            sets[2],
            lists[3],
            np.empty((entries * size, 4), np.int64),
            lists[4],
            np.empty((size, 3), np.int64),
            counters,
        )
        lines = _survey(measures, hub, around, lists[5])
        for edge in range(runs[run], runs[run + 1]):
            costs[edge] = _edge_cost(measures, around, flow, others[edge], lists[5], cancelled)
        for line in range(lines):
            around.line[around.node[line]] = around.column[around.node[line]] = _NONE
