"""Measured curvatures, and the forms that they can take."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.components import strong_labels
from decurve.geometry.pairs import locate_pair, pair_keys
from decurve.geometry.subject import Subject
from decurve.graph import Changes, Graph, annotate, node_curvature

_MOST_ENTRIES = 1_000_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Curvature:
    """`values[i]` is the curvature from node `source[i]` to `target[i]`, NaN where undefined.

    Those two are positions in `nodes`. In a stack, `matrix[i]` counts the matrices in C order.
    """

    kind: str
    values: Floats
    _x: Ints
    _y: Ints
    _subject: Subject
    _network: Any = None  # the caller's NetworkX graph, if that is what was measured

    @property
    def nodes(self) -> pd.Index:
        return self._subject.nodes

    @property
    def source(self) -> Ints:
        return self._x % len(self.nodes)

    @property
    def target(self) -> Ints:
        return self._y % len(self.nodes)

    @property
    def matrix(self) -> Ints:
        return self._x // len(self.nodes)

    @property
    def directed(self) -> bool:
        """If False, each value holds for both orders of its pair."""
        return self._subject.directed

    @property
    def graph(self) -> Graph | None:
        """The graph as it was given; None for a stack."""
        return self._subject.graph

    @property
    def changes(self) -> Changes:
        """What was done to the input: loops dropped, signs removed, edges merged."""
        return self._subject.changes

    @property
    def undefined(self) -> int:
        """How many of the pairs lie across strongly connected components."""
        return int(np.isnan(self.values).sum())

    @cached_property
    def components(self) -> int:
        """The number of strongly connected components, over all matrices of a stack."""
        return int(strong_labels(self._subject.omega).max()) + 1

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, pair: tuple[Hashable, Hashable]) -> Any:
        """A float; for a stack, an array with one entry for each matrix."""
        x, y = locate_pair(self.nodes, pair)
        offsets = len(self.nodes) * np.arange(self._subject.count)
        rows = self._rows(x + offsets, y + offsets)
        if (rows < 0).all():
            raise DecurveError(
                f"{pair!r} was not measured. To include pairs that are not edges, pass "
                "pairs='all' or a list of pairs."
            )
        values = self._values_at(rows).reshape(tuple(self._subject.axes.values()))
        return values if values.ndim else float(values)

    __iter__ = None  # or Python would iterate by calling __getitem__(0)

    def to_frame(self) -> pd.DataFrame:
        """One row for each pair: its matrix in a stack, then source, target and curvature."""
        axes = self._subject.axes
        places = np.unravel_index(self.matrix, tuple(axes.values())) if axes else ()
        ends = {"source": self.nodes[self.source], "target": self.nodes[self.target]}
        columns = {**dict(zip(axes, places, strict=True)), **ends, "curvature": self.values}
        return pd.DataFrame(columns)

    def to_matrix(self) -> Floats:
        """The input's shape, (..., n, n); NaN on the diagonal, where undefined or not asked for."""
        size, count = len(self.nodes), self._subject.count
        if count * size**2 > _MOST_ENTRIES:
            raise DecurveError(
                f"A matrix for {size:,} nodes would take {8e-9 * count * size**2:,.0f} GB. "
                "Use to_frame()."
            )
        rows = np.full((count * size, size), np.nan)
        rows[self._x, self.target] = self.values
        if not self.directed:
            rows[self._y, self.source] = self.values
        return rows.reshape(*self._subject.axes.values(), size, size)

    def edge_values(self) -> Floats:
        """The curvature of each edge of `graph`, in its order; NaN where there is none."""
        graph = self._single()
        return self._values_at(self._rows(graph.source, graph.target))

    def node_curvature(self) -> pd.Series:
        """The mean curvature of each node's edges."""
        return node_curvature(self._single(), self.edge_values())

    def to_networkx(self) -> Any:
        """A new NetworkX graph, with a "curvature" on its edges and nodes."""
        return annotate(self._single(), self.edge_values(), self._network)

    def __repr__(self) -> str:
        mean, least, most = (summary(self.values) for summary in (np.nanmean, np.nanmin, np.nanmax))
        undefined = f", {self.undefined:,} undefined" if self.undefined else ""
        return (
            f"Curvature({self.kind!r}, {len(self):,} pairs{undefined}; "
            f"mean {mean:.4g}, from {least:.4g} to {most:.4g}; input: {self.changes})"
        )

    def _repr_html_(self) -> str:
        from html import escape

        table = self.to_frame().sort_values("curvature").to_html(max_rows=10, index=False)
        return f"<p>{escape(repr(self))}</p>{table}"

    def _single(self) -> Graph:
        if self.graph is None:
            raise DecurveError("This is the curvature of a stack. Measure one of its matrices.")
        return self.graph

    @cached_property
    def _sorted_keys(self) -> tuple[Ints, Ints]:
        keys = pair_keys(self._x, self._y, self._subject.omega.shape[0], self.directed)
        return np.unique(keys, return_index=True)

    def _rows(self, x: Ints, y: Ints) -> Ints:
        """Where these pairs stand in `values`, or −1."""
        keys, rows = self._sorted_keys
        wanted = pair_keys(x, y, self._subject.omega.shape[0], self.directed)
        at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        return np.where(keys[at] == wanted, rows[at], -1)

    def _values_at(self, rows: Ints) -> Floats:
        return np.where(rows < 0, np.nan, self.values[rows])
