"""The graph type: nodes by the user's names, and edges exactly as they were given."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError, unknown


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A list of edges `source[i]` → `target[i]`, which are positions in `nodes`.

    Loops, repeats and signs are kept, so that a graph can be written back as it came. An
    undirected edge is listed once. `weight` is None on an unweighted graph. `node_data` and
    `edge_data` hold further attributes, one row per node and per edge, and `notes` say how the
    graph was read.
    """

    nodes: pd.Index
    source: Ints
    target: Ints
    weight: Floats | None
    directed: bool
    node_data: pd.DataFrame | None = None
    edge_data: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.weight is not None and not np.isfinite(self.weight).all():
            edge = int(np.argmin(np.isfinite(self.weight)))
            x, y = self.nodes[[self.source[edge], self.target[edge]]].tolist()
            raise DecurveError(
                f"The weight of edge ({x!r}, {y!r}) is {self.weight[edge]}; weights must be finite."
            )

    @property
    def num_nodes(self) -> int:
        return len(self.nodes)

    @property
    def num_edges(self) -> int:
        return len(self.source)

    def __repr__(self) -> str:
        direction = "directed" if self.directed else "undirected"
        weighting = "unweighted" if self.weight is None else "weighted"
        return (
            f"Graph({self.num_nodes:,} nodes, {self.num_edges:,} edges, {direction}, {weighting})"
        )


def position(nodes: pd.Index, node: Hashable) -> int:
    """Where the node of this name stands in `nodes`."""
    if not pd.api.types.is_hashable(node) or node not in nodes:
        raise unknown("node", node, nodes)
    return int(nodes.get_loc(node))
