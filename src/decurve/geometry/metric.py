"""Arc lengths on a scale that fixed-point arithmetic can hold, and the solver's view of them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Bools, Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.components import Components, keep_entries, rows_of, with_data
from decurve.geometry.options import Options
from decurve.kernels import wide
from decurve.kernels.dense import Blocks, floyd_warshall
from decurve.kernels.forest import Network
from decurve.kernels.simplex import LONG_ROW
from decurve.kernels.threads import Worker, spread

MOST_SPAN = 1e280
_DENSE_UP_TO = 2500
_FLOYD_STEPS_PER_SEARCH = 30_000
_PADDED_FROM = 0.3  # the share of a row that must be real arcs


@dataclass(frozen=True)
class Metric:
    """The lengths of arcs, scaled so that no distance within a component reaches 1."""

    parts: Components
    lengths: sparse.csr_array
    unit: Floats  # by component: the true length of 1
    span: Floats  # by component: 1 over its shortest length
    ceiling: Floats  # by component: the 1/ε that no distance exceeds, or infinity

    @classmethod
    def of(cls, parts: Components, options: Options) -> "Metric":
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

    def only(self, chosen: Bools) -> "Metric":
        if chosen.all():
            return self
        nodes = chosen[self.parts.label]
        rest = (values[chosen] for values in (self.unit, self.span, self.ceiling))
        return Metric(self.parts.only(chosen), self.lengths[nodes][:, nodes], *rest)

    def dense_distances(self, x: Ints, y: Ints, threads: int | None) -> tuple[Floats, "Metric"]:
        """d(x,y) where Floyd-Warshall pays, else NaN; and the metric less its useless arcs."""
        parts, lengths = self.parts, self.lengths
        order = np.argsort(x, kind="stable")
        start = np.searchsorted(x[order], np.arange(len(parts.nodes) + 1))
        asked = Blocks(parts.bounds, start, y[order], np.full(len(x), np.nan))
        affordable = _FLOYD_STEPS_PER_SEARCH * np.diff(start[parts.bounds])
        chosen = np.flatnonzero((parts.sizes <= _DENSE_UP_TO) & (parts.sizes**3.0 <= affordable))
        blocks, detours, sizes = parts.blocks(lengths), lengths.data.copy(), parts.sizes[chosen]

        def new_worker() -> Worker:
            scratch = np.empty(sizes.max() ** 2)
            return lambda a, b, stop: floyd_warshall(
                blocks, asked, chosen[a:b], detours, scratch, stop
            )

        spread(new_worker, sizes**3, threads, "Distances")
        distance = np.empty(len(x))
        distance[order] = asked.value
        return np.minimum(distance, self.ceiling[parts.label[x]]), self.without_detoured(detours)

    def without_detoured(self, detours: Floats) -> "Metric":
        """Drop the arcs that are longer than some detour: no mass travels on them."""
        useful = detours > self.lengths.data * (1 - 1e-9)
        return replace(self, lengths=keep_entries(self.lengths, useful))

    def network(self, bits: int) -> Network:
        outward = self._with_relays()
        sides = outward, outward.T.tocsr()
        label = np.concatenate([self.parts.label, -1 - np.arange(len(self.ceiling))])
        first, count, padded = np.stack([_padding(side, label) for side in sides], axis=-1)
        start = np.concatenate([[0], np.cumsum(count)])
        neighbour = np.arange(start[-1]) + np.repeat(first.ravel() - start[:-1], count.ravel())
        length = np.ones(start[-1])
        for which, side in enumerate(sides):
            rows = rows_of(side)
            offset = np.where(
                padded[rows, which],
                side.indices - first[rows, which],
                np.arange(side.nnz) - side.indptr[rows],
            )
            places = start[2 * rows + which] + offset
            neighbour[places], length[places] = side.indices, side.data
        length = wide.integers(np.rint(length * wide.scale(bits)), bits)
        return Network(start.astype(np.uint32), neighbour.astype(np.uint32), length)

    def _with_relays(self) -> sparse.csr_array:
        """An extra node, halfway between all others, stands for a component's arcs of 1/ε."""
        label, capped = self.parts.label, np.isfinite(self.ceiling)
        if not capped.any():
            return self.lengths
        nodes = np.flatnonzero(capped[label])
        half = self.ceiling[label[nodes]] / 2
        relays = sparse.csr_array((half, (nodes, label[nodes])), shape=(len(label), len(capped)))
        return sparse.block_array([[self.lengths, relays], [relays.T, None]], format="csr")


def _diameter_bound(parts: Components, lengths: sparse.csr_array) -> Floats:
    """The farthest way to a component's first node, plus the farthest way from it."""

    def farthest(arcs: sparse.csr_array) -> Floats:
        distance = csgraph.dijkstra(arcs, indices=parts.bounds[:-1], min_only=True)
        return np.maximum.reduceat(distance, parts.bounds[:-1])

    outward = farthest(lengths)
    return outward + (outward if parts.symmetric else farthest(lengths.T.tocsr()))


def _padding(side: sparse.csr_array, label: Ints) -> Ints:
    """By row: the first neighbour, the number of arcs after padding, and whether it is padded.

    A nearly full row is filled with arcs too long to be used, so that it is scanned in vectors.
    """
    count = np.diff(side.indptr)
    ends = np.append(side.indices, 0)
    first, last = ends[side.indptr[:-1]], ends[side.indptr[1:] - 1]
    width = last - first + 1
    padded = (width >= LONG_ROW) & (count >= _PADDED_FROM * width) & (label[first] == label[last])
    return np.stack([first, np.where(padded, width, count), padded]).astype(np.int64)
