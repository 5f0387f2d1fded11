"""Random graphs that share the degrees, the edges or the spread of points of a given graph."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Bools, Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.options import Options
from decurve.geometry.prepared_graph import PreparedGraph, one_graph
from decurve.graph import Graph
from decurve.graph.csr import ends_of, has_unequal_weights, normalise_rows
from decurve.kernels.edge_swaps import swap_edges
from decurve.studies.graphs.neighbours import Cloud, NeighbourGraph, nearest_neighbours

NULL_MODELS = ("degrees", "weights", "points")

_PROPOSALS_PER_EDGE = 10
_MOST_STRAY_SHARE = 0.02  # of a two-mode graph's edges, which may lie inside a side
_SORTING_ROUNDS = 50


@dataclass(frozen=True)
class Links:
    """The joined pairs of a graph. A pair with an arc each way is one link, and moves as one.

    Link i joins `ends[0, i]` to `ends[1, i]`. `weights[0, i]` is the weight in that direction, and
    `weights[1, i]` is the weight of the arc back, or 0 if there is none. A two-mode graph has the
    `sides` of its nodes, and its mutual links begin on the side False.
    """

    ends: Ints
    weights: Floats
    sides: Bools | None

    @classmethod
    def of(cls, omega: sparse.csr_array) -> "Links":
        """The links of a matrix of arcs that has no loops."""
        (x, y), sides = np.array(omega.nonzero(), np.int64), two_sides(omega)
        weights = np.stack([omega[x, y], omega[y, x]])
        forward = x < y if sides is None else np.where(sides[x] == sides[y], x < y, sides[y])
        listed = forward | (weights[1] == 0)
        return cls(np.stack([x, y])[:, listed], weights[:, listed], sides)

    @property
    def mutual(self) -> Bools:
        """Which links have an arc each way. All do in an undirected graph."""
        return np.asarray(self.weights[1] != 0)

    @property
    def sorts(self) -> list[Bools]:
        """The sets of links that may trade ends and weights: the mutual ones, and the single arcs.

        In a two-mode graph, the single arcs from each side are a set of their own, and a stray link
        inside a side stays as it is.
        """
        if self.sides is None:
            return [self.mutual, ~self.mutual]
        first, second = self.sides[self.ends]
        return [self.mutual & (first < second), *(~self.mutual & [first < second, first > second])]

    def to_graph(self, nodes: pd.Index, directed: bool) -> Graph:
        """The graph with an edge for each link, followed by the arcs back if it is directed."""
        back = self.mutual & directed
        source, target = np.hstack([self.ends, self.ends[::-1, back]])
        weight = np.concatenate([self.weights[0], self.weights[1, back]])
        return Graph(nodes, source, target, weight, directed)


def default_null(graph: object) -> str:
    """The null model that keeps what kind of graph this is."""
    return "points" if isinstance(graph, NeighbourGraph) else "degrees"


def with_null_graphs(
    graph: object, prepared: PreparedGraph, options: Options, null: str, count: int, seed: int
) -> tuple[Iterable[Links], str]:
    """The user's `graph`, prepared as `prepared`, and then its null graphs; and what those are."""
    if null == "points":
        return _of_points(graph, prepared, options, count, seed)
    return _of_links(null, prepared, options, count, seed)


def _links(prepared: PreparedGraph, options: Options) -> Links:
    """The links with the user's own numbers, which `prepared` has inverted if they are lengths."""
    return Links.of(prepared.omega.power(-1) if options.lengths == "weights" else prepared.omega)


def _of_links(
    null: str, prepared: PreparedGraph, options: Options, count: int, seed: int
) -> tuple[Iterable[Links], str]:
    links = _links(prepared, options)
    if null == "weights":
        words = "graphs with the same edges"
    elif links.sides is None:
        words = "random graphs with the same degrees"
    else:
        words = "random two-mode graphs with the same sides and degrees"
    words += ", whose weights are shuffled" * has_unequal_weights(prepared.omega)
    return chain([links], null_links(links, null, count, seed)), words


def _of_points(
    graph: object, prepared: PreparedGraph, options: Options, count: int, seed: int
) -> tuple[Iterable[Links], str]:
    if not isinstance(graph, NeighbourGraph):
        raise DecurveError(
            "The null 'points' needs the points. Pass them with --neighbours K, or in Python pass "
            "the graph that studies.nearest_neighbours gives."
        )
    if graph.num_edges != graph.cloud.edges:
        raise DecurveError(
            "Edges were dropped or added after the points were joined, so null graphs of points "
            "would not be like this graph. Test it with all its edges, and if need be with fewer "
            "neighbours. The null 'degrees' takes any graph, but finds bottlenecks in any cloud."
        )
    weighted = prepared.graph is not None and prepared.graph.weight is not None
    clouds = null_clouds(graph.cloud, weighted, count, seed)
    prepared_graphs = chain(
        [prepared], (one_graph("surprise", g, "weight", options) for g in clouds)
    )
    words = f"graphs that join each point of one Gaussian cloud to its {graph.cloud.k} nearest"
    return (_links(each, options) for each in prepared_graphs), words


def two_sides(omega: sparse.csr_array) -> Bools | None:
    """Each node's side, if nearly all edges join two sides. Components begin on the side False."""
    joined = sparse.csr_array(omega + omega.T > 0, dtype=float)
    firsts = np.unique(csgraph.connected_components(joined)[1], return_index=True)[1]
    leaning = (-1.0) ** csgraph.dijkstra(joined, indices=firsts, min_only=True)
    # A stray edge puts all that is reached through it on the wrong side. Its other neighbours then
    # push each such node back, as in a power iteration toward the walk's lowest eigenvector.
    walk = normalise_rows(joined)
    for _ in range(_SORTING_ROUNDS):
        leaning -= walk @ leaning
    sides, (x, y) = leaning < 0, ends_of(joined)
    return sides if np.mean(sides[x] == sides[y]) <= _MOST_STRAY_SHARE else None


def null_clouds(cloud: Cloud, weighted: bool, count: int, seed: int) -> Iterator[Graph]:
    """The graphs of `count` Gaussian clouds with exactly the mean and covariance of the given one.

    Given these two, a Gaussian sample is as likely as any rotation of it among its points.
    So if the cloud is Gaussian, it and the draws are exchangeable, however few its points are
    (Langsrud, Rotation tests, 2005).
    """
    rng, centre = np.random.default_rng(seed), cloud.points.mean(axis=0)
    _, sizes, axes = np.linalg.svd(cloud.points - centre, full_matrices=False)
    shape = (sizes[:, None] * axes)[: len(cloud.points) - 1]
    for _ in range(count):
        noise = rng.normal(size=(len(cloud.points), len(shape)))
        frame, scales = np.linalg.qr(noise - noise.mean(axis=0))
        points = centre + frame * np.sign(scales.diagonal()) @ shape
        yield nearest_neighbours(
            points, cloud.k, distance=cloud.distance, join=cloud.join, weighted=weighted
        )


def null_links(links: Links, model: str, count: int, seed: int) -> Iterator[Links]:
    """`count` draws from the null model "degrees" or "weights".

    A chain of swaps never quite forgets its start. So the chain first runs from the given graph to
    a hidden one, and each draw runs as far again from there. If the given graph is itself from the
    model, it and the draws are then exchangeable however slowly the chain mixes (Besag and
    Clifford, Generalized Monte Carlo significance tests, 1989).
    """
    rng = np.random.default_rng(seed)
    hidden = _rewired(links, rng) if model == "degrees" else links
    for _ in range(count):
        yield _shuffled(_rewired(hidden, rng) if model == "degrees" else hidden, rng)


def _shuffled(links: Links, rng: np.random.Generator) -> Links:
    """The weights dealt anew within each sort of link. Without sides, either way round."""
    weights = links.weights.copy()
    for sort in links.sorts:
        weights[:, sort] = rng.permutation(weights[:, sort], axis=1)
    if links.sides is None:
        weights[:, links.mutual] = rng.permuted(weights[:, links.mutual], axis=0)
    return replace(links, weights=weights)


def _rewired(links: Links, rng: np.random.Generator) -> Links:
    """The links after many swaps. Each node keeps its numbers of arcs out, in, and both ways."""
    count = links.ends.shape[1]
    order = np.argsort(links.ends.ravel(), kind="stable")
    place = np.argsort(order)
    owner, twin = links.ends.ravel()[order], np.roll(place, count)[order]
    # The first halves of links of one sort change partners. Without sides, so do the second halves
    # of mutual links, which then have no first or second.
    firsts, groups = place[:count].copy(), [place[:count][sort] for sort in links.sorts]
    if links.sides is None:
        groups[0] = place[np.tile(links.mutual, 2)]
    proposals = [
        rng.choice(halves, (_PROPOSALS_PER_EDGE * sort.sum(), 2))
        for halves, sort in zip(groups, links.sorts, strict=True)
    ]
    # The sorts take turns at random, so that the chain is the same run backwards.
    turns = rng.permutation(sum(map(len, proposals)))
    start, other = owner.searchsorted(np.arange(owner[-1] + 2)), owner[twin]
    swap_edges(start, owner, twin, other, np.concatenate(proposals).take(turns, axis=0))
    if links.sides is None:
        firsts[links.mutual] = groups[0][groups[0] < twin[groups[0]]]
    return replace(links, ends=np.stack([owner[firsts], other[firsts]]))
