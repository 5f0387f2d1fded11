"""Seeded random weight matrices."""

import networkx as nx
import numpy as np
from scipy import special


def softmax(seed, shape, deviation):
    logits = np.random.default_rng(seed).normal(0, deviation, (*shape, shape[-1]))
    return special.softmax(logits, axis=-1)


def digraph(seed, n, density=0.3, deviation=1.0):
    """Strongly connected, with log-normal weights."""
    rng = np.random.default_rng(seed)
    arcs = rng.random((n, n)) < density
    cycle = rng.permutation(n)
    arcs[cycle, np.roll(cycle, 1)] = True
    np.fill_diagonal(arcs, False)
    return arcs * rng.lognormal(0, deviation, (n, n))


def hubs_and_twins(seed, nodes):
    """Degrees with a heavy tail, and some nodes that copy the neighbours of others."""
    rng, graph = np.random.default_rng(seed), nx.Graph()
    share = np.arange(1, nodes + 1) ** -0.9
    graph.add_edges_from(rng.choice(nodes, (3 * nodes, 2), p=share / share.sum()).tolist())
    for twin, node in enumerate(rng.choice(list(graph), nodes // 4).tolist(), nodes):
        graph.add_edges_from((twin, other) for other in list(graph[node]))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return nx.to_numpy_array(graph.subgraph(max(nx.connected_components(graph), key=len)))
