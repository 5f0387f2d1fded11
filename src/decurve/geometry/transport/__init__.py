"""Exact optimal transport on graphs.

`problems` sets up the pairs of a graph in integers, and finds each d(x,y) with `distances`.
`wasserstein` then gives W₁(μ_x, μ_y). Each of the two has several methods, which give the same
values: those of `distances` are in `shortest_paths`, and those of `wasserstein` in `solvers`. The
rules in `geometry.method_choice` say which method a pair gets.
"""

from decurve.geometry.transport.problem import Problem, problems, weighted_problems
from decurve.geometry.transport.shortest_paths import distances
from decurve.geometry.transport.solvers import curvatures, wasserstein

__all__ = ["Problem", "curvatures", "distances", "problems", "wasserstein", "weighted_problems"]
