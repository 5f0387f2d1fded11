"""A graph under edit, which measures again only the edges that an edit can change."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from decurve.arrays import Bools, Floats, Ints
from decurve.geometry.pairs import pair_keys
from decurve.kernels.cycles import adjacent

# Equal curvatures can differ in their last digits, and the seed, not rounding, breaks ties.
DECIMALS = 12


class Skeleton:
    """Which nodes are joined, whatever the direction or weight, in sorted CSR form.

    `measure(skeleton, x, y)` gives the curvature of edges. It must depend only on the cycles
    through an edge of at most `reach` + 3 edges, and on the degrees of its ends. Then editing
    (u, v) changes only the edges at u or v, and those from a neighbour of one of the two to within
    `reach` hops of the other. `keys` lists the edges x < y in order, as x · num_nodes + y.
    """

    def __init__(
        self,
        omega: sparse.csr_array,
        measure: Callable[["Skeleton", Ints, Ints], Floats],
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
        if len(stale := np.flatnonzero(np.isnan(self._values))):
            self._values[stale] = self._measure(self, *np.divmod(self.keys[stale], self.num_nodes))
        return self._values

    def least(self, count: int, rng: np.random.Generator) -> list[tuple[int, int]]:
        """The `count` edges of least curvature, least first."""
        return self._first(self.curvature(), np.inf, count, rng)

    def most(self, count: int, above: float, rng: np.random.Generator) -> list[tuple[int, int]]:
        """Up to `count` edges of greatest curvature, among those where it exceeds `above`."""
        return self._first(-self.curvature(), -above, count, rng)

    def matrix(self) -> sparse.csr_array:
        ones = np.ones(len(self.indices))
        return sparse.csr_array((ones, self.indices, self.indptr), shape=(self.num_nodes,) * 2)

    def neighbours(self, node: int) -> Ints:
        return self.indices[self.indptr[node] : self.indptr[node + 1]]

    def between(self, rows: Ints, columns: Ints) -> Bools:
        """Which of `rows` are joined to which of the sorted `columns`."""
        return adjacent(self.indptr, self.indices, rows, columns)

    def in_triangle(self, u: int, v: int) -> bool:
        return bool(self.between(np.array([u]), self.neighbours(v)).any())

    def add(self, u: int, v: int) -> None:
        edge, arcs = self._places(u, v)
        self.keys = np.insert(self.keys, edge, self._keys(u, v))
        self._values = np.insert(self._values, edge, np.nan)
        self.indices = np.insert(self.indices, arcs, [max(u, v), min(u, v)])
        self._edited(u, v, +1)

    def remove(self, u: int, v: int) -> None:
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
        self.indptr[u + 1 :] += change
        self.indptr[v + 1 :] += change
        for near, far in (u, v), (v, u):
            within_reach = np.zeros(self.num_nodes, np.bool_)
            within_reach[far] = True
            for _ in range(self._reach):
                within_reach[self._arcs_from(np.flatnonzero(within_reach))[1]] = True
            x, y = self._arcs_from(self.neighbours(near))
            stale = within_reach[y] | (y == near)
            self._values[self.keys.searchsorted(self._keys(x, y)[stale])] = np.nan

    def _arcs_from(self, nodes: Ints) -> tuple[Ints, Ints]:
        degrees = self.indptr[nodes + 1] - self.indptr[nodes]
        shifts = np.repeat(self.indptr[nodes + 1] - degrees.cumsum(), degrees)
        return np.repeat(nodes, degrees), self.indices[np.arange(len(shifts)) + shifts]

    def _first(
        self, score: Floats, below: float, count: int, rng: np.random.Generator
    ) -> list[tuple[int, int]]:
        if not (count := min(count, len(score))):
            return []
        score = score.round(DECIMALS)
        last = np.partition(score, count - 1)[count - 1]
        tied = rng.permutation(np.flatnonzero((score <= last) & (score < round(below, DECIMALS))))
        chosen = tied[np.argsort(score[tied], kind="stable")[:count]]
        return [divmod(key, self.num_nodes) for key in self.keys[chosen].tolist()]
