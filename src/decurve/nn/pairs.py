"""The pairs that a layer propagates over, and the sums that parts take along them."""

from functools import cached_property

from torch import Tensor
from torch_geometric.utils import softmax

from decurve.nn.graphs import Graphs, look_up


class Pairs:
    """A packed list of (receiver v, sender u) pairs of a batch.

    `index` is (2, pairs), and `features` (pairs, k) are the adjacency function's f_vu. Parts that
    use these methods run unchanged on edges and on all pairs, where `AllPairs` speeds them up.
    """

    def __init__(self, graphs: Graphs, index: Tensor, features: Tensor) -> None:
        self.graphs = graphs
        self.index = index
        self.features = features
        self.receiver, self.sender = index

    def __len__(self) -> int:
        return len(self.receiver)

    @cached_property
    def is_edge(self) -> Tensor:
        """(pairs,): whether the input graph has an edge u → v."""
        return self.from_edges(self.graphs.weight[:, None])[:, 0] > 0

    def from_edges(self, values: Tensor) -> Tensor:
        """(edges, c) → (pairs, c): each edge's values at its pair, and zero at other pairs."""
        return look_up(self.graphs.index, values, self.index, self.graphs.num_nodes)

    def at_receiver(self, values: Tensor) -> Tensor:
        """(nodes, …) → (pairs, …): x_v."""
        return values.index_select(0, self.receiver)

    def at_sender(self, values: Tensor) -> Tensor:
        """(nodes, …) → (pairs, …): x_u."""
        return values.index_select(0, self.sender)

    def add(self, receiving: Tensor, sending: Tensor) -> Tensor:
        """Two (nodes, c) → (pairs, c): a_v + b_u."""
        return self.at_receiver(receiving).add_(self.at_sender(sending))

    def dot(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Two (nodes, heads, c) → (pairs, heads): q_v · k_u."""
        return (self.at_receiver(queries) * self.at_sender(keys)).sum(-1)

    def sum(self, values: Tensor) -> Tensor:
        """(pairs, …) → (nodes, …): Σ_u x_vu."""
        total = values.new_zeros(self.graphs.num_nodes, *values.shape[1:])
        return total.index_add_(0, self.receiver, values)

    def normalise(self, weights: Tensor) -> Tensor:
        """(pairs, heads): ω_vu / Σ_u ω_vu, for ω ≥ 0. A row of zeros stays so."""
        total = self.sum(weights)
        return weights / self.at_receiver(total.masked_fill(total == 0, 1))

    def softmax(self, logits: Tensor) -> Tensor:
        """(pairs, heads): the softmax over each receiver's senders."""
        weights: Tensor = softmax(logits, self.receiver, num_nodes=self.graphs.num_nodes)
        return weights

    def aggregate(self, weights: Tensor, values: Tensor) -> Tensor:
        """Σ_u ω_vu x_u: (pairs, heads) and (nodes, heads or 1, c) → (nodes, heads, c)."""
        return self.aggregate_pairs(weights, self.at_sender(values))

    def aggregate_pairs(self, weights: Tensor, values: Tensor) -> Tensor:
        """Σ_u ω_vu x_vu: (pairs, heads) and (pairs, heads or 1, c) → (nodes, heads, c)."""
        return self.sum(weights[:, :, None] * values)
