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


class Trees(NamedTuple):
    """Pair p has `size[p]` slots from `start[p]`: first its `sources[p]` sources, then its sinks.

    A slot ships `flow` to or from its `parent`, which counts from `start[p]` and is −1 at the root.
    """

    start: Ints
    sources: Ints
    size: Ints
    node: NDArray[np.int32]
    parent: NDArray[np.int32]
    flow: Ints


class Table(NamedTuple):
    """The distance from u to v is `value[row[u] + v]`."""

    row: Ints
    value: Floats


class Scratch(NamedTuple):
    cost: Floats  # (sources, sinks), flat
    potential: Floats
    depth: Ints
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
                        trees.flow[slot] = sign * surplus[v] * MOST_NODES + (sign > 0)
                        surplus[v] = 0
                        slot += 1
        trees.size[pair] = slot - first
        if slot > first:
            trees.flow[slot - 1] += trees.sources[pair]


@routine
def _plant(parent: NDArray[np.int32], flow: Ints, sources: int, cost: Floats) -> None:
    """A first plan: each source fills the nearest sinks. Whichever runs out hangs on the other."""
    sinks = len(parent) - sources
    for u in range(sources):
        while parent[u] < 0:
            nearest, least = -1, np.inf
            for j in range(sinks):
                if parent[sources + j] < 0 and cost[u * sinks + j] < least:
                    nearest, least = sources + j, cost[u * sinks + j]
            spent, other = (u, nearest) if flow[u] <= flow[nearest] else (nearest, u)
            parent[spent] = other
            flow[other] -= flow[spent]


@step
def _length(cost: Floats, sources: int, sinks: int, u: int, v: int) -> float:
    return float(cost[min(u, v) * sinks + max(u, v) - sources])


@routine
def _find_potentials(parent: NDArray[np.int32], sources: int, scratch: Scratch) -> None:
    """Depths, and potentials that add up to the cost on every arc of the tree."""
    cost, potential, depth, stack = scratch
    for v in range(len(parent)):
        depth[v], potential[v] = (0 if parent[v] < 0 else -1), 0.0
    for first in range(len(parent)):
        above, count = first, 0
        while depth[above] < 0:
            stack[count] = above
            above, count = parent[above], count + 1
        for i in range(count - 1, -1, -1):
            v = stack[i]
            potential[v] = (
                _length(cost, sources, len(parent) - sources, v, above) - potential[above]
            )
            depth[v], above = depth[above] + 1, v


@routine
def _pivot(
    parent: NDArray[np.int32], flow: Ints, sources: int, depth: Ints, u: int, v: int
) -> None:
    """Send all that the cycle allows from source u to sink v, and drop the arc that empties."""
    amount, leaving, a, b = MOST_NODES * ONE * 2, -1, u, v
    while a != b:
        if depth[a] >= depth[b]:
            if a < sources and flow[a] < amount:
                amount, leaving = flow[a], a
            a = parent[a]
        else:
            if b >= sources and flow[b] < amount:
                amount, leaving = flow[b], b
            b = parent[b]
    for end in (u, v):
        w = end
        while w != a:
            flow[w] += -amount if (w < sources) == (end < sources) else amount
            w = parent[w]
    w, above = (u, v) if leaving < sources else (v, u)
    while above != leaving:
        following, carried = parent[w], flow[w]
        parent[w], flow[w] = above, amount
        w, above, amount = following, w, carried


@routine
def _optimise(
    parent: NDArray[np.int32], flow: Ints, sources: int, scratch: Scratch, tolerance: float
) -> None:
    """Price the rows in turn, a few at a time, until a whole round finds nothing to gain."""
    sinks, potential = len(parent) - sources, scratch.potential
    beyond = potential[sources:]
    u = 0
    while True:
        _find_potentials(parent, sources, scratch)
        best, source, sink = -tolerance, -1, -1
        for priced in range(sources):
            if source >= 0 and priced * sinks >= _CELLS_PRICED + 2 * len(parent):
                break
            row, bar = scratch.cost[u * sinks :], best + potential[u]
            for j in range(np.uint64(sinks)):
                if row[j] - beyond[j] < bar:
                    bar, source, sink = row[j] - beyond[j], u, sources + np.int64(j).item()
                    best = bar - potential[u]
            u = u + 1 if u + 1 < sources else 0
        if source < 0:
            return
        _pivot(parent, flow, sources, scratch.depth, source, sink)


@lean_kernel
def replan(
    trees: Trees, table: Table, first: int, stop: int, scratch: Scratch, out: Floats, halt: Bools
) -> None:
    """Make the plans of the pairs `first` to `stop` optimal, and write their costs."""
    for pair in range(first, stop):
        slots = slice(trees.start[pair], trees.start[pair] + trees.size[pair])
        node, parent, flow = trees.node[slots], trees.parent[slots], trees.flow[slots]
        sources, sinks = trees.sources[pair], trees.size[pair] - trees.sources[pair]
        out[pair] = longest = 0.0
        if halt[0] or not sources:
            continue
        for u in range(sources):
            for j in range(sinks):
                distance = table.value[np.uint64(table.row[node[u]] + node[sources + j])]
                scratch.cost[np.uint64(u * sinks + j)] = distance
                longest = max(longest, distance)
        if parent[0] < 0:
            _plant(parent, flow, sources, scratch.cost)
        _optimise(parent, flow, sources, scratch, _ROUNDING * len(node) * longest)
        for v in range(len(node)):
            if parent[v] >= 0:
                mass = (flow[v] + MOST_NODES // 2) // MOST_NODES / ONE
                out[pair] += mass * _length(scratch.cost, sources, sinks, v, parent[v])
