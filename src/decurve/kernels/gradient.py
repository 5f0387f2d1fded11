"""The derivatives of transport costs, and of the stationary law.

The derivative of a cost by an arc's length is the arc's flow, and by a node's mass its potential.
"""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels.compile import lean_kernel, step
from decurve.kernels.dense import Blocks, eliminate, unpack
from decurve.kernels.forest import UP, Forest, Network, clear
from decurve.kernels.simplex import solve
from decurve.kernels.transport import Measures, pose
from decurve.kernels.wide import real


class Derivatives(NamedTuple):
    """Sums over pairs. The entry of arc (u,v) is at `origin[u] + v`."""

    origin: Ints
    by_log_length: Floats
    by_mass: Floats  # (2, entries): with the potential counted from either of `anchors`
    anchors: Ints  # (2, nodes)


@step
def _add_flows(forest: Forest, factor: float, sums: Derivatives) -> None:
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
    for half in range(2):
        zero = forest.potential[sums.anchors[half, v]]
        for i in range(measures.start[v], measures.start[v + 1]):
            z = measures.node[i]
            sums.by_mass[half, sums.origin[v] + z] += factor * real(forest.potential[z] - zero)


@lean_kernel
def add_derivatives(
    network: Network,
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
            pose(network, forest, measures, x[pair], y[pair])
            solve(network, forest, patience, cancelled)
            if cancelled[0]:
                return
            _add_flows(forest, factors[pair], sums)
            _add_potentials(forest, measures, x[pair], -factors[pair], sums)
            _add_potentials(forest, measures, y[pair], factors[pair], sums)


@lean_kernel
def stationary_backward(
    walk: Blocks,
    chosen: Ints,
    by_log_measure: Floats,
    by_log_walk: Floats,
    scratch: Floats,
    cancelled: Bools,
) -> None:
    """Carry a derivative by log m back to log W, by running the elimination in reverse.

    Unlike a linear solve, that stays accurate on a walk that hardly mixes. `by_log_measure` is
    used up, and `scratch` is (3, n²). A block that is too uneven for floats gets NaN.
    """
    factors, adjoint, measure = scratch[0], scratch[1], scratch[2]
    for block in chosen:
        first, size = walk.bounds[block], unpack(walk, block, 0.0, factors)
        safe = eliminate(factors, size, measure, cancelled)
        by_log = by_log_measure[first:]
        for v in range(size - 1, 0, -1):
            for u in range(v):
                adjoint[u * size + v] = by_log[v] / measure[v] * measure[u]
                by_log[u] += adjoint[u * size + v] * factors[u * size + v]
        adjoint[0] = 0.0
        for last in range(1, size):
            exits, by_exit = factors[last * size :], adjoint[last * size :]
            leaving = by_leaving = by_exit[last] = 0.0
            for v in range(last):
                leaving, by_exit[v] = leaving + exits[v], 0.0
            for u in range(last):
                row, visits = adjoint[u * size :], factors[u * size + last]
                by_visits = row[last]
                for v in range(last):
                    by_visits += row[v] * exits[v]
                    by_exit[v] += row[v] * visits
                row[last] = by_visits / leaving
                by_leaving -= row[last] * visits
            for v in range(last):
                by_exit[v] += by_leaving
        for u in range(size):
            for arc in range(walk.start[first + u], walk.start[first + u + 1]):
                by_rate = adjoint[u * size + walk.column[arc] - first]
                by_log_walk[arc] = by_rate * walk.value[arc] if safe else np.nan
