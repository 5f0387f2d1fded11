"""New inputs for a trained model, featurised exactly as its training graphs were."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Ints
from decurve.data.dataset import Dataset, Nodes
from decurve.data.features.base import Featuriser
from decurve.data.features.molecules import Molecules
from decurve.data.features.ogb import CanonicalMolecules
from decurve.data.features.smiles import read_smiles
from decurve.data.features.stored import restore
from decurve.data.features.tensors import NodeColumns
from decurve.data.loading import is_folder, is_network, is_table, read_path, resolve
from decurve.data.packed import PackedGraphs
from decurve.data.sources.folder_or_zip import open_folder
from decurve.data.sources.networks.graph_file import open_network, packed_network
from decurve.data.sources.networks.node_tables import holds_tables, open_node_tables
from decurve.data.sources.pyg import read_pyg
from decurve.data.sources.source import Choices
from decurve.data.sources.tables.cells import (
    frame_as_rows,
    graph_column,
    is_graph6,
    read_graphs,
    read_rows,
)
from decurve.errors import DecurveError
from decurve.graph import Graph
from decurve.tables import naming


@dataclass(frozen=True, eq=False)
class Rows:
    """Every row of an input, in order, and the graphs of those that could be read.

    Attributes:
        table: A file's cells as text, or a DataFrame as it was given. An input that is no table
            gets the one column `graph`, which counts from 0.
        graphs: The graphs of the readable rows.
        kept: The position in `table` of each graph.
        notes: For each row, why it has no graph, what in it the model never saw, or nothing.
        node_names: The names of the nodes, if the input is one network that has them.
    """

    table: pd.DataFrame
    graphs: PackedGraphs
    kept: Ints
    notes: tuple[str, ...]
    node_names: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class UnfeaturisedRows:
    """An input as it was read, which the members of an ensemble each featurise in their own way.

    `problems` says why a row has no graph. Unless the graphs are `raw`, they came as PyG's.
    """

    graphs: PackedGraphs
    raw: bool = True
    table: pd.DataFrame | None = None
    problems: dict[int, str] = field(default_factory=dict)
    node_names: tuple[str, ...] | None = None

    def featurised(self, features: Featuriser) -> Rows:
        graphs, remarks = (features.apply if self.raw else features.adopt)(self.graphs)
        table = self.table
        if table is None:
            table = pd.DataFrame({"graph": range(len(graphs))}).astype(str)
        kept = np.setdiff1d(np.arange(len(table)), list(self.problems))
        said = self.problems | {int(kept[k]): "; ".join(texts) for k, texts in remarks.items()}
        notes = tuple(said.get(row, "") for row in range(len(table)))
        return Rows(table, graphs, kept, notes, self.node_names)


def featurise(
    source: Any,
    featuriser: Mapping[str, Any],
    smiles: str | None = None,
    *,
    encoding: str | None = None,
) -> Rows:
    """Give new inputs the features that a data set's own graphs have.

    Args:
        source: Anything that `load` reads, or a list of SMILES. It needs no labels. PyG graphs
            must hold the features that the data set's own graphs hold.
        featuriser: The `featuriser` of a `Dataset`.
        smiles: The column of a table that holds the molecules.
        encoding: The encoding of a text file. By default it is detected.

    Returns:
        Every row of the input, and the graphs of those that are readable.

    Examples:
        >>> import pandas as pd
        >>> from decurve import data
        >>> known = data.load(pd.DataFrame({"smiles": ["CCO", "CCN"], "logp": [-0.3, -0.1]}))
        >>> data.featurise(["CCS", "C1CC"], known.featuriser).notes
        ('unseen element S read as O', 'unreadable SMILES (bad syntax)')
    """
    features = restore(featuriser)
    return read_inputs(source, features, Choices(smiles, encoding=encoding)).featurised(features)


def read_inputs(
    source: Any, features: Featuriser, asked: Choices, usual: str | None = None
) -> UnfeaturisedRows:
    """Read inputs for a featuriser of this kind.

    Unless a column of SMILES is asked for, the column `usual` is taken where a table has it.
    """
    if isinstance(source, str | os.PathLike):
        if not is_table(path := resolve(source), asked):
            return _from_path(path, features, asked)
        cells = read_rows(path, asked.encoding, every_row=True)
        with naming(path):
            return _from_table(cells, features, asked.smiles, usual)
    if isinstance(source, list | tuple | np.ndarray) and any(isinstance(s, str) for s in source):
        source = pd.Series(list(source))
    if isinstance(source, pd.Series):
        source, asked = source.to_frame("smiles"), Choices()
    if isinstance(source, pd.DataFrame):
        return replace(
            _from_table(frame_as_rows(source), features, asked.smiles, usual), table=source
        )
    if isinstance(source, Dataset):
        return from_dataset(source, features)
    if isinstance(source, Graph):
        return _from_network(packed_network(source)[0], source)
    return UnfeaturisedRows(read_pyg(source, labelled=False).raw, raw=False)


def from_dataset(dataset: Dataset, features: Featuriser) -> UnfeaturisedRows:
    """The graphs of a data set, which may have been featurised in another way."""
    graphs, same_kind = dataset.graphs.without("y"), type(dataset.features) is type(features)
    if isinstance(features, Molecules) and dataset.smiles and not same_kind:
        graphs, problems = read_smiles(dataset.smiles, type(features))
        return UnfeaturisedRows(graphs, problems=problems)
    raw = dataset.features.raw_of(graphs) if same_kind else graphs
    return _once(UnfeaturisedRows(raw, raw=same_kind), dataset.nodes)


def _from_path(path: Path, features: Featuriser, asked: Choices) -> UnfeaturisedRows:
    if is_network(path, asked):
        graph = open_network(path, asked)
        return _from_network(packed_network(graph)[0], graph)
    if is_folder(path) and isinstance(features, NodeColumns):
        with open_folder(path, encoding=asked.encoding) as folder:
            if holds_tables(folder):
                tables = open_node_tables(folder, asked)
                return _from_network(tables.packed(features.columns)[0], tables.graph)
    found = read_path(path, asked)
    if isinstance(found, Dataset):
        return from_dataset(found, features)
    if found.by_columns and found.nodes is None:
        raise DecurveError(f"{path} holds tables; name one of them.")
    return _once(UnfeaturisedRows(found.raw), found.nodes)


def _from_network(raw: PackedGraphs, graph: Graph) -> UnfeaturisedRows:
    return UnfeaturisedRows(raw, node_names=tuple(map(str, graph.nodes)))


def _once(inputs: UnfeaturisedRows, nodes: Nodes | None) -> UnfeaturisedRows:
    """A network's data set holds it three times, once for each split. This keeps one copy."""
    if nodes is None:
        return inputs
    return replace(inputs, graphs=inputs.graphs[:1], node_names=nodes.names)


def _from_table(
    cells: pd.DataFrame, features: Featuriser, smiles: str | None, usual: str | None
) -> UnfeaturisedRows:
    if smiles is None and usual is not None:
        with suppress(DecurveError):
            smiles = graph_column(cells, usual)
    column = cells[graph_column(cells, smiles)]
    if not (isinstance(features, Molecules) or is_graph6(column)):
        raise DecurveError("The model was not trained on SMILES: give it graphs like its own.")
    scheme = type(features) if isinstance(features, Molecules) else CanonicalMolecules
    raw, problems = read_graphs(column, scheme)
    return UnfeaturisedRows(raw, table=cells.reset_index(drop=True), problems=problems)
