"""A diagnosis as a Matplotlib figure."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from decurve.report.diagnosis.problems import COLLAPSED, FAINT
from decurve.report.style import INK, MUTED, NEGATIVE, SERIES, axes

_LIMIT: dict[str, Any] = {"color": NEGATIVE, "linewidth": 1, "linestyle": "--"}
_LINE: dict[str, Any] = {"marker": "o", "markersize": 3, "clip_on": False}


def diagnosis_figure(
    layers: pd.DataFrame, distances: pd.DataFrame, drawing: pd.DataFrame, needs: int | None
) -> Figure:
    count = 2 + (not distances.empty) + (not drawing.empty)
    figure = Figure((3.3 * count, 3), layout="constrained")
    places = iter(figure.subplots(1, count))
    depth = np.arange(len(layers))

    ax = _panel(next(places), "Collapse", "layer", "mean cosine of its input states")
    ax.plot(depth, layers["collapse"], color=SERIES[0], **_LINE)
    ax.axhline(COLLAPSED, label="over-smoothed", **_LIMIT)
    ax.set_ylim(min(0, layers["collapse"].min() - 0.02), 1.03)

    ax = _panel(next(places), "Signal", "layer", "gradient × size of the states")
    _on_a_log_scale(ax, depth, layers["signal"], SERIES[0], "")
    ax.axhline(FAINT, label="vanishing", **_LIMIT)

    if not distances.empty:
        ax = _panel(next(places), "Influence by distance", "hops", "")
        _on_a_log_scale(ax, distances["hops"], distances["share"], SERIES[0], "share of all")
        strongest = distances["strongest"]
        _on_a_log_scale(ax, distances["hops"], strongest, SERIES[2], "strongest node")
        if needs is not None:
            ax.axvline(needs, label="needed", **_LIMIT)
    for ax in figure.axes[:3]:
        if ax.get_legend_handles_labels()[0]:
            ax.legend(frameon=False, fontsize=8)
    if not drawing.empty:
        _draw_blame(next(places), drawing)
    return figure


def _panel(ax: Axes, title: str, x_label: str, y_label: str) -> Axes:
    axes(ax).set(title=title, xlabel=x_label, ylabel=y_label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax


def _on_a_log_scale(ax: Axes, x: np.ndarray, y: pd.Series, colour: str, label: str) -> None:
    """Zeros have no place on the scale, so they are crosses on its lower edge."""
    ax.plot(x, y.where(y > 0), color=colour, label=label, **_LINE)
    if (zero := (y == 0).to_numpy()).any():
        on_the_edge: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
        name = "" if ax.lines[1:] else "zero"
        ax.plot(x[zero], np.zeros(zero.sum()), "x", color=MUTED, label=name, **on_the_edge)
    if not (y > 0).any():
        ax.set_ylim(FAINT / 10, 1)
    ax.set_yscale("log")


def _draw_blame(ax: Axes, drawing: pd.DataFrame) -> None:
    lines = drawing[["x0", "y0", "x1", "y1"]].to_numpy().reshape(-1, 2, 2)
    blamed = drawing["kept"].notna().to_numpy()
    colours = np.where(blamed, NEGATIVE, "#b8bfc9").tolist()
    ax.add_collection(LineCollection(list(lines), colors=colours, linewidths=0.6 + 2 * blamed))
    ax.scatter(lines[..., 0], lines[..., 1], s=10, color=MUTED, zorder=3)
    worst = drawing[["source", "target"]].to_numpy()[-1]
    for node, place in zip(worst, lines[-1], strict=True):
        ax.annotate(str(node), tuple(place), (0, 5), textcoords="offset points", color=INK)
    ax.set(title="Where influence is lost", aspect="equal", adjustable="datalim")
    ax.set_axis_off()
