"""Gathering node values onto pairs and summing them back, without scatter.

Each is the other's gradient. Sums run over a sorted list with `embedding_bag`, a fused gather,
scale and add that is quick, and deterministic, on every device.
"""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from decurve.nn.autograd import Function
from decurve.nn.graphs import starts


class End:
    """One end of a list of pairs: `node` (pairs,) are the receivers and `far` the senders, or the
    other way round."""

    def __init__(self, node: Tensor, far: Tensor, num_nodes: int) -> None:
        self.node, self.far, self.num_nodes = node, far, num_nodes
        self._bags: dict[tuple[int, int], tuple[Tensor, Tensor, Tensor]] = {}

    @cached_property
    def order(self) -> Tensor:
        """The pairs, sorted by this end."""
        return self.node.argsort(stable=True)

    @cached_property
    def offsets(self) -> Tensor:
        return starts(self.node.bincount(minlength=self.num_nodes))

    def gather(self, values: Tensor) -> Tensor:
        """(nodes, …) → (pairs, …)."""
        return _Gather.apply(values, self)

    def sum(self, values: Tensor) -> Tensor:
        """(pairs, …) → (nodes, …)."""
        total: Tensor = _Sum.apply(values.reshape(len(values), values.shape[1:].numel()), self)
        return total.view(self.num_nodes, *values.shape[1:])

    def product(self, opposite: "End", weights: Tensor, values: Tensor) -> Tensor:
        """Σ ω x_far at each node: (pairs, heads) and (nodes, heads or 1, c) → (nodes, heads, c).

        Nothing of size (pairs, c) is kept for the backward pass.
        """
        if not torch.is_grad_enabled():
            return self.multiply(weights, values)
        return _Product.apply(weights, values, self, opposite)

    def multiply(self, weights: Tensor, values: Tensor) -> Tensor:
        """`product`, with no gradient."""
        heads, (nodes, shares, c) = weights.shape[1], values.shape
        places, rows, offsets = self._bags_of(heads, shares)
        table = values.detach().contiguous().view(nodes * shares, c)
        scales = weights.detach().take(places).to(table.dtype)
        sums = torch.embedding_bag(table, rows, offsets, per_sample_weights=scales)[0]
        return sums.as_strided((nodes, heads, c), (c, nodes * c, 1))

    def _bags_of(self, heads: int, shares: int) -> tuple[Tensor, Tensor, Tensor]:
        """For each head in turn: the places of the weights and of the values, and the offsets."""
        if (heads, shares) not in self._bags:
            places, rows, offsets = self.order, self.far.take(self.order), self.offsets
            if heads > 1:
                head = torch.arange(heads, device=places.device)[:, None]
                places = (places * heads + head).flatten()
                rows = (rows * shares + head % shares).flatten()
                offsets = (offsets + head * len(self.node)).flatten()
            self._bags[heads, shares] = places, rows, offsets
        return self._bags[heads, shares]


class _Gather(Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, end: End) -> Tensor:
        ctx.end = end
        return values.contiguous().index_select(0, end.node)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.end.sum(grad), None


class _Sum(Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, end: End) -> Tensor:
        ctx.end = end
        return torch.embedding_bag(values.detach().contiguous(), end.order, end.offsets)[0]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.end.gather(grad), None


class _Product(Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, values: Tensor, end: End, opposite: End) -> Tensor:
        ctx.ends = end, opposite
        ctx.save_for_backward(weights, values if weights.requires_grad else None)
        return end.multiply(weights, values)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None, None, None]:
        end, opposite = ctx.ends
        weights, values = ctx.saved_tensors
        d_weights = d_values = None
        if ctx.needs_input_grad[0]:
            products = end.gather(grad) * opposite.gather(values)
            d_weights = products @ products.new_ones(products.shape[2])
        if ctx.needs_input_grad[1]:
            # Autograd adds this up over the heads that share their values.
            d_values = opposite.product(end, weights, grad)
        return d_weights, d_values, None, None
