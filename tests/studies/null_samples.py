"""Two-mode graphs and clouds of points, on which the wrong null makes false discoveries."""

import numpy as np

from decurve.studies import nearest_neighbours
from tests.studies.samples import weighted


def two_mode(rng, directed=False, weights=None, sides=(30, 20)):
    """Each pair across the sides is joined independently, with the odds a(x)·b(y)."""
    side = np.repeat([0, 1], sides)
    appeal = rng.lognormal(-0.5, 0.5, len(side))
    odds = np.outer(appeal, appeal) * (side[:, None] != side)
    return weighted(rng.random(odds.shape) < odds / (1 + odds), rng, directed, weights)


def gaussian_points(rng, dimensions, count=80, **options):
    """The graph of one cloud, whose axes have unlike lengths."""
    points = rng.normal(size=(count, dimensions)) * rng.lognormal(0, 0.5, dimensions)
    return nearest_neighbours(points, 6, **options)


def two_clouds(rng):
    group = np.arange(200) // 100
    points = rng.normal(size=(200, 10))
    points[:, 0] += 6 * group
    return nearest_neighbours(points, 15), group


def bottlenecks(found):
    """The rows of the edges that a test names as bottlenecks."""
    return found.edges[(found.edges.p_corrected <= 0.05) & (found.edges.z < 0)]
