"""The report's figures of whole runs, in Matplotlib. Each returns the axes that it drew on.

A run is a folder or a `Run`; open a `Run` once to draw several figures from it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, MaxNLocator

from decurve.errors import DecurveError, unknown
from decurve.graph.palette import curvature_bar, curvature_norm
from decurve.report.analysis import panels
from decurve.report.analysis.run import RunLike, Runs, as_run, as_runs
from decurve.report.analysis.summaries import (
    MAPS,
    MOST_NUMBERED_HEADS,
    OF_CURVATURE,
    RIDGE_HEIGHT,
    distributions,
    layer_head_maps,
    off_axis,
)
from decurve.report.finding.wording import cell_text
from decurve.report.style import (
    CONTROLS,
    CURVATURE_MAP,
    GRID,
    INK,
    MUTED,
    SERIES,
    axes,
    colour_limit,
    literal,
)

_LINES = {"solid": "-", "dash": "--", "dashdot": "-.", "dot": ":"}
_MARKERS = "osD^P"
_VIEWS = {True: ", without sinks", False: ", with sinks"}


def plot_trend(
    runs: Runs,
    statistic: str = "median",
    *,
    by: str = "step",
    control: bool = True,
    input_graph: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw a statistic over the steps or the layers, with 95% bands over graphs.

    These are Figures 5 and 6 of the paper. No line joins steps of different rules of recording.

    Args:
        runs: a run's folder or a `Run`, or several of them.
        statistic: "mean", "min", "median", "negative_share", "entropy", "sink_share",
            "spectral_gap", "collapse", "dirichlet_energy", "self_share", "sinkless_median", or a
            name given to `Probe.record`.
        by: "step", or "layer" for the layers at the last step.
        control: whether to add the shuffled and the matched control to a curvature.
        input_graph: whether to add the curvature of the graph that the model was given.
        ax: the axes to draw on. By default they are those of a new figure.

    Returns:
        The axes.

    Examples:
        >>> import tempfile
        >>> from decurve import Propagation, trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 0, [Propagation("even", 0, 5, np.ones((2, 5, 5)))])
        ...     [line.get_label() for line in plot_trend(folder, "median").lines]
        ['model', 'shuffled control', 'matched control']
    """
    opened = as_runs(runs)
    panel = panels.trend(opened, statistic, by, control=control, input_graph=input_graph)
    if not panel.curves:
        raise DecurveError(f"There is nothing to draw: no recorded step has a {statistic!r}.")
    if statistic in panels.WITH_SINKS and any(map(panels.has_sinks, opened)):
        panel = replace(panel, title=panel.title + _VIEWS[False])
    return _draw(panel, axes(ax))


def plot_training(runs: Runs, metric: str = "loss", *, ax: Axes | None = None) -> Axes:
    """Draw the loss, or a score, of each split by epoch.

    Args:
        runs: a folder that `decurve train` has written or its `Run`, or several of them.
        metric: "loss", or a score that the run logged, such as "accuracy" or "mae".
        ax: the axes to draw on. By default they are those of a new figure.

    Returns:
        The axes.

    Examples:
        >>> import json, pathlib, tempfile
        >>> metrics = {"history": [{"train_loss": 0.9}, {"train_loss": 0.5}]}
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = pathlib.Path(folder, "metrics.json").write_text(json.dumps(metrics))
        ...     plot_training(folder).lines[0].get_ydata().tolist()
        [0.9, 0.5]
    """
    opened = as_runs(runs)
    if not (logged := panels.logged_metrics(opened)):
        raise DecurveError("There is nothing to draw: no metrics.json holds a training history.")
    if metric not in logged:
        raise unknown("metric", metric, logged)
    return _draw(panels.training(opened, metric), axes(ax))


def plot_distributions(
    run: RunLike,
    *,
    steps: Sequence[int] | None = None,
    limits: tuple[float, float] | None = None,
    sinkless: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the distribution of curvature beside both controls, with one row for each step.

    This is Figure 3 of the paper. It pools the pairs of every graph, layer and head.

    Args:
        run: a run's folder or a `Run`.
        steps: the steps to show. By default there are at most 12, evenly chosen.
        limits: the ends of the axis. Give several runs the same, to set them side by side.
        sinkless: whether to leave out the sinks, if the run has any.
        ax: the axes to draw on. By default they are those of a new figure.

    Returns:
        The axes.

    Examples:
        >>> import tempfile
        >>> from decurve import Propagation, trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 0, [Propagation("even", 0, 5, np.ones((2, 5, 5)))])
        ...     [text.get_text() for text in plot_distributions(folder).get_legend().texts]
        ['model', 'shuffled', 'matched', 'median']
    """
    run = as_run(run)
    [distribution] = distributions([run], steps, limits, sinkless)
    edges, ridges = distribution.edges, distribution.ridges
    ax = axes(ax, (5.5, max(2.6, 1 + 0.32 * len(ridges))))
    for row, ridge in enumerate(ridges):
        real, *controls = RIDGE_HEIGHT * ridge.heights() - row
        handles = [
            ax.stairs(real, edges, baseline=-row, fill=True, color=SERIES[0], alpha=0.55),
            *(
                ax.stairs(heights, edges, baseline=None, color=control.colour, linewidth=0.8)
                for heights, control in zip(controls, CONTROLS, strict=False)
            ),
            *ax.plot(ridge.median, -row, "^", color=INK, markersize=4),
        ]
        for x, side, remark in zip(edges[[1, -2]], ("left", "right"), off_axis(ridge), strict=True):
            ax.text(x, 0.5 - row, remark, ha=side, va="center", color=MUTED, size="x-small")
    ax.axvline(0, color=GRID, zorder=0)
    ax.set_yticks(-np.arange(len(ridges)), [str(ridge.step) for ridge in ridges])
    ax.set(xlim=edges[[0, -1]], ylim=(0.8 - len(ridges), 1), ylabel=run.unit)
    ax.set_xlabel("curvature κ" + _VIEWS[sinkless] * panels.has_sinks(run))
    above: dict[str, Any] = {
        "loc": "lower center",
        "bbox_to_anchor": (0.5, 1.0),
        "ncols": 4,
        "columnspacing": 1,
        "borderaxespad": 0,
    }
    labels = ["model", *["shuffled", "matched"][: len(controls)], "median"]
    ax.legend(handles, labels, frameon=False, fontsize="small", **above)
    return ax


def plot_heads(
    run: RunLike,
    statistic: str = "median",
    *,
    step: int | None = None,
    sinkless: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a statistic as a map of layers and heads, averaged over graphs.

    Args:
        run: a run's folder or a `Run`.
        statistic: "mean", "median", "min", "sink_share", or "structure", which is the median less
            the matched control's. "median_change", "structure_change" and "change" (of the mean)
            are counted from the first step.
        step: a recorded step. By default it is the last.
        sinkless: whether curvatures leave out the sinks, if the run has any.
        ax: the axes to draw on. By default they are those of a new figure.

    Returns:
        The axes.

    Examples:
        >>> import tempfile
        >>> from decurve import Propagation, trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 0, [Propagation("even", 0, 5, np.ones((2, 5, 5)))])
        ...     plot_heads(folder, "median").images[0].get_array().round(6).tolist()
        [[0.75, 0.75]]
    """
    run = as_run(run)
    view = _VIEWS[sinkless] * (statistic in OF_CURVATURE and panels.has_sinks(run))
    table = layer_head_maps(run, statistic, step, sinkless=sinkless)[0]
    ax = axes(ax, (5.5, min(1.4 + 0.32 * len(table), 9)))
    norm = curvature_norm(-colour_limit(table), colour_limit(table))
    ax.imshow(table, CURVATURE_MAP, norm, aspect="auto", interpolation="nearest")
    curvature_bar(ax.figure, norm, ax=ax)
    if table.shape[1] <= MOST_NUMBERED_HEADS:
        for (row, column), value in np.ndenumerate(table.to_numpy()):
            ink = "white" if abs(norm(value) - 0.5) > 0.3 else INK
            words = cell_text(value, norm.vmax or 1.0)
            ax.text(column, row, words, ha="center", va="center", color=ink, size="x-small")
    ax.xaxis.set_major_locator(MaxNLocator(16, integer=True, min_n_ticks=1))
    ax.set_yticks(range(len(table)), map(literal, table.index))
    ax.set(title=MAPS[statistic] + view, xlabel="head", ylabel="layer")
    ax.spines[:].set_visible(False)
    return ax


def plot_embeddings(run: RunLike, *, ax: Axes | None = None) -> Axes:
    """Draw the t-SNE of a classifier's embeddings of its training graphs, by class.

    Args:
        run: a folder that `decurve train` has written for a classification, or its `Run`.
        ax: the axes to draw on. By default they are those of a new figure.

    Returns:
        The axes.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as name:
        ...     folder = pathlib.Path(name)
        ...     _ = (folder / "metrics.json").write_text('{"history": [{"train_loss": 0.5}]}')
        ...     _ = (folder / "embeddings.csv").write_text("x,y,label\\n0,0,inert\\n1,2,toxic")
        ...     [text.get_text() for text in plot_embeddings(folder).get_legend().texts]
        ['inert', 'toxic']
    """
    run = as_run(run)
    if run.embeddings is None:
        raise DecurveError(f"{run.folder} has no embeddings.csv; classification runs write one.")
    ax = axes(ax, (4.5, 4))
    classes = run.embeddings.groupby("label")
    handles = [
        ax.scatter(points["x"], points["y"], 12, panels.run_colour(i), marker=_MARKERS[i % 5])
        for i, (_, points) in enumerate(classes)
    ]
    ax.legend(handles, map(literal, classes.groups), title="class", fontsize="small")
    ax.set(title="Embeddings (t-SNE)", xticks=[], yticks=[])
    return ax


def _draw(panel: panels.Panel, ax: Axes) -> Axes:
    for curve in panel.curves:
        marker = "o" if len(curve.x) <= panels.MOST_MARKERS else ""
        style = marker + _LINES[curve.line]
        ax.plot(
            curve.x, curve.y, style, color=curve.colour, markersize=3, label=literal(curve.label)
        )
        if curve.band is None or not curve.shaded:
            continue
        if len(curve.x) > 1:
            ax.fill_between(curve.x, *curve.band, color=curve.colour, alpha=0.15, linewidth=0)
        else:
            ax.vlines(curve.x, *curve.band, color=curve.colour)
    if ticks := panel.asinh_ticks:
        ax.set_yscale("asinh")
        ax.yaxis.set_major_locator(FixedLocator(list(ticks)))
        ax.yaxis.set_major_formatter(lambda tick, _: ticks.get(tick, ""))
        ax.yaxis.minorticks_off()
    if panel.ticks is None:
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    else:
        upright = 90 if sum(map(len, panel.ticks)) > 40 else 0
        ax.set_xticks(range(len(panel.ticks)), map(literal, panel.ticks), rotation=upright)
    if panel.legend:
        handles = [Line2D([], [], color=tint, ls=_LINES[line]) for _, tint, line in panel.legend]
        labels = [literal(label) for label, _, _ in panel.legend]
        ax.legend(handles, labels, frameon=False, fontsize="small")
    ax.grid(axis="y", color=GRID)
    ax.set(title=literal(panel.title), xlabel=panel.x_label, ylabel=panel.y_label)
    return ax
