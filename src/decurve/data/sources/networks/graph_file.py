"""A network whose nodes have classes, as an attribute or in a file of their own."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from decurve.data.features.tensors import Tensors
from decurve.data.packed import PackedGraphs, Ragged
from decurve.data.sources.networks.node_splits import one_network
from decurve.data.sources.source import Choices, Labels, Source
from decurve.data.sources.tables.targets import classes_of
from decurve.errors import DecurveError
from decurve.graph import Graph, read_graph
from decurve.graph.arcs import arcs
from decurve.tables import Contents, Layout, Role, Table, assign, read_table

SUFFIXES = {".gml", ".graphml", ".gexf", ".net"}


def open_network(path: Path, asked: Choices) -> Graph:
    """Read a network's file. Of the graph readers' options, training has only two."""
    try:
        return read_graph(path, directed=asked.directed, encoding=asked.encoding)
    except DecurveError as error:
        if not re.search(r"--(?!directed|undirected|encoding)\w", str(error)):
            raise
        raise DecurveError(
            f"{error} Training lacks that option: give it to `decurve curvature FILE -o "
            "network.graphml`, or to decurve.read_graph, and train on the result."
        ) from error


def from_network(name: str, graph: Graph, asked: Choices) -> Source:
    raw, changes = packed_network(graph)
    cells = _classes(graph, asked)
    note = f"Classification of {graph.num_nodes:,} nodes by {cells.name!r}; {changes}."
    source = Source(name, raw, Tensors.fit, node_classes(cells), notes=(note,), by_columns=True)
    return one_network(source, [], tuple(map(str, graph.nodes)))


def packed_network(graph: Graph) -> tuple[PackedGraphs, str]:
    """The graph's arcs and their weights, and a remark on any loops and repeats that it had."""
    omega, changes = arcs(graph)
    edges = omega.tocoo()
    fields = {"edge_index": Ragged.of([np.column_stack(edges.coords).astype(np.int32)])}
    if graph.weight is not None:
        fields["edge_weight"] = Ragged.of([edges.data.astype(np.float32)])
    return PackedGraphs([graph.num_nodes], fields), str(changes)


def node_classes(cells: pd.Series) -> Labels:
    """The labels of nodes, from text that is empty where a node has none."""
    given = (cells != "").to_numpy()
    if not given.any():
        raise DecurveError(f"No node has a class in {cells.name!r}.")
    labels = classes_of(cells[given])
    y = np.full(len(cells), -1)
    y[given] = labels.y
    return labels._replace(y=y, task="node-classification")


def role_of_classes(asked: Choices, fits: Callable[[Contents], bool]) -> Role:
    if asked.targets and len(asked.targets) > 1:
        raise DecurveError("Node classification takes one target.")
    return Role("targets", "target", asked.targets or None, fits)


def _classes(graph: Graph, asked: Choices) -> pd.Series:
    """Each node's class as text, which is empty where it has none."""
    role = role_of_classes(asked, lambda c: 1 < c.cells.nunique() <= graph.num_nodes**0.5)
    if asked.targets and Path(asked.targets[0]).is_file():
        return _from_file(graph, Path(asked.targets[0]), asked.encoding)
    if graph.node_data is None:
        raise DecurveError(
            "The nodes have no attributes. Give --target a file of nodes and classes."
        )
    text = graph.node_data.astype(object).where(graph.node_data.notna(), "").map(str)
    return assign(Table(text, "decurve.data.load"), role)[0][0].cells


def _from_file(graph: Graph, path: Path, encoding: str | None) -> pd.Series:
    nodes = graph.nodes.map(str)
    table = read_table(path, encoding, Layout(is_record=lambda cells: cells[0] in nodes))
    if table.shape[1] != 2:
        raise DecurveError(f"{path} must have two columns: a node and its class.")
    table = table.drop_duplicates()
    node, cells = table.iloc[:, 0], table.iloc[:, 1]
    for faulty, fault in [
        (~node.isin(nodes), "is not in the graph"),
        (node.duplicated(), "has two classes"),
    ]:
        if faulty.any():
            line = faulty.idxmax()
            raise DecurveError(f"{path}: Line {line}: node {node[line]!r} {fault}.")
    return cells.set_axis(node).reindex(nodes, fill_value="").rename(path.name)
