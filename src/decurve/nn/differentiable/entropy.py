"""A penalty that keeps the entropy of a model's attention near a given level."""

from math import inf

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import huber_loss

from decurve.errors import DecurveError
from decurve.nn.blocks import widened
from decurve.nn.differentiable.penalty import Arcs, Regularizer


class EntropyRegularizer(Regularizer):
    """A penalty on attention: the mean Huber loss of H − `target`, over layers and heads.

    H is the mean over a head's receivers of −Σ p ln p, where p is a receiver's weights over their
    sum. Beside a `CurvatureRegularizer`, it keeps that one from working through sharpness alone.
    Call it on attention weights (..., n, n), or let it watch a model.

    Args:
        target: The entropy to draw each head toward, in nats. Even attention on n nodes has ln n.

    Examples:
        >>> round(float(EntropyRegularizer(0.5)(torch.eye(3))), 4)
        0.125
    """

    def __init__(self, target: float) -> None:
        if not (isinstance(target, float | int | np.number) and 0 <= target < inf):
            raise DecurveError(f"The target must be an entropy, at least 0, not {target!r}.")
        super().__init__()
        self.target = target

    def _penalty(self, layers: list[Arcs]) -> Tensor:
        entropies = torch.cat([_entropies(layer) for layer in layers])
        return huber_loss(entropies, torch.full_like(entropies, self.target))


def _entropies(layer: Arcs) -> Tensor:
    """Each head's mean over the receivers that have any weight, as (heads,)."""
    weights = widened(layer.weights).abs()
    receivers, row = layer.receiver.unique(return_inverse=True)
    totals = weights.new_zeros(len(receivers), weights.shape[1]).index_add(0, row, weights)
    chances = weights / totals.masked_fill(totals == 0, 1).index_select(0, row)
    # 0 ln 0 is 0, and its gradient must be finite too.
    terms = chances * chances.clamp(min=torch.finfo(chances.dtype).tiny).log()
    return -terms.sum(0) / totals.count_nonzero(0).clamp(min=1)
