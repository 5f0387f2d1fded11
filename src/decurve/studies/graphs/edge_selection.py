"""`select_edges`: from a full matrix of similarities to the graph that is worth measuring."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import minimum_spanning_tree

from decurve.arrays import Bools, Floats, Ints
from decurve.checks import check_amount, check_choice, check_count, check_share
from decurve.errors import DecurveError
from decurve.graph import Graph, as_graph
from decurve.graph.arcs import arcs
from decurve.graph.csr import keep_entries, rows_of
from decurve.graph.graph import Provenance
from decurve.graph.many import is_collection, is_stack, keys_and_members, naming_graph
from decurve.graph.matrix import as_array
from decurve.phrases import plural
from decurve.progress import say

SIGNS = ("positive", "negative", "magnitude")
JOINS = ("larger", "smaller")


def select_edges(
    graph: Any,
    *,
    signs: str = "magnitude",
    strongest: int | None = None,
    join: str | None = None,
    threshold: float | None = None,
    density: float | Sequence[float] | Floats | None = None,
    connected: bool = False,
    weight: str | None = "weight",
) -> Any:
    """Keep some of the edges of a weight matrix or a graph, or of each of many.

    The steps are taken in the order of the arguments. Edges that tie with the last one kept are
    kept too, so the result does not depend on the order of the nodes. A message says so if nodes
    lose all their edges, or if a graph has too few edges for the density.

    Args:
        graph: Anything that `decurve.curvature` takes, with weights that are strengths.
        signs: "positive" or "negative" keeps only the weights of that sign, and "magnitude" keeps
            all. Those that are kept count by their magnitude.
        strongest: Each node keeps so many of its strongest outgoing arcs.
        join: Make the graph undirected, with the "larger" or the "smaller" of ω(x,y) and ω(y,x).
            With "smaller", an edge needs both arcs. An undirected graph is joined by "larger".
        threshold: The least weight that is kept.
        density: The share of all pairs of nodes that is kept, strongest first. Or several shares
            in rising order.
        connected: Keep a maximum spanning tree whatever the other steps drop. Its edges count
            towards the density. In a directed graph it prefers pairs with an arc each way.
        weight: The attribute or column that holds the weights.

    Returns:
        A `Graph` with the same nodes and no loops. A dict gives a dict of them, and a stack or any
        other collection gives a list. Several densities give a mapping from each density to such a
        result, which `compare` takes whole.

    Examples:
        >>> correlations = [[1, 0.8, -0.6], [0.8, 1, 0.1], [-0.6, 0.1, 1]]
        >>> select_edges(correlations, signs="positive", threshold=0.5, connected=True).weight
        array([0.8, 0.1])
    """
    rules = EdgeRules(signs, strongest, join, threshold, density, connected)
    selection = Selection(graph, rules, weight)
    for loss in filter(None, [selection.isolation, selection.shortfall]):
        say(loss)
    return selection.result()


@dataclass(frozen=True)
class EdgeRules:
    """The options of `select_edges`, checked."""

    signs: str = "magnitude"
    strongest: int | None = None
    join: str | None = None
    threshold: float | None = None
    density: Any = None
    connected: bool = False

    def __post_init__(self) -> None:
        check_choice("choice of signs", self.signs, SIGNS)
        if self.strongest is not None:
            check_count("strongest", self.strongest, least=1)
        if self.join is not None:
            check_choice("join", self.join, JOINS)
        if self.threshold is not None:
            check_amount("threshold", self.threshold)
        if 0 in self.densities:
            raise DecurveError("density must be above 0.")
        if self.is_range and (len(self.densities) < 2 or min(np.diff(self.densities)) <= 0):
            raise DecurveError("A range needs two or more densities, in rising order.")

    @property
    def is_range(self) -> bool:
        """Whether several densities were given."""
        return bool(np.ndim(self.density))

    @property
    def densities(self) -> list[float]:
        """None, one or several, without the rounding errors that `numpy.arange` leaves."""
        given = self.density if self.is_range else [self.density] * (self.density is not None)
        return [float(f"{check_share('density', each):.12g}") for each in given]

    @property
    def thins(self) -> bool:
        """Whether edges are dropped for being weak."""
        return any(each is not None for each in (self.strongest, self.threshold, self.density))


class Candidates:
    """The edges of one graph that every rule but the density keeps."""

    def __init__(self, graph: Graph, rules: EdgeRules) -> None:
        if graph.weight is None and rules.thins:
            raise DecurveError("The graph has no weights by which to choose among its edges.")
        # `replace` keeps the graph's class, and so a graph of neighbours keeps its points.
        none, self.nodes = np.empty(0, np.int64), graph.nodes
        self._edgeless = replace(
            graph, source=none, target=none, weight=None, edge_data=None, provenance=Provenance()
        )
        self._weighted = graph.weight is not None
        self._directed = graph.directed and rules.join is None
        omega = arcs(_signed(graph, rules.signs))[0]
        whole = pool = self._joined(omega, rules.join)
        self._linked = np.count_nonzero(whole.sum(axis=0) + whole.sum(axis=1))
        if rules.strongest is not None:
            ranks = pd.Series(omega.data).groupby(rows_of(omega)).rank("min", ascending=False)
            strongest = keep_entries(omega, ranks.to_numpy() <= rules.strongest)
            pool = self._joined(strongest, rules.join)
        pool = keep_entries(pool, pool.data >= (rules.threshold or 0))
        tree, least = sparse.csr_array(whole.shape), 0
        if rules.connected and rules.thins:
            tree, least = _spanning_trees(whole)
        edges = sparse.coo_array(pool.maximum(tree))
        self._ends, self._weight = np.array(edges.coords, np.int32), edges.data
        self._in_tree = np.isin(_keys(edges), _keys(sparse.coo_array(tree)))
        if rules.densities and self._asked(rules.densities[0]) < least:
            raise DecurveError(
                f"A density of {rules.densities[0]:g} is {self._asked(rules.densities[0]):,} "
                f"edges, but {least:,} are needed to connect the nodes. The least density that "
                f"does is {np.ceil(1e4 * least / self._pairs) / 1e4:g}."
            )

    def at(self, density: float | None) -> Graph:
        """The graph at one density, or with all the candidates."""
        kept = self._kept(density)
        source, target = self._ends[:, kept].astype(np.int64)
        weight = self._weight[kept] if self._weighted else None
        return replace(
            self._edgeless, source=source, target=target, weight=weight, directed=self._directed
        )

    def isolated(self, density: float | None) -> int:
        """How many nodes had edges before the thinning, and have none after it."""
        return int(self._linked) - len(np.unique(self._ends[:, self._kept(density)]))

    def reaches(self, density: float) -> bool:
        """Whether there are enough candidates for this density."""
        return len(self._weight) >= self._asked(density)

    @property
    def _pairs(self) -> float:
        return len(self.nodes) * (len(self.nodes) - 1) / (1 if self._directed else 2)

    def _asked(self, density: float) -> int:
        return max(1, round(density * self._pairs))

    def _kept(self, density: float | None) -> Bools:
        if density is None or not self.reaches(density):
            return np.ones(len(self._weight), np.bool_)
        more = self._asked(density) - int(self._in_tree.sum())
        least = np.partition(self._weight[~self._in_tree], -more)[-more] if more > 0 else np.inf
        return np.asarray(self._in_tree | (self._weight >= least))

    def _joined(self, omega: sparse.csr_array, join: str | None) -> sparse.csr_array:
        if self._directed:
            return omega
        both = omega.minimum(omega.T) if join == "smaller" else omega.maximum(omega.T)
        return sparse.triu(both, format="csr")


class Selection(Mapping[float, Any]):
    """The edges that are kept of one graph or many, by density. They are made on demand."""

    def __init__(self, graphs: Any, rules: EdgeRules, weight: str | None = "weight") -> None:
        self.rules, self._named = rules, isinstance(graphs, Mapping)
        self.is_single = not (is_collection(graphs) or is_stack(graphs))
        self.candidates: dict[Hashable, Candidates] = {}
        if self.is_single:
            self.candidates[0] = Candidates(as_graph(graphs, weight), rules)
            return
        keys, members = keys_and_members(graphs if is_collection(graphs) else as_array(graphs))
        for place, key in enumerate(keys.tolist()):
            with naming_graph(key):
                self.candidates[key] = Candidates(as_graph(members[place], weight), rules)

    def result(self) -> Any:
        """What `select_edges` returns."""
        return self if self.rules.is_range else self._at(self._lowest)

    @property
    def isolation(self) -> str:
        """A sentence on the nodes that lose all their edges. It is empty if none does."""
        counts = np.array([each.isolated(self._lowest) for each in self.candidates.values()])
        if not counts.any():
            return ""
        at = f" to a density of {self._lowest:g}" if self._lowest else ""
        where = f", in {np.count_nonzero(counts):,} of {len(counts):,} graphs"
        return (
            f"Thinning{at} leaves {'up to ' * (not self.is_single)}{counts.max():,} "
            f"{plural(counts.max(), 'node')} without edges{where * (not self.is_single)}."
        )

    @property
    def shortfall(self) -> str:
        """A sentence on the graphs that have too few edges for the density, or an empty one."""
        for density in self.rules.densities[-1:]:
            if short := sum(not each.reaches(density) for each in self.candidates.values()):
                which = f"{short:,} of {len(self.candidates):,} graphs"
                return (
                    f"There are too few edges for a density of {density:g} in "
                    f"{'the graph' if self.is_single else which}, so all of them are kept."
                )
        return ""

    def __getitem__(self, density: float) -> Any:
        if density not in self.rules.densities:
            raise KeyError(density)
        return self._at(density)

    def __iter__(self) -> Iterator[float]:
        return iter(self.rules.densities)

    def __len__(self) -> int:
        return len(self.rules.densities)

    def __repr__(self) -> str:
        return f"Selection({len(self.candidates):,} graphs at {len(self):,} densities)"

    @property
    def _lowest(self) -> float | None:
        return min(self.rules.densities, default=None)

    def _at(self, density: float | None) -> Any:
        graphs = {key: each.at(density) for key, each in self.candidates.items()}
        return graphs[0] if self.is_single else graphs if self._named else list(graphs.values())


def _signed(graph: Graph, signs: str) -> Graph:
    if signs == "magnitude" or (signs == "positive" and graph.weight is None):
        return graph
    weight = np.ones(graph.num_edges) if graph.weight is None else graph.weight
    part = np.maximum(weight if signs == "positive" else -weight, 0)
    return Graph(graph.nodes, graph.source, graph.target, part, graph.directed)


def _keys(edges: sparse.coo_array) -> Ints:
    return np.asarray(edges.row * np.int64(edges.shape[0]) + edges.col)


def _spanning_trees(omega: sparse.csr_array) -> tuple[sparse.csr_array, int]:
    """The entries that lie in any maximum spanning tree, and the number of edges in one tree.

    Without ties there is one such tree. A pair with an arc each way ranks by the weaker arc, and
    above every other pair, because only arcs with a way back have a curvature.
    """
    pairs = sparse.coo_array(sparse.triu(omega + omega.T))
    if not pairs.nnz:
        return omega, 0
    weaker = omega.minimum(omega.T)[pairs.row, pairs.col]
    strength = np.where(weaker > 0, weaker, pairs.data)
    rank = np.unique(-strength, return_inverse=True)[1] + 1.0 + pairs.nnz * (weaker == 0)
    tree = minimum_spanning_tree(sparse.coo_array((rank, pairs.coords), omega.shape))

    # Kruskal's rule, for the tree's edges and those that tie with them, a whole tie at a time.
    tied = np.flatnonzero(np.isin(rank, tree.data))
    ends = np.stack(pairs.coords, axis=1)
    parts, kept = DisjointSet(range(omega.shape[0])), []
    for _, tie in groupby(tied[rank[tied].argsort()], rank.__getitem__):
        joining = [pair for pair in tie if not parts.connected(*ends[pair])]
        for pair in joining:
            parts.merge(*ends[pair])
        kept += joining
    chosen = sparse.coo_array((np.ones(len(kept)), tuple(ends[kept].T)), omega.shape)
    return sparse.csr_array(omega * (chosen + chosen.T)), int(tree.nnz)
