"""Bottlenecks: the isoperimetric constant of a set of nodes, and its bound from curvature.

The graph and the options are those of `decurve.curvature`, and arrays follow the order of its
nodes. Each strongly connected component is a graph of its own.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Ints
from decurve.checks import check_amount
from decurve.errors import DecurveError
from decurve.geometry.bottlenecks.ratio_cut import least_ratio
from decurve.geometry.components import strong_components
from decurve.geometry.kinds.curc import curc, lly
from decurve.geometry.options import Options
from decurve.geometry.prepared_graph import PreparedGraph, one_graph
from decurve.geometry.transport.metric import arc_lengths
from decurve.geometry.walk import sparse_kernel, stationary_measure
from decurve.graph.csr import rows_of, with_data
from decurve.graph.graph import position

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Bottleneck:
    """What `dirichlet_constant` gives: the set of nodes that a random walk is slowest to leave.

    Attributes:
        constant: The chance m(∂Ω)/m(Ω) that the walk leaves the set in one step.
        nodes: The set Ω. Where several sets have that chance, it is the largest.
    """

    constant: float
    nodes: frozenset[Hashable]


@dataclass(frozen=True)
class IsoperimetricBound:
    """What `isoperimetric_bound` gives: both sides of I(E_R(x)) ≥ (KR + Λ)/D (Theorem 3.11).

    Attributes:
        least_curvature: K, the least curvature from x to another node.
        radius: R, as it was given.
        mean_curvature: Λ, the asymptotic mean curvature at x.
        inradius: D, the greatest distance from x.
        far: E_R(x), the nodes that are at least R from x.
        bottleneck: The narrowest bottleneck among them, whose constant is the left side.
    """

    least_curvature: float
    radius: float
    mean_curvature: float
    inradius: float
    far: frozenset[Hashable]
    bottleneck: Bottleneck

    @property
    def bound(self) -> float:
        """The right side, (KR + Λ)/D."""
        return (self.least_curvature * self.radius + self.mean_curvature) / self.inradius

    @property
    def vacuous(self) -> bool:
        """Whether the bound says nothing, as it does unless KR + Λ > 0."""
        return self.bound <= _ROUNDING

    def __str__(self) -> str:
        verdict = (
            "Theorem 3.11 is vacuous here, because KR + Λ is not positive"
            if self.vacuous
            else f"Theorem 3.11 bounds it below by {self.bound:.4g}"
        )
        return (
            f"The {len(self.far):,} nodes at distance {self.radius:g} or more have isoperimetric "
            f"constant {self.bottleneck.constant:.4g}, attained by {len(self.bottleneck.nodes):,} "
            f"of them. {verdict} (K = {self.least_curvature:.4g}, Λ = {self.mean_curvature:.4g}, "
            f"D = {self.inradius:.4g})."
        )


def boundary_measure(
    graph: Any,
    nodes: Iterable[Hashable],
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    symmetrize: bool = False,
) -> float:
    """The share of the walk's steps that leave a set of nodes Ω (Definition 3.9).

        m(∂Ω) = Σ_{y∈Ω} Σ_{z∉Ω} m(y) μ(y,z)

    Args:
        graph: One graph, in any form that `decurve.curvature` takes.
        nodes: The set Ω, within one strongly connected component.
        weight: The attribute or column that holds the weights; None ignores them.
        lengths: How weights become lengths, as in `decurve.curvature`.
        symmetrize: Use ω + ωᵀ in place of the weights ω.

    Returns:
        A number from 0 to ½.

    Examples:
        One of the four arcs of this path leaves its first node.

        >>> boundary_measure([[0, 1, 0], [1, 0, 1], [0, 1, 0]], [0])
        0.25
    """
    options = Options(lengths=lengths, symmetrize=symmetrize)
    prepared = one_graph("boundary_measure", graph, weight, options)
    inside = _members(prepared, nodes)
    leaving = _edge_measure(prepared.omega)[inside]
    return float(leaving.data[~np.isin(leaving.indices, inside)].sum())


def dirichlet_constant(
    graph: Any,
    nodes: Iterable[Hashable],
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    symmetrize: bool = False,
) -> Bottleneck:
    """The narrowest bottleneck among some nodes: the subset that the walk is slowest to leave.

        I = min m(∂Ω) / m(Ω), over the non-empty subsets Ω of `nodes` (Definition 3.10)

    It is found exactly, by repeated minimum cuts.

    Args:
        graph: One graph, in any form that `decurve.curvature` takes.
        nodes: The nodes to choose from, within one strongly connected component.
        weight: The attribute or column that holds the weights; None ignores them.
        lengths: How weights become lengths, as in `decurve.curvature`.
        symmetrize: Use ω + ωᵀ in place of the weights ω.

    Returns:
        The `constant` I, and the `nodes` of the largest subset that attains it.

    Examples:
        >>> import networkx as nx
        >>> dirichlet_constant(nx.barbell_graph(4, 0), range(6)).nodes
        frozenset({0, 1, 2, 3})
    """
    options = Options(lengths=lengths, symmetrize=symmetrize)
    prepared = one_graph("dirichlet_constant", graph, weight, options)
    return _bottleneck(prepared, _members(prepared, nodes))


def isoperimetric_bound(
    graph: Any,
    x: Hashable,
    radius: float,
    kind: str = "curc",
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    epsilon: float | None = None,
    symmetrize: bool = False,
) -> IsoperimetricBound:
    """How narrow a bottleneck far from x can be, given the curvature from x (Theorem 3.11).

        I(E_R(x)) ≥ (KR + Λ) / D

    E_R(x) holds the nodes at least R from x, and I is their `dirichlet_constant`. K is the least
    curvature from x to another node, Λ is the `asymptotic_mean_curvature` at x, and D is the
    greatest distance from x.

    Args:
        graph: One graph, in any form that `decurve.curvature` takes.
        x: The node from which distances are taken.
        radius: The distance R.
        kind: "curc", or "lly" to take K from the idle limit, whose bound is never weaker.
        weight: The attribute or column that holds the weights; None ignores them.
        lengths: How weights become lengths, as in `decurve.curvature`.
        epsilon: If given, no distance exceeds 1/ε.
        symmetrize: Use ω + ωᵀ in place of the weights ω.

    Returns:
        The `bound`, its terms, and the true `bottleneck`. Printing it gives them in a sentence.

    Examples:
        >>> import networkx as nx
        >>> found = isoperimetric_bound(nx.cycle_graph(4), 0, radius=2, kind="lly")
        >>> round(found.bound, 9), found.bottleneck.constant
        (0.5, 1.0)
    """
    if kind not in ("curc", "lly"):
        raise DecurveError(f"Theorem 3.11 takes its K from 'curc' or 'lly', not from {kind!r}.")
    check_amount("radius", radius)
    options = Options(lengths=lengths, epsilon=epsilon, symmetrize=symmetrize)
    prepared = one_graph("isoperimetric_bound", graph, weight, options)
    omega, centre = prepared.omega, _members(prepared, [x])[0]
    component_of = strong_components(omega)
    others = np.setdiff1d(np.flatnonzero(component_of == component_of[centre]), centre)
    rho = csgraph.dijkstra(arc_lengths(omega, options), indices=centre)
    rho = np.minimum(rho, 1 / epsilon if epsilon else np.inf)
    inradius = float(rho[others].max())
    far = others[rho[others] >= radius * (1 - _ROUNDING)]
    if not radius or not len(far):
        raise DecurveError(
            f"radius must be above 0 and at most {inradius:g}, the greatest distance from {x!r}."
        )
    kappa = (curc if kind == "curc" else lly)(omega, np.full(len(others), centre), others, options)
    step = sparse_kernel(omega)[[centre]]
    return IsoperimetricBound(
        least_curvature=float(kappa.min()),
        radius=float(radius),
        mean_curvature=-float(step.data @ rho[step.indices]),
        inradius=inradius,
        far=frozenset(prepared.nodes[far].tolist()),
        bottleneck=_bottleneck(prepared, far),
    )


def _edge_measure(omega: sparse.csr_array) -> sparse.csr_array:
    """m_yz = m(y) μ(y,z), which is symmetric; the mean with its transpose keeps it so in floats."""
    mu = sparse_kernel(omega)
    half = with_data(mu, stationary_measure(omega)[rows_of(mu)] * mu.data / 2)
    return half + half.T


def _bottleneck(prepared: PreparedGraph, nodes: Ints) -> Bottleneck:
    flow = _edge_measure(prepared.omega)
    if (flow.sum(axis=1)[nodes] < np.finfo(float).tiny).any():
        raise DecurveError("The Perron measure of some of these nodes is too small for a float.")
    constant, inside = least_ratio(flow, nodes)
    return Bottleneck(constant, frozenset(prepared.nodes[inside].tolist()))


def _members(prepared: PreparedGraph, nodes: Iterable[Hashable]) -> Ints:
    if isinstance(nodes, str) or not isinstance(nodes, Iterable):
        raise DecurveError(f"nodes must be a collection of nodes, such as [{nodes!r}].")
    members = np.unique([position(prepared.nodes, node) for node in nodes])
    if not len(members):
        raise DecurveError("The set of nodes is empty.")
    component_of = strong_components(prepared.omega)
    stray = members[component_of[members] != component_of[members[0]]]
    if len(stray) or (component_of == component_of[members[0]]).sum() == 1:
        names = prepared.nodes[[members[0], *stray[:1]]].tolist()
        other = repr(names[1]) if len(stray) else "another node"
        raise DecurveError(
            f"The Perron measure lives on one strongly connected component, and there is no path "
            f"both ways between {names[0]!r} and {other}."
            + " Pass symmetrize=True to use ω + ωᵀ."
            * prepared.directed
        )
    return members
