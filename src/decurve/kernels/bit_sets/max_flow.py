"""A maximum flow from rows to the columns that each row is allowed, which are a set of bits."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from decurve.arrays import Bools, Ints
from decurve.kernels.compile import step

Bits = NDArray[np.int64]

NONE, STUCK = -1, 1 << 62
_ROW, _COLUMN, _AMOUNT, _NEXT = range(4)


class MaxFlow(NamedTuple):
    """Each column has a linked list of what it receives."""

    allowed: Bits  # (rows, words)
    need: Ints  # by row: mass not yet placed
    room: Ints  # by column
    has_room: Bits
    closed: Bits  # columns that no augmenting path can leave
    seen: Bits
    first_entry: Ints  # by column
    entries: Ints  # (entries, 4): row, column, amount, next entry
    visit: Ints  # by row: the last search that reached it, or STUCK
    open_word: Ints  # by row: none of its columns before this word has room
    order: Ints  # the rows that need mass
    trail: Ints  # (rows, 3): the search's queue, with each row's predecessor and entry
    counters: Ints  # entries in use, searches made


@intrinsic  # type: ignore[untyped-decorator]
def _count_ones(_: Any, bits: Any) -> Any:
    return bits(bits), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@step
def without_lowest(bits: int) -> int:
    """A set of bits less its lowest."""
    return int(bits & np.int64(np.uint64(bits) - np.uint64(1)))


@step
def empty(plan: MaxFlow) -> None:
    """Begin with an empty plan, once `room` has been filled in."""
    for column in range(len(plan.room)):
        plan.first_entry[column] = NONE
    for word in range(len(plan.has_room)):
        room, bits = plan.room[64 * word : 64 * word + 64], 0
        for bit in range(len(room)):
            bits |= int(room[bit] > 0) << bit
        plan.has_room[word] = bits
    plan.counters[0] = 0


@step
def _fewest_choices_first(plan: MaxFlow, rows: int) -> int:
    """Put the rows that need mass in `order`, by their columns with room, and count them.

    In this order `_fill` seldom gives away room that a later row needs, which spares most searches.
    """
    ranks, places, count = plan.open_word, plan.visit, 0
    for row in range(rows):
        places[row] = 0
    for row in range(rows):
        if plan.need[row]:
            allowed, choices = plan.allowed[row], 0
            for word in range(len(allowed)):
                choices += _count_ones(allowed[word] & plan.has_room[word])
            ranks[row] = int(rows * np.sqrt(choices / (len(plan.room) + 1)))
            places[ranks[row]] += 1
            count += 1
    for rank in range(1, rows):
        places[rank] += places[rank - 1]
    for row in range(rows):
        if plan.need[row]:
            places[ranks[row]] -= 1
            plan.order[places[ranks[row]]] = row
    return count


@step
def _column_with_room(plan: MaxFlow, row: int) -> int:
    for word in range(plan.open_word[row], len(plan.has_room)):
        bits = plan.allowed[row, np.uint64(word)] & plan.has_room[np.uint64(word)]
        if bits:
            plan.open_word[row] = word
            return int(64 * word + trailing_zeros(bits))
    plan.open_word[row] = len(plan.has_room)
    return NONE


@step
def _fill(plan: MaxFlow, row: int) -> None:
    """Let a row take what room it finds. That places most of the mass."""
    entries, entry, need = plan.entries, plan.counters[0], plan.need[row]
    for word in range(len(plan.has_room)):
        bits, filled = plan.allowed[row, word] & plan.has_room[word], 0
        while bits and need and entry < len(entries):
            column = np.uint64(64 * word + trailing_zeros(bits))
            amount = min(need, plan.room[column])
            need -= amount
            plan.room[column] -= amount
            filled |= int(plan.room[column] == 0) << trailing_zeros(bits)
            new = entries[np.uint64(entry)]
            new[_ROW], new[_COLUMN], new[_AMOUNT] = row, column, amount
            new[_NEXT], plan.first_entry[column] = plan.first_entry[column], entry
            entry, bits = entry + 1, without_lowest(bits)
        plan.has_room[word] ^= filled
        if not need:
            plan.open_word[row] = word
            break
    else:
        plan.open_word[row] = len(plan.has_room)
    plan.need[row], plan.counters[0] = need, entry


@step
def _send(plan: MaxFlow, row: int, column: int, amount: int) -> None:
    entries = plan.entries
    entry, spare = plan.first_entry[column], NONE
    while entry != NONE and entries[entry, _ROW] != row:
        spare = spare if entries[entry, _AMOUNT] else entry
        entry = entries[entry, _NEXT]
    if entry == NONE:
        entry = spare
    if entry == NONE:
        entry = plan.counters[0]
        plan.counters[0] += 1
        entries[entry, _COLUMN], entries[entry, _AMOUNT] = column, 0
        entries[entry, _NEXT], plan.first_entry[column] = plan.first_entry[column], entry
    entries[entry, _ROW] = row
    entries[entry, _AMOUNT] += amount


@step
def _augment(plan: MaxFlow, end: int, column: int) -> bool:
    """Move mass along the trail to a column with room. Can all but its last step carry more?"""
    trail, entries, root = plan.trail, plan.entries, plan.trail[0, 0]
    most, at = plan.need[root], trail[end, 1]
    while at:
        most, at = min(most, entries[trail[at, 2], _AMOUNT]), trail[at, 1]
    amount = min(most, entries[trail[end, 2], _AMOUNT], plan.room[column])
    plan.need[root] -= amount
    plan.room[column] -= amount
    plan.has_room[column >> 6] ^= int(plan.room[column] == 0) << (column & 63)
    while True:
        _send(plan, trail[end, 0], column, amount)
        if not end:
            return bool(amount < most)
        entry, end = trail[end, 2], trail[end, 1]
        entries[entry, _AMOUNT] -= amount
        column = entries[entry, _COLUMN]


@step
def _search(plan: MaxFlow, root: int, rows: int) -> None:
    """Augment along the paths that one breadth-first search finds, while its tree is whole.

    A search that runs to its end has reached only rows that are stuck.
    """
    trail, entries = plan.trail, plan.entries
    plan.counters[1] += 1
    search = plan.visit[root] = plan.counters[1]
    for word in range(len(plan.seen)):
        plan.seen[word] = plan.closed[word]
    trail[0, 0], at, queued = root, 0, 1
    while at < queued:
        allowed = plan.allowed[trail[at, 0]]
        for word in range(len(allowed)):
            fresh = allowed[word] & ~plan.seen[word]
            plan.seen[word] |= fresh
            while fresh:
                entry = plan.first_entry[np.uint64(64 * word + trailing_zeros(fresh))]
                fresh = without_lowest(fresh)
                while entry != NONE:
                    held = entries[np.uint64(entry)]
                    while held[_AMOUNT] and plan.visit[np.uint64(held[_ROW])] < search:
                        row = held[_ROW]
                        trail[queued, 0], trail[queued, 1], trail[queued, 2] = row, at, entry
                        column = _column_with_room(plan, row)
                        if column == NONE:
                            plan.visit[row], queued = search, queued + 1
                        elif not _augment(plan, queued, column) or _is_crowded(plan, rows):
                            return
                    entry = held[_NEXT]
        at += 1
    for at in range(queued):
        plan.visit[trail[at, 0]] = STUCK
    for word in range(len(plan.seen)):
        plan.closed[word] = plan.seen[word]


@step
def _is_crowded(plan: MaxFlow, rows: int) -> bool:
    """Whether one more path could run out of entries."""
    return bool(plan.counters[0] + rows > len(plan.entries))


@step
def maximise(plan: MaxFlow, rows: int, cancelled: Bools) -> int:
    """Make the plan a maximum flow, and give the mass left over; −1 if the lists ran out.

    Afterwards the STUCK rows and the `closed` columns are one side of a minimum cut.
    """
    needy, left_over = plan.order[: _fewest_choices_first(plan, rows)], 0
    for word in range(len(plan.closed)):
        plan.closed[word] = 0
    for row in range(rows):
        plan.visit[row] = plan.open_word[row] = 0
    for row in needy:
        _fill(plan, row)
    for row in needy:
        while plan.need[row] and plan.visit[row] != STUCK:
            if _is_crowded(plan, rows) or cancelled[0]:
                return -1
            _search(plan, row, rows)
        left_over += plan.need[row]
    return left_over
