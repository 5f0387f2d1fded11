"""From a graph and pairs of its nodes to transport problems in integers.

The pairs that share a metric and a width of integers make one `Problem`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from decurve.arrays import Bools, Floats, Ints
from decurve.geometry import method_choice
from decurve.geometry.components import Components, strong_components
from decurve.geometry.options import Options
from decurve.geometry.transport.measures import (
    floats_suffice,
    row_measures,
    uniform_measures,
    walk_measures,
)
from decurve.geometry.transport.metric import ScaledMetric, bits_for
from decurve.geometry.transport.network_simplex import arc_lists
from decurve.geometry.transport.shortest_paths import distances, tabulate
from decurve.geometry.walk import sparse_kernel
from decurve.graph.csr import has_unequal_weights, with_data
from decurve.kernels import wide
from decurve.kernels.simplex.dense_costs import DenseTables
from decurve.kernels.simplex.forest import ArcLists, Forest, new_forest
from decurve.kernels.simplex.wasserstein import Measures


@dataclass(frozen=True)
class Problem:
    """For each pair, to move μ_x to μ_y. Nodes are numbered as in `metric.parts`."""

    asked: Ints  # which of the caller's pairs these are
    x: Ints
    y: Ints
    distance: Floats  # d(x,y), in the metric's units
    metric: ScaledMetric
    measures: Measures
    bits: int  # the width of the integers that hold masses and lengths
    threads: int | None
    unit_edges: bool = False  # whether the pairs are edges, and all edges are 1 long both ways
    sampled: bool = False  # whether only a few scattered pairs are going to be solved
    measures_at_y: Measures | None = None  # where they are not those of `measures`

    @cached_property
    def degree(self) -> Ints:
        """For each node, how many others its measure has mass on."""
        return self.measures.start[1:] - self.measures.start[:-1]

    @cached_property
    def most_degree(self) -> int:
        return int(self.degree.max())

    @cached_property
    def network(self) -> ArcLists:
        return arc_lists(self.metric, self.bits)

    @cached_property
    def mass_table(self) -> Ints:
        """μ_u(v) for all nodes in 64 bits, laid out as the metric's table. Each row sums to 1."""
        parts, (_, node, mass) = self.metric.parts, self.measures
        table = np.zeros(parts.cell_bounds[-1], np.int64)
        table[parts.origin.repeat(self.degree) + node] = wide.narrowed(mass)
        rows = parts.origin + parts.bounds[parts.component]
        table[parts.origin + np.arange(len(rows))] = int(wide.scale(64)) - np.add.reduceat(
            table, rows
        )
        return table

    @cached_property
    def dense_tables(self) -> DenseTables:
        """The masses and the metric's table, as the solver of dense components reads them."""
        assert self.metric.table is not None
        parts = self.metric.parts
        # The solver adds up one distance for each source, and the sum must not overflow.
        shrink = 2.0 ** max(0, int(parts.sizes.max()).bit_length() - 3)
        distance = np.rint(self.metric.table * (wide.scale(64) / shrink)).astype(np.int64)
        return DenseTables(
            parts.origin, parts.component, parts.bounds, self.mass_table, distance, shrink
        )

    @property
    def unit(self) -> Floats:
        """For each pair, the true length of the metric's 1."""
        return self.metric.unit[self.metric.parts.component[self.x]]

    def new_forest(self) -> Forest:
        return new_forest(len(self.network.start) // 2, self.bits)

    def only(self, pairs: Ints) -> "Problem":
        """The problem of some of the pairs."""
        names = "asked", "x", "y", "distance"
        return replace(self, **{name: getattr(self, name)[pairs] for name in names})

    def by_component(self, chosen: Bools | None = None) -> Iterator[tuple[range, Ints]]:
        """The nodes of each `chosen` component that has pairs, and its pairs in the order of x."""
        bounds, order = self.metric.parts.bounds, np.argsort(self.x, kind="stable")
        firsts = np.searchsorted(self.x[order], bounds)
        for c in np.flatnonzero((np.diff(firsts) > 0) & (True if chosen is None else chosen)):
            yield range(bounds[c], bounds[c + 1]), order[firsts[c] : firsts[c + 1]]


def problems(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Iterator[Problem]:
    """The problems of all pairs that lie within one strongly connected component."""
    if method_choice.are_unit_edges(omega, x, y, options):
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
    component_of = strong_components(omega)
    defined = np.flatnonzero(component_of[x] == component_of[y])
    if not len(defined):
        return
    x, y = x[defined], y[defined]
    whole = ScaledMetric.of(Components.holding(omega, component_of, x), options)
    dense = (
        method_choice.are_tabulated(whole, whole.parts.locate(x))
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


def tabulated_problems(
    whole: ScaledMetric,
    asked: Ints,
    x: Ints,
    y: Ints,
    new_measures: Callable[[ScaledMetric, int, bool], Measures],
    threads: int | None,
) -> Iterator[Problem]:
    """One problem for each arithmetic that the pairs need, on a metric that has its table.

    Knowing d(x,y) in advance lets each pair have the narrowest arithmetic that is exact for it. A
    few very short distances then do not slow down the rest of their component.

    `new_measures(metric, bits, precise)` gives the measures on some of the components, and to more
    digits than a float has if `precise` is true.
    """
    distance, component = whole.between(x, y), whole.parts.component[x]
    bits = bits_for((2 + whole.parts.sizes[component]) / distance)
    arithmetic = 2 * bits + ~floats_suffice(1 / distance)
    for code in np.flatnonzero(np.bincount(arithmetic)).tolist():
        mine = np.flatnonzero(arithmetic == code)
        chosen = np.bincount(component[mine], minlength=len(whole.span)) > 0
        metric, number = whole.only(chosen), np.cumsum(chosen[whole.parts.component]) - 1
        measures = new_measures(metric, code // 2, bool(code % 2))
        ends = number[x[mine]], number[y[mine]]
        yield Problem(asked[mine], *ends, distance[mine], metric, measures, code // 2, threads)
