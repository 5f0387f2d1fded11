"""What each line chart shows, apart from how it is drawn: the page and Matplotlib share these."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.errors import unknown
from decurve.report.intervals import mean_over_graphs
from decurve.report.run import Run
from decurve.report.style import MUTED, SERIES

Line = Literal["solid", "dash", "dot"]
MOST_MARKERS = 30
# Past this size a few values would flatten all others, so the axis turns logarithmic.
_HEAVY_TAIL = 10.0


class Statistic(NamedTuple):
    title: str
    unit: str
    over_heads: str = "mean"


STATISTICS = {
    "mean": Statistic("Mean curvature", "κ"),
    "min": Statistic("Lowest curvature of a graph", "κ", over_heads="min"),
    "median": Statistic("Median curvature of a head", "κ"),
    "negative_share": Statistic("Negative pairs", "share of pairs"),
    "entropy": Statistic("Attention entropy", "nats"),
    "spectral_gap": Statistic("Spectral gap", "1 − λ₂"),
    "dirichlet_energy": Statistic("Dirichlet energy", "relative to the states' norm"),
    "self_share": Statistic("Weight that a node keeps", "share of its row"),
}
METRICS = {
    "mae": "Mean absolute error",
    "weighted_accuracy": "Class-weighted accuracy",
}
_SPLITS: dict[str, tuple[str, Line]] = {
    "train": ("training", "solid"),
    "val": ("validation", "dash"),
    "test": ("test", "dot"),
}


@dataclass(frozen=True, eq=False)
class Curve:
    """A line, and its 95% band (2, points) where it has one."""

    label: str
    x: Floats
    y: Floats
    colour: str
    line: Line = "solid"
    band: Floats | None = None


@dataclass(frozen=True, eq=False)
class Panel:
    """Curves on shared axes. `ticks` name the positions 0, 1, … of an axis of layers."""

    title: str
    x_label: str
    y_label: str
    curves: list[Curve]
    ticks: list[str] | None = None

    @property
    def heavy_tailed(self) -> bool:
        sizes = np.abs(np.concatenate([curve.y for curve in self.curves]))
        sizes = sizes[np.isfinite(sizes)]
        return bool(sizes.max(initial=0) > _HEAVY_TAIL * max(1.0, sizes.min(initial=np.inf)))


def run_colour(number: int) -> str:
    return SERIES[number % len(SERIES)]


def trend(
    runs: Sequence[Run],
    statistic: str = "mean",
    by: str = "step",
    *,
    control: bool = True,
    input_graph: bool = False,
) -> Panel:
    """A statistic over the steps, or over the layers at the last step, with bands over graphs."""
    if statistic not in STATISTICS:
        raise unknown("statistic", statistic, STATISTICS)
    if by not in ("step", "layer"):
        raise unknown("axis", by, ("step", "layer"))
    title, unit, over_heads = STATISTICS[statistic]
    alone, curves = len(runs) == 1, []
    for number, run in enumerate(runs):
        if run.flow.empty:
            continue
        rows = run.defined.assign(x=_positions(run, by))
        shown = rows if by == "step" else rows[rows["step"] == run.steps[-1]]
        colour = run_colour(number)
        name = "model" if alone else run.name
        lines: list[tuple[str, pd.DataFrame, str, str, Line]] = []
        if alone and by == "layer" and len(run.steps) > 1:
            name, first = f"{run.unit} {run.steps[-1]}", rows[rows["step"] == run.steps[0]]
            lines.append((f"{run.unit} {run.steps[0]}", first, statistic, SERIES[5], "solid"))
        lines.append((name, shown, statistic, colour, "solid"))
        if control:
            label = "shuffled control" if alone else f"{name}, shuffled"
            lines.append(
                (label, shown, f"shuffled_{statistic}", MUTED if alone else colour, "dash")
            )
        if input_graph:
            label = "input graph" if alone else f"{name}, input graph"
            lines.append(
                (label, shown, f"input_{statistic}", SERIES[2] if alone else colour, "dot")
            )
        for label, table, column, tint, line in lines:
            if column in table and table[column].notna().any():
                x, y, *band = _over_graphs(table, column, over_heads)
                banded = alone or line == "solid"
                curves.append(Curve(label, x, y, tint, line, np.array(band) if banded else None))
    if by == "step":
        return Panel(title, step_unit(runs), unit, curves)
    return Panel(title, "layer", unit, curves, _layer_ticks(runs))


def training(runs: Sequence[Run], metric: str = "loss") -> Panel:
    """The loss, or a metric, of each split over the epochs."""
    curves = []
    for number, run in enumerate(runs):
        for order, (split, (name, line)) in enumerate(_SPLITS.items()):
            if metric in logged_metrics([run]) and (column := f"{split}_{metric}") in run.history:
                values = run.history[column].astype(float)
                epochs = run.history.get("epoch", values.index.to_series() + 1)
                x, y = (series[values.notna()].to_numpy(float) for series in (epochs, values))
                if len(runs) == 1:
                    curves.append(Curve(name, x, y, SERIES[order], line))
                else:
                    curves.append(Curve(f"{run.name}, {name}", x, y, run_colour(number), line))
    return Panel(metric_title(metric), "epoch", "", [curve for curve in curves if len(curve.x)])


def logged_metrics(runs: Sequence[Run]) -> list[str]:
    """The names that the runs logged for some split, such as `loss` and `accuracy`."""
    parts = (str(column).partition("_") for run in runs for column in run.history)
    return list(dict.fromkeys(name for split, _, name in parts if split in _SPLITS and name))


def metric_title(metric: str) -> str:
    return METRICS.get(metric, metric.replace("_", " ").capitalize())


def step_unit(runs: Sequence[Run]) -> str:
    return " or ".join(dict.fromkeys(run.unit for run in runs if not run.flow.empty))


def short_names(layers: Sequence[str]) -> list[str]:
    """Module names without the dotted parts that all of them begin or end with."""
    if len(layers) < 2:
        return [layer or "model" for layer in layers]
    parts = [layer.split(".") for layer in layers]
    spare = min(map(len, parts)) - 1
    start = min(_shared_start(parts), spare)
    end = min(_shared_start([part[::-1] for part in parts]), spare - start)
    return [".".join(part[start : len(part) - end]) or "model" for part in parts]


def _shared_start(parts: list[list[str]]) -> int:
    alike = (len(set(words)) == 1 for words in zip(*parts, strict=False))
    return sum(takewhile(bool, alike))


def _positions(run: Run, by: str) -> pd.Series:
    if by == "step":
        return run.defined["step"]
    return run.defined["layer"].map({layer: depth for depth, layer in enumerate(run.layers)})


def _over_graphs(rows: pd.DataFrame, column: str, over_heads: str) -> Floats:
    """Each position, the mean over graphs there, and the ends of its interval: (4, points)."""
    per_graph = rows.groupby(["x", "graph"])[column].agg(over_heads).dropna()
    return np.array([(x, *mean_over_graphs(graphs)) for x, graphs in per_graph.groupby("x")]).T


def _layer_ticks(runs: Sequence[Run]) -> list[str]:
    """The layers' names where all runs agree on them, and else their depths."""
    names = [short_names(run.layers) for run in runs if not run.flow.empty]
    if all(other == names[0] for other in names):
        return names[0] if names else []
    return [str(depth) for depth in range(max(map(len, names)))]
