"""Whatever a user passes as a graph, prepared for measuring: one matrix of positive arcs."""

from collections.abc import Hashable, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from decurve.arrays import Bools, Floats, Ints
from decurve.errors import DecurveError, Undefined
from decurve.geometry.ground_metric import GroundMetric
from decurve.geometry.options import Options
from decurve.graph import Changes, Graph, Propagation, as_graph
from decurve.graph.arcs import arcs
from decurve.graph.csr import block_diagonal, diagonal_block, keep_entries, rows_of
from decurve.graph.many import GraphUnion, is_collection
from decurve.graph.matrix import as_array, is_tensor, stored_zero
from decurve.graph.pyg import is_pyg
from decurve.tables import naming

_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class PreparedGraph:
    """One graph, or several as the blocks of a block-diagonal `omega`.

    The blocks of a stack share their `nodes`. In a union of graphs of any sizes, `seams` says where
    each block begins, and `nodes` has a name for every node of every block.
    """

    omega: sparse.csr_array  # positive, and without self-loops
    nodes: pd.Index
    directed: bool
    changes: Changes
    graph: Graph | None = None
    axes: dict[str, int] = field(default_factory=dict)  # of a stack: their names and sizes
    seams: Ints | None = None
    loops: Floats | None = None  # the weight of each node's self-loop
    excluded: Bools | None = None  # the nodes that were left out, and have lost their arcs
    metric: GroundMetric | None = None

    @property
    def count(self) -> int:
        """The number of blocks."""
        return prod(self.axes.values()) if self.seams is None else len(self.seams) - 1

    @cached_property
    def bounds(self) -> Ints:
        """Block b has the nodes `bounds[b]` to `bounds[b + 1]`."""
        return len(self.nodes) * np.arange(self.count + 1) if self.seams is None else self.seams

    @property
    def cells(self) -> int:
        """The number of entries that the blocks would have as dense matrices."""
        return int(np.square(np.diff(self.bounds)).sum())

    def matrix_of(self, nodes: Ints) -> Ints:
        """The block in which each of these nodes of `omega` lies."""
        if self.seams is None:
            return nodes // len(self.nodes)
        return self.seams.searchsorted(nodes, side="right") - 1

    def all_names(self) -> pd.Index:
        """The name of every node of `omega`."""
        return self.nodes[np.arange(self.omega.shape[0]) % len(self.nodes)]

    def places(self) -> pd.DataFrame:
        """A row for each block, with its position along each axis of a stack."""
        index = pd.RangeIndex(self.count)
        places = np.unravel_index(index, tuple(self.axes.values())) if self.axes else ()
        return pd.DataFrame(dict(zip(self.axes, places, strict=True)), index)

    def part(self, first: int, stop: int) -> "PreparedGraph":
        """The blocks from `first` up to `stop`."""
        nodes = slice(self.bounds[first], self.bounds[stop])
        return replace(
            self,
            omega=diagonal_block(self.omega, nodes),
            nodes=self.nodes if self.seams is None else self.nodes[nodes],
            graph=None,
            axes={"matrix": stop - first} if self.seams is None else {},
            seams=None if self.seams is None else self.seams[first : stop + 1] - nodes.start,
            loops=None if self.loops is None else self.loops[nodes],
            excluded=None if self.excluded is None else self.excluded[nodes],
            metric=self.metric and self.metric.only(slice(first, stop)),
        )

    def member(self, block: int) -> "PreparedGraph":
        """One graph of a union, as if it had been given alone."""
        assert self.graph is not None
        part, first = self.part(block, block + 1), self.bounds[block]
        edges = slice(*self._first_edges[block : block + 2])
        ends = self.graph.source[edges] - first, self.graph.target[edges] - first
        weight = None if self.graph.weight is None else self.graph.weight[edges]
        graph = Graph(part.nodes, *ends, weight, self.graph.directed)
        changes = arcs(graph, self.changes.symmetrized)[1]
        return replace(part, graph=graph, seams=None, changes=changes)

    @cached_property
    def _first_edges(self) -> Ints:
        assert self.graph is not None
        return self.matrix_of(self.graph.source).searchsorted(np.arange(self.count + 1))

    def without(self, names: Iterable[Hashable]) -> "PreparedGraph":
        """The same graph without the arcs of the named nodes. All nodes keep their numbers."""
        if not (names := [name for name in names if isinstance(name, Hashable)]):
            return self
        out = np.resize(self.nodes.isin(names), self.omega.shape[0])
        kept = ~out[rows_of(self.omega)] & ~out[self.omega.indices]
        return replace(self, omega=keep_entries(self.omega, kept), excluded=out)


def prepare_graph(
    data: Any, weight: str | None, options: Options, loops: bool = False
) -> PreparedGraph:
    """One graph or one stack. A PyG batch counts as one graph with several components.

    An array's diagonal must be finite only if its `loops` are going to be used.
    """
    if is_pyg(data):
        return _from_graph(as_graph(data, weight), options)
    if is_collection(data):
        raise DecurveError(
            f"Expected one graph or one array (..., n, n), not a {type(data).__name__} that holds "
            "others. Only decurve.curvature and decurve.summarize take a list or dict of graphs."
        )
    if isinstance(data, Propagation):
        if data.index is None:
            return _from_stack(as_array(data.weights, loops), ["head"], data.nodes, weight, options)
        return _from_sparse_heads(data, weight, options)
    if isinstance(data, np.ndarray | list | tuple) or (is_tensor(data) and data.ndim > 2):
        data = as_array(data, loops)
        if data.ndim > 2:
            names = ["matrix"] if data.ndim == 3 else [f"axis_{i}" for i in range(data.ndim - 2)]
            return _from_stack(data, names, pd.RangeIndex(data.shape[-1]), weight, options)
    return _from_graph(as_graph(data, weight), options)


def from_union(union: GraphUnion, options: Options) -> PreparedGraph:
    """Graphs of any sizes as the blocks of one matrix."""
    return replace(_from_graph(union.graph, options), nodes=union.names, seams=union.bounds)


def one_graph(purpose: str, graph: Any, weight: str | None, options: Options) -> PreparedGraph:
    """`prepare_graph` for a function, named by `purpose`, that does not take stacks."""
    prepared = prepare_graph(graph, weight, options)
    if prepared.count > 1:
        raise DecurveError(f"{purpose} takes one graph, but this is a stack of {prepared.count}.")
    return prepared


def nothing_defined(prepared: PreparedGraph) -> Undefined:
    """The error for a request in which every pair lies across components."""
    omega = prepared.omega.tocoo()
    if not omega.nnz:
        left = "" if prepared.excluded is None else " that are not excluded"
        return Undefined(
            f"The graph has no edges between distinct nodes{left}, so it has no curvature."
        )
    if prepared.metric is not None:
        return Undefined(
            "No requested pair has a curvature: its two nodes are at distance 0, or one has a row "
            "of zeros."
        )
    if not prepared.directed:
        return Undefined("No requested pair has a curvature: no path joins its two nodes.")
    triangular = (omega.row > omega.col).all() or (omega.row < omega.col).all()
    example = "causal attention or any acyclic graph" if triangular else "an acyclic graph"
    return Undefined(
        "No requested pair has a curvature, because none is strongly connected: as in "
        f"{example}, there is no path both ways. Pass symmetrize=True (--symmetrize) to measure "
        "ω + ωᵀ."
    )


def _from_graph(graph: Graph, options: Options) -> PreparedGraph:
    strongest = options.lengths == "weights"  # of repeated lengths, the shortest stands
    omega, changes = arcs(_as_strengths(graph, options), options.symmetrize, strongest)
    directed = graph.directed and not options.symmetrize
    loops = _loops(graph) if changes.loops_dropped else np.zeros(graph.num_nodes)
    return PreparedGraph(omega, graph.nodes, directed, changes, graph, loops=loops)


def _loops(graph: Graph) -> Floats:
    loops = np.flatnonzero(graph.source == graph.target)
    if graph.weight is None:
        return np.minimum(np.bincount(graph.source[loops], minlength=graph.num_nodes), 1.0)
    return np.bincount(graph.source[loops], abs(graph.weight[loops]), graph.num_nodes).astype(float)


def _as_strengths(graph: Graph, options: Options) -> Graph:
    if (
        options.lengths == "weights"
        and not graph.provenance.weights_ignored
        and (pair := graph.provenance.stored_zero)
    ):
        raise _no_distance(pair, 0)
    if options.lengths != "weights" or graph.weight is None:
        return graph
    loop = graph.source == graph.target
    with np.errstate(divide="ignore", over="ignore"):
        strength = 1 / np.where(loop, 1, graph.weight)
    if len(short := np.flatnonzero(np.isinf(strength))):
        raise _no_distance(graph.ends(short[0]), graph.weight[short[0]])
    return replace(graph, weight=strength)


def _no_distance(ends: tuple[Hashable, ...], length: float) -> DecurveError:
    return DecurveError(
        f"Edge {ends} has length {length:g}, but distinct nodes must be some distance apart. Merge "
        "the two nodes, or remove the edge."
    )


def _from_stack(
    stack: NDArray[Any], names: list[str], nodes: pd.Index, weight: str | None, options: Options
) -> PreparedGraph:
    """A few matrices are converted at a time, because that takes many times their memory."""
    size, parts = stack.shape[-1], []
    matrices, step = stack.reshape(-1, size, size), max(1, _CELLS_AT_ONCE // size**2)
    if options.lengths == "weights" and weight is not None:
        for number, matrix in enumerate(matrices):
            if ends := stored_zero(matrix, int(np.count_nonzero(matrix))):
                with naming(f"Matrix {number}"):
                    raise _no_distance(tuple(nodes[ends].tolist()), 0)
    for first in range(0, len(matrices), step):
        rows = matrices[first : first + step].reshape(-1, size)
        x, y = rows.nonzero()
        axes = {"matrix": len(rows) // size}
        parts.append(
            _from_blocks(x, y + x // size * size, rows[x, y], nodes, axes, weight, options)
        )
    return replace(
        parts[0],
        omega=block_diagonal([part.omega for part in parts]),
        loops=np.concatenate([part.loops for part in parts if part.loops is not None]),
        changes=total_changes([part.changes for part in parts]),
        axes=dict(zip(names, stack.shape[:-2], strict=True)),
    )


def total_changes(changes: list[Changes]) -> Changes:
    """What was done to several inputs in all."""
    each = [asdict(one) for one in changes]
    return Changes(**{k: type(v)(sum(one[k] for one in each)) for k, v in each[0].items()})


def _from_sparse_heads(data: Propagation, weight: str | None, options: Options) -> PreparedGraph:
    assert data.index is not None
    x, y = (data.index[:, None] + data.num_nodes * np.arange(data.heads)[:, None]).reshape(2, -1)
    values, used = data.weights.ravel(), data.weights.ravel() != 0
    axes = {"head": data.heads}
    return _from_blocks(x[used], y[used], values[used], data.nodes, axes, weight, options)


def _from_blocks(
    x: NDArray[Any],
    y: NDArray[Any],
    values: NDArray[Any],
    nodes: pd.Index,
    axes: dict[str, int],
    weight: str | None,
    options: Options,
) -> PreparedGraph:
    everyone = pd.RangeIndex(len(nodes) * prod(axes.values()))
    union = as_graph(Graph(everyone, x, y, values.astype(np.float64), directed=True), weight)
    return replace(_from_graph(union, options), nodes=nodes, graph=None, axes=axes)
