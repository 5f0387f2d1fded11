"""Batch Ollivier-Ricci flow (Nguyen et al. 2023, Algorithm 1)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import ClassVar

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.checks import check_count
from decurve.geometry.kinds.curc import curc
from decurve.geometry.options import Options
from decurve.geometry.rewiring.editable_graph import DECIMALS, EditableGraph
from decurve.geometry.transport import problems
from decurve.geometry.transport.plans import TransportPlan, plans_of


@dataclass(frozen=True)
class Borf:
    """The batch Ollivier-Ricci flow of Nguyen et al. (2023).

    Each iteration measures Ollivier's curvature, and then edits a batch of edges.

    Args:
        iterations: How many batches to edit.
        add: For so many of the least curved edges, the ends of the costliest move in the optimal
            plan are joined.
        remove: So many of the most curved edges are removed, where their curvature is positive.
    """

    iterations: int = 3
    add: int = 4
    remove: int = 2

    kind: ClassVar[str] = "curc"
    reach: ClassVar[int] = 2

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_count(name, value)

    def only_adding(self) -> "Borf":
        return replace(self, remove=0)

    @staticmethod
    def measure(graph: EditableGraph, x: Ints, y: Ints) -> Floats:
        return curc(graph.matrix(), x, y, Options())

    def step(self, graphs: list[EditableGraph], generators: list[np.random.Generator]) -> None:
        """One iteration on each graph, with its own generator."""
        EditableGraph.measure_together(graphs)
        pairs = list(zip(graphs, generators, strict=True))
        surpluses = [graph.most(self.remove, 0.0, rng) for graph, rng in pairs]
        plans = _plans(graphs, [graph.least(self.add, rng) for graph, rng in pairs])
        for (graph, rng), surplus, (first, mine) in zip(pairs, surpluses, plans, strict=True):
            if not (shortcuts := _shortcuts(mine, first, rng)) and self.add:
                continue
            for p, q in shortcuts:
                graph.add(p, q)
            for x, y in surplus:
                # Others of the batch may have taken the way round.
                if graph.in_triangle(x, y):
                    graph.remove(x, y)


def _plans(
    graphs: list[EditableGraph], edges: list[list[tuple[int, int]]]
) -> Iterator[tuple[int, list[TransportPlan]]]:
    """For each graph, the number of its first node among all, and the plans of its `edges`."""
    whole, firsts = EditableGraph.side_by_side(graphs)
    ends = np.array([edge for mine in edges for edge in mine], np.int64).reshape(-1, 2)
    x, y = ends.T + firsts[:-1].repeat([len(mine) for mine in edges])
    plans = iter(plans_of(problems(whole.matrix(), x, y, Options()), len(x)))
    for first, mine in zip(firsts.tolist(), edges, strict=False):
        yield first, [plan for plan in islice(plans, len(mine)) if plan]


def _shortcuts(
    plans: list[TransportPlan], first: int, rng: np.random.Generator
) -> set[tuple[int, int]]:
    """For each plan, the unjoined pair (p, q) with the greatest d(p,q) π(p,q) that is left."""
    chosen: set[tuple[int, int]] = set()
    for plan in plans:
        moves = rng.permutation(np.flatnonzero(plan.distance > 1.5))
        costs = (plan.mass * plan.distance)[moves].round(DECIMALS)
        for move in moves[np.argsort(-costs, kind="stable")]:
            p, q = sorted((int(plan.source[move]) - first, int(plan.target[move]) - first))
            if (p, q) not in chosen:
                chosen.add((p, q))
                break
    return chosen
