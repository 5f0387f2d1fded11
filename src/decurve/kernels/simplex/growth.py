"""Many pivots at once: a tree spreads into untouched nodes by Dijkstra's algorithm.

One pivot at a time, a tree of k nodes would take k² steps to grow.
"""

import numpy as np

from decurve.kernels.compile import routine
from decurve.kernels.simplex.forest import (
    DOWN,
    UP,
    ArcLists,
    Forest,
    arcs_at,
    aside,
    beyond,
    enrol,
    hang,
    own_volume,
    slack,
)
from decurve.kernels.simplex.heap import remove_first, sift_up


@routine
def grow(network: ArcLists, forest: Forest, size: int, outward: bool) -> tuple[int, int]:
    """Add the nearest untouched nodes to the tree in `order[:size]`, which has been set `aside`.

    Its tightest arc must lead to such a node.
    It stops on meeting another tree, or at twice its volume, so that two trees that look for each
    other share the search. Returns its new size, and the move that makes the new arcs tight.
    """
    potential, order, reach = forest.potential, forest.order, forest.reach
    old_size, budget, queued = size, forest.volume[order[0]], 0
    offset, other_tree = aside(forest, outward), beyond(forest)
    moved = offset - offset
    for scanned in range(len(order)):
        if scanned == size:
            w = forest.heap[1]
            if not (queued and budget > 0 and (size == old_size or reach[w] < other_tree)):
                break
            queued -= 1
            remove_first(forest, queued)
            moved = reach[w]
            potential[w] = offset + moved if outward else offset - moved
            forest.volume[w] = own_volume(network, w)
            budget -= forest.volume[w]
            hang(forest, w, forest.parent[w], np.int8(DOWN if outward else UP))
            enrol(forest, w)
            order[size] = w
            size += 1
        u = order[scanned]
        for arc in arcs_at(network, u, outward):
            w = network.neighbour[arc]
            gap = slack(network, forest, potential[u] - offset, arc, outward)
            if forest.volume[w]:
                other_tree = gap if gap < other_tree else other_tree
            elif not forest.slot[w] or gap < reach[w]:
                queued += not forest.slot[w]
                reach[w], forest.parent[w] = gap, u
                sift_up(forest, w, int(forest.slot[w]) if forest.slot[w] else queued)
    for at in range(1, queued + 1):
        forest.slot[forest.heap[at]] = 0
    # Volumes are summed afresh, from the leaves up.
    for i in range(old_size):
        forest.volume[order[i]] = own_volume(network, order[i])
    for i in range(size - 1, 0, -1):
        forest.volume[forest.parent[order[i]]] += forest.volume[order[i]]
    return size, moved
