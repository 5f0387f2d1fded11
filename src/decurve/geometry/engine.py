"""CURC and its idle limit, for pairs of nodes of a matrix of arcs."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.components import rows_of
from decurve.geometry.options import Options
from decurve.geometry.problem import in_runs, problems, to_measures
from decurve.kernels import wide
from decurve.kernels.matching import edge_costs
from decurve.kernels.threads import Worker, spread

_ROUNDING = 1e-13


def curc(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Floats:
    """κ(x,y) = 1 − W₁(μ_x, μ_y) / d(x,y), and NaN for pairs across components."""
    ratio = unit_edge_costs(omega, x, y, options)
    rest = np.flatnonzero(np.isnan(ratio))
    if len(rest):
        for problem in problems(omega, x[rest], y[rest], options):
            ratio[rest[problem.asked]] = problem.wasserstein(options.threads) / problem.distance
    return from_ratio(ratio)


def from_ratio(ratio: Floats | float) -> Floats:
    """κ from W₁/d. A flat edge must not count as negative for a rounding error."""
    return np.where(np.abs(1 - ratio) < _ROUNDING, 0.0, 1 - ratio)


def lly(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Floats:
    """The idle limit of Lin, Lu and Yau (Definition A.19), which is exactly 2κ at idleness ½."""
    if options.idleness:
        raise DecurveError("idleness does not apply to 'lly', which is its limit. Leave it out.")
    return 2 * curc(omega, x, y, replace(options, idleness=0.5))


def unit_edge_costs(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Floats:
    """W₁ in hops, if the pairs are edges of an unweighted undirected graph; otherwise NaN."""
    costs = np.full(len(x), np.nan)
    even = omega.nnz and len(x) and omega.data.min() == omega.data.max()
    if not even or options.epsilon is not None or (omega != omega.T).nnz or not omega[x, y].all():
        return costs
    degree = np.diff(omega.indptr)
    masses = np.rint((1 - options.idleness) * wide.scale(64) / degree[rows_of(omega)])
    measures = to_measures(omega, masses, 64)
    hubs, others = np.where(degree[y] > degree[x], [y, x], [x, y])
    order, runs = in_runs(hubs)
    hubs, others, found = hubs[order], others[order], np.full(len(x), np.nan)

    def new_worker() -> Worker:
        marks = np.full((2, len(degree)), -1)
        return lambda a, b, stop: edge_costs(
            measures, hubs, others, runs[a : b + 1], marks, found, stop
        )

    spread(new_worker, np.add.reduceat(degree[hubs], runs[:-1]), options.threads, "Curvature")
    costs[order] = found
    return costs
