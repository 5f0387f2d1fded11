"""Arc lengths on a scale that fixed-point arithmetic can hold."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Bools, Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.components import Components
from decurve.geometry.options import Options
from decurve.graph.csr import keep_entries, transposed, with_data
from decurve.kernels import wide

TOLERANCE = 5e-10  # of κ, relative to max(1, |κ|), were every rounding to go the worst way
MOST_SPAN = 1e280


def arc_lengths(omega: sparse.csr_array, options: Options) -> sparse.csr_array:
    """The length of each arc (Definition 3.5): 1/ω, or 1 for hops, and at most 1/ε."""
    strength = np.ones(omega.nnz) if options.lengths == "hops" else omega.data
    with np.errstate(over="ignore"):
        return with_data(omega, 1 / np.maximum(strength, options.epsilon or 0.0))


def bits_for(leverage: Floats) -> Ints:
    """How wide integers must be to meet `TOLERANCE`, if one unit of rounding counts so many times.

    The solvers make no error, so all of it comes from rounding the lengths and the masses. A mass
    may be carried a distance of 1, and the cost is then divided by d(x,y).
    """
    most = [wide.scale(bits) * TOLERANCE for bits in wide.WIDTHS]
    return np.asarray(np.take(wide.WIDTHS, np.searchsorted(most, leverage)))


@dataclass(frozen=True)
class ScaledMetric:
    """The lengths of arcs, scaled so that no distance within a component reaches 1."""

    parts: Components
    lengths: sparse.csr_array
    unit: Floats  # by component: the true length of 1
    span: Floats  # by component: 1 over its shortest length
    ceiling: Floats  # by component: the 1/ε that no distance exceeds, or infinity
    table: Floats | None = None  # for dense components: all distances, laid out by `parts.origin`

    @classmethod
    def of(cls, parts: Components, options: Options) -> "ScaledMetric":
        """The lengths of `arc_lengths`, each component's in a unit of its own."""
        omega, epsilon = parts.omega, options.epsilon or 0.0
        strength = np.ones(omega.nnz) if options.lengths == "hops" else omega.data
        strongest = np.maximum(np.maximum.reduceat(strength, parts.arc_bounds[:-1]), epsilon)
        with np.errstate(over="ignore", divide="ignore"):
            lengths = with_data(omega, np.minimum(parts.per_arc(strongest) / strength, 1e290))
            ceiling = strongest / epsilon
            diameter = np.minimum(_diameter_bound(parts, lengths), ceiling)
            if diameter.max() > MOST_SPAN:
                raise DecurveError(
                    f"Some distances are over {MOST_SPAN:g} times as long as others, so the "
                    "curvature may not fit in a float. Set epsilon, or drop the weakest edges."
                )
            span = 2 ** np.ceil(np.log2(diameter * 1.001))
            lengths.data /= parts.per_arc(span)
            ceiling = np.where(ceiling < span, ceiling / span, np.inf)
            return cls(
                parts, keep_entries(lengths, lengths.data < 1), span / strongest, span, ceiling
            )

    @cached_property
    def bits(self) -> Ints:
        """By component: how wide its integers must be for every pair to meet `TOLERANCE`."""
        parts = self.parts
        degree = np.diff(parts.omega.indptr)
        degree = degree if parts.symmetric else degree + np.diff(parts.transposed.indptr)
        roundings = 2 + np.minimum(np.maximum.reduceat(degree, parts.bounds[:-1]), parts.sizes)
        return bits_for(self.span * roundings)

    def between(self, x: Ints, y: Ints) -> Floats:
        """d(x,y), from the table."""
        assert self.table is not None
        return np.asarray(self.table[self.parts.origin[x] + y])

    def only(self, chosen: Bools) -> "ScaledMetric":
        """The metric of the `chosen` components."""
        if chosen.all():
            return self
        nodes = chosen[self.parts.component]
        rest = self.unit[chosen], self.span[chosen], self.ceiling[chosen]
        table = None if self.table is None else self.table[chosen.repeat(self.parts.sizes**2)]
        return ScaledMetric(self.parts.only(chosen), self.lengths[nodes][:, nodes], *rest, table)

    def without_detoured(self, detours: Floats) -> "ScaledMetric":
        """Drop the arcs that are longer than some detour: no mass travels on them."""
        useful = detours >= self.lengths.data * (1 - 1e-9)
        return replace(self, lengths=keep_entries(self.lengths, useful))


def _diameter_bound(parts: Components, lengths: sparse.csr_array) -> Floats:
    """The farthest way to a component's first node, plus the farthest way from it."""

    def farthest(arcs: sparse.csr_array) -> Floats:
        distance = csgraph.dijkstra(arcs, indices=parts.bounds[:-1], min_only=True)
        return np.maximum.reduceat(distance, parts.bounds[:-1])

    outward = farthest(lengths)
    return outward + (outward if parts.symmetric else farthest(transposed(lengths)))
