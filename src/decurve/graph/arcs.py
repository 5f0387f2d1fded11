"""From edges as given to the positive, loop-free arcs that are measured."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from decurve.errors import DecurveError
from decurve.graph.graph import Graph


@dataclass(frozen=True)
class Changes:
    """What was done to an input before it was measured."""

    loops_dropped: int = 0
    zeros_dropped: int = 0
    signs_removed: int = 0
    edges_merged: int = 0
    symmetrized: bool = False

    def __str__(self) -> str:
        counts = {
            "self-loops dropped": self.loops_dropped,
            "zero weights dropped": self.zeros_dropped,
            "negative signs removed": self.signs_removed,
            "repeated edges merged": self.edges_merged,
        }
        parts = [f"{what}: {count:,}" for what, count in counts.items() if count]
        return "; ".join(parts + ["symmetrised"] * self.symmetrized) or "nothing changed"


def arcs(graph: Graph, symmetrize: bool = False) -> tuple[sparse.csr_array, Changes]:
    """The matrix ω (n, n), with sorted indices; an undirected edge is an arc each way.

    Loops and zeros go, signs go, and repeats add up (or count once, without weights).
    `symmetrize` gives ω + ωᵀ on a directed graph.
    """
    weight = np.ones(graph.num_edges) if graph.weight is None else graph.weight
    loop = graph.source == graph.target
    keep = ~loop & (weight != 0)
    x, y = graph.source[keep], graph.target[keep]
    if not graph.directed:
        x, y = np.minimum(x, y), np.maximum(x, y)
    omega = sparse.csr_array((np.abs(weight[keep]), (x, y)), shape=(graph.num_nodes,) * 2)
    changes = Changes(
        loops_dropped=int(loop.sum()),
        zeros_dropped=int((~loop & ~keep).sum()),
        signs_removed=int((weight[keep] < 0).sum()),
        edges_merged=len(x) - omega.nnz,
        symmetrized=symmetrize and graph.directed,
    )
    if graph.weight is None:
        omega.data[:] = 1.0
    if symmetrize or not graph.directed:
        omega = omega + omega.T
    if not np.isfinite(omega.data).all():
        raise DecurveError("The weights of repeated edges add up to infinity; scale them down.")
    omega.sort_indices()
    return omega, changes
