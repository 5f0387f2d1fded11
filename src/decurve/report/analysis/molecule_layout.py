"""How to draw and name a small graph, so that a molecule looks like one."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from decurve.arrays import Floats, Ints
from decurve.graph.layout import layout

_MOLECULE_NODES = 80
_STARTS, _ROUNDS = 16, 150
_AROMATIC, _BOND_SPACING = 3, 0.125


def place_nodes(n: int, edges: Ints) -> Floats:
    """Coordinates (n, 2) at which an edge is about 1 long, with the longer side lying flat."""
    joined = sparse.csr_array((np.ones(len(edges)), (edges[:, 0], edges[:, 1])), (n, n))
    places = layout(joined + joined.T)
    hops = shortest_path(joined, directed=False, unweighted=True)
    if 3 < n <= _MOLECULE_NODES and np.isfinite(hops).all():
        places = _untangled(places, hops)
    places = places - places.mean(axis=0)
    return np.asarray(places @ np.linalg.svd(places)[2].T)


def _untangled(places: Floats, hops: Floats) -> Floats:
    """The best of several starts near `places`: a single one often leaves a ring twisted."""
    # A chain of bonds at 120° spans √3/2 a bond.
    spans = np.where(hops > 1, hops * np.sqrt(3) / 2, hops)
    # Stress majorisation, of all starts at once, with near pairs counting most.
    weights = np.divide(1, spans**2, out=np.zeros_like(spans), where=spans > 0)
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    trials = (places + np.random.default_rng(0).normal(0, 0.8, (_STARTS, *places.shape))) @ [1, 1j]
    for _ in range(_ROUNDS):
        offsets = trials[:, :, None] - trials[:, None]
        apart = np.abs(offsets)
        trials = (offsets * (weights * spans / (apart + 1e-12))).sum(axis=2) @ inverse
    best = trials[(weights * (apart - spans) ** 2).sum(axis=(1, 2)).argmin()]
    return np.column_stack([best.real, best.imag])


def bond_lines(places: Floats, edges: Ints) -> Floats:
    """The lines (lines, 5) of edges that hold their two ends and twice their bond order.

    A line is x and y of its start and of its end, and 1 if it is dashed. An aromatic bond has a
    dashed line inside its ring, and a double or triple bond has lines side by side.
    """
    points, lines = places @ [1, 1j], []
    aromatic = edges[edges[:, 2] == _AROMATIC, :2]
    for x, y, doubled in edges:
        start, along = points[x], points[y] - points[x]
        aside = _BOND_SPACING * 1j * along / (abs(along) or 1)
        count = doubled // 2 if doubled in (4, 6) else 1
        lines += [(start + (line - (count - 1) / 2) * aside, along, 0) for line in range(count)]
        if doubled == _AROMATIC:
            ring = points[aromatic[np.isin(aromatic, [x, y]).any(axis=1)]].mean() - start
            side = 1.3 if (ring * aside.conjugate()).real >= 0 else -1.3
            lines.append((start + side * aside + 0.1 * along, 0.8 * along, 1))
    rows = [(a.real, a.imag, (a + b).real, (a + b).imag, dashed) for a, b, dashed in lines]
    return np.reshape(rows, (-1, 5))


def formula(atoms: Iterable[str]) -> str:
    """The atoms other than hydrogen, counted, with carbon first: C9NO2. A label may be "NH2+"."""
    counts = Counter(match[0] for atom in atoms if (match := re.match("[A-Z][a-z]?", atom)))
    ordered = sorted(counts.items(), key=lambda item: (item[0] != "C", item[0]))
    return "".join(f"{symbol}{count}" if count > 1 else symbol for symbol, count in ordered)
