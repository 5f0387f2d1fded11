"""PyG transforms that rewire a graph by its curvature, or add its curvature as features."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from decurve.arrays import Floats, Ints
from decurve.checks import check_count
from decurve.errors import DecurveError
from decurve.geometry.curvature import curvature
from decurve.geometry.kinds import kind_named
from decurve.geometry.options import Options
from decurve.geometry.rewiring import Borf, Method, Sdrf, choose_edits_of_each
from decurve.geometry.rewiring.edits import edit_pyg
from decurve.graph import Graph, as_graph
from decurve.graph.graph import pair_keys
from decurve.graph.pyg import is_pyg, stated_weight

__all__ = ["BORF", "SDRF", "AddCurvature"]

NODE_STATISTICS = ("min", "max", "mean", "std", "median")


class _Rewire(BaseTransform):  # type: ignore[misc]
    def __init__(self, method: Method, seed: int, fill: float) -> None:
        check_count("seed", seed)
        self.method, self.seed, self.fill = method, seed, fill

    def forward(self, data: Data) -> Data:
        return self.each([data])[0]

    def each(self, graphs: Sequence[Data]) -> list[Data]:
        """The transform of each graph. It is much quicker than calling it on one after another."""
        edits = choose_edits_of_each([_graph_of(data) for data in graphs], self.method, self.seed)
        return [edit_pyg(*pair, fill=self.fill) for pair in zip(graphs, edits, strict=True)]

    def __repr__(self) -> str:
        return _call(self, asdict(self.method) | {"seed": self.seed, "fill": self.fill})


class SDRF(_Rewire):
    """A PyG transform that rewires a graph as `decurve.rewire(data, "sdrf")` does.

    The result marks its new edges in `edge_added`.

    Args:
        iterations: The most edges to add.
        tau: A new edge is drawn in proportion to exp(`tau` · its gain in curvature).
        remove_above: The most curved edge goes if it exceeds this. With None, none goes.
        seed: The seed of the random choices.
        fill: The value of every feature of a new edge.

    Examples:
        >>> import networkx as nx
        >>> from torch_geometric.utils import from_networkx
        >>> barbell = from_networkx(nx.barbell_graph(4, 0))
        >>> int(SDRF(iterations=1)(barbell).edge_added.sum())
        2
    """

    def __init__(
        self,
        iterations: int = Sdrf.iterations,
        tau: float = Sdrf.tau,
        remove_above: float | None = Sdrf.remove_above,
        seed: int = 0,
        fill: float = 0,
    ) -> None:
        super().__init__(Sdrf(iterations, tau, remove_above), seed, fill)


class BORF(_Rewire):
    """A PyG transform that rewires a graph as `decurve.rewire(data, "borf")` does.

    The result marks its new edges in `edge_added`.

    Args:
        iterations: The number of rounds.
        add: How many of the least curved edges get a new edge beside them in each round.
        remove: The most edges to remove in each round.
        seed: The seed that breaks ties.
        fill: The value of every feature of a new edge.

    Examples:
        >>> import networkx as nx
        >>> from torch_geometric.utils import from_networkx
        >>> barbell = from_networkx(nx.barbell_graph(4, 0))
        >>> int(BORF(iterations=1, add=1, remove=0)(barbell).edge_added.sum())
        2
    """

    def __init__(
        self,
        iterations: int = Borf.iterations,
        add: int = Borf.add,
        remove: int = Borf.remove,
        seed: int = 0,
        fill: float = 0,
    ) -> None:
        super().__init__(Borf(iterations, add, remove), seed, fill)


class AddCurvature(BaseTransform):  # type: ignore[misc]
    """A PyG transform that adds the curvature of a graph's edges as features.

    It adds `edge_curvature` (edges, 1), and `node_curvature` (nodes, 5): the minimum, maximum,
    mean, standard deviation and median of the curvatures of a node's edges. Loops, edges between
    strongly connected components and nodes without edges get zeros.

    Args:
        kind: The definition of curvature, as in `decurve.curvature`.
        idleness: The share of each node's mass that stays on it.
        concatenate: Whether the values extend `edge_attr` and `x` instead.
        weight: The edge attribute that holds the weights, or None to ignore them.
        lengths: How weights become lengths, as in `decurve.curvature`.
        symmetrize: Whether to measure ω + ωᵀ.

    Examples:
        >>> import networkx as nx
        >>> from torch_geometric.utils import from_networkx
        >>> barbell = from_networkx(nx.barbell_graph(4, 0))
        >>> AddCurvature()(barbell).node_curvature.shape
        torch.Size([8, 5])
    """

    def __init__(
        self,
        kind: str = "curc",
        idleness: float = 0.0,
        concatenate: bool = False,
        weight: str | None = "weight",
        lengths: str = "reciprocal",
        symmetrize: bool = False,
    ) -> None:
        kind_named(kind)
        Options(idleness, lengths)
        self.concatenate = concatenate
        self.settings: dict[str, Any] = {
            "kind": kind,
            "idleness": idleness,
            "weight": weight,
            "lengths": lengths,
            "symmetrize": symmetrize,
        }

    def forward(self, data: Data) -> Data:
        graph = _graph_of(data, self.settings["weight"])
        source, target = data.edge_index.long().numpy(force=True)
        on_edges = np.zeros(len(source))
        on_nodes = np.zeros((graph.num_nodes, len(NODE_STATISTICS)))
        if ((graph.source != graph.target) & (graph.weight is None or graph.weight != 0)).any():
            settings: dict[str, Any] = self.settings | {"weight": "weight"}
            result = curvature(graph, **settings)
            defined = ~np.isnan(result.values)
            x, y, values = result.source[defined], result.target[defined], result.values[defined]
            keys = pd.Index(pair_keys(x, y, graph.num_nodes, result.directed))
            rows = keys.get_indexer(pair_keys(source, target, graph.num_nodes, result.directed))
            on_edges = np.where(rows < 0, 0.0, values[rows])
            on_nodes = _statistics(np.r_[x, y], np.tile(values, 2), graph.num_nodes)
        self._store(data, "node_curvature", "x", on_nodes)
        self._store(data, "edge_curvature", "edge_attr", on_edges[:, None])
        return data

    def _store(self, data: Data, name: str, features: str, values: Floats) -> None:
        new = torch.as_tensor(values, dtype=torch.float32, device=data.edge_index.device)
        if not self.concatenate:
            data[name] = new
            return
        old: Tensor = data[features] if features in data else new[:, :0]
        if not old.is_floating_point():
            raise DecurveError(
                f"{features} holds categories ({old.dtype}), so curvature cannot be appended to "
                f"it. Leave concatenate off and use {name}, or one-hot encode {features} first."
            )
        data[features] = torch.cat([old[:, None] if old.ndim == 1 else old, new.to(old)], dim=1)

    def __repr__(self) -> str:
        return _call(self, self.settings | {"concatenate": self.concatenate})


def _graph_of(data: Data, weight: str | None = "weight") -> Graph:
    if not is_pyg(data):
        raise DecurveError(
            f"A transform takes PyG Data, not a {type(data).__name__}. decurve.rewire and "
            "decurve.curvature take other graphs."
        )
    # Here edge_attr holds a model's features, and is the weight only if it is named.
    return as_graph(data, stated_weight(data) if weight == "weight" else weight)


def _statistics(nodes: Ints, values: Floats, count: int) -> Floats:
    """`NODE_STATISTICS` of the values at each node, (count, 5)."""
    order = np.lexsort((values, nodes))
    values, present = values[order], np.unique(nodes)
    sizes = np.bincount(nodes)[present]
    first, last = sizes.cumsum() - sizes, sizes.cumsum() - 1
    mean = np.add.reduceat(values, first) / sizes
    std = np.sqrt(np.add.reduceat((values - mean.repeat(sizes)) ** 2, first) / sizes)
    median = (values[(first + last) // 2] + values[(first + last + 1) // 2]) / 2
    table = np.zeros((count, len(NODE_STATISTICS)))
    table[present] = np.column_stack([values[first], values[last], mean, std, median])
    return table


def _call(transform: object, arguments: dict[str, Any]) -> str:
    """All arguments, since PyG tells whether a cached data set is stale by this text."""
    listed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    return f"{type(transform).__name__}({listed})"
