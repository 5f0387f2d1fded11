"""The optimal plan behind one curvature: which mass goes where."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import TwoSlopeNorm

from decurve.arrays import Floats, Ints
from decurve.report.networks.plan_bands import Slot, bands_of
from decurve.report.style import CURVATURE_MAP, INK, MUTED, axes

if TYPE_CHECKING:
    from decurve.geometry import Explanation

_GAP = 0.045
_LONGEST_NAME = 22


def plot_transport(explanation: "Explanation", ax: Axes | None = None, most: int = 12) -> Axes:
    """Draw a transport plan: μ_x on the left, μ_y on the right, and a band for each move.

    A band is as wide as its mass. The curvature is the mean of 1 − distance/d(x,y) over the mass,
    so blue bands raise it and orange ones lower it. Each node is named with its mass and its
    potential f, and a band is exactly as long as f rises along it.

    Args:
        explanation: what `decurve.explain` gives.
        ax: the axes to draw on. By default they are those of a new figure.
        most: how many nodes each side names. The lighter ones are pooled.

    Returns:
        The axes.

    Examples:
        >>> import decurve, networkx as nx
        >>> plot_transport(decurve.explain(nx.barbell_graph(5, 0), 4, 5)).get_title()
        'κ(4, 5) = 1 − 2.2 / 1 = −1.2'
    """
    ax = axes(ax, size=(8.5, 5.5))
    x, y = _name(explanation.x), _name(explanation.y)
    left, right, source, target, width, length = bands_of(explanation, most)

    longest = float(np.clip(length.max(), 2, 10))
    colours = ScalarMappable(TwoSlopeNorm(1.0, 0.0, longest), CURVATURE_MAP.reversed())
    starts = _draw_side(ax, 0, source, target, width, left)
    ends = _draw_side(ax, 1, target, source, width, right)
    across = np.linspace(0, 1, 60)
    for i in np.argsort(length):
        edge = starts[i] + (ends[i] - starts[i]) * across**2 * (3 - 2 * across)
        fill = colours.to_rgba(length[i], alpha=0.8)
        ax.fill_between(across, edge, edge + width[i], fc=fill, ec=MUTED, lw=0.3)

    for side, name in enumerate([x, y]):
        heading = f"walk from {name}\n(mass, potential f)"
        ax.text(side, -0.04, heading, ha="center", color=INK, parse_math=False)
    ax.set_title(
        f"κ({x}, {y}) = 1 − {explanation.cost:.4g} / {explanation.distance:.4g} = "
        + f"{explanation.curvature:.4g}".replace("-", "−"),
        color=INK,
        parse_math=False,
    )
    ax.set(xlim=(-0.55, 1.55), ylim=(ax.dataLim.y1 + 0.03, -0.2))
    ax.set_axis_off()
    bar = ax.figure.colorbar(
        colours, ax=ax, shrink=0.6, aspect=25, extend="max" if length.max() > 10 else "neither"
    )
    # The two halves of the bar have different scales, which meet at 1.
    bar.set_ticks([0, 0.5, 1, *range(2, int(longest) + 1, 1 + (longest > 5))])
    bar.set_label("distance moved, in units of the pair's distance")
    return ax


def _draw_side(
    ax: Axes, side: int, slot: Ints, opposite: Ints, width: Floats, slots: list[Slot]
) -> Floats:
    """Draw one measure as a column of bars, and give the height at which each band meets it."""
    sizes = np.bincount(slot, width)
    tops = sizes.cumsum() - sizes + _GAP * np.arange(len(sizes))
    outward = 2 * side - 1
    ax.bar(side + 0.015 * outward, sizes, 0.03, tops, color=INK, ec=INK, lw=0.3)
    for top, size, (name, potential) in zip(tops, sizes, slots, strict=True):
        place = side + 0.045 * outward, top + size / 2
        height = "" if potential is None else f", f = {potential:.3g}"
        text, align = f"{_name(name)}  ({size:.2g}{height})", ("right", "left")[side]
        ax.text(*place, text, ha=align, va="center", color=INK, fontsize=8, parse_math=False)
    order, heights = np.lexsort((opposite, slot)), np.empty(len(slot))
    heights[order] = width[order].cumsum() - width[order] + _GAP * slot[order]
    return heights


def _name(node: Hashable) -> str:
    text = str(node)
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"
