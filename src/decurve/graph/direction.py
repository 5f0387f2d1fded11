"""Whether a list of edges is directed."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from decurve.arrays import Bools
from decurve.graph.graph import Graph, take_edges, with_provenance
from decurve.graph.options import question


def orient(graph: Graph, asked: bool | None, stated: bool | Bools | None = None) -> Graph:
    """The rows of an edge list, with the direction that is asked for, stated or evident.

    `stated` may differ from row to row; an undirected row among arcs is then an arc each way.
    """
    if asked is not None:
        return _directed(graph, asked, "as asked")
    if stated is None:
        return _directed(graph, *_evident_direction(graph))
    if np.all(stated) or not np.any(stated):
        return _directed(graph, bool(np.any(stated)), "as the file states")
    mixed = both_ways(graph, ~np.asarray(stated))
    return _directed(mixed, True, "as the file states; its undirected edges became an arc each way")


def as_stated(graph: Graph, stated: Bools, asked: bool | None, empty: bool = False) -> Graph:
    """The edges of a format that says of each whether it is an arc, in the direction asked for.

    `empty` is the direction of a graph without edges.
    """
    if asked is False:
        return orient(graph, False)
    return redirect(orient(graph, None, stated if len(stated) else empty), asked)


def redirect(graph: Graph, asked: bool | None) -> Graph:
    """A graph of known direction, with the one that is asked for."""
    if asked is None or asked == graph.directed:
        return graph
    if not asked:
        return _directed(graph, False, "as asked")
    doubled = both_ways(graph, np.ones(graph.num_edges, dtype=bool))
    return _directed(doubled, True, "as asked; each edge became an arc each way")


def both_ways(graph: Graph, chosen: Bools) -> Graph:
    """The graph with the reverse of each chosen edge appended."""
    again = np.flatnonzero(chosen & (graph.source != graph.target))
    return replace(
        take_edges(graph, np.concatenate([np.arange(graph.num_edges), again])),
        source=np.concatenate([graph.source, graph.target[again]]),
        target=np.concatenate([graph.target, graph.source[again]]),
    )


def _directed(graph: Graph, directed: bool, reason: str) -> Graph:
    return with_provenance(replace(graph, directed=directed), direction=reason)


def _evident_direction(graph: Graph) -> tuple[bool, str]:
    from scipy.sparse.csgraph import connected_components

    proper = graph.source != graph.target
    ends = graph.source[proper], graph.target[proper]
    listed = sparse.csr_array((np.ones(len(ends[0]), bool), ends), shape=(graph.num_nodes,) * 2)
    if listed.multiply(listed.T).nnz:
        return True, "because some pair is listed in both orders"
    if connected_components(listed, connection="strong", return_labels=False) == graph.num_nodes:
        return False, "because no pair is listed in both orders and there is no directed cycle"
    raise question(
        "The direction is ambiguous: no pair is listed in both orders, yet the edges form a "
        "directed cycle.",
        ({"directed": True}, ""),
        ({"directed": False}, ""),
    )
