"""Which edges of a network are drawn, where, and in what order."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from decurve.arrays import Bools, Floats, Ints
from decurve.graph import Graph
from decurve.graph.layout import layout
from decurve.report.networks.coordinates import coordinates

_MOST_EDGES = 40_000
_MOST_COMPONENTS = 400
_ON_TOP = 3


@dataclass(frozen=True, eq=False)
class Drawing:
    """A network, or a part of it, laid out.

    Attributes:
        edges: positions among the graph's edges, in the order in which they are drawn.
        nodes: positions among the graph's nodes.
        ends: (2, edges), each edge's two positions in `nodes`.
        points: (nodes, 2), with y pointing up.
        caption: how many edges these are, and how they were placed.
    """

    edges: Ints
    nodes: Ints
    ends: Ints
    points: Floats
    caption: str


def drawing(graph: Graph, edge_values: Floats, use_coordinates: bool = True) -> Drawing:
    """Lay a graph out, by its own coordinates if it has them. Low `edge_values` matter most."""
    given = coordinates(graph) if use_coordinates else None
    shown, which = graph.source != graph.target, []
    total = int(shown.sum())
    if given is not None:
        placed = ~np.isnan(given.points[:, 0])
        if not (both := placed[graph.source] & placed[graph.target])[shown].all():
            shown, which = shown & both, ["whose ends have a place"]
        if not shown.any():
            return drawing(graph, edge_values, use_coordinates=False)
    shown, cuts = _within_limits(graph, edge_values, shown)
    edges = _fair_order(np.flatnonzero(shown), edge_values)
    nodes, ends = np.unique([graph.source[edges], graph.target[edges]], return_inverse=True)
    ends = ends.reshape(2, -1)
    points = (
        given.points[nodes]
        if given is not None
        else layout(_adjacency(ends[0], ends[1], len(nodes)))
    )
    caption = f"{total:,} edges"
    if len(edges) < total:
        caption = f"{len(edges):,} of {caption} (those {', '.join(which + cuts)})"
    return Drawing(edges, nodes, ends, points, f"{caption}, {given.words}" if given else caption)


def colour_range(values: Floats) -> tuple[float, float]:
    """The curvatures at which the two ends of a network's colour scale lie.

    The scale reaches to the 90th percentile of |κ|, so that outliers do not turn the other edges
    grey. Values that all have one sign, as in many dense networks, spread over that sign's colours
    from their 2nd to their 98th percentile.
    """
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [0.02, 0.98]).tolist()
    if finite.min() * finite.max() > 0 and high - low > 1e-3:
        return low, high
    limit = max(float(np.quantile(np.abs(finite), 0.9, method="lower")), 0.05)
    return -limit, min(limit, max(float(finite.max()), 1.0))


def _fair_order(edges: Ints, values: Floats) -> Ints:
    """The order in which edges are drawn. It is random, so that no colour hides the others.

    The very lowest edges are drawn last, on top. Edges without a value lie below all the others.
    """
    edges = np.random.default_rng(0).permutation(edges)
    height = np.where(np.isnan(values[edges]), -1, 0)
    lowest = np.argsort(values[edges], kind="stable")[:_ON_TOP][::-1]
    height[lowest] += np.where(height[lowest] < 0, 0, 1 + np.arange(len(lowest)))
    return np.asarray(edges[np.argsort(height, kind="stable")])


def _adjacency(x: Ints, y: Ints, n: int) -> sparse.csr_array:
    one_way = sparse.csr_array((np.ones(len(x)), (x, y)), shape=(n, n))
    return one_way + one_way.T


def _within_limits(graph: Graph, values: Floats, shown: Bools) -> tuple[Bools, list[str]]:
    """As many of the `shown` edges as can be told apart, and words that say which."""
    x, y, which = graph.source, graph.target, []
    if shown.sum() > _MOST_EDGES and 0 < (valued := shown & ~np.isnan(values)).sum() < shown.sum():
        shown, which = valued, ["with a curvature"]
    adjacency = _adjacency(x[shown], y[shown], graph.num_nodes)
    component = connected_components(adjacency, directed=False)[1][x]
    sizes = np.bincount(component[shown], minlength=graph.num_nodes)
    if shown.sum() > _MOST_EDGES and 2 * sizes.max() > _MOST_EDGES:
        largest = np.flatnonzero(shown & (component == sizes.argmax()))
        centre = largest[np.argmin(values[largest])]
        reached = breadth_first_order(adjacency, x[centre], return_predecessors=False)
        rank = np.full(graph.num_nodes, np.inf)
        rank[reached] = np.arange(len(reached))
        last = np.where(shown, np.maximum(rank[x], rank[y]), np.inf)
        return last < np.partition(last, _MOST_EDGES)[_MOST_EDGES], ["around a lowest edge"]
    by_size = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_COMPONENTS)]
    kept = by_size[sizes[by_size].cumsum() <= _MOST_EDGES]
    if len(kept) < np.count_nonzero(sizes):
        return shown & np.isin(component, kept), [f"of the {len(kept)} largest components"]
    return shown, which
