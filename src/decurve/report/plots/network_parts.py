"""The parts of a network's picture in Matplotlib: edges, nodes, names, or a matrix instead."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection

from decurve.arrays import Floats, Ints
from decurve.report.networks.drawing import Drawing
from decurve.report.style import GRID, INK, literal, tick_places

_MOST_VECTOR_EDGES = 5_000
_MOST_ARROWS = 150
_MOST_TICKS = 50
_LONGEST_NAME = 24


def draw_edges(ax: Axes, drawn: Drawing, colours: Floats, directed: bool = False) -> None:
    """The edges in their order, each in its RGBA colour, on axes that then show nothing else."""
    lines = drawn.points[drawn.ends.T]
    width = float(np.clip(22 / max(len(lines), 1) ** 0.42, 0.25, 2.5))
    if directed and len(lines) <= _MOST_ARROWS:
        style = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.12", "shrinkB": 6}
        for (start, end), colour in zip(lines, colours, strict=True):
            paint = {"color": colour, "linewidth": 0.7 * width}
            ax.annotate("", end, start, arrowprops=style | paint, zorder=2)
    else:
        many = len(lines) > _MOST_VECTOR_EDGES
        look = {"linewidth": width, "alpha": 0.6 if many else 0.9, "rasterized": many}
        ax.add_collection(LineCollection(list(lines), colors=colours)).set(**look)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()


def draw_nodes(ax: Axes, drawn: Drawing, colours: Floats) -> None:
    size = float(np.clip(3000 / len(drawn.nodes), 0.6, 90))
    x, y = drawn.points.T
    many = len(drawn.edges) > _MOST_VECTOR_EDGES
    ax.scatter(x, y, size, colours, ec="white", lw=size / 100, zorder=3, rasterized=many)


def draw_names(ax: Axes, drawn: Drawing, named: Ints, names: pd.Index) -> None:
    """Name some of the drawn nodes, but for those whose name would cover an earlier one."""
    span = np.ptp(drawn.points, axis=0).max()
    taken: list[tuple[Floats, int]] = []
    for place, node in zip(drawn.points[named], names[drawn.nodes[named]], strict=True):
        name = str(node)[:_LONGEST_NAME]
        reaches = ((np.abs(place - other) / span, len(name) + length) for other, length in taken)
        if not any(dx < 0.007 * letters and dy < 0.03 for (dx, dy), letters in reaches):
            taken.append((place, len(name)))
            backing = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none", "alpha": 0.75}
            label = ax.annotate(
                name, tuple(place), (0, 7), textcoords="offset points", bbox=backing
            )
            label.set(color=INK, fontsize=8, ha="center", parse_math=False, zorder=4)


def draw_matrix(ax: Axes, values: Floats, names: pd.Index, colours: ScalarMappable) -> None:
    """A heat map whose rows and columns are the nodes `names`. Of many, every few are named."""
    ax.imshow(values, colours.get_cmap(), interpolation="nearest").set_norm(colours.norm)
    ticks = tick_places(len(names), _MOST_TICKS)
    labels = [literal(str(names[place])[:_LONGEST_NAME]) for place in ticks]
    ax.set_xticks(ticks, labels, rotation=90, size=6)
    ax.set_yticks(ticks, labels, size=6)
    ax.tick_params(length=2, color=GRID)
    ax.spines[:].set_color(GRID)
