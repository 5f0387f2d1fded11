"""Wasserstein distances between the measures at pairs of nodes."""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels.compile import lean_kernel, step
from decurve.kernels.forest import Forest, Network, Nodes, clear, cost, touch
from decurve.kernels.simplex import solve
from decurve.kernels.wide import Exact, negative, one

PATIENCE = 10_000


class Measures(NamedTuple):
    """Row v is the mass that the measure at v puts on other nodes. The rest of 1 stays on v."""

    start: Ints
    node: Nodes
    mass: Exact


@step
def _supply(network: Network, forest: Forest, v: np.uint32, mass: int) -> None:
    if touch(network, forest, v):
        forest.order[forest.touched[0] - 1] = v
    forest.excess[v] += mass


@step
def _add(network: Network, forest: Forest, measures: Measures, v: int, supplies: bool) -> None:
    rest = one(measures.mass)
    for i in range(measures.start[v], measures.start[v + 1]):
        mass = measures.mass[np.uint64(i)]
        _supply(network, forest, measures.node[np.uint64(i)], mass if supplies else negative(mass))
        rest -= mass
    _supply(network, forest, np.uint32(v), rest if supplies else negative(rest))


@step
def transport(
    network: Network, forest: Forest, measures: Measures, x: int, y: int, cancelled: Bools
) -> float:
    """Solve the forest for moving the measure at x to that at y, and give the cost."""
    for i in range(forest.touched[0]):
        forest.excess[forest.order[i]] = 0
    _add(network, forest, measures, x, True)
    _add(network, forest, measures, y, False)
    solve(network, forest, PATIENCE, cancelled)
    return cost(forest)


@lean_kernel
def transport_costs(
    network: Network,
    forest: Forest,
    measures: Measures,
    x: Ints,
    y: Ints,
    runs: Ints,
    costs: Floats,
    cancelled: Bools,
) -> None:
    """Fill in `costs`. Each run, from `runs[i]` to `runs[i + 1]`, starts from a clear forest."""
    for run in range(len(runs) - 1):
        clear(forest)
        for pair in range(runs[run], runs[run + 1]):
            costs[pair] = transport(network, forest, measures, x[pair], y[pair], cancelled)
            if cancelled[0]:
                return
