"""The softmax of clamped logits, which pairs with equal inputs share."""

from typing import Any

import torch
from torch import Tensor

from decurve.kernels.attention.softmax import normalise_scores, softmax_gradients
from decurve.nn.autograd import TensorFunction
from decurve.nn.pairs.fused import as_arrays
from decurve.nn.pairs.gather_and_sum import End


class SharedSoftmax(TensorFunction):
    """Logits (rows, heads) give weights (pairs, heads), where `receivers.far` is each pair's row.

    The logits must be small enough for their exponentials to need no shift.
    """

    @staticmethod
    def forward(ctx: Any, logits: Tensor, receivers: End) -> Tensor:
        heads = logits.shape[1]
        totals = logits.new_zeros(receivers.num_nodes, heads)
        weights = logits.new_empty(len(receivers.node), heads)
        normalise_scores(*as_arrays(receivers.node, receivers.far, logits.exp(), totals, weights))
        ctx.receivers = receivers
        ctx.save_for_backward(weights)
        return weights

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (weights,), end = ctx.saved_tensors, ctx.receivers
        if torch.is_grad_enabled():
            return end.opposite().sum(weights * (grad - end.gather(end.sum(weights * grad)))), None
        totals, d_logits = (grad.new_zeros(n, grad.shape[1]) for n in (end.num_nodes, end.num_far))
        softmax_gradients(*as_arrays(end.node, end.far, weights, grad, totals, d_logits))
        return d_logits, None
