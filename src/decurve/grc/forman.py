"""The class `FormanRicci`: Forman's curvature with weights on the edges and the nodes."""

from typing import Any

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.checks import check_choice
from decurve.errors import DecurveError
from decurve.geometry.kinds.forman import balanced_edges, triangles
from decurve.graph.csr import keep_entries, rows_of
from decurve.grc.edges import Edges, numbers, simple_copy

_METHODS = ("1d", "augmented", "balanced")


class FormanRicci:
    """Forman's curvature of a weighted graph (Sreejith et al. 2016; Samal et al. 2018).

        F(e) = w_x + w_y + t w_e² − Σ w_v √(w_e / w_f)

    The edge e joins x and y. The sum is over each other edge f at an end v of e. With "1d", t is 0.
    With "augmented", t counts the triangles on e, and their edges are left out of the sum.

    Args:
        G: A NetworkX graph. It is copied to the attribute `G`, without its directions.
        weight: The attribute of the edges and of the nodes that holds their weights. If no edge has
            it, each edge weighs 1, and likewise the nodes.
        method: "1d", "augmented", or "balanced" for that of Topping et al. (2022), which ignores
            weights and loops.
        verbose: Has no effect.

    Examples:
        >>> import networkx as nx
        >>> FormanRicci(nx.barbell_graph(5, 0)).compute_ricci_curvature()[4][5]["formanCurvature"]
        -6.0
    """

    def __init__(
        self, G: Any, weight: str = "weight", method: str = "augmented", verbose: str = "ERROR"
    ) -> None:
        self.weight, self.method = weight, check_choice("method", method, _METHODS)
        self.G = simple_copy(G, weight)
        self.G = self.G.to_undirected() if self.G.is_directed() else self.G
        nodes = [data for _, data in self.G.nodes.data()]
        if not any(weight in data for data in nodes):
            for data in nodes:
                data[weight] = 1.0

    def compute_ricci_curvature(self) -> Any:
        """Set `formanCurvature` on the edges of `G`, and their mean on its nodes. Returns `G`."""
        edges = Edges.of(self.G)
        values = _balanced(edges) if self.method == "balanced" else self._weighted(edges)
        edges.write_with_means("formanCurvature", values, lone=0.0)
        return self.G

    def _weighted(self, edges: Edges) -> Floats:
        x, y, weight = edges.x, edges.y, edges.read(self.weight)
        if not weight.all():
            raise DecurveError(f"Edge {edges.names[weight.argmin()]!r} has the weight 0.")
        node = numbers(list(self.G), [data for _, data in self.G.nodes.data()], self.weight)
        arcs = edges.matrix(weight**-0.5)
        # For each edge: its triangles, and the sum of 1/√w over their edges at x and at y.
        faces = np.zeros((len(x), 3))
        if self.method == "augmented":
            simple = _without_loops(arcs)
            faces = triangles(*_structure(simple), simple.data, x, y)
        beside = arcs.sum(axis=1)[np.c_[x, y]] - weight[:, None] ** -0.5 - faces[:, 1:]
        ends = node[np.c_[x, y]] * (1 - np.sqrt(weight)[:, None] * beside)
        return np.asarray(ends.sum(axis=1) + faces[:, 0] * weight**2)


def _balanced(edges: Edges) -> Floats:
    real, values = edges.x != edges.y, np.zeros(len(edges.x))
    structure = _structure(_without_loops(edges.matrix(np.ones(len(values)))))
    values[real] = balanced_edges(*structure, edges.x[real], edges.y[real])
    return values


def _without_loops(arcs: sparse.csr_array) -> sparse.csr_array:
    return keep_entries(arcs, rows_of(arcs) != arcs.indices)


def _structure(arcs: sparse.csr_array) -> tuple[Ints, Ints]:
    return arcs.indptr.astype(np.int64), arcs.indices.astype(np.int64)
