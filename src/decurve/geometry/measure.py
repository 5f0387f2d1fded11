"""`decurve.curvature`."""

from typing import Any

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.errors import Undefined
from decurve.geometry.kinds import Kind, kind_named
from decurve.geometry.options import Options
from decurve.geometry.pairs import Pairs, choose_pairs
from decurve.geometry.result import Curvature
from decurve.geometry.subject import Subject, as_subject
from decurve.graph import is_networkx
from decurve.progress import track

_PAIRS_AT_ONCE = 250_000


def curvature(
    graph: Any,
    kind: str = "curc",
    pairs: Pairs = "edges",
    idleness: float = 0.0,
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    epsilon: float | None = None,
    symmetrize: bool = False,
    threads: int | None = None,
) -> Curvature:
    """The exact Ricci curvature of a directed weighted graph, or of a stack of them.

        κ(x,y) = 1 − W₁(μ_x, μ_y) / d(x,y)

    μ is the mean transition kernel of the random walk, and d the shortest directed distance.
    Self-loops are dropped, signs are removed, and repeated edges add up. Each strongly connected
    component is a graph of its own, and pairs across components are NaN.

    Args:
        graph: A `Graph`, NetworkX graph, SciPy sparse matrix, PyG Data, DataFrame or
            `Propagation`, or an array or tensor (..., n, n) with arcs from row to column.
        kind: "curc", "lly", "lower_bound", "cycle_bound", "forman", "balanced_forman" or
            "resistance".
        pairs: "edges", "all", or a list of pairs of nodes.
        idleness: The mass that stays put: μ_x becomes (1 − p) μ_x + p δ_x.
        weight: The attribute or column that holds the weights; None ignores them.
        lengths: "reciprocal" takes weights as strengths ω, with arcs of length 1/ω. "hops" makes
            every arc 1 long. "weights" takes the numbers as lengths, and ω as their reciprocals.
        epsilon: If given, no distance exceeds 1/ε. The walk is unchanged.
        symmetrize: Measure ω + ωᵀ.
        threads: How many cores to use; all by default. The values do not depend on it.

    Raises:
        DecurveError: If the input or an option is unsound, or no requested pair is defined.

    Example:
        >>> curvature([[0, 1, 0], [0, 0, 1], [1, 0, 0]], pairs="all")[1, 0]
        0.75

    Reference:
        Lin et al., Revealing Decurve Flows for Generalized Graph Propagation, Definition 3.7.
    """
    function, options = kind_named(kind), Options(idleness, lengths, epsilon, symmetrize, threads)
    subject = as_subject(graph, weight, options)
    x, y = choose_pairs(subject, pairs)
    values = _in_batches(function, subject, x, y, options) if subject.omega.nnz else np.empty(0)
    if np.isnan(values).all():
        raise nothing_defined(subject)
    return Curvature(kind, values, x, y, subject, graph if is_networkx(graph) else None)


def nothing_defined(subject: Subject) -> Undefined:
    """The error for a request in which every pair lies across components."""
    omega = subject.omega.tocoo()
    if not omega.nnz:
        return Undefined("The graph has no edges between distinct nodes, so it has no curvature.")
    if not subject.directed:
        return Undefined("No requested pair has a curvature: no path joins its two nodes.")
    triangular = (omega.row > omega.col).all() or (omega.row < omega.col).all()
    example = "causal attention or any acyclic graph" if triangular else "an acyclic graph"
    return Undefined(
        "No requested pair has a curvature, because none is strongly connected: as in "
        f"{example}, there is no path both ways. Pass symmetrize=True (--symmetrize) to measure "
        "ω + ωᵀ."
    )


def _in_batches(function: Kind, subject: Subject, x: Ints, y: Ints, options: Options) -> Floats:
    """A large stack goes a few matrices at a time, which bounds the memory."""
    omega, size = subject.omega, len(subject.nodes)
    batches = min(subject.count, 1 + max(len(x), omega.nnz) // _PAIRS_AT_ONCE)
    if batches == 1:
        return function(omega, x, y, options)
    bounds = size * (np.arange(batches + 1) * subject.count // batches)
    rows, values = (x // size * size).searchsorted(bounds), np.empty(len(x))
    with track("Curvature", len(x)) as task:
        for batch in range(batches):
            nodes, mine = slice(*bounds[batch : batch + 2]), slice(*rows[batch : batch + 2])
            ends = x[mine] - nodes.start, y[mine] - nodes.start
            values[mine] = function(omega[nodes, nodes], *ends, options)
            task.advance(len(ends[0]))
    return values
