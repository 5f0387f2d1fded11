"""What a rewiring changed: the curvature that its method looks at, and the spectral gap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import ArpackNoConvergence, eigsh

from decurve.arrays import Floats
from decurve.geometry.rewiring import Method
from decurve.geometry.rewiring.edits import Edits, edit_graph
from decurve.geometry.rewiring.skeleton import DECIMALS, Skeleton
from decurve.graph import Graph, arcs

_DENSE_UP_TO = 500
_LANCZOS_RESTARTS = 50


@dataclass(frozen=True, eq=False)
class State:
    """Measures of which nodes of a graph are joined, whatever the direction or weight."""

    curvature: Floats
    spectral_gap: float

    @classmethod
    def of(cls, graph: Graph, method: Method) -> "State":
        skeleton = Skeleton(arcs(graph)[0], method.measure, method.reach)
        return cls(skeleton.curvature().round(DECIMALS) + 0.0, spectral_gap(skeleton.matrix()))

    def summary(self) -> dict[str, float]:
        values = pd.Series(self.curvature)
        return {
            "edges": len(values),
            "least curvature": values.min(),
            "1% quantile": values.quantile(0.01),
            "mean curvature": values.mean(),
            "greatest curvature": values.max(),
            "negative share": (values < 0).mean(),
            "spectral gap": self.spectral_gap,
        }


def effect(edits: Edits, method: Method) -> dict[str, State]:
    """The graph "before" and "after" the edits."""
    return {"before": State.of(edits.graph, method), "after": State.of(edit_graph(edits), method)}


def spectral_gap(adjacency: sparse.csr_array) -> float:
    """The second least eigenvalue of the normalised Laplacian of the largest component."""
    label = connected_components(adjacency, directed=False)[1]
    nodes = np.flatnonzero(label == np.bincount(label).argmax())
    if len(nodes) < 2:
        return np.nan
    laplacian = sparse.csgraph.laplacian(adjacency[nodes][:, nodes], normed=True).tocsr()
    if len(nodes) <= _DENSE_UP_TO:
        return float(linalg.eigvalsh(laplacian.toarray())[1])
    settings = {"k": 2, "v0": np.random.default_rng(0).random(len(nodes)), "tol": 1e-9}
    try:
        shifted = laplacian + sparse.eye_array(len(nodes))
        found = eigsh(shifted, which="SA", ncv=40, maxiter=_LANCZOS_RESTARTS, **settings)[0] - 1
    except ArpackNoConvergence:
        # Long, thin graphs defeat the plain iteration, and are those that factorise cheaply.
        found = eigsh(laplacian.tocsc(), sigma=-1e-10, **settings)[0]
    return float(found.max())
