"""`Graph`: nodes by the user's names, edges exactly as they were given, and how it was read."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError, unknown
from decurve.tables.delimited import DELIMITERS
from decurve.tables.names import listed


@dataclass(frozen=True)
class Provenance:
    """What was found or decided while a graph was read. `Graph.notes` puts it into sentences.

    Attributes:
        format: The format, such as "edge list" or "GraphML". It is empty for a graph made by hand.
        part: The sheet, array or graph that was taken from the file.
        delimiter: The character between the cells of a text file.
        header_line: The line that names a table's columns. It is 0 if none does.
        titles: The rows above the table, which were skipped.
        encoding: The encoding of the text, unless that is UTF-8.
        ends: The columns that hold the sources and the targets.
        weight: The column or attribute that holds the weights.
        weights_filled: How many edges lacked that attribute, and so weigh 1.
        weights_ignored: Whether the user asked for no weights.
        time: The column or attribute that was named as the edges' times.
        unused: The other columns, or attributes of the edges.
        direction: Why the graph is directed, or why it is not.
        evened: Whether the weights were symmetric but for rounding, and were made symmetric.
        stored_zero: Two nodes between which a matrix has a zero that cannot mean "no edge".
        remarks: What is particular to the format, for people to read.
    """

    format: str = ""
    part: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    titles: tuple[str, ...] = ()
    encoding: str | None = None
    ends: tuple[Hashable, Hashable] | None = None
    weight: Hashable | None = None
    weights_filled: int = 0
    weights_ignored: bool = False
    time: Hashable | None = None
    unused: tuple[Hashable, ...] = ()
    direction: str = ""
    evened: bool = False
    stored_zero: tuple[Hashable, ...] = ()
    remarks: tuple[str, ...] = ()

    def sentences(self, directed: bool, weighted: bool) -> tuple[str, ...]:
        """One short sentence for each decision, given what the graph turned out to be."""
        if not self.format:
            return ()
        direction = "directed" if directed else "undirected"
        return (
            self._layout(),
            *([f"edges from {self.ends[0]!r} to {self.ends[1]!r}"] if self.ends else []),
            self._weighting(weighted),
            f"{direction}, {self.direction}" if self.direction else direction,
            *self.remarks,
            *[f"text in {self.encoding}; if names look wrong, pass --encoding"]
            * bool(self.encoding),
        )

    def _layout(self) -> str:
        text = self.format
        if self.part is not None:
            text += f", from {self.part}"
        if self.delimiter is not None:
            text += f", separated by {DELIMITERS[self.delimiter]}"
        if self.header_line is not None:
            text += f"; header on line {self.header_line}" if self.header_line else "; no header"
        if self.titles:
            more = len(self.titles) - 1
            text += f"; skipped as a title: {self.titles[0][:40]!r}"
            text += f" and {more} more" * bool(more)
        return text

    def _weighting(self, weighted: bool) -> str:
        if not weighted:
            text = "no weights, as asked" if self.weights_ignored else "no weights"
        else:
            text = f"weight from {'the entries' if self.weight is None else repr(self.weight)}"
        if self.weights_filled:
            text += f", taken as 1 on the {self.weights_filled:,} edges without one"
        text += f"; times from {self.time!r}" * (self.time is not None)
        return text + f"; not used: {listed(self.unused)}" * bool(self.unused)


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A list of edges between named nodes, as `decurve.read_graph` returns it.

    Loops, repeated edges and signs are kept, so that a graph can be written back as it came. An
    undirected edge is listed once.

    Attributes:
        nodes: The names of the n nodes.
        source: The position in `nodes` at which each of the m edges starts, of shape (m,).
        target: The position at which each edge ends, of shape (m,).
        weight: The weight of each edge, of shape (m,), or None for an unweighted graph.
        directed: Whether an edge runs only from its source to its target.
        node_data: Further attributes, with a row for each node.
        edge_data: Further attributes, with a row for each edge.
        provenance: How the graph was read. `notes` gives the same in sentences.

    Examples:
        >>> Graph(pd.Index(["a", "b", "c"]), np.array([0, 1]), np.array([1, 2]), None, False)
        Graph(3 nodes, 2 edges, undirected, unweighted)
    """

    nodes: pd.Index
    source: Ints
    target: Ints
    weight: Floats | None
    directed: bool
    node_data: pd.DataFrame | None = None
    edge_data: pd.DataFrame | None = None
    provenance: Provenance = field(default_factory=Provenance)

    def __post_init__(self) -> None:
        if self.weight is None or np.isfinite(self.weight).all():
            return
        # A loop is dropped before anything is measured, so its weight may be anything.
        if len(bad := np.flatnonzero(~np.isfinite(self.weight) & (self.source != self.target))):
            raise DecurveError(
                f"The weight of edge {self.ends(bad[0])} is {self.weight[bad[0]]}; weights must "
                "be finite."
            )
        object.__setattr__(self, "weight", np.where(np.isfinite(self.weight), self.weight, 0.0))

    @property
    def num_nodes(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @property
    def num_edges(self) -> int:
        """The number of edges as they were given, with loops and repeats."""
        return len(self.source)

    @property
    def notes(self) -> tuple[str, ...]:
        """How the graph was read, in short sentences."""
        return self.provenance.sentences(self.directed, self.weight is not None)

    def ends(self, edge: int) -> tuple[Hashable, ...]:
        """The names of the source and the target of the edge at this position."""
        return tuple(self.nodes[[self.source[edge], self.target[edge]]].tolist())

    def __repr__(self) -> str:
        direction = "directed" if self.directed else "undirected"
        weighting = "unweighted" if self.weight is None else "weighted"
        return (
            f"Graph({self.num_nodes:,} nodes, {self.num_edges:,} edges, {direction}, {weighting})"
        )


def with_provenance(graph: Graph, remark: str | None = None, **facts: Any) -> Graph:
    """The graph with these fields of its provenance set, and with one more remark if given."""
    remarks = graph.provenance.remarks + (() if remark is None else (remark,))
    return replace(graph, provenance=replace(graph.provenance, remarks=remarks, **facts))


def take_edges(graph: Graph, rows: Ints) -> Graph:
    """The graph with the edges at these positions, and their weights and attributes."""
    weight = None if graph.weight is None else graph.weight[rows]
    data = None if graph.edge_data is None else graph.edge_data.iloc[rows].reset_index(drop=True)
    source, target = graph.source[rows], graph.target[rows]
    return replace(graph, source=source, target=target, weight=weight, edge_data=data)


def pair_keys(x: Ints, y: Ints, size: int, directed: bool) -> Ints:
    """One number for each pair, the same for both orders where it is not `directed`."""
    return x * size + y if directed else np.minimum(x, y) * size + np.maximum(x, y)


def pair_numbers(graph: Graph, directed: bool) -> pd.Series:
    """A number for each edge, which is the same for those that join the same pair."""
    return pd.Series(pair_keys(graph.source, graph.target, graph.num_nodes, directed))


def position(nodes: pd.Index, node: Hashable) -> int:
    """Where the node of this name stands in `nodes`."""
    if not pd.api.types.is_hashable(node) or node not in nodes:
        raise unknown("node", node, nodes)
    return int(nodes.get_loc(node))
