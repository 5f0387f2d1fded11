"""Transport problems in integers, as wide as each component needs for its answer to be exact.

The solver makes no error, so all of it comes from rounding the lengths and the masses, and none
of that matters more than a component's `span`, the ratio of its diameter to its shortest arc.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.geometry import markov
from decurve.geometry.components import Components, rows_of, strong_labels
from decurve.geometry.metric import Metric
from decurve.geometry.options import Options
from decurve.geometry.tabled import tabled_costs
from decurve.kernels import wide
from decurve.kernels.forest import Forest, Network, new_forest
from decurve.kernels.simplex import PATIENCE
from decurve.kernels.threads import Worker, spread
from decurve.kernels.transport import Measures, transport_costs

TOLERANCE = 5e-10  # of κ, relative to max(1, |κ|), were every rounding to go the worst way
_FLOAT_MASS_ERROR = 2.0**-49
_RUN = 256  # pairs that start from each other's solutions


@dataclass(frozen=True)
class Problem:
    """Pairs in components that share one arithmetic. Distances are in the metric's units."""

    asked: Ints  # which of the caller's pairs these are
    x: Ints
    y: Ints
    distance: Floats
    metric: Metric
    bits: int
    network: Network
    measures: Measures

    def wasserstein(self, threads: int | None) -> Floats:
        """W₁(μ_x, μ_y) for each pair."""
        costs = np.full(len(self.x), np.nan)
        if self.bits == 64:
            bounds = self.metric.parts.bounds
            costs = tabled_costs(self.network, self.measures, bounds, self.x, self.y, threads)
        if (rest := np.isnan(costs)).any():
            x, y = self.x[rest], self.y[rest]
            costs[rest] = _costs(self.network, self.measures, x, y, self.bits, threads, "Curvature")
        return costs

    def new_forest(self) -> Forest:
        return new_forest(len(self.network.start) // 2, self.bits)


def problems(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Iterator[Problem]:
    """The problems for all pairs that lie within one strongly connected component."""
    labels = strong_labels(omega)
    defined = np.flatnonzero(labels[x] == labels[y])
    if not len(defined):
        return
    whole = Metric.of(Components.holding(omega, labels, x[defined]), options)
    widths, decimal = _arithmetic(whole)
    for bits, in_decimals in sorted(set(zip(widths.tolist(), decimal.tolist(), strict=True))):
        metric = whole.only((widths == bits) & (decimal == in_decimals))
        here_x, here_y = metric.parts.locate(np.stack([x[defined], y[defined]]))
        mine = here_x >= 0
        here_x, here_y = here_x[mine], here_y[mine]
        measures = _measures(metric, bits, in_decimals, options)
        distance, metric = _distances(metric, here_x, here_y, bits, options.threads)
        network = metric.network(bits)
        yield Problem(defined[mine], here_x, here_y, distance, metric, bits, network, measures)


def to_measures(kernel: sparse.csr_array, masses: Floats, bits: int) -> Measures:
    """Masses that have been multiplied by `wide.scale`, on the entries of `kernel`."""
    start, node = kernel.indptr.astype(np.int64), kernel.indices.astype(np.uint32)
    return Measures(start, node, wide.integers(masses, bits))


def point_masses(nodes: int, bits: int) -> Measures:
    return to_measures(sparse.csr_array((nodes, nodes)), np.empty(0), bits)


def in_runs(key: Ints) -> tuple[Ints, Ints]:
    """An order that brings equal keys together, and the bounds of short runs of them.

    They depend on nothing else, so neither do the answers, whichever thread takes a run.
    """
    order = np.argsort(key, kind="stable")
    firsts = np.flatnonzero(np.diff(key[order], prepend=-1))
    rank = np.arange(len(key)) - np.repeat(firsts, np.diff(firsts, append=len(key)))
    return order, np.append(np.flatnonzero(rank % _RUN == 0), len(key))


def _arithmetic(metric: Metric) -> tuple[Ints, np.ndarray]:
    """By component: the bits of its integers, and whether floats are too coarse for its masses.

    Where ω is symmetric, a mass is as small as its distance is long, and floats always do.
    """
    parts = metric.parts
    degree = np.diff(parts.omega.indptr) + (not parts.symmetric) * np.diff(parts.transposed.indptr)
    roundings = 2 + np.minimum(np.maximum.reduceat(degree, parts.bounds[:-1]), parts.sizes)
    needed = np.log2(metric.span * roundings / TOLERANCE) + wide.HEADROOM
    widths = np.array(wide.WIDTHS)[np.searchsorted(wide.WIDTHS, needed)]
    return widths, (metric.span * _FLOAT_MASS_ERROR > TOLERANCE) & (not parts.symmetric)


def _measures(metric: Metric, bits: int, in_decimals: bool, options: Options) -> Measures:
    if not in_decimals:
        kernel = markov.mean_kernel(metric.parts, options.threads)
        masses = np.rint(kernel.data * ((1 - options.idleness) * wide.scale(bits)))
        return to_measures(kernel, masses, bits)
    from decimal import Decimal

    from decurve.geometry.precise import precision

    digits = markov.FLOAT_DIGITS + int(np.log10(metric.span.max()))
    kernel, entries = markov.decimal_kernel(metric.parts, digits)
    with precision(digits + 5):
        moving = (1 - Decimal(options.idleness)) * int(wide.scale(bits))
        return to_measures(kernel, entries * moving + Decimal("0.5"), bits)


def _distances(
    metric: Metric, x: Ints, y: Ints, bits: int, threads: int | None
) -> tuple[Floats, Metric]:
    """d(x,y), and the metric without the arcs that this shows to be useless."""
    distance, metric = metric.dense_distances(x, y, threads)
    if not (far := np.isnan(distance)).any():
        return distance, metric
    # A distance is the cost of moving one point mass, and the solver searches only nearby.
    size, x, y = len(metric.parts.nodes), x[far], y[far]
    points = point_masses(size, bits)
    distance[far] = found = _costs(metric.network(bits), points, x, y, bits, threads, "Distances")
    if metric.parts.symmetric:
        x, y, found = np.concatenate([x, y]), np.concatenate([y, x]), np.tile(found, 2)
    keys, first = np.unique(x * size + y, return_index=True)
    arcs = rows_of(metric.lengths) * size + metric.lengths.indices
    at = np.minimum(np.searchsorted(keys, arcs), len(keys) - 1)
    return distance, metric.without_detoured(np.where(keys[at] == arcs, found[first[at]], np.inf))


def _costs(
    network: Network,
    measures: Measures,
    x: Ints,
    y: Ints,
    bits: int,
    threads: int | None,
    description: str,
) -> Floats:
    # Pairs that share their larger measure have the most alike solutions.
    support = np.diff(measures.start)
    order, runs = in_runs(np.where(support[y] > support[x], 2 * y + 1, 2 * x))
    x, y, found = x[order], y[order], np.empty(len(x))

    def new_worker() -> Worker:
        forest = new_forest(len(network.start) // 2, bits)
        return lambda a, b, stop: transport_costs(
            network, forest, measures, x, y, runs[a : b + 1], found, PATIENCE, stop
        )

    effort = np.add.reduceat(4 + support[x] + support[y], runs[:-1])
    spread(new_worker, effort, threads, description)
    costs = np.empty(len(x))
    costs[order] = found
    return costs
