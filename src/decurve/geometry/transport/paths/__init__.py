"""d(x,y), by whichever exact method is quickest for each component.

A method is a module whose `distances(metric, x, y, threads)` gives the distances of those pairs,
and for each arc of the metric the length of the shortest way that it saw between the arc's ends.
"""

from typing import NamedTuple

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.geometry import methods
from decurve.geometry.transport.metric import ScaledMetric
from decurve.geometry.transport.paths import all_pairs, labels, search

METHODS = {"all_pairs": all_pairs, "labels": labels, "search": search}


class Distances(NamedTuple):
    values: Floats
    metric: ScaledMetric  # the same metric, without the arcs that a detour was seen to beat


def distances(metric: ScaledMetric, x: Ints, y: Ints, threads: int | None) -> Distances:
    """The shortest distance (Definition 3.6) of pairs within components, in the metric's units."""
    values = np.empty(len(x))
    for name, pairs in methods.for_distances(metric, x).items():
        values[pairs], detours = METHODS[name].distances(metric, x[pairs], y[pairs], threads)
        metric = metric.without_detoured(detours)
    return Distances(values, metric)
