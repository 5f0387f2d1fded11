"""`decurve.curvature`: the exact curvature of the pairs of one graph, a stack or a collection."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, ValuesView
from dataclasses import replace
from typing import Any, Protocol, TypedDict, Unpack, overload

import numpy as np

from decurve.geometry.many.curvatures import Curvatures, measure_many
from decurve.geometry.options import Options
from decurve.geometry.pairs import PairChoice
from decurve.geometry.prepared_graph import nothing_defined
from decurve.geometry.request import Request
from decurve.geometry.result import Curvature
from decurve.geometry.work_sharing import measure_on_workers
from decurve.graph import Graph, Propagation
from decurve.graph.convert import is_networkx
from decurve.graph.many import is_collection


# These protocols stand for the types of libraries that are optional, or that ship no types.
class _Matrix(Protocol):
    """An array, a tensor, a sparse matrix or a DataFrame."""

    def __matmul__(self, other: Any, /) -> Any: ...


class _Network(Protocol):
    """A NetworkX graph, or one of PyG."""

    def is_directed(self) -> bool: ...
    def __contains__(self, key: Any, /) -> bool: ...


class _PygGraphs(Protocol):
    """A batch or a data set of PyG."""

    def index_select(self, idx: Any, /) -> Any: ...


_Member = Graph | Propagation | _Network


class _Keywords(TypedDict, total=False):
    idleness: float
    weight: str | None
    lengths: str
    epsilon: float | None
    symmetrize: bool
    threads: int | None
    metric: Any
    exclude: Iterable[Hashable]


@overload
def curvature(
    graph: _Member | _Matrix | Sequence[Sequence[float]],
    kind: str = ...,
    pairs: PairChoice = ...,
    **keywords: Unpack[_Keywords],
) -> Curvature: ...
@overload
def curvature(
    graph: Sequence[_Member] | Mapping[Any, Any] | ValuesView[Any] | Iterator[Any] | _PygGraphs,
    kind: str = ...,
    pairs: PairChoice = ...,
    **keywords: Unpack[_Keywords],
) -> Curvatures: ...
@overload
def curvature(  # Matrices of one shape are a stack, and their types do not tell their shapes.
    graph: Sequence[_Matrix | Sequence[Sequence[float]]],
    kind: str = ...,
    pairs: PairChoice = ...,
    **keywords: Unpack[_Keywords],
) -> Curvature | Curvatures: ...
def curvature(
    graph: Any,
    kind: str = "curc",
    pairs: PairChoice = "edges",
    *,
    idleness: float = 0.0,
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    epsilon: float | None = None,
    symmetrize: bool = False,
    threads: int | None = None,
    metric: Any = None,
    exclude: Iterable[Hashable] = (),
) -> Curvature | Curvatures:
    """The exact Ricci curvature of a directed weighted graph, or of many.

        κ(x,y) = 1 − W₁(μ_x, μ_y) / d(x,y)

    μ_x spreads one unit of mass over the neighbours of x (`geometry.mean_transition_kernel`). d is
    the shortest directed distance, and W₁ is the least cost of carrying μ_x to μ_y along the graph.
    κ is near 1 where x and y have the same neighbours, and negative where their neighbours lie
    farther apart than they do. A heavy edge is a short one, so the default kind, CURC, is lowest on
    strong ties whose neighbourhoods lie apart. `kind="bottleneck"` is lowest at bridges instead.

    Self-loops are dropped, signs are removed, and repeated edges add up. Each strongly connected
    component is a graph of its own, and pairs across components are NaN. Within
    `joblib.parallel_config`, long work is shared among its processes or its Dask cluster.

    Args:
        graph: A `Graph`, NetworkX graph, SciPy sparse matrix, PyG Data, DataFrame or
            `Propagation`, or an array or tensor (..., n, n) with arcs from row to column. It may
            also be a list or dict of these, a PyG batch or data set, or a whole capture.
        kind: "curc", "bottleneck", "lly", "ollivier", "lower_bound", "cycle_bound", "forman",
            "balanced_forman" or "resistance".
        pairs: "edges", "all", or a list of pairs of nodes.
        idleness: The mass p that stays put: μ_x becomes (1 − p) μ_x + p δ_x.
        weight: The attribute or column that holds the weights; None ignores them.
        lengths: "reciprocal" takes weights as strengths ω, with arcs of length 1/ω. "hops" makes
            every arc 1 long. "weights" takes the numbers as lengths, and ω as their reciprocals.
            "bottleneck" always counts distances in hops.
        epsilon: If given, no distance exceeds 1/ε. The walk is unchanged.
        symmetrize: Measure ω + ωᵀ.
        threads: How many cores to use; all by default. The values do not depend on it.
        metric: For "ollivier", where μ_x is row x itself with its diagonal: the distances d, as
            (n, n), as (..., n, n) for a stack, or as a dict with a matrix for each graph. By
            default they are those between the value vectors of a `Propagation`.
        exclude: Nodes to leave out. The rest is measured as if they were not there.

    Returns:
        A `Curvature` for one graph or one stack, and `Curvatures` for a collection. A list of
        arrays that all have one shape is a stack.

    Raises:
        DecurveError: If the input or an option is unsound, or no requested pair is defined.

    Examples:
        >>> curvature([[0, 1, 0], [0, 0, 1], [1, 0, 0]], pairs="all")[1, 0]
        0.75
        >>> curvature([[1, 0], [1, 1]], "ollivier", metric=[[0, 2], [2, 0]])[0, 1]
        0.5

    References:
        Lin et al., Revealing Decurve Flows for Generalized Graph Propagation, Definition 3.7.
    """
    options = Options(idleness, lengths, epsilon, symmetrize, threads)
    request = Request(kind, pairs, weight, options, metric, exclude)
    if is_collection(graph):
        return measure_many(graph, request)
    prepared = request.prepare(graph)
    request.check_exclude([prepared])
    (result,) = measure_on_workers(request, [prepared]) or [request.measure(prepared)]
    if np.isnan(result.values).all():
        raise nothing_defined(prepared)
    return replace(result, _network=graph) if is_networkx(graph) else result
