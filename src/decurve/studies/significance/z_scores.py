"""The z-scores and p-values of a graph's curvatures among those of its null graphs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from decurve.arrays import Floats, Ints
from decurve.studies.significance.multiple_testing import most_extreme

# A class with next to no spread would give huge scores, and the correction would hide all others.
_LEAST_SPREAD = 0.25


@dataclass(frozen=True)
class Scores:
    """Each value beside the mean and the standard deviation of its class in the other graphs.

    All arrays have the shape (graphs, items). The first graph is the observed one, but nothing is
    computed differently for it.
    """

    values: Floats
    classes: Ints
    expected: Floats
    spread: Floats

    @classmethod
    def of(cls, values: Floats, classes: Ints | None = None) -> "Scores":
        """By default each item is a class of its own. NaN belongs to none."""
        graphs, items = values.shape
        classes = np.tile(np.arange(items), (graphs, 1)) if classes is None else classes
        known, count = ~np.isnan(values), int(classes.max()) + 1
        cells = classes + count * np.arange(graphs)[:, None]

        def in_other_graphs(terms: Floats) -> Floats:
            sums = np.bincount(cells[known], terms[known], graphs * count).reshape(graphs, count)
            return np.asarray((sums.sum(axis=0) - sums).ravel()[cells])

        # Sums of squares lose digits unless they are taken near the middle of their values.
        middle = pd.Series(values.ravel()).groupby(classes.ravel()).median().to_numpy()[classes]
        size, first, second = (in_other_graphs((values - middle) ** power) for power in range(3))
        size[size < 2] = np.nan
        variance = (second - first**2 / size).clip(0) / (size - 1)
        return cls(values, classes, middle + first / size, np.sqrt(variance))

    def floored(self) -> "Scores":
        """The scores with no spread under a quarter of the median of those that are not 0."""
        spreads = self.spread[self.spread > 0]
        least = _LEAST_SPREAD * np.median(spreads) if len(spreads) else 0.0
        return Scores(self.values, self.classes, self.expected, np.maximum(self.spread, least))

    def in_units_of(self, inner: "Scores") -> "Scores":
        """Scores of the z-scores of `inner`, in the units of its observed values."""
        origin, unit = inner.expected[0], inner.spread[0]
        values, expected = (origin + unit * each for each in (self.values, self.expected))
        return Scores(values, self.classes, expected, unit * self.spread)

    @cached_property
    def z(self) -> Floats:
        """(value − expected) / spread. It is 0 for the expected value, even without a spread."""
        gap = self.values - self.expected
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(gap == 0, 0.0, gap / self.spread)

    def maxima(self) -> list[Floats]:
        """The most extreme z-score of each graph, on the low side and on the high side."""
        return [most_extreme(-self.z), most_extreme(self.z)]

    def p(self) -> Floats:
        """For each observed value, twice the share of its class that is as low, or as high."""
        by_class = pd.Series(self.values.ravel()).groupby(self.classes.ravel())
        shares = [by_class.rank("max", ascending=up, pct=True) for up in (True, False)]
        p = np.minimum(1, 2 * np.minimum(*shares)).to_numpy()[: self.values.shape[1]]
        return np.where(np.isnan(self.expected[0]), np.nan, p)
