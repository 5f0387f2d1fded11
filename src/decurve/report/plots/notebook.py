"""How a run shows in a notebook: its finding, above a picture that needs no scripts."""

from base64 import b64encode
from collections.abc import Callable
from functools import partial
from io import BytesIO

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from decurve.report.analysis import panels
from decurve.report.analysis.run import RunContents
from decurve.report.plots import run_figures


class Run(RunContents):
    """An open run folder, which a notebook shows as its finding and its main figures.

    Open a run once to draw several figures from it. Opening it writes nothing.

    Args:
        folder: a folder that `decurve train` or a `decurve.Probe` has written.
        name: what figures call the run. By default it is the folder's name.

    Attributes:
        flow: the table of `flow.csv`, which is empty if nothing was recorded.
        history: a row for each epoch of `decurve train`, which is empty for any other run.
        scalars: what was logged with `Probe.record`, by step.
        finding: what the run shows, or None if nothing was recorded.
    """

    def _repr_html_(self) -> str:
        return _overview(self)


def _overview(run: Run) -> str:
    plots: list[Callable[..., Axes]]
    if run.flow.empty:
        plots = [partial(run_figures.plot_training, metric=m) for m in panels.logged_metrics([run])]
    else:
        median = "sinkless_median" if panels.has_sinks(run) else "median"
        by = "step" if run.has_flow else "layer"
        trend = partial(run_figures.plot_trend, statistic=median, by=by)
        plots = [
            trend,
            run_figures.plot_distributions,
            partial(run_figures.plot_heads, statistic="structure"),
        ]
    figure = Figure((4.2 * max(len(plots), 1), 3.6), layout="constrained")
    for place, plot in enumerate(plots, start=1):
        plot(run, ax=figure.add_subplot(1, len(plots), place))
    figure.savefig(picture := BytesIO(), format="png", dpi=130)
    page = Markup('<h4>{}</h4>{}<img alt="{}" src="data:image/png;base64,{}" style="width: 100%">')
    words = Markup(run.finding._repr_html_() if run.finding else "")
    return str(page.format(run.name, words, "Figures", b64encode(picture.getvalue()).decode()))
