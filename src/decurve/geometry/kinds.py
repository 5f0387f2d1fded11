"""The kinds of curvature, by name."""

from collections.abc import Callable

from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.errors import unknown
from decurve.geometry.bounds import cycle_bound, lower_bound
from decurve.geometry.engine import curc, lly
from decurve.geometry.forman import balanced_forman, forman
from decurve.geometry.options import Options
from decurve.geometry.resistance import resistance

Kind = Callable[[sparse.csr_array, Ints, Ints, Options], Floats]
"""From arcs and pairs (x[i], y[i]) to one value for each pair, NaN where it is undefined."""

KINDS: dict[str, Kind] = {
    "curc": curc,
    "lly": lly,
    "lower_bound": lower_bound,
    "cycle_bound": cycle_bound,
    "forman": forman,
    "balanced_forman": balanced_forman,
    "resistance": resistance,
}


def kind_named(name: str) -> Kind:
    if not isinstance(name, str) or name not in KINDS:
        raise unknown("kind", name, KINDS)
    return KINDS[name]
