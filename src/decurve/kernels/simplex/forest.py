"""The basis of the network simplex: a forest on the nodes that a problem has touched.

Every tree hangs from a spare node, `top`. A node that nothing has touched is in no tree and has
potential 0, so a problem on a huge graph costs only as much as the part that it visits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from decurve.arrays import Ints
from decurve.kernels import wide
from decurve.kernels.compile import step
from decurve.kernels.wide import Exact, choose, negative, one, real

Nodes = NDArray[np.uint32]  # unsigned, so that numba emits no code for negative indices

UP, DOWN, ROOT = 1, -1, 0
LANES = 32  # `urgency` is searched in whole vectors


class ArcLists(NamedTuple):
    """Row 2v lists the arcs out of v and row 2v + 1 those into v. No distance exceeds 1."""

    start: Nodes
    neighbour: Nodes
    length: Exact


class Forest(NamedTuple):
    """One entry per node, and a last one for `top`, which also stands for "none"."""

    potential: Exact  # rises by at most its length along any arc, and by just that on tree arcs
    excess: Exact  # supply less demand in the subtree: what must cross the arc to the parent
    heading: NDArray[np.int8]  # whether that arc leads UP or DOWN; a ROOT has none
    volume: Ints  # arcs at the nodes of the subtree; 0 where untouched
    parent: Nodes
    child: Nodes
    next_sibling: Nodes
    previous_sibling: Nodes
    order: Nodes  # scratch for `subtree`; between problems, all touched nodes, parents first
    member: Nodes  # the touched nodes, in the order in which they were touched
    seat: Nodes  # a node's place in `member`
    urgency: NDArray[np.int32]  # by seat: positive where the node is `blocked`
    touched: Ints  # one number: how many are, `top` included
    reach: Exact  # the next three are the heap of `growth.grow`
    heap: Nodes
    slot: Nodes


def new_forest(nodes: int, bits: int) -> Forest:
    """A forest in which nothing has been touched, with integers of so many bits."""
    size = nodes + 1
    parent, child, after, before, order, member, seat = np.full((7, size + 1), nodes, np.uint32)
    return Forest(
        wide.zeros(size, bits),
        wide.zeros(size, bits),
        np.zeros(size, np.int8),
        np.zeros(size, np.int64),
        *(parent, child, after, before, order, member, seat),
        np.zeros(size + LANES, np.int32),
        np.zeros(1, np.int64),
        wide.zeros(size, bits),
        np.zeros(size + 1, np.uint32),
        np.zeros(size, np.uint32),
    )


@step
def top(forest: Forest) -> np.uint32:
    """The spare node from which every tree hangs."""
    return np.uint32(len(forest.volume) - 1)


@step
def own_volume(network: ArcLists, v: np.uint32) -> int:
    """The number of arcs into and out of v."""
    return int(network.start[2 * v + 2]) - int(network.start[2 * v])


@step
def arcs_at(network: ArcLists, v: np.uint32, outward: bool) -> range:
    """The places in the network of the arcs out of v, or of those into it."""
    row = 2 * v + (not outward)
    return range(network.start[row], network.start[row + 1])


@step
def slack(network: ArcLists, forest: Forest, potential: int, arc: int, outward: bool) -> int:
    """How much longer an arc is than the rise along it, given the potential at its near end."""
    rise = forest.potential[network.neighbour[np.uint32(arc)]] - potential
    return network.length[np.uint32(arc)] - (rise if outward else negative(rise))  # type: ignore[no-any-return]


@step
def beyond(forest: Forest) -> int:
    """A number that is greater than the slack of any arc."""
    unit: int = one(forest.potential)
    return unit + unit + unit


@step
def aside(forest: Forest, outward: bool) -> int:
    """A shift of a tree's potentials so large that no arc inside it can seem the tightest."""
    return negative(beyond(forest)) if outward else beyond(forest)


@step
def hang(forest: Forest, v: np.uint32, parent: np.uint32, heading: np.int8) -> None:
    """Make v the first child of `parent`, by an arc of this heading."""
    first = forest.child[parent]
    forest.parent[v], forest.heading[v] = parent, heading
    forest.next_sibling[v], forest.previous_sibling[v] = first, top(forest)
    forest.previous_sibling[first] = forest.child[parent] = v


@step
def unhang(forest: Forest, v: np.uint32) -> None:
    """Take v out of the list of its parent's children."""
    before, after = forest.previous_sibling[v], forest.next_sibling[v]
    forest.next_sibling[before], forest.previous_sibling[after] = after, before
    parent = forest.parent[v]
    forest.child[parent] = choose(before == top(forest), after, forest.child[parent])


@step
def enrol(forest: Forest, v: np.uint32) -> None:
    """Give a newly touched node the next seat among the members."""
    seat = forest.touched[0]
    forest.member[seat], forest.seat[v] = v, seat
    forest.touched[0] = seat + 1


@step
def touch(network: ArcLists, forest: Forest, v: np.uint32) -> bool:
    """Make an untouched node a tree of its own; False if it was touched before."""
    if forest.volume[v]:
        return False
    forest.volume[v] = own_volume(network, v)
    enrol(forest, v)
    hang(forest, v, top(forest), np.int8(ROOT))
    return True


@step
def subtree(forest: Forest, v: np.uint32) -> int:
    """List v and its descendants in `order`, parents first, and count them."""
    order, none = forest.order, top(forest)
    order[0], order[1] = v, forest.child[v]
    visited, count = 1, 1 + (order[1] != none)
    while visited < count:
        u = order[np.uint32(visited)]
        visited += 1
        sibling, child = forest.next_sibling[u], forest.child[u]
        order[np.uint32(count)] = sibling
        count += sibling != none
        order[np.uint32(count)] = child
        count += child != none
    return int(count)


@step
def blocked(forest: Forest, v: np.uint32) -> bool:
    """Whether the excess of v's subtree cannot leave by the arc to its parent."""
    excess = forest.excess[v]
    sign = int(excess > 0) - int(excess < 0)
    return bool((sign != 0) & (sign != forest.heading[v]))


@step
def rate(forest: Forest, v: np.uint32) -> None:
    """Set v's urgency to log(|excess| / √volume): the steepest-edge rule, per unit of work.

    The bits of a float, read as an integer, are close enough to its logarithm.
    """
    excess = np.float32(abs(real(forest.excess[v]))).view(np.int32)
    volume = np.float32(forest.volume[v]).view(np.int32)
    score = np.int32(excess - (volume >> 1) + (1 << 30))
    forest.urgency[forest.seat[v]] = choose(blocked(forest, v), score, np.int32(0))


@step
def add_to_ancestors(forest: Forest, v: np.uint32, excess: int, volume: int) -> np.uint32:
    """Add to the totals of v and all above it, and return their root."""
    while True:
        forest.excess[v] += excess
        forest.volume[v] += volume
        rate(forest, v)
        if forest.heading[v] == ROOT:
            return v
        v = forest.parent[v]


@step
def cut(forest: Forest, v: np.uint32) -> np.uint32:
    """Make v's subtree a tree of its own, and return the root of what it leaves behind."""
    root = add_to_ancestors(forest, forest.parent[v], negative(forest.excess[v]), -forest.volume[v])
    unhang(forest, v)
    hang(forest, v, top(forest), np.int8(ROOT))
    return root


@step
def graft(forest: Forest, root: np.uint32, u: np.uint32, onto: np.uint32, heading: np.int8) -> None:
    """Turn a tree over so that its node u is on top, and hang it under `onto`."""
    excess, volume = forest.excess[root], forest.volume[root]
    add_to_ancestors(forest, onto, excess, volume)
    carried_excess, carried_volume = excess, volume
    while True:
        parent, old_heading = forest.parent[u], forest.heading[u]
        unhang(forest, u)
        hang(forest, u, onto, heading)
        forest.excess[u], carried_excess = carried_excess, excess - forest.excess[u]
        forest.volume[u], carried_volume = carried_volume, volume - forest.volume[u]
        rate(forest, u)
        if u == root:
            return
        u, onto, heading = parent, u, np.int8(-old_heading)


@step
def clear(forest: Forest) -> None:
    """Leave every node untouched."""
    for i in range(forest.touched[0]):
        v = forest.order[i]
        forest.potential[v] = forest.excess[v] = forest.volume[v] = 0
        forest.child[v] = top(forest)
    forest.order[0] = top(forest)
    forest.touched[0] = 1


@step
def cost(forest: Forest) -> float:
    """Σ mass × length over the arcs of a solved forest."""
    total = 0.0
    for i in range(1, forest.touched[0]):
        v = forest.order[i]
        rise = forest.potential[forest.parent[v]] - forest.potential[v]
        total += real(forest.excess[v]) * real(rise)
    return total
