"""The dual network simplex, in exact integer arithmetic.

The potentials are always 1-Lipschitz, and tight along tree arcs. A pivot cuts off a subtree whose
excess is `blocked`, moves its potentials until an arc in the right direction becomes tight, and
grafts it there. When nothing is blocked, the plan and the potentials prove each other optimal.

Being Lipschitz does not depend on the masses, so each problem starts from the forest of the last.
"""

import numpy as np

from decurve.arrays import Bools
from decurve.kernels.compile import routine, step
from decurve.kernels.simplex.forest import (
    DOWN,
    LANES,
    ROOT,
    UP,
    ArcLists,
    Forest,
    arcs_at,
    aside,
    beyond,
    blocked,
    cut,
    graft,
    rate,
    slack,
    subtree,
    top,
    touch,
)
from decurve.kernels.simplex.growth import grow
from decurve.kernels.wide import choose, negative, one

PATIENCE = 10_000  # idle pivots before the slow rule that cannot cycle
LONG_ROW = 12  # from here on, a row of consecutive neighbours is scanned in vectors
_SIZE_WORTH_A_HEAP = 16


@step
def _steepest(forest: Forest) -> np.uint32:
    """The most urgent node, or `top` if none is blocked. Only two passes can be vectorised."""
    urgency = forest.urgency
    seats = np.uint64(-(-forest.touched[0] // LANES) * LANES)
    most = np.int32(0)
    for seat in range(seats):
        most = max(most, urgency[seat])
    best = np.int32(0)
    for seat in range(seats):
        best = max(best, np.int32(seat) if urgency[seat] == most else np.int32(0))
    return forest.member[best] if most else top(forest)


@step
def _least_slack(network: ArcLists, forest: Forest, u: np.uint32, at: int, outward: bool) -> int:
    """The least slack of u's arcs in one direction, with its potential `at` the given value."""
    least = beyond(forest)
    arcs = arcs_at(network, u, outward)
    first, count = np.uint64(arcs.start), np.uint64(arcs.stop - arcs.start)
    lowest = np.uint64(network.neighbour[first])
    if count >= LONG_ROW and network.neighbour[arcs.stop - 1] - lowest < count:
        least += least
        for i in range(count):
            there = forest.potential[lowest + i]
            gap = network.length[first + i] + (negative(there) if outward else there)
            least = gap if gap < least else least
        return least + (at if outward else negative(at))
    for arc in arcs:
        gap = slack(network, forest, at, arc, outward)
        least = choose(gap < least, gap, least)
    return least


@step
def _tightest(
    network: ArcLists, forest: Forest, size: int, outward: bool
) -> tuple[int, np.uint32, np.uint32]:
    """The least slack of an arc that crosses the border of `order[:size]`, and its two ends.

    The first end is the one inside.
    """
    offset = aside(forest, outward)
    least, inner = beyond(forest), top(forest)
    for i in range(size):
        u = forest.order[i]
        gap = _least_slack(network, forest, u, forest.potential[u] - offset, outward)
        inner = choose(gap < least, u, inner)
        least = choose(gap < least, gap, least)
        if least == 0:
            break
    outer, potential = top(forest), forest.potential[inner] - offset
    for arc in arcs_at(network, inner, outward):
        if slack(network, forest, potential, arc, outward) == least:
            outer = network.neighbour[arc]
            break
    return least, inner, outer


@step
def _rank(inner: np.uint32, outer: np.uint32, outward: bool) -> int:
    """An arc's place in the fixed order that Bland's rule needs."""
    return (int(inner) << 31) + int(outer) if outward else (int(outer) << 31) + int(inner)


@routine
def _first_blocked(forest: Forest) -> np.uint32:
    """The blocked node whose arc comes first in the order of Bland's rule, or `top`."""
    best, best_rank = top(forest), 1 << 62
    for seat in range(1, forest.touched[0]):
        v = forest.member[seat]
        heading = forest.heading[v]
        rank = -int(v) if heading == ROOT else _rank(v, forest.parent[v], heading == UP)
        if blocked(forest, v) and rank < best_rank:
            best, best_rank = v, rank
    return best


@routine
def _first_with_slack(
    network: ArcLists, forest: Forest, size: int, outward: bool, least: int
) -> tuple[np.uint32, np.uint32]:
    """The inner and outer end of the first arc, in Bland's order, that has this slack."""
    inner = outer = top(forest)
    for i in range(size):
        u = forest.order[i]
        potential = forest.potential[u] - aside(forest, outward)
        for arc in arcs_at(network, u, outward):
            w = network.neighbour[arc]
            tight = slack(network, forest, potential, arc, outward) == least
            if tight and _rank(u, w, outward) < _rank(inner, outer, outward):
                inner, outer = u, w
    return inner, outer


@step
def _shift(forest: Forest, size: int, amount: int) -> None:
    """Add an amount to the potentials of the nodes `order[:size]`."""
    for i in range(size):
        forest.potential[forest.order[np.uint32(i)]] += amount


@routine
def solve(network: ArcLists, forest: Forest, patience: int, cancelled: Bools) -> None:
    """Route the supplies in `excess`, one per touched node, at the least cost.

    After `patience` pivots in a row that move nothing, Bland's rule takes over: it cannot cycle.
    """
    for i in range(forest.touched[0] - 1, 0, -1):
        v = forest.order[i]
        forest.excess[forest.parent[v]] += forest.excess[v]
        rate(forest, v)
    stalled, unit = 0, one(forest.potential)
    while not cancelled[0]:
        bland = stalled >= patience
        v = _first_blocked(forest) if bland else _steepest(forest)
        if v == top(forest):
            break
        if forest.heading[v] != ROOT:
            rest = cut(forest, v)
            # Either side of the cut may move, and the smaller is cheaper.
            if not bland and forest.volume[rest] < forest.volume[v] and blocked(forest, rest):
                v = rest
        outward, size = forest.excess[v] > 0, subtree(forest, v)
        _shift(forest, size, aside(forest, outward))
        move, inner, outer = _tightest(network, forest, size, outward)
        if bland:
            inner, outer = _first_with_slack(network, forest, size, outward, move)
        if size >= _SIZE_WORTH_A_HEAP and not forest.volume[outer]:
            size, move = grow(network, forest, size, outward)
        else:
            touch(network, forest, outer)
            graft(forest, v, inner, outer, np.int8(UP if outward else DOWN))
        _shift(forest, size, (negative(move) if outward else move) - aside(forest, outward))
        stalled = 0 if move > 0 else stalled + 1
        # Once no untouched node pins them, the potentials are free to drift, and could overflow.
        if forest.potential[v] > unit or forest.potential[v] < negative(unit):
            _shift(forest, subtree(forest, top(forest)), negative(forest.potential[v]))
            forest.potential[top(forest)] = 0
    subtree(forest, top(forest))
