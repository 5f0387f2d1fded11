"""From edges as given to the positive, loop-free arcs that are measured."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.graph.csr import square_matrix
from decurve.graph.graph import Graph

Values = TypeVar("Values", Floats, Floats | None)


@dataclass(frozen=True)
class Changes:
    """What was done to an input before it was measured. Printing it gives this in words.

    Attributes:
        loops_dropped: The number of edges from a node to itself, which are left out.
        zeros_dropped: The number of edges of weight zero, which are left out.
        signs_removed: The number of negative weights, which count by their magnitude.
        edges_merged: The number of edges that repeated another, and were merged with it.
        symmetrized: Whether the two directions of each pair were joined, as `symmetrize` asks.
        rounding_evened: Whether a matrix that is symmetric but for rounding was taken as symmetric.
    """

    loops_dropped: int = 0
    zeros_dropped: int = 0
    signs_removed: int = 0
    edges_merged: int = 0
    symmetrized: bool = False
    rounding_evened: bool = False

    def __str__(self) -> str:
        counts = {
            "self-loops dropped": self.loops_dropped,
            "zero weights dropped": self.zeros_dropped,
            "negative signs removed": self.signs_removed,
            "repeated edges merged": self.edges_merged,
        }
        parts = [f"{what}: {count:,}" for what, count in counts.items() if count]
        parts += ["taken as undirected, being symmetric but for rounding"] * self.rounding_evened
        return "; ".join(parts + ["symmetrised"] * self.symmetrized) or "nothing changed"


def arcs(
    graph: Graph, symmetrize: bool = False, strongest: bool = False
) -> tuple[sparse.csr_array, Changes]:
    """The matrix ω of shape (n, n), with sorted indices. An undirected edge is an arc each way.

    Loops and zeros are dropped, and signs are removed. The weights of repeated edges add up, and
    without weights an edge counts once. `symmetrize` gives ω + ωᵀ. With `strongest`, the largest
    weight stands in place of each of these sums, as it must for the reciprocals of lengths.
    """
    x, y, weight, size = graph.source, graph.target, graph.weight, graph.num_nodes
    keep = x != y
    loops = graph.num_edges - int(np.count_nonzero(keep))
    if weight is not None:
        keep &= weight != 0
        weight = weight[keep]
    x, y = x[keep], y[keep]
    if not graph.directed:
        x, y = np.minimum(x, y), np.maximum(x, y)
    combine = np.maximum if strongest else np.add
    magnitude = None if weight is None else np.abs(weight, dtype=float)
    keys, magnitude = _merged(x * np.int64(size) + y, magnitude, combine)
    changes = Changes(
        loops_dropped=loops,
        zeros_dropped=graph.num_edges - loops - len(x),
        signs_removed=0 if weight is None else int(np.count_nonzero(weight < 0)),
        edges_merged=len(x) - len(keys),
        symmetrized=symmetrize and graph.directed,
        rounding_evened=graph.provenance.evened,
    )
    if not graph.directed:
        keys, magnitude = _both_ways(keys, magnitude, size, combine)
    strength = np.ones(len(keys)) if magnitude is None else magnitude
    if symmetrize:
        keys, strength = _both_ways(keys, strength, size, combine)
    if weight is not None and not np.isfinite(strength).all():
        raise DecurveError("The weights of repeated edges add up to infinity; scale them down.")
    rows = keys // size
    start = rows.searchsorted(np.arange(size + 1))
    return square_matrix(start, keys - size * rows, strength), changes


def _both_ways(keys: Ints, values: Values, size: int, combine: np.ufunc) -> tuple[Ints, Values]:
    """The arcs x · size + y merged with their reverses."""
    x = keys // size
    keys = np.concatenate([keys, (keys - x * size) * size + x])
    return _merged(keys, values if values is None else np.concatenate([values, values]), combine)


def _merged(keys: Ints, values: Values, combine: np.ufunc) -> tuple[Ints, Values]:
    """The distinct keys in order, and the combined values of each, if they have values.

    SciPy's conversions would do this too, but their checks take longer than measuring a molecule.
    """
    if not np.count_nonzero(keys[1:] <= keys[:-1]):
        return keys, values
    if values is None:
        keys = np.sort(keys)
    else:
        order = keys.argsort()
        keys, values = keys[order], values[order]
    if not np.count_nonzero(repeated := keys[1:] == keys[:-1]):
        return keys, values
    firsts = np.flatnonzero(np.append(True, ~repeated))
    if values is None:
        return keys[firsts], values
    with np.errstate(over="ignore"):
        return keys[firsts], combine.reduceat(values, firsts)
