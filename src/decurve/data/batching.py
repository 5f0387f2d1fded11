"""The batches of an epoch. They depend only on the seed and the epoch, so a run can resume."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np
from numpy.typing import ArrayLike
from torch_geometric.data import Batch

from decurve.arrays import Ints
from decurve.checks import check_count
from decurve.data.packed import PackedGraphs
from decurve.errors import DecurveError

MAX_PAIRS = 250_000


@dataclass(frozen=True, eq=False)
class Epoch(Sequence[Batch]):
    """One pass over the data. `plan` lists each batch's graphs; a batch is built when asked for."""

    graphs: PackedGraphs
    plan: list[Ints]

    def __len__(self) -> int:
        return len(self.plan)

    def __iter__(self) -> Iterator[Batch]:
        return map(self.graphs.batch, self.plan)

    @overload
    def __getitem__(self, step: int) -> Batch: ...
    @overload
    def __getitem__(self, step: slice) -> "Epoch": ...
    def __getitem__(self, step: int | slice) -> "Batch | Epoch":
        if isinstance(step, slice):
            return Epoch(self.graphs, self.plan[step])
        return self.graphs.batch(self.plan[step])


class Loader:
    """Cuts graphs into batches, for training or for evaluation.

    Each graph goes to exactly one rank, once in an epoch.

    Args:
        graphs: The graphs of a data set.
        indices: The positions of the graphs to use; by default, all.
        batch_size: The most graphs in a batch.
        max_pairs: The most pairs in a batch. A graph that has more goes alone, and one that has
            over twice as many is refused at once.
        dense: Whether a graph of n nodes has n² pairs. Otherwise it has one per edge and node.
        seed: With a seed, each epoch has its own order and all ranks take equally many steps.
            Without one, the graphs come in order, and a rank may get fewer batches than another.
        rank: Which of the processes that share the graphs this is.
        world_size: How many processes share the graphs.

    Examples:
        >>> from decurve import data
        >>> graphs = data.load(data.pattern_like(5, nodes=12)).graphs
        >>> [batch.num_graphs for batch in data.Loader(graphs, batch_size=2)]
        [2, 2, 1]
    """

    def __init__(
        self,
        graphs: PackedGraphs,
        indices: ArrayLike | None = None,
        *,
        batch_size: int = 32,
        max_pairs: int = MAX_PAIRS,
        dense: bool = True,
        seed: int | None = None,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        self.graphs = graphs
        self.indices = np.asarray(range(len(graphs)) if indices is None else indices, np.int64)
        self.batch_size, self.max_pairs, self.seed = batch_size, max_pairs, seed
        self.rank, self.world_size = rank, world_size
        self._pairs = graphs.pair_counts(dense)
        check_count("batch_size", batch_size, least=1)
        if seed is not None and len(self.indices) < world_size:
            raise DecurveError(f"{world_size} ranks cannot train on {len(self.indices)} graphs.")
        if self._pairs[self.indices].max(initial=0) > 2 * max_pairs:
            largest = self.indices[self._pairs[self.indices].argmax()]
            raise DecurveError(
                f"Graph {largest} has {graphs.sizes[largest]:,} nodes and "
                f"{self._pairs[largest]:,} pairs, over twice the {max_pairs:,} of a batch. "
                f"Raise max_pairs if memory allows{', or use a local model' * dense}."
            )

    def epoch(self, number: int = 0) -> Epoch:
        """This rank's batches in the epoch of that number."""
        if self.seed is None:
            plan = self._pack(self.indices)
        else:
            order = np.random.default_rng([self.seed, number]).permutation(self.indices)
            plan = self._even_out(self._pack(order))
        return Epoch(self.graphs, plan[self.rank :: self.world_size])

    def __iter__(self) -> Iterator[Batch]:
        return iter(self.epoch())

    def _pack(self, order: Ints) -> list[Ints]:
        """Cut the shuffled graphs into batches, each as large as the limits allow."""
        cuts, count, load = [], 0, 0
        for position, pairs in enumerate(self._pairs[order].tolist()):
            if count == self.batch_size or (count and load + pairs > self.max_pairs):
                cuts.append(position)
                count = load = 0
            count, load = count + 1, load + pairs
        return np.split(order, cuts) if len(order) else []

    def _even_out(self, plan: list[Ints]) -> list[Ints]:
        """Share out a short last batch, then halve batches until the ranks have as many each."""
        if len(plan) > 1 and len(plan[-1]) < len(plan[-2]) // 2:
            # A step on a graph or two is mostly noise, above all in batch normalisation.
            halves = np.array_split(np.concatenate(plan[-2:]), 2)
            if self._pairs[halves[1]].sum() <= self.max_pairs:
                plan[-2:] = halves
        while len(plan) % self.world_size:
            longest = max(range(len(plan)), key=lambda step: len(plan[step]))
            if len(plan[longest]) == 1:
                # Only single graphs are left, so the last few are skipped in this epoch.
                return plan[: len(plan) - len(plan) % self.world_size]
            plan[longest : longest + 1] = np.array_split(plan[longest], 2)
        return plan
