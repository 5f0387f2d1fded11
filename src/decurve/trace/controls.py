"""What curvature is read against: sharpness alone, entropy, mixing speed and smoothness."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh
from scipy.special import entr

from decurve.arrays import Floats, Ints
from decurve.geometry.components import strong_labels
from decurve.geometry.walk import sparse_kernel
from decurve.trace.heads import Heads

_DENSE_UP_TO = 500
_LANCZOS_TOLERANCE = 1e-7


def shuffled(heads: Heads, generator: np.random.Generator) -> Heads:
    """Each receiver's weights, dealt out again at random among the senders it takes from.

    Every row keeps its sharpness and its self-weight, and the graph keeps its arcs, so masks
    and sparsity survive. Only the choice of which sender gets which weight is lost.
    """
    # One sort key per entry: by row, within it the arcs before the zeros, and these by chance.
    group = 4 * heads.receiver + 2 * (heads.weights == 0)
    dealt = np.argsort(group + generator.random(heads.weights.shape), axis=1)
    seats = np.argsort(group, axis=1, kind="stable")
    weights = np.empty_like(heads.weights)
    np.put_along_axis(weights, seats, np.take_along_axis(heads.weights, dealt, axis=1), axis=1)
    return replace(heads, weights=weights)


def attention_entropy(heads: Heads) -> Floats:
    """Per head, the mean over receivers of −Σ p ln p, for p the row over its sum, with its loop."""
    total = _row_totals(heads)
    per_row = heads.row_sums(entr(heads.weights / total[:, heads.receiver]))
    return _mean_over_rows(per_row + entr(heads.loops / total))


def self_share(heads: Heads) -> Floats:
    """Per head, the mean share of a row that the receiver keeps; curvature does not see it."""
    return _mean_over_rows(heads.loops / _row_totals(heads))


def spectral_gap(omega: sparse.csr_array, n: int, threads: int | None = None) -> Floats:
    """For each n × n block of arcs, 1 − λ₂ of the kernel μ on its largest strong component."""
    kernel = sparse_kernel(omega, threads).sqrt()
    # μ is reversible, so it has the eigenvalues of the symmetric √(μ(x,y) μ(y,x)).
    symmetric = kernel.multiply(kernel.T).tocsr()
    labels = strong_labels(omega)
    sizes = np.bincount(labels)[labels]
    gaps = np.full(omega.shape[0] // n, np.nan)
    for block in range(len(gaps)):
        nodes = slice(block * n, (block + 1) * n)
        members = labels[nodes] == labels[nodes][sizes[nodes].argmax()]
        if members.sum() > 1:
            matrix = symmetric[nodes, nodes]
            largest = matrix if members.all() else matrix[members][:, members]
            gaps[block] = max(1 - _second_eigenvalue(largest), 0.0)
    return gaps


def dirichlet_energy(states: Floats, source: Ints, target: Ints) -> float:
    """The mean of ‖h_u − h_v‖² over the given pairs, over the mean of ‖h_v‖².

    Scaling the states changes nothing. It is 0 once neighbours are alike, and about 2 for
    independent states.
    """
    apart = source != target
    scale = np.square(states).sum(axis=1).mean()
    if not (apart.any() and 0 < scale < np.inf):
        return np.nan
    pairs = sparse.coo_array(
        (np.ones(apart.sum()), (source[apart], target[apart])), shape=(len(states),) * 2
    )
    # Centring changes no difference, and keeps the digits of states that have nearly merged.
    centred = states - states.mean(axis=0)
    energy = np.vdot(centred, laplacian(pairs + pairs.T) @ centred)
    return float(max(energy, 0.0) / apart.sum() / scale)


def _second_eigenvalue(matrix: sparse.csr_array) -> float:
    if matrix.shape[0] <= _DENSE_UP_TO:
        return float(np.linalg.eigvalsh(matrix.toarray())[-2])
    # Lanczos sees two close eigenvalues as one, so the first is taken out before the second is
    # sought from another start.
    starts = np.random.default_rng(0).random((2, matrix.shape[0]))
    search = {"k": 1, "which": "LA", "ncv": 48, "tol": _LANCZOS_TOLERANCE}
    try:
        first = eigsh(matrix, v0=starts[0], **search)[1][:, 0]
        rest = LinearOperator(matrix.shape, lambda x: matrix @ x - 2 * first * (first @ x))
        return float(eigsh(rest, v0=starts[1], **search)[0][0])
    except ArpackNoConvergence:
        return np.nan


def _row_totals(heads: Heads) -> Floats:
    total = heads.row_sums(heads.weights) + heads.loops
    return np.where(total > 0, total, np.nan)


def _mean_over_rows(values: Floats) -> Floats:
    """The mean over the receivers that take anything at all; the others hold NaN."""
    return np.asarray(np.ma.masked_invalid(values).mean(axis=1).filled(np.nan))
