"""Stochastic discrete Ricci flow (Topping et al. 2022, Algorithm 1)."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.checks import check_amount, check_count
from decurve.geometry.kinds.forman import balanced_edges
from decurve.geometry.rewiring.editable_graph import EditableGraph
from decurve.kernels.cycles import balanced_gains


@dataclass(frozen=True)
class Sdrf:
    """The stochastic discrete Ricci flow of Topping et al. (2022), on balanced Forman curvature.

    Each iteration adds one edge beside the least curved edge, and may remove the most curved one.

    Args:
        iterations: How many edges to add at most.
        tau: A new edge is drawn with probability proportional to exp(tau · its gain in curvature).
        remove_above: The most curved edge is removed if its curvature exceeds this; None keeps it.
    """

    iterations: int = 10
    tau: float = 50.0
    remove_above: float | None = 0.5

    kind: ClassVar[str] = "balanced_forman"
    reach: ClassVar[int] = 1

    def __post_init__(self) -> None:
        check_count("iterations", self.iterations)
        check_amount("tau", self.tau)
        if self.remove_above is not None:
            check_amount("remove_above", self.remove_above)

    def only_adding(self) -> "Sdrf":
        return replace(self, remove_above=None)

    @staticmethod
    def measure(graph: EditableGraph, x: Ints, y: Ints) -> Floats:
        return balanced_edges(graph.indptr, graph.indices, x, y)

    def step(self, graphs: list[EditableGraph], generators: list[np.random.Generator]) -> None:
        """One iteration on each graph, with its own generator."""
        EditableGraph.measure_together(graphs)
        going = [pair for pair in zip(graphs, generators, strict=True) if self._add(*pair)]
        if self.remove_above is not None:
            EditableGraph.measure_together(graphs)
            for graph, rng in going:
                # A bridge never has positive curvature, so the graph cannot come apart.
                for x, y in graph.most(1, self.remove_above, rng):
                    graph.remove(x, y)

    def _add(self, graph: EditableGraph, rng: np.random.Generator) -> bool:
        """Add an edge beside the least curved one. False if there is no room for any."""
        for x, y in graph.least(1, rng):
            near_x, near_y, gain = gains(graph, x, y)
            if not len(candidates := np.flatnonzero(~np.isnan(gain))):
                return False
            # The greatest of these is a draw from the softmax.
            luck = self.tau * gain.flat[candidates] + rng.gumbel(size=len(candidates))
            row, column = divmod(candidates[luck.argmax()], len(near_y))
            graph.add(near_x[row], near_y[column])
        return True


def gains(graph: EditableGraph, x: int, y: int) -> tuple[Ints, Ints, Floats]:
    """The nodes within a hop of x, those within a hop of y, and how much an edge between each two
    would raise the curvature of (x, y). That is NaN where they are joined already, or the same.
    """
    near_x, near_y = (np.sort(np.append(graph.neighbours(v), v)) for v in (x, y))
    return near_x, near_y, balanced_gains(near_x, near_y, graph.between(near_x, near_y), x, y)
