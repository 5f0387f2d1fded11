"""Which layers of a run take their weights from the graph alone, as those of GCN and GIN do."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from scipy import sparse

from decurve.graph import Graph, Propagation
from decurve.trace import Step, open_step
from decurve.trace.heads import Heads

# The powers of the receiver's and the sender's degree by which a layer may divide an edge's
# weight, and the self-loops that it may count in a degree.
_POWERS, _LOOPS = ((0, 0), (1, 0), (0, 1), (0.5, 0.5)), (0, 1, 2)
_ROUNDING = 1e-4


def fixed_layers(folder: Path, steps: Sequence[int], layers: Sequence[str]) -> list[str]:
    """Those of `layers` whose weights the graph fixes, judged by the first and the last step.

    Either the weights are a function of the degrees, or they stayed the same to the last bit while
    the states that enter the layer changed.
    """
    with open_step(folder, steps[0]) as first, open_step(folder, steps[-1]) as last:
        return [
            layer
            for layer in layers
            if _ignores_its_states(first, last, layer)
            or all(_follows_the_degrees(step, layer) for step in (last, first))
        ]


def sparse_layers(folder: Path, step: int) -> list[str]:
    """The layers that list only some pairs, so that the graph has a part in their curvature."""
    with open_step(folder, step) as recorded:
        graph = recorded.graphs[0]
        listed = (name for name in recorded.sizes(graph) if not recorded.is_dense(graph, name))
        layers = (recorded.propagation(graph, name) for name in listed)
        return [p.layer for p in layers if p.weights.shape[1] < p.num_nodes * (p.num_nodes - 1)]


def _ignores_its_states(first: Step, last: Step, layer: str) -> bool:
    graphs = [graph for graph in last.graphs if layer in last.sizes(graph)]
    if not graphs or first.graphs != last.graphs or last.input_graph(graphs[0]) is None:
        return False
    if any(first.fingerprints(g).get(layer) != last.fingerprints(g)[layer] for g in graphs):
        return False
    # The first layer's states may be the inputs, so any layer with the same weights may tell.
    prints = last.fingerprints(graphs[0])
    twins = [name for name in first.sizes(graphs[0]) if prints.get(name) == prints[layer]]
    states = (
        [step.propagation(graphs[0], name).states for step in (first, last)] for name in twins
    )
    return any(not np.array_equal(*pair) for pair in states)  # type: ignore[arg-type]


def _follows_the_degrees(step: Step, layer: str) -> bool:
    graphs = [graph for graph in step.graphs if layer in step.sizes(graph)]
    return bool(graphs) and all(
        _is_normalised_adjacency(step.propagation(graph, layer), step.input_graph(graph))
        for graph in graphs
    )


def _is_normalised_adjacency(layer: Propagation, graph: Graph | None) -> bool:
    """Whether each head is a multiple of D^−p A D^−q, apart from its self-loops."""
    if layer.index is None and graph is None:
        return False
    heads = Heads.of(layer)
    arcs = heads.weights.any(axis=0)
    x, y, weights = heads.receiver[arcs], heads.sender[arcs], heads.weights[:, arcs]
    if not len(x):
        return bool(heads.finite.all())
    given = [np.ones(len(x))]
    if graph is not None and graph.num_nodes == layer.num_nodes:
        weight = np.ones(graph.num_edges) if graph.weight is None else np.abs(graph.weight)
        edges = sparse.csr_array((weight, (graph.source, graph.target)), (graph.num_nodes,) * 2)
        given.append((edges if graph.directed else edges + edges.T)[x, y])
        if not given[-1].all():
            return False
    elif layer.index is None or len(x) == layer.num_nodes * (layer.num_nodes - 1):
        return False
    for adjacency, (p, q), loops in product(given, _POWERS, _LOOPS):
        degrees = np.bincount(x, adjacency, layer.num_nodes) + loops
        ratios = weights * degrees[x] ** p * degrees[y] ** q / adjacency
        if (np.ptp(ratios, axis=1) <= _ROUNDING * ratios.max(axis=1)).all():
            return True
    return False
