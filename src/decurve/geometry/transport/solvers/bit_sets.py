"""Transport across the edges of an unweighted undirected graph, as two maximum flows."""

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.geometry.transport.problem import Problem
from decurve.geometry.transport.runs import in_runs
from decurve.kernels.matching import edge_costs
from decurve.kernels.threads import Worker, run_in_threads

_ENTRIES_PER_COLUMN = 16
_BRIEF_EFFORT = 5000  # masses in all


def wasserstein(problem: Problem, pairs: Ints, entries: int = _ENTRIES_PER_COLUMN) -> Floats:
    """W₁(μ_x, μ_y) for these of the problem's pairs."""
    assert problem.unit_edges, "bit sets take only the edges of an unweighted undirected graph"
    measures, degree = problem.measures, np.diff(problem.measures.start)
    hubs, others = _hubs(degree, problem.x[pairs], problem.y[pairs])
    order, runs = in_runs(hubs)
    hubs, others, found = hubs[order], others[order], np.empty(len(pairs))

    def new_worker() -> Worker:
        marks = np.full((2, len(degree)), -1)
        return lambda a, b, stop: edge_costs(
            measures, hubs, others, runs[a : b + 1], marks, entries, found, stop
        )

    effort = np.add.reduceat(degree[hubs], runs[:-1])
    run_in_threads(new_worker, effort, problem.threads, "Curvature", effort.sum() < _BRIEF_EFFORT)
    costs = np.empty(len(pairs))
    costs[order] = found * problem.distance[0]
    if (crowded := costs < 0).any():
        costs[crowded] = wasserstein(problem, pairs[crowded], 4 * entries)
    return costs


def _hubs(degree: Ints, x: Ints, y: Ints) -> tuple[Ints, Ints]:
    """The end of each edge that has the higher degree, and the other end."""
    turned = degree[y] > degree[x]
    return np.where(turned, y, x), np.where(turned, x, y)
