"""The bottlenecks of the graphs that a model was given, for a model whose weights they fix."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from decurve.errors import Undefined
from decurve.geometry import curvature
from decurve.geometry.signs import is_negative
from decurve.graph import Graph, as_graph
from decurve.trace import Step
from decurve.trace.heads import Heads

_NAMED = 3


class Bottleneck(NamedTuple):
    """An edge of an input graph, with its curvature of the kind "bottleneck".

    `ends` are the positions of its two nodes, and `names` are what a reader knows them by.
    """

    graph: int
    ends: tuple[int, int]
    names: tuple[str, str]
    curvature: float


def narrowest_bottlenecks(recorded: Step, layer: str) -> tuple[Bottleneck, ...]:
    """The few lowest edges of a step's input graphs, if they are negative.

    Where an input was not recorded, the arcs of `layer` stand for it.
    """
    found = []
    for number in (graph for graph in recorded.graphs if layer in recorded.sizes(graph)):
        graph = recorded.input_graph(number)
        if graph is None or graph.num_nodes != recorded.nodes(number, layer):
            graph = as_graph(Heads.of(recorded.propagation(number, layer)[0]).arcs().sign())
        with suppress(Undefined):
            found += _lowest_edges(number, graph, recorded.names(number, layer))
    return tuple(sorted(found, key=lambda edge: edge.curvature)[:_NAMED])


def _lowest_edges(number: int, graph: Graph, labels: list[str] | None) -> list[Bottleneck]:
    def name(node: int) -> str:
        return f"{labels[node]} ({node})" if labels else str(graph.nodes[node])

    if not graph.num_edges:
        return []
    # Both ways along an edge are one bottleneck, and a graph without cycles has them too.
    result = curvature(graph, "bottleneck", symmetrize=graph.directed)
    lowest = np.argsort(result.values, kind="stable")[:_NAMED]
    edges = zip(result.source[lowest], result.target[lowest], result.values[lowest], strict=True)
    return [
        Bottleneck(number, (int(x), int(y)), (name(x), name(y)), float(kappa))
        for x, y, kappa in edges
        if is_negative(kappa)
    ]
