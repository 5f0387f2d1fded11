"""The point in a model at which its propagation weights can be seen."""

from torch import Tensor, nn


class Tap(nn.Module):
    """An identity on a layer's weights, which `decurve.capture` reads. Call it before dropout.

    Dense: `weights` is (graphs, heads, n, n), (graphs, n, n) or (n, n), with the receiver as the
    row; `mask` (graphs, n) is True on real nodes.
    Sparse: `weights` is (pairs, heads) or (pairs,); `receiver` and `sender` (pairs,) number the
    nodes of the whole batch, and `batch` (nodes,) gives each node's graph.
    `states`, (graphs, n, d) or (nodes, d), are the node states that enter the layer.
    """

    def forward(
        self,
        weights: Tensor,
        *,
        receiver: Tensor | None = None,
        sender: Tensor | None = None,
        batch: Tensor | None = None,
        mask: Tensor | None = None,
        states: Tensor | None = None,
    ) -> Tensor:
        return weights
