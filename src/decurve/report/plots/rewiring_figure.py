"""A graph before and after its rewiring."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from decurve.geometry.rewiring import Edits
from decurve.geometry.rewiring.effect import State
from decurve.graph.arcs import arcs
from decurve.graph.layout import layout
from decurve.report.style import INK, MUTED, NEGATIVE, POSITIVE, axes

_MOST_EDGES = 40_000


def rewiring_figure(edits: Edits, states: dict[str, State], kind: str, title: str = "") -> Figure:
    """The edits on the network, unless it is too large to draw, and the curvature's histograms."""
    drawn = 0 < len(states["before"].curvature) <= _MOST_EDGES
    figure = Figure(figsize=(12, 6) if drawn else (6, 4.5), layout="constrained")
    panels = figure.subplots(1, 1 + drawn, width_ratios=(3, 2)[: 1 + drawn], squeeze=False)[0]
    if drawn:
        _draw_edits(panels[0], edits)
    _draw_histograms(axes(panels[-1]), states, kind)
    figure.suptitle(title, color=INK, parse_math=False)
    return figure


def _draw_edits(ax: Axes, edits: Edits) -> None:
    omega = arcs(edits.graph, symmetrize=True)[0]
    joined = np.flatnonzero(np.diff(omega.indptr))
    points = np.full((omega.shape[0], 2), np.nan)
    points[joined] = layout(omega[joined][:, joined])
    x, y = omega.nonzero()
    kept = np.column_stack([x, y])[(x < y) & edits.keeps(x, y)]
    width = float(np.clip(14 / len(x) ** 0.42, 0.25, 1.5))
    ax.add_collection(LineCollection(list(points[kept]), colors="#b4bac6", lw=width))
    for pairs, colour, style, verb in [
        (edits.removed, NEGATIVE, "dashed", "removed"),
        (edits.added, POSITIVE, "solid", "added"),
    ]:
        lines = LineCollection(list(points[pairs]), colors=colour, lw=width + 0.7, ls=style)
        ax.add_collection(lines).set_label(f"{len(pairs):,} {verb}")
    size = float(np.clip(1500 / len(joined), 0.5, 40))
    ax.scatter(points[:, 0], points[:, 1], s=size, c=INK, lw=0, zorder=3)
    ax.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()


def _draw_histograms(ax: Axes, states: dict[str, State], kind: str) -> None:
    bins = np.histogram_bin_edges(np.concatenate([s.curvature for s in states.values()]), 40)
    styles: list[dict[str, Any]] = [
        {"color": MUTED, "fill": True, "alpha": 0.4},
        {"color": POSITIVE, "lw": 1.5},
    ]
    for (name, state), style in zip(states.items(), styles, strict=True):
        label = f"{name}: spectral gap {state.spectral_gap:.3g}"
        ax.stairs(np.histogram(state.curvature, bins)[0], bins, label=label, **style)
    # The edits are in the tails, which a linear scale would hide in a large graph.
    scale = "log" if len(states["before"].curvature) > 500 else "linear"
    ax.set(xlabel=f"curvature ({kind})", ylabel="edges", yscale=scale)
    ax.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1))
