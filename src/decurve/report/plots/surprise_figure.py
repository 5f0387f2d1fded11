"""A graph's curvature beside what its null graphs lead one to expect."""

from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from decurve.report.plots.captions import count_significant, panel_title, room_for, shortened
from decurve.report.style import GRID, INK, MUTED, NEGATIVE, POSITIVE, axes, literal
from decurve.studies.significance.result_tables import LEVEL

if TYPE_CHECKING:
    from decurve.studies import Surprise

_LISTED = 15
_MOST_VECTOR_POINTS = 5_000


def surprise_figure(surprise: "Surprise", title: str = "") -> Figure:
    """Draw each edge's curvature against its expected value, and the lowest z-scores.

    Args:
        surprise: What `decurve.studies.surprise` returned.
        title: A title above the three panels.

    Returns:
        The figure.

    Examples:
        >>> import decurve, networkx as nx
        >>> len(surprise_figure(decurve.studies.surprise(nx.barbell_graph(5, 0), nulls=19)).axes)
        3
    """
    edges, nodes = surprise.edges.dropna(subset="z"), surprise.nodes.dropna(subset="z")
    low_edges, low_nodes = edges.nsmallest(_LISTED, "z"), nodes.nsmallest(_LISTED, "z")
    joint = " → " if surprise.directed else " – "
    pairs = [
        joint.join(map(shortened, pair))
        for pair in zip(low_edges.source, low_edges.target, strict=True)
    ]
    names = [shortened(node) for node in low_nodes.node]
    figure = Figure(figsize=(11 + room_for(pairs) + room_for(names), 4.2), layout="constrained")
    left, middle, right = map(axes, figure.subplots(1, 3, width_ratios=(1.5, 1, 1)))

    drawn = edges.sort_values("p_corrected", ascending=False)
    size, dense = float(np.clip(3000 / len(edges), 3, 24)), len(edges) > _MOST_VECTOR_POINTS
    usual = float(edges.expected.median())
    if surprise.null == "points":  # all edges have one expected value
        across, slope, meaning = drawn.curvature.rank(method="first"), 0, "edges in order. Dashed: "
    else:
        across, slope, meaning = drawn.expected, 1, ""
    left.scatter(across, drawn.curvature, size, _colours(drawn), lw=0, rasterized=dense)
    left.axline((usual, usual), slope=slope, color=INK, linewidth=0.8, linestyle="--")
    left.set_xlabel(fill(f"{meaning}κ expected from {surprise.draws:,} {surprise.against}", 56))
    left.set_ylabel("curvature κ")
    panel_title(left, "a  All edges", f"coloured: {count_significant(edges)}")

    _draw_scores(middle, low_edges, pairs)
    panel_title(middle, "b  Lowest edges", f"coloured: corrected p ≤ {LEVEL}")
    _draw_scores(right, low_nodes, names)
    panel_title(right, "c  Lowest nodes", f"coloured: corrected p ≤ {LEVEL}")
    if title:
        figure.suptitle(literal(title), color=INK)
    return figure


def _colours(table: pd.DataFrame) -> list[str]:
    by_side = np.where(table.z < 0, NEGATIVE, POSITIVE)
    return list(np.where(table.p_corrected <= LEVEL, by_side, f"{MUTED}66"))


def _draw_scores(ax: Axes, table: pd.DataFrame, names: list[str]) -> None:
    finite = table.z[np.isfinite(table.z)].abs()
    limit = 1.2 * finite.max() if len(finite) else 1.0
    ax.barh(range(len(table)), table.z.clip(-limit, limit), 0.7, color=_colours(table))
    ax.axvline(0, color=GRID, zorder=0)
    ax.set_yticks(range(len(table)), names, fontsize=8)
    ax.set(xlabel="z-score", ylim=(len(table) - 0.4, -0.6))
