"""A graph under edit, which measures again only the edges that an edit can change."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from decurve.arrays import Bools, Floats, Ints
from decurve.graph.graph import pair_keys
from decurve.kernels.cycles import adjacent

# Equal curvatures can differ in their last digits, and the seed, not rounding, breaks ties.
DECIMALS = 12
_ALWAYS_MEASURED_UP_TO = 100  # edges; to measure so few again is quicker than to find which changed


class EditableGraph:
    """Which nodes are joined, whatever the direction or weight, in sorted CSR form.

    `measure(editable, x, y)` gives the curvature of edges. It must depend only on the cycles
    through an edge of at most `reach` + 3 edges, and on the degrees of its ends. Then editing
    (u, v) changes only the edges at u or v, and those from a neighbour of one of the two to within
    `reach` hops of the other. `keys` lists the edges x < y in order, as x · num_nodes + y.
    """

    def __init__(
        self,
        omega: sparse.csr_array,
        measure: Callable[["EditableGraph", Ints, Ints], Floats],
        reach: int,
    ) -> None:
        joined = sparse.csr_array(omega + omega.T).sorted_indices()
        self.indptr: Ints = joined.indptr.astype(np.int64)
        self.indices: Ints = joined.indices.astype(np.int64)
        self.num_nodes = len(self.indptr) - 1
        self._measure, self._reach = measure, reach
        x = np.repeat(np.arange(self.num_nodes), np.diff(self.indptr))
        self.keys: Ints = self._keys(x, self.indices)[x < self.indices]
        self._values = np.full(len(self.keys), np.nan)

    def curvature(self) -> Floats:
        """The curvature of every edge, in the order of `keys`."""
        if np.isnan(self._values).any():
            self.measure_together([self])
        return self._values

    @staticmethod
    def side_by_side(graphs: Sequence["EditableGraph"]) -> tuple["EditableGraph", Ints]:
        """Several graphs as one, to be read but not edited; and the first node of each."""
        firsts = np.cumsum([0, *(graph.num_nodes for graph in graphs)])
        if len(graphs) == 1:
            return graphs[0], firsts
        whole, arcs = copy(graphs[0]), [len(graph.indices) for graph in graphs]
        starts = np.concatenate([graph.indptr[:-1] for graph in graphs])
        starts += np.repeat(np.cumsum(arcs) - arcs, np.diff(firsts))
        whole.indptr, whole.num_nodes = np.append(starts, sum(arcs)), firsts[-1]
        whole.indices = np.concatenate([graph.indices for graph in graphs])
        whole.indices += np.repeat(firsts[:-1], arcs)
        return whole, firsts

    @staticmethod
    def measure_together(graphs: Sequence["EditableGraph"]) -> None:
        """Bring the curvature of many graphs up to date in one call."""
        stale = [np.flatnonzero(np.isnan(graph._values)) for graph in graphs]
        if not sum(counts := [len(edges) for edges in stale]):
            return
        whole, firsts = EditableGraph.side_by_side(graphs)
        keys = np.concatenate([g.keys[edges] for g, edges in zip(graphs, stale, strict=True)])
        x, y = np.divmod(keys, np.diff(firsts).repeat(counts)) + firsts[:-1].repeat(counts)
        values = np.split(whole._measure(whole, x, y), np.cumsum(counts))
        for graph, edges, found in zip(graphs, stale, values, strict=False):
            graph._values[edges] = found

    def least(self, count: int, rng: np.random.Generator) -> list[tuple[int, int]]:
        """The `count` edges of least curvature, least first."""
        return self._first(self.curvature(), np.inf, count, rng)

    def most(self, count: int, above: float, rng: np.random.Generator) -> list[tuple[int, int]]:
        """Up to `count` edges of greatest curvature, among those where it exceeds `above`."""
        return self._first(-self.curvature(), -above, count, rng)

    def matrix(self) -> sparse.csr_array:
        """The adjacency matrix."""
        ones = np.ones(len(self.indices))
        return sparse.csr_array((ones, self.indices, self.indptr), shape=(self.num_nodes,) * 2)

    def neighbours(self, node: int) -> Ints:
        return self.indices[self.indptr[node] : self.indptr[node + 1]]

    def between(self, rows: Ints, columns: Ints) -> Bools:
        """Which of `rows` are joined to which of the sorted `columns`."""
        return adjacent(self.indptr, self.indices, rows, columns)

    def in_triangle(self, u: int, v: int) -> bool:
        """Whether u and v have a common neighbour."""
        return bool(self.between(np.array([u]), self.neighbours(v)).any())

    def add(self, u: int, v: int) -> None:
        """Join u and v."""
        edge, arcs = self._places(u, v)
        self.keys = _inserted(self.keys, edge, self._keys(u, v))
        self._values = _inserted(self._values, edge, np.nan)
        self.indices = _inserted(_inserted(self.indices, arcs[1], min(u, v)), arcs[0], max(u, v))
        self._edited(u, v, +1)

    def remove(self, u: int, v: int) -> None:
        """Part u and v."""
        edge, arcs = self._places(u, v)
        self.keys = np.delete(self.keys, edge)
        self._values = np.delete(self._values, edge)
        self.indices = np.delete(self.indices, arcs)
        self._edited(u, v, -1)

    def _keys(self, x: Any, y: Any) -> Ints:
        return pair_keys(x, y, self.num_nodes, directed=False)

    def _places(self, u: int, v: int) -> tuple[int, list[int]]:
        """Where an edge belongs in `keys`, and its two arcs in `indices`."""
        ends = sorted([(u, v), (v, u)])
        arcs = [int(self.indptr[x] + self.neighbours(x).searchsorted(y)) for x, y in ends]
        return int(self.keys.searchsorted(self._keys(u, v))), arcs

    def _edited(self, u: int, v: int, change: int) -> None:
        """Move the row starts, and forget the curvatures that editing (u, v) can have changed."""
        self.indptr[u + 1 :] += change
        self.indptr[v + 1 :] += change
        if len(self.keys) <= _ALWAYS_MEASURED_UP_TO:
            self._values[:] = np.nan
            return
        for near, far in (u, v), (v, u):
            within_reach = np.zeros(self.num_nodes, np.bool_)
            within_reach[far] = True
            for _ in range(self._reach):
                within_reach[self._arcs_from(np.flatnonzero(within_reach))[1]] = True
            x, y = self._arcs_from(self.neighbours(near))
            stale = within_reach[y] | (y == near)
            self._values[self.keys.searchsorted(self._keys(x, y)[stale])] = np.nan

    def _arcs_from(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The source and the target of every arc out of these nodes."""
        degrees = self.indptr[nodes + 1] - self.indptr[nodes]
        shifts = np.repeat(self.indptr[nodes + 1] - degrees.cumsum(), degrees)
        return np.repeat(nodes, degrees), self.indices[np.arange(len(shifts)) + shifts]

    def _first(
        self, score: Floats, below: float, count: int, rng: np.random.Generator
    ) -> list[tuple[int, int]]:
        """The edges of least score, among those `below` a limit. Ties are broken at random."""
        if not (count := min(count, len(score))):
            return []
        score = score.round(DECIMALS)
        last = np.partition(score, count - 1)[count - 1]
        tied = rng.permutation(np.flatnonzero((score <= last) & (score < round(below, DECIMALS))))
        chosen = tied[np.argsort(score[tied], kind="stable")[:count]]
        return [divmod(key, self.num_nodes) for key in self.keys[chosen].tolist()]


def _inserted(array: NDArray[Any], at: int, value: Any) -> NDArray[Any]:
    """`np.insert` for one value, without its cost of many microseconds a call."""
    return np.concatenate([array[:at], [value], array[at:]])
