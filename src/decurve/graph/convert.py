"""Graphs from the objects that users already hold, and back to NetworkX."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from decurve.errors import DecurveError
from decurve.graph.graph import Graph, pair_numbers
from decurve.graph.matrix import as_array, from_matrix, from_tensor, is_tensor, node_index
from decurve.graph.options import DEFAULT_WEIGHT, READ_GRAPH, ReadOptions
from decurve.graph.pyg import from_pyg, is_pyg
from decurve.graph.tabular.shapes import from_table
from decurve.graph.tabular.vocabulary import names_ends
from decurve.graph.tabular.weights import reweigh, weigh
from decurve.tables import Column, Table, unnamed


def as_graph(data: Any, weight: Column | None = DEFAULT_WEIGHT) -> Graph:
    """Convert any of the objects that `decurve.curvature` takes to a Graph.

    A symmetric matrix and symmetric PyG data are undirected.

    Args:
        data: A Graph, NetworkX graph, SciPy sparse matrix, PyG Data, DataFrame, array or tensor.
        weight: The attribute or column that holds the weights, or None to ignore them. Only the
            default may be absent. In PyG data it stands for `edge_weight`, or else for an
            `edge_attr` of one float for each edge.

    Returns:
        The graph, with the edges as they were given.

    Examples:
        >>> as_graph([[0, 2], [2, 0]])
        Graph(2 nodes, 1 edges, undirected, weighted)
    """
    if isinstance(data, Graph):
        graph = reweigh(data, weight)
    elif is_networkx(data):
        graph = _weigh_networkx(from_networkx(data), weight)
    elif is_pyg(data):
        graph = from_pyg(data, weight)
    elif isinstance(data, pd.DataFrame):
        graph = from_frame(data, ReadOptions(weight=weight))
    else:
        graph = reweigh(from_matrix(_as_matrix(data)), weight)
    if not graph.num_nodes:
        raise DecurveError("The graph is empty: it has no nodes.")
    return graph


def is_networkx(data: object) -> bool:
    # Whoever holds such a graph has imported NetworkX; nobody else should wait for it.
    return "networkx" in sys.modules and isinstance(data, sys.modules["networkx"].Graph)


def from_frame(frame: pd.DataFrame, options: ReadOptions) -> Graph:
    """A matrix if rows and columns have the same labels, and otherwise a table like a file's."""
    levels, columns = list(frame.index.names), list(frame.columns)
    has_pairs = (len(levels), len(columns)) == (2, 1) or names_ends(levels + columns)
    if has_pairs and not names_ends(columns) and len(frame) != len(columns):
        # The index holds ends of edges, as it does after stack or groupby.
        frame = frame.reset_index(allow_duplicates=True)
    if frame.columns.has_duplicates:
        raise DecurveError(
            f"Two columns are named {frame.columns[frame.columns.duplicated()][0]!r}."
        )
    numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    numbered = isinstance(frame.columns, pd.RangeIndex)
    square = len(frame) == frame.shape[1] > 0 and (numeric or not numbered)
    if square and not options.shape and set(map(str, frame.index)) == set(map(str, frame.columns)):
        options = replace(options, format="matrix")
    has_labels = frame.index.name is not None or frame.index.dtype.kind not in "iu"
    cells = frame
    if (square and options.format == "matrix") or (numeric and has_labels and frame.size):
        cells = frame.set_axis(node_index([*frame.columns]).astype(object), axis=1)
        cells.insert(0, unnamed(0), node_index(frame.index).to_numpy(), allow_duplicates=True)
    return from_table(Table(cells, READ_GRAPH, unit="Row"), options)


def from_networkx(network: Any) -> Graph:
    """The edges, in the order of `network.edges`, and all attributes. None is yet the weight."""
    position = {node: place for place, node in enumerate(network)}
    # Three flat lists: a tuple for each edge would keep the garbage collector busy.
    source, target, attributes = [], [], []
    for x, y, data in network.edges(data=True):
        source.append(position[x])
        target.append(position[y])
        attributes.append(data)
    return Graph(
        nodes=node_index(position),
        source=np.array(source, dtype=np.int64),
        target=np.array(target, dtype=np.int64),
        weight=None,
        directed=network.is_directed(),
        node_data=attribute_frame([data for _, data in network.nodes(data=True)]),
        edge_data=attribute_frame(attributes),
    )


def to_networkx(graph: Graph) -> Any:
    """A new NetworkX graph with all the attributes of the nodes and the edges.

    Args:
        graph: The graph to convert.

    Returns:
        A `Graph` or a `DiGraph`. It is a multigraph only if some edge is repeated.

    Examples:
        >>> list(to_networkx(as_graph([[0, 2], [0, 0]])).edges(data="weight"))
        [(0, 1, 2.0)]
    """
    import networkx as nx

    repeats = not pair_numbers(graph, graph.directed).is_unique
    classes = (nx.Graph, nx.DiGraph), (nx.MultiGraph, nx.MultiDiGraph)
    network = classes[repeats][graph.directed]()
    names = graph.nodes.tolist()
    network.add_nodes_from(zip(names, _records(graph.node_data, graph.num_nodes), strict=True))
    network.add_edges_from(
        zip(
            (names[node] for node in graph.source),
            (names[node] for node in graph.target),
            _records(edge_attributes(graph), graph.num_edges),
            strict=True,
        )
    )
    return network


def edge_attributes(graph: Graph) -> pd.DataFrame:
    """`edge_data` with the weight in front, unless it has a "weight" of its own."""
    attributes = pd.DataFrame(graph.edge_data).reset_index(drop=True)
    attributes = attributes.reindex(pd.RangeIndex(graph.num_edges))
    taken = any(str(name).casefold() == DEFAULT_WEIGHT for name in attributes.columns)
    if graph.weight is not None and not taken:
        attributes.insert(0, DEFAULT_WEIGHT, graph.weight)
    return attributes


def attribute_frame(records: Sequence[Mapping[Hashable, Any]]) -> pd.DataFrame | None:
    """Attributes as columns of objects, so that a gap turns no integer into a float."""
    names = dict.fromkeys(name for record in records for name in record)
    columns = {
        name: pd.Series(np.fromiter((record.get(name) for record in records), object), dtype=object)
        for name in names
    }
    return pd.DataFrame(columns) if columns else None


def _records(frame: pd.DataFrame | None, count: int) -> list[dict[Hashable, Any]]:
    records: list[dict[Hashable, Any]] = [{} for _ in range(count)]
    for name, column in () if frame is None else frame.items():
        for record, value, given in zip(records, column.tolist(), column.notna(), strict=True):
            if given:
                record[name] = value
    return records


def _weigh_networkx(graph: Graph, weight: Column | None) -> Graph:
    """As in NetworkX, only the named attribute counts, and an edge without it weighs 1."""
    if weight == DEFAULT_WEIGHT and (graph.edge_data is None or weight not in graph.edge_data):
        return graph
    return graph if weight is None else weigh(graph, ReadOptions(weight=weight))


def _as_matrix(data: Any) -> Any:
    if is_tensor(data) and "sparse" in str(data.layout) and data.ndim == 2:
        # Repeats are added as doubles, since a small type would overflow.
        entries = data.detach().cpu().to_sparse()
        entries = (
            entries
            if entries.is_floating_point() or "bool" in str(data.dtype)
            else entries.double()
        ).coalesce()
        values, ends = from_tensor(entries.values()), from_tensor(entries.indices())
        return sparse.coo_array((values, tuple(ends)), shape=tuple(data.shape))
    return data if sparse.issparse(data) else as_array(data)
