"""The masses and lengths from which a page works out the transport plan of any pair.

The plans of all edges would take minutes to make and far more room than the graph itself.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Floats, Ints
from decurve.geometry.kinds import as_curc
from decurve.geometry.kinds.ollivier import with_loops
from decurve.geometry.options import Options
from decurve.geometry.prepared_graph import PreparedGraph
from decurve.geometry.transport.metric import arc_lengths
from decurve.geometry.walk import sparse_kernel
from decurve.graph.csr import ends_of, normalise_rows

_MOST_UNSHOWN_ARCS = 1_000_000
_HEAD_START = 2  # hops


@dataclass(frozen=True)
class TransportData:
    """Row x of `mass` is μ_x without the `idleness`, and distances are paths along `length`.

    No distance exceeds the `ceiling`.
    """

    mass: sparse.csr_array
    length: sparse.csr_array
    idleness: float
    ceiling: float | None

    @classmethod
    def of(
        cls, kind: str, prepared: PreparedGraph, options: Options, pairs: Ints
    ) -> "TransportData":
        """What the plans of these `pairs` (2, count) need, for a kind that moves mass."""
        if prepared.metric is None:
            omega, options = as_curc(kind, prepared.omega, options)
            mass, ceiling = sparse_kernel(omega), options.epsilon and 1 / options.epsilon
            return cls(mass, arc_lengths(omega, options), options.idleness, ceiling)
        mass = normalise_rows(with_loops(prepared))
        asked = sparse.csr_array((np.ones(pairs.shape[1], bool), pairs), shape=mass.shape)
        around = mass.astype(bool) + sparse.eye_array(mass.shape[0], dtype=bool)
        needed = (around.T @ (asked + asked.T) @ around).nonzero()
        distances = prepared.metric.distances()[0]
        # A sparse matrix cannot tell a distance of 0 from no arc.
        lengths = distances[needed].clip(1e-20 * distances.max())
        return cls(mass, sparse.csr_array((lengths, needed), mass.shape), options.idleness, None)

    def among(self, nodes: Ints) -> "TransportData":
        """The part that lies among these nodes, numbered in their order."""
        mass, length = (each[nodes][:, nodes] for each in (self.mass, self.length))
        return TransportData(mass, length, self.idleness, self.ceiling)

    def arrays(self, unit: float, directed: bool) -> dict[str, NDArray[Any]]:
        """Compressed rows that hold each link from both its ends, with lengths in this `unit`.

        A length of 0 stands for no arc, and `back` is the length of the arc the other way.
        """
        links = self.mass.astype(bool) + self.length.astype(bool)
        links = sparse.csr_array(links + links.T)
        x, y = ends_of(links)
        numbers = {"mass": self.mass[x, y], "length": self.length[x, y] / unit}
        if directed:
            numbers["back"] = self.length[y, x] / unit
        precision = np.float64 if links.nnz < 50_000 else np.float32
        with np.errstate(over="ignore"):
            numbers = {name: values.astype(precision) for name, values in numbers.items()}
        return {"start": links.indptr.astype(np.uint32), "node": y.astype(np.uint32), **numbers}


def with_surroundings(omega: sparse.csr_array, shown: Ints, listed: Ints) -> Ints:
    """The `shown` nodes, and then as many as fit of those nearest to them and to the `listed`."""

    def hops(sources: Ints) -> Floats:
        return np.asarray(csgraph.dijkstra(omega, False, sources, unweighted=True, min_only=True))

    rank = np.minimum(hops(listed), hops(shown) + _HEAD_START)
    rank[shown] = np.inf
    others = np.argsort(rank, kind="stable")[: np.isfinite(rank).sum()]
    fitting = np.diff(omega.indptr)[others].cumsum() <= _MOST_UNSHOWN_ARCS
    return np.concatenate([shown, others[fitting | (rank[others] == 0)]])
