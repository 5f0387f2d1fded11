"""Transport across the edges of a graph whose edges are all 1 long, as two maximum flows."""

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.geometry import method_choice
from decurve.geometry.transport.problem import Problem
from decurve.kernels.bit_sets.edge_costs import CROWDED, edge_costs, new_scratch
from decurve.kernels.simplex.wasserstein import Measures
from decurve.kernels.threads import Worker, run_in_threads

_ENTRIES_PER_COLUMN = 16
_ORDERED_FROM = 200  # neighbours of the largest hub
_EFFORT_PER_ROW = 50  # as much as for so many columns
_BRIEF_EFFORT = 300_000


def wasserstein(problem: Problem, pairs: Ints, entries: int = _ENTRIES_PER_COLUMN) -> Floats:
    """W₁(μ_x, μ_y) for these of the problem's pairs."""
    assert problem.unit_edges, "bit sets take only edges that are 1 long both ways"
    measures, x, y = problem.measures, problem.x[pairs], problem.y[pairs]
    degree = problem.degree
    if problem.most_degree > _ORDERED_FROM:
        measures = _remotest_first(measures, degree)
    hubs = np.where(degree[y] > degree[x], y, x)
    order = hubs.argsort(kind="stable")
    hubs, others, found = hubs[order], (x + y - hubs)[order], np.empty(len(pairs))
    columns, rows = degree[hubs], degree[others]
    effort = columns + rows * (_EFFORT_PER_ROW + columns // 64)
    giants = _near_giants(measures, method_choice.giant_hubs(degree, int(rows.sum())))

    def new_worker() -> Worker:
        scratch = new_scratch(degree, columns, rows, entries)
        return lambda a, b, stop: edge_costs(
            measures, giants, scratch, hubs[a:b], others[a:b], found[a:b], stop
        )

    run_in_threads(new_worker, effort, problem.threads, "Curvature", effort.sum() < _BRIEF_EFFORT)
    costs = np.empty(len(pairs))
    costs[order] = found * problem.distance[0]
    if len(crowded := order[found == CROWDED]):
        costs[crowded] = wasserstein(problem, pairs[crowded], 4 * entries)
    return costs


def _remotest_first(measures: Measures, degree: Ints) -> Measures:
    """The same measures, with the neighbours that few others reach listed first.

    Rows take the first columns that they can. If those are the ones that no other row wants, the
    plan needs far less mending.
    """
    owner = np.arange(len(degree)).repeat(degree)
    reach = np.bincount(owner, degree[measures.node], len(degree)).astype(np.int64)
    order = np.argsort(owner * (reach.max() + 1) + reach[measures.node], kind="stable")
    return Measures(measures.start, measures.node[order], measures.mass[order])


def _near_giants(measures: Measures, giants: Ints) -> Ints:
    """Three sets of the `giants` for each node, as bits: itself, and those 1 and 2 steps away."""
    if not len(giants):
        return np.zeros((0, 3), np.int64)
    near = np.zeros((len(measures.start) - 1, 3), np.int64)
    near[giants, 0] = 1 << np.arange(len(giants))
    joined = np.flatnonzero(np.diff(measures.start))
    for steps in (1, 2):
        beside = near[measures.node, steps - 1]
        near[joined, steps] = np.bitwise_or.reduceat(beside, measures.start[joined])
    return near
