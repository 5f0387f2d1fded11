"""`nearest_neighbours`: the graph of a cloud of points."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.checks import check_choice, check_count
from decurve.errors import DecurveError
from decurve.graph import Graph
from decurve.studies.graphs.edge_selection import JOINS, select_edges
from decurve.studies.graphs.numeric import numeric_table

DISTANCES = ("euclidean", "cosine", "correlation")


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points (n, d), the options by which they were joined, and the number of edges that gave."""

    points: Floats
    k: int
    distance: str
    join: str | None
    edges: int


@dataclass(frozen=True, eq=False, repr=False)
class NeighbourGraph(Graph):
    """A graph that remembers its points, so that `surprise` can make its null graphs alike."""

    cloud: Cloud = field(kw_only=True)


def nearest_neighbours(
    points: Any,
    k: int = 15,
    *,
    distance: str = "euclidean",
    join: str | None = "larger",
    weighted: bool = True,
) -> Graph:
    """Join each point to its k nearest, which are found exactly.

    An edge weighs 1 / d(x,y), so `decurve.curvature` takes its length to be the distance d.

    Args:
        points: A DataFrame, an array or a tensor (points, coordinates). An index names the nodes.
        k: How many neighbours each point chooses.
        distance: "euclidean", "cosine" or "correlation". The last two are the Euclidean distances
            between standardised points, √(2 − 2 cos) and √(2 − 2r).
        join: "larger" keeps an edge that either end chose, and "smaller" one that both chose. None
            keeps the arcs from each point to its neighbours.
        weighted: If False, the edges have no weights.

    Returns:
        The graph, with a node for each point. It remembers the points, for `surprise`.

    Examples:
        >>> nearest_neighbours([[0.0], [1.0], [3.0]], k=1).weight
        array([1. , 0.5])
    """
    from sklearn.neighbors import NearestNeighbors

    check_count("k", k, least=1)
    check_choice("distance", distance, DISTANCES)
    if join is not None:
        check_choice("join", join, JOINS)
    table = numeric_table(points, "point")
    if k >= len(table):
        raise DecurveError(f"There are {len(table):,} points, so none has {k:,} neighbours.")
    places = _standardised(table, distance)
    nearest = NearestNeighbors(n_neighbors=k).fit(places).kneighbors(return_distance=False)
    source, target = np.repeat(np.arange(len(places)), k), nearest.ravel().astype(np.int64)
    weight = None
    if weighted:
        # The search expands squares, which loses the digits of short distances.
        lengths = np.stack([np.linalg.norm(places - places[each], axis=1) for each in nearest.T], 1)
        if len(same := np.flatnonzero(lengths <= 1e-14 * np.abs(places).max())):
            x, y = table.index[[source[same[0]], target[same[0]]]].tolist()
            raise DecurveError(
                f"The points {x!r} and {y!r} are at distance 0, so an edge between them has no "
                "length. Remove repeated points, or pass --unweighted (in Python, weighted=False)."
            )
        weight = 1 / lengths.ravel()
    graph: Graph = select_edges(Graph(table.index, source, target, weight, True), join=join)
    cloud = Cloud(table.to_numpy(copy=True), k, distance, join, graph.num_edges)
    return NeighbourGraph(**vars(graph), cloud=cloud)


def _standardised(table: pd.DataFrame, distance: str) -> Floats:
    """Coordinates between which the Euclidean distance is the one that was asked for."""
    places = table.to_numpy()
    if (gaps := np.argwhere(np.isnan(places))).size:
        point, column = table.index.tolist()[gaps[0, 0]], table.columns.tolist()[gaps[0, 1]]
        raise DecurveError(f"The point {point!r} has no value for the coordinate {column!r}.")
    if distance != "euclidean":
        flat = np.ptp(places, axis=1) == 0 if distance == "correlation" else ~places.any(axis=1)
        if flat.any():
            raise DecurveError(
                f"The point {table.index[flat].tolist()[0]!r} has no {distance} with any other, "
                f"because its coordinates are all {places[flat][0, 0]:g}."
            )
        places = places - places.mean(axis=1, keepdims=True) * (distance == "correlation")
        places = places / np.linalg.norm(places, axis=1, keepdims=True)
    return np.ascontiguousarray(places - places.mean(axis=0))
