"""All distances of a small or dense component at once, by the Floyd-Warshall algorithm."""

from dataclasses import replace

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.geometry.entries import ends_of, rows_of
from decurve.geometry.transport.metric import ScaledMetric
from decurve.kernels.floyd_warshall import fill_tables
from decurve.kernels.threads import run_in_threads

_BRIEF_STEPS = 3e6
_CELLS_AT_ONCE = 1 << 23


def distances(metric: ScaledMetric, x: Ints, y: Ints, threads: int | None) -> tuple[Floats, Floats]:
    """d(x,y), and the distance between the ends of each arc of the pairs' components."""
    parts, found, detours = metric.parts, np.empty(len(x)), metric.lengths.data.copy()
    wanted = np.bincount(parts.label[x], minlength=len(parts.sizes)) > 0
    batch = np.cumsum(wanted * parts.sizes**2) // _CELLS_AT_ONCE
    for each in np.unique(batch[wanted]):
        chosen = wanted & (batch == each)
        some, inside = tabulate(metric.only(chosen), threads), chosen[parts.label]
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
