"""The norms of a Jacobian's blocks between nodes, from as few backward passes as can give them.

One pass gives one direction of one node's last state, against the first state of every node. The
graphs of a batch do not meet, so each pass serves one node of every graph.
"""

from collections.abc import Sequence
from math import sqrt
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.autograd.graph import GradientEdge

from decurve.arrays import Floats, Ints
from decurve.probe.diagnosis.node_layout import NodeLayout
from decurve.progress import track

Sample = int | Literal["auto"] | None

_LEAST_DIRECTIONS = 2
_WORTH_BEING_EXACT = 1.5  # times the passes that are allowed


def gradient_lengths(
    output: Tensor, direction: Tensor, edges: Sequence[GradientEdge], nodes: NodeLayout
) -> list[Floats | None]:
    """For each edge, the length (n,) of each node's gradient, or None if no gradient arrives."""
    gradients = torch.autograd.grad(
        output, edges, direction.to(output), retain_graph=True, allow_unused=True
    )
    return [None if each is None else _lengths(nodes.rows(each)) for each in gradients]


def _lengths(rows: Tensor) -> Floats:
    # The squares of a vanishing gradient would underflow in single precision.
    return np.asarray(torch.linalg.vector_norm(rows.cpu(), dim=1, dtype=torch.float64))


class Jacobian:
    """Of the last states (n, d) of some nodes, with respect to their first states."""

    def __init__(self, last: Tensor, first: GradientEdge, nodes: NodeLayout, seed: int) -> None:
        self._last, self._first, self._nodes = last, first, nodes
        self._random = np.random.default_rng(seed)
        self.width = last.shape[1]
        self.group_of = np.zeros_like(nodes.graph_of) if self._joins_graphs() else nodes.graph_of

    def plan(self, sample: Sample, passes: int) -> tuple[int, int]:
        """How many nodes of each graph to measure, and in how many directions."""
        largest = int(np.bincount(self.group_of).max())
        if sample != "auto":
            return min(sample or largest, largest), self.width
        if largest * self.width <= _WORTH_BEING_EXACT * passes:
            return largest, self.width
        directions = min(max(passes // largest, _LEAST_DIRECTIONS), self.width)
        return min(passes // directions, largest), directions

    def receivers(self, count: int, merit: Ints) -> Ints:
        """(count, groups): random nodes of each group, those of most merit first, and then −1."""
        order = np.lexsort((self._random.random(len(merit)), -merit, self.group_of))
        group, sizes = self.group_of[order], np.bincount(self.group_of)
        place = np.arange(len(order)) - (sizes.cumsum() - sizes)[group]
        chosen = np.full((count, len(sizes)), -1)
        chosen[place[place < count], group[place < count]] = order[place < count]
        return chosen

    def norms(self, receivers: Ints, directions: int) -> Floats:
        """(count, n): the Frobenius norm of each node's block, for the receiver of its group.

        The directions are orthonormal and random. So the squares are unbiased, and they are exact
        once there are as many directions as the state has numbers.
        """
        squares = np.zeros((len(receivers), len(self._nodes)))
        with track("Measuring influence", len(receivers) * directions) as bar:
            for row, chosen in zip(squares, receivers, strict=True):
                basis = np.linalg.qr(self._random.normal(size=(self.width, directions)))[0]
                for direction in basis.T:
                    row += self._pulled_back(chosen[chosen >= 0], direction) ** 2
                    bar.advance()
        return np.asarray(np.sqrt(squares) * sqrt(self.width / directions))

    def _pulled_back(self, receivers: Ints, direction: Floats) -> Floats:
        seed = torch.zeros_like(self._last)
        seed[receivers] = torch.from_numpy(direction).to(seed)
        (lengths,) = gradient_lengths(self._last, seed, [self._first], self._nodes)
        return np.zeros(len(seed)) if lengths is None else lengths

    def _joins_graphs(self) -> bool:
        """Whether one graph's states depend on another's, as through a norm over the batch."""
        is_odd = self._nodes.graph_of % 2 == 1
        direction = self._random.normal(size=self.width)
        return bool(is_odd.any()) and any(
            self._pulled_back(np.flatnonzero(half), direction)[~half].any()
            for half in (is_odd, ~is_odd)
        )
