"""The simplex on the graph's own arcs, which takes any pair in any arithmetic.

It visits only what lies near a pair and needs no preparation, so it is the quickest method on small
graphs, and for a few pairs on a grid.
"""

from decurve.arrays import Floats, Ints
from decurve.geometry.transport.network_simplex import solve_in_runs
from decurve.geometry.transport.problem import Problem


def wasserstein(problem: Problem, pairs: Ints) -> Floats:
    """W₁(μ_x, μ_y) for these of the problem's pairs."""
    x, y = problem.x[pairs], problem.y[pairs]
    return solve_in_runs(problem.network, problem.measures, x, y, problem.threads, "Curvature")
