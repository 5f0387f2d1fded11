"""The figures of whole runs as plain data. Each `kind` is drawn by a module in `scripts/charts`."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from decurve.report.analysis.panels import MOST_MARKERS, Panel, run_colour
from decurve.report.analysis.summaries import RIDGE_HEIGHT, Distribution, off_axis
from decurve.report.page.packing import short
from decurve.report.style import CONTROLS

VIEWS = {True: "without the sinks", False: "with the sinks"}
"""The words for each view, by whether it is sinkless."""

_MOST_POINTS = 3000


@dataclass(frozen=True)
class Figure:
    """A figure's words and its data. `about` says whose figure it is, once it has been saved.

    In a model that has sinks, `view` is one of `VIEWS`. If the figure follows the page's switch,
    `with_sinks` is what takes its place.
    """

    kind: str
    title: str
    caption: str = ""
    about: str = ""
    data: dict[str, Any] = field(default_factory=dict)
    view: str = ""
    with_sinks: "Figure | None" = None

    def contents(self) -> dict[str, Any]:
        """The figure as the page reads it."""
        own = {name: value for name, value in vars(self).items() if name != "with_sinks"}
        return own | {"withSinks": self.with_sinks and self.with_sinks.contents()}


def switchable(sinkless: Figure, with_sinks: Figure) -> Figure:
    """One figure that follows the page's switch between the two views."""
    return replace(sinkless, view=VIEWS[True], with_sinks=replace(with_sinks, view=VIEWS[False]))


def lines(panel: Panel, caption: str = "", height: int = 240) -> Figure:
    curves = [
        {
            "run": curve.run,
            "role": curve.role,
            "label": curve.label,
            "colour": curve.colour,
            "line": curve.line,
            "x": short(curve.x),
            "y": short(curve.y),
            "band": None if curve.band is None else short(curve.band),
            "shaded": curve.shaded,
            "marked": len(curve.x) <= MOST_MARKERS,
        }
        for curve in panel.curves
    ]
    data = {
        "curves": curves,
        "legend": [dict(zip(("label", "colour", "line"), e, strict=True)) for e in panel.legend],
        "xLabel": panel.x_label,
        "yLabel": panel.y_label,
        "ticks": panel.ticks,
        "asinhTicks": list(panel.asinh_ticks or ()),
        "height": height,
    }
    return Figure("lines", panel.title, caption, data=data)


def ridges(distribution: Distribution, unit: str, colour: str, about: str) -> Figure:
    rows = [
        {
            "step": ridge.step,
            "shares": short(ridge.shares, 4),
            "median": ridge.median,
            "remarks": off_axis(ridge),
        }
        for ridge in distribution.ridges
    ]
    series = [{"label": "model", "colour": colour}, *(each._asdict() for each in CONTROLS)]
    series = series[: len(distribution.ridges[0].shares)]
    data = {"edges": short(distribution.edges), "rows": rows, "series": series, "unit": unit}
    return Figure("ridges", "Distribution of curvature", "", about, data | {"rise": RIDGE_HEIGHT})


def heads(
    tables: list[pd.DataFrame], title: str, ends: tuple[float, float], about: str, **data: Any
) -> Figure:
    """A map of layers × heads. `tables` hold its values and the two ends of their intervals."""
    cells = short([table.to_numpy(float) for table in tables])
    data |= {"layers": list(tables[0].index), "cells": cells, "range": ends}
    return Figure("heads", title, "", about, data)


def points(table: pd.DataFrame, title: str, caption: str, about: str, **data: Any) -> Figure:
    """A scatter plot of the columns x and y, with a colour for each label."""
    if len(table) > _MOST_POINTS:
        caption += f" It shows a random {_MOST_POINTS:,} of {len(table):,} points."
        table = table.sample(_MOST_POINTS, random_state=0)
    data["groups"] = [
        {
            "label": label,
            "colour": run_colour(place),
            "x": short(group["x"], 5),
            "y": short(group["y"], 5),
            "names": np.asarray(group["name"], dtype=str).tolist() if "name" in group else None,
        }
        for place, (label, group) in enumerate(table.groupby("label", sort=False))
    ]
    return Figure("points", title, caption, about, data)
