"""Ollivier's curvature of a Markov kernel on a metric space (Ollivier 2009, Definition 3)."""

from collections.abc import Iterator

from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.geometry.kinds.needs import need_defaults
from decurve.geometry.options import Options
from decurve.geometry.subject import Subject
from decurve.geometry.transport import Problem, curvatures
from decurve.geometry.transport.given import given_problems


def ollivier(subject: Subject, x: Ints, y: Ints, options: Options) -> Floats:
    """κ(x,y) = 1 − W₁(P_x, P_y) / d(x,y), for the rows P as they are and the given metric d.

    Row P_x is scaled to sum to 1 and keeps its diagonal. κ is NaN where d is 0 or a row is empty.
    """
    return curvatures(ollivier_problems(subject, x, y, options), len(x))


def ollivier_problems(subject: Subject, x: Ints, y: Ints, options: Options) -> Iterator[Problem]:
    """The transport problems behind `ollivier`."""
    unused = "lengths", "epsilon", "symmetrize"
    need_defaults("ollivier", options, unused, "which takes the rows and the metric as they are")
    assert subject.metric is not None
    return given_problems(with_loops(subject), subject.metric, x, y, options)


def with_loops(subject: Subject) -> sparse.csr_array:
    """The rows as they were given, with their diagonal."""
    assert subject.loops is not None
    loops = subject.loops if subject.excluded is None else subject.loops * ~subject.excluded
    return sparse.csr_array(subject.omega + sparse.diags_array(loops))
