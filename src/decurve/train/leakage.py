"""Preventing leakage in a warm start: no test graph may be one that the earlier run trained on."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from decurve import data
from decurve.arrays import Ints
from decurve.errors import DecurveError
from decurve.progress import say
from decurve.train.config.schema import Config, Part
from decurve.train.run_folder import RunFolder

SPLIT_FILE = "split.json"


def split_record(config: Config, dataset: data.Dataset, parts: dict[Part, Ints]) -> dict[str, Any]:
    """The content of a new run's `split.json`.

    `graphs` has the positions of each part's graphs. `learnt` has an entry for this run and for
    each that its weights come from, with the targets and the keys of the training examples.
    """
    learnt = []
    if config.train.start_from is not None:
        earlier = RunFolder(config.train.start_from)
        record = earlier.read_json(SPLIT_FILE) or {}
        learnt = record.get("learnt", [])
        _refuse_shared_graphs(earlier, record, dataset, parts["test"])
        parts = parts | {"test": _unlearnt(earlier, learnt, dataset, parts["test"])}
    own = {"targets": _targets(dataset), "examples": _keys(dataset, parts["train"])}
    return {"graphs": {part: ids.tolist() for part, ids in parts.items()}, "learnt": [*learnt, own]}


def _refuse_shared_graphs(
    earlier: RunFolder, split: dict[str, Any], dataset: data.Dataset, test: Ints
) -> None:
    """Where both runs have the same data, the positions of the graphs tell."""
    run = earlier.read_json("run.json")
    same_data = run and split and run["data_fingerprint"] == dataset.fingerprint
    if same_data and (leaked := np.isin(test, split["graphs"]["train"]).sum()):
        raise _flattering(earlier, leaked, "graphs")


def _unlearnt(
    earlier: RunFolder, learnt: list[dict[str, Any]], dataset: data.Dataset, test: Ints
) -> Ints:
    """The test graphs without those whose labels the earlier weights were fitted to."""
    keys, targets = _keys(dataset, test), set(_targets(dataset))
    alike = [each for each in learnt if targets.intersection(each["targets"])]
    seen, known = (
        np.isin(keys, [key for each in runs for key in each["examples"]])
        for runs in (learnt, alike)
    )
    what = "molecules" if dataset.nodes is None else "nodes"
    if known.any() and (known.all() or dataset.nodes is not None):
        raise _flattering(earlier, known.sum(), what)
    if otherwise := (seen & ~known).sum():
        say(
            f"{earlier.path} was trained on {otherwise:,} of the test {what}, but for other "
            "targets. If those give this one away, the score flatters."
        )
    if not known.any():
        return test
    say(
        f"The test leaves out {known.sum():,} of its {len(test):,} molecules, because "
        f"{earlier.path} was trained on their labels."
    )
    return np.asarray(test[~known])


def _flattering(earlier: RunFolder, count: int, what: str) -> DecurveError:
    return DecurveError(
        f"{earlier.path} was trained on {count:,} of this run's test {what}, so its score would "
        "flatter. Use that run's split, or start from a run on other data."
    )


def _targets(dataset: data.Dataset) -> list[str]:
    return [name.casefold() for name in dataset.targets or dataset.classes]


def _keys(dataset: data.Dataset, graphs: Ints) -> list[str]:
    """A key for each of these molecules, or for each labelled node of a network. Else none.

    A molecule has its key in any table and under any spelling, and a node under any split.
    """
    if dataset.nodes is not None:
        fields = dataset.graphs.fields
        network, labelled = _digest([fields["edge_index"][0]]), fields["y"][int(graphs[0])] >= 0
        return [f"{network}/{node}" for node in np.flatnonzero(labelled)]
    if dataset.smiles is None:
        return []
    raw = dataset.features.raw_of(dataset.graphs).fields
    return [
        _digest(raw[name][graph] for name in ("x", "edge_index", "edge_attr")) for graph in graphs
    ]


def _digest(arrays: Iterable[Any]) -> str:
    content = b"|".join(array.astype("<i4").tobytes() for array in arrays)
    return hashlib.blake2b(content, digest_size=8).hexdigest()
