"""Many graphs in a few flat arrays, from which a batch is cut without touching each graph."""

import copy
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, overload

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch_geometric.data import Batch, Data

from decurve.arrays import Ints

Array = NDArray[Any]
_EMPTY_BATCH = Batch()  # copied, since PyG defines a new class at each call of `Batch`


def offsets(counts: ArrayLike) -> Ints:
    """Where each run of these lengths starts, and where the last one ends."""
    ptr = np.zeros(np.size(counts) + 1, np.int64)
    np.add.accumulate(counts, dtype=np.int64, out=ptr[1:])
    return ptr


def holds_nodes(name: str) -> bool:
    """Whether a field's entries are nodes. PyG tells by the name, and shapes it (2, count)."""
    return "index" in name


@dataclass(frozen=True, eq=False)
class Ragged:
    """One field of all graphs: graph i has the rows `ptr[i]` to `ptr[i + 1]` of `values`."""

    values: Array
    ptr: Ints

    def __post_init__(self) -> None:
        # From any other layout, `take` would copy all the values for each batch.
        object.__setattr__(self, "values", np.ascontiguousarray(self.values))

    @classmethod
    def of(cls, parts: Sequence[Array]) -> Self:
        return cls(np.concatenate(parts), offsets([len(part) for part in parts]))

    @classmethod
    def join(cls, runs: Sequence["Ragged"]) -> Self:
        counts = np.concatenate([np.diff(run.ptr) for run in runs])
        return cls(np.concatenate([run.values for run in runs]), offsets(counts))

    @classmethod
    def per_graph(cls, values: Array) -> Self:
        return cls(values, np.arange(len(values) + 1))

    def __getitem__(self, graph: int) -> Array:
        return self.values[self.ptr[graph] : self.ptr[graph + 1]]

    def take(self, graphs: Ints) -> "Ragged":
        starts = self.ptr[graphs]
        counts = self.ptr[graphs + 1] - starts
        ptr = offsets(counts)
        rows = (starts - ptr[:-1]).repeat(counts)
        rows += np.arange(ptr[-1])
        return Ragged(self.values.take(rows, axis=0), ptr)


class PackedGraphs(Sequence[Data]):
    """A sequence of PyG graphs. `sizes` are their node counts.

    Fields that hold nodes, such as `edge_index`, are stored as (count, 2), numbered within
    each graph.
    """

    def __init__(self, sizes: ArrayLike, fields: Mapping[str, Ragged]) -> None:
        self.sizes: Ints = np.asarray(sizes, dtype=np.int64)
        self.fields = dict(fields)

    def __len__(self) -> int:
        return len(self.sizes)

    @overload
    def __getitem__(self, which: int) -> Data: ...
    @overload
    def __getitem__(self, which: slice) -> "PackedGraphs": ...
    def __getitem__(self, which: int | slice) -> "Data | PackedGraphs":
        if isinstance(which, slice):
            return self.take(np.arange(len(self))[which])
        graph = range(len(self))[which]
        tensors = {name: _tensor(name, field[graph].copy()) for name, field in self.fields.items()}
        return Data(**tensors, num_nodes=int(self.sizes[graph]))

    def __repr__(self) -> str:
        return f"PackedGraphs({len(self):,} graphs, {self.sizes.sum():,} nodes)"

    @property
    def edge_counts(self) -> Ints:
        """Columns of each graph's `edge_index`, where an undirected edge has two."""
        return np.diff(self.fields["edge_index"].ptr)

    def pair_counts(self, dense: bool) -> Ints:
        """Each graph's pairs: n² for a dense model, and otherwise its edges and nodes."""
        return self.sizes**2 if dense else self.sizes + self.edge_counts

    def take(self, graphs: ArrayLike) -> "PackedGraphs":
        """The graphs at these positions."""
        chosen = np.asarray(graphs, dtype=np.int64)
        fields = {name: field.take(chosen) for name, field in self.fields.items()}
        return PackedGraphs(self.sizes[chosen], fields)

    def with_fields(self, **fields: Ragged) -> "PackedGraphs":
        return PackedGraphs(self.sizes, self.fields | fields)

    def without(self, *names: str) -> "PackedGraphs":
        """The graphs without these fields."""
        return PackedGraphs(self.sizes, {k: v for k, v in self.fields.items() if k not in names})

    def batch(self, graphs: ArrayLike) -> Batch:
        """What `Batch.from_data_list` makes of these graphs, with their positions as `graph_id`."""
        ids = np.array(graphs, dtype=np.int64)
        chosen = self.take(ids).with_fields(graph_id=Ragged.per_graph(ids))
        ptr = offsets(chosen.sizes)
        tensors, slices, shifts = {}, {}, {}
        for name, field in chosen.fields.items():
            shift = ptr[:-1] if holds_nodes(name) else np.zeros_like(ids)
            tensors[name] = _tensor(name, field.values)
            if holds_nodes(name):
                tensors[name] += torch.from_numpy(np.repeat(shift, np.diff(field.ptr)))
            slices[name], shifts[name] = torch.from_numpy(field.ptr), torch.from_numpy(shift)
        owner = torch.from_numpy(np.repeat(np.arange(len(ids)), chosen.sizes))
        batch = copy.copy(_EMPTY_BATCH)
        batch.update(tensors | {"batch": owner, "ptr": torch.from_numpy(ptr)})
        batch.num_nodes = int(ptr[-1])
        # PyG's own record of the seams, by which `to_data_list` takes a batch apart again.
        batch._num_graphs, batch._slice_dict, batch._inc_dict = len(ids), slices, shifts
        batch._num_nodes = chosen.sizes.tolist()
        return batch

    def max_degree(self, among: Ints | None = None) -> int:
        """The most edges that enter any one node, in all graphs or in those at some positions."""
        edges, chosen = self.fields["edge_index"], range(len(self)) if among is None else among
        return max(int(np.bincount(edges[i][:, 1], minlength=1).max()) for i in chosen)

    def digest(self) -> str:
        """A hash of the whole content."""
        digest = hashlib.sha256(self.sizes.tobytes())
        for name, field in sorted(self.fields.items()):
            digest.update(f"{name} {field.values.dtype} {field.values.shape}".encode())
            digest.update(field.ptr.tobytes())
            digest.update(field.values.reshape(-1).view(np.uint8).data)
        return digest.hexdigest()


def _tensor(name: str, values: Array) -> torch.Tensor:
    if holds_nodes(name):
        values = np.ascontiguousarray(values.T, dtype=np.int64)
    elif name in ("x", "edge_attr") and values.dtype.kind in "iu":
        values = values.astype(np.int64)  # Categories are stored narrow; embeddings take int64.
    return torch.from_numpy(values)


def directed_edges(pairs: Array, features: Array) -> tuple[Array, Array]:
    """Undirected edges (m, 2) and their features as 2m directed edges, sorted as PyG sorts them."""
    edges = np.concatenate([pairs, pairs[:, ::-1]]).astype(np.int32)
    order = np.lexsort((edges[:, 1], edges[:, 0]))
    return edges[order], np.concatenate([features, features])[order]
