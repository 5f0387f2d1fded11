"""The transport problems of pairs of nodes, cut out of full tables of masses and distances."""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels.compile import lean_kernel, step
from decurve.kernels.simd import LANES
from decurve.kernels.simplex.primal import Tableau, optimise, plan_cost

_TIE_BITS = 40  # distances that tie differ by their rounding, so 2⁻⁴⁰ d(x,y) counts as no saving


class DenseTables(NamedTuple):
    """Two square matrices for each component. The entry of (u, v) is at `origin[u] + v`."""

    origin: Ints
    component: Ints  # by node
    bounds: Ints  # component c has the nodes bounds[c] to bounds[c + 1]
    mass: Ints  # μ_u(v); all rows have the same sum
    distance: Ints  # d(u,v) / shrink
    shrink: float


@step
def _split(tables: DenseTables, x: int, y: int, sources: Ints, targets: Ints) -> tuple[int, int]:
    """List the nodes at which μ_x has more mass than μ_y, and those at which it has less."""
    component, sending, receiving = tables.component[x], 0, 0
    here, there = tables.origin[x], tables.origin[y]
    for v in range(tables.bounds[component], tables.bounds[component + 1]):
        surplus = tables.mass[np.uint64(here + v)] - tables.mass[np.uint64(there + v)]
        sources[np.uint64(sending)] = targets[np.uint64(receiving)] = v
        sending, receiving = sending + (surplus > 0), receiving + (surplus < 0)
    return sending, receiving


@step
def _take(
    tables: DenseTables, x: int, y: int, nodes: Ints, count: int, send: bool, shipped: Ints
) -> None:
    """Write one side's masses to `shipped`, and turn its nodes into parts of a table index."""
    here, there = tables.origin[x], tables.origin[y]
    for i in range(count):
        v = nodes[i]
        shipped[i] = abs(tables.mass[np.uint64(here + v)] - tables.mass[np.uint64(there + v)])
        nodes[i] = tables.origin[np.uint64(v)] if send else v


@lean_kernel
def dense_costs(
    tableau: Tableau,
    tables: DenseTables,
    lists: Ints,
    x: Ints,
    y: Ints,
    costs: Floats,
    cancelled: Bools,
) -> None:
    """Fill in `costs`. Shared mass stays put. `lists` is scratch, (2, nodes + LANES)."""
    for pair in range(len(x)):
        u, v = x[pair], y[pair]
        sources, targets = _split(tables, u, v, lists[0], lists[1])
        costs[pair] = 0.0
        if not sources or cancelled[0]:
            continue
        # The smaller side becomes the tableau's rows.
        turned, rows, columns = sources < targets, min(sources, targets), max(sources, targets)
        by_row, by_column, blocks = lists[1 - turned], lists[0 + turned], (columns - 1) // LANES + 1
        _take(tables, u, v, by_row, rows, turned, tableau.shipped)
        _take(tables, u, v, by_column, columns, not turned, tableau.shipped[rows:])
        for spare in range(columns, LANES * blocks):
            by_column[spare], tableau.shipped[rows + spare] = by_column[0], 0
        for block in range(blocks):
            for row in range(rows):
                first, part = (block * rows + row) * LANES, by_row[row]
                for lane in range(LANES):
                    cell = np.uint64(part + by_column[np.uint64(LANES * block + lane)])
                    tableau.cost[np.uint64(first + lane)] = tables.distance[cell]
        optimise(
            tableau, rows, blocks, tables.distance[tables.origin[u] + v] >> _TIE_BITS, cancelled
        )
        costs[pair] = plan_cost(tableau, rows, blocks) * tables.shrink
