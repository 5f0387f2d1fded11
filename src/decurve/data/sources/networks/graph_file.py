"""A network whose nodes have classes, as an attribute or in a file of their own."""

import re
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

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
from decurve.tables import Contents, Layout, Role, Table, assign, listed, naming, read_table, words

SUFFIXES = {".gml", ".graphml", ".gexf", ".net"}
_NODE_NAMES = ["name"], ["id"], ["node", "id"], ["node"]  # the plainest last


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


def column_of_classes(cells: pd.DataFrame, asked: Any, fits: Callable[[Contents], bool]) -> Any:
    if asked and len(asked) > 1:
        raise DecurveError("Node classification takes one target.")
    role = Role("targets", "classes", asked or None, fits)
    return assign(Table(cells, "decurve.data.load"), role)[0][0].name


def pop_names(cells: pd.DataFrame, nodes: pd.Index) -> pd.Series:
    """Take from a table the column that has most of these `nodes`, each in one row."""

    def heading(name: Hashable) -> float:
        rank = 1 + _NODE_NAMES.index(words(name)) if words(name) in _NODE_NAMES else 0
        return rank + 1 / (2 + [*cells].index(name))

    def fits(column: Contents) -> int:
        may_name = heading(column.name) >= 0.5 or column.is_unique
        return 1 + int(nodes.isin(column.cells).sum()) if may_name else 0

    (key,), others = assign(Table(cells), Role("", "nodes", None, fits, heading))
    rivals = [c.name for c in others if fits(c) == fits(key) > 1 and not c.cells.equals(key.cells)]
    if rivals and key.is_index and key.ticks:
        raise DecurveError(f"{key.name!r} or {listed(rivals)} may name the nodes. Head one 'node'.")
    names = cells.pop(key.name)
    for line in names.index[names.duplicated()]:
        raise DecurveError(f"Line {line}: the node {names[line]!r} is listed twice.")
    return names


def _classes(graph: Graph, asked: Choices) -> pd.Series:
    """Each node's class as text, which is empty where it has none."""
    nodes, targets = graph.nodes.map(str), asked.targets or [""]
    if len(targets) > 1 or not (path := Path(targets[0])).is_file():
        if graph.node_data is None:
            raise DecurveError("Give a file of the classes as --target (in Python, targets=).")
        text, few = graph.node_data.astype(object).fillna("").map(str), len(nodes) ** 0.5
        return text[column_of_classes(text, asked.targets, lambda c: 1 < c.cells.nunique() <= few)]
    layout = Layout(is_record=lambda cells: cells[0] in nodes)
    cells = read_table(path, asked.encoding, layout).drop_duplicates()
    with naming(path):
        names = pop_names(cells, nodes)
        for line in names.index[~names.isin(nodes)]:
            raise DecurveError(f"Line {line}: node {names[line]!r} is not in the graph.")
        columns = [name for name in cells if not Contents(cells[name]).is_index] or [*cells]
        if len(columns) != 1:
            raise DecurveError("It must have two columns: a node and its class.")
    return cells[columns[0]].set_axis(names).reindex(nodes, fill_value="").rename(path.name)
