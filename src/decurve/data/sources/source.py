"""`Source`, which every reader of a data set returns, and how it becomes a `Dataset`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from decurve.arrays import Ints
from decurve.data.dataset import Dataset, Fold, MetricName, Nodes, Split, Task
from decurve.data.features.base import Featuriser
from decurve.data.packed import Array, PackedGraphs, Ragged, offsets
from decurve.errors import DecurveError

TU_BENCHMARKS = (
    *("MUTAG", "PTC_MR", "NCI1", "PROTEINS", "COLLAB", "IMDB-BINARY", "IMDB-MULTI"),
    *("REDDIT-BINARY", "ENZYMES", "FRANKENSTEIN", "PROTEINS_full", "SYNTHETICnew", "Synthie"),
)
# Published results on these are accuracies, even where there are only two classes.
_SCORED_BY_ACCURACY = {
    name.casefold() for name in (*TU_BENCHMARKS, "PTC", "IMDBBINARY", "DD", "NCI109", "EXP", "CEXP")
}


@dataclass(frozen=True)
class Choices:
    """What a user can say about how to read a data set. `load` explains each."""

    smiles: str | None = None
    targets: Sequence[str] | None = None
    task: Task | None = None
    split: str | None = None
    directed: bool | None = None
    encoding: str | None = None


class Labels(NamedTuple):
    """The labels `y`, shaped as `Dataset.y` is, and what they mean."""

    y: Array
    task: Task
    targets: tuple[str, ...]
    classes: tuple[str, ...] = ()


def class_labels(values: Array, target: str = "class") -> Labels:
    """One class a graph, numbered in sorted order."""
    classes, y = np.unique(values, return_inverse=True)
    return Labels(y.astype(np.int64), "classification", (target,), tuple(map(str, classes)))


def consecutive(counts: Sequence[int]) -> Split:
    """The split of graphs that are listed as training, validation, then test graphs."""
    return Split(*np.split(np.arange(sum(counts)), offsets(counts)[1:-1]))


@dataclass(frozen=True, eq=False)
class Source:
    """Graphs as they were read. `fit` makes the featuriser that takes their fields.

    `by_columns` says that the user could choose the targets. `Dataset` explains the rest.
    """

    name: str
    raw: PackedGraphs
    fit: Callable[[PackedGraphs], Featuriser]
    labels: Labels | None
    split: Split | None = None
    folds: tuple[Fold | Split, ...] = ()
    groups: Ints | None = None
    notes: tuple[str, ...] = ()
    by_columns: bool = False
    smiles: tuple[str, ...] | None = None
    nodes: Nodes | None = None

    def dataset(self) -> Dataset:
        if self.labels is None:
            raise DecurveError(f"{self.name} has no labels to train on.")
        y, task, targets, classes = self.labels
        if len(classes) == 1:
            raise DecurveError(f"{self.name} has only the class {classes[0]!r}: nothing to learn.")
        features = self.fit(self.raw)
        graphs, _ = features.apply(self.raw)
        per_node = task == "node-classification"
        labelled = Ragged(y, offsets(graphs.sizes)) if per_node else Ragged.per_graph(y)
        return Dataset(
            name=self.name,
            graphs=graphs.with_fields(y=labelled),
            features=features,
            task=task,
            metric=self._metric(self.labels),
            targets=targets,
            classes=classes,
            official_split=self.split,
            fixed_folds=self.folds,
            groups=self.groups,
            notes=self.notes,
            smiles=self.smiles,
            nodes=self.nodes,
        )

    def _metric(self, labels: Labels) -> MetricName:
        if labels.task == "regression":
            return "mae"
        if labels.task == "multilabel":
            return "average_precision"
        if labels.task == "node-classification" and self.nodes is None:
            return "weighted_accuracy"  # as in PATTERN and CLUSTER
        is_benchmark = self.name.casefold().removesuffix("-10fold") in _SCORED_BY_ACCURACY
        # Where one of two classes is rare, always naming the other has a high accuracy.
        return "roc_auc" if len(labels.classes) == 2 and not is_benchmark else "accuracy"
