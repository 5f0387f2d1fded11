"""The hub labels from which a large sparse graph's distances are read; see `kernels.hub_labels`."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from decurve.arrays import Bools, Ints
from decurve.geometry import method_choice
from decurve.kernels import wide
from decurve.kernels.hub_labels.bellman_ford import add_swept_landmarks
from decurve.kernels.hub_labels.pruned_dijkstra import (
    Arcs,
    Labels,
    add_landmarks,
    fill_labels,
    new_search,
)
from decurve.kernels.simd import LANES, aligned_zeros
from decurve.kernels.threads import Worker, run_in_threads
from decurve.progress import track

_MOST_BYTES = 400_000_000  # of the labels of one direction
_FIRST_BALL = 9  # nodes
# In balls, a hub costs a step for each way in and out. As a landmark, it costs an entry a label.
_PAYING_ENTRIES_PER_WAY, _MOST_ENTRIES_PER_WAY = 0.2, 0.6
_BRIEF_EFFORT = 5000  # entries
_BRIEF_READS = 1_000_000  # entries


class Labelling:
    """The outgoing or the incoming hub labels. Each is made when needed, and can be enlarged."""

    def __init__(self, arcs: Arcs, landmarks: Labels, facing: Labels) -> None:
        self.arcs, self._landmarks, self._facing = arcs, landmarks, facing
        nodes, self._bits = len(landmarks.bounds), 8 * arcs.length.itemsize
        self._landmark_count, self._ball = _landmark_counts(landmarks), np.full(nodes, _FIRST_BALL)
        self._ready, self._room = np.zeros(nodes, np.bool_), _MOST_BYTES // (4 + self._bits // 8)
        self.labels, self.entries = _empty_labels(nodes, 0, self._bits), 0

    def fits(self, wanted: Bools) -> bool:
        """Whether the labels of these nodes can all be held at once."""
        return bool((self._landmark_count + self._ball) @ wanted <= self._room)

    def prepare(self, wanted: Bools, threads: int | None) -> None:
        """Make the labels of these nodes, in place of all others if they do not fit beside them."""
        size = self._landmark_count + self._ball
        if self.entries + size @ (wanted & ~self._ready) > self._room:
            self.entries, self._ready[:] = 0, False
        nodes = np.flatnonzero(wanted & ~self._ready)
        stop, added = self.entries + size[nodes].cumsum(), int(size[nodes].sum())
        self._reserve(self.entries + added)
        self.labels.bounds[nodes] = np.c_[stop - size[nodes], stop - self._ball[nodes], stop]
        self.entries, self._ready[nodes] = self.entries + added, True
        given = self.arcs, self._landmarks, self._facing

        def new_worker() -> Worker:
            search = new_search(len(size), self._bits)
            return lambda a, b, _: fill_labels(*given, search, nodes[a:b], self.labels)

        run_in_threads(new_worker, size[nodes], threads, "Distances", added < _BRIEF_EFFORT)

    @property
    def least_ball(self) -> int:
        return int(self._ball.min())

    def grow_all(self, factor: float) -> None:
        """Make all balls so many times as large, when they are next prepared."""
        self._ball = np.minimum((factor * self._ball).astype(int) + 1, len(self._ball))
        self.entries, self._ready[:] = 0, False

    def grow(self, blamed: Bools) -> None:
        """Treble the balls of these nodes, when they are next prepared."""
        self._ball[blamed] = np.minimum(3 * self._ball[blamed], len(self._ball))
        self._ready[blamed] = False

    def _reserve(self, entries: int) -> None:
        if entries > len(self.labels.node):
            room = max(entries, min(4 * entries, self._room))
            old, new = self.labels, _empty_labels(0, room, self._bits)
            kept = slice(self.entries)
            new.node[kept], new.distance[kept] = old.node[kept], old.distance[kept]
            self.labels = old._replace(node=new.node, distance=new.distance)


def labellings(
    lengths: sparse.csr_array, symmetric: bool, bits: int, scale: float
) -> tuple[Labelling, Labelling]:
    """The outgoing and the incoming labels, with each length times `scale`.

    They are one and the same where the lengths are `symmetric`. Labels that need no balls are much
    the quickest to read, so all nodes become landmarks unless that proves costly. Then only the
    hubs that save more than they cost stay landmarks.
    """
    sides = [lengths] if symmetric else [lengths, lengths.T.tocsr()]
    arcs = [_as_arcs(side, bits, scale) for side in sides]
    paid = [np.zeros(lengths.shape[0], np.int64)] * len(arcs)
    for landmarks, added, ways in _landmarks(arcs):
        if added <= _PAYING_ENTRIES_PER_WAY * ways:
            paid = [_landmark_counts(side) for side in landmarks]
        # The last landmarks have few ways through them, but add next to nothing.
        elif added > max(_MOST_ENTRIES_PER_WAY * ways, lengths.shape[0] / 2):
            for side, count in zip(landmarks, paid, strict=True):
                side.bounds[:, 1] = side.bounds[:, 0] + count
            break
    return _facing(arcs, landmarks)


def complete_labellings(sides: list[Labelling], most: int) -> tuple[Labelling, Labelling] | None:
    """Labels in which every node is a landmark; None if they have over so many entries a node."""
    arcs = [side.arcs for side in sides]
    for landmarks, _, _ in _landmarks(arcs):
        if _entries(landmarks) > most * len(landmarks[0].bounds):
            return None
    return _facing(arcs, landmarks)


def _facing(arcs: list[Arcs], landmarks: list[Labels]) -> tuple[Labelling, Labelling]:
    both = [Labelling(*each) for each in zip(arcs, landmarks, landmarks[::-1], strict=True)]
    return both[0], both[-1]


def _as_arcs(lengths: sparse.csr_array, bits: int, scale: float) -> Arcs:
    whole = wide.integers(np.rint(np.r_[lengths.data, 1] * (scale * wide.scale(bits))), bits)
    return Arcs(
        lengths.indptr.astype(np.int64), lengths.indices.astype(np.uint32), whole[:-1], whole[-1:]
    )


def _landmarks(arcs: list[Arcs]) -> Iterator[tuple[list[Labels], float, int]]:
    """Make hubs into landmarks in batches, from the largest down.

    Each batch yields the labels so far, the entries that it added, and the ways through its hubs.
    """
    ways, bits = np.diff(arcs[0].start) * np.diff(arcs[-1].start), 8 * arcs[0].length.itemsize
    hubs, search = np.argsort(-ways, kind="stable"), new_search(len(ways), bits)
    labels, done = [_empty_labels(len(ways), 0, bits) for _ in arcs], 0
    scratch = aligned_zeros(len(arcs) * len(hubs), 64), np.zeros(len(hubs), np.bool_)
    sweeps_work, reached, entries = bits == 64, float(len(hubs)), 0.0

    def add_batch(_: int, __: int, cancelled: Bools) -> None:
        nonlocal labels, done, sweeps_work
        while done < stop and not cancelled[0]:
            labels = [_with_room(side, bits) for side in labels]
            sides = (arcs[0], arcs[-1]), (labels[0], labels[-1]), len(arcs)
            if swept and sweeps_work and done + LANES <= len(hubs):
                sweeps_work = add_swept_landmarks(*sides, scratch, hubs, done)
                done += LANES * sweeps_work
            else:
                done += add_landmarks(*sides, search, hubs[done:stop])

    with track("Distances", np.log(1 + len(hubs))) as bar:
        while done < len(hubs):
            first, stop = done, min(done + 1 + done // 4, len(hubs))
            label, degree = entries / len(hubs), len(arcs[0].length) / len(hubs)
            swept = method_choice.are_swept(len(arcs[0].length), reached, label)
            # A search reads the labels of the neighbours of each node that it reaches.
            brief = (stop - first) * reached * degree * (1 + label) < _BRIEF_READS
            run_in_threads(lambda: add_batch, [1], 1, "Distances", brief)
            added = _entries(labels) - entries
            reached, entries = added / (done - first), entries + added
            bar.advance(np.log((1 + done) / (1 + first)))
            yield labels, added, int(ways[hubs[first:done]].sum())


def _empty_labels(nodes: int, room: int, bits: int) -> Labels:
    bounds, node = np.zeros((nodes, 3), np.int64), np.zeros(room, np.uint32)
    return Labels(bounds, node, wide.zeros(room, bits), wide.zeros(nodes, bits))


def _landmark_counts(labels: Labels) -> Ints:
    return labels.bounds[:, 1] - labels.bounds[:, 0]


def _entries(sides: list[Labels]) -> float:
    """The landmarks in all labels of one direction."""
    return float(np.mean([_landmark_counts(side).sum() for side in sides]))


def _with_room(labels: Labels, bits: int) -> Labels:
    """The same landmarks, with room for `LANES` more at every node. All have the same room."""
    if (labels.bounds[:, 1] + LANES <= labels.bounds[:, 2]).all():
        return labels
    count = _landmark_counts(labels)
    nodes, room = len(count), 3 * count.max() // 2 + 2 * LANES
    first, wider = room * np.arange(nodes), _empty_labels(nodes, room * nodes, bits)
    wider.bounds[:] = np.c_[first, first + count, first + room]
    for old, new in (labels.node, wider.node), (labels.distance, wider.distance):
        new.reshape(nodes, room)[:, : count.max()] = old.reshape(nodes, -1)[:, : count.max()]
    return wider
