"""A network coloured by curvature, beside the histogram of that curvature."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from decurve.arrays import Floats
from decurve.files import StrPath, atomic_write
from decurve.graph import Graph
from decurve.graph.annotate import node_curvature
from decurve.graph.palette import curvature_norm
from decurve.report.networks.drawing import colour_range, drawing
from decurve.report.networks.histogram import spread_of
from decurve.report.networks.matrix_view import clustered, is_dense
from decurve.report.plots.network_parts import draw_edges, draw_matrix, draw_names, draw_nodes
from decurve.report.style import CURVATURE_MAP, GRID, INK, LINE_MAP, MUTED, axes, robust_limits
from decurve.tables import check_format

if TYPE_CHECKING:
    from decurve.geometry import Curvature

FIGURE_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")

_MOST_NAMES = 40


def network_figure(result: "Curvature", title: str = "", *, coordinates: bool = True) -> Figure:
    """Draw a network beside the histogram of its curvature, on one colour scale.

    A dense network is drawn as a matrix whose nodes are ordered by clustering, and a stack as the
    median and quartiles of each matrix.

    Args:
        result: what `decurve.curvature` gives for one graph or one stack.
        title: the heading of the figure.
        coordinates: whether to place the nodes by their longitude and latitude, or by their x and
            y, if they have these.

    Returns:
        A Matplotlib figure.

    Examples:
        >>> import decurve, networkx as nx
        >>> network_figure(decurve.curvature(nx.barbell_graph(5, 0))).axes[0].get_title()
        '21 edges'
    """
    figure = Figure(figsize=(12, 6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    values = result.values[np.isfinite(result.values)]
    dense = result.graph is not None and is_dense(result.graph)
    colours = _scale(CURVATURE_MAP if dense else LINE_MAP, *colour_range(values))
    if result.graph is None:
        _draw_stack(axes(left), result, colours)
    elif dense:
        _draw_dense(left, result, colours)
    else:
        _draw_network(left, result.graph, result.edge_values(), colours, coordinates)
    _draw_histogram(axes(right), values, colours)
    beyond = int(values.min() < colours.get_clim()[0]), int(values.max() > colours.get_clim()[1])
    extend = (("neither", "max"), ("min", "both"))[beyond[0]][beyond[1]]
    bar = figure.colorbar(colours, ax=left, shrink=0.5, aspect=25, pad=0.02, extend=extend)
    bar.set_label("κ")
    figure.suptitle(title, color=INK, parse_math=False)
    return figure


def write_figure(figure: Figure, path: StrPath) -> None:
    suffix = check_format(path, FIGURE_SUFFIXES)
    with atomic_write(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(scratch, format=suffix[1:], dpi=150)


def _scale(colours: Colormap, low: float, high: float) -> ScalarMappable:
    """Negative values take the first half of the colours, and positive ones the second."""
    if low < 0 < high:
        return ScalarMappable(curvature_norm(low, high), colours)
    half = colours(np.linspace(0, 0.5, 128) + 0.5 * (low > 0))
    return ScalarMappable(Normalize(low, high), ListedColormap(half))


def _draw_network(
    ax: Axes, graph: Graph, edge_values: Floats, colours: ScalarMappable, coordinates: bool
) -> None:
    """Edges by their curvature, and nodes by the mean of their edges'."""

    def painted(values: Floats) -> Floats:
        return np.where(np.isnan(values)[:, None], to_rgba(GRID), colours.to_rgba(values))

    drawn = drawing(graph, edge_values, coordinates)
    kappa = edge_values[drawn.edges]
    draw_edges(ax, drawn, painted(kappa), graph.directed)
    draw_nodes(ax, drawn, painted(node_curvature(graph, edge_values).to_numpy()[drawn.nodes]))
    of_lowest = drawn.ends[:, :-4:-1].T.ravel()
    named = np.arange(len(drawn.nodes)) if len(drawn.nodes) <= _MOST_NAMES else of_lowest
    draw_names(ax, drawn, named, graph.nodes)
    caption = drawn.caption + "; faint: no value" * bool(np.isnan(kappa).any())
    ax.set_title(caption, color=MUTED, fontsize=10)


def _draw_dense(ax: Axes, result: "Curvature", colours: ScalarMappable) -> None:
    matrix = result.to_matrix()
    order = clustered(matrix)
    draw_matrix(ax, matrix[np.ix_(order, order)], result.nodes[order], colours)
    if result.directed:
        ax.set(ylabel="source", xlabel="target")
    ax.set_title(f"{len(order):,} nodes, with like ones together", color=MUTED, fontsize=10)


def _draw_stack(ax: Axes, result: "Curvature", colours: ScalarMappable) -> None:
    by_matrix = pd.Series(result.values).groupby(result.matrix)
    low, median, high = by_matrix.quantile([0.25, 0.5, 0.75]).unstack().to_numpy().T
    places, size = list(by_matrix.size().index), float(np.clip(2500 / len(median), 2, 50))
    ax.vlines(places, low, high, color="#b8bfc9", linewidth=size / 25)
    ax.scatter(places, median, s=size, c=colours.to_rgba(median), zorder=3)
    bottom, top = robust_limits(np.concatenate([low, high]))
    ax.set_ylim(bottom - (top - bottom) / 20, top + (top - bottom) / 20)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="matrix, in the order of the stack", ylabel="curvature κ")
    ax.set_title("median and quartiles of each matrix", color=MUTED, fontsize=10)


def _draw_histogram(ax: Axes, values: Floats, colours: ScalarMappable) -> None:
    edges, counts, below, above = spread_of(values)
    middles = (edges[1:] + edges[:-1]) / 2
    fill = colours.to_rgba(middles)
    ax.bar(middles, counts, 0.92 * np.diff(edges), color=fill, edgecolor=MUTED, linewidth=0.2)
    median = float(np.median(values))
    ax.axvline(median, color=INK, linewidth=1, linestyle="--")
    caption = f"{len(values):,} values; median {median:.3g} (dashed)"
    if below:
        caption += f"\n{below:,} below the axis, down to {values.min():.4g}"
    if above:
        caption += f"\n{above:,} above the axis, up to {values.max():.4g}"
    ax.set_title(caption, color=MUTED, fontsize=10)
    ax.set(xlabel="curvature κ", ylabel="count")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
