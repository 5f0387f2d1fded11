"""Ollivier's curvature as Ni, Lin, Luo and Gao (2019) define it on a graph with lengths."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Floats, Ints
from decurve.checks import check_amount, check_count, check_positive, check_share
from decurve.errors import DecurveError
from decurve.geometry.components import Components
from decurve.geometry.transport import Problem, distances, wasserstein
from decurve.geometry.transport.measures import to_measures
from decurve.geometry.transport.metric import ScaledMetric, bits_for
from decurve.graph.csr import keep_entries, rows_of, with_data
from decurve.kernels import wide
from decurve.progress import track

_NOTHING = 1e-7  # a shorter distance has the curvature 0, and a smaller sum of weights is uniform
_MOST_SPAN = 1e50
_DISTANCES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class MassRule:
    """How a node's mass is spread: `alpha` stays, and the rest goes by base^(−length^power).

    Only the `most` heaviest neighbours get any.
    """

    alpha: float
    base: float
    power: float
    most: int

    def __post_init__(self) -> None:
        check_share("alpha", self.alpha)
        check_positive("base", self.base)
        check_amount("exp_power", self.power)
        check_count("nbr_topk", self.most, least=1)

    def moving(self, lengths: sparse.csr_array) -> sparse.csr_array:
        """The mass that each node puts on the nodes of its row."""
        with np.errstate(over="ignore"):
            weights = with_data(lengths, float(self.base) ** -(lengths.data**self.power))
        if not np.isfinite(weights.data).all():
            raise DecurveError(
                f"With a base of {self.base!r}, long edges weigh too much for a float."
            )
        if np.diff(weights.indptr).max() > self.most:
            # Of equal weights, those of the later nodes are kept.
            order = np.lexsort((-weights.indices, -weights.data, rows_of(weights)))
            rank = np.argsort(order) - weights.indptr[rows_of(weights)]
            weights = keep_entries(weights, rank < self.most)
        rows = rows_of(weights)
        weight = np.where(np.bincount(rows, weights.data)[rows] > _NOTHING, weights.data, 1.0)
        return with_data(weights, (1 - self.alpha) * weight / np.bincount(rows, weight)[rows])


def curvature(
    lengths: sparse.csr_array,
    x: Ints,
    y: Ints,
    spread: MassRule,
    average: bool,
    threads: int | None,
) -> Floats:
    """κ(x,y) = 1 − W₁(m_x, m_y) / d(x,y), for pairs with a path from x to y.

    m_x is spread over the nodes with an arc to x, and m_y over those with an arc from y. With
    `average`, `average_distances` stands in for W₁.
    """
    if not len(x):
        return np.empty(0)
    metric = _capped_metric(lengths, _farthest(lengths, x, y))
    scaled, useful = distances(metric, x, y, threads)
    distance = scaled * metric.unit[0]
    if average:
        cost = spread.alpha * distance + (1 - spread.alpha) * average_distances(lengths, x, y)
    else:
        sides = [lengths] if metric.parts.symmetric else [lengths.T.tocsr(), lengths]
        moving = [spread.moving(side) for side in sides]
        cost, widths = np.empty(len(x)), _widths(metric, distance)
        for bits in np.unique(widths).tolist():
            measures = [to_measures(m, np.rint(m.data * wide.scale(bits)), bits) for m in moving]
            mine, at_y = np.flatnonzero(widths == bits), None if len(sides) == 1 else measures[1]
            pairs = mine, x[mine], y[mine], scaled[mine]
            problem = Problem(*pairs, useful, measures[0], bits, threads, measures_at_y=at_y)
            cost[mine] = wasserstein(problem) * problem.unit
    return np.where(distance < _NOTHING, 0.0, 1 - cost / np.maximum(distance, _NOTHING))


def _widths(metric: ScaledMetric, distance: Floats) -> Ints:
    """The narrowest integers that are exact for each pair, so that short edges slow no others.

    A path has fewer arcs than there are nodes, and an arc's rounding grows at most as the degree.
    """
    arcs = metric.parts.omega
    degree = max(np.diff(arcs.indptr).max(), np.bincount(arcs.indices).max())
    leverage = (2 + arcs.shape[0]) * (2 + degree) * metric.unit[0] / np.maximum(distance, _NOTHING)
    return np.asarray(np.minimum(bits_for(leverage), metric.bits[0]))


def average_distances(lengths: sparse.csr_array, x: Ints, y: Ints) -> Floats:
    """The mean distance from a node with an arc to x, to a node with an arc from y."""
    before, after = (_uniform(side) for side in (lengths.T.tocsr(), lengths))
    starts, means = before[x].tocsc(), np.zeros(len(x))
    sources = np.flatnonzero(np.diff(starts.indptr))
    with track("Curvature", len(sources)) as bar:
        for some in np.array_split(
            sources, 1 + len(sources) * after.shape[0] // _DISTANCES_AT_ONCE
        ):
            onward, shares = (
                after @ csgraph.dijkstra(lengths, indices=some).T,
                starts[:, some].tocoo(),
            )
            means += np.bincount(
                shares.row, shares.data * onward[y[shares.row], shares.col], len(x)
            )
            bar.advance(len(some))
    return means


def _uniform(lengths: sparse.csr_array) -> sparse.csr_array:
    """Equal shares for the nodes of each row. An empty row keeps all on its own node."""
    count = np.diff(lengths.indptr)
    shares = with_data(lengths, 1 / count[rows_of(lengths)])
    return sparse.csr_array(shares + sparse.diags_array(1.0 * (count == 0)))


def _farthest(lengths: sparse.csr_array, x: Ints, y: Ints) -> float:
    """A length that no mass of these pairs need go beyond: an arc, from x to y, and an arc."""
    far = with_data(lengths, np.ones(lengths.nnz))[x, y] == 0
    apart = [csgraph.dijkstra(lengths, indices=u)[y[far & (x == u)]].max() for u in set(x[far])]
    longest = lengths.data.max(initial=_NOTHING)
    if np.isinf(between := max([longest, *apart])):
        raise DecurveError("A listed pair has no path from its first node to its second.")
    return float(2 * longest + between)


def _capped_metric(lengths: sparse.csr_array, farthest: float) -> ScaledMetric:
    """The graph as one component, with a way of that length from each node to every other."""
    size, unit = lengths.shape[0], 2.0 ** np.ceil(np.log2(1.001 * farthest))
    span = unit / max(lengths.data.min(initial=unit, where=lengths.data > 0), _NOTHING)
    if span > _MOST_SPAN:
        raise DecurveError(f"Some edges are over {_MOST_SPAN:g} times as long as others.")
    whole = Components(lengths, np.array([0, size]), np.arange(size))
    scales = np.array([[unit], [span], [farthest / unit]])
    return ScaledMetric(whole, with_data(lengths, lengths.data / unit), *scales)
