"""The edges of negative curvature across which influence is lost, and the graph around them."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from decurve.arrays import Floats, Ints
from decurve.geometry.curvature import curvature
from decurve.graph.layout import layout
from decurve.report.diagnosis.influence import Influence

EDGE_COLUMNS = ["graph", "source", "target", "curvature", "kept", "paths"]
_CANDIDATES = 256
_MOST_DRAWN_NODES = 80
_FLAT = -1e-9


def squashing_edges(influence: Influence, hops: int) -> pd.DataFrame:
    """The negative edges that cost most influence on the way to a node from `hops` away.

    `kept` is the influence of an edge's far end over that of its near end, as a geometric mean over
    the receivers. `paths` is the share of a receiver's shortest paths that cross the edge, averaged
    over the receivers of its graph. The order is that of −paths · log(kept). `source` and `target`
    count the nodes of the whole batch.
    """
    if influence.edges is None or not hops:
        return pd.DataFrame(columns=EDGE_COLUMNS)
    near, far = influence.adjacency.nonzero()
    crossings, drops = np.zeros((2, len(near)))
    for receiver, values, distance in influence.rows():
        ends = (distance == hops) & (values > 0) & influence.is_read[receiver]
        load = ends / np.bincount(receiver[ends], minlength=len(ends))[receiver].clip(1)
        traffic = _paths(near, far, distance, load, hops)
        used = (traffic > 0) & (values[near] > 0) & (values[far] > 0)
        crossings[used] += traffic[used]
        drops[used] += traffic[used] * np.log(values[near[used]] / values[far[used]])
    arcs = {"source": np.minimum(near, far), "target": np.maximum(near, far)}
    table = pd.DataFrame(arcs | {"paths": crossings, "lost": drops})[crossings > 0]
    table = table.groupby(["source", "target"], as_index=False).sum()
    table["graph"] = influence.graph_of[table["source"]]
    table["kept"] = np.exp(-table["lost"] / table["paths"])
    receivers = np.bincount(influence.group_of[influence.read_shells["receiver"].unique()])
    table[["paths", "lost"]] /= receivers[influence.group_of[table["source"]], None]
    table = table[table["lost"] > 0].nlargest(_CANDIDATES, "lost")
    pairs = list(zip(table["source"], table["target"], strict=True))
    table["curvature"] = curvature(influence.adjacency, pairs=pairs).values if pairs else 0.0
    return table.loc[table["curvature"] < _FLAT, EDGE_COLUMNS].reset_index(drop=True)


def _paths(near: Ints, far: Ints, distance: Floats, load: Floats, hops: int) -> Floats:
    """The traffic on each arc, when each node hands its `load` evenly to its nearer neighbours."""
    traffic = np.zeros(len(near))
    outward = np.flatnonzero((distance[far] == distance[near] + 1) & (distance[far] <= hops))
    ways = np.bincount(far[outward], minlength=len(load))
    for level in range(hops, 0, -1):
        arcs = outward[distance[far[outward]] == level]
        traffic[arcs] = load[far[arcs]] / ways[far[arcs]]
        load = load + np.bincount(near[arcs], traffic[arcs], len(load))
    return traffic


def surroundings(adjacency: sparse.csr_array, blamed: pd.DataFrame) -> pd.DataFrame:
    """The edges around the first blamed one, laid out in the unit square. The worst comes last."""
    if blamed.empty:
        return pd.DataFrame()
    ends = blamed.loc[0, ["source", "target"]].to_numpy(int)
    around = [breadth_first_order(adjacency, end, return_predecessors=False) for end in ends]
    nodes = pd.unique(np.column_stack(around).ravel())[:_MOST_DRAWN_NODES]
    piece = adjacency[nodes][:, nodes]
    points = layout(piece)
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0).max()
    x, y = np.nonzero(piece.toarray() * (nodes[:, None] < nodes))
    table = pd.DataFrame({"source": nodes[x], "target": nodes[y]})
    table[["x0", "y0", "x1", "y1"]] = np.hstack([points[x], points[y]]).round(4)
    table = table.merge(blamed[["source", "target", "kept"]].reset_index(), how="left")
    table = table.sort_values("index", ascending=False, na_position="first", ignore_index=True)
    return table.drop(columns="index")
