"""Transport between fixed measures under a changing metric, by the primal simplex.

A plan stays feasible when only the distances change, so each pair keeps its basis tree and needs
a few pivots at each step of a Ricci flow. Masses are integers, perturbed so that no pivot is
degenerate and none can cycle.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels.compile import lean_kernel, routine, step

MOST_NODES = 2**12  # of one problem
ONE = 2**49  # the mass of a measure
_ROUNDING = 4e-15
_CELLS_PRICED = 96
_LOOSE = -1  # the depth of a slot that waits to be hung; all its bits are set


class Trees(NamedTuple):
    """Pair p has `size[p]` slots from `start[p]`: first its `sources[p]` sources, then its targets.

    `shipped` is the mass that moves between a slot and its `parent`, which counts from `start[p]`
    and is −1 at the root.
    """

    start: Ints
    sources: Ints
    size: Ints
    node: NDArray[np.int32]
    parent: NDArray[np.int32]
    shipped: Ints


class DistanceTable(NamedTuple):
    """The distance from u to v is `value[row[u] + v]`."""

    row: Ints
    value: Floats


class PivotScratch(NamedTuple):
    cost: Floats  # (sources, targets), flat
    potential: Floats
    depth: Ints
    order: Ints  # every slot but the root, each after its parent
    stack: Ints


@lean_kernel
def list_surpluses(
    indptr: Ints, indices: Ints, mass: Ints, x: Ints, y: Ints, trees: Trees, surplus: Ints
) -> None:
    """Put |μ_x − μ_y| in each pair's slots. A row lists its own node too; `surplus` is zeros."""
    for pair in range(len(x)):
        for arc in range(indptr[x[pair]], indptr[x[pair] + 1]):
            surplus[indices[arc]] += mass[arc]
        for arc in range(indptr[y[pair]], indptr[y[pair] + 1]):
            surplus[indices[arc]] -= mass[arc]
        slot = first = trees.start[pair]
        for sign in (1, -1):
            trees.sources[pair] = slot - first
            for end in (x[pair], y[pair]):
                for arc in range(indptr[end], indptr[end + 1]):
                    v = indices[arc]
                    if sign * surplus[v] > 0:
                        trees.node[slot], trees.parent[slot] = v, -1
                        trees.shipped[slot] = sign * surplus[v] * MOST_NODES + (sign > 0)
                        surplus[v] = 0
                        slot += 1
        trees.size[pair] = slot - first
        if slot > first:
            trees.shipped[slot - 1] += trees.sources[pair]


@routine
def _plant(parent: NDArray[np.int32], shipped: Ints, sources: int, cost: Floats) -> None:
    """A first plan: each source fills the nearest targets. What runs out hangs on the other."""
    targets = len(parent) - sources
    for u in range(sources):
        while parent[u] < 0:
            nearest, least = -1, np.inf
            for j in range(targets):
                if parent[sources + j] < 0 and cost[u * targets + j] < least:
                    nearest, least = sources + j, cost[u * targets + j]
            spent, other = (u, nearest) if shipped[u] <= shipped[nearest] else (nearest, u)
            parent[spent] = other
            shipped[other] -= shipped[spent]


@step
def _length(cost: Floats, sources: int, targets: int, u: int, v: int) -> float:
    return float(cost[min(u, v) * targets + max(u, v) - sources])


@step
def _hang(parent: NDArray[np.int32], sources: int, scratch: PivotScratch, v: int) -> None:
    """Give v its depth, and a potential that adds up with its parent's to their arc's cost."""
    length = _length(scratch.cost, sources, len(parent) - sources, v, parent[v])
    scratch.potential[v] = length - scratch.potential[parent[v]]
    scratch.depth[v] = scratch.depth[parent[v]] + 1


@routine
def _hang_all(parent: NDArray[np.int32], sources: int, scratch: PivotScratch) -> None:
    _, potential, depth, order, stack = scratch
    for v in range(len(parent)):
        depth[v], potential[v] = (0 if parent[v] < 0 else _LOOSE), 0.0
    hung = 0
    for first in range(len(parent)):
        above, count = first, 0
        while depth[above] == _LOOSE:
            stack[count] = above
            above, count = parent[above], count + 1
        for i in range(count - 1, -1, -1):
            _hang(parent, sources, scratch, stack[i])
            order[hung], hung = stack[i], hung + 1


@routine
def _hang_again(
    parent: NDArray[np.int32], sources: int, scratch: PivotScratch, turned: int
) -> None:
    """Mend the subtree that a pivot moved. The path that it turned round is on the stack."""
    _, _, depth, order, stack = scratch
    kept, moved = 0, turned
    for i in range(len(parent) - 1):  # with no branch, since none could be predicted
        v = order[kept] = stack[moved] = order[i]
        steady, under = depth[v] != _LOOSE, depth[parent[v]] == _LOOSE
        depth[v] |= _LOOSE * under
        kept += steady & (not under)
        moved += steady & under
    for i in range(moved):
        _hang(parent, sources, scratch, stack[i])
        order[kept + i] = stack[i]


@routine
def _pivot(
    parent: NDArray[np.int32], shipped: Ints, sources: int, scratch: PivotScratch, u: int, v: int
) -> None:
    """Send all that the cycle allows from source u to target v, and drop the arc that empties."""
    depth = scratch.depth
    amount, leaving, a, b = MOST_NODES * ONE * 2, -1, u, v
    while a != b:
        if depth[a] >= depth[b]:
            if a < sources and shipped[a] < amount:
                amount, leaving = shipped[a], a
            a = parent[a]
        else:
            if b >= sources and shipped[b] < amount:
                amount, leaving = shipped[b], b
            b = parent[b]
    for end in (u, v):
        w = end
        while w != a:
            shipped[w] += -amount if (w < sources) == (end < sources) else amount
            w = parent[w]
    w, above = (u, v) if leaving < sources else (v, u)
    turned = 0
    while above != leaving:
        following, carried = parent[w], shipped[w]
        parent[w], shipped[w], depth[w], scratch.stack[turned] = above, amount, _LOOSE, w
        w, above, amount, turned = following, w, carried, turned + 1
    _hang_again(parent, sources, scratch, turned)


@routine
def _optimise(
    parent: NDArray[np.int32], shipped: Ints, sources: int, scratch: PivotScratch, tolerance: float
) -> None:
    """Price the rows in turn, a few at a time, until a whole round finds nothing to gain."""
    targets, potential = len(parent) - sources, scratch.potential
    beyond = potential[sources:]
    u = 0
    _hang_all(parent, sources, scratch)
    while True:
        best, source, target = -tolerance, -1, -1
        for priced in range(sources):
            if source >= 0 and priced * targets >= _CELLS_PRICED + 2 * len(parent):
                break
            row, bar = scratch.cost[u * targets :], best + potential[u]
            for j in range(np.uint64(targets)):
                if row[j] - beyond[j] < bar:
                    bar, source, target = row[j] - beyond[j], u, sources + np.int64(j).item()
                    best = bar - potential[u]
            u = u + 1 if u + 1 < sources else 0
        if source < 0:
            return
        _pivot(parent, shipped, sources, scratch, source, target)


@lean_kernel
def reoptimise(
    trees: Trees,
    table: DistanceTable,
    first: int,
    stop: int,
    scratch: PivotScratch,
    out: Floats,
    halt: Bools,
) -> None:
    """Make the plans of the pairs `first` to `stop` optimal, and write their costs."""
    for pair in range(first, stop):
        slots = slice(trees.start[pair], trees.start[pair] + trees.size[pair])
        node, parent, shipped = trees.node[slots], trees.parent[slots], trees.shipped[slots]
        sources, targets = trees.sources[pair], trees.size[pair] - trees.sources[pair]
        out[pair] = longest = 0.0
        if halt[0] or not sources:
            continue
        for u in range(sources):
            for j in range(targets):
                distance = table.value[np.uint64(table.row[node[u]] + node[sources + j])]
                scratch.cost[np.uint64(u * targets + j)] = distance
                longest = max(longest, distance)
        if parent[0] < 0:
            _plant(parent, shipped, sources, scratch.cost)
        _optimise(parent, shipped, sources, scratch, _ROUNDING * len(node) * longest)
        for v in range(len(node)):
            if parent[v] >= 0:
                mass = (shipped[v] + MOST_NODES // 2) // MOST_NODES / ONE
                out[pair] += mass * _length(scratch.cost, sources, targets, v, parent[v])
