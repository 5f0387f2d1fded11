"""The class `OllivierRicci`: curvature, Ricci flow and communities on a NetworkX graph."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import networkx as nx
import numpy as np

from decurve.arrays import Floats, Ints
from decurve.checks import check_amount, check_choice, check_count, check_positive
from decurve.errors import DecurveError
from decurve.grc import cuts, definition
from decurve.grc.edges import Edges, simple_copy
from decurve.progress import say, track

Pair = tuple[Hashable, Hashable]
Clustering = tuple[float, dict[Hashable, int]]
Surgery = tuple[Callable[[Any, str], Any], int]

_METHODS = ("OTD", "OTDSinkhornMix", "Sinkhorn", "ATD")
_CURVATURE, _FIRST_CURVATURE = "ricciCurvature", "original_RC"


class OllivierRicci:
    """Ollivier's curvature and its Ricci flow, as Ni et al. (2019) define them.

        κ(x,y) = 1 − W₁(m_x, m_y) / d(x,y)

    Weights are lengths, and d is the shortest distance. The measure m_x keeps `alpha` on x, and
    shares the rest among its neighbours in proportion to base^(−length^exp_power). In a directed
    graph these are the nodes with an arc to x, and for m_y those with an arc from y.

    Args:
        G: A NetworkX Graph or DiGraph. It is copied to the attribute `G`, without its loops.
        weight: The edge attribute that holds the lengths. If no edge has it, each is 1.
        alpha: The mass that stays on a node.
        method: "OTD", "OTDSinkhornMix" and "Sinkhorn" all give the exact W₁. "ATD" takes the
            average distance between the two neighbourhoods in its place.
        base: The base of the neighbours' shares.
        exp_power: The power of the length in the neighbours' shares.
        proc: How many cores to use; all by default.
        chunksize: Has no effect.
        shortest_path: Has no effect.
        cache_maxsize: Has no effect.
        nbr_topk: Only so many neighbours of a node get mass: those with the greatest shares.
        verbose: Has no effect.

    Examples:
        >>> import networkx as nx
        >>> graph = OllivierRicci(nx.barbell_graph(5, 0), alpha=0).compute_ricci_curvature()
        >>> round(graph[4][5]["ricciCurvature"], 9)
        -1.2
    """

    def __init__(
        self,
        G: Any,
        weight: str = "weight",
        alpha: float = 0.5,
        method: str = "OTDSinkhornMix",
        base: float = math.e,
        exp_power: float = 2,
        proc: int | None = None,
        chunksize: int | None = None,
        shortest_path: str = "all_pairs",
        cache_maxsize: int = 1_000_000,
        nbr_topk: int = 3000,
        verbose: str = "ERROR",
    ) -> None:
        self.G, self.weight = simple_copy(G, weight), weight
        self.G.remove_edges_from(list(nx.selfloop_edges(self.G)))
        self.alpha, self.base, self.exp_power, self.nbr_topk = alpha, base, exp_power, nbr_topk
        self.method = check_choice("method", method, _METHODS)
        self.proc = None if proc is None else check_count("proc", proc, least=1)
        if method == "Sinkhorn":
            say("The exact transport cost is used, which Sinkhorn's iteration only approximates.")
        views = (self.G.pred, self.G.succ) if self.G.is_directed() else (self.G.adj,)
        widest = max((len(row) for view in views for row in view.values()), default=0)
        if widest > self._spread().most and method != "ATD":
            say(f"Only {nbr_topk:,} of a node's {widest:,} neighbours get mass; see nbr_topk.")

    def set_verbose(self, verbose: str) -> None:
        """Has no effect. Long work shows its progress, unless DECURVE_QUIET is set."""

    def compute_ricci_curvature(self) -> Any:
        """Set `ricciCurvature` on the edges and the nodes of `G`, and return `G`.

        A node has the sum over the edges that leave it, divided by its degree.
        """
        edges = Edges.of(self.G)
        edges.write_with_means(_CURVATURE, self._curvature(edges, edges.read(self.weight)))
        return self.G

    def compute_ricci_curvature_edges(
        self, edge_list: Iterable[Pair] | None = None
    ) -> dict[Pair, float]:
        """The curvature of the listed pairs, or of all edges. `G` is left as it is."""
        edges = Edges.of(self.G)
        pairs = [(x, y) for x, y in ([] if edge_list is None else edge_list)] or edges.names
        for x, y in pairs:
            if x == y or x not in self.G or y not in self.G:
                raise DecurveError(f"({x!r}, {y!r}) is not a pair of distinct nodes of the graph.")
        ends = np.array([[edges.position[pair[end]] for pair in pairs] for end in (0, 1)], np.int64)
        values = self._curvature(edges, edges.read(self.weight), ends)
        return dict(zip(pairs, values.tolist(), strict=True))

    def compute_ricci_flow(
        self,
        iterations: int = 10,
        step: float = 1,
        delta: float = 1e-4,
        surgery: Surgery | None = None,
    ) -> Any:
        """Let the lengths of the largest connected part of `G` flow, and return that as `G`.

        Each iteration multiplies a length by 1 − step · κ, and scales the lengths to mean 1. The
        curvature at the start is kept as `original_RC`. A further call goes on from the last.

        Args:
            iterations: The most iterations.
            step: How far an iteration goes.
            delta: The flow stops once all curvatures lie within this of each other.
            surgery: A function of the graph and `weight` that returns the graph to go on with, and
                the number of iterations between its calls.
        """
        check_count("iterations", iterations)
        check_amount("step", step)
        check_amount("delta", delta)
        if not self.G.number_of_edges():
            raise DecurveError("The graph has no edges, so it has no Ricci flow.")
        parts = nx.weakly_connected_components if self.G.is_directed() else nx.connected_components
        if len(largest := max(parts(self.G), key=len)) < len(self.G):
            say(f"The flow keeps the largest connected part: {len(largest):,} nodes.")
            self.G = self.G.subgraph(largest).copy()
        edges, lengths, kappa = self._start_of_flow()
        with track("Ricci flow", iterations) as bar:
            for iteration in range(iterations):
                lengths = _flowed(lengths, kappa, step)
                kappa = self._curvature(edges, lengths)
                if np.ptp(kappa) < delta:
                    break
                if surgery and iteration and not iteration % surgery[1]:
                    self._write(edges, lengths, kappa)
                    self.G = surgery[0](self.G, self.weight)
                    edges, lengths, kappa = self._start_of_flow()
                bar.advance()
        self._write(edges, lengths, kappa)
        return self.G

    def ricci_community(
        self, cutoff_step: float = 0.025, drop_threshold: float = 0.01
    ) -> Clustering:
        """The last and finest of `ricci_community_all_possible_clusterings`."""
        return self.ricci_community_all_possible_clusterings(cutoff_step, drop_threshold)[-1]

    def ricci_community_all_possible_clusterings(
        self, cutoff_step: float = 0.025, drop_threshold: float = 0.01
    ) -> list[Clustering]:
        """Cutoffs, the longest first, each with the community of every node once it is applied.

        The flow is run first if it has not been. Longer edges than the cutoff are removed, and the
        communities are the connected parts that remain.

        Args:
            cutoff_step: The cutoffs that are tried go down from the longest edge to 1 by this.
            drop_threshold: A cutoff is listed if it raises the modularity by over this share.
        """
        check_positive("cutoff_step", cutoff_step)
        check_amount("drop_threshold", drop_threshold)
        if not nx.get_edge_attributes(self.G, _FIRST_CURVATURE):
            self.compute_ricci_flow()
        edges = Edges.of(self.G)
        lengths = edges.matrix(edges.read(self.weight))
        if not (cutoffs := cuts.good_cutoffs(lengths, cutoff_step, drop_threshold)):
            raise DecurveError(
                "No cutoff raises the modularity enough to give communities. Run more iterations "
                "of the flow, lower drop_threshold, or use decurve.communities."
            )
        found = (cuts.pieces(lengths, cutoff).tolist() for cutoff in cutoffs)
        named = (dict(zip(self.G, piece, strict=True)) for piece in found)
        return list(zip(cutoffs, named, strict=True))

    def _spread(self) -> definition.MassRule:
        return definition.MassRule(self.alpha, self.base, self.exp_power, self.nbr_topk)

    def _curvature(self, edges: Edges, lengths: Floats, ends: Ints | None = None) -> Floats:
        x, y = (edges.x, edges.y) if ends is None else ends
        settings = self._spread(), self.method == "ATD", self.proc
        return definition.curvature(edges.matrix(lengths), x, y, *settings)

    def _start_of_flow(self) -> tuple[Edges, Floats, Floats]:
        """The edges with their lengths and curvatures, which an earlier flow may have left."""
        edges = Edges.of(self.G)
        lengths = edges.read(self.weight)
        begun = any(_FIRST_CURVATURE in each for each in edges.attributes)
        if begun and all(_CURVATURE in each for each in edges.attributes):
            return edges, lengths, np.array([each[_CURVATURE] for each in edges.attributes])
        kappa = self._curvature(edges, lengths)
        if not begun:
            edges.write(_FIRST_CURVATURE, kappa)
        return edges, lengths, kappa

    def _write(self, edges: Edges, lengths: Floats, kappa: Floats) -> None:
        edges.write(self.weight, lengths)
        edges.write_with_means(_CURVATURE, kappa)


def _flowed(lengths: Floats, kappa: Floats, step: float) -> Floats:
    """The lengths after one iteration."""
    lengths = lengths * (1 - step * kappa)
    if (lengths < 0).any() or not lengths.any():
        raise DecurveError(f"A step of {step!r} leaves edges with no length. Take a smaller one.")
    return np.asarray(lengths / lengths.mean())
