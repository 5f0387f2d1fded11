"""One quick look at all of a step's layers: how alike their states are, and each graph's sinks."""

from collections.abc import Iterator

import numpy as np

from decurve.attention.sinks import tally_received
from decurve.graph import Graph, Propagation
from decurve.trace import simple_measures
from decurve.trace.heads import Heads
from decurve.trace.partial_results import archive_of
from decurve.trace.store import Step


def archive_collapse_and_sinks(recorded: Step) -> bytes:
    """An archive of a step, in which the layers are numbered through, graph by graph.

    `table-0` holds each layer's Dirichlet energy and collapse, and `sinks` (sinks, 2) a layer's
    number and the position of one of its sinks.
    """
    of_states: list[tuple[float, float]] = []
    numbers: dict[tuple[int, str], int] = {}

    def layers() -> Iterator[Propagation]:
        for graph in recorded.graphs:
            input_graph = recorded.input_graph(graph)
            for layer in recorded.propagations(graph):
                numbers[graph, layer.layer] = len(of_states)
                collapse = (
                    np.nan if layer.states is None else simple_measures.collapse(layer.states)
                )
                of_states.append((state_energy(layer, input_graph), collapse))
                yield layer

    sinks = [
        (numbers[tally.graph, layer], position)
        for tally in tally_received(layers())
        for position in tally.positions()
        for layer in tally.layers
    ]
    return archive_of(**{"table-0": of_states, "sinks": np.array(sinks, np.int64).reshape(-1, 2)})


def state_energy(layer: Propagation, input_graph: Graph | None) -> float:
    """The Dirichlet energy of a layer's states, over the input's edges or else its own pairs."""
    if layer.states is None:
        return np.nan
    states = layer.states.astype(float)
    if input_graph is not None and input_graph.num_nodes == layer.num_nodes:
        return simple_measures.dirichlet_energy(states, input_graph.source, input_graph.target)
    if layer.index is None:
        return simple_measures.energy_of_all_pairs(states)
    heads = Heads.of(layer)
    return simple_measures.dirichlet_energy(states, heads.receiver, heads.sender)
