"""One layer on one graph at one step, packed. `scripts/explorer/closeup.js` unpacks it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Floats, Ints
from decurve.report.analysis.scene import LayerView, LowPair
from decurve.report.page.explorer.budget import COARSE, FINE, STRONGEST_SENDERS
from decurve.report.page.packing import pack, quantised
from decurve.trace.heads import Heads
from decurve.trace.results import Results
from decurve.trace.simple_measures import parked_by_node

MEDIANS = ["median", "shuffled_median", "matched_median"]
_LOW_PAIRS = 5
# A weight keeps its relative precision down to this share of its head's largest.
_COARSE_KNEE, _FINE_KNEE = 1e-3, 1e-9


@dataclass(frozen=True, eq=False)
class MeasuredLayer:
    """A view, with its heads' `rows` of the flow table."""

    view: LayerView
    step: int
    rows: pd.DataFrame
    results: Results

    @cached_property
    def with_sinks(self) -> "MeasuredLayer":
        """The same layer with the sinks that this view leaves out, if there are any."""
        if not self.view.left_out:
            return self
        kappa = self.results.values(*self._place)
        return replace(self, view=replace(self.view, kappa=kappa, left_out=()))

    @cached_property
    def lowest(self) -> list[list[LowPair]]:
        """The lowest pairs of each head."""
        heads = range(self.view.propagation.heads)
        return [self.view.lowest_pairs(head, _LOW_PAIRS) for head in heads]

    @cached_property
    def idle(self) -> Floats:
        return self._by_head("idle", 0)

    @cached_property
    def sampled(self) -> bool:
        return bool(self.rows["sampled"].any())

    @property
    def by_strongest_arc(self) -> bool:
        """Whether a node's curvature is that of its strongest arc, not the mean of its pairs."""
        return self.sampled or self.view.noun in ("text", "image")

    @cached_property
    def node_values(self) -> Floats:
        if self.by_strongest_arc:
            return self.results.node_values(*self._place, self._is_sinkless)
        return self.view.node_curvature()

    def block(self, mapped: Ints, drawn: Ints, edges: Floats, bits: int) -> str:
        """All of the layer's heads, packed. The names of the view with sinks begin with `all-`.

        Args:
            mapped: the nodes of the two matrices.
            drawn: the nodes that are coloured by their curvature.
            edges: those of the histogram's bins. Two more bins count what lies beyond them.
            bits: the size of a matrix's cell.
        """
        arrays = self._weights(mapped, bits) | self._of_view(mapped, drawn, edges, bits)
        if self._is_sinkless:
            whole = self.with_sinks._of_view(mapped, drawn, edges, bits)
            arrays |= {f"all-{name}": array for name, array in whole.items()}
            arrays |= self._of_sinks(mapped, drawn)
        return pack(**arrays, idle=self.idle.astype(np.uint8))

    @property
    def _place(self) -> tuple[int, int, str]:
        return self.step, self.view.propagation.graph, self.view.propagation.layer

    @property
    def _is_sinkless(self) -> bool:
        return bool(self.view.left_out)

    def _by_head(self, column: str, missing: float) -> Floats:
        values = np.full(self.view.propagation.heads, missing, dtype=float)
        values[self.rows["head"].to_numpy()] = self.rows[column].to_numpy()
        return values

    def _weights(self, nodes: Ints, bits: int) -> dict[str, Any]:
        """One matrix serves both views: the sinks' own cells are as recorded, and the rest scaled.

        A head that was not measured stays empty.
        """
        weights = np.zeros((self.view.propagation.heads, len(nodes), len(nodes)))
        for head in self.rows["head"].to_numpy():
            weights[head] = self.view.weights(head, nodes)
            if self._is_sinkless:
                of_sinks = np.isnan(weights[head])
                weights[head, of_sinks] = self.with_sinks.view.weights(head, nodes)[of_sinks]
        largest = weights.max(axis=(1, 2))
        knees = np.where(largest > 0, largest, 1) * (_COARSE_KNEE if bits == COARSE else _FINE_KNEE)
        return _quantised("weights", weights, knees, bits)

    def _of_view(self, mapped: Ints, drawn: Ints, edges: Floats, bits: int) -> dict[str, Any]:
        """One half of a symmetric matrix stays empty."""
        kappa = np.full((self.view.propagation.heads, len(mapped), len(mapped)), np.nan)
        for head in self.rows["head"].to_numpy():
            kappa[head] = self.view.curvature(head, mapped)
        mirrored = np.array_equal(kappa, kappa.transpose(0, 2, 1), equal_nan=True)
        if mirrored:
            kappa[:, *np.triu_indices(len(mapped))] = np.nan
        lowest = np.full((len(self.lowest), _LOW_PAIRS, 3), np.nan, np.float32)
        for head, pairs in enumerate(self.lowest):
            lowest[head, : len(pairs)] = np.reshape(pairs, (-1, 3))
        names = ["sinkless_" * self._is_sinkless + name for name in MEDIANS]
        return {
            **_quantised("kappa", kappa, 1, bits),
            **_quantised("nodes", self.node_values[:, drawn], 1, FINE),
            **(self._strongest_senders(drawn) if len(mapped) < len(drawn) else {}),
            "mirrored": np.array([mirrored], np.uint8),
            "lowest": lowest,
            "counts": self._counts(edges).astype(np.uint32),
            "medians": np.column_stack([self._by_head(n, np.nan) for n in names]).astype(
                np.float32
            ),
        }

    def _strongest_senders(self, nodes: Ints) -> dict[str, Any]:
        """Where the matrix is cut short, a few places in `nodes` for each, and their weights."""
        shape = self.view.propagation.heads, len(nodes), STRONGEST_SENDERS
        senders, taken = np.zeros(shape, np.uint16), np.zeros(shape)
        for head in self.rows["head"].to_numpy():
            weights = np.nan_to_num(self.view.weights(head, nodes))
            senders[head] = np.argpartition(-weights, shape[-1], axis=1)[:, : shape[-1]]
            taken[head] = np.take_along_axis(weights, senders[head], axis=1)
        return {"senders": senders, **_quantised("taken", taken, _COARSE_KNEE, COARSE)}

    def _counts(self, edges: Floats) -> Ints:
        """Each head's histogram. A sampled head's lowest pairs would bias it, and are left out."""
        receiver, sender, values = (
            self.results.sample(*self._place, self._is_sinkless)
            if self.sampled
            else self.view.kappa
        )
        values = values[:, receiver > sender] if self.view.symmetrized else values
        bins = [-np.inf, *edges, np.inf]
        return np.array([np.histogram(row[~np.isnan(row)], bins)[0] for row in values])

    def _of_sinks(self, mapped: Ints, drawn: Ints) -> dict[str, Any]:
        """The sinks, their mean share, their share of each row, and the sum of its other cells."""
        sinks, heads = list(self.view.left_out), Heads.of(self.view.propagation)
        is_other = np.isin(np.arange(heads.num_nodes), sinks, invert=True)
        rest = heads.row_sums(heads.weights * is_other[heads.sender]) + heads.loops
        totals = np.ma.masked_equal(heads.row_sums(heads.weights) + heads.loops, 0)
        to_each = [heads.row_sums(heads.weights * (heads.sender == sink)) for sink in sinks]
        shares = [(given / totals)[:, is_other].mean(axis=1).filled(np.nan) for given in to_each]
        return {
            "sinks": np.array(sinks, np.uint32),
            "sinkShares": np.column_stack(shares).astype(np.float32),
            "parked": parked_by_node(heads, sinks)[:, drawn].astype(np.float32),
            **_quantised("rest", rest[:, mapped], _FINE_KNEE, FINE),
        }


def _quantised(name: str, rows: Floats, knees: Any, bits: int) -> dict[str, Any]:
    return dict(zip((name, f"{name}Scales"), quantised(rows, knees, bits), strict=True))
