"""Intervals over independent units, such as graphs or seeds, and over repeated controls."""

from math import isnan, nan, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

LEVEL = 0.95


class Estimate(NamedTuple):
    """A value and its 95% interval, whose ends are NaN where there is none."""

    value: float
    low: float = nan
    high: float = nan

    @property
    def has_interval(self) -> bool:
        return not isnan(self.low)

    def includes(self, value: float) -> bool:
        return self.low <= value <= self.high


def student_half_width(error: Any, count: Any, level: float = LEVEL) -> Any:
    """Half of Student's interval, for a standard `error` that comes from `count` values."""
    return stdtrit(count - 1, (1 + level) / 2) * error


def student_mean(values: ArrayLike, level: float = LEVEL) -> Estimate:
    """The mean of one value per unit, with Student's interval. NaNs are left out."""
    sample = np.asarray(values, dtype=float)
    sample = sample[~np.isnan(sample)]
    if len(sample) < 2:
        return Estimate(float(sample[0]) if len(sample) else nan)
    mean = float(sample.mean())
    reach = float(student_half_width(sample.std(ddof=1) / sqrt(len(sample)), len(sample), level))
    return Estimate(mean, mean - reach, mean + reach)


def beside_repeats(difference: float, repeats: ArrayLike) -> Estimate:
    """A model less its control, with the interval that `repeats` of that control give it.

    A model without structure is one more draw of its control, so the difference of the two has √2
    times the deviation of the repeats.
    """
    draws = np.asarray(repeats, dtype=float)
    reach = float(student_half_width(sqrt(2) * draws.std(ddof=1), len(draws)))
    return Estimate(difference, difference - reach, difference + reach)
