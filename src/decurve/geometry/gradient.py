"""CURC with its exact derivative by the weights."""

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.components import Components
from decurve.geometry.options import Options
from decurve.geometry.transport import Problem, wasserstein, weighted_problems
from decurve.geometry.transport.measures import point_masses
from decurve.geometry.transport.network_simplex import in_runs
from decurve.geometry.walk import perron, random_walk
from decurve.graph.csr import rows_of
from decurve.kernels.simplex.dual import PATIENCE
from decurve.kernels.simplex.gradient import Derivatives, add_derivatives
from decurve.kernels.stationary import stationary_backward
from decurve.kernels.threads import Worker, run_in_threads

_MOST_NODES = 1500
_SHARES = 16
_MOST_SUMS = 2**23  # in all shares together


class Differentiable:
    """κ for the pairs (x, y) of a matrix of arcs, and its vector-Jacobian product.

    At a tie between plans or between paths, the derivative is that of one optimal choice.
    """

    def __init__(self, omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> None:
        self._omega, self._options = omega, options
        self._problems = list(weighted_problems(omega, x, y, options))
        self.values = np.full(len(x), np.nan)
        for problem in self._problems:
            if problem.metric.parts.sizes.max() > _MOST_NODES:
                raise DecurveError(
                    f"Gradients need components of at most {_MOST_NODES:,} nodes, and one "
                    f"has {problem.metric.parts.sizes.max():,}."
                )
            self.values[problem.asked] = 1 - wasserstein(problem) / problem.distance

    def by_log_weight(self, upstream: Floats) -> Floats:
        """∂ Σ upstream · κ / ∂ log ω, for each arc. Undefined pairs count for nothing."""
        omega, size = self._omega, self._omega.shape[0]
        result, keys = np.zeros(omega.nnz), rows_of(omega) * size + omega.indices
        for problem in self._problems:
            parts = problem.metric.parts
            by_cost = -upstream[problem.asked] / problem.distance
            by_distance = -by_cost * (1 - self.values[problem.asked])
            arcs = parts.nodes[rows_of(parts.omega)] * size + parts.nodes[parts.omega.indices]
            found = _backward(problem, by_cost, by_distance, self._options)
            result[keys.searchsorted(arcs)] += found
        return result


def _backward(problem: Problem, by_cost: Floats, by_distance: Floats, options: Options) -> Floats:
    """The derivative by log ω of each arc, from those by each pair's cost and distance.

    μ_x is the mean of two distributions: the walk out of x, and the flux into x.
    """
    parts, threads = problem.metric.parts, options.threads
    walk = random_walk(parts.omega)
    tail, head = rows_of(walk), walk.indices
    flux = perron(parts, threads)[tail] * walk.data
    with np.errstate(invalid="ignore"):
        arrivals = flux / np.bincount(head, flux)[head]
    # Potentials are counted from each half's heaviest node, so that they cancel as integers.
    anchors = np.stack([_heaviest(tail, head, walk.data), _heaviest(head, tail, arrivals)])
    sums = _sum_derivatives(problem, by_cost, by_distance, anchors, threads)
    forward, reverse, share = (
        sums.origin[tail] + head,
        sums.origin[head] + tail,
        1 - options.idleness,
    )
    by_log_walk = _normalised(tail, walk.data, share / 2 * sums.by_mass[0, forward])
    by_log_flux = _normalised(head, arrivals, share / 2 * sums.by_mass[1, reverse])
    by_log_measure = np.bincount(tail, by_log_flux).astype(float)
    by_log_rate = _through_perron(parts, walk, by_log_measure, threads)
    by_log_length = 0.0 if options.lengths == "hops" else sums.by_log_length[forward]
    return by_log_walk + by_log_flux + by_log_rate - by_log_length


def _heaviest(group: Ints, node: Ints, mass: Floats) -> Ints:
    """For each group, the node that has its greatest mass."""
    most, heaviest = np.zeros(group.max() + 1), np.arange(group.max() + 1)
    np.fmax.at(most, group, mass)
    heaviest[group[mass == most[group]]] = node[mass == most[group]]
    return heaviest


def _normalised(group: Ints, mass: Floats, by_mass: Floats) -> Floats:
    """From a derivative by masses that sum to 1 in each group, to one by their logits."""
    return mass * (by_mass - np.bincount(group, mass * by_mass)[group])


def _sum_derivatives(
    problem: Problem, by_cost: Floats, by_distance: Floats, anchors: Ints, threads: int | None
) -> Derivatives:
    """Solve every pair again, and add up its derivatives by the lengths and the masses."""
    parts = problem.metric.parts
    origin, cells = parts.origin, parts.cell_bounds[-1]
    order, runs = in_runs(problem.x)
    x, y = problem.x[order], problem.y[order]
    points = point_masses(len(parts.nodes), problem.bits)
    terms = (problem.measures, by_cost[order]), (points, by_distance[order])
    # Each share of the runs has its own sums, so that threads cannot change the order of additions.
    count = int(np.clip(_MOST_SUMS // cells, 2, _SHARES))
    bounds, totals = np.arange(count + 1) * (len(runs) - 1) // count, np.zeros((count, 3, cells))

    def new_worker() -> Worker:
        forest = problem.new_forest()

        def work(first: int, stop: int, cancelled: np.ndarray) -> None:
            for share in range(first, stop):
                sums = Derivatives(origin, totals[share, 0], totals[share, 1:], anchors)
                mine = runs[bounds[share] : bounds[share + 1] + 1]
                for measures, factors in terms:
                    add_derivatives(
                        problem.network,
                        forest,
                        measures,
                        x,
                        y,
                        mine,
                        factors,
                        sums,
                        PATIENCE,
                        cancelled,
                    )

        return work

    run_in_threads(new_worker, np.ones(count), threads, "Gradient")
    total = totals.sum(axis=0)
    return Derivatives(origin, total[0], total[1:], anchors)


def _through_perron(
    parts: Components, walk: sparse.csr_array, by_log_measure: Floats, threads: int | None
) -> Floats:
    """Turn a derivative by log m into one by log W."""
    blocks, result = parts.blocks(walk), np.empty(walk.nnz)

    def new_worker() -> Worker:
        scratch = np.empty((3, parts.sizes.max() ** 2))
        return lambda a, b, stop: stationary_backward(
            blocks, np.arange(a, b), by_log_measure, result, scratch, stop
        )

    run_in_threads(new_worker, parts.sizes**3, threads, "Gradient")
    if np.isnan(result).any() and not np.isnan(by_log_measure).all():
        raise DecurveError(
            "The Perron measure spans over 70 orders of magnitude, which is too many for a "
            "gradient in floats. Make the weights less sharp."
        )
    return result
