"""`Pairs`: a list of the pairs that a layer propagates over, with sums and softmax along it."""

from copy import copy
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor

from decurve.nn.autograd import TensorFunction
from decurve.nn.batch.graphs import Graphs
from decurve.nn.batch.indexing import matches, moved_rows, sent
from decurve.nn.pairs.gather_and_sum import End


class Pairs:
    """The (receiver v, sender u) pairs of a batch, as one list without padding.

    Parts that use these methods run unchanged on edges and on all pairs.

    Attributes:
        graphs: The batch.
        index: (2, pairs), which is `receiver` above `sender`.
        features: (pairs, k), the adjacency function's f_vu.

    Examples:
        >>> from torch_geometric.data import Data
        >>> graphs = Graphs.of(Data(edge_index=torch.tensor([[0, 2], [1, 1]]), num_nodes=3))
        >>> pairs = Pairs(graphs, graphs.index, graphs.weight[:, None])
        >>> pairs.sum(pairs.at_sender(torch.tensor([[1.0], [10.0], [100.0]]))).flatten()
        tensor([  0., 101.,   0.])
    """

    def __init__(self, graphs: Graphs, index: Tensor, features: Tensor) -> None:
        self._origin: Self | None = None
        self._hold(graphs, index, features)

    def _hold(self, graphs: Graphs, index: Tensor, features: Tensor) -> None:
        self.graphs, self.index, self.features = graphs, index, features
        self.receiver, self.sender = index
        self._receiving = End(self.receiver, self.sender, graphs.num_nodes, graphs.num_nodes)
        self._sending = self._receiving.opposite()

    def __len__(self) -> int:
        return len(self.receiver)

    def to(self, device: torch.device) -> Self:
        """The same pairs on `device`, sent without waiting for it."""
        if device == self.index.device:
            return self
        moved = copy(self)
        moved._origin = self
        moved._hold(self.graphs.to(device), sent(self.index, device), sent(self.features, device))
        return moved

    @property
    def origin(self) -> Self:
        """These pairs on the batch's own device, where their values can be read without a wait."""
        return self if self._origin is None else self._origin

    def receive(self, values: Tensor) -> Tensor:
        """`values` from the `origin`, on the device of these pairs."""
        return sent(values, self.index.device)

    @cached_property
    def edge_places(self) -> Tensor:
        """(2, found): the number of each edge that is among the pairs, and that of its pair."""
        return self.receive(self.origin._find_edges())

    def _find_edges(self) -> Tensor:
        return matches(self.graphs.index, self.index, self.graphs.num_nodes)

    @cached_property
    def is_edge(self) -> Tensor:
        """Whether the input graph has an edge u → v, as (pairs,)."""
        return self.from_edges(self.graphs.weight[:, None])[:, 0] > 0

    def indexes(self, of_nodes: Tensor, of_pairs: Tensor) -> bool:
        """Whether these have a row for every node and every pair, as unchecked kernels need."""
        return self._receiving.indexes(of_pairs, of_nodes, of_nodes=True)

    def from_edges(self, values: Tensor) -> Tensor:
        """Put `values` (edges, c) at their edges' pairs, with zeros at other pairs: (pairs, c)."""
        return moved_rows(values, self.edge_places, len(self))

    def at_receiver(self, values: Tensor) -> Tensor:
        """Copy each receiver's value x_v to its pairs, from (nodes, …) to (pairs, …)."""
        return self._receiving.gather(values)

    def at_sender(self, values: Tensor) -> Tensor:
        """Copy each sender's value x_u to its pairs, from (nodes, …) to (pairs, …)."""
        return self._sending.gather(values)

    def add(self, receiving: Tensor, sending: Tensor) -> Tensor:
        """The sums a_v + b_u, as (pairs, c), of two tensors (nodes, c)."""
        return self.at_receiver(receiving).add_(self.at_sender(sending))

    def dot(self, queries: Tensor, keys: Tensor) -> Tensor:
        """The products q_v · k_u, as (pairs, heads), of two tensors (nodes, heads, c)."""
        return (self.at_receiver(queries) * self.at_sender(keys)).sum(-1)

    def sum(self, values: Tensor) -> Tensor:
        """Add up each receiver's pairs, Σ_u x_vu, from (pairs, …) to (nodes, …)."""
        return self._receiving.sum(values)

    def normalise(self, weights: Tensor) -> Tensor:
        """Divide weights ≥ 0, (pairs, heads), by their receiver's sum, unless that is 0."""
        total = self.sum(weights)
        return weights / self.at_receiver(total.masked_fill(total == 0, 1))

    def softmax(self, logits: Tensor) -> Tensor:
        """The softmax of `logits` (pairs, heads) over each receiver's senders."""
        return _Softmax.apply(logits.contiguous(), self)

    def aggregate(self, weights: Tensor, values: Tensor) -> Tensor:
        """Σ_u ω_vu x_u as (nodes, heads, c), for ω (pairs, heads) and x (nodes, heads or 1, c)."""
        # A single head stays fused even with one channel, since a plain sum sorts the pairs.
        if values.shape[2] == 1 and weights.shape[1] > 1:
            return self.aggregate_pairs(weights, self.at_sender(values))
        return self._receiving.weighted_sum(weights, values, self._sending)

    def aggregate_pairs(self, weights: Tensor, values: Tensor) -> Tensor:
        """Σ_u ω_vu x_vu as (nodes, heads, c), for ω (pairs, heads) and x (pairs, heads or 1, c)."""
        if values.shape[2] == 1:
            # With a head per channel, as in GatedGCN, there is nothing to gain by fusing.
            return self.sum(weights[:, :, None] * values)
        return self._receiving.weighted_sum(weights, values)

    def _softmax(self, logits: Tensor) -> Tensor:
        largest = logits.new_full((self.graphs.num_nodes, logits.shape[1]), -torch.inf)
        largest.scatter_reduce_(0, self.receiver[:, None].expand_as(logits), logits, "amax")
        scores = (logits - self.at_receiver(largest)).exp_()
        return scores.div_(self.at_receiver(self.sum(scores)))


class _Softmax(TensorFunction):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, pairs: Pairs) -> Tensor:
        ctx.pairs = pairs
        weights = pairs._softmax(logits)
        ctx.save_for_backward(weights)
        return weights

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (weights,) = ctx.saved_tensors
        scaled = weights * grad
        return scaled.addcmul(weights, ctx.pairs.at_receiver(ctx.pairs.sum(scaled)), value=-1), None
