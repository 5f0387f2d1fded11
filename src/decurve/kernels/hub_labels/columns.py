"""Which of a hub's neighbours need a column of their own.

If a neighbour has no shorter way to any target than through the hub, its mass may as well start at
the hub. A neighbour whose ball lacks no node is therefore *asleep*, until some target's label lists
a node to which it has a shorter way. That keeps the work on stars and trees linear.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels import wide
from decurve.kernels.compile import step
from decurve.kernels.hub_labels.pruned_dijkstra import Labels
from decurve.kernels.simplex.wasserstein import Measures
from decurve.kernels.wide import Exact, one, real

_FEW_NEIGHBOURS = 48  # so few all stay awake
_MOST_CANCELLATION = 1e-3
_NEIGHBOUR, _NODE, _SORTED = range(3)


class Columns(NamedTuple):
    """Neighbour i is the hub's i-th. A *link* joins it to a node that would wake it."""

    node: Ints  # by column
    mass: Exact  # by column
    neighbour: Ints  # by column
    asleep: Bools  # by neighbour
    first_leg: Floats  # by neighbour: the cost of moving its mass to the hub, if it may sleep
    span: NDArray[np.uint32]  # (nodes, 2): where a node's sorted links begin and end, or zeros
    link: NDArray[np.uint32]  # (3, links), from 1 on; the first item is their number
    hub_label: Exact  # (2 × nodes): the ways to the hub and from it, less 1; 0 for none


def new_columns(nodes: int, columns: int, links: int, bits: int) -> Columns:
    node, neighbour = np.zeros((2, columns), np.int64)
    by_neighbour = np.zeros(columns, np.bool_), np.zeros(columns)
    lists = np.zeros((nodes, 2), np.uint32), np.zeros((3, links + 1), np.uint32)
    mass, hub_label = wide.zeros(columns, bits), wide.zeros(2 * nodes, bits)
    return Columns(node, mass, neighbour, *by_neighbour, *lists, hub_label)


@step
def _sort_links(columns: Columns) -> None:
    """List the links' neighbours by node, once `span` has counted each node's links."""
    link, span, free = columns.link, columns.span, 1
    for i in range(np.uint64(1), np.uint64(link[0, 0] + 1)):
        w = link[_NODE, i]
        if not span[w, 0]:
            span[w, 0], span[w, 1], free = free, free, free + span[w, 1]
        link[_SORTED, span[w, 1]] = link[_NEIGHBOUR, i]
        span[w, 1] += 1


@step
def put_to_sleep(
    outgoing: Labels, incoming: Labels, measures: Measures, hub: int, columns: Columns
) -> tuple[int, float]:
    """List in `neighbour` those that cannot sleep. Gives their count and the others' legs."""
    link, hub_label, unit = columns.link, columns.hub_label, one(columns.mass)
    for i in range(1, link[0, 0] + 1):
        columns.span[link[_NODE, i], 0] = columns.span[link[_NODE, i], 1] = 0
    first, count = measures.start[hub], measures.start[hub + 1] - measures.start[hub]
    links, awake, legs = 0, 0, 0.0
    for side, labels in enumerate((incoming, outgoing)):
        for i in range(labels.bounds[hub, 0], labels.bounds[hub, 2]):
            hub_label[2 * labels.node[i] + side] = labels.distance[i] - unit
    for neighbour in range(count):
        u = measures.node[first + neighbour]
        columns.asleep[neighbour] = count > _FEW_NEIGHBOURS and outgoing.radius[u] == unit
        if not columns.asleep[neighbour]:
            columns.neighbour[awake], columns.first_leg[neighbour] = neighbour, 0.0
            awake += 1
            continue
        label, to_hub = range(outgoing.bounds[u, 0], outgoing.bounds[u, 2]), unit
        for i in label:
            way = outgoing.distance[i] + hub_label[2 * outgoing.node[i]] + unit
            to_hub = way if way < to_hub else to_hub
        columns.first_leg[neighbour] = real(measures.mass[first + neighbour]) * real(to_hub)
        legs += columns.first_leg[neighbour]
        for i in label:
            w = outgoing.node[i]
            if outgoing.distance[i] < to_hub + hub_label[2 * w + 1] + unit:
                links += 1
                link[_NEIGHBOUR, links], link[_NODE, links] = neighbour, w
                columns.span[w, 1] += 1
    link[0, 0] = links
    _sort_links(columns)
    for side, labels in enumerate((incoming, outgoing)):
        for i in range(labels.bounds[hub, 0], labels.bounds[hub, 2]):
            hub_label[2 * labels.node[i] + side] = 0
    return awake, legs


@step
def wake(columns: Columns, w: np.uint32, awake: int) -> int:
    """Wake the neighbours that have a shorter way to w than through the hub; count those awake."""
    for at in range(np.uint64(columns.span[w, 0]), np.uint64(columns.span[w, 1])):
        neighbour = columns.link[_SORTED, at]
        columns.neighbour[np.uint64(awake)] = neighbour
        awake += columns.asleep[neighbour]
        columns.asleep[neighbour] = False
    return awake


@step
def list_awake(
    measures: Measures, hub: int, columns: Columns, always: int, awake: int, all_legs: float
) -> float:
    """Fill in the columns' nodes and masses, and let those that were woken sleep again.

    Gives the cost of moving the mass of all the others to the hub.
    """
    first, legs = measures.start[hub], all_legs
    for column in range(awake):
        neighbour = columns.neighbour[column]
        columns.node[column] = measures.node[first + neighbour]
        columns.mass[column] = measures.mass[first + neighbour]
        legs -= columns.first_leg[neighbour]
    if legs < _MOST_CANCELLATION * all_legs:
        legs = 0.0
        for neighbour in range(measures.start[hub + 1] - first):
            legs += columns.first_leg[neighbour] * columns.asleep[neighbour]
    for column in range(always, awake):
        columns.asleep[columns.neighbour[column]] = True
    return legs
