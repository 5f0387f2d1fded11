"""The maps of layers and heads that a page shows, with the sinks and without them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from decurve.report.analysis.panels import has_sinks
from decurve.report.analysis.run import RunContents
from decurve.report.analysis.summaries import MAPS, layer_head_maps
from decurve.report.page import figures
from decurve.report.page.figures import Figure
from decurve.report.style import colour_limit

# Smaller differences are within the matched control's own error, and must not look strong.
_LEAST_LIMIT = 0.1
_SHARES = "sink_share", "parked_share", "working_share"


def head_maps(runs: Sequence[RunContents], ends: tuple[float, float]) -> Iterator[Figure]:
    """A few maps a run, each on a colour scale that all the runs share. `ends` are those of κ."""
    sinkless = list(_maps(runs, ends, sinkless=True))
    if not any(map(has_sinks, runs)):
        yield from sinkless
        return
    for figure, whole in zip(sinkless, _maps(runs, ends, sinkless=False), strict=True):
        has_views = has_sinks(runs[figure.data["run"]]) and figure.data["column"] not in _SHARES
        yield figures.switchable(figure, whole) if has_views else figure


def _maps(
    runs: Sequence[RunContents], ends: tuple[float, float], sinkless: bool
) -> Iterator[Figure]:
    tables = [
        {name: layer_head_maps(run, name, sinkless=sinkless) for name in _mapped(run)}
        for run in runs
    ]
    for place, (run, maps) in enumerate(zip(runs, tables, strict=True)):
        about = f"{run.name}, {run.unit} {run.steps[-1]}" if run.has_flow else run.name
        for name, shown in maps.items():
            cells = {"run": place, "column": name}
            title = MAPS[name].replace("nodes", run.terms.nodes)
            if name in _SHARES:
                yield figures.heads(shown, title, (0, 1), about, ramp="share", **cells)
                continue
            alike = [each[name][0] for each in tables if name in each]
            scale = ends if name == "median" else _symmetric(*alike)
            figure = figures.heads(shown, title, scale, about, idle=_idle(run), **cells)
            yield replace(figure, caption=_when(run, name))


def _when(run: RunContents, statistic: str) -> str:
    """Whether a map is of a level or of a change, and at which steps."""
    if not run.has_flow:
        return ""
    first, last = (f"{run.unit} {step}" for step in (run.compared_steps[0], run.steps[-1]))
    is_change = statistic.endswith("_change")
    return f"The change from {first} to {last}." if is_change else f"The level at {last}."


class _Side(NamedTuple):
    """One side of a comparison: a run, or one graph of it."""

    name: str
    run: RunContents
    graph: int | None = None


def head_by_head(runs: Sequence[RunContents], noun: str) -> Iterator[Figure]:
    """The two inputs of one run, or two runs with the same layers, set against each other.

    Our trainer's runs are left out, since heads that were trained apart do not correspond.
    """
    graphs = sorted(runs[0].defined["graph"].unique().tolist())
    if len(runs) == 2 and not any(run.metrics for run in runs):
        sides, opens = [_Side(run.name, run) for run in runs], {"beside": "run-1"}
        remark = "Heads correspond only if one model was made from the other."
    elif len(runs) == 1 and len(graphs) == 2 and noun in ("text", "image"):
        sides = [_Side(f"{noun} {graph}", runs[0], graph) for graph in graphs]
        remark, opens = "", {"graph": str(graphs[0]), "beside": f"graph-{graphs[1]}"}
    else:
        return
    sinkless = _paired(sides, opens, remark, sinkless=True)
    if any(has_sinks(side.run) for side in sides):
        yield from map(figures.switchable, sinkless, _paired(sides, opens, remark, sinkless=False))
    else:
        yield from sinkless


def _paired(
    sides: list[_Side], opens: dict[str, str], remark: str, sinkless: bool
) -> Iterator[Figure]:
    first, second = (
        layer_head_maps(s.run, "median", graph=s.graph, sinkless=sinkless)[0] for s in sides
    )
    kinds = [
        side.run.defined.groupby("layer", sort=False)["kind"].first().tolist() for side in sides
    ]
    if first.shape != second.shape or kinds[0] != kinds[1]:
        return
    one, other = (side.name for side in sides)
    gap, idle = second.set_axis(first.index) - first, np.all([_idle(*s[1:]) for s in sides], axis=0)
    cells = {"run": 0, "column": "difference", "idle": idle, "opens": opens}
    figure = figures.heads([gap], "Difference of median curvature", _symmetric(gap), "", **cells)
    yield replace(figure, caption=f"That of {other}, less that of {one}. {remark}".strip())

    names = [f"layer {layer}, head {head}" for layer in first.index for head in first]
    labels = np.where(idle, "idle in both", "head").ravel()
    table = pd.DataFrame(
        {"x": np.ravel(first), "y": np.ravel(second), "name": names, "label": labels}
    )
    caption = "A head on the diagonal has the same median in both."
    axes = {"xLabel": one, "yLabel": other, "diagonal": "equal"}
    table = table.dropna().sort_values("label", kind="stable")
    yield figures.points(table, "Median curvature, head by head", caption, "", **axes)


def _mapped(run: RunContents) -> list[str]:
    levels = ["median", "structure"] if run.has_controls else ["median"]
    if run.has_flow:
        return levels + [f"{name}_change" for name in levels]
    if has_sinks(run):
        return [*levels, "parked_share", "working_share"]
    return levels + ["sink_share"] * run.has_controls


def _idle(run: RunContents, graph: int | None = None) -> np.ndarray:
    """(layers, heads): which heads are idle on all graphs."""
    return np.asarray(layer_head_maps(run, "idle", graph=graph)[0] == 1)


def _symmetric(*tables: pd.DataFrame) -> tuple[float, float]:
    limit = max(colour_limit(np.concatenate([np.ravel(t) for t in tables])), _LEAST_LIMIT)
    return -limit, limit
