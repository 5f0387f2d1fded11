"""One distance at a time, as the cost of moving a point mass. The simplex searches only nearby."""

from decurve.arrays import Floats, Ints
from decurve.geometry.transport.measures import point_masses
from decurve.geometry.transport.metric import ScaledMetric
from decurve.geometry.transport.network import flow_network
from decurve.geometry.transport.paths.arcs import with_arcs
from decurve.geometry.transport.runs import solve_in_runs


def distances(metric: ScaledMetric, x: Ints, y: Ints, threads: int | None) -> tuple[Floats, Floats]:
    """d(x,y), and the same for the arcs that are among the pairs; infinity for the other arcs."""
    size, bits = len(metric.parts.nodes), int(metric.bits[metric.parts.label[x]].max())

    def find(x: Ints, y: Ints) -> Floats:
        network, points = flow_network(metric, bits), point_masses(size, bits)
        return solve_in_runs(network, points, x, y, threads, "Distances")

    return with_arcs(metric, x, y, find)
