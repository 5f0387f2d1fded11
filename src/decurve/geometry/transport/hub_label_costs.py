"""Transport costs at the distances that hub labels give, solved in rounds until all are proved.

A node's hub label holds a *ball* of its nearest nodes. If a ball is too small, a shorter path may
have been missed, and the kernel *blames* that node instead of proving the cost. All balls first
grow until they prove most pairs of a small sample. Then the pairs are solved, and those that are
left unproved are solved again with larger balls at the blamed nodes. Each choice depends on counts
alone, so the last bits of an answer are the same on every run.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Bools, Floats, Ints
from decurve.geometry import method_choice
from decurve.geometry.transport.hub_labelling import Labelling, complete_labellings, labellings
from decurve.geometry.transport.metric import ScaledMetric
from decurve.geometry.transport.network_simplex import with_relays
from decurve.kernels.hub_labels.costs import UNPROVED, costs_from_hubs, new_scratch
from decurve.kernels.simd import LANES
from decurve.kernels.simplex.wasserstein import Measures
from decurve.kernels.threads import Worker, run_in_threads
from decurve.progress import Bar, track

_LEAST_SAMPLE = 48  # pairs
_PAIRS_PER_SAMPLED = 1000
_MOST_UNPROVED = 0.11  # as a share of the sample
_LARGE_BALL = 40  # nodes
_TABLE_BYTES = 16_000_000  # of the distances that a hub's pairs share
_BRIEF_EFFORT = 20_000  # vectors of distances


def costs_by_hub_labels(
    metric: ScaledMetric,
    measures: tuple[Measures, Measures],
    x: Ints,
    y: Ints,
    threads: int | None,
    description: str,
) -> Floats:
    """The least cost of moving the first of the `measures` at x to the second at y."""
    rounds = _Rounds(metric, measures, x, y, threads)
    if len(x) > (count := _LEAST_SAMPLE + len(x) // _PAIRS_PER_SAMPLED):
        sample = rounds.order[np.linspace(0, len(x) - 1, count, dtype=int)]
        # The sample's time goes on making labels, so it must not set the pace of the other pairs.
        with track("Distances", rounds.effort[sample].sum()) as bar:
            rounds.size_balls(sample, bar)
    with track(description, rounds.effort[rounds.costs == UNPROVED].sum()) as bar:
        while rounds.solve(rounds.order, bar):
            for side, nodes in rounds.blamed.items():
                side.grow(nodes)
    return np.asarray(rounds.costs / rounds.scale)


def _support(measures: Measures, nodes: Ints) -> Ints:
    """How many nodes the measure at each of these may have."""
    return 1 + measures.start[nodes + 1] - measures.start[nodes]


class _End(NamedTuple):
    """The labels and the measures of the sending or the receiving ends."""

    side: Labelling
    measures: Measures

    def around(self, centres: Ints) -> Bools:
        """The centres, and the nodes of their measures."""
        count = np.diff(self.measures.start)
        chosen = np.zeros(len(self.side.labels.bounds), np.bool_)
        chosen[centres] = True
        chosen[self.measures.node[np.repeat(chosen[: len(count)], count)]] = True
        return chosen


class _Rounds:
    """The pairs, each seen from its hub, which is the end with the larger measure."""

    def __init__(
        self,
        metric: ScaledMetric,
        measures: tuple[Measures, Measures],
        x: Ints,
        y: Ints,
        threads: int | None,
    ) -> None:
        self._threads, self._bits = threads, 8 * measures[0].mass.itemsize
        assert self._bits <= method_choice.LABEL_BITS, "these integers are too wide for labels"
        here, there = _support(measures[0], x), _support(measures[1], y)
        self.costs, self.effort = np.full(len(x), UNPROVED), 8 + here * there // LANES
        turned, lengths, symmetric = there > here, with_relays(metric), metric.parts.symmetric
        self._backward = turned & (not symmetric or measures[0] is not measures[1])
        if method_choice.is_renumbered(metric.lengths, self.effort.sum()):
            order = _nearby_order(metric.lengths)
            (x, y), lengths = np.argsort(order)[np.stack([x, y])], _renumbered_arcs(lengths, order)
            sent, received = (_renumbered_measures(each, order) for each in measures)
            measures = sent, received
        self._hubs, self._others = np.where(turned, y, x), np.where(turned, x, y)
        self.order = np.argsort(self._hubs, kind="stable")
        # The simplex adds up as many distances as it has rows. Coarser lengths leave room for that,
        # and add at most a quarter to the rounding errors that `ScaledMetric.bits` allows for.
        self.scale = 0.5 ** int(np.minimum(here, there).max() // 8).bit_length()
        self._measures, self._nodes = measures, lengths.shape[0]
        self._use(labellings(lengths, symmetric, self._bits, self.scale))
        self.blamed: dict[Labelling, Bools] = {}

    def _use(self, labels: tuple[Labelling, Labelling]) -> None:
        self._ends = _End(labels[0], self._measures[0]), _End(labels[1], self._measures[1])
        self.sides = list(dict.fromkeys(labels))

    def size_balls(self, sample: Ints, bar: Bar) -> None:
        """Grow all balls until they prove most of the sample.

        They must be large where some arcs are far longer than others. But then few nodes lie on
        most shortest paths, and landmarks alone may make shorter labels.
        """
        tried = False
        while (unproved := self.solve(sample, bar) / len(sample)) > _MOST_UNPROVED:
            for side in self.sides:
                side.grow_all(2.2 if unproved > 0.75 else 1.5)
            if not tried and self.sides[0].least_ball > _LARGE_BALL:
                tried = True
                if complete := complete_labellings(self.sides, _LARGE_BALL):
                    self._use(complete)

    def solve(self, pairs: Ints, bar: Bar) -> int:
        """Solve those of the pairs that are not yet proved, and count those that still are not."""
        pairs = pairs[self.costs[pairs] == UNPROVED]
        self.blamed = {side: np.zeros(self._nodes, np.bool_) for side in self.sides}
        for backward, (near, far) in enumerate([self._ends, self._ends[::-1]]):
            for wave in self._waves(near, far, pairs[self._backward[pairs] == backward]):
                self._solve_wave(near, far, wave, bar)
        return int(np.sum(self.costs[pairs] == UNPROVED))

    def _waves(self, near: _End, far: _End, pairs: Ints) -> Iterator[Ints]:
        """Consecutive groups of the pairs, each yielded once the labels that it needs are made."""
        if not len(pairs):
            return
        needs = {near.side: near.around(self._hubs[pairs])}
        needs[far.side] = needs.get(far.side, False) | far.around(self._others[pairs])
        needs[far.side][self._hubs[pairs]] = True
        if len(pairs) == 1 or all(side.fits(nodes) for side, nodes in needs.items()):
            for side, nodes in needs.items():
                side.prepare(nodes, self._threads)
            yield pairs
        else:
            for half in np.array_split(pairs, 2):
                yield from self._waves(near, far, half)

    def _solve_wave(self, near: _End, far: _End, wave: Ints, bar: Bar) -> None:
        hubs, others, effort = self._hubs[wave], self._others[wave], self.effort[wave]
        costs, runs = np.empty(len(wave)), np.flatnonzero(np.diff(hubs, prepend=-1, append=-1))
        rows, blocks = _support(far.measures, others), _support(near.measures, hubs) // LANES + 2
        shared = min(np.add.reduceat(rows * blocks, runs[:-1]).max(), _TABLE_BYTES // self._bits)
        room = near.side.entries, rows.max(), blocks.max(), max(shared, (rows * blocks).max())
        given = near.side.arcs, near.side.labels, far.side.labels, (near.measures, far.measures)
        blamed = self.blamed[near.side], self.blamed[far.side]

        def new_worker() -> Worker:
            scratch = new_scratch(self._nodes, *room, self._bits)

            def work(start: int, stop: int, cancelled: Bools) -> None:
                part = slice(runs[start], runs[stop])
                pairs = hubs[part], others[part], costs[part]
                costs_from_hubs(*given, scratch, pairs, blamed, cancelled)
                bar.advance(effort[part] @ (costs[part] != UNPROVED))

            return work

        efforts, brief = np.add.reduceat(effort, runs[:-1]), effort.sum() < _BRIEF_EFFORT
        run_in_threads(new_worker, efforts, self._threads, "Transport", brief)
        self.costs[wave] = costs


def _nearby_order(lengths: sparse.csr_array) -> Ints:
    """The nodes as a walk round a minimum spanning tree meets them.

    In this order, nodes that are near lie near in memory too. On a graph of nearest neighbours
    that saves up to a third of the time.
    """
    # A chain of long arcs ties the components together.
    tree = csgraph.minimum_spanning_tree(lengths + sparse.eye_array(lengths.shape[0], k=1))
    return np.asarray(csgraph.depth_first_order(tree, 0, False, False), np.int64)


def _renumbered_arcs(lengths: sparse.csr_array, order: Ints) -> sparse.csr_array:
    """The arcs with node `order[i]` as node i. Any further nodes keep their numbers."""
    order = np.r_[order, len(order) : lengths.shape[0]]
    return lengths[order][:, order]


def _renumbered_measures(measures: Measures, order: Ints) -> Measures:
    """The measures with node `order[i]` as node i."""
    count = np.diff(measures.start)[order]
    start = np.r_[0, count.cumsum()]
    entries = np.arange(start[-1]) + np.repeat(measures.start[order] - start[:-1], count)
    nodes = np.argsort(order).astype(np.uint32)[measures.node[entries]]
    return Measures(start, nodes, measures.mass[entries])
