"""From a graph and pairs of its nodes to transport problems in integers."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from decurve.arrays import Ints
from decurve.geometry import methods
from decurve.geometry.components import Components, strong_labels
from decurve.geometry.entries import has_unequal_weights, with_data
from decurve.geometry.options import Options
from decurve.geometry.transport.measures import (
    floats_suffice,
    row_measures,
    uniform_measures,
    walk_measures,
)
from decurve.geometry.transport.metric import ScaledMetric
from decurve.geometry.transport.paths import distances
from decurve.geometry.transport.paths.all_pairs import tabulate
from decurve.geometry.transport.problem import Problem
from decurve.geometry.transport.tabulated import tabulated_problems
from decurve.geometry.walk import sparse_kernel
from decurve.kernels.simplex.transport import Measures


def problems(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Iterator[Problem]:
    """The problems of all pairs that lie within one strongly connected component."""
    if methods.are_unit_edges(omega, x, y, options):
        yield _unit_problem(omega, x, y, options)
    else:
        yield from weighted_problems(omega, x, y, options)


def weighted_problems(
    omega: sparse.csr_array,
    x: Ints,
    y: Ints,
    options: Options,
    tabulated: bool | None = None,
    kernel: sparse.csr_array | None = None,
) -> Iterator[Problem]:
    """`problems` for any weights. `tabulated` says whether components get a table of distances.

    By default the dense ones do. The rows of a `kernel` take the place of the walk on `omega`.
    """
    labels = strong_labels(omega)
    defined = np.flatnonzero(labels[x] == labels[y])
    if not len(defined):
        return
    x, y = x[defined], y[defined]
    whole = ScaledMetric.of(Components.holding(omega, labels, x), options)
    dense = (
        methods.are_tabulated(whole, whole.parts.locate(x))
        if tabulated is None
        else np.full(len(whole.span), tabulated)
    )

    def pairs_in(metric: ScaledMetric) -> tuple[Ints, Ints, Ints]:
        here_x, here_y = metric.parts.locate(x), metric.parts.locate(y)
        if (here := here_x >= 0).all():
            return defined, here_x, here_y
        return defined[here], here_x[here], here_y[here]

    def new_measures(metric: ScaledMetric, bits: int, in_decimals: bool) -> Measures:
        if kernel is None:
            return walk_measures(metric, bits, in_decimals, options)
        nodes = metric.parts.nodes
        return row_measures(kernel[nodes][:, nodes].sorted_indices(), bits, False, options.idleness)

    if dense.any():
        metric = tabulate(whole.only(dense), options.threads)
        yield from tabulated_problems(metric, *pairs_in(metric), new_measures, options.threads)
    if dense.all():
        return
    decimal = ~(floats_suffice(whole.span) | whole.parts.symmetric)
    arithmetics = zip(whole.bits[~dense].tolist(), decimal[~dense].tolist(), strict=True)
    for bits, in_decimals in sorted(set(arithmetics)):
        metric = whole.only(~dense & (whole.bits == bits) & (decimal == in_decimals))
        asked, here_x, here_y = pairs_in(metric)
        measures = new_measures(metric, bits, in_decimals)
        distance, metric = distances(metric, here_x, here_y, options.threads)
        yield Problem(asked, here_x, here_y, distance, metric, measures, bits, options.threads)


def _unit_problem(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Problem:
    """Where all edges are 1 long both ways, no mass goes beyond 3 steps, so 64 bits always do.

    Nothing depends on the components, and the whole graph stands as one.
    """
    size = omega.shape[0]
    span, edge = 2.0 ** size.bit_length(), 1.0 if options.lengths == "hops" else omega.data[0]
    scales = np.array([[span / float(edge)], [span], [np.inf]])
    whole = Components(omega, np.array([0, size]), np.arange(size))
    metric = ScaledMetric(whole, with_data(omega, np.full(omega.nnz, 1 / span)), *scales)
    if options.lengths != "hops" or not has_unequal_weights(omega):
        measures = uniform_measures(omega, options.idleness)
    else:
        measures = row_measures(sparse_kernel(omega, options.threads), 64, False, options.idleness)
    distance = np.full(len(x), 1 / span)
    return Problem(np.arange(len(x)), x, y, distance, metric, measures, 64, options.threads, True)
