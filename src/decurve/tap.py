"""`Tap`, the module through which a layer shows its propagation weights to a probe."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle


class Tapped(NamedTuple):
    """The arguments of one call of a `Tap`."""

    weights: Tensor
    receiver: Tensor | None = None
    sender: Tensor | None = None
    batch: Tensor | None = None
    mask: Tensor | None = None
    states: Tensor | None = None
    values: Tensor | None = None


class Tap(nn.Module):
    """Shows a layer's weights to `decurve.capture`, and returns them unchanged.

    Call it before dropout. It has no parameters, so existing checkpoints stay valid.

    Dense weights are (graphs, heads, n, n), (graphs, n, n) or (n, n), with the receiver as the
    row, and `mask` (graphs, n) is True on real nodes. Sparse weights are (pairs, heads) or
    (pairs,); `receiver` and `sender` (pairs,) then number the nodes of the whole batch, and
    `batch` (nodes,) gives each node's graph. `states`, (graphs, n, d) or (nodes, d), are the node
    states that enter the layer. `values` (graphs, heads, n, d) are the vectors that dense weights
    average, which causal attention needs for its curvature.

    Examples:
        >>> import torch, decurve
        >>> class Mixer(torch.nn.Module):
        ...     def __init__(self):
        ...         super().__init__()
        ...         self.tap = decurve.Tap()
        ...
        ...     def forward(self, x):
        ...         return self.tap(torch.exp(-torch.cdist(x, x))) @ x
        >>> decurve.capture(Mixer(), torch.randn(5, 3))
        [Propagation(layer='tap', graph=0, 1 heads, 5 nodes, dense)]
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
        values: Tensor | None = None,
    ) -> Tensor:
        return weights

    def watch(self, callback: Callable[[Tapped], object]) -> RemovableHandle:
        """Hand the arguments of every call to `callback`, until the handle is removed."""

        def hook(tap: nn.Module, args: Any, kwargs: dict[str, Any], output: Tensor) -> None:
            callback(Tapped(*args, **kwargs))

        return self.register_forward_hook(hook, with_kwargs=True)
