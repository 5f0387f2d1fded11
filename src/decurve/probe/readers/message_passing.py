"""Reading the weights of PyTorch Geometric's layers.

A layer's weights are what its messages are multiplied by. They are found from the messages
themselves, so a user's own layer is read like a built-in one.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

import torch
from torch import Tensor, nn

from decurve.probe.batches import batch_vector, is_node_labelling
from decurve.probe.cross_attention import InputTracker
from decurve.probe.readers.message_weights import Sent, is_close, message_weights
from decurve.probe.recorder import Call, Recorder, comes_from
from decurve.probe.unbatching import NotAGraphError, Reading, UnreadableError
from decurve.tap import Tapped

_TWO_SETS = "its senders and receivers are different nodes"
_AVERAGES = {"SumAggregation": False, "MeanAggregation": True}
# These layers number their senders and their receivers in different ways.
_NEVER_ONE_SET = "hypergraph_conv", "hgt_conv"


class MessagePassingReader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._messages: dict[nn.Module, Sent] = {}
        self._fused: dict[nn.Module, tuple[Mapping[str, Any], Any]] = {}
        self._gates_before = 0
        self._propagated: set[Call] = set()
        module: Any
        for module in recorder.names:
            if comes_from(module, "torch_geometric.nn.conv.message_passing"):
                module.register_message_forward_pre_hook(self._listen)
                module.register_message_forward_hook(self._keep_messages)
                module.register_message_and_aggregate_forward_hook(self._keep_fused)
                module.register_propagate_forward_hook(self._read)
            elif comes_from(module, "torch_geometric.nn.pool"):
                module.register_forward_hook(self._keep_batch)

    def _listen(self, layer: nn.Module, inputs: object) -> None:
        self._gates_before, self._recorder.factors = self._recorder.gates, []

    def _keep_messages(self, layer: nn.Module, inputs: tuple[Any], messages: Tensor) -> None:
        gated, factors = self._recorder.gates > self._gates_before, self._recorder.factors or []
        self._messages[layer] = Sent(inputs[0], messages, gated, factors)
        self._recorder.factors = None

    def _keep_fused(self, layer: nn.Module, inputs: tuple[Any, Any], output: Any) -> None:
        self._fused[layer] = inputs[1], output

    def _keep_batch(self, pool: nn.Module, args: object, output: object) -> None:
        if isinstance(output, tuple):
            self._recorder.pooled_batches += [*filter(is_node_labelling, output)][:1]

    def _read(self, layer: Any, inputs: tuple[Any, Any, dict[str, Any]], output: Any) -> None:
        edges, size, given = inputs
        name, call = self._recorder.names[layer], self._recorder.calls[-1]
        sent = self._messages.pop(layer, None)
        # A layer that takes several hops enters each later one with the states it propagates.
        first_hop = call.module is layer and call not in self._propagated
        states = call.features if first_hop else given.get("x")
        self._propagated.add(call)
        with self._recorder.reading(name):
            _require_one_node_set(layer, call, size, given, self._recorder.input_tracker)
            num_nodes = next((n for n in size if n is not None), None)
            num_nodes = output.shape[layer.node_dim] if num_nodes is None else num_nodes
            with self._recorder.unobserved():
                index, weights = _weighted_pairs(layer, edges, given, sent)
            if sent is None and layer in self._fused:
                _require_rebuilt(index, weights, *self._fused.pop(layer))
            known = isinstance(states, Tensor) and states.shape[:-1] == (num_nodes,)
            batch = batch_vector(self._recorder, num_nodes)
            tensors = Tapped(weights, index[0], index[1], batch, states=states if known else None)
            self._recorder.add(name, Reading(tensors))
        if isinstance(output, Tensor):
            self._recorder.input_tracker.mark(output)


def _require_one_node_set(
    layer: Any, call: Call, size: Any, given: Mapping[str, Any], input_tracker: InputTracker
) -> None:
    """Two sides are the same nodes only if their states descend from the same inputs."""
    if len(set(size) - {None}) > 1 or any(
        comes_from(layer, f"torch_geometric.nn.conv.{kind}") for kind in _NEVER_ONE_SET
    ):
        raise NotAGraphError(_TWO_SETS)
    x = next(iter(call.arguments.values()), None) if call.module is layer else None
    if _is_pair(x) and x[0] is not x[1] and not (_are_states(*x) and torch.equal(*x)):
        raise NotAGraphError(_TWO_SETS)
    for sides in filter(_is_pair, [x, *given.values()]):
        if _are_states(*sides) and input_tracker.of(sides[0]) != input_tracker.of(sides[1]):
            raise NotAGraphError(_TWO_SETS)

    def sources(end: str) -> set[object]:
        lifted: list[Any] = [
            given.get(name[:-2]) for name in layer._user_args if name.endswith(end)
        ]
        return {source for x in lifted if _are_states(x) for source in input_tracker.of(x)}

    if sources("_i") and sources("_j") and sources("_i").isdisjoint(sources("_j")):
        raise NotAGraphError(_TWO_SETS)


def _is_pair(value: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(value, tuple | list) and len(value) == 2


def _are_states(*values: object) -> bool:
    return all(isinstance(x, Tensor) and x.ndim > 1 and x.is_floating_point() for x in values)


def _require_rebuilt(index: Tensor, weights: Tensor, given: Mapping[str, Any], output: Any) -> None:
    """A fused product builds no messages, so its weights are checked on its output."""
    for value in given.values():
        x = value[0] if _is_pair(value) else value
        if _are_states(x, output) and x.shape == output.shape:
            sent = weights.to(x.dtype) * x.index_select(-2, index[1])
            if is_close(output, torch.zeros_like(x).index_add(-2, index[0], sent)):
                return
    raise UnreadableError("its edges' weights do not rebuild what `message_and_aggregate` gives")


def _weighted_pairs(
    layer: Any, edges: Any, given: dict[str, Any], sent: Sent | None
) -> tuple[Tensor, Tensor]:
    """Receivers and senders (2, pairs), and weights (pairs, heads)."""
    from torch_geometric.nn import MessagePassing
    from torch_geometric.utils import to_edge_index

    aggregation = type(layer.aggr_module).__name__
    if type(layer).aggregate is not MessagePassing.aggregate or aggregation not in _AVERAGES:
        kind = f"by {layer.aggr}" if aggregation not in _AVERAGES and layer.aggr else "its own way"
        raise NotAGraphError(f"it aggregates {kind}, which is not a weighted sum")
    if not isinstance(edges, Tensor):
        raise NotAGraphError("it was given a torch_sparse matrix; give it an `edge_index`")
    if edges.layout == torch.strided:
        index = torch.stack([edges[0], edges[1]])
        index = index.flip(0) if layer.flow == "source_to_target" else index
        values = given.get("edge_weight")
    else:
        index, values = to_edge_index(edges)
    if sent is not None:
        weights = message_weights(layer, sent, senders=index[1])
    else:  # A fused sparse product, which builds no messages.
        weights = torch.ones(index.shape[1], device=index.device) if values is None else values
    weights = weights.flatten(1) if weights.ndim > 1 else weights[:, None]
    if len(weights) != index.shape[1]:
        raise UnreadableError("its messages are not one for each edge")
    if _AVERAGES[aggregation]:
        weights = weights / torch.bincount(index[0])[index[0], None]
    return index, weights
