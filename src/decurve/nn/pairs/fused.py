"""Steps of attention on a CPU, each in one pass over the pairs where torch would take several.

The kernels check no index and no shape: callers do.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from decurve.kernels.attention import heads, modulation
from decurve.nn.autograd import TensorFunction

# The kernels hold a row as one vector, and longer ones take too long to compile.
WIDEST_ROW = 512


def can_read(*tensors: Tensor) -> bool:
    """Whether the kernels can read these tensors."""
    return not torch.compiler.is_compiling() and all(
        tensor.is_cpu and tensor.dtype == torch.float32 for tensor in tensors
    )


def can_weigh(weights: Tensor, values: Tensor) -> bool:
    """Whether the kernels can weigh `values` (rows, heads, c) by `weights` (pairs, heads)."""
    return (
        can_read(weights, values)
        and weights.shape[1] == values.shape[1]
        and 0 < values.shape[1:].numel() <= WIDEST_ROW
    )


def weighted_sum(node: Tensor, row: Tensor, weights: Tensor, values: Tensor, nodes: int) -> Tensor:
    """Add weights[p] · values[row[p]] to row node[p] of the result, for every pair p."""
    sums = values.new_zeros(nodes, *values.shape[1:])
    _by_head(heads.add_weighted, values, node, row, weights, values, sums)
    return sums


def gradients(
    node: Tensor, row: Tensor, weights: Tensor, values: Tensor, d_sums: Tensor
) -> tuple[Tensor, Tensor]:
    """Gradients of `weighted_sum` with respect to its weights and its values."""
    found = weights.new_empty(weights.shape), values.new_zeros(values.shape)
    _by_head(heads.add_weighted_gradients, values, node, row, weights, values, d_sums, *found)
    return found


class HeadDot(TensorFunction):
    """The dot product of each row (heads, c) with one vector for each head, as (rows, heads)."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, vectors: Tensor) -> Tensor:
        ctx.save_for_backward(values, vectors)
        dots = values.new_empty(values.shape[:2])
        _by_head(heads.head_dots, values, values, vectors, dots)
        return dots

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        values, vectors = ctx.saved_tensors
        if torch.is_grad_enabled():
            return grad[:, :, None] * vectors, (grad[:, :, None] * values).sum(0)
        found = values.new_zeros(values.shape), vectors.new_zeros(vectors.shape)
        _by_head(heads.head_dots_gradients, values, values, vectors, grad, *found)
        return found


class Modulate(TensorFunction):
    """offset ← ReLU(ρ((q_v + k_u) ⊙ gain) + offset), for the (2, pairs) `index` of v and u."""

    @staticmethod
    def forward(
        ctx: Any, index: Tensor, queries: Tensor, keys: Tensor, gain: Tensor, offset: Tensor
    ) -> Tensor:
        no_biases = gain.new_zeros(2, gain.shape[1])
        modulation.modulate(*as_arrays(*index, queries, keys, gain, no_biases, offset))
        ctx.mark_dirty(offset)
        ctx.save_for_backward(index, queries, keys, gain, offset)
        return offset

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        index, queries, keys, gain, related = ctx.saved_tensors
        d_offset = grad * (related > 0)
        found = [each.new_zeros(each.shape) for each in (queries, keys, gain)]
        no_biases, unused = gain.new_zeros(2, gain.shape[1]), gain.new_zeros(gain.shape[1])
        given = *index, queries, keys, gain, no_biases, d_offset
        modulation.root_gradients(*as_arrays(*given, *found, unused))
        return None, *found, d_offset


def as_arrays(*tensors: Tensor) -> Any:
    """The tensors as contiguous arrays. Those that are contiguous already share their memory."""
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def head_layout(values: Tensor) -> heads.HeadLayout:
    """The last two sizes of `values`, (…, heads, c), in the form that the kernels take."""
    return (True,) * values.shape[-2], (True,) * values.shape[-1]


def _by_head(kernel: Callable[..., None], like: Tensor, *tensors: Tensor) -> None:
    """Run a kernel of `heads` on the tensors, whose rows of values are laid out as in `like`."""
    kernel(*as_arrays(*tensors), head_layout(like))
