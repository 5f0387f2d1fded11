"""Curvature over time, or from graph to graph of any collection."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from decurve.report.plots.captions import shortened
from decurve.report.style import GRID, INK, MUTED, NEGATIVE, POSITIVE, axes, literal, tick_places
from decurve.studies.graph_tables import by_graph

if TYPE_CHECKING:
    from decurve.geometry import Curvature, Curvatures

_MOST_NAMES = 60


def series_figure(result: "Curvature | Curvatures", title: str = "", joined: bool = True) -> Figure:
    """Draw each graph's curvature, its shares of negative and undefined edges, and its size.

    Args:
        result: The curvature of a collection, such as that of `decurve.studies.windows`.
        title: A title above the panels.
        joined: Whether the graphs follow each other in time, and so are joined by lines.

    Returns:
        The figure.

    Examples:
        >>> import decurve, networkx as nx
        >>> years = {2020 + n: nx.barbell_graph(4, n) for n in range(5)}
        >>> len(series_figure(decurve.curvature(years)).axes)
        3
    """
    table = by_graph(result)
    figure = Figure(figsize=(10, 6), layout="constrained")
    top, middle, bottom = map(axes, figure.subplots(3, sharex=True, height_ratios=(3, 1.4, 1)))
    places = _place(bottom, table.index)
    dots: dict[str, Any] = {"marker": "o", "markersize": np.clip(200 / len(table), 1, 4)}
    dots |= {"linestyle": "-" if joined else "", "linewidth": 1.4}

    spread = top.fill_between if joined else top.vlines
    quartiles = table.lower_quartile, table.upper_quartile
    spread(
        places, *quartiles, color=POSITIVE, alpha=0.2, linewidth=3 * (not joined), label="quartiles"
    )
    top.plot(places, table["median"], color=POSITIVE, label="median", zorder=3, **dots)
    # The quartiles set the range, because one heavy tail can put a mean far below all else.
    limits = top.get_ylim()
    crosses: dict[str, Any] = dots | {"linewidth": 0.8, "marker": "x"}
    top.plot(places, table["mean"], color=INK, label="mean", **crosses)
    top.axhline(0, color=GRID, zorder=0)
    reach = np.clip(
        table["mean"].agg(["min", "max"]), *(limits + np.ptp(limits) * np.array([-1, 1]))
    )
    margin = np.ptp(limits) / 20
    top.set_ylim(min(limits[0], reach["min"] - margin), max(limits[1], reach["max"] + margin))
    top.set_ylabel("curvature κ")

    middle.plot(
        places, table.negative_share, color=NEGATIVE, label="negative, of the defined", **dots
    )
    middle.plot(places, table.undefined_share, color=MUTED, label="undefined", **dots)
    middle.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    middle.set(ylabel="share of edges", ylim=(-0.02, max(middle.get_ylim()[1], 0.1)))
    bottom.vlines(places, 0, table.pairs, color=MUTED, linewidth=np.clip(300 / len(table), 0.5, 6))
    bottom.set(ylabel="edges", ylim=(0, None))
    for ax in top, middle:
        ax.legend(frameon=False, ncols=3, loc="lower left", bbox_to_anchor=(0, 0.97), fontsize=9)
    figure.align_ylabels()
    if title:
        figure.suptitle(literal(title), color=INK)
    return figure


def _place(ax: Axes, names: pd.Index) -> Any:
    """Where each graph stands along the axis, which is marked to suit their names."""
    names = names.to_timestamp() if isinstance(names, pd.PeriodIndex) else names
    if names.dtype.kind == "M":
        ax.xaxis.set_major_locator(locator := AutoDateLocator())  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        return names
    if names.dtype.kind in "iuf":
        ax.xaxis.set_major_locator(MaxNLocator(integer=names.dtype.kind != "f"))
        return names
    named = tick_places(len(names), _MOST_NAMES)
    ax.set_xticks(named, [shortened(names[place]) for place in named], rotation=90, fontsize=8)
    return np.arange(len(names))
