"""Least squares for many small models at once, by orthogonal projection."""

import numpy as np

from decurve.arrays import Floats

_CONSTANT = 1e-10  # of a column's size: a spread below this is rounding
_DEPENDENT = 1e-6  # of a column's spread: a remainder below this adds nothing


def centred(values: Floats, blocks: int) -> Floats:
    """The values (..., rows) less the mean of their block. Row i is in block i % blocks."""
    by_block = values.reshape(*values.shape[:-1], values.shape[-1] // blocks, blocks)
    return np.asarray(by_block - by_block.mean(axis=-2, keepdims=True)).reshape(values.shape)


def residuals(values: Floats, basis: Floats) -> Floats:
    """What orthonormal vectors (models, vectors, rows) leave of the values (models, rows)."""
    return np.asarray(
        values - np.einsum("mv,mvr->mr", np.einsum("mvr,mr->mv", basis, values), basis)
    )


def orthonormal(columns: Floats, blocks: int) -> tuple[Floats, Floats]:
    """Gram and Schmidt's basis for the centred columns (models, columns, rows), in their order.

    Returns:
        The basis, in which a column that depends on earlier ones is 0. And what was left of each
        column before it was scaled, as a length (models, columns).
    """
    basis, lengths = centred(columns, blocks), np.empty(columns.shape[:2])
    spread, size = np.linalg.norm(basis, axis=2), np.linalg.norm(columns, axis=2)
    for j in range(columns.shape[1]):
        # A second pass removes what rounding has left of the first.
        left = residuals(residuals(basis[:, j], basis[:, :j]), basis[:, :j])
        length = np.linalg.norm(left, axis=1)
        adds = length > np.maximum(_DEPENDENT * spread[:, j], _CONSTANT * size[:, j])
        lengths[:, j] = np.where(adds, length, np.inf)
        basis[:, j] = left / lengths[:, j, None]
    return basis, lengths
