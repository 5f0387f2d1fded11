"""What each line chart shows, apart from how it is drawn: the page and Matplotlib share these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.errors import unknown
from decurve.graph.palette import powers_of_ten, tick_label
from decurve.report.analysis.run import RunContents
from decurve.report.finding.evidence import learned, sinkless_column
from decurve.report.finding.intervals import student_mean
from decurve.report.style import CONTROLS, MUTED, SERIES, Line
from decurve.runs import SCORES

MOST_MARKERS = 30
# Past this size a few values would flatten all others, so the axis turns logarithmic.
_HEAVY_TAIL = 30.0


class Statistic(NamedTuple):
    title: str
    unit: str
    over_heads: str = "mean"


STATISTICS = {
    "mean": Statistic("Mean curvature", "curvature κ"),
    "min": Statistic("Lowest curvature", "curvature κ", over_heads="min"),
    "median": Statistic("Median curvature of a head", "curvature κ"),
    "sinkless_median": Statistic("Median curvature without the sinks", "curvature κ"),
    "negative_share": Statistic("Negative pairs", "share of pairs"),
    "entropy": Statistic("Attention entropy", "nats"),
    "spectral_gap": Statistic("Spectral gap", "1 − λ₂"),
    "collapse": Statistic("Collapse of the states", "mean cosine"),
    "dirichlet_energy": Statistic("Dirichlet energy", "relative energy"),
    "sink_share": Statistic("Weight that popular senders take", "share beyond even"),
    "self_share": Statistic("Weight that a node keeps", "share of its row"),
}
# The statistics that are of all nodes, and would be others without the sinks.
WITH_SINKS = "mean", "min", "median", "negative_share", "entropy", "spectral_gap", "self_share"
_SPLITS: dict[str, tuple[str, Line]] = {
    "train": ("training", "solid"),
    "val": ("validation", "dash"),
    "test": ("test", "dot"),
}


@dataclass(frozen=True, eq=False)
class Curve:
    """A line, and its 95% band (2, points) if any. `run` is empty where there is only one."""

    run: str
    role: str
    x: Floats
    y: Floats
    colour: str
    line: Line = "solid"
    band: Floats | None = None

    @property
    def label(self) -> str:
        return f"{self.run}, {self.role}" if self.run else self.role

    @property
    def shaded(self) -> bool:
        """Whether the band is drawn. Among several runs, those of the controls would hide all."""
        return self.band is not None and (self.line == "solid" or not self.run)


@dataclass(frozen=True, eq=False)
class Panel:
    """Curves on shared axes. `ticks` name the positions 0, 1, … of an axis of layers."""

    title: str
    x_label: str
    y_label: str
    curves: list[Curve]
    ticks: list[str] | None = None

    @property
    def legend(self) -> list[tuple[str, str, Line]]:
        """Each label, colour and line. Among several runs, colour is the run and line the role."""
        if not any(curve.run for curve in self.curves):
            own = [(c.role, c.colour, c.line) for c in self.curves if self._needs_roles]
            return list(dict.fromkeys(own))
        runs: list[tuple[str, str, Line]] = [(c.run, c.colour, "solid") for c in self.curves]
        roles = [(c.role, MUTED, c.line) for c in self.curves if self._needs_roles]
        return list(dict.fromkeys(runs + roles))

    @property
    def _needs_roles(self) -> bool:
        return any(curve.role != "model" for curve in self.curves)

    @property
    def asinh_ticks(self) -> dict[float, str] | None:
        """The ticks of the y axis, if its values are so far apart that it must be compressed."""
        sizes = np.abs(np.concatenate([curve.y for curve in self.curves]))
        sizes = sizes[np.isfinite(sizes)]
        if sizes.max(initial=0) <= _HEAVY_TAIL * max(1.0, sizes.min(initial=np.inf)):
            return None
        powers = powers_of_ten(sizes.max(), stride=1 + int(np.log10(sizes.max()) + 2) // 8)
        return {tick: tick_label(tick) for tick in sorted([0, *powers])}


def has_sinks(run: RunContents) -> bool:
    return not run.flow.empty and bool(run.defined["sinks"].any())


def without_sinks(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of the flow table, with the curvatures of the view without sinks where it has them."""
    names = [name.removeprefix("sinkless_") for name in rows if name.startswith("sinkless_")]
    return rows.assign(**{name: sinkless_column(rows, name) for name in names if name in rows})


def run_colour(place: int) -> str:
    return SERIES[place % len(SERIES)]


def trend(
    runs: Sequence[RunContents],
    statistic: str = "median",
    by: str = "step",
    *,
    control: bool = True,
    input_graph: bool = False,
) -> Panel:
    """A statistic over the steps, or over the layers at the last step, with bands over graphs.

    "sinkless_median" is the median without the sinks, and leaves out idle heads as a finding does.
    Over the steps, a statistic that has controls also leaves out the layers that the graph fixes.
    """
    if statistic not in STATISTICS and statistic in scalar_names(runs):
        return scalar(runs, statistic)
    if statistic not in STATISTICS:
        raise unknown("statistic", statistic, [*STATISTICS, *scalar_names(runs)])
    if by not in ("step", "layer"):
        raise unknown("axis", by, ("step", "layer"))
    title, unit, over_heads = STATISTICS[statistic]
    curves = []
    for place, run in enumerate(runs):
        for role, rows, prefix, colour, line in _series(run, by, alone=len(runs) == 1):
            wanted = {"": True, "input_": input_graph}.get(prefix, control)
            column = prefix + statistic.removeprefix("sinkless_")
            if by == "step" and f"shuffled_{statistic.removeprefix('sinkless_')}" in rows:
                rows = learned(rows)
            if statistic == "sinkless_median":
                rows = without_sinks(rows[~rows["idle"]])
            if wanted and column in rows and rows[column].notna().any():
                x, y, *ends = _over_graphs(rows, column, over_heads)
                name, tint = ("", colour) if len(runs) == 1 else (run.name, run_colour(place))
                curves.append(Curve(name, role, x, y, tint, line, np.array(ends)))
    if by == "step":
        return Panel(title, step_unit(runs), unit, curves)
    return Panel(title, "layer", unit, curves, _layer_ticks(runs))


def scalar(runs: Sequence[RunContents], name: str) -> Panel:
    """A number that was logged with `Probe.record`, over the steps."""
    curves = []
    for place, run in enumerate(runs):
        if name in run.scalars and len(values := run.scalars[name][np.isfinite(run.scalars[name])]):
            x, y = values.index.to_numpy(float), values.to_numpy()
            curves.append(Curve(run.name * (len(runs) > 1), "model", x, y, run_colour(place)))
    return Panel(name, step_unit(runs), "", curves)


def scalar_names(runs: Sequence[RunContents]) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run.scalars))


def training(runs: Sequence[RunContents], metric: str = "loss") -> Panel:
    """The loss, or a metric, of each split over the epochs."""
    curves = []
    for place, run in enumerate(runs):
        for order, (split, (name, line)) in enumerate(_SPLITS.items()):
            if metric in logged_metrics([run]) and (column := f"{split}_{metric}") in run.history:
                values = run.history[column].astype(float)
                epochs = run.history.get("epoch", values.index.to_series() + 1)
                x, y = (series[values.notna()].to_numpy(float) for series in (epochs, values))
                if len(runs) == 1:
                    curves.append(Curve("", name, x, y, SERIES[order], line))
                else:
                    curves.append(Curve(run.name, name, x, y, run_colour(place), line))
    return Panel(metric_title(metric), "epoch", "", [curve for curve in curves if len(curve.x)])


def logged_metrics(runs: Sequence[RunContents]) -> list[str]:
    """The names that the runs logged for some split, such as `loss` and `accuracy`."""
    parts = (str(column).partition("_") for run in runs for column in run.history)
    return list(dict.fromkeys(name for split, _, name in parts if split in _SPLITS and name))


def metric_title(metric: str) -> str:
    return _capitalised(SCORES[metric].title if metric in SCORES else metric.replace("_", " "))


def _capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def step_unit(runs: Sequence[RunContents]) -> str:
    return " or ".join(dict.fromkeys(run.unit for run in runs if not run.flow.empty))


def _series(
    run: RunContents, by: str, alone: bool
) -> Iterator[tuple[str, pd.DataFrame, str, str, Line]]:
    """A run's lines: role, rows with their position `x`, prefix of the column, colour, line."""
    if run.flow.empty:
        return
    rows, role = run.averaged.assign(x=run.defined["step"]), "model"
    if by == "layer":
        rows["x"] = pd.Index(run.layers).get_indexer(rows["layer"])
        first, last = run.compared_steps[0], run.steps[-1]
        if alone and first != last and run.has_flow:
            yield f"{run.unit} {first}", rows[rows["step"] == first], "", SERIES[5], "solid"
            role = f"{run.unit} {last}"
        rows = rows[rows["step"] == last]
    # No line joins steps of different rules, nor passes over them.
    rows = rows.sort_values("step", kind="stable")
    for _, alike in rows.groupby((rows["rule"] != rows["rule"].shift()).cumsum()):
        yield role, alike, "", SERIES[0], "solid"
        for control in CONTROLS:
            yield control.label, alike, control.prefix, control.colour, control.line
        yield "input graph", alike, "input_", SERIES[2], "dot"


def _over_graphs(rows: pd.DataFrame, column: str, over_heads: str) -> Floats:
    """Each position, the mean over graphs there, and the ends of its interval: (4, points)."""
    per_graph = rows.groupby(["x", "graph"])[column].agg(over_heads).dropna()
    return np.array([(x, *student_mean(graphs)) for x, graphs in per_graph.groupby("x")]).T


def _layer_ticks(runs: Sequence[RunContents]) -> list[str]:
    """The layers' names where all runs agree on them, and else their depths."""
    names = [run.layer_names for run in runs if not run.flow.empty]
    if all(other == names[0] for other in names):
        return names[0] if names else []
    return [str(depth) for depth in range(max(map(len, names)))]
