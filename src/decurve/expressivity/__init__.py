"""Which graphs a network can tell apart, from its adjacency function alone."""

from decurve.expressivity.compare import colour_classes, distinguishes
from decurve.expressivity.suite import Suite, read_suite

__all__ = ["Suite", "colour_classes", "distinguishes", "read_suite"]
