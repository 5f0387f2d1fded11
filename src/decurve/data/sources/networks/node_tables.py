"""A network as two tables in a folder: `nodes`, with features, classes and splits, and `edges`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from decurve.data.dataset import Split
from decurve.data.features.tensors import FeatureColumn, NodeColumns
from decurve.data.packed import PackedGraphs, Ragged
from decurve.data.sources.folder_or_zip import Folder
from decurve.data.sources.networks import graph_file
from decurve.data.sources.networks.node_features import feature_columns, read_features
from decurve.data.sources.networks.node_splits import MASKS, one_network, splits_of_masks
from decurve.data.sources.source import Choices, Source
from decurve.data.sources.tables.split_columns import own_and_folds, part_columns, split_of
from decurve.data.sources.tables.targets import TARGET_NAMES, is_called_target, yes_or_no
from decurve.data.splits import with_validation_nodes
from decurve.errors import DecurveError
from decurve.graph import Graph
from decurve.tables import naming, read_table, words
from decurve.tables.contents import blank_missing
from decurve.tables.names import is_total, listed


class NodeTables(NamedTuple):
    """The node table without its column of names, and the network in that table's order."""

    file: Path
    cells: pd.DataFrame
    graph: Graph

    def packed(self, columns: Sequence[FeatureColumn]) -> tuple[PackedGraphs, str]:
        """The network with these features, and a remark on any loops and repeats that it had."""
        raw, changes = graph_file.packed_network(self.graph)
        if columns:
            with naming(self.file):
                raw = raw.with_fields(x=Ragged.of([read_features(self.cells, columns)]))
        return raw, changes


def holds_tables(folder: Folder) -> bool:
    return bool(folder.matching("nodes.*") and folder.matching("edges.*"))


def open_node_tables(folder: Folder, asked: Choices) -> NodeTables:
    file, edge_file = (folder.on_disk(folder.need(name)) for name in ("nodes.*", "edges.*"))
    cells, edges = read_table(file, asked.encoding), graph_file.open_network(edge_file, asked)
    with naming(file):
        names = graph_file.pop_names(cells, mentioned := edges.nodes.map(str))
    if is_total(last := names.iloc[-1]) and last not in mentioned:
        raise DecurveError(f"{file}: Line {names.index[-1]}: {last!r} is no node. Remove that row.")
    nodes = pd.Index(names.tolist())
    if absent := mentioned[(row := nodes.get_indexer(mentioned)) < 0].tolist():
        column = f"the column {names.name!r} of {file.name}"
        raise DecurveError(f"{edge_file} names nodes that {column} lacks: {listed(absent)}.")
    ends = {"source": row[edges.source], "target": row[edges.target]}
    return NodeTables(file, cells, replace(edges, nodes=nodes, node_data=None, **ends))


def read_node_tables(folder: Folder, asked: Choices) -> Source:
    if asked.task not in (None, "node-classification"):
        raise DecurveError(f"Tables of nodes and edges give node-classification, not {asked.task}.")
    tables = open_node_tables(folder, asked)
    cells, graph = tables.cells, tables.graph
    with naming(tables.file):
        target = graph_file.column_of_classes(cells, asked.targets, is_called_target)
        labels = graph_file.node_classes(blank_missing(cells[target]))
        parts = part_columns(cells.drop(columns=target), asked.split)
        splits = _splits(cells, parts) if asked.split in (None, "given") else []
        # A second column of labels, such as their codes, would give the answer away.
        answers = [name for name in cells.columns if TARGET_NAMES.intersection(words(name))]
        others = cells.drop(columns=[target, *answers, *parts, *MASKS], errors="ignore")
        columns = feature_columns(others)
    raw, changes = tables.packed(columns)
    used = [column.name for column in columns]
    features = f"{sum(column.width for column in columns):,} features from {listed(used)}"
    note = f"Classification of {graph.num_nodes:,} nodes by {target!r}, with "
    note += f"{features if used else 'no features'}. "
    note += f"The edges are {'directed' if graph.directed else 'undirected'}; {changes}."
    if unused := [name for name in cells.columns if name not in (target, *used, *parts, *MASKS)]:
        note += f" Not used: {listed(unused)}."

    def fit(raw: PackedGraphs) -> NodeColumns:
        return NodeColumns.fit(raw).model_copy(update={"columns": columns})

    source = Source(folder.path.resolve().stem, raw, fit, labels, notes=(note,), by_columns=True)
    splits = [with_validation_nodes(labels.y, split) for split in splits]
    return one_network(source, splits, tuple(graph.nodes))


def _splits(cells: pd.DataFrame, parts: list[str]) -> list[Split]:
    if not parts and {MASKS[0], MASKS[2]} <= set(cells.columns):
        masks = cells.reindex(columns=MASKS, fill_value="0")
        return splits_of_masks(*(yes_or_no(masks[name])[:, None] for name in MASKS))
    own, folds = own_and_folds(parts)
    return [split_of(cells[name], gaps=True) for name in (folds if own is None else [own])]
