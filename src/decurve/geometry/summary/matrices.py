"""The summary of each matrix: from a sample where that saves time, and otherwise in full."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.geometry import method_choice
from decurve.geometry.kinds import CURC_KINDS, as_curc
from decurve.geometry.kinds.ollivier import ollivier_problems
from decurve.geometry.pairs import choose_pairs
from decurve.geometry.prepared_graph import PreparedGraph
from decurve.geometry.request import Request
from decurve.geometry.summary import estimates
from decurve.geometry.summary.lowest import solve_lowest
from decurve.geometry.summary.population import Population
from decurve.geometry.transport import Problem, weighted_problems
from decurve.kernels.threads import run_in_threads, thread_count
from decurve.progress import Bar


class SolvedPairs(NamedTuple):
    """Some pairs of one matrix, as positions among its own nodes, and their curvatures."""

    x: Ints
    y: Ints
    values: Floats

    def only(self, rows: Ints | slice) -> "SolvedPairs":
        return SolvedPairs(self.x[rows], self.y[rows], self.values[rows])


class MatrixSummary(NamedTuple):
    pairs: int
    solved: int
    statistics: list[float]  # as in `estimates.COLUMNS`
    lowest: SolvedPairs
    sample: SolvedPairs
    also: Floats


@dataclass(frozen=True)
class Summarizer:
    """The arguments of `summarize`, and the steps from a graph to its summaries."""

    request: Request
    sample: int | None
    lowest: int
    seed: int
    tail: bool
    labels: Ints | None
    bar: Bar  # counts matrices

    def blocks(self, prepared: PreparedGraph, also: list[Ints]) -> list[MatrixSummary]:
        """A summary of each block, with the values of its pairs `also` (2, pairs).

        Each thread takes whole blocks, if there are enough of them.
        """
        sampled = self._worth_sampling(prepared)
        if not sampled.any():
            with self.bar.part(prepared.count, "Curvature"):
                return list(self._in_full(prepared, also))
        found: dict[int, MatrixSummary] = {}
        threads = thread_count(self.request.options.threads)
        options = replace(self.request.options, threads=-(-threads // prepared.count))
        inner = replace(self, request=replace(self.request, options=options))

        def work(first: int, stop: int, cancelled: Bools) -> None:
            for block in range(first, stop):
                stacked = prepared.seams is None
                one = prepared.part(block, block + 1) if stacked else prepared.member(block)
                if sampled[block]:
                    found[block] = inner._from_sample(one, also[block], cancelled)
                else:
                    (found[block],) = inner._in_full(one, [also[block]])
                    self.bar.advance()

        cells = np.diff(prepared.bounds) ** 2
        run_in_threads(lambda: work, cells, threads, "Matrices", brief=prepared.count == 1)
        return [found[block] for block in range(prepared.count)]

    def _worth_sampling(self, prepared: PreparedGraph) -> Bools:
        """The blocks that are dense, and may have more pairs than a summary would solve anyway."""
        cells, arcs = np.diff(prepared.bounds) ** 2, np.diff(prepared.omega.indptr[prepared.bounds])
        if self.sample is None or self.request.kind not in (*CURC_KINDS, "ollivier"):
            return np.zeros(prepared.count, np.bool_)
        is_ollivier = self.request.kind == "ollivier"
        dense = (cells <= method_choice.TABLE_CELLS_PER_ARC * arcs) | is_ollivier
        return np.asarray(dense & (cells > 2 * self.sample))

    def _in_full(self, prepared: PreparedGraph, also: list[Ints]) -> Iterator[MatrixSummary]:
        x, y = choose_pairs(prepared, self.request.pairs)
        values = self.request.values(prepared, x, y)
        further = np.hstack(
            [ends + first for ends, first in zip(also, prepared.bounds, strict=False)]
        )
        seams = np.cumsum([ends.shape[1] for ends in also])
        more = np.split(self.request.values(prepared, *further), seams)
        firsts = prepared.matrix_of(x).searchsorted(np.arange(prepared.count + 1))
        for block, first in enumerate(prepared.bounds[:-1]):
            rows = firsts[block] + np.flatnonzero(
                ~np.isnan(values[slice(*firsts[block : block + 2])])
            )
            known = SolvedPairs(x[rows] - first, y[rows] - first, values[rows])
            statistics = estimates.exact(known.values, self.request.kind)
            sample = known.only(self._drawn(self._keys(prepared, known.x, known.y))[0])
            yield MatrixSummary(
                len(rows), len(rows), statistics, self._lowest(known), sample, more[block]
            )

    def _from_sample(self, one: PreparedGraph, also: Ints, cancelled: Bools) -> MatrixSummary:
        assert self.sample is not None
        asked = np.stack(choose_pairs(one, self.request.pairs))
        x, y = np.hstack([asked, also])
        factor = 2 if self.request.kind == "lly" else 1
        population = Population(self._problems(one, x, y), len(x), asked.shape[1], factor)
        members = population.members
        keys = self._keys(one, x[members], y[members])
        drawn, cut = self._drawn(keys)
        sample = SolvedPairs(x[members[drawn]], y[members[drawn]], population.solve(members[drawn]))
        if len(members) <= 2 * self.sample:
            statistics = estimates.exact(population.solve(members), self.request.kind)
        else:
            mean = self._mean(population, keys, cut) if self.tail else None
            statistics = estimates.of_sample(sample.values, len(members), mean)
        left = 1.0
        searches = self._searches(x[members], y[members])
        for among in searches:
            for settled in solve_lowest(population, members[among], self.lowest, cancelled):
                self.bar.advance(settled / len(searches))
                left -= settled / len(searches)
        self.bar.advance(left)
        solved = SolvedPairs(x, y, population.values).only(
            members[~np.isnan(population.values[members])]
        )
        more = population.solve(np.arange(asked.shape[1], len(x)))
        return MatrixSummary(
            len(members), len(solved.x), statistics, self._lowest(solved), sample, more
        )

    def _problems(self, one: PreparedGraph, x: Ints, y: Ints) -> Iterator[Problem]:
        kind, options = self.request.kind, self.request.options
        if kind == "ollivier":
            return ollivier_problems(one, x, y, options)
        omega, options = as_curc(kind, one.omega, options)
        return weighted_problems(omega, x, y, options, tabulated=True)

    def _mean(self, population: Population, keys: Floats, cut: float) -> estimates.WithInterval:
        """The same random keys draw the sample's pairs again, so they are solved only once."""
        assert self.sample is not None
        bounds = population.rough_bounds[population.members]
        chances = estimates.inclusion_chances(1 - bounds / population.factor, self.sample, cut)
        drawn = np.flatnonzero(keys < chances)
        return estimates.mean(population.solve(population.members[drawn]), bounds, chances, drawn)

    def _keys(self, prepared: PreparedGraph, x: Ints, y: Ints) -> Floats:
        x, y = (x, y) if prepared.directed else (np.minimum(x, y), np.maximum(x, y))
        return estimates.random_keys(x, y, self.seed)

    def _drawn(self, keys: Floats) -> tuple[Ints, float]:
        """The pairs that have the least random keys, and the least key of the others."""
        everything = self.sample is None or len(keys) <= self.sample
        cut = 1.0 if everything else float(np.partition(keys, self.sample or 0)[self.sample or 0])
        return np.flatnonzero(keys < cut), cut

    def _lowest(self, solved: SolvedPairs) -> SolvedPairs:
        ordered = solved.only(np.argsort(solved.values, kind="stable"))
        found = [among[: self.lowest] for among in self._searches(ordered.x, ordered.y)]
        return ordered.only(np.unique(np.concatenate(found)))

    def _searches(self, x: Ints, y: Ints) -> list[Ints]:
        """The sets of pairs whose lowest are wanted: all, and those whose labels differ."""
        if self.labels is None:
            return [np.arange(len(x))]
        return [np.arange(len(x)), np.flatnonzero(self.labels[x] != self.labels[y])]
