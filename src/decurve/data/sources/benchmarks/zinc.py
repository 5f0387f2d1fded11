"""The ZINC benchmark's own graphs, one JSON object a line."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from decurve.data.dataset import Split
from decurve.data.features.zinc_atoms import ZINC_ATOMS, ZINC_BOND_TYPES, ZincMolecules
from decurve.data.packed import Array, PackedGraphs, Ragged, directed_edges
from decurve.data.sources.folder_or_zip import File, Folder
from decurve.data.sources.source import Labels, Source, consecutive
from decurve.errors import DecurveError
from decurve.tables import open_text


class ZincGraph(NamedTuple):
    """`atoms` (n,) index `ZINC_ATOMS`; `bonds` (m, 3) are two atoms and an order, once each."""

    atoms: Array
    bonds: Array
    y: float


def read_zinc(folder: Folder) -> Source:
    parts = [
        _read_lines(folder.need(f"{part}_graphs.jsonl*"), folder.encoding) for part in Split._fields
    ]
    return zinc_source([g for part in parts for g in part], consecutive(list(map(len, parts))))


def read_zinc_file(file: File, encoding: str | None) -> Source:
    return zinc_source(_read_lines(file, encoding), None)


def zinc_source(graphs: Sequence[ZincGraph], split: Split | None) -> Source:
    atoms = Ragged.of([graph.atoms for graph in graphs])
    edges = [directed_edges(graph.bonds[:, :2], graph.bonds[:, 2:]) for graph in graphs]
    fields = {
        "x": Ragged(np.array(ZINC_ATOMS, np.int8)[atoms.values], atoms.ptr),
        "edge_index": Ragged.of([index for index, _ in edges]),
        "edge_attr": Ragged.of([order for _, order in edges]),
    }
    y = np.array([[graph.y] for graph in graphs], np.float32)
    if np.isinf(y).any():
        raise DecurveError(f"The target of graph {np.isinf(y).argmax()} is infinite.")
    labels = None if np.isnan(y).all() else Labels(y, "regression", ("y",))
    return Source(
        "ZINC", PackedGraphs(np.diff(atoms.ptr), fields), ZincMolecules.fit, labels, split
    )


def _read_lines(file: File, encoding: str | None) -> list[ZincGraph]:
    with open_text(file, encoding) as lines:
        graphs = [
            _graph(line, f"Line {n} of {file}") for n, line in enumerate(lines, 1) if line.strip()
        ]
    if not graphs:
        raise DecurveError(f"{file} holds no graphs.")
    return graphs


def _graph(line: str, where: str) -> ZincGraph:
    try:
        record = json.loads(line)
        atoms, bonds = record["atom_type"], record["bonds"]
        nodes, orders = range(len(atoms)), range(1, ZINC_BOND_TYPES)
        if (
            atoms
            and set(atoms).issubset(range(len(ZINC_ATOMS)))
            and all(i in nodes and j in nodes and order in orders for i, j, order in bonds)
        ):
            table = np.array(bonds, np.int32).reshape(-1, 3)
            return ZincGraph(np.array(atoms, np.int8), table, float(record.get("y", "nan")))
    except (ValueError, KeyError, TypeError):
        pass
    raise DecurveError(
        f'{where} is not a ZINC graph: {{"atom_type": [0 to {len(ZINC_ATOMS) - 1}, ...], '
        '"bonds": [[atom, atom, 1 to 3], ...], "y": number}.'
    )
