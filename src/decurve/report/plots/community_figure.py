"""A network coloured by its communities, beside their sizes."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from decurve.arrays import Floats, Ints
from decurve.graph import Graph
from decurve.graph.arcs import arcs
from decurve.report.networks.drawing import drawing
from decurve.report.networks.matrix_view import clustered, is_dense
from decurve.report.plots.network_parts import draw_edges, draw_matrix, draw_names, draw_nodes
from decurve.report.style import INK, MUTED, SERIES, axes, weight_limit

# The largest communities have a colour each, and all the others share a grey.
_COLOURS = to_rgba_array([*SERIES[:7], "#7b52ab", "#a6cf4b", "#8c564b", "#f0e442", "#a9afb9"])
_BETWEEN = "#d5d9e0"
_MOST_BARS = 30
_MOST_NAMES = 40


def communities_figure(graph: Graph, community: pd.Series, title: str = "") -> Figure:
    """The network and its communities' sizes. `community` numbers them from 0, by falling size."""
    figure = Figure(figsize=(12, 6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 1.3))
    number = community.to_numpy()
    if is_dense(graph):
        _draw_blocks(left, graph, number)
    elif (graph.source != graph.target).any():
        _draw_network(left, graph, number)
    _draw_sizes(axes(right), np.bincount(number))
    figure.suptitle(title, color=INK, parse_math=False)
    return figure


def _colours(number: Ints) -> Floats:
    return np.asarray(_COLOURS[np.minimum(number, len(_COLOURS) - 1)])


def _draw_network(ax: Axes, graph: Graph, number: Ints) -> None:
    """An edge within a community has its colour. Of a large network, the part around a border."""
    inside = number[graph.source] == number[graph.target]
    drawn = drawing(graph, inside.astype(float))
    own = (_colours(number[graph.source[drawn.edges]]) + 1) / 2
    draw_edges(ax, drawn, np.where(inside[drawn.edges, None], own, to_rgba(_BETWEEN)))
    draw_nodes(ax, drawn, _colours(number[drawn.nodes]))
    by_degree = np.argsort(-np.bincount(drawn.ends.ravel()), kind="stable")
    hubs = by_degree[np.unique(number[drawn.nodes[by_degree]], return_index=True)[1]]
    named = by_degree if len(by_degree) <= _MOST_NAMES else hubs[: len(_COLOURS) - 1]
    draw_names(ax, drawn, named, graph.nodes)
    ax.set_title(f"{drawn.caption}; grey: between communities", color=MUTED, fontsize=10)


def _draw_blocks(ax: Axes, graph: Graph, number: Ints) -> None:
    weights = arcs(graph, symmetrize=False)[0].toarray()
    order = clustered(weights)
    order = order[np.argsort(number[order], kind="stable")]
    weights = weights[np.ix_(order, order)]
    greys = ScalarMappable(Normalize(0, weight_limit(weights)), colormaps["Greys"])
    draw_matrix(ax, weights, graph.nodes[order], greys)
    sizes = np.bincount(number)
    for end, size, colour in zip(sizes.cumsum(), sizes, _colours(np.unique(number)), strict=True):
        corner = end - size - 0.5
        ax.add_patch(Rectangle((corner, corner), size, size, fill=False, ec=colour, lw=1.8))
    ax.set_title("the weights, with each community in a frame", color=MUTED, fontsize=10)


def _draw_sizes(ax: Axes, sizes: Ints) -> None:
    shown = np.arange(min(len(sizes), _MOST_BARS))
    ax.bar_label(ax.barh(shown, sizes[shown], color=_colours(shown)), padding=3, fontsize=8)
    which = f"the {_MOST_BARS} largest of " * (len(sizes) > _MOST_BARS)
    ax.set_title(f"{which}{len(sizes):,} communities", color=MUTED, fontsize=10)
    ax.set(xlabel="nodes", ylabel="community", ylim=(max(len(shown), 8) - 0.4, -0.6), yticks=shown)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
