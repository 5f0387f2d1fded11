"""The distance and the transport cost of every arc at each step of a Ricci flow.

The measures μ_x stay the same from step to step, and only the lengths change.
"""

import numpy as np
from scipy import sparse

from decurve.arrays import Bools, Floats, Ints
from decurve.geometry.components import Components
from decurve.geometry.options import Options
from decurve.geometry.transport import wasserstein, weighted_problems
from decurve.geometry.walk import mean_kernel
from decurve.graph.csr import rows_of, with_data
from decurve.kernels.floyd_warshall import fill_tables
from decurve.kernels.simplex import warm_start
from decurve.kernels.simplex.warm_start import DistanceTable, PivotScratch, Trees
from decurve.kernels.threads import Worker, run_in_threads


class FreshSteps:
    """Solves each step afresh, with the solver of `curvature`: any size and any weights."""

    def __init__(self, parts: Components, x: Ints, y: Ints, options: Options) -> None:
        self._x, self._y, self._kernel = x, y, mean_kernel(parts, options.threads)
        self._options = Options(options.idleness, threads=options.threads)

    def __call__(self, lengths: sparse.csr_array) -> tuple[Floats, Floats]:
        distance, cost = np.empty((2, len(self._x)))
        given = with_data(lengths, 1 / lengths.data), self._x, self._y, self._options
        for problem in weighted_problems(*given, kernel=self._kernel):
            distance[problem.asked] = problem.unit * problem.distance
            cost[problem.asked] = problem.unit * wasserstein(problem)
        return distance, cost


class WarmSteps:
    """Keeps all distances and every arc's plan, and mends the plans at each step."""

    def __init__(self, parts: Components, x: Ints, y: Ints, options: Options) -> None:
        self._parts, self._x, self._y, self._threads = parts, x, y, options.threads
        measures = _whole_masses(mean_kernel(parts, options.threads), options.idleness)
        indptr, indices = measures.indptr.astype(np.int64), measures.indices.astype(np.int64)
        support = np.diff(indptr)
        start = np.concatenate([[0], np.cumsum(support[x] + support[y])])
        sources, size = np.empty((2, len(x)), np.int64)
        node, parent = np.empty((2, start[-1]), np.int32)
        self._trees = Trees(start, sources, size, node, parent, np.empty(start[-1], np.int64))
        zeros = np.zeros_like(support)
        warm_start.list_surpluses(indptr, indices, measures.data, x, y, self._trees, zeros)
        self._cells = sources * (size - sources)
        width = parts.sizes[parts.component]
        row = width.cumsum() - width - parts.bounds[parts.component]
        self._table = DistanceTable(row, np.empty(width.sum()))

    def __call__(self, lengths: sparse.csr_array) -> tuple[Floats, Floats]:
        self._find_distances(lengths)
        trees, table, cost = self._trees, self._table, np.empty(len(self._x))

        def new_worker() -> Worker:
            size = trees.size.max()
            depth, order, stack = np.empty((3, size), np.int64)
            scratch = PivotScratch(np.empty(self._cells.max()), np.empty(size), depth, order, stack)
            return lambda a, b, halt: warm_start.reoptimise(trees, table, a, b, scratch, cost, halt)

        run_in_threads(new_worker, 50 + self._cells, self._threads, "Curvature")
        return table.value[table.row[self._x] + self._y], cost

    def _find_distances(self, lengths: sparse.csr_array) -> None:
        parts, value = self._parts, self._table.value
        arcs, unlimited = parts.blocks(lengths), np.full(len(parts.sizes), np.inf)

        def work(start: int, stop: int, halt: Bools) -> None:
            fill_tables(arcs, start, stop, unlimited, value[parts.cell_bounds[start] :], halt)

        run_in_threads(lambda: work, parts.sizes**3, self._threads, "Distances")


def _whole_masses(mu: sparse.csr_array, idleness: float) -> sparse.csr_array:
    """The idle measures as integers, each row with the same sum exactly."""
    masses = np.rint(mu.data * ((1 - idleness) * warm_start.ONE)).astype(np.int64)
    staying = warm_start.ONE - np.add.reduceat(masses, mu.indptr[:-1])
    nodes = np.arange(mu.shape[0])
    ends = np.r_[rows_of(mu), nodes], np.r_[mu.indices, nodes]
    return sparse.csr_array((np.r_[masses, staying], ends), shape=mu.shape)
