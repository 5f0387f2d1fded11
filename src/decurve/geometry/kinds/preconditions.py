"""What some kinds of curvature need of a graph, and the errors that say so."""

from scipy import sparse

from decurve.arrays import Ints
from decurve.errors import DecurveError
from decurve.geometry.options import Options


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
