"""Hub labels: each node's distances to a few others, found by Dijkstra's algorithm with pruning.

A label has two parts. The *landmarks* are the graph's hubs, labelled as by Akiba, Iwata and Yoshida
(2013): if a shortest path from u to v meets any landmark, then u's outgoing and v's incoming label
share one that lies on such a path. The *ball* holds the nearest nodes to which no shortest path
meets a landmark. Any other path that is shorter than the sum of two radii steps from u's outgoing
ball into v's incoming ball by one arc.
"""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Ints
from decurve.kernels import wide
from decurve.kernels.compile import lean_kernel, routine
from decurve.kernels.simplex.forest import Nodes
from decurve.kernels.simplex.heap import remove_first, sift_up
from decurve.kernels.wide import Exact, negative, one


class Arcs(NamedTuple):
    """The arcs out of each node, or those into it, in compressed rows."""

    start: Ints
    neighbour: Nodes
    length: Exact
    longest: Exact  # one number, at most 1, that no distance exceeds


class Labels(NamedTuple):
    """Row v of `bounds` says where v's landmarks begin, and where its ball begins and ends."""

    bounds: Ints
    node: Nodes
    distance: Exact
    radius: Exact  # by node: the ball lacks no node that is nearer than this; 1 if it lacks none


class Search(NamedTuple):
    """Scratch, by node. Distances are kept less 1, so that zeros stand for nodes not yet seen."""

    reach: Exact
    heap: Nodes
    slot: Nodes
    to_landmark: Exact
    order: Nodes  # from the front, the nodes that were kept; from the back, those pruned
    found: Exact  # the distances of those that were kept


def new_search(nodes: int, bits: int) -> Search:
    heap, slot, order = np.zeros((3, nodes + 2), np.uint32)
    reach, to_landmark, found = (wide.zeros(nodes + 1, bits) for _ in range(3))
    return Search(reach, heap, slot, to_landmark, order, found)


@routine
def _explore(arcs: Arcs, own: Labels, facing: Labels, search: Search, root: int, most: int) -> int:
    """Count and list the nearest nodes, up to `most`, to which the landmarks know no way as short.

    After their distances in `search.found` comes that of the next node, or 1 if there is none.
    """
    reach, order, unit = search.reach, search.order, one(search.reach)
    for i in range(own.bounds[root, 0], own.bounds[root, 1]):
        search.to_landmark[own.node[np.uint64(i)]] = own.distance[np.uint64(i)] - unit
    has_landmarks = own.bounds[root, 1] > own.bounds[root, 0]
    reach[root], queued, kept, pruned = negative(unit), 1, 0, len(order)
    search.heap[1], search.slot[root] = root, 1
    while queued and kept < most:
        u = search.heap[1]
        queued -= 1
        remove_first(search, queued)
        here, covered = reach[u], False
        if has_landmarks:
            for i in range(facing.bounds[u, 0], facing.bounds[u, 1]):
                through = search.to_landmark[facing.node[np.uint64(i)]]
                if not through + facing.distance[np.uint64(i)] > here:
                    covered = True
                    break
        if covered:
            pruned -= 1
            order[pruned] = u
            continue
        order[kept], search.found[kept] = u, here + unit
        kept += 1
        for arc in range(arcs.start[u], arcs.start[u + 1]):
            v, there = arcs.neighbour[np.uint64(arc)], here + arcs.length[np.uint64(arc)]
            if there < reach[v]:
                reach[v] = there
                queued += not search.slot[v]
                sift_up(search, v, int(search.slot[v]) if search.slot[v] else queued)
    search.found[kept] = reach[search.heap[1]] + unit if queued else unit
    for i in range(1, queued + 1):
        reach[search.heap[i]] = search.slot[search.heap[i]] = 0
    for i in range(pruned - len(order), kept):
        reach[order[i]] = 0
    for i in range(own.bounds[root, 0], own.bounds[root, 1]):
        search.to_landmark[own.node[i]] = 0
    return kept


@lean_kernel
def add_landmarks(
    arcs: tuple[Arcs, Arcs], labels: tuple[Labels, Labels], sides: int, search: Search, roots: Ints
) -> int:
    """Add landmarks to the labels that need them, and count those added before a label was full.

    The pairs are outgoing and incoming. They are the same where there is only one of the `sides`.
    Each label has room up to its last bound.
    """
    for done, root in enumerate(roots):
        full = False
        for side in range(sides):
            own, facing = labels[side], labels[1 - side]
            for i in range(_explore(arcs[side], own, facing, search, root, len(search.order))):
                bounds = facing.bounds[search.order[i]]
                facing.node[bounds[1]], facing.distance[bounds[1]] = root, search.found[i]
                bounds[1] += 1
                full |= bounds[1] == bounds[2]
        if full:
            return done + 1
    return len(roots)


@lean_kernel
def fill_labels(
    arcs: Arcs, own: Labels, facing: Labels, search: Search, nodes: Ints, labels: Labels
) -> None:
    """Copy the nodes' `own` landmarks to `labels`, and add balls as large as its bounds allow."""
    for root in nodes:
        bounds = labels.bounds[root]
        for i in range(bounds[1] - bounds[0]):
            labels.node[bounds[0] + i] = own.node[own.bounds[root, 0] + i]
            labels.distance[bounds[0] + i] = own.distance[own.bounds[root, 0] + i]
        count = _explore(arcs, own, facing, search, root, bounds[2] - bounds[1])
        labels.radius[root], bounds[2] = search.found[count], bounds[1]
        for i in range(count):
            if not i or search.found[i] < labels.radius[root]:
                labels.node[bounds[2]], labels.distance[bounds[2]] = (
                    search.order[i],
                    search.found[i],
                )
                bounds[2] += 1
