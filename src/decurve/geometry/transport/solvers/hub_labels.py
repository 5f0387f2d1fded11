"""The simplex straight between two neighbourhoods, at distances that are read from hub labels.

Where paths are short, the simplex on the graph's own arcs soon touches every node. Here a pair's
work depends only on its two neighbourhoods and their labels.
"""

from decurve.arrays import Floats, Ints
from decurve.geometry.transport import hub_label_costs
from decurve.geometry.transport.problem import Problem


def wasserstein(problem: Problem, pairs: Ints) -> Floats:
    """W₁(μ_x, μ_y) for these of the problem's pairs."""
    measures = problem.measures, problem.measures_at_y or problem.measures
    x, y = problem.x[pairs], problem.y[pairs]
    return hub_label_costs.costs_by_hub_labels(
        problem.metric, measures, x, y, problem.threads, "Curvature"
    )
