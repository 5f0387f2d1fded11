"""One graph as a figure shows it: its nodes, their names and places, and one layer's matrices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from decurve.arrays import Bools, Floats, Ints
from decurve.attention.kind_choice import words_of
from decurve.errors import unknown
from decurve.graph import Graph, Propagation
from decurve.report.analysis.molecule_layout import formula
from decurve.report.analysis.naming import input_noun, visible
from decurve.report.analysis.run import RunContents
from decurve.trace import open_step
from decurve.trace.heads import PairTable

MOST_NODES = 300
_NODES_OF_A_PART = 48
_LOW_PAIRS = 5


class LowPair(NamedTuple):
    """A pair of low curvature, by the nodes' positions in the whole graph."""

    receiver: int
    sender: int
    curvature: float


@dataclass(frozen=True, eq=False)
class Scene:
    """The nodes that are shown, of `total`, and the edges between them, if the graph has any.

    `nodes` are positions in the whole graph, `labels` are their symbols or tokens ("" for none),
    and `edges` (m, 3) holds two positions in `nodes` and twice the bond order, which is 3 for an
    aromatic bond.
    """

    total: int
    nodes: Ints
    labels: list[str]
    edges: Ints | None


@dataclass(frozen=True, eq=False)
class LayerView:
    """One layer on one graph at one step, without the sinks that are `left_out`.

    If `symmetrized`, a pair's two orders are one.
    """

    propagation: Propagation
    kappa: PairTable
    input_graph: Graph | None
    symmetrized: bool
    kind: str
    left_out: tuple[int, ...] = ()

    @cached_property
    def graph(self) -> Graph | None:
        """The input graph, if the layer works on its nodes."""
        graph = self.input_graph
        return graph if graph and graph.num_nodes == self.propagation.num_nodes else None

    @cached_property
    def labels(self) -> list[str]:
        if (labels := self.propagation.labels) is not None:
            return list(labels)
        if self.graph is None:
            return [""] * self.propagation.num_nodes
        if self.graph.node_data is not None:
            return list(self.graph.node_data["label"])
        return [name if name != str(node) else "" for node, name in enumerate(self.graph.nodes)]

    @property
    def noun(self) -> str:
        """The word for this kind of input."""
        return input_noun(self.propagation, self.input_graph)

    @property
    def title(self) -> str:
        """What a reader may know the graph by: a molecule's formula, or a text's words."""
        if self.noun == "molecule":
            return formula(self.labels)
        carry_spaces = any(label.startswith(" ") for label in self.labels)
        words = ("" if carry_spaces else " ").join(self.labels) if self.noun == "text" else ""
        return " ".join(words.split())

    def name(self, node: int) -> str:
        """A node's label and number: labels alone, such as atoms and tokens, repeat."""
        label = visible(self.labels[node])
        return f"{label} ({node})" if label and label != str(node) else str(node)

    def pair_name(self, x: int, y: int) -> str:
        """The receiver, and whom it takes from."""
        return f"{self.name(x)} {'↔' if self.symmetrized else '←'} {self.name(y)}"

    def scene(self, most_nodes: int = MOST_NODES) -> Scene:
        """All nodes, or, of a larger graph, those nearest to the layer's lowest pair."""
        n = self.propagation.num_nodes
        nodes = np.arange(n) if n <= most_nodes else self._near_lowest_pair(most_nodes)
        edges = self.edges
        if edges is not None:
            edges = edges[np.isin(edges[:, :2], nodes).all(axis=1)]
            edges[:, :2] = np.sort(np.searchsorted(nodes, edges[:, :2]), axis=1)
            edges = np.unique(edges[edges[:, 0] != edges[:, 1]], axis=0)
        return Scene(n, nodes, [self.labels[node] for node in nodes], edges)

    def weights(self, head: int, nodes: Ints) -> Floats:
        """The magnitudes of one head's weights among `nodes`, on which its curvature rests.

        Sinks that are left out have NaN, and the rest of each row is scaled to sum to 1.
        """
        p = self.propagation
        rows = abs(p.weights[head][nodes] if p.index is None else p.to_sparse(head).tocsr()[nodes])
        among = rows[:, nodes] if p.index is None else rows[:, nodes].toarray()
        if not self.left_out:
            return np.asarray(among, dtype=float)
        is_kept = np.isin(np.arange(p.num_nodes), self.left_out, invert=True)
        totals = (rows @ is_kept.astype(float))[:, None]
        scaled = among / np.where(totals > 0, totals, 1)
        return np.where(np.outer(is_kept[nodes], is_kept[nodes]), scaled, np.nan)

    def curvature(self, head: int, nodes: Ints) -> Floats:
        """One head's curvature among `nodes`; NaN where it is undefined or was not asked for."""
        receiver, sender, values = self.kappa
        inside = np.isin(receiver, nodes) & np.isin(sender, nodes)
        matrix = np.full((len(nodes),) * 2, np.nan)
        rows, columns = np.searchsorted(nodes, [receiver[inside], sender[inside]])
        matrix[rows, columns] = values[head, inside]
        return matrix

    def defined_values(self, head: int) -> Floats:
        values = self.kappa.values[head]
        return np.asarray(values[~np.isnan(values)])

    def node_curvature(self) -> Floats:
        """(heads, n): the mean curvature of the pairs that each node belongs to."""
        receiver, sender, values = self.kappa
        pairs, n = np.arange(len(receiver)), self.propagation.num_nodes
        ends = np.concatenate([receiver, sender]), np.tile(pairs, 2)
        belongs = sparse.csr_array((np.ones(2 * len(pairs)), ends), (n, len(pairs)))
        counts = belongs @ (~np.isnan(values)).T
        return np.asarray(belongs @ np.nan_to_num(values).T / np.where(counts, counts, np.nan)).T

    def lowest_pairs(self, head: int, count: int = _LOW_PAIRS) -> list[LowPair]:
        """The pairs of lowest curvature in the whole graph; of (x, y) and (y, x), the lower.

        The pairs of a repeated word are passed over.
        """
        receiver, sender, values = self.kappa
        listed = np.where(self.repeats, np.nan, values[head])
        found: dict[frozenset[int], LowPair] = {}
        for i in np.argsort(listed, kind="stable")[: 2 * count]:
            pair = LowPair(int(receiver[i]), int(sender[i]), float(listed[i]))
            if not np.isnan(pair.curvature):
                found.setdefault(frozenset(pair[:2]), pair)
        lowest = list(found.values())[:count]
        # Where both orders are one, the later node comes first, as a causal text's receiver does.
        later_first = [LowPair(max(x, y), min(x, y), kappa) for x, y, kappa in lowest]
        return later_first if self.symmetrized else lowest

    @cached_property
    def repeats(self) -> Bools:
        """For each pair, whether it is of one word twice, and low for that reason alone."""
        words = words_of(self.propagation) if self.kind == "ollivier" else None
        numbers = np.unique(words or range(self.propagation.num_nodes), return_inverse=True)[1]
        return np.asarray(numbers[self.kappa.receiver] == numbers[self.kappa.sender])

    @cached_property
    def edges(self) -> Ints | None:
        """The input's edges, or else those of a sparse layer; None for tokens."""
        n, index = self.propagation.num_nodes, self.propagation.index
        if self.graph is not None:
            data = self.graph.edge_data
            order = np.ones(self.graph.num_edges) if data is None else data["order"].fillna(1)
            columns = self.graph.source, self.graph.target, 2 * order
            return np.column_stack(columns).astype(np.int64)
        if index is None or index.shape[1] >= n * n:
            return None
        return np.column_stack([*index, np.full(index.shape[1], 2)])

    def _near_lowest_pair(self, most_nodes: int) -> Ints:
        n = self.propagation.num_nodes
        receiver, sender, values = self.kappa
        lowest = np.full(n, np.inf)
        for end in (receiver, sender):
            np.fmin.at(lowest, end, np.where(self.repeats, np.nan, np.fmin.reduce(values, axis=0)))
        pairs = sparse.csr_array((np.ones(len(receiver)), (receiver, sender)), (n, n))
        hops = dijkstra(pairs, False, np.argsort(lowest, kind="stable")[:2], min_only=True)
        return np.sort(np.lexsort((lowest, hops))[: nodes_shown(n, most_nodes)])


def nodes_shown(total: int, most_nodes: int) -> int:
    """A part is for looking at one low pair, so it is much smaller than the largest whole."""
    return total if total <= most_nodes else min(most_nodes, _NODES_OF_A_PART)


def typical_graph(run: RunContents, graph: int | None = None) -> int:
    """The graph to show: the one asked for, or else the one of median size."""
    sizes = run.defined[run.defined["step"] == run.steps[-1]].groupby("graph")["nodes"].max()
    if graph is None:
        return int(sizes.sort_values(kind="stable").index[(len(sizes) - 1) // 2])
    if graph not in sizes.index:
        raise unknown("graph", graph, sizes.index.tolist())
    return graph


def lowest_of_heads(run: RunContents, step: int, graph: int, sinkless: bool = True) -> pd.DataFrame:
    """The lowest pair of each head on a graph, as `LayerView.lowest_pairs` gives it."""
    rows = [
        (graph, view.propagation.layer, head, *pair)
        for view in step_views(run, step, [graph], run.layers, sinkless)
        for head in range(view.propagation.heads)
        for pair in view.lowest_pairs(head, 1)
    ]
    return pd.DataFrame(rows, columns=["graph", "layer", "head", *LowPair._fields])


def step_views(
    run: RunContents, step: int, graphs: Sequence[int], layers: list[str], sinkless: bool = False
) -> Iterator[LayerView]:
    """Those of `layers` that have a curvature on any of `graphs` at a step, graph by graph."""
    rows = run.defined[run.defined["step"] == step]
    kinds = dict(zip(zip(rows["graph"], rows["layer"], strict=True), rows["kind"], strict=True))
    with open_step(run.folder, step) as recorded:
        for graph in graphs:
            input_graph = recorded.input_graph(graph)
            for layer in layers:
                if (graph, layer) in kinds:
                    p = recorded.propagation(graph, layer)
                    yield LayerView(
                        p.scaled_by_values() if run.settings.scale_by_values else p,
                        run.results.values(step, graph, layer, sinkless),
                        input_graph,
                        run.settings.symmetrize or kinds[graph, layer] == "ollivier",
                        kinds[graph, layer],
                        run.results.sink_nodes(step, graph, layer) if sinkless else (),
                    )
