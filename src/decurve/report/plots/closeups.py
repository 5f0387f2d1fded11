"""Matplotlib figures of one head on one graph: the panels of the paper's Fig. 4.

They take a run, a captured layer or the result of `decurve.curvature`. By default they show the
last step, the graph of median size, and its head with the lowest pair.
"""

from collections.abc import Iterable, Sequence
from typing import Unpack

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.graph.palette import curvature_bar, curvature_norm, curvature_range
from decurve.report.analysis.closeup import Choice, Closeup, Source, closeup_of, closeups_of
from decurve.report.analysis.molecule_layout import bond_lines, place_nodes
from decurve.report.analysis.naming import visible
from decurve.report.analysis.run import RunLike, as_run
from decurve.report.analysis.scene import Scene
from decurve.report.analysis.summaries import evenly_chosen
from decurve.report.finding.wording import number
from decurve.report.style import (
    CURVATURE_MAP,
    GRID,
    INK,
    MUTED,
    WEIGHT_MAP,
    axes,
    bin_edges,
    literal,
    tick_places,
    weight_limit,
)

_MOST_TICKS = 26
_BINS = 36


def plot_weights(
    run: Source, step: int | None = None, *, ax: Axes | None = None, **choice: Unpack[Choice]
) -> Axes:
    """The weights of one `graph`, `layer` and `head`; the row is the receiver.

    Examples:
        >>> from decurve import Propagation
        >>> layer = Propagation("even", 0, 5, np.ones((2, 5, 5)))
        >>> plot_weights(layer, head=1, ax=Figure().add_subplot()).images[0].get_size()
        (5, 5)
    """
    closeup = closeup_of(run, step, choice)
    ax, weights = axes(ax, (4.6, 4)), closeup.weights()
    image = _matrix(ax, closeup.scene, weights, WEIGHT_MAP, Normalize(0, weight_limit(weights)))
    ax.figure.colorbar(image, ax=ax, label="weight |ω|", extend="max", shrink=0.8)
    ax.set(xlabel="sender", ylabel="receiver")
    return _titled(ax, closeup.title)


def plot_curvature_map(
    run: Source, step: int | None = None, *, ax: Axes | None = None, **choice: Unpack[Choice]
) -> Axes:
    """The curvature of each pair of one `graph`, `layer` and `head`.

    Examples:
        >>> from decurve import Propagation
        >>> layer = Propagation("even", 0, 5, np.ones((2, 5, 5)))
        >>> ax = plot_curvature_map(layer, ax=Figure().add_subplot())
        >>> round(float(ax.images[0].get_array()[0, 1]), 6)
        0.75
    """
    closeup = closeup_of(run, step, choice)
    ax, norm = axes(ax, (4.6, 4)), _norm([closeup.values])
    _matrix(ax, closeup.scene, closeup.curvature(), CURVATURE_MAP, norm)
    curvature_bar(ax.figure, norm, ax=ax, label="curvature κ", extend="min", shrink=0.8)
    ax.set(xlabel="sender", ylabel="receiver")
    return _titled(ax, closeup.title)


def plot_histogram(
    run: Source, step: int | None = None, *, ax: Axes | None = None, **choice: Unpack[Choice]
) -> Axes:
    """The distribution of curvature over the pairs of one `graph`, `layer` and `head`.

    Examples:
        >>> from decurve import Propagation
        >>> layer = Propagation("even", 0, 5, np.ones((2, 5, 5)))
        >>> int(plot_histogram(layer, ax=Figure().add_subplot()).containers[0].datavalues.sum())
        20
    """
    closeup = closeup_of(run, step, choice)
    ax, edges = axes(ax), bin_edges([closeup.values], _BINS)
    _histogram(ax, closeup.values, edges, _norm([closeup.values]))
    ax.set_ylabel("pairs")
    return _titled(ax, closeup.title)


def plot_graph(
    run: Source, step: int | None = None, *, ax: Axes | None = None, **choice: Unpack[Choice]
) -> Axes:
    """The molecule, network, text or image, coloured by curvature, with its lowest pair named.

    Examples:
        >>> from decurve import Propagation
        >>> layer = Propagation("even", 0, 5, np.ones((2, 5, 5)))
        >>> plot_graph(layer, head=1, ax=Figure().add_subplot()).get_title().splitlines()[0]
        'even, head 1'
    """
    closeup = closeup_of(run, step, choice)
    ax, is_sampled = axes(ax), closeup.by_node is not None
    # A node's strongest arc is often among its lowest, and would lie beyond the scale of all pairs.
    norm = _norm([closeup.node_values() if is_sampled else closeup.values])
    _graph(ax, closeup, norm)
    label = "κ of a node's strongest arc" if is_sampled else "mean κ of a node's pairs"
    curvature_bar(ax.figure, norm, ax=ax, label=label, extend="min", shrink=0.6)
    return ax


def plot_graph_flow(
    run: RunLike,
    steps: Sequence[int] | None = None,
    *,
    ax: Axes | None = None,
    **choice: Unpack[Choice],
) -> Figure:
    """The paper's Fig. 4: the graph, then weights, curvature and its histogram at each step.

    The panels fill the place of `ax`, which is removed. Returns the figure.

    Examples:
        >>> from decurve import Propagation
        >>> layer = Propagation("even", 0, 5, np.ones((2, 5, 5)))
        >>> import tempfile
        >>> from decurve import trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 3, [layer])
        ...     plot_graph_flow(folder, ax=Figure().add_subplot()).axes[1].get_title()
        'step 3'
    """
    run = as_run(run)
    steps = steps or evenly_chosen(run.steps, 4)
    closeups = closeups_of(run, steps, **choice)
    if ax is None:
        ax = pyplot.subplots(figsize=(4.6 + 2.2 * len(steps), 6.4), layout="constrained")[1]
    figure, place = ax.figure.figure, ax.get_subplotspec()
    if place is None or not isinstance(figure, Figure):
        raise DecurveError("plot_graph_flow needs axes made by `subplots`, to divide their place.")
    canvas = ax.figure
    ax.remove()
    grid = place.subgridspec(
        3, len(steps) + 1, width_ratios=[1.8] + [1] * len(steps), height_ratios=[1, 1, 0.7]
    )
    edges = bin_edges([closeup.values for closeup in closeups], _BINS)
    norm = _norm(closeup.values for closeup in closeups)
    weight_norm = Normalize(0, max(weight_limit(closeup.weights()) for closeup in closeups))
    _graph(canvas.add_subplot(grid[:, 0]), closeups[-1], norm)
    for column, (step, closeup) in enumerate(zip(steps, closeups, strict=True), start=1):
        top, middle, bottom = (axes(canvas.add_subplot(grid[row, column])) for row in range(3))
        weights = _matrix(top, closeup.scene, closeup.weights(), WEIGHT_MAP, weight_norm)
        _matrix(middle, closeup.scene, closeup.curvature(), CURVATURE_MAP, norm)
        _histogram(bottom, closeup.values, edges, norm)
        top.set(title=f"{run.unit} {step}", xticks=[], yticks=[])
        middle.set(xticks=[], yticks=[])
    canvas.colorbar(weights, ax=top, label="weight |ω|", extend="max", shrink=0.85)
    curvature_bar(canvas, norm, ax=middle, label="curvature κ", extend="min", shrink=0.85)
    return figure


def _norm(samples: Iterable[Floats]) -> Normalize:
    return curvature_norm(*curvature_range(samples))


def _titled(ax: Axes, title: str) -> Axes:
    ax.set_title(literal(title), size="small")
    return ax


def _matrix(
    ax: Axes, scene: Scene, values: Floats, colours: Colormap, norm: Normalize
) -> AxesImage:
    ticks = tick_places(len(values), _MOST_TICKS)
    labels = [literal(visible(scene.labels[i]) or scene.nodes[i]) for i in ticks]
    ax.set_xticks(ticks, labels, rotation=90, size="xx-small")
    ax.set_yticks(ticks, labels, size="xx-small")
    ax.spines[:].set(visible=True, color=GRID)
    return ax.imshow(values, colours, norm, interpolation="nearest")


def _histogram(ax: Axes, values: Floats, edges: Floats, norm: Normalize) -> None:
    counts, middles = np.histogram(values, edges)[0], (edges[1:] + edges[:-1]) / 2
    colours = CURVATURE_MAP(norm(middles))
    ax.bar(middles, counts, np.diff(edges), color=colours, edgecolor=MUTED, linewidth=0.2)
    beyond = len(values) - counts.sum()
    ax.set_xlabel(f"κ ({beyond:,} beyond the axis)" if beyond else "κ")


def _graph(ax: Axes, closeup: Closeup, norm: Normalize) -> None:
    view, nodes = closeup.view, closeup.scene.nodes
    if (patches := view.propagation.patches) is None:
        places = _labelled_nodes(ax, closeup.scene, closeup.node_values()[nodes], norm)
    else:
        nodes, places = _overlay(ax, closeup, patches, norm)
    title = closeup.title
    if patches is None and len(nodes) < closeup.scene.total:
        title += f" ({len(nodes)} of {closeup.scene.total:,} nodes)"
    for x, y, lowest in view.lowest_pairs(closeup.head, 1):
        title += f"\nlowest pair: {view.pair_name(x, y)}, κ = {number(lowest)}"
        if len(ends := np.flatnonzero(np.isin(nodes, [x, y]))) == 2:
            arc = {"arrowstyle": "-", "connectionstyle": "arc3,rad=0.3", "linestyle": "--"}
            start, end = places[ends].tolist()
            ax.annotate("", start, end, arrowprops=arc | {"color": INK}, zorder=2.5)
    _titled(ax, title).set_axis_off()


def _overlay(ax: Axes, closeup: Closeup, patches: Ints, norm: Normalize) -> tuple[Ints, Floats]:
    """Colour the patches of an image, and return those nodes with their middles."""
    nodes = np.flatnonzero(patches[:, 0] >= 0)
    grid = np.full(patches.max(axis=0) + 1, np.nan)
    grid[tuple(patches[nodes].T)] = closeup.node_values()[nodes]
    extent = (0.0, float(grid.shape[1]), float(grid.shape[0]), 0.0)
    if closeup.image is not None:
        ax.imshow(closeup.image.mean(axis=-1), "gray", extent=extent)
    ax.imshow(grid, CURVATURE_MAP, norm, alpha=1 if closeup.image is None else 0.65, extent=extent)
    return nodes.astype(np.int64), patches[nodes, ::-1].astype(float) + 0.5


def _labelled_nodes(ax: Axes, scene: Scene, values: Floats, norm: Normalize) -> Floats:
    """Draw the atoms, nodes or tokens in the colours of their values, and return their places."""
    means = np.ma.masked_invalid(values)
    colours = CURVATURE_MAP(norm(means))
    inks = np.where(np.ma.filled(abs(norm(means) - 0.5), 0) > 0.3, "white", INK)
    labels = [
        visible(label) or str(node) for label, node in zip(scene.labels, scene.nodes, strict=True)
    ]
    if scene.edges is None:
        places, box = _lines_of_text(labels), "round,pad=0.25"
    else:
        places, box = place_nodes(len(labels), scene.edges), "circle,pad=0.2"
        ax.add_collection(_bonds(places, scene.edges))
    for (x, y), label, colour, ink in zip(places, labels, colours, inks, strict=True):
        patch = {"boxstyle": box, "facecolor": colour, "edgecolor": "white"}
        ax.text(x, y, literal(label), color=ink, size=7, ha="center", va="center", bbox=patch)
    ax.update_datalim([places.min(axis=0) - 0.6, places.max(axis=0) + 0.6])
    ax.autoscale_view()
    ax.set_aspect("equal")
    return places


def _bonds(places: Floats, edges: Ints) -> LineCollection:
    lines = bond_lines(places, edges)
    styles = [(0, (2, 1.5)) if is_dashed else "solid" for is_dashed in lines[:, 4]]
    segments = list(lines[:, :4].reshape(-1, 2, 2))
    return LineCollection(segments, colors=MUTED, linewidths=0.9, linestyles=styles or "solid")


def _lines_of_text(labels: Sequence[str]) -> Floats:
    """The middles of the tokens, set left to right and wrapped, in the width of a character."""
    widths = [len(label) + 2.5 for label in labels]
    line_width = max(48.0, 2 * sum(widths) ** 0.5)
    places, x, line = [], 0.0, 0
    for width in widths:
        if x + width > line_width:
            x, line = 0.0, line + 1
        places.append((x + width / 2, -4.0 * line))
        x += width
    return np.array(places)
