"""d(x,y), by whichever exact method is quickest for each component.

Each of the `METHODS` gives the distances of some pairs, and for each arc of the metric the length
of the shortest way that it saw between the arc's ends: infinity if it did not look.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from decurve.arrays import Bools, Floats, Ints
from decurve.geometry import method_choice
from decurve.geometry.transport import hub_label_costs
from decurve.geometry.transport.measures import point_masses
from decurve.geometry.transport.metric import ScaledMetric
from decurve.geometry.transport.network_simplex import arc_lists, solve_in_runs
from decurve.graph.csr import ends_of, rows_of, with_data
from decurve.kernels.floyd_warshall import fill_tables
from decurve.kernels.threads import run_in_threads

_BRIEF_STEPS = 3e6
_CELLS_AT_ONCE = 1 << 23


class Distances(NamedTuple):
    values: Floats
    metric: ScaledMetric  # the same metric, without the arcs that a detour was seen to beat


def distances(metric: ScaledMetric, x: Ints, y: Ints, threads: int | None) -> Distances:
    """The shortest distance (Definition 3.6) of pairs within components, in the metric's units."""
    values = np.empty(len(x))
    for name, pairs in method_choice.for_distances(metric, x).items():
        values[pairs], detours = METHODS[name](metric, x[pairs], y[pairs], threads)
        metric = metric.without_detoured(detours)
    return Distances(values, metric)


def by_all_pairs(
    metric: ScaledMetric, x: Ints, y: Ints, threads: int | None
) -> tuple[Floats, Floats]:
    """All distances of small or dense components at once, by the Floyd-Warshall algorithm."""
    parts, found, detours = metric.parts, np.empty(len(x)), metric.lengths.data.copy()
    wanted = np.bincount(parts.component[x], minlength=len(parts.sizes)) > 0
    batch = np.cumsum(wanted * parts.sizes**2) // _CELLS_AT_ONCE
    for each in np.unique(batch[wanted]):
        chosen = wanted & (batch == each)
        some, inside = tabulate(metric.only(chosen), threads), chosen[parts.component]
        number, mine = np.cumsum(inside) - 1, inside[x]
        found[mine] = some.between(number[x[mine]], number[y[mine]])
        detours[inside[rows_of(metric.lengths)]] = some.between(*ends_of(some.lengths))
    return found, detours


def tabulate(metric: ScaledMetric, threads: int | None) -> ScaledMetric:
    """The same metric with its `table`."""
    parts = metric.parts
    lengths, table = parts.blocks(metric.lengths), np.empty(parts.cell_bounds[-1])

    def work(first: int, stop: int, cancelled: Bools) -> None:
        fill_tables(
            lengths, first, stop, metric.ceiling, table[parts.cell_bounds[first] :], cancelled
        )

    steps = parts.sizes**3.0
    run_in_threads(lambda: work, steps, threads, "Distances", steps.sum() < _BRIEF_STEPS)
    return replace(metric, table=table)


def by_hub_labels(
    metric: ScaledMetric, x: Ints, y: Ints, threads: int | None
) -> tuple[Floats, Floats]:
    """Distances in large sparse components, as the cost of moving a point mass by hub labels."""
    points = point_masses(
        len(metric.parts.nodes), int(metric.bits[metric.parts.component[x]].max())
    )

    def find(x: Ints, y: Ints) -> Floats:
        return hub_label_costs.costs_by_hub_labels(
            metric, (points, points), x, y, threads, "Distances"
        )

    return _with_arcs(metric, x, y, find)


def by_search(metric: ScaledMetric, x: Ints, y: Ints, threads: int | None) -> tuple[Floats, Floats]:
    """One distance at a time, by the network simplex, which searches only near each pair."""
    size, bits = len(metric.parts.nodes), int(metric.bits[metric.parts.component[x]].max())

    def find(x: Ints, y: Ints) -> Floats:
        network, points = arc_lists(metric, bits), point_masses(size, bits)
        return solve_in_runs(network, points, x, y, threads, "Distances")

    return _with_arcs(metric, x, y, find)


def _with_arcs(
    metric: ScaledMetric, x: Ints, y: Ints, find: Callable[[Ints, Ints], Floats]
) -> tuple[Floats, Floats]:
    """d(x,y), and the same for the arcs that are among the pairs; infinity for the other arcs.

    A detour is at least as long as the shortest arc out of x and the shortest into y together. So
    most arcs are plainly the shortest way, and only the other pairs are passed to `find`.
    """
    lengths, ceiling = metric.lengths, metric.ceiling[metric.parts.component[x]]
    numbered = with_data(lengths, np.arange(1, lengths.nnz + 1))
    arc, detours = numbered[x, y], np.full(1 + lengths.nnz, np.inf)
    found = np.minimum(np.r_[np.inf, lengths.data][arc], ceiling)
    inward = lengths if metric.parts.symmetric else lengths.T.tocsr()
    if (doubtful := ~(found <= _shortest(lengths)[x] + _shortest(inward)[y])).any():
        found[doubtful] = find(x[doubtful], y[doubtful])
    detours[arc] = found
    if metric.parts.symmetric:
        detours[numbered[y, x]] = found
    return found, detours[1:]


def _shortest(lengths: sparse.csr_array) -> Floats:
    """The least entry of each row, or 0 if it has none."""
    least = np.minimum.reduceat(np.r_[lengths.data, np.inf], lengths.indptr[:-1])
    return np.where(np.diff(lengths.indptr), least, 0)


METHODS = {"all_pairs": by_all_pairs, "hub_labels": by_hub_labels, "search": by_search}
