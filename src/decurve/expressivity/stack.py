"""Graphs of one size, held as one exact matrix."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.expressivity.modular import P, reciprocal, residues

_MOST_PAIRS = 32_000_000


class Digraph(NamedTuple):
    """Arcs sender → receiver, an undirected edge being one each way, and the first colours."""

    nodes: int
    receiver: NDArray[np.signedinteger]
    sender: NDArray[np.signedinteger]
    weight: Floats | None = None
    labels: Sequence[Hashable] | None = None


@dataclass(frozen=True, eq=False)
class Stack:
    """`count` graphs of `n` nodes, side by side. A[v, u] is the weight of u → v: rows receive.

    Node v of graph g is number g n + v. A feature of all pairs is a dense (count n, n) array.
    Repeated arcs add up.
    """

    count: int
    n: int
    receiver: Ints
    sender: Ints
    weight: Floats

    @classmethod
    def of(cls, graphs: Sequence[Digraph]) -> Self:
        n = graphs[0].nodes
        shift = np.repeat(np.arange(len(graphs)) * n, [len(graph.sender) for graph in graphs])
        weights = [np.ones(len(g.sender)) if g.weight is None else g.weight for g in graphs]
        receiver = np.concatenate([graph.receiver for graph in graphs]) + shift
        sender = np.concatenate([graph.sender for graph in graphs]) + shift
        return cls(len(graphs), n, receiver, sender, np.concatenate(weights))

    @property
    def size(self) -> int:
        return self.count * self.n

    @cached_property
    def a(self) -> sparse.csr_array:
        """A as residues, block-diagonal."""
        entries = residues(self.weight), (self.receiver, self.sender)
        a = sparse.csr_array(entries, shape=(self.size, self.size))
        a.data %= P
        a.eliminate_zeros()
        return a

    @cached_property
    def degree(self) -> Ints:
        """The weight that enters each node."""
        return np.asarray(self.a.sum(axis=1) % P)

    def scaled(self, rows: Ints) -> sparse.csr_array:
        """A with each row divided by its entry in `rows`, or zero where that is."""
        a = self.a.copy()
        a.data = a.data * np.repeat(reciprocal(rows), np.diff(a.indptr)) % P
        return a

    def identity(self) -> Ints:
        self.require_dense()
        return np.tile(np.eye(self.n, dtype=np.int64), (self.count, 1))

    def of_senders(self, values: Ints) -> Ints:
        """A value of each node u, at every pair (v, u)."""
        return np.repeat(values.reshape(self.count, self.n), self.n, axis=0)

    def blocks(self, matrix: sparse.csr_array) -> Iterator[sparse.csr_array]:
        """Each graph's own part of a block-diagonal matrix."""
        self.require_dense()
        return (matrix[i : i + self.n, i : i + self.n] for i in range(0, self.size, self.n))

    def dense(self, matrix: sparse.sparray) -> Ints:
        entries = matrix.tocoo()
        self.require_dense()
        pairs = np.zeros((self.size, self.n), np.int64)
        pairs[entries.row, entries.col % self.n] = entries.data
        return pairs

    def with_loops(self) -> "Stack":
        """A loop of weight 1 on every node that has none."""
        bare = np.setdiff1d(np.arange(self.size), self.sender[self.sender == self.receiver])
        return replace(
            self,
            receiver=np.concatenate([self.receiver, bare]),
            sender=np.concatenate([self.sender, bare]),
            weight=np.concatenate([self.weight, np.ones(len(bare))]),
        )

    def symmetrised(self) -> "Stack":
        """The graphs of A + Aᵀ."""
        ends = np.r_[self.receiver, self.sender], np.r_[self.sender, self.receiver]
        return Stack(self.count, self.n, *ends, np.tile(self.weight, 2))

    def without_loops(self) -> "Stack":
        kept = self.sender != self.receiver
        return Stack(self.count, self.n, self.receiver[kept], self.sender[kept], self.weight[kept])

    def require_dense(self) -> None:
        if self.size * self.n > _MOST_PAIRS:
            raise DecurveError(
                f"{self.count:,} graphs of {self.n:,} nodes have {self.size * self.n:,} pairs, "
                f"and the limit is {_MOST_PAIRS:,}. A local function, like 'adjacency', has none."
            )

    def require_positive(self, function: str) -> None:
        if (self.weight < 0).any():
            raise DecurveError(
                f"{function!r} takes roots of degrees, so no weight may be negative."
            )
