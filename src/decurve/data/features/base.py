"""A featuriser turns what a file says of nodes and edges into the features that a model takes.

It is fitted to the training graphs and stored with the run as JSON, so that new inputs become
features exactly as the training graphs did.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from decurve.data.packed import Array, PackedGraphs, Ragged, offsets
from decurve.errors import DecurveError

Remarks = dict[int, list[str]]
"""What had to be changed in an input, by the position of the graph."""

Vocabulary = tuple[tuple[int, ...], ...]
"""The values that occur in each column."""


class Featuriser(BaseModel, ABC):
    """The base of all featurisers. "Raw" graphs are graphs as a reader returns them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    fixed_sizes: ClassVar[bool] = False
    """Whether `inputs` is the same for every data set."""

    @classmethod
    @abstractmethod
    def fit(cls, raw: PackedGraphs) -> Self:
        """The featuriser that suits these graphs."""

    @abstractmethod
    def apply(self, raw: PackedGraphs) -> tuple[PackedGraphs, Remarks]:
        """The graphs with `x`, `edge_index` and any edge features."""

    @abstractmethod
    def inputs(self) -> dict[str, Any]:
        """The input sizes, as `decurve.nn.preset` names them."""

    @abstractmethod
    def narrowed(self, training: PackedGraphs) -> Self:
        """The featuriser for which whatever these raw graphs lack counts as unseen."""

    def widened(self, training: PackedGraphs) -> Self:
        """The featuriser for training on with these raw graphs. Its `inputs` are unchanged."""
        return self

    def raw_of(self, graphs: PackedGraphs) -> PackedGraphs:
        """The raw graphs from which `apply` made these."""
        return graphs

    def adopt(self, graphs: PackedGraphs) -> tuple[PackedGraphs, Remarks]:
        """Like `apply`, for PyG graphs that have the features of the data set's own graphs."""
        return self.apply(graphs)

    def node_names(self, x: Array) -> tuple[str, ...] | None:
        """What to write on the nodes that have these features, if they stand for anything."""
        return None

    def bond_orders(self, edge_attr: Array) -> Array | None:
        """1, 2 or 3 for each edge of a molecule; an aromatic bond has 1.5."""
        return None


def vocabulary(field: Ragged | None) -> Vocabulary:
    """The sorted values of each column of a field."""
    columns = () if field is None else field.values.T
    return tuple(tuple(np.unique(column).tolist()) for column in columns)


def add_remark(remarks: Remarks, field: Ragged, rows: Array, text: str) -> None:
    """Add `text` to the remarks on each graph that owns one of the marked `rows` of a field."""
    for graph in np.unique(np.searchsorted(field.ptr, np.flatnonzero(rows), side="right") - 1):
        if text not in (said := remarks.setdefault(int(graph), [])):
            said.append(text)


def column_count(field: Ragged | None) -> int:
    return 0 if field is None else int(field.values.shape[1])


def expect_columns(field: Ragged | None, columns: int, what: str) -> None:
    """Refuse a field that has another number of columns than the model was trained on."""
    if column_count(field) != columns:
        raise DecurveError(
            f"The model was trained on {columns} columns of {what}; "
            f"this input has {column_count(field)}."
        )


def constant_feature(raw: PackedGraphs) -> Ragged:
    """A single 1 on every node, for graphs without node features."""
    return Ragged(np.ones((raw.sizes.sum(), 1), np.float32), offsets(raw.sizes))
