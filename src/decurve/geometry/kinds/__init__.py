"""The kinds of curvature. Each definition has a file, and `KINDS` lists them by name."""

from collections.abc import Callable
from dataclasses import replace

from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.checks import check_choice
from decurve.geometry.kinds import (
    bottleneck,
    curc,
    cycle_bound,
    forman,
    lower_bound,
    ollivier,
    resistance,
)
from decurve.geometry.options import Options
from decurve.geometry.prepared_graph import PreparedGraph

Kind = Callable[[PreparedGraph, Ints, Ints, Options], Floats]
"""From a graph and pairs (x[i], y[i]) to one value for each pair, NaN where it is undefined."""


def _of_arcs(definition: Callable[[sparse.csr_array, Ints, Ints, Options], Floats]) -> Kind:
    """A kind that needs nothing of a graph but its matrix of arcs."""
    return lambda prepared, x, y, options: definition(prepared.omega, x, y, options)


KINDS: dict[str, Kind] = {
    "curc": _of_arcs(curc.curc),
    "bottleneck": _of_arcs(bottleneck.bottleneck),
    "lly": _of_arcs(curc.lly),
    "ollivier": ollivier.ollivier,
    "lower_bound": _of_arcs(lower_bound.lower_bound),
    "cycle_bound": _of_arcs(cycle_bound.cycle_bound),
    "forman": _of_arcs(forman.forman),
    "balanced_forman": _of_arcs(forman.balanced_forman),
    "resistance": _of_arcs(resistance.resistance),
}

CURC_KINDS = "curc", "bottleneck", "lly"
"""The kinds that are CURC itself, on other weights or with other options."""


def kind_named(name: str) -> Kind:
    """The function that measures a kind of curvature."""
    return KINDS[check_choice("kind", name, KINDS)]


def as_curc(
    kind: str, omega: sparse.csr_array, options: Options
) -> tuple[sparse.csr_array, Options]:
    """The arcs and the options whose CURC is one of the `CURC_KINDS`, or half of it for "lly"."""
    if kind == "bottleneck":
        return bottleneck.widths(omega), replace(options, lengths="hops")
    return omega, curc.limit_options(options) if kind == "lly" else options
