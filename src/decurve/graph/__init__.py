"""The graph type, and the ways in and out of it."""

from decurve.graph.arcs import Changes, arcs
from decurve.graph.graph import Graph
from decurve.graph.propagation import Propagation

__all__ = ["Changes", "Graph", "Propagation", "arcs"]
