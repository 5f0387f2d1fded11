"""Statistics of all pairs' curvatures, with 95% intervals, from a sample that is solved exactly."""

import numpy as np
from scipy import special

from decurve.arrays import Floats, Ints
from decurve.geometry.signs import is_negative
from decurve.geometry.statistics import statistics_of

ESTIMATED = "median", "mean", "negative_share"
COLUMNS = [statistic + end for statistic in ESTIMATED for end in ("", "_low", "_high")]
_TAIL = 0.025  # the chance on either side of an interval
_Z = float(special.ndtri(1 - _TAIL))

WithInterval = tuple[float, float, float]
"""A value, and the low and the high end of its interval."""


def random_keys(x: Ints, y: Ints, seed: int) -> Floats:
    """A random number from 0 to 1 for each pair, which depends only on its nodes and the seed.

    The pairs with the least numbers are the sample. Two matrices on the same nodes thus share their
    sample as far as they share their pairs. The mixing is that of the generator SplitMix64.
    """
    start = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    mixed = start + (x << 32 | y).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return np.asarray((mixed >> np.uint64(11)) * 2.0**-53)


def exact(values: Floats, kind: str) -> list[float]:
    """The `COLUMNS` of a matrix whose pairs have all been solved."""
    found = statistics_of(values[None], kind)
    return [float(found[name][0]) for name in ESTIMATED for _ in range(3)]


def of_sample(sample: Floats, total: int, mean: WithInterval | None) -> list[float]:
    """The `COLUMNS` from a sample of `total` pairs. Its own mean has no honest interval."""
    mean = mean or (float(sample.mean()), np.nan, np.nan)
    return [*median(sample, total), *mean, *negative_share(sample, total)]


def median(sample: Floats, total: int) -> WithInterval:
    """The sample's median, between two of its order statistics. No distribution is assumed."""
    size = len(sample)
    ranks = 0.5 + _Z / 2 * np.sqrt((1 - size / total) / size) * np.array([0, -1, 1])
    value, low, high = np.quantile(sample, ranks.clip(0, 1), method="weibull").tolist()
    return value, low, high


def negative_share(sample: Floats, total: int) -> WithInterval:
    """The sample's share of negative values, with Wilson's interval."""
    share = float(is_negative(sample).mean())
    spread = _Z**2 * (1 - len(sample) / total) / len(sample)
    centre, half = share + spread / 2, np.sqrt(spread * (share * (1 - share) + spread / 4))
    low, high = (centre - half) / (1 + spread), (centre + half) / (1 + spread)
    return share, float(np.clip(low, 0, share)), float(np.clip(high, share, 1))


def inclusion_chances(ranges: Floats, size: int, floor: float) -> Floats:
    """Each pair's chance of being in the sample for the mean: at least `floor`, and at most 1.

    A curvature lies between its bound and 1, and the chance is in proportion to that range. So the
    far tail is certain to be solved, and no pair that may be missed can move the mean by much.
    """
    parted = np.partition(ranges, -size)
    largest = np.sort(parted[-size:])[::-1]
    # If the k largest are certain, the others share what is left of the sample.
    others = parted[:-size].sum() + np.cumsum(largest[::-1])[::-1]
    scales = (size - np.arange(size)) / others
    return np.asarray(np.clip(ranges * scales[np.argmax(largest * scales <= 1)], floor, 1))


def mean(values: Floats, bounds: Floats, chance: Floats, drawn: Ints) -> WithInterval:
    """The mean of all pairs, from the `values` of those `drawn` with these chances.

    The pairs with a chance below 1 are predicted by a line through their bounds, which are all
    known. This is the regression estimator of Särndal, Swensson and Wretman (1992, chapter 6).
    """
    lucky, rest = chance[drawn] < 1, bounds[chance < 1]
    certain, p, y = values[~lucky].sum(), chance[drawn][lucky], values[lucky]
    terms = np.column_stack([np.ones(len(y)), bounds[drawn][lucky] - rest.mean()])
    leaning = np.linalg.pinv(terms.T @ (terms / p[:, None] ** 2)) @ (terms / p[:, None] ** 2).T
    residuals = y - terms @ (leaning @ y)
    missing = np.array([len(rest), 0]) - terms.T @ (1 / p)
    weights = 1 / p + missing @ leaning
    errors = weights * residuals * np.sqrt(1 - p)
    value, deviation = certain + weights @ y, np.sqrt(errors @ errors * len(y) / (len(y) - 2))
    half = special.stdtrit(len(y) - 2, 1 - _TAIL) * deviation
    value, half = float(value / len(bounds)), float(half / len(bounds))
    return value, value - half, value + half
