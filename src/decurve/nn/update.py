"""Ready-made updates, h_v ← U(h_v, m_v).

`Dropped`, `Residual` and `AddNorm` wrap another update, which they take as `inner`. BN is batch
normalisation, and LN is layer normalisation.

Examples:
    >>> from functools import partial
    >>> from decurve.nn import preset
    >>> model = preset("gin", update=partial(AddNorm, inner=Gin))
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from decurve.nn.blocks import BatchNorm, Dropout, mlp
from decurve.nn.parts import Plan, Update


class Replace(Update):
    """h ← m."""

    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        return m


class Biased(Update):
    """h ← m + b."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.bias = nn.Parameter(torch.zeros(plan.width))

    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        return m + self.bias


class Projected(Update):
    """h ← W m + b."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.linear = nn.Linear(plan.message, plan.width)

    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        projected: Tensor = self.linear(m)
        return projected


class SelfLinear(Update):
    """h ← W h + b + m (Eq. 30)."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.linear = nn.Linear(plan.inputs, plan.width)

    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        return m.add(self.linear(h))


class SelfScaled(Update):
    """h ← θ₀ h + m (Eq. 34)."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.theta = nn.Parameter(torch.ones(()))

    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        return self.theta * h + m


class Gin(Update):
    """GIN: h ← MLP((1 + ε) h + m).

    Args:
        plan: The layer's sizes.
        learn_epsilon: Whether ε is learned. If not, it is zero.
        network: Builds the MLP from its three widths.
    """

    def __init__(
        self, plan: Plan, learn_epsilon: bool = True, network: Callable[..., nn.Module] = mlp
    ) -> None:
        super().__init__(plan)
        self.epsilon = nn.Parameter(torch.zeros(())) if learn_epsilon else None
        self.mlp = network(plan.inputs, plan.width, plan.width)

    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        total = h + m if self.epsilon is None else m.addcmul(h, 1 + self.epsilon)
        updated: Tensor = self.mlp(total)
        return updated


class Dropped(Update):
    """h ← dropout(inner(h, m))."""

    def __init__(self, plan: Plan, inner: Callable[[Plan], Update] = Projected) -> None:
        super().__init__(plan)
        self.inner = inner(plan)
        self.dropout = Dropout(plan.dropout)

    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        updated: Tensor = self.dropout(self.inner(h, m))
        return updated


class Residual(Dropped):
    """h ← h + dropout(ReLU(BN(inner(h, m)))), which surrounds most message-passing layers."""

    def __init__(self, plan: Plan, inner: Callable[[Plan], Update] = Biased) -> None:
        super().__init__(plan, inner)
        self.norm = BatchNorm(plan.width)

    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        return h.add(self.dropout(self.norm(self.inner(h, m)).relu_()))


class AddNorm(Dropped):
    """h ← BN(h + dropout(inner(h, m)))."""

    def __init__(self, plan: Plan, inner: Callable[[Plan], Update] = Projected) -> None:
        super().__init__(plan, inner)
        self.norm = BatchNorm(plan.width)

    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        change = super().forward(h, m)
        # Nothing else holds a projection's result, and on pairs a new tensor is costly.
        reusable = type(self.inner) is Projected and change.dtype == h.dtype
        updated: Tensor = self.norm(change.add_(h) if reusable else change + h)
        return updated


class FeedForward(nn.Module):
    """h ← BN(h + FFN(h)), where the feed-forward network FFN is twice as wide inside."""

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.mlp = mlp(plan.width, 2 * plan.width, plan.width)
        self.norm = BatchNorm(plan.width)
        self.dropout = Dropout(plan.dropout)

    def forward(self, h: Tensor) -> Tensor:
        updated: Tensor = self.norm(h + self.dropout(self.mlp(h)))
        return updated


class Transformer(Update):
    """h ← BN(h + W_O m + b), then BN(h + FFN(h))."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.attend = AddNorm(plan)
        self.feed_forward = FeedForward(plan)

    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        updated: Tensor = self.feed_forward(self.attend(h, m))
        return updated


class PreNormTransformer(Update):
    """h ← h + W_O m + b, then h + FFN(LN(h)), with GELU. The first LN is the layer's `prepare`."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        width = plan.width
        self.output = nn.Linear(plan.message, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
        )
        self.dropout = Dropout(plan.dropout)

    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        h = h + self.dropout(self.output(m))
        updated: Tensor = h + self.dropout(self.mlp(h))
        return updated
