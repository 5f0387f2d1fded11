"""Landmarks that many labels need, found `LANES` at a time by the Bellman-Ford algorithm.

The labels are those of `pruned_dijkstra.add_landmarks`. That search reads a label at every node
that it meets, which is slow once labels are long. Here each distance is doubled instead, and its
lowest bit says that no earlier landmark lies on the way. Of two equal ways the minimum keeps the
one that has passed a landmark.
"""

import numpy as np

from decurve.arrays import Bools, Ints
from decurve.kernels.compile import lean_kernel, step
from decurve.kernels.hub_labels.pruned_dijkstra import Arcs, Labels
from decurve.kernels.simd import (
    LANES,
    any_below,
    least,
    load,
    masked,
    plus,
    repeated,
    store,
)
from decurve.kernels.wide import one

_MOST_SWEEPS = 12  # times that the mean arc is followed


@step
def _sweep(arcs: Arcs, order: Ints, first: int, ways: Ints, changed: Bools) -> bool:
    """Fill in the ways from `order[first:]`, one in each lane, unless that takes too long."""
    for v in range(len(order)):
        store(ways, v, repeated(2 * one(ways)))
        changed[v] = False
    for lane in range(LANES):
        ways[LANES * order[first + lane] + lane], changed[order[first + lane]] = 1, True
    budget, busy = _MOST_SWEEPS * len(arcs.neighbour), True
    while busy and budget > 0:
        busy, budget = False, budget - len(order) // LANES
        for place, u in enumerate(order):
            if not changed[np.uint64(u)]:
                continue
            if place < first:
                store(ways, u, masked(load(ways, u), repeated(-2)))
            elif place < first + LANES:
                for lane in range(place - first + 1, LANES):
                    ways[LANES * u + lane] &= -2
            here, changed[np.uint64(u)], busy = load(ways, u), False, True
            budget -= arcs.start[u + 1] - arcs.start[u]
            for arc in range(np.uint64(arcs.start[u]), np.uint64(arcs.start[u + 1])):
                v, there = arcs.neighbour[arc], plus(here, repeated(2 * arcs.length[arc]))
                changed[v] |= any_below(there, load(ways, v))
                store(ways, v, least(there, load(ways, v)))
    return not busy


@lean_kernel
def add_swept_landmarks(
    arcs: tuple[Arcs, Arcs],
    labels: tuple[Labels, Labels],
    sides: int,
    scratch: tuple[Ints, Bools],
    order: Ints,
    first: int,
) -> bool:
    """Add the landmarks `order[first : first + LANES]`, or none if the graph is too long for this.

    The lengths have 64 bits, and each label must have room. `scratch` has a block for each node of
    each side, and a mark for each node.
    """
    ways, changed = scratch
    for side in range(sides):
        if not _sweep(arcs[side], order, first, ways[side * LANES * len(order) :], changed):
            return False
    for side in range(sides):
        facing = labels[1 - side]
        for v in range(len(order)):
            end = np.uint64(facing.bounds[v, 1])
            for lane in range(LANES):
                way = ways[np.uint64(LANES * (side * len(order) + v) + lane)]
                if way & 1:
                    facing.node[end], facing.distance[end] = order[first + lane], way >> 1
                    end += np.uint64(1)
            facing.bounds[v, 1] = end
    return True
