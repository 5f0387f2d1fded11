"""What a user asked to have measured, and the steps from an input to its values."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError, unknown
from decurve.geometry import method_choice
from decurve.geometry.ground_metric import ground_metric
from decurve.geometry.kinds import kind_named
from decurve.geometry.options import Options
from decurve.geometry.pairs import PairChoice, choose_pairs
from decurve.geometry.prepared_graph import PreparedGraph, prepare_graph
from decurve.geometry.result import Curvature
from decurve.progress import track

_PAIRS_AT_ONCE = 250_000
_FEW_PAIRS = 200  # to set up a progress bar would take a good part of their time


@dataclass(frozen=True, eq=False)
class Request:
    """The arguments of `decurve.curvature` other than the graph, checked."""

    kind: str
    pairs: PairChoice
    weight: str | None
    options: Options
    metric: Any
    exclude: Iterable[Hashable]

    def __post_init__(self) -> None:
        kind_named(self.kind)
        if self.metric is not None and self.kind != "ollivier":
            raise DecurveError(f"metric applies to kind='ollivier', not to {self.kind!r}.")
        vars(self)["exclude"] = () if self.exclude is None else self.exclude
        if isinstance(self.exclude, str) or not isinstance(self.exclude, Iterable):
            raise DecurveError(f"exclude must be a list of nodes, such as [{self.exclude!r}].")
        names = self.exclude.tolist() if hasattr(self.exclude, "tolist") else list(self.exclude)
        vars(self)["exclude"] = names
        if iter(self.pairs if isinstance(self.pairs, Iterable) else ()) is self.pairs:
            vars(self)["pairs"] = list(self.pairs)  # an iterator would serve only the first graph

    @classmethod
    def of(
        cls,
        kind: str = "curc",
        pairs: PairChoice = "edges",
        weight: str | None = "weight",
        metric: Any = None,
        exclude: Iterable[Hashable] = (),
        **options: Any,
    ) -> "Request":
        """The request that these keywords of `decurve.curvature` make."""
        return cls(kind, pairs, weight, Options(**options), metric, exclude)

    def prepare(self, data: Any) -> PreparedGraph:
        """One graph or one stack, with its metric and without the excluded nodes that it has."""
        uses_loops = self.kind == "ollivier"
        prepared = prepare_graph(data, self.weight, self.options, uses_loops).without(self.exclude)
        if self.kind != "ollivier":
            return prepared
        metric = ground_metric(self.metric, data, prepared.nodes, tuple(prepared.axes.values()))
        changes = replace(prepared.changes, loops_dropped=0)
        return replace(prepared, metric=metric, directed=not metric.symmetric, changes=changes)

    def check_exclude(self, prepared_graphs: list[PreparedGraph]) -> None:
        """Refuse to exclude a node that none of the graphs has, since that is a mistyped name."""
        for node in self.exclude:
            if not any(
                isinstance(node, Hashable) and node in each.nodes for each in prepared_graphs
            ):
                raise unknown("node", node, prepared_graphs[0].nodes)

    def measure(self, prepared: PreparedGraph) -> Curvature:
        """The curvature of the requested pairs, even if all of them are undefined."""
        x, y = choose_pairs(prepared, self.pairs)
        two_way = isinstance(self.pairs, str) and self.pairs == "edges" and not prepared.directed
        options = replace(self.options, two_way_edges=two_way and prepared.metric is None)
        with method_choice.recorded() as used:
            values = self.values(prepared, x, y, options)
        return Curvature(self.kind, values, x, y, prepared, methods=used)

    def values(
        self, prepared: PreparedGraph, x: Ints, y: Ints, options: Options | None = None
    ) -> Floats:
        """The curvature of pairs that are sorted by block. To bound the memory, few go at once."""
        options = options or self.options
        if len(x) <= _FEW_PAIRS and prepared.omega.nnz <= _FEW_PAIRS and prepared.metric is None:
            return self._values(prepared, x, y, options)
        cells = prepared.omega.nnz if prepared.metric is None else prepared.cells
        batches = min(prepared.count, 1 + max(len(x), cells) // _PAIRS_AT_ONCE)
        with track("Curvature", len(x), hint=quicker_way([prepared])) as bar:
            if batches == 1:
                with bar.part(len(x)):
                    return self._values(prepared, x, y, options)
            cuts, values = np.arange(batches + 1) * prepared.count // batches, np.empty(len(x))
            rows = prepared.matrix_of(x).searchsorted(cuts)
            for batch in range(batches):
                mine, first = slice(*rows[batch : batch + 2]), prepared.bounds[cuts[batch]]
                part = prepared.part(*cuts[batch : batch + 2])
                with bar.part(mine.stop - mine.start):
                    values[mine] = self._values(part, x[mine] - first, y[mine] - first, options)
        return values

    def _values(self, prepared: PreparedGraph, x: Ints, y: Ints, options: Options) -> Floats:
        if not len(x) or (not prepared.omega.nnz and prepared.metric is None):
            return np.full(len(x), np.nan)
        return kind_named(self.kind)(prepared, x, y, options)


def quicker_way(prepared_graphs: list[PreparedGraph]) -> str:
    """What to tell a user who is about to wait for long."""
    if sum(each.cells for each in prepared_graphs) <= method_choice.TABLE_CELLS_PER_ARC * sum(
        each.omega.nnz for each in prepared_graphs
    ):
        return "decurve.summarize gives the distribution and the exact lowest pairs far sooner."
    return "A list of pairs (--pairs), or kind='lower_bound' (--kind), would be quicker."
