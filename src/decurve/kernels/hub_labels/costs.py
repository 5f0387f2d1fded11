"""Transport from the measure at a hub, at the distances that the hub labels give.

Those are lengths of real paths, and a path that they miss is at least as long as the radii of its
two ends together. So the optimal cost is the true one if no potentials of a column and a row add up
to more than their radii. Otherwise the nodes are blamed, and need larger balls.
"""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels import wide
from decurve.kernels.compile import lean_kernel, step
from decurve.kernels.hub_labels.columns import Columns, list_awake, new_columns, put_to_sleep, wake
from decurve.kernels.hub_labels.pruned_dijkstra import Arcs, Labels
from decurve.kernels.hub_labels.queries import (
    SPARE_LINES,
    Numbering,
    Tables,
    dismiss,
    enrol,
    join,
    new_numbering,
    new_tables,
)
from decurve.kernels.simd import LANES
from decurve.kernels.simplex.primal import (
    Tableau,
    column_potential,
    new_tableau,
    optimise,
    plan_cost,
)
from decurve.kernels.simplex.twins import Twins, fill_columns, new_twins
from decurve.kernels.simplex.wasserstein import Measures
from decurve.kernels.wide import Exact, negative, one

UNPROVED = -1.0


class Scratch(NamedTuple):
    columns: Columns
    targets: Numbering
    meetings: Numbering
    tables: Tables
    tableau: Tableau
    twins: Twins
    row_node: Ints
    net: Exact  # by node; zeros between pairs


def new_scratch(nodes: int, links: int, rows: int, blocks: int, lines: int, bits: int) -> Scratch:
    """Room for so many links of `Columns`, rows, blocks of columns, and targets times blocks."""
    columns = new_columns(nodes, LANES * blocks, links, bits)
    joining = new_numbering(nodes), new_numbering(nodes), new_tables(nodes, lines, bits)
    simplex = new_tableau(rows, blocks, lines, bits), new_twins(rows, blocks, bits)
    return Scratch(columns, *joining, *simplex, np.zeros(rows, np.int64), wide.zeros(nodes, bits))


@step
def _complete(nodes: Ints, masses: Exact, count: int, v: int) -> int:
    """Give v the mass that a list lacks of 1, and count the list."""
    heaviest, rest = 0, one(masses)
    for i in range(count):
        heaviest = i if masses[i] > masses[heaviest] else heaviest
        rest -= masses[i]
    if rest > 0:
        nodes[count], masses[count] = v, rest
        return count + 1
    masses[heaviest] += rest  # what rounding added
    return count


@step
def _cancel_shared(
    column_node: Ints, column_mass: Exact, row_node: Ints, row_mass: Exact, net: Exact, left: Exact
) -> int:
    """Keep the rows that need more than their own column has, and count them.

    What each column has `left` to send is written there. `net` is zeros by node, and is left so.
    """
    for column in range(np.uint64(len(column_node))):
        net[np.uint64(column_node[column])] = column_mass[column]
    rows = 0
    for i in range(np.uint64(len(row_node))):
        v = np.uint64(row_node[i])
        need = row_mass[i] - net[v]
        net[v] = negative(need) if need < 0 else need - need
        row_node[np.uint64(rows)], row_mass[np.uint64(rows)] = v, need
        rows += need > 0
    for column in range(np.uint64(len(column_node))):
        u = np.uint64(column_node[column])
        left[column], net[u] = net[u], 0
    for column in range(len(column_node), len(column_node) + LANES):
        left[column] = 0
    return rows


@step
def _proved(
    tableau: Tableau,
    twins: Twins,
    nodes: tuple[Ints, Ints],
    radii: tuple[Exact, Exact],
    blamed: tuple[Bools, Bools],
) -> bool:
    """Whether no missed path could matter. If one could, its ends are marked in `blamed`.

    Each pair of arrays is for the columns and for the rows.
    """
    rows, unit = len(nodes[1]), one(tableau.shipped)
    worst_row = worst_column = negative(unit + unit + unit)
    for row in range(np.uint64(rows)):
        over = tableau.potential[row] - radii[1][np.uint64(nodes[1][row])]
        worst_row = over if over > worst_row else worst_row
    for column in range(np.uint64(len(nodes[0]))):
        if twins.mass[column] > 0:
            u = np.uint64(nodes[0][column])
            potential = column_potential(tableau, rows, twins.place[column]) + twins.base[column]
            over = potential - radii[0][u]
            worst_column = over if over > worst_column else worst_column
            if over + worst_row > 0:
                blamed[0][u] = True
    if not worst_row + worst_column > 0:
        return True
    for row, v in enumerate(nodes[1]):
        if tableau.potential[row] - radii[1][v] + worst_column > 0:
            blamed[1][v] = True
    return False


@step
def _list_measure(measures: Measures, v: int, nodes: Ints, masses: Exact) -> int:
    """List the nodes and the masses of the measure at v, and count them."""
    first, count = measures.start[v], measures.start[v + 1] - measures.start[v]
    for i in range(count):
        nodes[i], masses[i] = measures.node[first + i], measures.mass[first + i]
    return _complete(nodes, masses, count, v)


@step
def _add_targets(
    incoming: Labels,
    nodes: Ints,
    targets: Numbering,
    meetings: Numbering,
    columns: Columns,
    awake: int,
) -> int:
    """Number these nodes as targets, and those of their labels. Counts the awake columns."""
    sleepers = columns.link[0, 0] > 0
    for v in nodes:
        if enrol(targets, np.uint32(v)):
            for i in range(np.uint64(incoming.bounds[v, 0]), np.uint64(incoming.bounds[v, 2])):
                if enrol(meetings, incoming.node[i]) & sleepers:
                    awake = wake(columns, incoming.node[i], awake)
    return awake


@lean_kernel
def costs_from_hubs(
    arcs: Arcs,
    outgoing: Labels,
    incoming: Labels,
    measures: tuple[Measures, Measures],
    scratch: Scratch,
    pairs: tuple[Ints, Ints, Floats],
    blamed: tuple[Bools, Bools],
    cancelled: Bools,
) -> None:
    """Solve pairs, given as hubs in order, other ends, and costs to fill in or mark as UNPROVED.

    `measures` are those at the hubs and those at the other ends. `blamed` has a mark for each
    outgoing ball, and one for each incoming ball.
    """
    (hubs, others, costs), (at_hubs, at_others) = pairs, measures
    columns, targets, meetings, tables, tableau, twins, row_node, net = scratch
    first, always, all_legs, radii = 0, 0, 0.0, (outgoing.radius, incoming.radius)
    while first < len(hubs) and not cancelled[0]:
        hub = hubs[first]
        if not first or hub != hubs[first - 1]:
            always, all_legs = put_to_sleep(outgoing, incoming, at_hubs, hub, columns)
        # Pairs share their distances, until the table is full or they wake too many columns.
        room = len(tables.to_targets) // (at_hubs.start[hub + 1] - at_hubs.start[hub] + LANES)
        stop, awake, most = first, always, always
        while stop < len(hubs) and hubs[stop] == hub and awake <= most:
            listed = _list_measure(at_others, others[stop], row_node, tableau.shipped)
            if targets.node[0] - SPARE_LINES + listed > room:
                break
            awake = _add_targets(incoming, row_node[:listed], targets, meetings, columns, awake)
            most, stop = 2 * awake + LANES if stop == first else most, stop + 1
        legs = list_awake(at_hubs, hub, columns, always, awake, all_legs)
        column_node = columns.node[: _complete(columns.node, columns.mass, awake, hub)]
        blocks = (len(column_node) + LANES - 1) // LANES
        join(arcs, outgoing, incoming, column_node, targets, meetings, tables)
        for pair in range(first, stop):
            needing = row_node[: _list_measure(at_others, others[pair], row_node, tableau.shipped)]
            rows = _cancel_shared(
                column_node, columns.mass, needing, tableau.shipped, net, twins.mass
            )
            costs[pair] = legs
            if not rows:
                continue
            for row in range(rows):
                twins.line[row] = (targets.number[row_node[row]] - SPARE_LINES) * blocks
            merged, bases = fill_columns(tableau, tables.to_targets, twins, rows, blocks)
            optimise(tableau, rows, merged, net[0], cancelled)  # with no tolerance
            costs[pair] += bases + plan_cost(tableau, rows, merged)
            if not _proved(tableau, twins, (column_node, row_node[:rows]), radii, blamed):
                costs[pair] = UNPROVED
        dismiss(targets)
        dismiss(meetings)
        first = stop
