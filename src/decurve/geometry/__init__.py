"""Curvatures, and what follows from them."""

from decurve.geometry.explanation import Explanation, explain
from decurve.geometry.measure import curvature
from decurve.geometry.result import Curvature
from decurve.geometry.walk import distances, mean_transition_kernel, perron_measure

__all__ = [
    "Curvature",
    "Explanation",
    "curvature",
    "distances",
    "explain",
    "mean_transition_kernel",
    "perron_measure",
]
