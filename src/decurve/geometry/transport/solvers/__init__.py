"""W₁(μ_x, μ_y), by whichever exact solver is quickest for each pair.

Each solver is a module whose `wasserstein(problem, pairs)` solves those pairs. The rules that
choose among them are in `geometry.method_choice.for_wasserstein`.
"""

from collections.abc import Iterable

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.geometry import method_choice
from decurve.geometry.signs import round_tiny_to_zero
from decurve.geometry.transport.problem import Problem
from decurve.geometry.transport.solvers import bit_sets, dense, hub_labels, on_graph
from decurve.progress import portion

METHODS = {"bit_sets": bit_sets, "dense": dense, "hub_labels": hub_labels, "on_graph": on_graph}


def curvatures(problems: Iterable[Problem], count: int) -> Floats:
    """1 − W₁(μ_x, μ_y) / d(x,y) for so many pairs; NaN for those that no problem holds."""
    kappa = np.full(count, np.nan)
    for problem in problems:
        with portion(len(problem.x) / count):
            kappa[problem.asked] = 1 - wasserstein(problem) / problem.distance
    return round_tiny_to_zero(kappa)


def wasserstein(problem: Problem, pairs: Ints | None = None) -> Floats:
    """The least cost of moving μ_x to μ_y, in the metric's units, for these pairs or for all."""
    pairs = np.arange(len(problem.x)) if pairs is None else pairs
    costs = np.empty(len(pairs))
    for name, mine in method_choice.for_wasserstein(problem, pairs).items():
        with portion(len(mine) / len(pairs)):
            costs[mine] = METHODS[name].wasserstein(problem, pairs[mine])
    return costs
