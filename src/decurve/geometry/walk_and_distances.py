"""The public functions that give the parts of CURC: the walk's measure and kernel, and distances.

They take any input of `decurve.curvature`. Arrays follow the order of the graph's nodes and keep a
stack's leading axes. Each strongly connected component is a graph of its own.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Floats
from decurve.errors import DecurveError
from decurve.geometry.options import Options
from decurve.geometry.prepared_graph import PreparedGraph, prepare_graph
from decurve.geometry.transport import problems
from decurve.geometry.transport.metric import arc_lengths
from decurve.geometry.walk import sparse_kernel, stationary_measure
from decurve.graph.csr import rows_of

MOST_DENSE_NODES = 20_000


def perron_measure(
    graph: Any, weight: str | None = "weight", lengths: str = "reciprocal", symmetrize: bool = False
) -> Floats:
    """The Perron measure m (Definition 3.1): the share of its time that the walk spends at a node.

        m W = m and Σ m = 1, where W(x,y) = ω(x,y) / Σ_z ω(x,z)

    Args:
        graph: One graph or one stack, in any form that `decurve.curvature` takes.
        weight: As in `decurve.curvature`.
        lengths: As in `decurve.curvature`.
        symmetrize: As in `decurve.curvature`.

    Returns:
        An array (..., n), which sums to 1 on each strongly connected component.

    Examples:
        >>> perron_measure([[0, 1, 0], [1, 0, 1], [0, 1, 0]]).tolist()
        [0.25, 0.5, 0.25]
    """
    prepared = prepare_graph(graph, weight, Options(lengths=lengths, symmetrize=symmetrize))
    return stationary_measure(prepared.omega).reshape(*prepared.axes.values(), -1)


def mean_transition_kernel(
    graph: Any, weight: str | None = "weight", lengths: str = "reciprocal", symmetrize: bool = False
) -> Any:
    """The mean of the walk and of the same walk run backward in time (Definition 3.2).

        μ(x,y) = ½ [W(x,y) + m(y)/m(x) W(y,x)]

    W is the random walk and m its `perron_measure`. Row x is the mass that curvature spreads over
    the neighbours of x. On an undirected graph, μ is W itself.

    Args:
        graph: One graph or one stack, in any form that `decurve.curvature` takes.
        weight: As in `decurve.curvature`.
        lengths: As in `decurve.curvature`.
        symmetrize: As in `decurve.curvature`.

    Returns:
        For one graph a SciPy sparse array (n, n), and for a stack a dense array (..., n, n).

    Examples:
        >>> mean_transition_kernel([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).toarray()[0].tolist()
        [0.0, 0.5, 0.5]
    """
    prepared = prepare_graph(graph, weight, Options(lengths=lengths, symmetrize=symmetrize))
    kernel = sparse_kernel(prepared.omega)
    if not prepared.axes:
        return kernel
    size = _dense_size(prepared)
    side_by_side = (kernel.data, kernel.indices % size, kernel.indptr)
    rows = sparse.csr_array(side_by_side, shape=(kernel.shape[0], size)).toarray()
    return rows.reshape(*prepared.axes.values(), size, size)


def chung_laplacian(
    graph: Any, weight: str | None = "weight", lengths: str = "reciprocal", symmetrize: bool = False
) -> Any:
    """The Laplacian of the mean transition kernel μ (Definition A.15).

        ℒf(x) = f(x) − Σ_y μ(x,y) f(y)

    Args:
        graph: A graph or a stack of matrices, in any form that `decurve.curvature` takes.
        weight: The attribute or column that holds the weights; None ignores them.
        lengths: How weights become lengths, as in `decurve.curvature`.
        symmetrize: Use ω + ωᵀ in place of the weights ω.

    Returns:
        The matrix I − μ, which is sparse for a graph and (..., n, n) for a stack. A node that is a
        component by itself has a row of zeros.

    Examples:
        >>> chung_laplacian([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).toarray()[0].tolist()
        [1.0, -0.5, -0.5]
    """
    mu = mean_transition_kernel(graph, weight, lengths, symmetrize)
    moves = (mu.sum(axis=-1) > 0).astype(float)
    if sparse.issparse(mu):
        return sparse.diags_array(moves, format="csr") - mu
    return moves[..., None] * np.eye(mu.shape[-1]) - mu


def asymptotic_mean_curvature(
    graph: Any,
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    epsilon: float | None = None,
    symmetrize: bool = False,
) -> Floats:
    """Minus the mean length of a step of the walk from each node (Definition A.15).

        ℋ_x = −Σ_y μ(x,y) d(x,y)

    Args:
        graph: A graph or a stack of matrices, in any form that `decurve.curvature` takes.
        weight: The attribute or column that holds the weights; None ignores them.
        lengths: How weights become lengths, as in `decurve.curvature`.
        epsilon: If given, no distance exceeds 1/ε.
        symmetrize: Use ω + ωᵀ in place of the weights ω.

    Returns:
        An array (..., n), with NaN at each node that is a component by itself.

    Examples:
        On a directed triangle, half of the mass goes one step forward and half goes two.

        >>> asymptotic_mean_curvature([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).round(9).tolist()
        [-1.5, -1.5, -1.5]
    """
    options = Options(lengths=lengths, epsilon=epsilon, symmetrize=symmetrize)
    prepared = prepare_graph(graph, weight, options)
    mu = sparse_kernel(prepared.omega)
    x, d = rows_of(mu), np.empty(mu.nnz)
    for problem in problems(prepared.omega, x, mu.indices.astype(np.int64), options):
        d[problem.asked] = problem.distance * problem.unit
    mean = np.where(np.diff(mu.indptr), -np.bincount(x, mu.data * d, mu.shape[0]), np.nan)
    return mean.reshape(*prepared.axes.values(), -1)


def distances(
    graph: Any,
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    epsilon: float | None = None,
    symmetrize: bool = False,
) -> Floats:
    """The shortest directed distances d (Definition 3.6), where an arc is 1/ω long.

    Args:
        graph: One graph or one stack, in any form that `decurve.curvature` takes.
        weight: As in `decurve.curvature`.
        lengths: As in `decurve.curvature`.
        epsilon: If given, no distance exceeds 1/ε.
        symmetrize: As in `decurve.curvature`.

    Returns:
        An array (..., n, n), which is infinite where there is no path.

    Examples:
        >>> distances([[0, 2], [4, 0]]).tolist()
        [[0.0, 0.5], [0.25, 0.0]]
    """
    options = Options(lengths=lengths, epsilon=epsilon, symmetrize=symmetrize)
    prepared = prepare_graph(graph, weight, options)
    size, arcs = _dense_size(prepared), arc_lengths(prepared.omega, options)
    blocks = (slice(first, first + size) for first in range(0, arcs.shape[0], size))
    found: Floats = np.stack([csgraph.shortest_path(arcs[block, block]) for block in blocks])
    ceiling = 1 / options.epsilon if options.epsilon else np.inf
    return np.minimum(found, ceiling).reshape(*prepared.axes.values(), size, size)


def _dense_size(prepared: PreparedGraph) -> int:
    size = len(prepared.nodes)
    if size > MOST_DENSE_NODES:
        raise DecurveError(
            f"A full matrix for {size:,} nodes would take {8e-9 * size**2:,.0f} GB; "
            f"the limit is {MOST_DENSE_NODES:,} nodes."
        )
    return size
