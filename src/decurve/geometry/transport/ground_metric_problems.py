"""Transport problems between the rows of a kernel, on distances that the user gave."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry.components import Components
from decurve.geometry.ground_metric import GroundMetric
from decurve.geometry.options import Options
from decurve.geometry.transport.measures import row_measures
from decurve.geometry.transport.metric import MOST_SPAN, ScaledMetric
from decurve.geometry.transport.problem import Problem, tabulated_problems
from decurve.geometry.transport.shortest_paths import tabulate
from decurve.graph.csr import ends_of
from decurve.kernels.simplex.wasserstein import Measures

_MOST_SHORTCUT = 1e-6  # of the longest distance, which is what rounding to float32 can do


def ground_metric_problems(
    kernel: sparse.csr_array, source: GroundMetric, x: Ints, y: Ints, options: Options
) -> Iterator[Problem]:
    """The problems of the pairs that are some distance apart and whose rows are not empty.

    `kernel` is block diagonal, and `source` gives the distances within each block.
    """
    given = source.distances()
    size, filled = given.shape[-1], np.diff(kernel.indptr) > 0
    block = x // size
    defined = filled[x] & filled[y] & (given[block, x % size, y % size] > 0)
    if not defined.any():
        return
    asked, whole = np.flatnonzero(defined), _scaled(given)
    if not source.are_vectors:
        whole = tabulate(whole, options.threads)
        _check_triangles(whole)

    def new_measures(metric: ScaledMetric, bits: int, precise: bool) -> Measures:
        nodes = metric.parts.nodes
        rows = kernel if len(nodes) == len(filled) else kernel[nodes][:, nodes].sorted_indices()
        return row_measures(rows, bits, precise, options.idleness)

    yield from tabulated_problems(whole, asked, x[asked], y[asked], new_measures, options.threads)


def _scaled(given: Floats) -> ScaledMetric:
    """Each block as a complete graph. Nodes that coincide are joined by arcs of length 0."""
    count, size, _ = given.shape
    longest = given.max(axis=(1, 2))
    unit = 2 ** np.ceil(np.log2(1.001 * np.where(longest > 0, longest, 1)))
    with np.errstate(over="ignore"):
        span = unit / np.minimum(np.where(given > 0, given, np.inf).min(axis=(1, 2)), unit)
    if not span.max() <= MOST_SPAN:
        raise DecurveError(f"Some distances are over {MOST_SPAN:g} times as long as others.")
    apart = ~np.eye(size, dtype=np.bool_)
    columns = (apart.nonzero()[1] + size * np.arange(count)[:, None]).ravel()
    start = (size - 1) * np.arange(count * size + 1)
    table = given / unit[:, None, None]
    lengths = sparse.csr_array((table[:, apart].ravel(), columns, start))
    parts = Components(lengths, size * np.arange(count + 1), np.arange(count * size))
    return ScaledMetric(parts, lengths, unit, span, np.full(count, np.inf), table.ravel())


def _check_triangles(metric: ScaledMetric) -> None:
    given, shortest = metric.lengths.data, metric.between(*ends_of(metric.lengths))
    if (wrong := (given - shortest > _MOST_SHORTCUT) | ((shortest == 0) & (given > 0))).any():
        share = (1 - shortest[wrong] / given[wrong]).max()
        raise DecurveError(
            "The metric breaks the triangle inequality: a way through other nodes is "
            f"{100 * share:.3g}% shorter than the distance given. Squared distances and one less "
            "the cosine are not metrics, but their square roots are."
        )
