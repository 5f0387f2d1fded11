"""Reading a model's batch: which graph each node belongs to, and the input graphs themselves."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from decurve.graph import Graph, as_graph
from decurve.probe.recorder import Recorder, comes_from
from decurve.probe.unbatching import NotAGraphError, UnreadableError, pairs_by_graph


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
        raise UnreadableError(f"no batch vector gives the graphs of its {num_nodes} nodes")
    return torch.zeros(num_nodes, dtype=torch.long)


def _vectors(arguments: Mapping[Any, Any]) -> Iterator[Tensor]:
    for name, value in arguments.items():
        if is_pyg_data(value):
            yield from (s["batch"] for s in value.node_stores if is_node_labelling(s.get("batch")))
        elif isinstance(value, Mapping):
            yield from _vectors({f"{name}.{key}": item for key, item in value.items()})
        elif "batch" in str(name) and is_node_labelling(value):
            yield value


def input_graphs(arguments: Mapping[str, Any]) -> dict[int, Graph]:
    """The graphs among a model's arguments: a PyG `Data`, or `edge_index` beside `x`.

    A directed edge runs from receiver to sender, as in a propagation graph.
    """
    from torch_geometric.data import Data

    data = next(filter(is_pyg_data, arguments.values()), None)
    fields = arguments if data is None else data.to_dict()
    edge_index, x, weight = map(fields.get, ("edge_index", "x", "edge_weight"))
    if not isinstance(edge_index, Tensor) or edge_index.layout != torch.strided:
        return {}
    batch = next(_vectors(arguments if data is None else {"data": data}), None)
    if batch is None:
        num_nodes = Data(x=x).num_nodes if isinstance(x, Tensor) else getattr(data, "num_nodes", 0)
        batch = torch.zeros(num_nodes, dtype=torch.long)
    if (edge_index >= len(batch)).any():  # Two sets of nodes, or none that can be counted.
        return {}
    scalar = isinstance(weight, Tensor) and weight.numel() == edge_index.shape[1]
    graphs = {}
    with suppress(NotAGraphError):
        for graph, nodes, pairs, local in pairs_by_graph(edge_index.flip(0), batch):
            one = Data(edge_index=torch.from_numpy(local), num_nodes=len(nodes))
            one.edge_weight = fields["edge_weight"].flatten()[pairs] if scalar else None
            graphs[graph] = as_graph(one)
    return graphs
