"""The TU format (Morris et al. 2020), and the text layout of the DGCNN and GIN repositories."""

import re
import warnings
from functools import partial

import numpy as np

from decurve.arrays import Ints
from decurve.data.dataset import Fold
from decurve.data.features.one_hot import OneHot
from decurve.data.packed import Array, PackedGraphs, Ragged, offsets
from decurve.data.sources.folder_or_zip import File, Folder
from decurve.data.sources.source import Labels, Source, class_labels
from decurve.errors import DecurveError
from decurve.graph.formats.tagged import read_tagged
from decurve.tables import open_text, read_text


def read_tu(folder: Folder) -> Source:
    name = folder.need("*_A.txt").name.rpartition("_")[0]

    def table(part: str, rows: int) -> Array | None:
        if (file := folder.find(f"*_{part}.txt")) is None:
            return None
        values = _numbers(
            file, np.float32 if part.endswith("attributes") else np.int64, folder.encoding
        )
        if len(values) != rows:
            owners = part.partition("_")[0]
            raise DecurveError(f"{file} has {len(values):,} lines for {rows:,} {owners}s.")
        return values

    sizes = _sizes(folder.need("*_graph_indicator.txt"), folder.encoding)
    node_ptr = offsets(sizes)
    listed, owner = _edges(folder.need("*_A.txt"), sizes, folder.encoding)
    kept = _simple(listed, int(node_ptr[-1]))
    edge_ptr = offsets(np.bincount(owner[kept], minlength=len(sizes)))
    local = (listed[kept] - node_ptr[owner[kept], None]).astype(np.int32)
    fields = {"edge_index": Ragged(local, edge_ptr)}
    for kind in ("labels", "attributes"):
        if (values := table(f"node_{kind}", int(node_ptr[-1]))) is not None:
            fields[f"node_{kind}"] = Ragged(values, node_ptr)
        if (values := table(f"edge_{kind}", len(listed))) is not None:
            fields[f"edge_{kind}"] = Ragged(values[kept], edge_ptr)
    labels = _labels(table("graph_labels", len(sizes)), table("graph_attributes", len(sizes)))
    return Source(
        name,
        PackedGraphs(sizes, fields),
        partial(_fit_with_names, names=_label_names(folder)),
        labels,
        folds=_folds(folder, len(sizes)),
        notes=_dropped(len(listed) - len(kept)),
    )


def read_tagged_folder(folder: Folder) -> Source:
    texts = [f for f in folder.matching("*.txt*") if not re.search("(?i)_idx-|readme", f.name)]
    if len(texts) != 1:
        raise DecurveError(f"{folder.path} has folds, but {len(texts)} files of graphs for them.")
    return read_tagged_file(texts[0], folder.encoding, folder)


def read_tagged_file(file: File, encoding: str | None, folder: Folder | None = None) -> Source:
    with open_text(file, encoding) as lines:
        graphs = read_tagged(lines)
    edges = Ragged.of([graph.edges[_simple(graph.edges, len(graph.tags))] for graph in graphs])
    fields = {
        "edge_index": edges,
        "node_labels": Ragged.of([graph.tags[:, None] for graph in graphs]),
        "node_attributes": Ragged.of([graph.attributes for graph in graphs]),
    }
    return Source(
        file.name.partition(".")[0],
        PackedGraphs([len(graph.tags) for graph in graphs], fields),
        OneHot.fit,
        class_labels(np.array([graph.label for graph in graphs])),
        folds=_folds(folder, len(graphs)) if folder else (),
        notes=_dropped(sum(len(graph.edges) for graph in graphs) - len(edges.values)),
    )


def _numbers(file: File, dtype: type[np.number], encoding: str | None) -> Array:
    with (
        open_text(file, encoding) as lines,
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        # As floats, since NumPy and MATLAB write whole numbers so.
        values = np.loadtxt(filter(str.strip, lines), delimiter=",", comments=None, ndmin=2)
    if not len(values):
        raise DecurveError(f"{file} is empty.")
    with np.errstate(all="ignore"):
        typed = values.astype(dtype)
    sound, kind = (
        (typed == values, "whole") if dtype is np.int64 else (np.isfinite(typed), "finite")
    )
    if not sound.all():
        raise DecurveError(f"Row {sound.all(axis=1).argmin() + 1} of {file} is not {kind}.")
    return typed


def _sizes(file: File, encoding: str | None) -> Ints:
    graph = _numbers(file, np.int64, encoding)[:, 0]
    if graph[0] != 1 or not np.isin(np.diff(graph), (0, 1)).all():
        raise DecurveError(f"{file} must number the graphs 1, 2, 3 and so on, in order.")
    return np.bincount(graph - 1)


def _edges(file: File, sizes: Ints, encoding: str | None) -> tuple[Array, Ints]:
    """The edges (m, 2) between nodes counted from 0, and the graph of each."""
    edges = _numbers(file, np.int64, encoding) - 1
    if edges.shape[1] != 2:
        raise DecurveError(f"{file} must have two nodes a line, not {edges.shape[1]}.")
    if (outside := ((edges < 0) | (edges >= sizes.sum())).any(axis=1)).any():
        raise DecurveError(
            f"Row {outside.argmax() + 1} of {file} names a node outside 1 to {sizes.sum():,}."
        )
    owner = np.repeat(np.arange(len(sizes)), sizes)[edges]
    if (across := owner[:, 0] != owner[:, 1]).any():
        raise DecurveError(f"Row {across.argmax() + 1} of {file} joins two different graphs.")
    return edges, owner[:, 0]


def _simple(edges: Array, nodes: int) -> Ints:
    """The positions of the edges in sorted order, without loops and repeats, as PyG reads them."""
    _, first = np.unique(edges[:, 0].astype(np.int64) * nodes + edges[:, 1], return_index=True)
    return np.asarray(first[edges[first, 0] != edges[first, 1]])


def _dropped(count: int) -> tuple[str, ...]:
    return (f"Dropped {count:,} self-loops and repeated edges.",) if count else ()


def _labels(classes: Array | None, values: Array | None) -> Labels | None:
    if classes is not None and classes.shape[1] == 1:
        return class_labels(classes[:, 0])
    if classes is not None:
        raise DecurveError(f"The graph labels have {classes.shape[1]} columns; one is expected.")
    if values is None:
        return None
    return Labels(values, "regression", tuple(f"y{i}" for i in range(values.shape[1])))


def _folds(folder: Folder, graphs: int) -> tuple[Fold, ...]:
    folds = []
    for number in range(1, len(folder.matching("test_idx-*.txt")) + 1):
        files = [folder.need(f"{part}_idx-{number}.txt") for part in Fold._fields]
        fold = Fold(*(np.unique(_numbers(file, np.int64, folder.encoding)) for file in files))
        if not all(part[0] >= 0 and part[-1] < graphs for part in fold):
            raise DecurveError(
                f"Fold {number} of {folder.path} must list graphs 0 to {graphs - 1}."
            )
        if len(np.intersect1d(*fold)):
            raise DecurveError(f"Fold {number} of {folder.path} tests on its training graphs.")
        folds.append(fold)
    return tuple(folds)


def _label_names(folder: Folder) -> dict[int, str]:
    """The elements behind the node labels, which the README of a chemical set lists."""
    for file in folder.matching("README*"):
        text = read_text(file, "latin-1")  # Only its ASCII matters, and this never fails.
        if block := re.search(r"Node labels:((?:\s+\d+[ \t]+[A-Z][a-z]?\b)+)", text):
            return {int(label): name for label, name in re.findall(r"(\d+)\s+(\w+)", block[1])}
    return {}


def _fit_with_names(raw: PackedGraphs, names: dict[int, str]) -> OneHot:
    return OneHot.fit(raw).model_copy(update={"label_names": names})
