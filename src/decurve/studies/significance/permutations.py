"""P-values for families of tests, by Freedman and Lane's (1983) permutation of the residuals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from decurve.arrays import Bools, Floats
from decurve.kernels.threads import Worker, run_in_threads
from decurve.progress import track
from decurve.studies.significance.design import Design
from decurve.studies.significance.linear_model import Family, Fit
from decurve.studies.significance.multiple_testing import TIE, corrected, most_extreme
from decurve.studies.significance.two_groups import Differences, group_assignments
from decurve.studies.significance.unequal_variances import variances_differ

_SCORES_AT_ONCE = 40_000  # few enough to stay in the cache
_DRAWN_AT_ONCE = 1 << 22  # rows, over all draws
_LANES = 128
_BRIEF = 2_000_000  # rows, over all items and draws


@dataclass(frozen=True)
class Resampling:
    """How many draws to make, from which seed, and on how many threads."""

    permutations: int
    seed: int
    threads: int | None = None


class Tests(NamedTuple):
    """A table for each family, the number of draws, and whether a bootstrap checked them."""

    tables: list[pd.DataFrame]
    draws: int
    bootstrapped: bool


class _Tally(NamedTuple):
    """What the draws, and the data as one of them, show of a family."""

    observed: Floats  # by item: its score, or NaN
    p: Floats  # by item
    maxima: Floats  # by draw


def permutation_tests(families: Sequence[Family], resampling: Resampling) -> Tests:
    """Test every item of every family, with one correction for all.

    A permutation mixes the groups, which is exact if they vary alike. If they do not, its extreme
    scores can be far too mild. So the correction is then also made with a bootstrap that keeps each
    group's spread, and the larger p-value stands.

    Args:
        families: The first has the whole study's design, and the others have it or a part of it.
        resampling: The draws.
    """
    study = families[0].design
    plain = len(study.groups) == 2 and study.covariates.columns.empty
    if plain and all(family.given is None for family in families):
        tallies = _regrouped(families, resampling)
    else:
        tallies = _redrawn(families, resampling, bootstrap=False)
    overall = _corrected(tallies)
    if bootstrapped := variances_differ(families, resampling.seed):
        checked = _corrected(_redrawn(families, resampling, bootstrap=True))
        overall = list(map(np.fmax, overall, checked))
    tables = [
        family.table().assign(p=tally.p, p_corrected=p_corrected)
        for family, tally, p_corrected in zip(families, tallies, overall, strict=True)
    ]
    return Tests(tables, len(tallies[0].maxima) - 1, bootstrapped)


def _corrected(tallies: list[_Tally]) -> list[Floats]:
    overall = corrected([each.observed for each in tallies], [each.maxima for each in tallies])
    return [np.maximum(each.p, p) for each, p in zip(tallies, overall, strict=True)]


def _regrouped(families: Sequence[Family], resampling: Resampling) -> list[_Tally]:
    design, count = families[0].design, resampling.permutations
    differences = Differences(np.hstack(list(map(_in_like_units, families))), design)
    bounds = np.cumsum([0, *(family.values.shape[1] for family in families)])
    parts = [slice(*ends) for ends in pairwise(bounds)]
    observed = differences.scores(next(group_assignments(design, count, 0, 1)))[0]
    reached, testable, maxima = np.zeros(len(observed)), np.zeros(len(observed)), []
    at_once = max(8, _SCORES_AT_ONCE // len(observed))
    with track("Permutations", min(design.possibilities, count + 1)) as bar:
        for dealt in group_assignments(design, count, resampling.seed, at_once):
            scores = differences.scores(dealt)
            reached += np.count_nonzero(scores >= observed - TIE, axis=0)
            testable += np.count_nonzero(scores >= 0, axis=0)
            maxima.append([most_extreme(scores[:, part]) for part in parts])
            bar.advance(len(dealt))
    # A permutation that leaves a group fewer than two values of an item says nothing about it.
    p = reached / np.where(np.isnan(observed), np.nan, testable)
    pairs = zip(parts, np.hstack(maxima), strict=True)
    return [_Tally(observed[part], p[part], extremes) for part, extremes in pairs]


def _in_like_units(family: Family) -> Floats:
    if family.size is not None:
        return family.values
    largest = np.fmax.reduce(abs(family.values), axis=0, initial=0)
    return np.asarray(family.values / np.where(largest > 0, largest, 1))


def _redrawn(families: Sequence[Family], resampling: Resampling, bootstrap: bool) -> list[_Tally]:
    """Every family sees the same draws, so the correction knows how the items move together."""
    study, count = families[0].design, resampling.permutations
    rng = np.random.default_rng([resampling.seed, bootstrap])
    tallies = [
        _Tally(np.full(len(each.known), np.nan), np.ones(len(each.known)), np.zeros(count + 1))
        for each in families
    ]
    at_once = max(_LANES, _DRAWN_AT_ONCE // len(study.graphs))
    name, cells = "Bootstrap" if bootstrap else "Permutations", [f.known.sum() for f in families]
    with track(name, count * sum(cells)) as bar:
        for done in range(0, count, at_once):
            keys = rng.random((min(at_once, count - done), len(study.graphs)))
            for family, (observed, reached, maxima) in zip(families, tallies, strict=True):
                own = keys[:, np.isin(study.graphs, family.design.graphs)]
                draws = partial(_resamples, own) if bootstrap else _Orders(own, family.design)
                for fit in family.fits():
                    observed[fit.items] = scores = fit.scores()[:, 0]
                    with bar.part(fit.rows.size * len(keys)):
                        drawn = draws(fit.rows.shape[1])
                        more, extremes = _count(fit, scores, drawn, bootstrap, resampling, name)
                    reached[fit.items] += more
                    now = maxima[1 + done : 1 + done + len(keys)]
                    np.maximum(now, extremes, out=now)
    for observed, reached, maxima in tallies:
        reached /= np.where(np.isnan(observed), np.nan, count + 1)
        maxima[0] = most_extreme(observed)
    return tallies


class _Orders:
    """Random permutations within a design's blocks, for items with any number of its rows."""

    def __init__(self, keys: Floats, design: Design) -> None:
        self._design = design
        by_block = keys.reshape(len(keys), -1, design.blocks(keys.shape[1]))
        self._order = by_block.argsort(axis=1).astype(np.uint32)

    def __call__(self, rows: int) -> NDArray[np.uint32]:
        """The permutations (draws, rows). Part of a random order is in random order too."""
        blocks = self._design.blocks(rows)
        order = self._order[:, :, :blocks]
        order = order[order < rows // blocks].reshape(len(order), -1, blocks)
        places = order * blocks + np.arange(blocks, dtype=np.uint32)
        return np.asarray(places, np.uint32).reshape(len(order), rows)


def _resamples(keys: Floats, rows: int) -> NDArray[np.uint32]:
    return (keys[:, :rows] * rows).astype(np.uint32)


def _count(
    fit: Fit,
    observed: Floats,
    drawn: NDArray[np.uint32],
    rescaled: bool,
    resampling: Resampling,
    name: str,
) -> tuple[Floats, Floats]:
    """How many of the draws reach each item's score, and the greatest score of each draw."""
    count, rows = drawn.shape
    batches = -(-count // _LANES)
    # The last batch is filled up with repeats, which are not counted.
    lanes = np.resize(drawn, (batches, -(-count // batches), rows)).mT.copy()
    reached, maxima = np.zeros(len(observed)), []

    def new_worker() -> Worker:
        maxima.append(extremes := np.zeros(count))

        def work(start: int, stop: int, _: Bools) -> None:
            scores = fit.scores(lanes, rescaled, slice(start, stop))[:, :count]
            reached[start:stop] = (scores >= observed[start:stop, None] - TIE).sum(axis=1)
            np.maximum(extremes, scores.max(axis=0), out=extremes)

        return work

    brief = count * fit.rows.size < _BRIEF
    run_in_threads(new_worker, np.ones(len(observed)), resampling.threads, name, brief)
    return reached, np.max(maxima, axis=0)
