"""`Curvature`, the result for one graph or one stack, and its forms as table, matrix and graph."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.components import strong_components
from decurve.geometry.method_choice import Used
from decurve.geometry.pairs import choose_pairs, locate_pair
from decurve.geometry.prepared_graph import PreparedGraph
from decurve.graph import Changes, Graph, Propagation, picture
from decurve.graph.annotate import annotate, node_curvature
from decurve.graph.csr import has_unequal_weights
from decurve.graph.graph import pair_keys
from decurve.graph.propagation import readable_names

_MOST_ENTRIES = 1_000_000_000


class Described:
    """How a result shows itself in a terminal and in a notebook."""

    values: Floats

    @property
    def changes(self) -> Changes:
        raise NotImplementedError

    @property
    def undefined(self) -> int:
        """How many of the pairs have no curvature, such as those across components."""
        return int(np.isnan(self.values).sum())

    def to_frame(self) -> pd.DataFrame:
        raise NotImplementedError

    def _heading(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        text = self._heading() + (f", {self.undefined:,} undefined" if self.undefined else "")
        if len(known := self.values[~np.isnan(self.values)]):
            text += f"; mean {known.mean():.4g}, from {known.min():.4g} to {known.max():.4g}"
        return f"{text}; input: {self.changes})"

    def _repr_html_(self) -> str:
        table = self.to_frame().sort_values("curvature").to_html(max_rows=10, index=False)
        return f"<p>{escape(repr(self))}</p>{table}"


@dataclass(frozen=True, eq=False, repr=False)
class Curvature(Described):
    """What `decurve.curvature` gives for one graph or one stack of matrices.

    `result[x, y]` is the curvature of a pair, by the names of its nodes, and `to_frame()` is a
    table of all pairs. The arrays `values`, `source`, `target` and `matrix` hold that table's
    columns. A stack is an array (..., n, n) of several matrices.

    Attributes:
        kind: The kind of curvature, such as "curc".
        values: The curvature of each measured pair. It is NaN where the pair has none.
        methods: The exact methods that the call took for each step, such as
            {"distances": ("all_pairs",), "wasserstein": ("dense",)}. They bear on speed alone.

    Examples:
        >>> import decurve
        >>> decurve.curvature([[0, 1, 1], [1, 0, 1], [1, 1, 0]]).to_frame()
           source  target  curvature
        0       0       1        0.5
        1       0       2        0.5
        2       1       2        0.5
    """

    kind: str
    values: Floats
    _x: Ints
    _y: Ints
    _prepared: PreparedGraph
    _network: Any = None  # the caller's NetworkX graph, if that is what was measured
    methods: Used = field(default_factory=dict)

    @property
    def nodes(self) -> pd.Index:
        """The names of the nodes."""
        return self._prepared.nodes

    @property
    def source(self) -> Ints:
        """The position in `nodes` of each pair's first node."""
        return self._x % len(self.nodes)

    @property
    def target(self) -> Ints:
        """The position in `nodes` of each pair's second node."""
        return self._y % len(self.nodes)

    @property
    def matrix(self) -> Ints:
        """The number of each pair's matrix, in the order of `stack.reshape(-1, n, n)`."""
        return self._prepared.matrix_of(self._x)

    @property
    def ends(self) -> Ints:
        """Each pair's nodes (2, pairs), numbered through all the matrices of a stack."""
        return np.stack([self._x, self._y])

    @property
    def directed(self) -> bool:
        """If False, each value holds for both orders of its pair."""
        return self._prepared.directed

    @property
    def graph(self) -> Graph | None:
        """The graph as it was given; None for a stack."""
        return self._prepared.graph

    @property
    def omega(self) -> sparse.csr_array:
        """The strengths ω that were measured, with the matrices of a stack along the diagonal."""
        return self._prepared.omega

    @property
    def weighted(self) -> bool:
        """Whether the weights that were measured differ from one another."""
        return has_unequal_weights(self.omega)

    @property
    def changes(self) -> Changes:
        """What was done to the input: loops dropped, signs removed, edges merged."""
        return self._prepared.changes

    @cached_property
    def components(self) -> int:
        """The number of strongly connected components, over all matrices of a stack."""
        excluded = 0 if self._prepared.excluded is None else int(self._prepared.excluded.sum())
        return int(strong_components(self._prepared.omega).max()) + 1 - excluded

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, pair: tuple[Hashable, Hashable]) -> Any:
        """A float; for a stack, an array with one entry for each matrix."""
        x, y = locate_pair(self.nodes, pair)
        offsets = len(self.nodes) * np.arange(self._prepared.count)
        rows = self._rows(x + offsets, y + offsets)
        if (rows < 0).all():
            raise DecurveError(
                f"{pair!r} was not measured. To include pairs that are not edges, pass "
                "pairs='all' or a list of pairs."
            )
        values = self._values_at(rows).reshape(tuple(self._prepared.axes.values()))
        return values if values.ndim else float(values)

    __iter__ = None  # or Python would iterate by calling __getitem__(0)

    def to_frame(self) -> pd.DataFrame:
        """One row for each pair: its matrix in a stack, then source, target and curvature."""
        axes = self._prepared.axes
        places = np.unravel_index(self.matrix, tuple(axes.values())) if axes else ()
        ends = {"source": self.nodes[self.source], "target": self.nodes[self.target]}
        columns = {**dict(zip(axes, places, strict=True)), **ends, "curvature": self.values}
        return pd.DataFrame(columns)

    def to_matrix(self) -> Floats:
        """An array (..., n, n) like the input, with NaN at each pair that has no value."""
        size, count = len(self.nodes), self._prepared.count
        check_entries(count * size**2)
        rows = np.full((count * size, size), np.nan)
        rows[self._x, self.target] = self.values
        if not self.directed:
            rows[self._y, self.source] = self.values
        return rows.reshape(*self._prepared.axes.values(), size, size)

    def edge_values(self) -> Floats:
        """The curvature of each edge of `graph`, in its order; NaN where there is none."""
        graph = self._single()
        return self._values_at(self._rows(graph.source, graph.target))

    def node_curvature(self) -> Any:
        """The mean curvature of each node's edges.

        It is a Series for one graph. For a stack it is a DataFrame with a row for each matrix.
        """
        if self.graph is not None:
            return node_curvature(self.graph, self.edge_values())
        means = self.node_means().reshape(-1, len(self.nodes))
        return pd.DataFrame(means, as_index(self._prepared.places()), self.nodes)

    def node_means(self) -> Floats:
        """`node_curvature` as one array, matrix after matrix."""
        if self.graph is not None:
            return np.asarray(self.node_curvature())
        x, y = choose_pairs(self._prepared, "edges")
        edges = Graph(pd.RangeIndex(self._prepared.omega.shape[0]), x, y, None, self.directed)
        return np.asarray(node_curvature(edges, self._values_at(self._rows(x, y))))

    def _member(self, block: int) -> "Curvature":
        """The result for the graph at position `block`, where several were measured as one."""
        if self._prepared.seams is None:
            return self
        first, rows = self._prepared.seams[block], slice(*self._first_rows[block : block + 2])
        ends = self._x[rows] - first, self._y[rows] - first
        member = self._prepared.member(block)
        return Curvature(self.kind, self.values[rows], *ends, member, methods=self.methods)

    def to_networkx(self) -> Any:
        """A new NetworkX graph, with a "curvature" on its edges and nodes."""
        return annotate(self._single(), self.edge_values(), self._network)

    def to_propagation(self) -> Propagation:
        """The weights that were measured, without their loops, with a head for each matrix."""
        arcs, size = self._prepared.omega.tocoo(), len(self.nodes)
        pairs, column = np.unique(
            arcs.row % size * np.int64(size) + arcs.col % size, return_inverse=True
        )
        weights = np.zeros((self._prepared.count, len(pairs)))
        weights[arcs.row // size, column] = arcs.data
        names = None if isinstance(self.nodes, pd.RangeIndex) else tuple(map(str, self.nodes))
        layer = Propagation("", 0, size, weights, np.array(np.divmod(pairs, size)), names)
        is_dense = 2 * len(pairs) >= size * (size - 1)
        return replace(layer, weights=layer.to_dense(), index=None) if is_dense else layer

    def _repr_html_(self) -> str:
        """A stack, such as the heads of a layer, is shown as pictures above its table."""
        size, count = len(self.nodes), self._prepared.count
        if self.graph is not None or count * size**2 > 32 * picture.MOST_NODES**2:
            return super()._repr_html_()
        titles = [
            f"{'head' if 'head' in self._prepared.axes else 'matrix'} {k}" for k in range(count)
        ]
        matrices, labels = (
            self.to_matrix().reshape(count, size, size),
            readable_names(list(self.nodes), None),
        )
        return (
            picture.heat_maps("", list(matrices), titles, labels, is_curvature=True)
            + super()._repr_html_()
        )

    def _heading(self) -> str:
        return f"Curvature({self.kind!r}, {len(self):,} pairs"

    @cached_property
    def _first_rows(self) -> Ints:
        return self.matrix.searchsorted(np.arange(self._prepared.count + 1))

    def _single(self) -> Graph:
        if self.graph is None:
            raise DecurveError("This is the curvature of a stack. Measure one of its matrices.")
        return self.graph

    @cached_property
    def _sorted_keys(self) -> tuple[Ints, Ints]:
        keys = pair_keys(self._x, self._y, self._prepared.omega.shape[0], self.directed)
        return np.unique(keys, return_index=True)

    def _rows(self, x: Ints, y: Ints) -> Ints:
        """Where these pairs stand in `values`, or −1."""
        keys, rows = self._sorted_keys
        wanted = pair_keys(x, y, self._prepared.omega.shape[0], self.directed)
        if not len(keys):
            return np.full(len(x), -1)
        at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        return np.where(keys[at] == wanted, rows[at], -1)

    def _values_at(self, rows: Ints) -> Floats:
        values = np.full(len(rows), np.nan)
        values[rows >= 0] = self.values[rows[rows >= 0]]
        return values


def as_index(table: pd.DataFrame) -> pd.Index:
    """The rows of a table as an index, with a level for each column."""
    return table.set_index(list(table)).index


def check_entries(entries: int) -> None:
    """Refuse to make an array that would fill the memory."""
    if entries > _MOST_ENTRIES:
        raise DecurveError(f"This array would take {8e-9 * entries:,.0f} GB. Use to_frame().")
