"""From attention as a model holds it to propagation graphs: its axes, its masks and its padding."""

from typing import NamedTuple

import torch
from torch import Tensor

from decurve.probe.readers.huggingface import ModelTokens
from decurve.probe.recorder import Call
from decurve.probe.unbatching import NotAGraphError, Reading
from decurve.tap import Tapped

CROSS = "cross-attention is not a graph: its queries and keys are different nodes"
# An additive mask this low leaves a weight of exactly zero. It is BERT's, the highest in use.
_BLOCKED = -1e4
# Swin masks with −100 beside a learned bias, which leaves weights near 1e-44 where there is no arc.
FAINTLY_BLOCKED, _FAINT_WEIGHT = -80.0, 1e-20


class Attention(NamedTuple):
    """One use of attention.

    Attributes:
        weights: (..., n, n), with the receiver as the row.
        values: (..., n, d), the vectors that the weights average.
        allowed: the pairs that the mask allowed, in any shape that broadcasts to the weights.
        faint: the pairs that a mask of about −100 shut, likewise.
    """

    weights: Tensor
    values: Tensor | None = None
    allowed: Tensor | None = None
    faint: Tensor | None = None


def reading_of(attention: Attention, call: Call, nodes: ModelTokens) -> Reading:
    """The attention as (graphs, heads, n, n), with its padding and its nodes' names."""
    weights, values, allowed, faint = attention
    n, leading = weights.shape[-1], weights.shape[:-2]
    if faint is not None:
        weights = weights.masked_fill(faint & (weights.abs() < _FAINT_WEIGHT), 0)
    x = call.features
    x = x[None] if x is not None and x.ndim == 2 else x
    states = x if x is not None and x.ndim == 3 and x.shape[1] == n else None
    heads = leading[-1] if weights.ndim > 3 else 1
    if weights.ndim != 4 and states is not None and leading.numel() % len(states) == 0:
        heads = leading.numel() // len(states)  # They share an axis with the graphs, or have two.
    if allowed is not None:
        allowed = torch.atleast_2d(allowed)
        allowed = allowed.expand(*leading, -1, n).reshape(-1, heads, allowed.shape[-2], n)
    if values is not None and torch.broadcast_shapes(values.shape[:-2], leading) == leading:
        values = values.expand(*leading, n, -1).reshape(-1, heads, n, values.shape[-1])
    else:
        values = None
    weights = weights.reshape(-1, heads, n, n)
    real, labels = nodes.describe(len(weights), n)
    if real is None and allowed is not None:
        real = real_nodes(allowed, len(weights))
    states = states if states is not None and len(states) == len(weights) else None
    return Reading(Tapped(weights, mask=real, states=states, values=values), labels)


def require_square(queries: int, keys: int) -> None:
    if queries != keys:
        raise NotAGraphError(f"cross-attention is not a graph: {queries} queries, {keys} keys")


def allowed_by(mask: Tensor) -> Tensor:
    """Where attention may go, by a boolean or an additive mask."""
    return mask if mask.dtype == torch.bool else ~(mask <= _BLOCKED)


def real_nodes(allowed: Tensor, graphs: int) -> Tensor:
    """(graphs, n): false on padding, which is the keys that no query may see.

    A mask over pairs that is the same for the whole batch describes structure instead, and drops
    no node, whatever its shape.
    """
    allowed = allowed[(None,) * (4 - allowed.ndim)]
    seen = allowed.any(dim=(1, 2)).expand(graphs, -1)
    is_structure = (allowed == allowed[:1]).all() and (allowed != allowed[:, :, :1]).any()
    return torch.ones_like(seen) if is_structure else seen
