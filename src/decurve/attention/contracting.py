"""The contraction of a head: how much closer two nodes' outputs are than their value vectors."""

import numpy as np
from scipy.spatial import distance

from decurve.arrays import Floats, Ints
from decurve.checks import check_share
from decurve.errors import DecurveError
from decurve.graph import Propagation


def contraction(layer: Propagation, idleness: float = 0.0) -> Floats:
    """The contraction that each head achieved on each pair, which Ollivier's curvature bounds.

        c(x,y) = 1 − ‖o_x − o_y‖ / ‖v_x − v_y‖ ≥ κ(x,y)

    Here v are the value vectors, and o = P v are the outputs, for the rows P scaled to sum to 1.

    Args:
        layer: a captured layer that has its value vectors.
        idleness: the share p of each vector that stays put, so that o = p v + (1 − p) P v.

    Returns:
        (heads, n, n). It is NaN where two value vectors are equal, or a row is empty.

    Examples:
        >>> weights, values = np.array([[[1, 0], [0.5, 0.5]]]), np.array([[[0.0], [2.0]]])
        >>> contraction(Propagation("attention", 0, 2, weights, values=values))[0, 1, 0].item()
        0.5
    """
    if layer.values is None:
        raise DecurveError(f"Layer {layer.layer!r} has no value vectors, so no contraction.")
    x, y = np.triu_indices(layer.num_nodes, 1)
    found = np.full((layer.heads, layer.num_nodes, layer.num_nodes), np.nan)
    for head, (weights, values) in enumerate(zip(layer.to_dense(), layer.values, strict=True)):
        of_pairs = contraction_of_pairs(weights, values, x, y, check_share("idleness", idleness))
        found[head, x, y] = found[head, y, x] = of_pairs
    return found


def contraction_of_pairs(
    weights: Floats, values: Floats, x: Ints, y: Ints, idleness: float
) -> Floats:
    """The contraction of one head, with `weights` (n, n) and `values` (n, d), on the pairs x, y."""
    rows, values = np.abs(weights, dtype=float), values.astype(float)
    totals = rows.sum(axis=1, keepdims=True)
    outputs = idleness * values + (1 - idleness) * (rows @ values) / np.where(
        totals, totals, np.nan
    )
    before, after = _distances(values, x, y), _distances(outputs, x, y)
    return np.asarray(1 - after / np.where(before > 0, before, np.nan))


def _distances(vectors: Floats, x: Ints, y: Ints) -> Floats:
    if len(x) <= 4 * len(vectors):
        return np.asarray(np.linalg.norm(vectors[x] - vectors[y], axis=1))
    return np.asarray(distance.squareform(distance.pdist(vectors))[x, y])
