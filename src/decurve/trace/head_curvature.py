"""The curvature of some heads and of their two controls, on all pairs or on a sample of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.attention.contracting import contraction_of_pairs
from decurve.errors import Undefined
from decurve.geometry.curvature import curvature
from decurve.geometry.request import Request
from decurve.geometry.statistics import statistics_of
from decurve.geometry.summary.summarizing import summary_and_pairs
from decurve.trace.heads import Heads, PairTable
from decurve.trace.histogram import Histogram

# The model and its two controls, by the prefix of their columns.
SERIES = "", "shuffled_", "matched_"
_LOWEST = 10


class Method(NamedTuple):
    """The keywords of `decurve.curvature`, and the size and seed of the sample, if there is one.

    With `words`, a sample also finds the lowest pairs of different words.
    """

    options: dict[str, Any]
    sample: int | None
    seed: int
    words: tuple[str, ...] | None = None

    @property
    def is_symmetric(self) -> bool:
        return bool(self.options["symmetrize"] or self.options["kind"] == "ollivier")


class Solved(NamedTuple):
    """The pairs that were solved, and statistics of all pairs.

    `typical` (heads, pairs) marks those of `kappa` that are a fair sample.
    """

    kappa: PairTable
    typical: Bools
    statistics: dict[str, Any]


@dataclass(frozen=True, eq=False)
class View:
    """One way of looking at some heads: with all their nodes, or without the sinks.

    Attributes:
        series: what was solved of the model and of each control.
        contraction: (heads,), the median of what the heads achieved, under Ollivier's curvature.
        node_values: (heads, n), the curvature of each node's strongest arc.
    """

    series: list[Solved]
    contraction: Floats
    node_values: Floats

    def columns(self) -> dict[str, Any]:
        found = {"contraction": self.contraction}
        for prefix, solved in zip(SERIES, self.series, strict=True):
            found |= {prefix + name: values for name, values in solved.statistics.items()}
        return found

    def histograms(self, rows: Ints) -> Iterator[Histogram]:
        """For each series, the pairs of these heads. A sample counts as all that it stands for."""
        for kappa, typical, statistics in self.series:
            counted = Histogram.of(kappa.values[rows][typical[rows]])
            times = round(statistics["pairs"][rows].sum() / max(counted.total, 1))
            yield replace(counted, counts=counted.counts * max(times, 1))


def view_of(series: list[Heads], method: Method) -> View:
    """Measure the heads of a model, `series[0]`, and those of its controls."""
    heads, strongest = series[0], series[0].strongest_arcs()
    if method.sample is None:
        solved = [_on_all_pairs(each, method) for each in series]
    else:
        solved = [
            _on_a_sample(each, method, None if k else strongest) for k, each in enumerate(series)
        ]
    node_values = np.full(heads.loops.shape, np.nan)
    node_values[tuple(strongest[:2])] = solved[0].kappa.at(*strongest)
    return View(solved, _contraction(heads, solved[0], method), node_values)


def medians_of(control: Heads, method: Method) -> Floats:
    """The median curvature of each head of a control."""
    is_sampled = method.sample is not None
    solved = _on_a_sample(control, method, None) if is_sampled else _on_all_pairs(control, method)
    return np.asarray(solved.statistics["median"])


def _on_all_pairs(heads: Heads, method: Method) -> Solved:
    try:
        found = curvature(heads.as_layer(), **method.options)
    except Undefined:
        return _nothing(heads)
    ends = np.array([found.matrix, found.source, found.target])
    kappa = PairTable.of(ends, found.values, len(heads.weights), both_orders=not found.directed)
    return Solved(kappa, ~np.isnan(kappa.values), statistics_of(kappa.values))


def _on_a_sample(heads: Heads, method: Method, also: Ints | None) -> Solved:
    """With pairs to solve `also`, these are a model's heads. A control needs only its sample."""
    wanted: dict[str, Any] = {"lowest": 0, "tail": False}
    if also is not None:
        wanted = {"lowest": _LOWEST, "also": also, "labels": method.words}
    try:
        found, further = summary_and_pairs(
            heads.as_layer(),
            Request.of(**method.options),
            method.sample,
            seed=method.seed,
            **wanted,
        )
    except Undefined:
        return _nothing(heads)
    sample, lowest = (
        t[["head", "source", "target"]].to_numpy().T for t in (found.sample, found.lowest)
    )
    ends = np.hstack([sample, lowest, sample[:, :0] if also is None else also])
    values = np.concatenate([found.sample["curvature"], found.lowest["curvature"], further])
    kappa = PairTable.of(ends, values, len(heads.weights), both_orders=method.is_symmetric)
    drawn = PairTable.of(sample, values[: sample.shape[1]], len(heads.weights), method.is_symmetric)
    typical = ~np.isnan(drawn.at(np.arange(len(heads.weights))[:, None], *kappa[:2]))
    statistics = {name: column.to_numpy() for name, column in found.statistics.items()}
    statistics["pairs"] = statistics["pairs"] * (1 + method.is_symmetric)
    statistics["min"] = np.full(len(heads.weights), np.nan)
    np.fmin.at(statistics["min"], lowest[0], found.lowest["curvature"].to_numpy())
    return Solved(kappa, typical, statistics)


def _nothing(heads: Heads) -> Solved:
    kappa = PairTable(heads.receiver[:0], heads.sender[:0], heads.weights[:, :0])
    return Solved(kappa, ~np.isnan(kappa.values), statistics_of(kappa.values))


def _contraction(heads: Heads, solved: Solved, method: Method) -> Floats:
    found = np.full(len(heads.weights), np.nan)
    if method.options["kind"] != "ollivier" or heads.values is None:
        return found
    (x, y, _), idleness = solved.kappa, method.options["idleness"]
    for head, typical in enumerate(solved.typical & (x > y)):
        if typical.any():
            weights, values = heads.matrix(head), heads.values[head]
            found[head] = np.median(
                contraction_of_pairs(weights, values, x[typical], y[typical], idleness)
            )
    return found
