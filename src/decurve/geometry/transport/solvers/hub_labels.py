"""The simplex straight between two neighbourhoods, at distances that are read from labels.

In a small world the simplex on the graph itself soon touches every node. Here a pair's work depends
only on its neighbourhoods and their labels.
"""

from decurve.arrays import Floats, Ints
from decurve.geometry.transport import hub_label_costs
from decurve.geometry.transport.problem import Problem


def wasserstein(problem: Problem, pairs: Ints) -> Floats:
    """W₁(μ_x, μ_y) for these of the problem's pairs."""
    measures = problem.measures, problem.measures_at_y or problem.measures
    x, y = problem.x[pairs], problem.y[pairs]
    return hub_label_costs.labelled_costs(
        problem.metric, measures, x, y, problem.threads, "Curvature"
    )
