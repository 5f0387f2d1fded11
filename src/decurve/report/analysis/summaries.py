"""The distribution of curvature by step, and its map over layers and heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.errors import unknown
from decurve.report.analysis.panels import without_sinks
from decurve.report.analysis.run import RunContents
from decurve.report.finding.evidence import with_median_parts
from decurve.report.finding.intervals import student_half_width
from decurve.report.finding.wording import percent
from decurve.report.style import bin_edges
from decurve.trace.histogram import Histogram

MOST_RIDGES = 12
MOST_NUMBERED_HEADS = 8
RIDGE_HEIGHT = 0.95
_BINS = 110
_TAIL = 0.05
_SHARES = np.linspace(0.0005, 0.9995, 1000)


class Ridge(NamedTuple):
    """One step's pairs. `shares` (3, bins) are those of the model and of its two controls, or
    (1, bins) if the graph fixes all weights.

    `median`, and the shares `below` and `above` the axis, are the model's.
    """

    step: int
    shares: Floats
    median: float
    below: float
    above: float

    def heights(self) -> Floats:
        """The histograms, scaled together to a peak of 1."""
        return np.asarray(self.shares / (self.shares.max() or 1.0))


@dataclass(frozen=True, eq=False)
class Distribution:
    edges: Floats
    ridges: list[Ridge]


def off_axis(ridge: Ridge) -> tuple[str, str]:
    """Words for the pairs beyond the left and the right end of the axis, if there are any."""
    left = f"← {percent(ridge.below)}" if ridge.below > 0 else ""
    return left, f"{percent(ridge.above)} →" if ridge.above > 0 else ""


def evenly_chosen(steps: Sequence[int], most: int) -> list[int]:
    """At most `most` of the steps, evenly among them, with the last and if possible the first."""
    positions = np.linspace(len(steps) - 1, 0, min(most, len(steps))).round().astype(int)
    return [steps[position] for position in reversed(positions)]


def distributions(
    runs: Sequence[RunContents],
    steps: Sequence[int] | None = None,
    limits: tuple[float, float] | None = None,
    sinkless: bool = False,
) -> list[Distribution]:
    """Each run's pairs, pooled over graphs, layers and heads, on one axis for all the runs."""
    histograms = []
    for run in runs:
        for step in steps or ():
            if step not in run.steps:
                raise unknown("step", step, run.steps)
        shown = steps or evenly_chosen(run.steps, MOST_RIDGES)
        series = None if run.has_controls else 1
        histograms.append({step: run.results.histograms(step, sinkless)[:series] for step in shown})
    samples = [real.quantiles(_SHARES) for by_step in histograms for real, *_ in by_step.values()]
    edges = bin_edges(samples, _BINS, _TAIL) if limits is None else np.linspace(*limits, _BINS + 1)
    return [
        Distribution(edges, [_ridge(step, counted, edges) for step, counted in by_step.items()])
        for by_step in histograms
    ]


def _ridge(step: int, histograms: Sequence[Histogram], edges: Floats) -> Ridge:
    below = np.array([histogram.share_below(edges) for histogram in histograms])
    median = float(histograms[0].quantiles(0.5))
    return Ridge(step, np.diff(below), median, below[0, 0], 1 - below[0, -1])


def pooled_samples(runs: Sequence[RunContents], sinkless: bool) -> list[Floats]:
    """A thousand quantiles of each run's first step and of its last."""
    return [
        run.results.histograms(step, sinkless)[0].quantiles(_SHARES)
        for run in runs
        for step in evenly_chosen(run.steps, 2)
    ]


MAPS = {
    "median": "Median curvature",
    "structure": "Structure",
    "median_change": "Change of median curvature",
    "structure_change": "Change of structure",
    "sink_share": "Weight that popular senders take",
    "parked_share": "Share that the sinks take",
    "working_share": "Share of the nodes that use a head",
    "idle": "Share of graphs on which a head is idle",
    "mean": "Mean curvature",
    "change": "Change of the mean",
    "min": "Lowest curvature",
}
OF_CURVATURE = MAPS.keys() - {"sink_share", "parked_share", "working_share", "idle"}


def layer_head_maps(
    run: RunContents,
    statistic: str = "median",
    step: int | None = None,
    *,
    graph: int | None = None,
    sinkless: bool = False,
) -> list[pd.DataFrame]:
    """One of `MAPS` at a step (the last by default), as three tables of layers × heads.

    They hold the mean over graphs (or one `graph`), and the two ends of its 95% interval.
    """
    if statistic not in MAPS:
        raise unknown("statistic", statistic, MAPS)
    if step is not None and step not in run.steps:
        raise unknown("step", step, run.steps)
    rows = run.defined if graph is None else run.defined[run.defined["graph"] == graph]
    rows = with_median_parts(without_sinks(rows) if sinkless else rows).astype({"idle": float})
    rows["working_share"] = rows["nodes_at_work"] / (rows["nodes"] - rows["sinks"])
    rows = rows.set_index(["step", "layer", "head", "graph"]).sort_index()
    now = rows.loc[run.steps[-1] if step is None else step]
    alike = rows[rows["rule"] == now["rule"].iloc[0]]
    first = alike.loc[alike.index.get_level_values("step").min()]
    now = now.assign(
        change=now["mean"] - first["mean"],
        **{f"{name}_change": now[name] - first[name] for name in ("median", "structure")},
    )
    heads = range(run.defined["head"].max() + 1)
    return [
        table.unstack().reindex(index=run.layers, columns=heads).set_axis(run.layer_names)
        for table in _estimates(now[statistic].groupby(["layer", "head"]))
    ]


def head_trends(
    rows: pd.DataFrame, heads: list[int], steps: list[int], columns: list[str]
) -> Floats:
    """Of one layer's rows, (heads, columns, 3, steps): the mean over graphs and its interval."""
    places = pd.MultiIndex.from_product([heads, steps])
    tables = _estimates(rows.groupby(["head", "step"])[columns])
    values = np.array([table.reindex(places).to_numpy(float) for table in tables])
    return values.reshape(3, len(heads), len(steps), len(columns)).transpose(1, 3, 0, 2)


def _estimates(groups: Any) -> list[Any]:
    """`student_mean` of every group at once: the means, the low ends and the high ends."""
    mean, reach = groups.mean(), student_half_width(groups.sem(), groups.count())
    return [mean, mean - reach, mean + reach]
