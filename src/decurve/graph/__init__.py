"""The graph type, and the ways in and out of it."""

from decurve.graph.arcs import Changes, arcs
from decurve.graph.convert import as_graph, is_networkx, is_pyg, to_networkx
from decurve.graph.graph import Graph
from decurve.graph.matrix import as_array
from decurve.graph.propagation import Propagation

__all__ = [
    "Changes",
    "Graph",
    "Propagation",
    "arcs",
    "as_array",
    "as_graph",
    "is_networkx",
    "is_pyg",
    "to_networkx",
]
