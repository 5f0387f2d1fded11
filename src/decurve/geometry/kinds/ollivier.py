"""Ollivier's curvature of a Markov kernel on a metric space (Ollivier 2009, Definition 3)."""

from collections.abc import Iterator

from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.geometry.kinds.preconditions import need_defaults
from decurve.geometry.options import Options
from decurve.geometry.prepared_graph import PreparedGraph
from decurve.geometry.transport import Problem, curvatures
from decurve.geometry.transport.ground_metric_problems import ground_metric_problems


def ollivier(prepared: PreparedGraph, x: Ints, y: Ints, options: Options) -> Floats:
    """κ(x,y) = 1 − W₁(P_x, P_y) / d(x,y), for the rows P as they are and the given metric d.

    Row P_x is scaled to sum to 1 and keeps its diagonal. κ is NaN where d is 0 or a row is empty.
    """
    return curvatures(ollivier_problems(prepared, x, y, options), len(x))


def ollivier_problems(
    prepared: PreparedGraph, x: Ints, y: Ints, options: Options
) -> Iterator[Problem]:
    """The transport problems behind `ollivier`."""
    unused = "lengths", "epsilon", "symmetrize"
    need_defaults("ollivier", options, unused, "which takes the rows and the metric as they are")
    assert prepared.metric is not None
    return ground_metric_problems(with_loops(prepared), prepared.metric, x, y, options)


def with_loops(prepared: PreparedGraph) -> sparse.csr_array:
    """The rows as they were given, with their diagonal."""
    assert prepared.loops is not None
    loops = prepared.loops if prepared.excluded is None else prepared.loops * ~prepared.excluded
    return sparse.csr_array(prepared.omega + sparse.diags_array(loops))
