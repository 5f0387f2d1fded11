"""Optimal plans and their dual potentials."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.geometry.transport.problem import Problem
from decurve.kernels import wide
from decurve.kernels.simplex.dual import PATIENCE
from decurve.kernels.simplex.forest import Forest
from decurve.kernels.simplex.wasserstein import Measures, transport_costs
from decurve.kernels.threads import run_in_threads

_TINY = 1e-14


@dataclass(frozen=True)
class TransportPlan:
    """`mass[i]` goes from `source[i]` to `target[i]`, over `distance[i]`, or stays where it is.

    The potential is 0 at x. It is `potential` on the `nodes` that the solver visited, and
    `elsewhere` on the rest of the component.
    """

    source: Ints
    target: Ints
    mass: Floats
    distance: Floats
    separation: float  # d(x,y)
    nodes: Ints
    potential: Floats
    elsewhere: float
    dual_value: float  # Σ potential × (μ_y − μ_x), summed before rounding


def plans_of(problems: Iterable[Problem], count: int) -> list[TransportPlan | None]:
    """An optimal plan from μ_x to μ_y for so many pairs; None for those that no problem holds."""
    found: list[TransportPlan | None] = [None] * count
    for problem in problems:
        _solve(problem, found)
    return found


def _solve(problem: Problem, found: list[TransportPlan | None]) -> None:
    forest, costs = problem.new_forest(), np.empty(len(problem.x))
    given = problem.network, forest, problem.measures, problem.x, problem.y

    def work(start: int, stop: int, cancelled: Bools) -> None:
        for pair in range(start, stop):
            transport_costs(*given, np.array([pair, pair + 1]), costs, PATIENCE, cancelled)
            if cancelled[0]:
                return
            found[problem.asked[pair]] = _read_plan(problem, forest, pair)

    # One thread, as reading a plan is Python's work; but not this one, which must hear Ctrl-C.
    run_in_threads(lambda: work, np.ones(len(costs)), 1, "Plans")


def _read_plan(problem: Problem, forest: Forest, pair: int) -> TransportPlan:
    """The plan and the potential of the pair that the forest has just solved."""
    parts, x, one = problem.metric.parts, int(problem.x[pair]), int(wide.scale(problem.bits))
    unit = float(problem.metric.unit[parts.component[x]])
    touched = forest.order[1 : forest.touched[0]]
    height = dict(zip(touched.tolist(), wide.to_python(forest.potential[touched]), strict=True))
    supply, demand = (_measure(problem.measures, v, one) for v in (x, int(problem.y[pair])))
    parcels = np.array(list(_parcels(forest, supply, demand)), dtype=object)
    source, target = parcels[:, :2].T.astype(np.int64)
    mass = (parcels[:, 2] / one).astype(float)
    distance = np.array([(height[v] - height[u]) / one for u, v in parcels[:, :2]])
    # Masses that are equal but for rounding leave tiny moves, of no weight or cost.
    real = (mass > _TINY) | (mass * distance > _TINY * problem.distance[pair])
    nodes = touched[touched < len(parts.nodes)].tolist()
    dual = sum(height[v] * (demand[v] - supply[v]) for v in nodes)
    return TransportPlan(
        parts.nodes[source[real]],
        parts.nodes[target[real]],
        mass[real],
        distance[real] * unit,
        float(problem.distance[pair]) * unit,
        parts.nodes[nodes],
        np.array([(height[v] - height[x]) / one for v in nodes]) * unit,
        -height[x] / one * unit,
        dual / one**2 * unit,
    )


def _measure(measures: Measures, v: int, one: int) -> defaultdict[int, int]:
    row = slice(*measures.start[v : v + 2])
    masses = wide.to_python(measures.mass[row])
    elsewhere = zip(measures.node[row].tolist(), masses, strict=True)
    return defaultdict(int, elsewhere) | {v: one - sum(masses)}


def _parcels(
    forest: Forest, supply: defaultdict[int, int], demand: defaultdict[int, int]
) -> Iterator[tuple[int, int, int]]:
    """The source, target and mass of each move.

    From the leaves up, each node matches the supply and the demand that its subtree has left.
    """
    unsent: dict[int, list[list[int]]] = defaultdict(list)
    unmet: dict[int, list[list[int]]] = defaultdict(list)
    for v in forest.order[1 : forest.touched[0]][::-1].tolist():
        staying = min(supply[v], demand[v])
        if staying > 0:
            yield v, v, staying
        offers, needs = unsent.pop(v, []), unmet.pop(v, [])
        if surplus := supply[v] - demand[v]:
            (offers if surplus > 0 else needs).append([v, abs(surplus)])
        while offers and needs:
            mass = min(offers[-1][1], needs[-1][1])
            yield offers[-1][0], needs[-1][0], mass
            for waiting in (offers, needs):
                waiting[-1][1] -= mass
                if not waiting[-1][1]:
                    waiting.pop()
        unsent[int(forest.parent[v])] += offers
        unmet[int(forest.parent[v])] += needs
