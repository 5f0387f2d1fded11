"""The derivatives of transport costs.

The derivative of a cost by an arc's length is the mass on it, and by a node's mass its potential.
"""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels.compile import lean_kernel, step
from decurve.kernels.simplex.dual import solve
from decurve.kernels.simplex.forest import UP, ArcLists, Forest, clear
from decurve.kernels.simplex.wasserstein import Measures, set_supplies
from decurve.kernels.wide import real


class Derivatives(NamedTuple):
    """Sums over pairs. The entry of arc (u,v) is at `origin[u] + v`."""

    origin: Ints
    by_log_length: Floats
    by_mass: Floats  # (2, entries): with the potential counted from either of `anchors`
    anchors: Ints  # (2, nodes)


@step
def _add_shipped(forest: Forest, factor: float, sums: Derivatives) -> None:
    """Add the cost on each arc of the tree, which is the derivative by the log of its length."""
    for i in range(1, forest.touched[0]):
        v = np.int64(forest.order[i])
        parent = np.int64(forest.parent[v])
        if max(v, parent) < len(sums.origin):
            arc = sums.origin[v] + parent if forest.heading[v] == UP else sums.origin[parent] + v
            rise = forest.potential[parent] - forest.potential[v]
            sums.by_log_length[arc] += factor * real(forest.excess[v]) * real(rise)


@step
def _add_potentials(
    forest: Forest, measures: Measures, v: int, factor: float, sums: Derivatives
) -> None:
    """Add the potentials on the support of μ_v, which are the derivatives by its masses."""
    for half in range(2):
        zero = forest.potential[sums.anchors[half, v]]
        for i in range(measures.start[v], measures.start[v + 1]):
            z = measures.node[i]
            sums.by_mass[half, sums.origin[v] + z] += factor * real(forest.potential[z] - zero)


@lean_kernel
def add_derivatives(
    network: ArcLists,
    forest: Forest,
    measures: Measures,
    x: Ints,
    y: Ints,
    runs: Ints,
    factors: Floats,
    sums: Derivatives,
    patience: int,
    cancelled: Bools,
) -> None:
    """Add the derivatives of Σ factor × W₁(μ_x, μ_y) to `sums`."""
    for run in range(len(runs) - 1):
        clear(forest)
        for pair in range(runs[run], runs[run + 1]):
            set_supplies(network, forest, measures, x[pair], y[pair])
            solve(network, forest, patience, cancelled)
            if cancelled[0]:
                return
            _add_shipped(forest, factors[pair], sums)
            _add_potentials(forest, measures, x[pair], -factors[pair], sums)
            _add_potentials(forest, measures, y[pair], factors[pair], sums)
