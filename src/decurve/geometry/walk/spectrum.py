"""The spectral gap, which says how fast the walk forgets where it began."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from decurve.arrays import Floats, Ints
from decurve.geometry.components import Components
from decurve.geometry.walk.transition_kernel import mean_kernel
from decurve.graph.csr import rows_of

_DENSE_UP_TO = 500
_CELLS_AT_ONCE = 1 << 22
_LANCZOS = {"k": 1, "which": "LA", "ncv": 48, "tol": 1e-9, "maxiter": 50}


def spectral_gap(
    omega: sparse.csr_array, size: int | None = None, threads: int | None = None
) -> Floats:
    """1 − λ₂ of the mean transition kernel μ, on the largest strong component of each block.

    On an undirected graph this is the second least eigenvalue of the normalised Laplacian.

    Args:
        omega: Positive weights without self-loops, as a block-diagonal matrix.
        size: The number of nodes in each block. By default the matrix is one block.
        threads: How many cores to use.

    Returns:
        One gap for each block. It is NaN where no two nodes are strongly connected.
    """
    size = size or omega.shape[0]
    gaps, parts = np.full(omega.shape[0] // size, np.nan), Components.of(omega)
    if not len(parts.nodes):
        return gaps
    first_nodes = parts.nodes[parts.bounds[:-1]]
    ranked = np.lexsort((first_nodes, -parts.sizes))
    largest = ranked[np.unique(first_nodes[ranked] // size, return_index=True)[1]]
    parts = parts.only(np.isin(np.arange(len(ranked)), largest))
    root = mean_kernel(parts, threads).sqrt()
    # μ is reversible, so it has the eigenvalues of the symmetric matrix √(μ(x,y) μ(y,x)).
    second = _second_eigenvalues(root.multiply(root.T).tocsr(), parts.bounds)
    gaps[parts.nodes[parts.bounds[:-1]] // size] = np.maximum(1 - second, 0)
    return gaps


def _second_eigenvalues(matrix: sparse.csr_array, bounds: Ints) -> Floats:
    """The second greatest eigenvalue of each block. Small blocks of one size go together."""
    sizes, second = np.diff(bounds), np.empty(len(bounds) - 1)
    for size in np.unique(sizes).tolist():
        alike = np.flatnonzero(sizes == size)
        if size > _DENSE_UP_TO:
            blocks = (slice(first, first + size) for first in bounds[alike])
            second[alike] = [_by_lanczos(matrix[nodes, nodes]) for nodes in blocks]
            continue
        for some in np.array_split(alike, 1 + len(alike) * size**2 // _CELLS_AT_ONCE):
            rows = matrix[(bounds[some, None] + np.arange(size)).ravel()]
            row, dense = rows_of(rows), np.zeros((rows.shape[0], size))
            dense[row, rows.indices - bounds[some][row // size]] = rows.data
            second[some] = np.linalg.eigvalsh(dense.reshape(-1, size, size))[:, -2]
    return second


def _by_lanczos(matrix: sparse.csr_array) -> float:
    starts = np.random.default_rng(0).random((2, matrix.shape[0]))
    try:
        # Lanczos sees two close eigenvalues as one, so the first is taken out before the second
        # is sought from another start.
        first = eigsh(matrix, v0=starts[0], **_LANCZOS)[1][:, 0]
        rest = LinearOperator(matrix.shape, lambda x: matrix @ x - 2 * first * (first @ x))
        return float(eigsh(rest, v0=starts[1], **_LANCZOS)[0][0])
    except ArpackNoConvergence:
        # Long, thin graphs defeat the plain iteration, and are those that factorise cheaply.
        return float(eigsh(matrix.tocsc(), 2, sigma=1 + 1e-10, v0=starts[0], tol=1e-9)[0].min())
