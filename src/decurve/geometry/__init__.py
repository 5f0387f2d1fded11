"""Curvatures, and what follows from them."""

from decurve.geometry.explanation import Explanation, explain
from decurve.geometry.flow import ricci_flow
from decurve.geometry.isoperimetry import (
    Bottleneck,
    IsoperimetricBound,
    asymptotic_mean_curvature,
    boundary_measure,
    chung_laplacian,
    dirichlet_constant,
    isoperimetric_bound,
)
from decurve.geometry.measure import curvature
from decurve.geometry.result import Curvature
from decurve.geometry.walk import distances, mean_transition_kernel, perron_measure

__all__ = [
    "Bottleneck",
    "Curvature",
    "Explanation",
    "IsoperimetricBound",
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
]
