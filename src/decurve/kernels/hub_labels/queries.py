"""All distances from some nodes, the columns, to others, the targets, read from hub labels.

The labels meet at the nodes that both list. For a few blocks of `LANES` columns at a time, a table
holds the ways to those nodes, so that each step of the work is a few vector operations.
"""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Ints
from decurve.kernels.compile import step
from decurve.kernels.hub_labels.pruned_dijkstra import Arcs, Labels
from decurve.kernels.simd import (
    LANES,
    aligned_zeros,
    any_below,
    least,
    load,
    plus,
    prefetch,
    repeated,
    store,
)
from decurve.kernels.simplex.forest import Nodes
from decurve.kernels.wide import Exact, one

# Ways to nodes that no target's label lists go to spare lines, which is quicker than a test.
SPARE_LINES = 16
_WIDEST = 4  # blocks in a line
_AHEAD = 4  # lists that are fetched from memory while one is read


class Numbering(NamedTuple):
    """Some of a graph's nodes, numbered from SPARE_LINES on. Each other node has a spare number."""

    number: Nodes  # by node
    node: Nodes  # by number; the first item is the next number to be given


class Tables(NamedTuple):
    """Each line has the distances from some blocks of columns to one node."""

    listed: Numbering  # the nodes in the columns' labels
    to_listed: Exact  # (those nodes, blocks, LANES), flat
    to_meetings: Exact  # (nodes in the targets' labels, blocks, LANES), flat
    to_targets: Exact  # (targets, blocks, LANES), flat


def new_numbering(nodes: int) -> Numbering:
    spare = np.arange(nodes, dtype=np.uint32) % SPARE_LINES
    return Numbering(spare, np.full(nodes + SPARE_LINES + 1, SPARE_LINES, np.uint32))


def new_tables(nodes: int, lines: int, bits: int) -> Tables:
    """Room for so many `lines`, which are targets times blocks."""
    first, second = (aligned_zeros(_WIDEST * (nodes + SPARE_LINES), bits) for _ in range(2))
    return Tables(new_numbering(nodes), first, second, aligned_zeros(lines, bits))


@step
def enrol(numbering: Numbering, v: np.uint32) -> bool:
    """Give a node the next number if it has none, and say whether it was new."""
    following, old = numbering.node[0], numbering.number[v]
    new = old < SPARE_LINES
    numbering.number[v] = following if new else old
    numbering.node[following], numbering.node[0] = v, following + new
    return bool(new)


@step
def dismiss(numbering: Numbering) -> None:
    """Take all numbers back."""
    for number in range(SPARE_LINES, numbering.node[0]):
        v = numbering.node[np.uint64(number)]
        numbering.number[v] = v % SPARE_LINES
    numbering.node[0] = SPARE_LINES


@step
def _fetch(nodes: Nodes, distances: Exact, first: int) -> None:
    for line in range(3):
        prefetch(nodes, first + 16 * line)
    for line in range(5):
        prefetch(distances, first + 8 * line)


@step
def _list_labels(labels: Labels, columns: Ints, tables: Tables, width: int) -> int:
    """Fill `to_listed`. The nodes of the balls that lack some node come first; gives their end."""
    listed, lines, unit = tables.listed, tables.to_listed, one(tables.to_listed)
    for u in columns:
        if labels.radius[u] < unit:
            for i in range(np.uint64(labels.bounds[u, 1]), np.uint64(labels.bounds[u, 2])):
                enrol(listed, labels.node[i])
    inner = listed.node[0]
    for u in columns:
        for i in range(labels.bounds[u, 0], labels.bounds[u, 1 if labels.radius[u] < unit else 2]):
            enrol(listed, labels.node[np.uint64(i)])
    for block in range(width * listed.node[0]):
        store(lines, block, repeated(unit))
    for lane, u in enumerate(columns):
        for i in range(np.uint64(labels.bounds[u, 0]), np.uint64(labels.bounds[u, 2])):
            line = listed.number[labels.node[i]]
            lines[np.uint64(LANES * width * line + lane)] = labels.distance[i]
    return int(inner)


@step
def _step_out(arcs: Arcs, inner: int, meetings: Numbering, tables: Tables, width: int) -> None:
    """Fill `to_meetings` from `to_listed`, and with the ways that leave a ball by one arc."""
    listed, to_listed, lines, _ = tables
    for block in range(width * meetings.node[0]):
        store(lines, block, repeated(one(lines)))
    for number in range(SPARE_LINES, listed.node[0]):
        line = width * meetings.number[listed.node[np.uint64(number)]]
        for block in range(width):
            store(lines, line + block, load(to_listed, width * number + block))
    for number in range(SPARE_LINES, inner):
        soon = arcs.start[listed.node[np.uint64(min(number + _AHEAD, inner - 1))]]
        _fetch(arcs.neighbour, arcs.length, soon)
        w = listed.node[np.uint64(number)]
        for block in range(width):
            here = load(to_listed, width * number + block)
            if not any_below(here, repeated(one(lines))):
                continue
            for arc in range(np.uint64(arcs.start[w]), np.uint64(arcs.start[w + 1])):
                line = width * meetings.number[arcs.neighbour[arc]] + block
                store(lines, line, least(load(lines, line), plus(here, repeated(arcs.length[arc]))))


@step
def join(
    arcs: Arcs,
    outgoing: Labels,
    incoming: Labels,
    columns: Ints,
    targets: Numbering,
    meetings: Numbering,
    tables: Tables,
) -> None:
    """Fill `to_targets` with the shortest ways that the labels show, and at most `longest`."""
    blocks, to_targets = (len(columns) + LANES - 1) // LANES, tables.to_targets
    for first in range(0, blocks, _WIDEST):
        width, line_of, lines = min(_WIDEST, blocks - first), tables.listed.number, tables.to_listed
        inner = _list_labels(
            outgoing, columns[LANES * first : LANES * (first + width)], tables, width
        )
        if inner > SPARE_LINES:
            _step_out(arcs, inner, meetings, tables, width)
            line_of, lines = meetings.number, tables.to_meetings
        for target in range(SPARE_LINES, targets.node[0]):
            soon = targets.node[np.uint64(min(target + _AHEAD, targets.node[0] - 1))]
            _fetch(incoming.node, incoming.distance, incoming.bounds[soon, 0])
            v = targets.node[np.uint64(target)]
            a = b = c = d = repeated(arcs.longest[0])
            for i in range(np.uint64(incoming.bounds[v, 0]), np.uint64(incoming.bounds[v, 2])):
                line, rest = width * line_of[incoming.node[i]], repeated(incoming.distance[i])
                a = least(a, plus(load(lines, line), rest))
                b = least(b, plus(load(lines, line + 1), rest)) if width > 1 else b
                c = least(c, plus(load(lines, line + 2), rest)) if width > 2 else c
                d = least(d, plus(load(lines, line + 3), rest)) if width > 3 else d
            for block, best in enumerate((a, b, c, d)):
                if block < width:
                    store(to_targets, (target - SPARE_LINES) * blocks + first + block, best)
        dismiss(tables.listed)
