"""`load` tells what kind of source it was given, and hands it to the reader for that kind."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from decurve.checks import check_choice
from decurve.data.dataset import Dataset, Task
from decurve.data.sources import tu
from decurve.data.sources.archive import read_archive
from decurve.data.sources.benchmarks import peptides, webkb, zinc
from decurve.data.sources.benchmarks.catalogue import (
    BENCHMARKS,
    benchmark_name,
    local_copy,
    location,
)
from decurve.data.sources.demo import read_demo
from decurve.data.sources.folder_or_zip import Folder, open_folder
from decurve.data.sources.networks import graph_file, node_tables
from decurve.data.sources.pyg import read_pyg
from decurve.data.sources.source import Choices, Source
from decurve.data.sources.tables import labelled
from decurve.data.sources.tables.cells import frame_as_rows
from decurve.data.splits import SplitMethod
from decurve.errors import DecurveError, unknown
from decurve.files import StrPath
from decurve.graph import Graph
from decurve.graph.formats.tagged import is_tagged
from decurve.tables import has_suffix

# A file by which each layout of a folder is known.
_LAYOUTS: dict[str, Callable[[Folder], Source]] = {
    "*_A.txt": tu.read_tu,
    "test_idx-1.txt": tu.read_tagged_folder,
    "train_graphs.jsonl*": zinc.read_zinc,
    peptides.TABLE: peptides.read_peptides,
    f"{webkb.NODES}*": webkb.read_webkb,
}
_TABLE = r"\.(csv|tsv|txt|xlsx|smi|sdf)(\.gz)?"


def load(
    source: Any,
    *,
    smiles: str | None = None,
    targets: str | Sequence[str] | None = None,
    task: str | None = None,
    split: str | None = None,
    directed: bool | None = None,
    encoding: str | None = None,
    root: StrPath | None = None,
) -> Dataset:
    """Read a data set.

    Args:
        source: A file or folder, a benchmark's name, "demo", a DataFrame of SMILES, a
            `decurve.Graph`, or PyG graphs, which may be a dict of "train", "val" and "test".
        smiles: The column of a table that holds the molecules.
        targets: The columns to predict. For one network, a node attribute or a file of classes.
        task: The kind of prediction, where the labels would suggest another.
        split: "given" follows a table's column of train, val and test, whatever it is called.
            "random" and "scaffold" ignore all such columns.
        directed: Whether the edges in a network's file have a direction.
        encoding: The encoding of text files. By default it is detected.
        root: Where benchmarks were downloaded to; by default, `$DECURVE_HOME/datasets`.

    Returns:
        The graphs with their labels. Its `notes` say how the source was read.

    Examples:
        >>> import pandas as pd
        >>> load(pd.DataFrame({"smiles": ["CCO", "c1ccccc1"], "logp": [-0.3, 2.1]}))
        Dataset('table', 2 graphs of 4.5 nodes on average, regression)
    """
    for what, value, valid in ("task", task, Task), ("split", split, SplitMethod):
        if value is not None:
            check_choice(what, value, get_args(valid))
    kind: Any = task
    columns = [targets] if isinstance(targets, str) else targets
    asked = Choices(smiles, columns, kind, split, directed, encoding)
    if isinstance(source, pd.DataFrame):
        return labelled.from_table("table", frame_as_rows(source), asked).dataset()
    if isinstance(source, Graph):
        return graph_file.from_network("network", source, asked).dataset()
    if isinstance(source, Dataset):
        found: Source | Dataset = source
    elif not isinstance(source, str | os.PathLike):
        found = read_pyg(source, asked.task)
    elif source == "demo":
        found = read_demo()
    else:
        found = read_path(resolve(source, root), asked)
    dataset = found if isinstance(found, Dataset) else found.dataset()
    if not (isinstance(found, Source) and found.by_columns):
        _refuse_choices(dataset, asked)
    return dataset


def _refuse_choices(dataset: Dataset, asked: Choices) -> None:
    if asked.smiles is not None or tuple(asked.targets or dataset.targets) != dataset.targets:
        raise DecurveError(f"{dataset.name} is not a table, so it has no columns to choose from.")
    if asked.task not in (None, dataset.task):
        raise DecurveError(f"The task of {dataset.name} is {dataset.task}, not {asked.task}.")


def resolve(source: StrPath, root: StrPath | None = None) -> Path:
    """The path itself if it exists, or else the download or local copy of that benchmark."""
    path = Path(source).expanduser()
    if os.path.exists(path) and os.fspath(source):  # noqa: PTH110 (false for a name too long)
        return path
    if name := benchmark_name(os.fspath(source)):
        if (file := location(name, root)).exists():
            return file
        if copy := local_copy(name):
            return copy
        raise DecurveError(f"{name} is not downloaded yet. Run: decurve download {name}")
    nearby = os.listdir(path.parent) if os.path.isdir(path.parent) else []  # noqa: PTH112, PTH208
    if path.name == os.fspath(source):
        raise unknown("file or benchmark", path.name, [*BENCHMARKS, "demo", *nearby])
    hint = f" {unknown('file', path.name, nearby)}" if nearby else ""
    raise DecurveError(f"{path} does not exist.{hint}")


def read_path(path: Path, asked: Choices) -> Source | Dataset:
    """Read a file or folder with the reader that its name and content call for."""
    if has_suffix(path, ".npz"):
        return read_archive(path)
    if path.name.endswith(("_A.txt", "_graph_indicator.txt")):
        raise DecurveError(f"{path} is one file of a TU data set; name its folder.")
    if is_folder(path):
        with open_folder(path, encoding=asked.encoding) as folder:
            return _read_folder(folder, asked)
    if has_suffix(path, ".jsonl"):
        return zinc.read_zinc_file(path, asked.encoding)
    if is_network(path, asked):
        network = graph_file.open_network(path, asked)
        return graph_file.from_network(path.name.partition(".")[0], network, asked)
    if is_tagged(path):
        return tu.read_tagged_file(path, asked.encoding)
    return labelled.read_file(path, asked)


def is_folder(path: Path) -> bool:
    """Whether a path holds several files. A zip does, unless it is named as `a.csv.zip` is."""
    return path.is_dir() or (
        path.suffix.lower() == ".zip" and not re.search(f"{_TABLE}$", path.stem)
    )


def is_network(path: Path, asked: Choices) -> bool:
    """Whether a file is one network. An edge list shows that only by what is asked of it."""
    of_nodes = asked.task == "node-classification"
    with_class_file = bool(asked.targets and os.path.isfile(asked.targets[0]))  # noqa: PTH113
    if is_folder(path) or has_suffix(path, ".npz", ".jsonl"):
        return False
    return has_suffix(path, *graph_file.SUFFIXES) or of_nodes or with_class_file


def is_table(path: Path, asked: Choices) -> bool:
    """Whether a file is a table with one molecule or graph in each row."""
    other = has_suffix(path, ".npz", ".jsonl") or is_network(path, asked)
    return not (other or is_folder(path) or is_tagged(path))


def _read_folder(folder: Folder, asked: Choices) -> Source:
    for marker, read in _LAYOUTS.items():
        if folder.find(marker):
            return read(folder)
    if node_tables.holds_tables(folder):
        return node_tables.read_node_tables(folder, asked)
    tables = [file for file in folder.matching("*") if re.search(f"(?i){_TABLE}$", file.name)]
    parts = [
        [file for file in tables if re.fullmatch(f"(?i){part}{_TABLE}", file.name)]
        for part in ("train", "val(id|idation)?", "test")
    ]
    if parts[0] and parts[2]:
        files = [folder.on_disk(folder.only(found)) if found else None for found in parts]
        return labelled.read_parts(folder.path.resolve().stem, files, asked)
    if len(tables) == 1 and not folder.path.is_dir():
        return labelled.read_file(folder.path, asked)
    inside = ", ".join(file.name for file in folder.matching("*")[:4]) or "nothing"
    raise DecurveError(
        f"{folder.path} is not a data set: it has no TU files (NAME_A.txt), no folds "
        f"(10fold_idx), and no tables called train and test, or nodes and edges. "
        f"It starts with: {inside}."
    )
