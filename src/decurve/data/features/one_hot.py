"""Numbered labels and continuous attributes, as the TU data sets have them."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from decurve.data.features.base import (
    Featuriser,
    Remarks,
    Vocabulary,
    add_remark,
    column_count,
    constant_feature,
    expect_columns,
    vocabulary,
)
from decurve.data.features.tensors import Tensors
from decurve.data.packed import Array, PackedGraphs, Ragged


class OneHot(Featuriser):
    """Continuous attributes, then one-hot labels; a constant 1 on nodes that have neither.

    Takes the fields `node_labels`, `node_attributes`, `edge_labels` and `edge_attributes`.
    `whole` is the featuriser of the whole data set, where that has labels which training lacks.
    """

    kind: Literal["one-hot"] = "one-hot"
    node_attributes: int
    node_labels: Vocabulary
    edge_attributes: int
    edge_labels: Vocabulary
    label_names: dict[int, str] = Field(default_factory=dict)
    whole: "OneHot | None" = None

    @classmethod
    def fit(cls, raw: PackedGraphs) -> Self:
        def informative(labels: Vocabulary) -> Vocabulary:
            return labels if any(len(column) > 1 for column in labels) else ()

        return cls(
            node_attributes=column_count(raw.fields.get("node_attributes")),
            node_labels=informative(vocabulary(raw.fields.get("node_labels"))),
            edge_attributes=column_count(raw.fields.get("edge_attributes")),
            edge_labels=informative(vocabulary(raw.fields.get("edge_labels"))),
        )

    def apply(self, raw: PackedGraphs) -> tuple[PackedGraphs, Remarks]:
        remarks: Remarks = {}
        x = _join(raw, "node", self.node_attributes, self.node_labels, remarks)
        fields = {"x": x or constant_feature(raw), "edge_index": raw.fields["edge_index"]}
        if edge_attr := _join(raw, "edge", self.edge_attributes, self.edge_labels, remarks):
            fields["edge_attr"] = edge_attr
        return PackedGraphs(raw.sizes, fields), remarks

    def inputs(self) -> dict[str, Any]:
        node = self.node_attributes + sum(map(len, self.node_labels))
        edge = self.edge_attributes + sum(map(len, self.edge_labels))
        return {"in_channels": node or 1} | ({"edge_channels": edge} if edge else {})

    def narrowed(self, training: PackedGraphs) -> Self:
        seen = {
            name: vocabulary(training.fields[name])
            for name in ("node_labels", "edge_labels")
            if getattr(self, name)
        }
        narrow = self.model_copy(update=seen)
        return self if narrow == self else narrow.model_copy(update={"whole": self.whole or self})

    def raw_of(self, graphs: PackedGraphs) -> PackedGraphs:
        fields = {"edge_index": graphs.fields["edge_index"]}
        for part, name, attributes, labels in [
            ("node", "x", self.node_attributes, self.node_labels),
            ("edge", "edge_attr", self.edge_attributes, self.edge_labels),
        ]:
            if attributes or labels:
                fields |= _taken_apart(graphs.fields[name], part, attributes, labels)
        return PackedGraphs(graphs.sizes, fields)

    def adopt(self, graphs: PackedGraphs) -> tuple[PackedGraphs, Remarks]:
        if self.whole is not None:
            widths = [column_count(graphs.fields.get(name)) for name in ("x", "edge_attr")]
            sizes = self.whole.inputs()
            if widths == [sizes["in_channels"], sizes.get("edge_channels", 0)]:
                return self.apply(self.whole.raw_of(graphs))
        return Tensors.like(self).apply(graphs)

    def node_names(self, x: Array) -> tuple[str, ...] | None:
        if not self.node_labels:
            return None
        labels = np.array(self.node_labels[0])
        hot = x[:, self.node_attributes :][:, : len(labels)]
        names = [self.label_names.get(label, str(label)) for label in labels.tolist()]
        return tuple(names[row.argmax()] if row.any() else "?" for row in hot)


def _taken_apart(
    field: Ragged, part: str, attributes: int, labels: Vocabulary
) -> dict[str, Ragged]:
    """The attributes and labels of the nodes or of the edges, which `_join` has put together."""
    ends = np.cumsum([attributes, *map(len, labels)])
    numbers, *blocks, _ = np.split(field.values, ends, axis=1)
    fields = {f"{part}_attributes": Ragged(numbers, field.ptr)}
    if labels:
        columns = [np.array(seen)[hot.argmax(1)] for seen, hot in zip(labels, blocks, strict=True)]
        fields[f"{part}_labels"] = Ragged(np.column_stack(columns), field.ptr)
    return fields


def _join(
    raw: PackedGraphs, part: str, attributes: int, labels: Vocabulary, remarks: Remarks
) -> Ragged | None:
    blocks, field = [], None
    if attributes:
        expect_columns(raw.fields.get(f"{part}_attributes"), attributes, f"{part} attributes")
        field = raw.fields[f"{part}_attributes"]
        blocks.append(field.values)
    if labels:
        expect_columns(raw.fields.get(f"{part}_labels"), len(labels), f"{part} labels")
        field = raw.fields[f"{part}_labels"]
        for column, seen in zip(field.values.T, labels, strict=True):
            blocks.append(column[:, None] == np.array(seen))
            for label in np.setdiff1d(column, seen):
                add_remark(
                    remarks, field, column == label, f"unseen {part} label {label} left blank"
                )
    return field and Ragged(np.concatenate(blocks, axis=1, dtype=np.float32), field.ptr)
