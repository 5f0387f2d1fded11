"""A data set: graphs, what is to be predicted of them, and how they were made."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import torch

from decurve.arrays import Ints
from decurve.data.features.base import Featuriser
from decurve.data.packed import PackedGraphs, Ragged
from decurve.errors import DecurveError
from decurve.graph import Graph

Task = Literal["regression", "classification", "multilabel", "node-classification"]
MetricName = Literal[
    "mae",
    "median_error",
    "rmse",
    "r2",
    "accuracy",
    "weighted_accuracy",
    "roc_auc",
    "average_precision",
]


class Split(NamedTuple):
    """Positions of the graphs to train on, to choose the epoch on, and to report on."""

    train: Ints
    val: Ints
    test: Ints


class Fold(NamedTuple):
    """One of the folds that come with a data set."""

    train: Ints
    test: Ints


class Nodes(NamedTuple):
    """The nodes of a data set that is one network: all their labels, and their names if any."""

    y: Ints
    names: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Labelled graphs, as `load` returns them.

    Attributes:
        name: What to call the data set.
        graphs: A sequence of PyG graphs. One network is held three times, each time with the
            labels of only its training, validation or test nodes.
        features: The featuriser that made the graphs' features.
        task: What kind of prediction the labels ask for.
        metric: The score by which an epoch is chosen, unless a run names another.
        targets: The names of what is predicted.
        classes: The names of the classes, in classification.
        official_split: The split that came with the data, if any.
        fixed_folds: The folds that came with the data. Those of one network list its nodes.
        groups: Graphs with the same entry are one molecule, and seeded splits keep them together.
        notes: Sentences on how the source was read, and what was left out.
        smiles: Each graph's SMILES, where it was made from one.
        nodes: The labels and names of all nodes, where the data set is one network.
        fitted_on: The graphs that `shape` describes; by default, all.

    Examples:
        >>> from decurve import data
        >>> dataset = data.load(data.pattern_like(3, nodes=12))
        >>> len(dataset), dataset.task, dataset.classes
        (3, 'node-classification', ('0', '1'))
    """

    name: str
    graphs: PackedGraphs
    features: Featuriser
    task: Task
    metric: MetricName
    targets: tuple[str, ...]
    classes: tuple[str, ...] = ()
    official_split: Split | None = None
    fixed_folds: tuple[Fold | Split, ...] = ()
    groups: Ints | None = None
    notes: tuple[str, ...] = ()
    smiles: tuple[str, ...] | None = None
    nodes: Nodes | None = None
    fitted_on: Ints | None = None

    def __len__(self) -> int:
        return len(self.graphs)

    def __repr__(self) -> str:
        return (
            f"Dataset({self.name!r}, {len(self):,} graphs of "
            f"{self.graphs.sizes.mean():.1f} nodes on average, {self.task})"
        )

    @property
    def y(self) -> torch.Tensor:
        """All labels.

        Values and yes-or-no labels are float32 (graphs, targets), with NaN where one is missing.
        Classes are positions in `classes`, as int64 (graphs,) or (nodes,), with −1 for none.
        """
        return torch.from_numpy(self.graphs.fields["y"].values)

    @property
    def featuriser(self) -> dict[str, Any]:
        """How inputs became features, as JSON. `featurise` does the same to new inputs."""
        return self.features.model_dump(mode="json")

    @cached_property
    def shape(self) -> dict[str, Any]:
        """The arguments with which `decurve.nn.preset` fits a model to these graphs."""
        return {
            **self.features.inputs(),
            "out_channels": len(self.classes or self.targets),
            "level": "node" if self.task == "node-classification" else "graph",
            "max_degree": self.graphs.max_degree(self.fitted_on),
        }

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the graphs, labels and splits: the same wherever and however they are saved."""
        parts = [*(self.official_split or ()), *(p for fold in self.fixed_folds for p in fold)]
        content = [
            self.graphs.digest(),
            self.task,
            self.classes,
            [part.tolist() for part in parts],
        ]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()

    def as_seen_from(self, training: Ints, *, resize: bool = True) -> "Dataset":
        """The data set with its vocabularies and largest degree fitted on the training graphs.

        A type that only other graphs have would get weights that nothing trains. Without `resize`,
        whatever `shape` depends on is still taken from all graphs.
        """
        if not (resize or self.features.fixed_sizes):
            return self
        fitted = replace(self, fitted_on=training if resize else None)
        raw = self.features.raw_of(self.graphs)
        features = self.features.narrowed(raw.take(training))
        return fitted if features == self.features else fitted.featurised_by(features, raw)

    def featurised_by(self, features: Featuriser, raw: PackedGraphs) -> "Dataset":
        """The data set with the features that another featuriser makes of its raw graphs."""
        graphs = features.apply(raw)[0].with_fields(y=self.graphs.fields["y"])
        return replace(self, graphs=graphs, features=features)

    def with_node_split(self, split: Split) -> "Dataset":
        """One network, with other nodes for training, validation and test."""
        assert self.nodes is not None
        y = Ragged(labels_by_part(self.nodes.y, split), self.graphs.fields["y"].ptr)
        return replace(self, graphs=self.graphs.with_fields(y=y), fixed_folds=())

    def node_names(self, graph: int) -> tuple[str, ...] | None:
        """What to write on each node of a graph: its element, or its label."""
        return self.features.node_names(self.graphs.fields["x"][graph])

    def molecule(self, graph: int) -> Graph | None:
        """A graph with each atom's `label` and each bond's `order`; None if it is no molecule."""
        bonds = self.graphs.fields.get("edge_attr")
        if bonds is None or (orders := self.features.bond_orders(bonds[graph])) is None:
            return None
        source, target = self.graphs.fields["edge_index"][graph].T.astype(np.int64)
        once, names = source < target, self.node_names(graph)
        return Graph(
            pd.RangeIndex(self.graphs.sizes[graph]),
            source[once],
            target[once],
            weight=None,
            directed=False,
            node_data=None if names is None else pd.DataFrame({"label": names}),
            edge_data=pd.DataFrame({"order": orders[once]}),
        )


def labels_by_part(y: Ints, split: Split) -> Ints:
    """The nodes' labels three times over, each time with −1 outside one part of the split."""
    shown = np.full((len(split), len(y)), -1)
    for row, nodes in zip(shown, split, strict=True):
        row[nodes] = y[nodes]
    if not (shown >= 0).any(axis=1).all():
        raise DecurveError("Training, validation and test each need a labelled node.")
    return shown.reshape(-1)
