"""A set of transport problems that share their metric and their arithmetic."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.geometry.transport.metric import ScaledMetric
from decurve.geometry.transport.network import flow_network
from decurve.kernels.simplex import wide
from decurve.kernels.simplex.dense import DenseTables
from decurve.kernels.simplex.forest import FlowNetwork, Forest, new_forest
from decurve.kernels.simplex.transport import Measures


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
    def network(self) -> FlowNetwork:
        return flow_network(self.metric, self.bits)

    @cached_property
    def mass_table(self) -> Ints:
        """μ_u(v) for all nodes in 64 bits, laid out as the metric's table. Each row sums to 1."""
        parts, (_, node, mass) = self.metric.parts, self.measures
        table = np.zeros(parts.cell_bounds[-1], np.int64)
        table[parts.origin.repeat(self.degree) + node] = wide.narrowed(mass)
        rows = parts.origin + parts.bounds[parts.label]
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
            parts.origin, parts.label, parts.bounds, self.mass_table, distance, shrink
        )

    @property
    def unit(self) -> Floats:
        """For each pair, the true length of the metric's 1."""
        return self.metric.unit[self.metric.parts.label[self.x]]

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
