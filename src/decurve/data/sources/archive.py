"""A whole data set in one `.npz` file of plain arrays and JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from decurve.data.dataset import Dataset, Fold, Nodes, Split
from decurve.data.features.stored import restore
from decurve.data.packed import PackedGraphs, Ragged
from decurve.data.sources.folder_or_zip import open_bytes
from decurve.errors import DecurveError
from decurve.files import StrPath, atomic_write

_FORMAT = 2  # Format 1 lacks the SMILES, and the names, labels and folds of a network's nodes.


def save(dataset: Dataset, path: StrPath) -> None:
    """Write a data set to one file, which `load` and `decurve train --data` read back.

    Args:
        dataset: What `load` returned.
        path: The file, whose name must end in `.npz`.

    Examples:
        >>> from tempfile import TemporaryDirectory
        >>> from decurve import data
        >>> dataset = data.load(data.pattern_like(3, nodes=12))
        >>> with TemporaryDirectory() as folder:
        ...     data.save(dataset, f"{folder}/patterns.npz")
        ...     data.load(f"{folder}/patterns.npz").fingerprint == dataset.fingerprint
        True
    """
    if Path(path).suffix != ".npz":
        raise DecurveError(f"A data set is saved as .npz, so not as {path}.")
    about = {
        "format": _FORMAT,
        "featuriser": dataset.featuriser,
        "fields": list(dataset.graphs.fields),
        "split": dataset.official_split and [part.tolist() for part in dataset.official_split],
        "folds": [[part.tolist() for part in fold] for fold in dataset.fixed_folds],
        "node_names": dataset.nodes and dataset.nodes.names,
    } | {
        key: getattr(dataset, key)
        for key in ("name", "task", "metric", "targets", "classes", "notes", "smiles")
    }
    arrays: dict[str, Any] = {"about": np.array(json.dumps(about)), "sizes": dataset.graphs.sizes}
    if dataset.groups is not None:
        arrays["groups"] = dataset.groups
    if dataset.nodes is not None:
        arrays["node_labels"] = dataset.nodes.y
    for name, field in dataset.graphs.fields.items():
        arrays[f"{name}.values"], arrays[f"{name}.ptr"] = field.values, field.ptr
    with atomic_write(path) as scratch:
        np.savez(scratch, **arrays)


def read_archive(path: Path) -> Dataset:
    with open_bytes(path) as stream:
        if stream.read(2) != b"PK":
            raise ValueError("it is not an npz file")
        stream.seek(0)
        try:
            return _dataset(np.load(stream), path)
        except KeyError as error:
            raise ValueError("it was not written by decurve.data.save") from error


def _dataset(arrays: Any, path: Path) -> Dataset:
    about = json.loads(arrays["about"].item())
    if about["format"] > _FORMAT:
        raise DecurveError(f"{path} has format {about['format']}; it needs a newer decurve.")
    fields = {n: Ragged(arrays[f"{n}.values"], arrays[f"{n}.ptr"]) for n in about["fields"]}
    graphs = PackedGraphs(arrays["sizes"], fields)
    labels = (
        _labels_of_one_network(graphs, about) if about["format"] == 1 else arrays.get("node_labels")
    )
    names, smiles = (about.get(key) and tuple(about[key]) for key in ("node_names", "smiles"))
    return Dataset(
        name=about["name"],
        graphs=graphs,
        features=restore(about["featuriser"]),
        task=about["task"],
        metric=about["metric"],
        targets=tuple(about["targets"]),
        classes=tuple(about["classes"]),
        official_split=about["split"] and Split(*map(_positions, about["split"])),
        fixed_folds=tuple(
            (Fold if len(fold) == 2 else Split)(*map(_positions, fold)) for fold in about["folds"]
        ),
        groups=arrays.get("groups"),
        notes=tuple(about["notes"]),
        smiles=smiles,
        nodes=None if labels is None else Nodes(labels, names),
    )


def _labels_of_one_network(graphs: PackedGraphs, about: dict[str, Any]) -> np.ndarray | None:
    """The node labels of an archive of format 1, which only shows a network as three copies."""
    if about["task"] != "node-classification" or about["split"] != [[0], [1], [2]]:
        return None
    if len({graphs.without("y").take([copy]).digest() for copy in range(3)}) > 1:
        return None
    return np.asarray(graphs.fields["y"].values.reshape(3, -1).max(axis=0))


def _positions(part: list[int]) -> np.ndarray:
    return np.array(part, np.int64)
