"""Features that are tensors already, as in PyG's graphs."""

from typing import Any, Literal, NamedTuple, Self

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
from decurve.data.packed import PackedGraphs, Ragged
from decurve.errors import DecurveError

_MOST_TYPES = 1_000_000


class Tensors(Featuriser):
    """PyG's own `x` and `edge_attr`: floats are channels, and integers are categories.

    `seen` holds the categories of the training graphs, under "x" and "edge_attr". Any other
    category is read as the nearest of them.
    """

    kind: Literal["tensors"] = "tensors"
    node_channels: int
    node_types: tuple[int, ...]
    edge_channels: int
    edge_types: tuple[int, ...]
    seen: dict[str, Vocabulary] = Field(default_factory=dict)

    @classmethod
    def fit(cls, raw: PackedGraphs) -> Self:
        def sizes(field: Ragged | None) -> tuple[int, tuple[int, ...]]:
            if field is None or field.values.dtype.kind == "f":
                return column_count(field), ()
            largest = field.values.max(axis=0, initial=0).clip(max=_MOST_TYPES - 1)
            return 0, tuple((largest + 1).tolist())

        (n, node_types), (e, edge_types) = map(sizes, map(raw.fields.get, ("x", "edge_attr")))
        return cls(node_channels=n, node_types=node_types, edge_channels=e, edge_types=edge_types)

    @classmethod
    def like(cls, other: Featuriser) -> Self:
        """The featuriser that only checks that graphs have the features of `other`."""
        sizes = other.inputs()
        return cls(
            node_channels=sizes.get("in_channels", 0),
            node_types=np.ravel(sizes.get("node_types", ())).tolist(),
            edge_channels=sizes.get("edge_channels", 0),
            edge_types=np.ravel(sizes.get("edge_types", ())).tolist(),
        )

    def apply(self, raw: PackedGraphs) -> tuple[PackedGraphs, Remarks]:
        remarks: Remarks = {}
        fields = {"x": constant_feature(raw)} | {
            name: raw.fields[name] for name in ("edge_index", "edge_weight") if name in raw.fields
        }
        for name, channels, types in [
            ("x", self.node_channels, self.node_types),
            ("edge_attr", self.edge_channels, self.edge_types),
        ]:
            if channels or types:
                expect_columns(raw.fields.get(name), channels or len(types), name)
                known = _as_seen(name, raw.fields[name], self.seen.get(name, ()), remarks)
                fields[name] = _typed(name, known, types)
        return PackedGraphs(raw.sizes, fields), remarks

    def narrowed(self, training: PackedGraphs) -> Self:
        seen, sizes = {}, {}
        for name, key in ("x", "node_types"), ("edge_attr", "edge_types"):
            if getattr(self, key) and len(training.fields[name].values):
                seen[name] = vocabulary(training.fields[name])
                sizes[key] = tuple(column[-1] + 1 for column in seen[name])
        return self.model_copy(update=sizes | {"seen": seen})

    def inputs(self) -> dict[str, Any]:
        def plain(types: tuple[int, ...]) -> int | list[int]:
            return types[0] if len(types) == 1 else list(types)

        sizes = {
            "in_channels": 0 if self.node_types else self.node_channels or 1,
            "node_types": plain(self.node_types),
            "edge_channels": self.edge_channels,
            "edge_types": plain(self.edge_types),
        }
        return {name: size for name, size in sizes.items() if size}


def _as_seen(name: str, field: Ragged, seen: Vocabulary, remarks: Remarks) -> Ragged:
    if not seen or field.values.dtype.kind == "f":
        return field
    values = field.values.copy()
    for column, known in zip(values.T, map(np.array, seen), strict=True):
        for value in np.setdiff1d(column[column >= 0], known):
            nearest = known[np.abs(known - value).argmin()]
            text = f"unseen category {value} of {name} read as {nearest}"
            add_remark(remarks, field, column == value, text)
            column[column == value] = nearest
    return Ragged(values, field.ptr)


def _typed(name: str, field: Ragged, types: tuple[int, ...]) -> Ragged:
    if not types:
        return Ragged(field.values.astype(np.float32, copy=False), field.ptr)
    if field.values.dtype.kind == "f":
        raise DecurveError(f"The model takes {name} as categories, but this input has floats.")
    if (outside := (field.values < 0) | (field.values >= types)).any():
        row, column = np.argwhere(outside)[0]
        raise DecurveError(
            f"{name} holds {field.values[row, column]}, but integers are taken as categories, "
            f"here 0 to {types[column] - 1}. Give measured quantities as floats."
        )
    return field


class FeatureColumn(NamedTuple):
    """A column of a node table. A cell holds `width` numbers, or the positions of its ones."""

    name: str
    form: Literal["numbers", "positions"]
    width: int


class NodeColumns(Tensors):
    """Node features that come from named columns of a table, so that new tables are read alike."""

    kind: Literal["node-columns"] = "node-columns"  # type: ignore[assignment]
    columns: tuple[FeatureColumn, ...] = ()
