"""The curvatures of graphs, and what is built on them: Ricci flow, bottlenecks and rewiring.

`curvature` is the way in. `kinds` has the definitions, `walk` the measures and `transport` the
solvers. `methods` has the rules that choose a solver for each pair.
"""

from decurve.geometry.bottlenecks.isoperimetry import (
    Bottleneck,
    IsoperimetricBound,
    boundary_measure,
    dirichlet_constant,
    isoperimetric_bound,
)
from decurve.geometry.curvature import curvature
from decurve.geometry.explanation import Explanation, explain
from decurve.geometry.flow.ricci_flow import ricci_flow
from decurve.geometry.many.curvatures import Curvatures
from decurve.geometry.result import Curvature
from decurve.geometry.summary.summarizing import Summary, summarize
from decurve.geometry.walk_and_distances import (
    asymptotic_mean_curvature,
    chung_laplacian,
    distances,
    mean_transition_kernel,
    perron_measure,
)

__all__ = [
    "Bottleneck",
    "Curvature",
    "Curvatures",
    "Explanation",
    "IsoperimetricBound",
    "Summary",
    "asymptotic_mean_curvature",
    "boundary_measure",
    "chung_laplacian",
    "curvature",
    "dirichlet_constant",
    "distances",
    "explain",
    "isoperimetric_bound",
    "mean_transition_kernel",
    "perron_measure",
    "ricci_flow",
    "summarize",
]
