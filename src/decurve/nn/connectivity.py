"""Ready-made connectivity functions, each of which gives one weight ω_vu per pair and head.

Each is built from a `Plan`, so pass the class itself to `GPNN`.

Examples:
    >>> from decurve.nn import GPNN
    >>> model = GPNN(adjacency="spd", connectivity=PairAttention, heads=4)
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import hardtanh, leaky_relu

from decurve.errors import DecurveError
from decurve.nn.blocks import xavier
from decurve.nn.pairs import Pairs, fused
from decurve.nn.parts import Connectivity, Plan
from decurve.phrases import counted

LOGIT_LIMIT = 5.0


def require_channels(part: Connectivity, plan: Plan, least: int) -> None:
    """Refuse an adjacency function that gives `part` fewer than `least` pair features."""
    if plan.channels < least:
        raise DecurveError(
            f"The connectivity {type(part).__name__} needs an adjacency function with at least "
            f"{counted(least, 'pair feature')}; this one has {plan.channels}."
        )


class Given(Connectivity):
    """ω = f: each channel of the adjacency function is one head (Eq. 27, 29 to 31, 35)."""

    feature_dependent = False

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        require_channels(self, plan, 1)
        self.heads = plan.channels

    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        return pairs.features


class Uniform(Connectivity):
    """ω_vu = 1 / the number of v's senders, so the message is their mean."""

    feature_dependent = False

    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        return pairs.normalise(h.new_ones(len(pairs), self.heads))


class Gaussian(Connectivity):
    """MoNet (Eq. 28): ω = f₀ exp(−½ (ũ − μ)ᵀ Σ⁻¹ (ũ − μ)), with a diagonal Σ for each head.

    f₀ is the first pair feature, and the coordinates ũ are an affine map of the others.

    Args:
        plan: The layer's sizes.
        dimensions: The number of coordinates in ũ.
    """

    feature_dependent = False

    def __init__(self, plan: Plan, dimensions: int = 2) -> None:
        super().__init__(plan)
        require_channels(self, plan, 2)
        self.coordinates = nn.Linear(plan.channels - 1, dimensions)
        self.mean = nn.Parameter(0.1 * torch.randn(plan.heads, dimensions))
        self.inverse_deviation = nn.Parameter(1 + 0.1 * torch.randn(plan.heads, dimensions))

    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        offset = self.coordinates(pairs.features[:, 1:])[:, None] - self.mean
        return pairs.features[:, :1] * torch.exp(
            -0.5 * (offset * self.inverse_deviation).square().sum(-1)
        )


class GrowingMixture(Connectivity):
    """DRew (Eq. 34): ω = Σ_k θ_k f_k, over one more channel in each layer."""

    feature_dependent = False

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        require_channels(self, plan, 1)
        reach = min(plan.layer + 1, plan.channels)
        self.theta = nn.Parameter(torch.full((reach, plan.heads), 1 / reach))

    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        return pairs.features[:, : len(self.theta)] @ self.theta


class Additive(Connectivity):
    """GAT (Eq. 32): ω = softmax_u LeakyReLU(a · h_v + b · h_u), within each head's share of h.

    GAT's W is the layer's `prepare`, since its message uses the same map.
    """

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        shape = (plan.heads, plan.head_width)
        self.receiving = nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape)))
        self.sending = nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape)))

    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        logits = pairs.add(head_dot(h, self.receiving), head_dot(h, self.sending))
        return pairs.softmax(leaky_relu(logits, 0.2))


class Gates(Connectivity):
    """GatedGCN (Eq. 33): ω = σ(f_vu) / Σ_u σ(f_vu), with one head for each channel of f."""

    feature_dependent = False

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.heads = plan.pair

    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        gates = f.sigmoid()
        return gates / pairs.at_receiver(pairs.sum(gates) + 1e-6)


class DotProduct(Connectivity):
    """A transformer's attention (Eq. 37): ω = softmax_u(q_v · k_u / √c), with c channels a head.

    Args:
        plan: The layer's sizes.
        biased: Whether f, which then has one channel for each head, is added to the logits. If
            the plan also forbids feature dependence, the logits are f alone.
    """

    def __init__(self, plan: Plan, biased: bool = False) -> None:
        super().__init__(plan)
        self.biased = biased
        self.feature_dependent = plan.feature_dependent or not biased
        if self.feature_dependent:
            self.scale = plan.head_width**-0.5
            self.query = xavier(plan.inputs, plan.width)
            self.key = xavier(plan.inputs, plan.width)

    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        if not self.feature_dependent:
            return pairs.softmax(f)
        logits = self.logits(h, pairs)
        return pairs.softmax(logits + f if self.biased else logits)

    def logits(self, h: Tensor, pairs: Pairs) -> Tensor:
        """q_v · k_u / √c, as (pairs, heads)."""
        shape = (len(h), self.heads, -1)
        return pairs.dot(self.query(h).view(shape) * self.scale, self.key(h).view(shape))


class PairAttention(Connectivity):
    """GRIT and GPNN-PE (Eq. 38, 39): ω = softmax_u clamp(a · f_vu, ±5), in each head's share."""

    feature_dependent = False

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.score = nn.Parameter(nn.init.xavier_normal_(torch.empty(plan.heads, plan.head_width)))

    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        return pairs.softmax(hardtanh(head_dot(f, self.score), -LOGIT_LIMIT, LOGIT_LIMIT))


def head_dot(values: Tensor, vectors: Tensor) -> Tensor:
    """Dot each head's share of `values` (rows, heads · c) with its vector: (rows, heads)."""
    by_head = values.unflatten(1, vectors.shape)
    if fused.can_weigh(vectors.T, by_head):
        return fused.HeadDot.apply(by_head, vectors)
    # One block-diagonal product: with few rows, it is several times quicker than with few columns.
    return (torch.diag_embed(vectors.T).permute(1, 2, 0).flatten(1) @ values.T).T.contiguous()
