"""Ready-made relations: pair features f̂_vu that a layer's weights, messages and pair update share.

Examples:
    >>> from decurve.nn import preset
    >>> model = preset("grit", relation=Summed)
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from decurve.nn.autograd import TensorFunction
from decurve.nn.blocks import xavier
from decurve.nn.pairs import Pairs, fused
from decurve.nn.parts import Plan, Relation


class Structural(Relation):
    """GPNN-PE (Eq. 39): f̂ = ReLU(W f + b)."""

    feature_dependent = False

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.linear = xavier(plan.pair, plan.width)

    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        return torch.relu_(self.linear(f))


class Modulated(Relation):
    """GRIT (Eq. 38): f̂ = ReLU(ρ((q_v + k_u) ⊙ (W_w f + b_w)) + W_b f + b_b).

    ρ(s) = sign(s) √|s| is the signed square root.
    """

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.query = xavier(plan.inputs, plan.width)
        self.key = xavier(plan.inputs, plan.width, bias=False)
        self.gain = xavier(plan.pair, plan.width)
        self.offset = xavier(plan.pair, plan.width)

    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        q, k, gain, offset = self.query(h), self.key(h), self.gain(f), self.offset(f)
        if fused.can_read(q, gain) and pairs.indexes(h, f):
            return fused.Modulate.apply(pairs.index, q, k, gain, offset)
        return _AddSignedRoot.apply(offset, pairs.add(q, k), gain).relu_()


class _AddSignedRoot(TensorFunction):
    """total += ρ(a ⊙ b), where ρ(s) = sign(s) √|s| and ρ′(0) = 0.

    With r = 1 / √|s|, one root serves both passes: ρ(s) = s r and ρ′(s) = r / 2.
    """

    @staticmethod
    def forward(ctx: Any, total: Tensor, a: Tensor, b: Tensor) -> Tensor:
        r = (a * b).abs_().rsqrt_().nan_to_num_(nan=torch.nan, posinf=0)
        ar = a * r
        ctx.save_for_backward(ar, r.mul_(b))
        ctx.mark_dirty(total)
        return total.addcmul_(ar, b)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        ar, br = ctx.saved_tensors
        zero = grad.new_zeros(())
        return grad, zero.addcmul(grad, br, value=0.5), zero.addcmul(grad, ar, value=0.5)


def grit_relation(plan: Plan) -> Relation:
    """GRIT's relation, or GPNN-PE's where the weights may not depend on node features."""
    return Modulated(plan) if plan.feature_dependent else Structural(plan)


class Summed(Relation):
    """GatedGCN: f̂ = A h_v + B h_u + C f + b. Without feature dependence, C f + b."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.feature_dependent = plan.feature_dependent
        self.linear = nn.Linear(plan.pair, plan.width)
        if self.feature_dependent:
            self.receiving = nn.Linear(plan.inputs, plan.width, bias=False)
            self.sending = nn.Linear(plan.inputs, plan.width, bias=False)

    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        own: Tensor = self.linear(f)
        if not self.feature_dependent:
            return own
        return own + pairs.add(self.receiving(h), self.sending(h))
