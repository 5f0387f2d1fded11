"""Which node belongs to which graph, and what the input graphs were."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from decurve.graph import Graph
from decurve.probe.recorder import Recorder, comes_from
from decurve.probe.split import NotAGraphError, partition, to_numpy


def is_pyg_data(value: object) -> bool:
    return comes_from(value, "torch_geometric.data.data")


def is_node_labelling(value: object) -> bool:
    return isinstance(value, Tensor) and value.ndim == 1 and value.dtype in (torch.long, torch.int)


def batch_vector(recorder: Recorder, num_nodes: int) -> Tensor:
    """The graph of each node (nodes,), for a layer that was not told."""
    known = [
        *(vector for call in reversed(recorder.calls) for vector in _vectors(call.arguments)),
        *reversed(recorder.pooled_batches),
    ]
    for vector in known:
        if len(vector) == num_nodes:
            return vector
    if any(vector.any() for vector in known):
        raise NotAGraphError(
            f"no batch vector says which graph each of its {num_nodes} nodes is in; "
            "call a decurve.Tap with `batch`"
        )
    return torch.zeros(num_nodes, dtype=torch.long)


def _vectors(arguments: Mapping[Any, Any]) -> Iterator[Tensor]:
    for name, value in arguments.items():
        if is_pyg_data(value):
            yield from (s["batch"] for s in value.node_stores if is_node_labelling(s.get("batch")))
        elif isinstance(value, Mapping):
            by_node_type = "batch" in str(name)
            yield from filter(is_node_labelling, value.values()) if by_node_type else ()
            yield from _vectors(value)
        elif "batch" in str(name) and is_node_labelling(value):
            yield value


def input_graphs(arguments: Mapping[str, Any]) -> dict[int, Graph]:
    """The graphs among a model's arguments: a PyG `Data`, or `edge_index` beside `x`.

    A directed edge runs from receiver to sender, as in a propagation graph.
    """
    data = next(filter(is_pyg_data, arguments.values()), None)
    fields = arguments if data is None else data.to_dict()
    edge_index, x = fields.get("edge_index"), fields.get("x")
    if not isinstance(edge_index, Tensor) or edge_index.layout != torch.strided:
        return {}
    batch = next(_vectors(arguments if data is None else {"data": data}), None)
    if batch is None:
        if data is None and not isinstance(x, Tensor):
            return {}
        num_nodes = x.shape[-2 if x.ndim > 1 else 0] if data is None else data.num_nodes
        batch = torch.zeros(num_nodes, dtype=torch.long)
    given = fields.get("edge_weight")
    weights = to_numpy(given.flatten()).astype(float) if isinstance(given, Tensor) else None
    return {
        graph: _graph(len(nodes), local, None if weights is None else weights[pairs])
        for graph, nodes, pairs, local in partition(edge_index.flip(0), batch)
    }


def _graph(num_nodes: int, index: Any, weight: Any) -> Graph:
    """A graph that lists every edge in both directions is undirected, and keeps one of them."""
    strength = np.ones(index.shape[1]) if weight is None else weight
    forward, backward = np.vstack([index, strength]), np.vstack([index[::-1], strength])
    directed = not np.array_equal(
        forward[:, np.lexsort(forward)], backward[:, np.lexsort(backward)]
    )
    kept = directed | (index[0] <= index[1])
    source, target = index[:, kept]
    kept_weight = None if weight is None else weight[kept]
    return Graph(pd.RangeIndex(num_nodes), source, target, kept_weight, directed)
