"""Transport in dense components: the primal simplex, on costs that are cut from a full table.

Each pair is solved from scratch, so a sample of the pairs costs no more a pair than all of them.
"""

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.geometry.transport.problem import Problem
from decurve.kernels.simd import LANES
from decurve.kernels.simplex.dense_costs import dense_costs
from decurve.kernels.simplex.primal import new_tableau
from decurve.kernels.threads import Worker, run_in_threads

_BRIEF_CELLS = 1_000_000


def wasserstein(problem: Problem, pairs: Ints) -> Floats:
    """W₁(μ_x, μ_y) for these of the problem's pairs."""
    assert problem.bits == 64, "the tables hold 64-bit integers"
    tables, size = problem.dense_tables, int(problem.metric.parts.sizes.max())
    x, y, costs = problem.x[pairs], problem.y[pairs], np.empty(len(pairs))

    def new_worker() -> Worker:
        tableau = new_tableau(size // 2, size // LANES + 1, (size + LANES) ** 2 // (4 * LANES), 64)
        lists = np.empty((2, size + LANES), np.int64)
        return lambda a, b, stop: dense_costs(
            tableau, tables, lists, x[a:b], y[a:b], costs[a:b], stop
        )

    support = 1 + problem.degree
    cells = 100 + support[x] * support[y]
    run_in_threads(new_worker, cells, problem.threads, "Curvature", cells.sum() < _BRIEF_CELLS)
    return costs
