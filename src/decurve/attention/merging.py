"""The graph of a whole layer, and of a whole model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from decurve.arrays import Floats
from decurve.attention.kind_choice import kind_for
from decurve.checks import check_rate
from decurve.errors import DecurveError
from decurve.geometry import Curvature, Summary, curvature, summarize
from decurve.graph import Propagation

_MOST_NODES = 5000


@dataclass(frozen=True, eq=False)
class Merged:
    """Heads and layers as one graph, with the share of each node that the residual stream keeps.

    Attributes:
        graph: one head, which holds every path that passes through attention at least once. Its
            rows sum to 1, and its value vectors are the states that entered the first layer.
        idleness: the mass that stays put, having taken the residual stream past every layer.
    """

    graph: Propagation
    idleness: float

    def to_dense(self) -> Floats:
        """How much each node takes from each, (n, n), with the residual stream on the diagonal."""
        stays = self.idleness * np.eye(self.graph.num_nodes)
        return np.asarray(stays + (1 - self.idleness) * self.graph.weights[0])

    def curvature(self, **options: Any) -> Curvature:
        """The curvature of every pair. It takes the options of `decurve.curvature`."""
        return curvature(self.graph, **self._with_defaults(options))

    def summarize(self, **options: Any) -> Summary:
        """Statistics and the lowest pairs. It takes the options of `decurve.summarize`."""
        return summarize(self.graph, **self._with_defaults(options))

    def _with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        if "idleness" in options:
            raise DecurveError("Here the idleness is the residual share. Give `merge` a residual.")
        of_curc = {k: options[k] for k in ("symmetrize", "lengths", "epsilon") if k in options}
        return {"kind": kind_for(self.graph, **of_curc), "idleness": self.idleness} | options

    def _repr_html_(self) -> str | None:
        return self.graph._repr_html_()


def merge(layers: Propagation | Iterable[Propagation], residual: float = 0.5) -> Merged:
    """The graph of a whole layer, or of several in a row, with the residual stream.

        R = Π_l (r I + (1 − r) P_l) = r^L I + (1 − r^L) G

    P_l is the mean of layer l's heads, with rows that sum to 1, and later layers stand to the left.
    R is the rollout of Abnar and Zuidema (2020). Curvature is measured on G with the idleness r^L,
    because CURC would drop r^L I as self-loops.

    Args:
        layers: one layer, or the layers of one graph in the order in which they ran.
        residual: the share r of each node that passes a layer by.

    Returns:
        The graph G with its idleness. Its `curvature()` chooses the kind as `measure` does.

    Examples:
        >>> even = Propagation("attention", 0, 5, np.ones((2, 5, 5)))
        >>> round(merge(even).curvature()[0, 1].item(), 6)
        0.625
    """
    layers = [layers] if isinstance(layers, Propagation) else list(layers)
    residual = check_rate("residual", residual)
    _check_same_nodes(layers)
    first, stays = layers[0], 1.0
    moves = np.zeros((first.num_nodes,) * 2)
    for layer in layers:
        mixing = (1 - residual) * _mean_of_heads(layer)
        moves, stays = residual * moves + mixing @ moves + stays * mixing, residual * stays
    graph = Propagation(
        first.layer if len(layers) == 1 else f"{first.layer} to {layers[-1].layer}",
        first.graph,
        first.num_nodes,
        moves[None] / (1 - stays),
        names=first.names,
        states=first.states,
        values=None if first.states is None else first.states[None],
        pieces=first.pieces,
    )
    return Merged(graph, stays)


def _mean_of_heads(layer: Propagation) -> Floats:
    """A node that takes nothing in a head keeps what it has."""
    total = np.zeros((layer.num_nodes,) * 2)
    for head in range(layer.heads):
        rows = np.abs(layer[head].to_dense()[0], dtype=float)
        rows += np.diag(~rows.any(axis=1))
        total += rows / rows.sum(axis=1, keepdims=True)
    return total / layer.heads


def _check_same_nodes(layers: list[Propagation]) -> None:
    if not layers:
        raise DecurveError("There are no layers to merge.")
    first = layers[0]
    for other in layers:
        if other.graph != first.graph:
            raise DecurveError(
                "These are the layers of several graphs. Choose one, as in "
                "`merge(p for p in found if p.graph == 0)`."
            )
        if (other.num_nodes, other.names) != (first.num_nodes, first.names):
            raise DecurveError(f"{first.layer!r} and {other.layer!r} work on different nodes.")
    if first.num_nodes > _MOST_NODES:
        raise DecurveError(
            f"A merged graph is dense, so it takes up to {_MOST_NODES:,} nodes, and this one has "
            f"{first.num_nodes:,}."
        )
