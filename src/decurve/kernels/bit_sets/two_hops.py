"""Which columns of a hub lie within one step of a node, and which within two.

No list of neighbours is read more often than it must be:

- Each column marks its neighbours' *lines*, once for all the edges of the hub. A node with far
  fewer neighbours than a line has words gets none, since its own list is quicker to read.
- The 64 *giants*, the graph's largest hubs, mark nothing, and their lists are never read. Each node
  has instead one word that says which giants are near it, as in the bit-parallel labels of Akiba,
  Iwata and Yoshida (2013).
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from decurve.arrays import Ints
from decurve.kernels.bit_sets.max_flow import NONE, Bits, without_lowest
from decurve.kernels.compile import step
from decurve.kernels.simplex.wasserstein import Measures
from decurve.kernels.wide import one

WORDS_PER_NEIGHBOUR = 8  # to join so many words of two lines takes as long as to read one neighbour
HUB, COLUMNS, LINES, GIANTS = range(4)
"""The items of `Around.state`: the hub or NONE, two counts, and the giants among its columns."""


class Around(NamedTuple):
    """What is known around one hub."""

    state: Ints
    giants: Bits  # (nodes, 3): the giants 0, 1 and 2 steps away; no rows if there are none
    giant_column: Ints  # by giant
    column: Ints  # by node, or NONE
    member: Ints  # by column: its node
    mass: Ints  # by column
    line: Ints  # by node, or NONE
    node: Ints  # by line
    known: Ints  # by line: whether `within_2` has been filled in
    within_1: Bits  # (lines, words); it lacks the giants
    within_2: Bits


@step
def list_measure(measures: Measures, v: int, nodes: Ints, masses: Ints) -> int:
    """List v's neighbours and then v, with their masses, and count them."""
    first, rest = measures.start[v], one(masses)
    count = measures.start[v + 1] - first
    for i in range(count):
        nodes[i], masses[i] = (
            measures.node[np.uint64(first + i)],
            measures.mass[np.uint64(first + i)],
        )
        rest -= masses[i]
    nodes[count], masses[count] = v, rest
    return int(count + 1)


@step
def _arcs(measures: Measures, v: int) -> range:
    return range(np.uint64(measures.start[v]), np.uint64(measures.start[v + 1]))


@step
def _deserves_line(measures: Measures, around: Around, v: int) -> bool:
    words = around.within_1.shape[1]
    return words <= WORDS_PER_NEIGHBOUR or bool(
        WORDS_PER_NEIGHBOUR * (measures.start[v + 1] - measures.start[v]) >= words
    )


@step
def _new_line(around: Around, v: int) -> int:
    line = around.line[v] = around.state[LINES]
    around.state[LINES], around.node[line], around.known[line] = line + 1, v, 0
    _clear(around.within_1[line])
    return int(line)


@step
def _clear(bits: Bits) -> None:
    for word in range(len(bits)):
        bits[word] = 0


@step
def _add(bits: Bits, column: int) -> None:
    bits[np.uint64(column >> 6)] |= 1 << (column & 63)


@step
def _join(bits: Bits, others: Bits) -> None:
    for word in range(len(bits)):
        bits[word] |= others[word]


@step
def _giants_near(around: Around, v: int, steps: int) -> int:
    return int(around.giants[np.uint64(v), steps]) if len(around.giants) else 0


@step
def _add_giants(around: Around, v: int, steps: int, bits: Bits) -> None:
    near = _giants_near(around, v, steps) & around.state[GIANTS]
    while near:
        _add(bits, around.giant_column[trailing_zeros(near)])
        near = without_lowest(near)


@step
def _add_adjacent(measures: Measures, around: Around, v: int, bits: Bits) -> None:
    """Add the columns that are next to v, though perhaps not the giants among them."""
    line = around.line[np.uint64(v)]
    if line != NONE:
        _join(bits, around.within_1[np.uint64(line)])
    elif not _deserves_line(measures, around, v):
        for arc in _arcs(measures, v):
            w = measures.node[arc]
            if around.column[w] != NONE:
                _add(bits, around.column[w])


@step
def move_to(measures: Measures, hub: int, around: Around) -> None:
    """Forget the last hub. Number the columns of this one, and let them mark their neighbours."""
    state = around.state
    for v in around.member[: state[COLUMNS]]:
        around.column[v] = NONE
    for v in around.node[: state[LINES]]:
        around.line[v] = NONE
    columns = list_measure(measures, hub, around.member, around.mass)
    state[HUB], state[COLUMNS], state[LINES], state[GIANTS] = hub, columns, 0, 0
    for column, v in enumerate(around.member[:columns]):
        around.column[v], giant = column, _giants_near(around, v, 0)
        if giant:
            state[GIANTS] |= giant
            around.giant_column[trailing_zeros(giant)] = column
            continue
        for arc in _arcs(measures, v):
            w = measures.node[arc]
            line = around.line[w]
            if line == NONE and _deserves_line(measures, around, w):
                line = _new_line(around, w)
            if line != NONE:
                _add(around.within_1[np.uint64(line)], column)


@step
def one_step(measures: Measures, around: Around, v: int, bits: Bits) -> None:
    """Make `bits` the columns that are next to v."""
    _clear(bits)
    _add_adjacent(measures, around, v, bits)
    _add_giants(around, v, 1, bits)


@step
def two_steps(measures: Measures, around: Around, v: int, bits: Bits) -> None:
    """Make `bits` the columns that are two steps from v, and perhaps some nearer ones."""
    if around.column[v] != NONE:  # It reaches them all through the hub.
        for word in range(len(bits)):
            bits[word] = -1
        bits[-1] = np.uint64(bits[-1]) >> np.uint64(-around.state[COLUMNS] & 63)
        return
    line, giant = around.line[v], _giants_near(around, v, 0)
    _clear(bits)
    if line != NONE and around.known[line]:
        _join(bits, around.within_2[line])
        return
    if giant:
        for column, u in enumerate(around.member[: around.state[COLUMNS]]):
            bits[column >> 6] |= int(_giants_near(around, u, 2) & giant != 0) << (column & 63)
    else:
        for arc in _arcs(measures, v):
            _add_adjacent(measures, around, measures.node[arc], bits)
        _add_giants(around, v, 2, bits)
    if line == NONE and _deserves_line(measures, around, v):
        line = _new_line(around, v)
    if line != NONE:
        around.known[line] = 1
        for word in range(len(bits)):
            around.within_2[line, word] = bits[word]
