"""Random graphs that share the degrees, the edges or the spread of points of a given graph."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Bools, Floats, Ints
from decurve.graph import Graph
from decurve.kernels.swaps import swap_edges
from decurve.studies.graphs.neighbours import Cloud, nearest_neighbours

NULL_MODELS = ("degrees", "weights", "points")

_PROPOSALS_PER_EDGE = 10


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
        listed = (x < y if sides is None else sides[y]) | (weights[1] == 0)
        return cls(np.stack([x, y])[:, listed], weights[:, listed], sides)

    @property
    def mutual(self) -> Bools:
        """Which links have an arc each way. All do in an undirected graph."""
        return np.asarray(self.weights[1] != 0)

    @property
    def sorts(self) -> list[Bools]:
        """The sets of links that may trade ends and weights: the mutual ones, and the single arcs.

        In a two-mode graph, the single arcs from each side are a set of their own.
        """
        if self.sides is None:
            return [self.mutual, ~self.mutual]
        return [self.mutual, *(~self.mutual & self.sides[ends] for ends in self.ends)]

    def to_graph(self, nodes: pd.Index, directed: bool) -> Graph:
        """The graph with an edge for each link, followed by the arcs back if it is directed."""
        back = self.mutual & directed
        source, target = np.hstack([self.ends, self.ends[::-1, back]])
        weight = np.concatenate([self.weights[0], self.weights[1, back]])
        return Graph(nodes, source, target, weight, directed)


def two_sides(omega: sparse.csr_array) -> Bools | None:
    """Each node's side, if all edges join two sides. A component's first node is on False."""
    # Two copies of the nodes, with each edge running between the copies. An odd cycle is the only
    # way from a node to its own copy.
    (x, y), size = omega.nonzero(), omega.shape[0]
    ends = np.concatenate([x, x + size]), np.concatenate([y + size, y])
    doubled = sparse.csr_array((np.ones(2 * len(x)), ends), shape=(2 * size, 2 * size))
    own, copy = csgraph.connected_components(doubled, directed=False)[1].reshape(2, -1)
    return None if (own == copy).any() else np.asarray(own > copy)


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
    turns = rng.permutation(_PROPOSALS_PER_EDGE * count)
    start, other = owner.searchsorted(np.arange(owner[-1] + 2)), owner[twin]
    swap_edges(start, owner, twin, other, np.concatenate(proposals).take(turns, axis=0))
    if links.sides is None:
        firsts[links.mutual] = groups[0][groups[0] < twin[groups[0]]]
    return replace(links, ends=np.stack([owner[firsts], other[firsts]]))
