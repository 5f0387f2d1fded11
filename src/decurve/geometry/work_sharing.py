"""How a measurement is shared among the workers that `joblib.parallel_config` asks for.

Small graphs go to the workers whole, several in a share. A large graph goes to every worker, and
its pairs are shared out. Each share prepares the graph anew, so those shares are few.
"""

import sys
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Floats, Ints
from decurve.geometry import method_choice
from decurve.geometry.pairs import choose_pairs
from decurve.geometry.prepared_graph import PreparedGraph
from decurve.geometry.request import Request, quicker_way
from decurve.geometry.result import Curvature
from decurve.graph.many import naming_graph
from decurve.progress import track

if TYPE_CHECKING:
    from decurve.parallel import Pool

# The effort of a pair is the product of its ends' degrees, and this much besides.
_EFFORT_OF_ANY_PAIR = 200
_LEAST_EFFORT = 2e7  # of a share; less takes no longer than to send it
_PREPARING_EFFORT_PER_ARC = 200
_MOST_PREPARING = 0.03  # of the effort, beyond the first share of each worker
_MOST_ROUNDS = 4
_SHARES_PER_WORKER = 16  # of small graphs
_LAPS = 8
_LARGE_PART = 0.25  # of the effort
_NEVER_SPLIT = "forman", "lower_bound", "resistance"  # one pair takes about as long as all

Name = list[Hashable]
"""The key of the one graph of a collection that a prepared graph holds. Otherwise it is empty."""
_Found = tuple[Floats, method_choice.Used]


class _Whole(NamedTuple):
    """A prepared graph with its pairs, and the values and methods that the workers have found."""

    prepared: PreparedGraph
    name: Name
    x: Ints
    y: Ints
    efforts: Floats  # by pair
    rows: Ints  # block b has the pairs rows[b] to rows[b + 1]
    values: Floats
    used: list[method_choice.Used]

    @classmethod
    def of(cls, prepared: PreparedGraph, name: Name, request: Request) -> "_Whole":
        (x, y), degree = choose_pairs(prepared, request.pairs), _degrees(prepared)
        rows = prepared.matrix_of(x).searchsorted(np.arange(prepared.count + 1))
        efforts = _EFFORT_OF_ANY_PAIR + degree[x] * degree[y]
        return cls(prepared, name, x, y, efforts, rows, np.empty(len(x)), [])

    def keep(self, pairs: slice | Ints, found: _Found) -> None:
        self.values[pairs] = found[0]
        self.used.append(found[1])


class _Piece(NamedTuple):
    """The blocks of a prepared graph from `first` up to `stop`."""

    whole: _Whole
    first: int
    stop: int

    @property
    def pairs(self) -> slice:
        return slice(self.whole.rows[self.first], self.whole.rows[self.stop])

    @property
    def effort(self) -> float:
        return float(self.whole.efforts[self.pairs].sum())

    def cut_out(self) -> tuple[PreparedGraph, Name, Ints, Ints]:
        """The blocks and their pairs. A worker has no use for the names of the nodes."""
        whole, offset = self.whole, self.whole.prepared.bounds[self.first]
        part = whole.prepared.part(self.first, self.stop)
        part = replace(part, nodes=pd.RangeIndex(len(part.nodes)))
        return part, whole.name, whole.x[self.pairs] - offset, whole.y[self.pairs] - offset


def measure_on_workers(
    request: Request, prepared_graphs: list[PreparedGraph], names: Sequence[Name] = ([],)
) -> list[Curvature]:
    """`request.measure` of each graph. The list is empty if the work is better done here."""
    # Importing joblib takes longer than a molecule. Unless it is imported, it is not configured.
    tiny = len(prepared_graphs) == 1 and prepared_graphs[0].omega.shape[0] ** 4 < _LEAST_EFFORT
    if tiny or "joblib" not in sys.modules:
        return []
    from decurve.parallel import configured_pool, is_configured

    if not is_configured():
        return []
    wholes = []
    for prepared, name in zip(prepared_graphs, names, strict=True):
        with naming_graphs(name):
            wholes.append(_Whole.of(prepared, name, request))
    effort = sum(whole.efforts.sum() for whole in wholes)
    if effort < 2 * _LEAST_EFFORT:
        return []
    workers, bare = configured_pool(), replace(request, pairs="edges", metric=None, exclude=())
    large, shares = _sorted_out(wholes, effort, workers.size, request.kind)
    with track("Curvature", effort, hint=quicker_way(prepared_graphs)) as bar:
        for piece in large:
            with bar.part(piece.effort):
                _share_pairs(workers, bare, piece)
        if shares:
            with bar.part(effort - sum(piece.effort for piece in large)):
                _share_graphs(workers, bare, shares)
    return [
        Curvature(
            request.kind,
            w.values,
            w.x,
            w.y,
            w.prepared,
            methods=method_choice.merge_records(w.used),
        )
        for w in wholes
    ]


def naming_graphs(name: Name) -> AbstractContextManager[None]:
    """Say in any error of the block which graph it concerns, if that is known."""
    return naming_graph(name[0]) if name else nullcontext()


def _degrees(prepared: PreparedGraph) -> Floats:
    """About how many nodes each node's measure lies on."""
    omega = prepared.omega
    inward = np.bincount(omega.indices, minlength=omega.shape[0])
    return np.asarray(np.maximum(np.diff(omega.indptr), inward), float)


def _sorted_out(
    wholes: list[_Whole], effort: float, workers: int, kind: str
) -> tuple[list[_Piece], list[list[_Piece]]]:
    """The graphs that all workers must share, and the others in tasks of about equal effort."""
    usual = max(effort / (_SHARES_PER_WORKER * workers), _LEAST_EFFORT)
    large, numbered, before = [], [], 0.0
    for whole in wholes:
        efforts = np.diff(np.r_[0, whole.efforts.cumsum()][whole.rows])
        split = _are_large(whole.prepared, efforts, effort, workers) & (kind not in _NEVER_SPLIT)
        small = efforts * ~split
        share = np.where(split, -1, (before + small.cumsum() - small / 2) // usual)
        before += small.sum()
        firsts = np.flatnonzero((np.diff(share, prepend=-2) != 0) | (share < 0))
        for first, stop in pairwise([*firsts.tolist(), len(share)]):
            if share[first] < 0:
                large.append(_Piece(whole, first, stop))
            else:
                numbered.append((share[first], _Piece(whole, first, stop)))
    shares = [[piece for _, piece in run] for _, run in groupby(numbered, lambda each: each[0])]
    return large, shares


def _are_large(prepared: PreparedGraph, efforts: Floats, total: float, workers: int) -> Bools:
    """The graphs that are so large that one worker would keep all the others waiting.

    All workers do such a graph together and then go to the next, so each has to prepare it.
    """
    arcs = np.diff(prepared.omega.indptr[prepared.bounds]).astype(float)
    start = _LEAST_EFFORT + _PREPARING_EFFORT_PER_ARC * arcs
    pays = efforts / total > np.minimum(1 / workers + start / (1 + efforts), _LARGE_PART)
    return np.asarray(pays & (efforts >= 2 * _LEAST_EFFORT))


def _share_graphs(workers: "Pool", request: Request, shares: list[list[_Piece]]) -> None:
    tasks = ([piece.cut_out() for piece in share] for share in shares)
    amounts = [sum(piece.effort for piece in share) for share in shares]
    found = workers.share("Curvature", _of_graphs, request, map(tuple, tasks), amounts)
    for share, results in zip(shares, found, strict=True):
        for piece, result in zip(share, results, strict=True):
            piece.whole.keep(piece.pairs, result)


def _share_pairs(workers: "Pool", request: Request, piece: _Piece) -> None:
    (prepared, name, x, y), efforts = piece.cut_out(), piece.whole.efforts[piece.pairs]
    shares = sorted(_dealt(prepared, x, y, efforts, workers.size), key=lambda s: -efforts[s].sum())
    tasks, amounts = ((x[s], y[s]) for s in shares), [efforts[s].sum() for s in shares]
    found = workers.share("Curvature", _of_pairs, (request, prepared, name), tasks, amounts)
    for share, result in zip(shares, found, strict=True):
        piece.whole.keep(piece.pairs.start + share, result)


def _dealt(
    prepared: PreparedGraph, x: Ints, y: Ints, efforts: Floats, workers: int
) -> Iterator[Ints]:
    """The pairs of each share. The shares halve from round to round, so the workers end together.

    The pairs of a hub, which is the end of higher degree, stay together unless they are too much
    for one share. The hubs are dealt in several laps, so that a share gets its part of every sort,
    even where `efforts` guess badly.
    """
    total, degree = efforts.sum(), _degrees(prepared)
    preparing = _PREPARING_EFFORT_PER_ARC * float(prepared.omega.nnz)
    workers = int(np.clip(total // _LEAST_EFFORT, 1, workers))
    spare = min(_MOST_PREPARING * total / preparing, total / _LEAST_EFFORT) if preparing else 0
    rounds = min(1 + int(spare / workers), _MOST_ROUNDS)
    sizes = np.repeat(0.5 ** np.minimum(np.arange(1, rounds + 1), rounds - 1) / workers, workers)

    hub = np.where(degree[y] > degree[x], y, x)
    width = np.bincount(hub, efforts / total + 1 / len(x)) / 2
    parts = np.ceil(width * _SHARES_PER_WORKER * workers)[hub]
    within = ((x + y - hub) % parts + 0.5) / parts
    place = (width.cumsum()[hub] - width[hub] * within) * _LAPS % 1
    share = sizes.cumsum()[:-1].searchsorted(place)
    order = share.argsort(kind="stable")
    return filter(len, np.split(order, share[order].searchsorted(np.arange(1, len(sizes)))))


def _of_graphs(
    request: Request, threads: int, *pieces: tuple[PreparedGraph, Name, Ints, Ints]
) -> list[_Found]:
    found = []
    with track("Curvature", sum(len(x) for *_, x, _ in pieces)) as bar:
        for prepared, name, x, y in pieces:
            with bar.part(len(x)):
                found.append(_of_pairs((request, prepared, name), threads, x, y))
    return found


def _of_pairs(graph: tuple[Request, PreparedGraph, Name], threads: int, x: Ints, y: Ints) -> _Found:
    request, prepared, name = graph
    options = replace(request.options, threads=min(threads, request.options.threads or threads))
    with method_choice.recorded() as used, naming_graphs(name):
        return replace(request, options=options).values(prepared, x, y), used
