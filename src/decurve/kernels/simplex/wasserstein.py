"""Wasserstein distances between the measures at pairs of nodes."""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels.compile import lean_kernel, step
from decurve.kernels.simplex.dual import solve
from decurve.kernels.simplex.forest import ArcLists, Forest, Nodes, clear, cost, touch
from decurve.kernels.wide import Exact, negative, one

_MOST_TOUCHED_PER_MASS = 16  # a larger forest slows the next pair more than it helps


class Measures(NamedTuple):
    """Row v is the mass that the measure at v puts on other nodes. The rest of 1 stays on v."""

    start: Ints
    node: Nodes
    mass: Exact


@step
def _support(measures: Measures, v: int) -> int:
    """The number of nodes on which the measure at v may have mass."""
    return int(measures.start[v + 1] - measures.start[v] + 1)


@step
def supply(network: ArcLists, forest: Forest, v: np.uint32, mass: int) -> None:
    """Add this mass to what v must send. A negative mass is what it must receive."""
    if touch(network, forest, v):
        forest.order[forest.touched[0] - 1] = v
    forest.excess[v] += mass


@step
def set_supplies(network: ArcLists, forest: Forest, measures: Measures, x: int, y: int) -> None:
    """Set the supplies to μ_x − μ_y."""
    for i in range(forest.touched[0]):
        forest.excess[forest.order[i]] = 0
    for v in (x, y):
        rest = one(measures.mass)
        for i in range(measures.start[v], measures.start[v + 1]):
            node, mass = measures.node[np.uint64(i)], measures.mass[np.uint64(i)]
            supply(network, forest, node, mass if v == x else negative(mass))
            rest -= mass
        supply(network, forest, np.uint32(v), rest if v == x else negative(rest))


@lean_kernel
def transport_costs(
    network: ArcLists,
    forest: Forest,
    measures: Measures,
    x: Ints,
    y: Ints,
    runs: Ints,
    costs: Floats,
    patience: int,
    cancelled: Bools,
) -> None:
    """Fill in `costs`. Each run, from `runs[i]` to `runs[i + 1]`, starts from a clear forest."""
    for run in range(len(runs) - 1):
        clear(forest)
        for pair in range(runs[run], runs[run + 1]):
            sizes = _support(measures, x[pair]) + _support(measures, y[pair])
            if forest.touched[0] > _MOST_TOUCHED_PER_MASS * sizes:
                clear(forest)
            set_supplies(network, forest, measures, x[pair], y[pair])
            solve(network, forest, patience, cancelled)
            if cancelled[0]:
                return
            costs[pair] = cost(forest)
