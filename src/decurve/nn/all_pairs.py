"""All pairs of a batch, packed without padding.

Graphs are listed by size, so the pairs of the g graphs with n nodes are one (g, n, n) block, and
sums along pairs are batched matrix products with no gather or scatter.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from decurve.nn.graphs import Graphs, ranges, starts
from decurve.nn.pairs import Pairs


class AllPairs(Pairs):
    """Every ordered pair within each graph. `features` come graph by graph and row by row."""

    def __init__(self, graphs: Graphs, features: Tensor) -> None:
        self.shapes = [(len(members), size) for size, members in graphs.by_size.items()]
        self._node_counts = [g * n for g, n in self.shapes]
        self._pair_counts = [g * n * n for g, n in self.shapes]
        listed = [graph for members in graphs.by_size.values() for graph in members]
        _, self.order = ranges(starts(graphs.size)[listed], graphs.size[listed])
        self.rank = self.order.argsort()
        by_graph = features.split([size * size for size in graphs.sizes])
        features = torch.cat([by_graph[graph] for graph in listed])
        super().__init__(graphs, graphs.all_pairs(self.order), features)

    def node_blocks(self, values: Tensor) -> Iterator[Tensor]:
        """(nodes, …), its rows in `order` → a (g, n, …) view per size."""
        for (g, n), block in zip(self.shapes, values.split(self._node_counts), strict=True):
            yield block.view(g, n, *values.shape[1:])

    def blocks(self, values: Tensor) -> Iterator[Tensor]:
        """(pairs, …) → a (g, n, n, …) view per size."""
        for (g, n), block in zip(self.shapes, values.split(self._pair_counts), strict=True):
            yield block.view(g, n, n, *values.shape[1:])

    def rows(self, values: Tensor) -> Iterator[Tensor]:
        """(pairs, c) → a (g·n, n, c) view per size."""
        for (g, n), block in zip(self.shapes, values.split(self._pair_counts), strict=True):
            yield block.view(g * n, n, values.shape[1])

    def matrices(self, weights: Tensor) -> Iterator[Tensor]:
        """(pairs, heads) → a (heads, g, n, n) view per size."""
        for (g, n), block in zip(self.shapes, weights.T.split(self._pair_counts, 1), strict=True):
            yield block.view(-1, g, n, n)

    def place(self, receiver: Tensor, sender: Tensor) -> Tensor:
        """Where these pairs stand in the list."""
        first = starts(self.graphs.size[self.graphs.batch[self.order]])
        return first[self.rank[receiver]] + self.graphs.position[sender]

    def from_edges(self, values: Tensor) -> Tensor:
        place = self.place(self.graphs.receiver, self.graphs.sender)
        return values.new_zeros(len(self), values.shape[1]).index_add_(0, place, values)

    def dot(self, queries: Tensor, keys: Tensor) -> Tensor:
        blocks = zip(self._by_head(queries), self._by_head(keys), strict=True)
        return torch.cat([(q @ k.mT).flatten(1) for q, k in blocks], 1).T

    def softmax(self, logits: Tensor) -> Tensor:
        return torch.cat([block.softmax(-1).flatten(1) for block in self.matrices(logits)], 1).T

    def aggregate(self, weights: Tensor, values: Tensor) -> Tensor:
        blocks = zip(self.matrices(weights.to(values.dtype)), self._by_head(values), strict=True)
        sums = torch.cat([(w @ v).flatten(1, 2) for w, v in blocks], 1)
        return sums.transpose(0, 1).index_select(0, self.rank)

    def aggregate_pairs(self, weights: Tensor, values: Tensor) -> Tensor:
        # Weighting every head's values by every head's weights is one matrix product per
        # receiver, and far quicker than broadcasting. The sums wanted are its diagonal.
        sums: Tensor = _RowProducts.apply(weights.to(values.dtype), values.flatten(1), self)
        if values.shape[1] > 1:
            sums = sums.unflatten(2, values.shape[1:]).diagonal(0, 1, 2).mT
        return sums.index_select(0, self.rank)

    def _by_head(self, values: Tensor) -> Iterator[Tensor]:
        """(nodes, heads, c) → (heads, g, n, c) per size."""
        listed = values.index_select(0, self.order).transpose(0, 1)
        for (g, n), block in zip(self.shapes, listed.split(self._node_counts, 1), strict=True):
            yield block.unflatten(1, (g, n))


class _RowProducts(torch.autograd.Function):
    """Σ_u ω_vu ⊗ x_vu: (pairs, heads) and (pairs, c) → (nodes in order, heads, c)."""

    @staticmethod
    def forward(ctx: Any, weights: Tensor, values: Tensor, pairs: AllPairs) -> Tensor:
        ctx.pairs = pairs
        ctx.save_for_backward(weights, values)
        sums = values.new_empty(len(pairs.order), weights.shape[1], values.shape[1])
        for w, x, out in zip(
            pairs.rows(weights), pairs.rows(values), pairs.node_blocks(sums), strict=True
        ):
            torch.bmm(w.mT, x, out=out.flatten(0, 1))
        return sums

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        pairs: AllPairs = ctx.pairs
        weights, values = ctx.saved_tensors
        d_weights, d_values = weights.new_empty(weights.shape), values.new_empty(values.shape)
        rows = map(pairs.rows, (weights, values, d_weights, d_values))
        for g, w, x, d_w, d_x in zip(pairs.node_blocks(grad.contiguous()), *rows, strict=True):
            g = g.flatten(0, 1)
            torch.bmm(x, g.mT, out=d_w)
            torch.bmm(w, g, out=d_x)
        return d_weights, d_values, None
