"""A fast permutation test of two groups without covariates, which needs no model to be fitted.

The scores are those of `Fit.scores`, from three sums for each group. A graph takes its missing
values with it to its new group. If there are few permutations, each is used once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from decurve.arrays import Bools, Floats
from decurve.studies.significance.design import Design
from decurve.studies.significance.multiple_testing import round_to_keep_ties


def group_assignments(design: Design, count: int, seed: int, at_once: int) -> Iterator[Bools]:
    """The true assignment of graphs to groups and `count` random ones, a few at a time.

    If there are no more than `count`, all are given. Each is a row, which says which pairs are
    swapped, or which rows of the design are in the second group. The true one comes first.
    """
    first = design.sizes[0]
    true = np.arange(first if design.paired else len(design.graphs)) >= first
    if design.possibilities > count + 1:
        yield true[None]
        rng = np.random.default_rng(seed)
        for done in range(0, count, at_once):
            draws = rng.random((min(at_once, count - done), len(true)))
            yield draws < 0.5 if design.paired else true[draws.argsort(axis=1)]
        return
    if design.paired:
        rows = np.array(list(product([False, True], repeat=first)))
    else:
        rows = np.ones((design.possibilities, len(true)), np.bool_)
        firsts = np.array(list(combinations(range(len(true)), first)))
        np.put_along_axis(rows, firsts, False, axis=1)
    yield from np.split(rows, range(at_once, len(rows), at_once))


@dataclass(frozen=True)
class Moments:
    """The count, the mean and the variance of the defined values in each of several samples."""

    count: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, count: Floats, total: Floats, squares: Floats) -> "Moments":
        """From the sums of 1, x and x². A sample of fewer than two values has only a count."""
        enough = np.where(count >= 2, count, np.nan)
        mean = total / enough
        return cls(count, mean, np.maximum(squares - total * mean, 0) / (enough - 1))

    @property
    def squared_error(self) -> Floats:
        """The square of the mean's standard error."""
        return self.variance / np.maximum(self.count, 1)


class Differences:
    """The second group less the first, for each column of `values` (graphs, items)."""

    def __init__(self, values: Floats, design: Design) -> None:
        self._paired, terms = design.paired, values[design.graphs]
        if design.paired:
            terms = terms[design.group == 1] - terms[design.group == 0]
        else:
            # Sums of squares lose digits unless they are taken near their values.
            terms = terms - np.fmax.reduce(terms, axis=0)
        terms = round_to_keep_ties(terms, like=values)
        known, terms = 1.0 * ~np.isnan(terms), np.nan_to_num(terms)
        self._powers = np.stack([known, terms, terms**2])
        self._has_gaps = not known.all()
        self._totals = self._powers.sum(axis=1, keepdims=True)

    def scores(self, assignments: Bools) -> Floats:
        """|t| / √(1 + t²/ν) for each assignment and item. It is NaN where a group has under two."""
        samples = self._samples(assignments)
        difference = samples[0].mean if self._paired else samples[1].mean - samples[0].mean
        freedom = np.maximum(sum(each.count - 1 for each in samples), 1)
        scale = sum(each.squared_error for each in samples) + difference**2 / freedom
        return np.asarray(abs(difference) / np.sqrt(scale + np.finfo(float).tiny))

    def _samples(self, assignments: Bools) -> list[Moments]:
        """The differences within pairs, or the first and the second group."""
        if self._paired:
            count, _, squares = self._totals
            return [Moments.of(count, (1.0 - 2.0 * assignments) @ self._powers[1], squares)]
        shares = assignments.astype(float)
        # Without gaps, a group's count is the same for every item and assignment.
        count = shares @ self._powers[0] if self._has_gaps else shares[:1].sum(keepdims=True)
        second = count, *(shares @ self._powers[1:])
        first = (total - part for total, part in zip(self._totals, second, strict=True))
        return [Moments.of(*first), Moments.of(*second)]
