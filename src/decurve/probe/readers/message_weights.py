"""Finding the number by which a PyG layer multiplies each of its messages.

The weights are accepted only if each message is its weight times something that the receiver has
no part in. The weights then rebuild the layer's sum from what the senders offer.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from decurve.probe.recorder import comes_from
from decurve.probe.unbatching import UnreadableError

# Arguments of `message` that PyG fills with node numbers.
_POSITIONS = "index", "ptr", "edge_index", "edge_index_i", "edge_index_j"


class Sent(NamedTuple):
    """One call of `message`.

    Attributes:
        inputs: its arguments.
        messages: its result.
        gated: whether it computed a sigmoid, a softmax or an exponential.
        factors: the tensors that it multiplied or divided.
    """

    inputs: dict[str, Any]
    messages: Any
    gated: bool
    factors: list[Tensor]


def message_weights(layer: Any, sent: Sent, senders: Tensor) -> Tensor:
    """The factor of each message, (pairs,) or (pairs, heads)."""
    if comes_from(layer, "torch_geometric.nn.conv.transformer_conv") and layer._alpha is not None:
        return torch.as_tensor(layer._alpha)
    if not isinstance(sent.messages, Tensor):
        raise UnreadableError("its messages are not one tensor")
    if sent.messages.shape[layer.node_dim] != len(senders):
        raise UnreadableError("its messages are not one for each edge")

    def by_pair(tensor: Tensor) -> Tensor:
        return tensor.movedim(layer.node_dim, 0)

    def send(inputs: dict[str, Any]) -> Tensor:
        return by_pair(layer.message(**inputs))

    inputs, messages = sent.inputs, by_pair(sent.messages)
    weights = messages.new_ones(len(messages), dtype=torch.float32)
    if not len(messages):
        return weights
    # An argument is a weight if setting it to 1 divides the messages by it, as with GAT's alpha.
    for name, value in sent.inputs.items():
        if _could_weigh(name, value, messages):
            without = inputs | {name: torch.ones_like(value)}
            if _is_multiple(messages, value, plain := send(without)):
                inputs, messages, weights = without, plain, _scale(weights, value)
    # What is left may still scale what the sender offers, by a factor worked out in `message`.
    for offered in map(by_pair, _offers(sent)):
        if _is_alike_by_sender(offered, senders):
            if _is_multiple(messages, messages.new_ones(()), offered):
                return weights
            if (factor := _hidden_factor(messages, offered)) is not None:
                return _scale(weights, factor)
    if sent.gated:
        raise UnreadableError("it computes attention or gates inside `message`")
    others = {name: _moved_on(name, value, layer.node_dim) for name, value in inputs.items()}
    has_edge_data = any(_is_edge_data(*item, len(senders)) for item in inputs.items())
    if not (
        is_close(messages, send(others))
        and (has_edge_data or _is_alike_by_sender(messages, senders))
    ):
        raise UnreadableError("no weight for each edge rebuilds its messages from their senders")
    return weights


def is_close(found: Tensor, expected: Tensor) -> bool:
    """Whether two results of the same sums differ only by rounding."""
    if not (found.is_floating_point() and found.numel()):
        return torch.equal(found, expected.to(found.dtype))
    largest = float(found.detach().nan_to_num(0, 0, 0).abs().max())
    slack = torch.finfo(found.dtype).eps ** 0.5 * largest / 4
    return torch.allclose(found, expected.to(found.dtype), rtol=0, atol=slack, equal_nan=True)


def _could_weigh(name: str, value: object, messages: Tensor) -> bool:
    if name in _POSITIONS or not isinstance(value, Tensor) or not value.ndim:
        return False
    if name.endswith("_j") and value.shape == messages.shape:  # A state of width 1.
        return False
    per_pair = value.shape[:-1] if value.ndim > 1 and value.shape[-1] == 1 else value.shape
    return per_pair in (messages.shape[:1], messages.shape[:-1])


def _offers(sent: Sent) -> Iterator[Tensor]:
    """What may be the messages before they were weighed."""
    states = [value for name, value in sent.inputs.items() if name.endswith("_j")]
    # With one edge to each sender, a receiver's state would pass for the sender's offer.
    of_receivers = {id(value) for name, value in sent.inputs.items() if name.endswith("_i")}
    for value in [*states, *sent.factors]:
        fits = isinstance(value, Tensor) and value.shape == sent.messages.shape
        if fits and id(value) not in of_receivers:
            yield value


def _is_alike_by_sender(by_pair: Tensor, senders: Tensor) -> bool:
    """Whether all the edges of one sender hold the same vector."""
    one_edge = senders.new_zeros(int(senders.max()) + 1)
    one_edge[senders] = torch.arange(len(senders), device=senders.device)
    return is_close(by_pair, by_pair[one_edge[senders]])


def _moved_on(name: str, value: Any, axis: int) -> Any:
    """An argument of `message` as if each edge had the next edge's receiver."""
    if not (name.endswith("_i") and isinstance(value, Tensor)):
        return value
    return value.roll(1, axis if value.ndim > 1 else 0)


def _is_edge_data(name: str, value: object, pairs: int) -> bool:
    if name in _POSITIONS or name.endswith(("_i", "_j")) or not isinstance(value, Tensor):
        return False
    return pairs in value.shape and bool((value != 1).any())


def _hidden_factor(messages: Tensor, offered: Tensor) -> Tensor | None:
    """The number by which each offer was multiplied to give its message, if there is one."""
    if offered.ndim < 2 or offered.shape[-1] < 2:
        return None
    largest = offered.abs().argmax(dim=-1, keepdim=True)
    factor = (messages.gather(-1, largest) / offered.gather(-1, largest)).squeeze(-1)
    if not _is_multiple(messages, factor.nan_to_num(0, 0, 0), offered):
        return None
    if not factor.isfinite().all():
        raise UnreadableError("it weighs its messages inside `message`")
    return factor


def _scale(a: Tensor, b: Tensor) -> Tensor:
    """The product of two tensors whose leading axes match."""
    axes = max(a.ndim, b.ndim)
    return a[(..., *[None] * (axes - a.ndim))] * b[(..., *[None] * (axes - b.ndim))]


def _is_multiple(messages: Tensor, factor: Tensor, plain: Tensor) -> bool:
    """Whether `messages` = `factor` · `plain`, to rounding."""
    if not messages.is_floating_point():
        return torch.equal(messages, _scale(factor, plain))
    limits = torch.finfo(messages.dtype)
    rebuilt = _scale(factor, plain).to(messages.dtype)
    return torch.allclose(messages, rebuilt, rtol=8 * limits.eps, atol=limits.tiny, equal_nan=True)
