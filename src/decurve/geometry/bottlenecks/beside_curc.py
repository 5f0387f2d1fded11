"""The bottleneck curvature beside CURC, as a weighted network's summary and page show them."""

from typing import Any, NamedTuple

from decurve.geometry.curvature import curvature
from decurve.geometry.result import Curvature


class Measurement(NamedTuple):
    """A result, and the options of `decurve.curvature` that gave it, but for `kind` and `pairs`."""

    result: Curvature
    options: dict[str, Any]


def bottleneck_and_curc(given: Measurement) -> list[Measurement]:
    """Both kinds, in this order, given either for all edges of a weighted network; or `[given]`."""
    result, omega = given.result, given.result.omega
    if result.kind not in ("curc", "bottleneck") or result.graph is None:
        return [given]
    edges = omega.nnz if result.directed else omega.nnz // 2
    if not (result.weighted and len(result) == edges and omega[*result.ends].all()):
        return [given]
    # ε is in the unit of one kind's lengths, and means nothing in the other's.
    options: dict[str, Any] = given.options | {"epsilon": None}
    if result.kind == "curc":
        return [Measurement(curvature(result.graph, "bottleneck", **options), options), given]
    return [given, Measurement(curvature(result.graph, "curc", **options), options)]
