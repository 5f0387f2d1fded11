"""Finding the nodes and the edges in a model's arguments, and the nodes' rows in its tensors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeGuard

import numpy as np
import torch
from torch import Tensor

from decurve.arrays import Bools, Ints
from decurve.errors import DecurveError
from decurve.graph import Graph
from decurve.probe.batches import is_node_labelling, is_pyg_data


@dataclass(frozen=True, eq=False)
class NodeLayout:
    """The n nodes of a batch, numbered through.

    Attributes:
        graph_of: (n,), the graph of each node.
        edges: (2, edges), or None if the batch shows no edges.
        padded: (graphs, length), true on the real nodes of states (graphs, length, d).
        added: how many nodes the model appends to each graph, such as a virtual node.
    """

    graph_of: Ints
    edges: Ints | None
    padded: Tensor
    added: int = 0

    def __len__(self) -> int:
        return len(self.graph_of)

    @property
    def has_edge(self) -> Bools:
        return np.isin(np.arange(len(self)), () if self.edges is None else self.edges)

    def with_edges_in(self, arguments: Mapping[str, Any]) -> Self:
        """The layout with the `edge_index` of a layer, as where the model holds its own graph."""
        index = arguments.get("edge_index")
        if self.edges is not None or not _is_dense(index) or (index >= len(self)).any():
            return self
        return replace(self, edges=index.long().cpu().numpy())

    def holds(self, value: object) -> TypeGuard[Tensor]:
        """Whether this is a tensor of floats with a vector for each node."""
        return _is_dense(value) and value.is_floating_point() and self.fits(value)

    def fits(self, tensor: Tensor) -> bool:
        """Whether a tensor has something for each node, in a layout that `rows` knows."""
        return self._is_packed(tensor) or self._graphs_axis(tensor) is not None

    def rows(self, states: Tensor) -> Tensor:
        """The states as (n, d), without padding and added nodes."""
        if (axis := self._graphs_axis(states)) is not None:
            states = states.movedim(axis, 0)[self.padded.to(states.device)]
        elif len(states) != len(self):
            states = states[self._real_rows]
        return states.reshape(len(self), -1)

    def _is_packed(self, tensor: Tensor) -> bool:
        sizes = len(self), len(self) + self.added * len(self.padded)
        return tensor.ndim > 0 and len(tensor) in sizes

    def _graphs_axis(self, tensor: Tensor) -> int | None:
        shapes = self.padded.shape, self.padded.shape[::-1]
        fits = tensor.ndim == 3 and tensor.shape[:2] in shapes
        return shapes.index(tensor.shape[:2]) if fits else None

    @cached_property
    def _real_rows(self) -> Tensor:
        return torch.from_numpy(np.arange(len(self)) + self.added * self.graph_of)


def named_tensors(value: object, name: str = "") -> Iterator[tuple[str, Tensor]]:
    """Each tensor within a batch or a model's arguments, under the last name that it has there."""
    if isinstance(value, Tensor):
        yield name, value
    elif is_pyg_data(value):
        data: Any = value
        if hasattr(type(data), "to_homogeneous"):
            raise DecurveError(
                "HeteroData has several sets of nodes, and only one can be diagnosed."
            )
        yield from named_tensors(data.to_dict())
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from named_tensors(item, str(key))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from named_tensors(item, name)


def features_in(arguments: Mapping[str, Any]) -> Tensor | None:
    """The nodes' own input: `x`, or else the first tensor, unless a PyG batch says it has none."""
    tensors = list(named_tensors(arguments))
    if not any(map(is_pyg_data, arguments.values())):
        tensors += [("x", t) for name, t in tensors if not name.startswith(("edge", "adj"))]
    return next((tensor for name, tensor in tensors if name == "x"), None)


def layout_of(
    arguments: Mapping[str, Any], batch: Any, inputs: Sequence[Graph] | None, added: int
) -> NodeLayout:
    """The nodes that a model is called on. What its `arguments` lack may be in the `batch`."""
    x = features_in(arguments)
    tensors = [pair for pair in named_tensors([arguments, batch]) if pair[1] is not x]
    index = next((t for name, t in tensors if _is_edge_index(name, t)), None)
    data = next(filter(is_pyg_data, [*arguments.values(), batch]), None)
    if x is None and data is None:
        raise DecurveError("Found no nodes in this batch. It needs their features as a tensor.")
    if x is not None and index is None and data is None and _is_padded(x, tensors):
        masks = (t for name, t in tensors if name in ("mask", "attention_mask"))
        real = next((t for t in masks if t.shape == x.shape[:2]), torch.ones(x.shape[:2]))
        padded = real.bool().cpu()
        graph_of = padded.nonzero()[:, 0].numpy()
    else:
        count = len(x) if x is not None else getattr(data, "num_nodes", None) or 0
        vectors = (t for name, t in tensors if "batch" in name and is_node_labelling(t))
        vector = next((t for t in vectors if len(t) == count), torch.zeros(count)).long().cpu()
        sizes, graph_of = vector.bincount(minlength=1), vector.numpy()
        padded = torch.arange(int(sizes.max())) < sizes[:, None]
    if not len(graph_of):
        raise DecurveError("The batch has no nodes.")
    if inputs is not None:
        edges: Ints | None = _joined(inputs, padded.sum(1).tolist())
    elif index is not None:
        edges = index.long().cpu().numpy()
    else:
        found = (_edges_of_matrix(t, padded) for name, t in tensors if "mask" not in name)
        edges = next((each for each in found if each is not None), None)
    if edges is not None and edges.max(initial=0) >= len(graph_of):
        raise DecurveError(
            f"The edges name node {edges.max()}, but there are features for {len(graph_of)} nodes. "
            "Only a model of one set of nodes can be diagnosed."
        )
    return NodeLayout(graph_of, edges, padded, added)


def _is_dense(value: object) -> TypeGuard[Tensor]:
    return isinstance(value, Tensor) and value.layout == torch.strided and not value.is_nested


def _is_edge_index(name: str, tensor: Tensor) -> bool:
    is_pairs = _is_dense(tensor) and tensor.ndim == 2 and len(tensor) == 2
    return is_pairs and not tensor.is_floating_point() and not name.endswith(("mask", "ids"))


def _is_padded(x: Tensor, others: Sequence[tuple[str, Tensor]]) -> bool:
    """Whether the input is (graphs, n, d), or (graphs, n) whole numbers such as tokens."""
    has_matrix = any(tensor.shape == (len(x), len(x)) for _, tensor in others)
    return x.ndim == 3 or (x.ndim == 2 and not x.is_floating_point() and not has_matrix)


def _edges_of_matrix(matrix: Tensor, padded: Tensor) -> Ints | None:
    """The edges of an adjacency matrix of the whole batch, of each graph, or of all alike."""
    n, (graphs, length) = int(padded.sum()), padded.shape
    if matrix.shape == (n, n):
        entries = matrix.detach().cpu().to_sparse_coo().coalesce()
        return np.asarray(entries.indices()[:, entries.values() != 0])
    if matrix.shape not in ((graphs, length, length), (length, length)):
        return None
    joined = (matrix.detach().cpu().to_dense() != 0) & padded[:, None] & padded[:, :, None]
    graph, *ends = joined.nonzero().T
    number = padded.flatten().cumsum(0).view_as(padded) - 1
    return np.asarray(number[graph, torch.stack(ends)])


def _joined(graphs: Sequence[Graph], sizes: list[int]) -> Ints:
    if (given := [graph.num_nodes for graph in graphs]) != sizes:
        raise DecurveError(f"`inputs` has graphs of {given} nodes, and the batch of {sizes}.")
    starts = np.cumsum([0, *sizes])
    ends = [np.array([g.source, g.target]) + k for g, k in zip(graphs, starts, strict=False)]
    back = [pairs[::-1] for graph, pairs in zip(graphs, ends, strict=True) if not graph.directed]
    return np.hstack(ends + back)
