"""Gathering node values onto pairs and summing them back, without scatter.

Each is the other's gradient. Sums run over a sorted list with `embedding_bag`, a fused gather,
scale and add that is quick, and deterministic, on every device. Weighted sums take a `fused`
kernel instead, where one suits.
"""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from decurve.nn.autograd import TensorFunction
from decurve.nn.pairs import fused


class End:
    """One end of a list of pairs.

    `node` (pairs,) numbers each pair's end on this side, out of `num_nodes`, and `far` its end on
    the other side, out of `num_far`. These are the receivers and the senders, in either order.
    """

    def __init__(self, node: Tensor, far: Tensor, num_nodes: int, num_far: int) -> None:
        self.node, self.far, self.num_nodes, self.num_far = node, far, num_nodes, num_far
        self._tables: dict[tuple[str, int, int], Tensor] = {}

    def opposite(self) -> "End":
        """The other end of the same pairs."""
        return End(self.far, self.node, self.num_far, self.num_nodes)

    @cached_property
    def order(self) -> Tensor:
        """The pairs, sorted by this end."""
        return self.node.argsort(stable=True)

    @cached_property
    def offsets(self) -> Tensor:
        """Where each node's pairs begin in `order`."""
        nodes = torch.arange(self.num_nodes, device=self.node.device)
        return torch.searchsorted(self.node.index_select(0, self.order), nodes)

    @cached_property
    def far_in_order(self) -> Tensor:
        """The other end of each pair, in `order`."""
        return self.far.index_select(0, self.order)

    def gather(self, values: Tensor) -> Tensor:
        """Copy each node's value to its pairs, from (nodes, …) to (pairs, …)."""
        return _Gather.apply(values, self)

    def sum(self, values: Tensor) -> Tensor:
        """Add up each node's pairs, from (pairs, …) to (nodes, …)."""
        total = _Sum.apply(values.reshape(len(values), values.shape[1:].numel()), self)
        return total.view(self.num_nodes, *values.shape[1:])

    def weighted_sum(
        self, weights: Tensor, values: Tensor, opposite: "End | None" = None
    ) -> Tensor:
        """Σ ω x at each node, (nodes, heads, c), for ω (pairs, heads) and x (rows, heads or 1, c).

        x has a row for each pair or, if `opposite` is given, for each node at that end. In that
        case nothing of size (pairs, c) is kept for the backward pass.
        """
        if not torch.is_grad_enabled():
            return self._weighted_sum(weights, values, opposite is not None)
        return _WeightedSum.apply(weights, values, self, opposite)

    def indexes(self, of_pairs: Tensor, values: Tensor, of_nodes: bool) -> bool:
        """Whether every index lies inside these tensors, since the fused kernels do not check.

        `values` must have a row for each far node if `of_nodes`, and else one for each pair.
        """
        lengths = len(self.node), self.num_far if of_nodes else len(self.node)
        return (len(of_pairs), len(values)) == lengths and self._in_range

    @cached_property
    def _in_range(self) -> bool:
        ends = (self.node, self.num_nodes), (self.far, self.num_far)
        return len(self.node) > 0 and all(
            0 <= end.min() <= end.max() < count for end, count in ends
        )

    def _fused_rows(self, weights: Tensor, values: Tensor, of_nodes: bool) -> Tensor | None:
        """Each pair's row of `values`, if the fused kernel applies."""
        if fused.can_weigh(weights, values) and self.indexes(weights, values, of_nodes):
            return self.far if of_nodes else torch.arange(len(self.node), device="cpu")
        return None

    def _weighted_sum(self, weights: Tensor, values: Tensor, of_nodes: bool) -> Tensor:
        if (rows := self._fused_rows(weights, values, of_nodes)) is not None:
            return fused.weighted_sum(self.node, rows, weights, values, self.num_nodes)
        heads, (_, shares, c) = weights.shape[1], values.shape
        places = self._per_head("order", heads, heads)
        scales = weights.detach().flatten().index_select(0, places).to(values.dtype)
        rows = self._per_head("far_in_order" if of_nodes else "order", heads, shares)
        offsets = self.offsets
        if heads > 1:
            offsets = (offsets + len(self.node) * self._heads(heads)).flatten()
        table = values.detach().flatten(0, 1).contiguous()
        sums = torch.embedding_bag(table, rows, offsets, per_sample_weights=scales)[0]
        return sums.as_strided((self.num_nodes, heads, c), (c, self.num_nodes * c, 1))

    def _per_head(self, name: str, heads: int, shares: int) -> Tensor:
        """Head by head, where the rows in the attribute `name` lie in a flat (rows, shares)."""
        rows: Tensor = getattr(self, name)
        if heads == 1:
            return rows
        if (key := (name, heads, shares)) not in self._tables:
            self._tables[key] = (rows * shares + self._heads(heads) % shares).flatten()
        return self._tables[key]

    def _heads(self, heads: int) -> Tensor:
        return torch.arange(heads, device=self.node.device)[:, None]


class _Gather(TensorFunction):
    @staticmethod
    def forward(ctx: Any, values: Tensor, end: End) -> Tensor:
        ctx.end = end
        return values.contiguous().index_select(0, end.node)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.end.sum(grad), None


class _Sum(TensorFunction):
    @staticmethod
    def forward(ctx: Any, values: Tensor, end: End) -> Tensor:
        ctx.end = end
        return torch.embedding_bag(values.detach().contiguous(), end.order, end.offsets)[0]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.end.gather(grad), None


class _WeightedSum(TensorFunction):
    @staticmethod
    def forward(
        ctx: Any, weights: Tensor, values: Tensor, end: End, opposite: End | None
    ) -> Tensor:
        ctx.ends = end, opposite
        ctx.save_for_backward(weights, values if weights.requires_grad else None)
        return end._weighted_sum(weights, values, opposite is not None)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None, None, None]:
        end, opposite = ctx.ends
        weights, values = ctx.saved_tensors
        if values is not None and not torch.is_grad_enabled():
            rows = end._fused_rows(weights, values, opposite is not None)
            if rows is not None:
                return *fused.gradients(end.node, rows, weights, values, grad), None, None
        d_weights = d_values = None
        if ctx.needs_input_grad[0]:
            products = end.gather(grad).mul_(
                values if opposite is None else opposite.gather(values)
            )
            # Several times quicker than summing over a short last axis.
            d_weights = products @ products.new_ones(products.shape[2])
            del products
        # Autograd adds these up over heads that share their values.
        if ctx.needs_input_grad[1] and opposite is None:
            d_values = end.gather(grad).mul_(weights[:, :, None])
        elif ctx.needs_input_grad[1]:
            d_values = opposite.weighted_sum(weights, grad, end)
        return d_weights, d_values, None, None
