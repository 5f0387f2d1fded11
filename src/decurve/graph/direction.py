"""Whether a list of edges is directed."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from decurve.arrays import Bools
from decurve.errors import DecurveError
from decurve.graph.graph import Graph


def orient(graph: Graph, asked: bool | None, stated: bool | Bools | None = None) -> Graph:
    """The rows of an edge list, with the direction that is asked for, stated or evident.

    `stated` may differ from row to row; an undirected row among arcs is then an arc each way.
    """
    if asked is not None:
        return _noted(graph, asked, "as asked")
    if stated is None:
        return _noted(graph, *_evident_direction(graph))
    if np.all(stated) or not np.any(stated):
        return _noted(graph, bool(np.any(stated)), "as the file states")
    mixed = both_ways(graph, ~np.asarray(stated))
    return _noted(mixed, True, "as the file states; its undirected edges became an arc each way")


def redirect(graph: Graph, asked: bool | None) -> Graph:
    """A graph of known direction, with the one that is asked for."""
    if asked is None or asked == graph.directed:
        return graph
    notes = tuple(note for note in graph.notes if not note.startswith(("directed", "undirected")))
    graph = replace(graph, notes=notes)
    if not asked:
        return _noted(graph, False, "as asked")
    doubled = both_ways(graph, np.ones(graph.num_edges, dtype=bool))
    return _noted(doubled, True, "as asked; each edge became an arc each way")


def both_ways(graph: Graph, chosen: Bools) -> Graph:
    """The graph with the reverse of each chosen edge appended."""
    again = np.flatnonzero(chosen & (graph.source != graph.target))
    rows = np.concatenate([np.arange(graph.num_edges), again])
    data = graph.edge_data
    return replace(
        graph,
        source=np.concatenate([graph.source, graph.target[again]]),
        target=np.concatenate([graph.target, graph.source[again]]),
        weight=None if graph.weight is None else graph.weight[rows],
        edge_data=None if data is None else data.iloc[rows].reset_index(drop=True),
    )


def _noted(graph: Graph, directed: bool, reason: str) -> Graph:
    note = f"{'directed' if directed else 'undirected'}, {reason}"
    return replace(graph, directed=directed, notes=(*graph.notes, note))


def _evident_direction(graph: Graph) -> tuple[bool, str]:
    from scipy.sparse.csgraph import connected_components

    proper = graph.source != graph.target
    ends = graph.source[proper], graph.target[proper]
    listed = sparse.csr_array((np.ones(len(ends[0]), bool), ends), shape=(graph.num_nodes,) * 2)
    if listed.multiply(listed.T).nnz:
        return True, "because some pair is listed in both orders"
    if connected_components(listed, connection="strong", return_labels=False) == graph.num_nodes:
        return False, "because no pair is listed in both orders and there is no directed cycle"
    raise DecurveError(
        "The direction is ambiguous: no pair is listed in both orders, yet the edges form a "
        "directed cycle. Pass --directed or --undirected (in Python, directed=True or False to "
        "decurve.read_graph, which also takes a DataFrame)."
    )
