"""Refusals that the flow, the rewiring and the curvatures of edges share."""

from math import inf
from numbers import Integral, Real
from typing import Any

from scipy import sparse

from decurve.arrays import Ints
from decurve.errors import DecurveError
from decurve.geometry.options import Options
from decurve.geometry.subject import Subject, as_subject


def check_count(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 0:
        raise DecurveError(f"{name} must be a whole number, 0 or more, not {value!r}.")


def check_amount(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < inf:
        raise DecurveError(f"{name} must be a finite number, 0 or more, not {value!r}.")


def one_graph(purpose: str, graph: Any, weight: str | None, options: Options) -> Subject:
    subject = as_subject(graph, weight, options)
    if subject.count > 1:
        raise DecurveError(f"{purpose} takes one graph, but this is a stack of {subject.count}.")
    return subject


def need_undirected(kind: str, omega: sparse.csr_array) -> None:
    if (omega != omega.T).nnz:
        raise DecurveError(
            f"{kind!r} is defined on undirected graphs, and this one is directed. Measure ω + ωᵀ "
            "with symmetrize=True (--symmetrize), or keep the directions with kind='curc'."
        )


def need_edges(kind: str, omega: sparse.csr_array, x: Ints, y: Ints) -> None:
    if len(x) and not omega[x, y].all():
        raise DecurveError(
            f"{kind!r} is defined on edges only, and some of these pairs are not joined. "
            "Ask for pairs='edges', or use kind='curc' or 'lower_bound'."
        )


def need_defaults(kind: str, options: Options, names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if getattr(options, name) != getattr(Options(), name):
            raise DecurveError(f"{name} does not apply to {kind!r}, {reason}. Leave it out.")
