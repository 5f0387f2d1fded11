"""`decurve.explain`: the transport plan behind one curvature, and the potential that proves it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from decurve.checks import check_choice, check_count
from decurve.errors import DecurveError
from decurve.geometry.components import strong_components
from decurve.geometry.kinds import as_curc
from decurve.geometry.kinds.ollivier import ollivier_problems
from decurve.geometry.options import Options
from decurve.geometry.pairs import choose_pairs
from decurve.geometry.prepared_graph import PreparedGraph, nothing_defined
from decurve.geometry.request import Request
from decurve.geometry.signs import round_tiny_to_zero
from decurve.geometry.transport import weighted_problems
from decurve.geometry.transport.plans import plans_of


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What `decurve.explain` gives: a cheapest plan for one pair, and the proof that it is one.

    The plan moves μ_x to μ_y, so W₁ is at most its `cost`. The potential shows that W₁ is at least
    `dual_value`. The two are equal (the Kantorovich-Rubinstein duality, Theorem 3.4).

    Attributes:
        x: The node whose neighbours give the mass.
        y: The node whose neighbours receive it.
        distance: The distance d(x,y).
        plan: A table of the moves, the costliest first: source, target, mass, distance and cost.
        potential: A number f for each node of the component, with f(v) − f(u) ≤ d(u,v).
        dual_value: The sum Σ f (μ_y − μ_x).

    Examples:
        >>> proof = explain([[0, 1, 1], [1, 0, 1], [1, 1, 0]], 0, 1)
        >>> proof.cost, proof.dual_value
        (0.5, 0.5)
    """

    x: Hashable
    y: Hashable
    distance: float
    plan: pd.DataFrame
    potential: pd.Series
    dual_value: float

    @property
    def cost(self) -> float:
        return float(self.plan["cost"].sum())

    @property
    def curvature(self) -> float:
        return float(round_tiny_to_zero(1 - self.cost / self.distance))

    def __repr__(self) -> str:
        return (
            f"κ({self.x!r}, {self.y!r}) = 1 − {self.cost:.6g} / {self.distance:.6g} "
            f"= {self.curvature:.6g}, by a plan of {len(self.plan):,} moves"
        )

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>{self.plan.to_html(max_rows=10, index=False)}"


def explain(
    graph: Any,
    x: Hashable,
    y: Hashable,
    idleness: float = 0.0,
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    epsilon: float | None = None,
    symmetrize: bool = False,
    *,
    kind: str = "curc",
    metric: Any = None,
    exclude: Iterable[Hashable] = (),
    head: int | None = None,
) -> Explanation:
    """Show why a pair has its curvature: the cheapest way to carry x's neighbours onto y's.

        κ(x,y) = 1 − cost / d(x,y)

    The plan says how much mass goes from each neighbour of x to each neighbour of y. It comes with
    a potential, a number at each node that proves that no other plan costs less.

    Args:
        graph: One graph, in any form that `curvature` takes.
        x: The node whose neighbours give the mass.
        y: The node whose neighbours receive it.
        idleness: As in `curvature`.
        weight: As in `curvature`.
        lengths: As in `curvature`.
        epsilon: As in `curvature`.
        symmetrize: As in `curvature`.
        kind: "curc", "bottleneck" or "ollivier". For "bottleneck", distances are in hops.
        metric: As in `curvature`.
        exclude: As in `curvature`.
        head: Which head of a `Propagation`, or which matrix of a stack, to explain.

    Returns:
        The plan, its cost, and the potential.

    Examples:
        >>> explain([[0, 1, 1], [1, 0, 1], [1, 1, 0]], 0, 1)
        κ(0, 1) = 1 − 0.5 / 1 = 0.5, by a plan of 2 moves
    """
    check_choice("kind with a transport plan", kind, ("curc", "bottleneck", "ollivier"))
    options = Options(idleness, lengths, epsilon, symmetrize)
    request = Request(kind, [(x, y)], weight, options, metric, exclude)
    prepared = _one_head(request.prepare(graph), head)
    request.check_exclude([prepared])
    ends = choose_pairs(prepared, request.pairs)
    if kind == "ollivier":
        (plan,) = plans_of(ollivier_problems(prepared, *ends, options), 1)
        component_of = np.zeros(len(prepared.nodes), np.int64)
    else:
        omega, options = as_curc(kind, prepared.omega, options)
        # A table would allow a narrower arithmetic, in which the shortest moves lose their digits.
        (plan,) = plans_of(weighted_problems(omega, *ends, options, tabulated=False), 1)
        component_of = strong_components(prepared.omega)
    if plan is None:
        raise nothing_defined(prepared)
    moves = pd.DataFrame(
        {
            "source": prepared.nodes[plan.source],
            "target": prepared.nodes[plan.target],
            "mass": plan.mass,
            "distance": plan.distance,
            "cost": plan.mass * plan.distance,
        }
    ).sort_values(["cost", "mass"], ascending=False, ignore_index=True)
    heights = np.full(len(prepared.nodes), plan.elsewhere)
    heights[plan.nodes] = plan.potential
    potential = pd.Series(heights, prepared.nodes, name="potential")[
        component_of == component_of[ends[0][0]]
    ]
    return Explanation(x, y, plan.separation, moves, potential, plan.dual_value)


def _one_head(prepared: PreparedGraph, head: int | None) -> PreparedGraph:
    if head is None and prepared.count == 1:
        return prepared
    if head is None or check_count("head", head) >= prepared.count:
        raise DecurveError(
            f"explain takes one graph, but this is a stack of {prepared.count}. Choose one with "
            f"head=, from 0 to {prepared.count - 1}."
        )
    return prepared.part(head, head + 1)
