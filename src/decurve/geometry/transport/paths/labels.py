"""Distances in large small worlds, as the cost of moving a point mass between labelled nodes."""

from decurve.arrays import Floats, Ints
from decurve.geometry.transport import rounds
from decurve.geometry.transport.measures import point_masses
from decurve.geometry.transport.metric import ScaledMetric
from decurve.geometry.transport.paths.arcs import with_arcs


def distances(metric: ScaledMetric, x: Ints, y: Ints, threads: int | None) -> tuple[Floats, Floats]:
    """d(x,y), and the same for the arcs that are among the pairs; infinity for the other arcs."""
    points = point_masses(len(metric.parts.nodes), int(metric.bits[metric.parts.label[x]].max()))

    def find(x: Ints, y: Ints) -> Floats:
        return rounds.labelled_costs(metric, (points, points), x, y, threads, "Distances")

    return with_arcs(metric, x, y, find)
