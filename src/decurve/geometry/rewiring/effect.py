"""What a rewiring changed: the curvature that its method looks at, and the spectral gap."""

from dataclasses import dataclass

import pandas as pd

from decurve.arrays import Floats
from decurve.geometry.rewiring import Method
from decurve.geometry.rewiring.editable_graph import DECIMALS, EditableGraph
from decurve.geometry.rewiring.edits import Edits, edit_graph
from decurve.geometry.signs import is_negative
from decurve.geometry.walk.spectrum import spectral_gap
from decurve.graph import Graph
from decurve.graph.arcs import arcs


@dataclass(frozen=True, eq=False)
class State:
    """Measures of which nodes of a graph are joined, whatever the direction or weight."""

    curvature: Floats
    spectral_gap: float

    @classmethod
    def of(cls, graph: Graph, method: Method) -> "State":
        editable = EditableGraph(arcs(graph)[0], method.measure, method.reach)
        (gap,) = spectral_gap(editable.matrix())
        return cls(editable.curvature().round(DECIMALS) + 0.0, float(gap))

    def summary(self) -> dict[str, float]:
        values = pd.Series(self.curvature)
        return {
            "edges": len(values),
            "least curvature": values.min(),
            "1% quantile": values.quantile(0.01),
            "mean curvature": values.mean(),
            "greatest curvature": values.max(),
            "negative share": is_negative(values).mean(),
            "spectral gap": self.spectral_gap,
        }


def effect(edits: Edits, method: Method) -> dict[str, State]:
    """The graph "before" and "after" the edits."""
    return {"before": State.of(edits.graph, method), "after": State.of(edit_graph(edits), method)}
