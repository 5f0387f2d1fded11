"""`decurve.summarize`: the distribution of curvature and the lowest pairs, from a sample."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from decurve.arrays import Floats, Ints
from decurve.checks import check_count
from decurve.geometry.many.batching import gather_graphs
from decurve.geometry.options import Options
from decurve.geometry.pairs import PairChoice
from decurve.geometry.prepared_graph import nothing_defined
from decurve.geometry.request import Request
from decurve.geometry.summary.estimates import COLUMNS
from decurve.geometry.summary.matrices import MatrixSummary, SolvedPairs, Summarizer
from decurve.graph.many import is_collection
from decurve.progress import track

_LEAST_SAMPLE = 32
_HINT = "A smaller sample, lowest=0 or fewer heads would be quicker."


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """What `decurve.summarize` gives. The tables begin with the columns that name a matrix.

    Attributes:
        kind: The kind of curvature.
        statistics: A row for each matrix. `pairs` counts its defined pairs, and `solved` those that
            were solved. `median`, `mean` and `negative_share` each come with `_low` and `_high`,
            the ends of a 95% interval. Where every pair was solved, all three are equal.
        lowest: The lowest pairs of each matrix, from the lowest up: source, target and curvature.
            They are exact.
        sample: The random sample of each matrix, in the same form. It is fair for a histogram.

    Examples:
        >>> summarize(np.ones((2, 3, 3))).statistics[["matrix", "pairs", "median"]]
           matrix  pairs  median
        0       0      6     0.5
        1       1      6     0.5
    """

    kind: str
    statistics: pd.DataFrame
    lowest: pd.DataFrame
    sample: pd.DataFrame

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self.statistics.to_string(max_rows=10, index=False)}"

    def _repr_html_(self) -> str:
        table = self.statistics.to_html(max_rows=10, index=False)
        return f"<p>{escape(self._heading())}</p>{table}"

    def _heading(self) -> str:
        solved, pairs = self.statistics[["solved", "pairs"]].sum()
        return f"Summary({self.kind!r}, {solved:,} of {pairs:,} pairs solved)"


def summarize(
    graph: Any,
    kind: str = "curc",
    pairs: PairChoice = "edges",
    *,
    idleness: float = 0.0,
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    epsilon: float | None = None,
    symmetrize: bool = False,
    threads: int | None = None,
    metric: Any = None,
    exclude: Iterable[Hashable] = (),
    sample: int | None = 256,
    lowest: int = 10,
    seed: int = 0,
) -> Summary:
    """The median, mean and negative share of each matrix's curvatures, and its lowest pairs.

    It solves a few hundred pairs of a dense matrix where `curvature` would solve all. The lowest
    pairs are exact: every other pair is solved or has a lower bound above them. The statistics are
    estimates with 95% intervals. Sparse graphs, small matrices and the kinds that move no mass are
    measured in full.

    Args:
        graph: Anything that `curvature` takes. The next ten arguments are those of `curvature` too.
        kind: The kind of curvature.
        pairs: The pairs that the summary is about.
        idleness: The mass that stays put.
        weight: The attribute or column that holds the weights.
        lengths: How weights become lengths.
        epsilon: If given, no distance exceeds 1/ε.
        symmetrize: Measure ω + ωᵀ.
        threads: How many cores to use. The result does not depend on it.
        metric: The distances, for kind="ollivier".
        exclude: Nodes to leave out.
        sample: How many random pairs of each matrix to solve. None solves all.
        lowest: How many of the lowest pairs to find in each matrix. It may be 0.
        seed: Chooses the sample. With the same seed, matrices that have the same pairs get the same
            sample, in one call or in several. Their differences are then more certain than their
            intervals suggest.

    Returns:
        The `statistics` of each matrix and its `lowest` pairs.

    Examples:
        >>> weights = np.random.default_rng(0).lognormal(0, 2, size=(40, 40))
        >>> summary = summarize(weights, lowest=1)
        >>> summary.lowest.round(3)
           source  target  curvature
        0       5      19    -16.124
        >>> summary.statistics[["pairs", "median_low", "median", "median_high"]].round(2)
           pairs  median_low  median  median_high
        0   1560        0.52    0.55         0.57
    """
    options = Options(idleness, lengths, epsilon, symmetrize, threads)
    request = Request(kind, pairs, weight, options, metric, exclude)
    return summary_and_pairs(graph, request, sample, lowest, seed)[0]


def summary_and_pairs(
    graph: Any,
    request: Request,
    sample: int | None,
    lowest: int,
    seed: int,
    *,
    tail: bool = True,
    also: Ints | None = None,
    labels: ArrayLike | None = None,
) -> tuple[Summary, Floats]:
    """What `summarize` gives, and the curvatures of the pairs `also`, in their order.

    With `tail`, up to `sample` more pairs are solved for the mean, chosen by how low their bounds
    are. Without them the mean has no interval, because a few very low pairs can decide it.

    `also` has three rows of positions: that of the matrix in `statistics`, and those of the source
    and the target among its nodes. `labels` has a label for each node, such as its token. The
    `lowest` pairs of nodes whose labels differ are then found too.
    """
    size = None if sample is None else check_count("sample", sample, least=_LEAST_SAMPLE)
    lowest, seed = check_count("lowest", lowest), check_count("seed", seed)
    if is_collection(graph):
        gathered = gather_graphs(graph, request)
        prepared_graphs, keys = gathered.prepared_graphs, gathered.matrix_names
        order = np.argsort(np.concatenate(gathered.members), kind="stable")
    else:
        prepared_graphs = [request.prepare(graph)]
        request.check_exclude(prepared_graphs)
        keys, order = prepared_graphs[0].places(), np.arange(prepared_graphs[0].count)

    sizes = np.concatenate([np.diff(prepared.bounds) for prepared in prepared_graphs])
    further, places = _by_matrix(also, order)
    classes = None if labels is None else np.unique(labels, return_inverse=True)[1]
    found: list[MatrixSummary] = []
    with track("Summaries", len(keys), hint=_HINT) as bar:
        summarizer = Summarizer(request, size, lowest, seed, tail, classes, bar)
        for prepared in prepared_graphs:
            found += summarizer.blocks(prepared, further[len(found) : len(found) + prepared.count])
    if not any(each.pairs for each in found):
        raise nothing_defined(max(prepared_graphs, key=lambda prepared: prepared.omega.nnz))

    rows = [(each.pairs, each.solved, *each.statistics) for each in found]
    statistics = keys.join(pd.DataFrame(rows, columns=["pairs", "solved", *COLUMNS]))
    first, *others = (prepared.all_names() for prepared in prepared_graphs)
    names, starts = first.append(others), np.cumsum(sizes) - sizes

    def table(solved: list[SolvedPairs]) -> pd.DataFrame:
        x, y, values = map(np.concatenate, zip(*(solved[i] for i in order), strict=True))
        matrix = np.repeat(order, [len(solved[i].x) for i in order])
        ends = {"source": names[x + starts[matrix]], "target": names[y + starts[matrix]]}
        return keys.iloc[matrix].reset_index(drop=True).assign(**ends, curvature=values)

    summary = Summary(
        request.kind,
        statistics.iloc[order].reset_index(drop=True),
        table([each.lowest for each in found]),
        table([each.sample for each in found]),
    )
    return summary, np.concatenate([each.also for each in found])[places]


def _by_matrix(also: Ints | None, order: Ints) -> tuple[list[Ints], Ints]:
    """The further pairs (2, pairs) of each matrix, and where each pair stands among all of them."""
    rows = np.empty((3, 0), np.int64) if also is None else also.astype(np.int64)
    grouped = np.argsort(order[rows[0]], kind="stable")
    seams = np.cumsum(np.bincount(order[rows[0]], minlength=len(order)))[:-1]
    return np.split(rows[1:, grouped], seams, axis=1), np.argsort(grouped)
