"""A layout for drawing a graph: the position of each node in the plane.

NetworkX's layouts take time quadratic in the nodes. This is stress majorisation against a fixed
number of pivots (Brandes and Pich 2006; Ortmann, Klimenta and Brandes 2016), which is linear.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from decurve.arrays import Floats, Ints

_PIVOTS = 120
_MOST_ROUNDS = 150
_TERMS_IN_ALL = 30_000_000


def layout(adjacency: sparse.csr_array) -> Floats:
    """Positions (n, 2) for a symmetric matrix, with edges about 1 long and components in rows."""
    count, component = connected_components(adjacency, directed=False)
    order = np.argsort(component, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(component, minlength=count))[:-1])
    members.sort(key=len, reverse=True)
    drawings = [_connected_layout(adjacency[nodes][:, nodes]) for nodes in members]
    positions = np.empty((adjacency.shape[0], 2))
    for nodes, drawing in zip(members, _in_rows(drawings), strict=True):
        positions[nodes] = drawing
    return positions


def _connected_layout(adjacency: sparse.csr_array) -> Floats:
    n = adjacency.shape[0]
    if n <= 2:
        return np.array([[0.0, 0.0], [1.0, 0.0]])[:n]
    pivots, hops = _pivots(adjacency)
    # Nodes with the same neighbours start apart, or they would stay on top of each other.
    jitter = np.random.default_rng(0).normal(scale=0.05, size=(n, 2))
    points = (_classical_scaling(hops) + jitter) @ np.array([1, 1j])

    # Each node keeps its distance from every pivot, and from its neighbours. A pivot stands for
    # the nodes nearest to it.
    region = np.bincount(hops.argmin(axis=1), minlength=len(pivots))
    far = np.divide(region**0.5, hops**2, out=np.zeros_like(hops), where=hops > 0)
    degree = np.diff(adjacency.indptr)
    x, y = np.repeat(np.arange(n), degree), adjacency.indices
    near = 0.0 if len(pivots) == n else 1.0
    total = far.sum(axis=1) + near * degree
    for _ in range(min(_MOST_ROUNDS, max(10, _TERMS_IN_ALL // hops.size))):
        by_pivots = points[pivots] + hops * _unit(points[:, None] - points[pivots])
        by_edges = np.add.reduceat(points[y] + _unit(points[x] - points[y]), adjacency.indptr[:-1])
        points = (points + ((far * by_pivots).sum(axis=1) + near * by_edges) / total) / 2
    return np.column_stack([points.real, points.imag])


def _pivots(adjacency: sparse.csr_array) -> tuple[Ints, Floats]:
    """A sample of the nodes, and the hops (n, pivots) from each node to them."""
    n = adjacency.shape[0]
    pivots = np.random.default_rng(0).permutation(n)[: n if n <= 4 * _PIVOTS else _PIVOTS]
    return pivots, np.ascontiguousarray(dijkstra(adjacency, indices=pivots, unweighted=True).T)


def _classical_scaling(hops: Floats) -> Floats:
    squares = hops**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    points = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    return np.asarray(points * hops.max() / np.ptp(points, axis=0).max())


def _unit(offsets: np.ndarray) -> np.ndarray:
    return np.asarray(offsets * (1 / (np.abs(offsets) + 1e-12)))


def _in_rows(drawings: list[Floats]) -> list[Floats]:
    """The drawings moved into rows. Small ones shrink, so that area follows the node count."""
    sizes = [np.ptp(drawing, axis=0).max() for drawing in drawings]
    pitch = max(sizes[0], 1) / len(drawings[0]) ** 0.5
    drawings = [
        (drawing - drawing.min(axis=0)) * min(1, pitch * len(drawing) ** 0.5 / max(size, 1))
        for drawing, size in zip(drawings, sizes, strict=True)
    ]
    boxes = [drawing.max(axis=0) + pitch for drawing in drawings]
    width = max(boxes[0][0], 1.2 * sum(box.prod() for box in boxes) ** 0.5)
    placed, left, top, height = [], 0.0, 0.0, 0.0
    for drawing, box in zip(drawings, boxes, strict=True):
        if left and left + box[0] > width:
            left, top, height = 0.0, top - height, 0.0
        placed.append(drawing + np.array([left, top - box[1]]))
        left, height = left + box[0], max(height, box[1])
    return placed
