"""The histogram of a network's curvatures."""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.report.style import robust_limits


class Spread(NamedTuple):
    """The `counts` between `edges`, and how many values lie `below` and `above` them all."""

    edges: Floats
    counts: Ints
    below: int
    above: int


def spread_of(values: Floats) -> Spread:
    """Count finite values on an axis that a heavy tail does not stretch."""
    low, high = robust_limits(values)
    if np.ptp(inside := values[(low <= values) & (values <= high)]) > 1e-6 * (high - low):
        low, high = inside.min(), inside.max()
    bins = int(np.clip(len(values) ** 0.5 * 1.5, 12, 60))
    counts, edges = np.histogram(values, bins, (low, high))
    return Spread(edges, counts, int((values < low).sum()), int((values > high).sum()))
