"""Two prompts, or two models, head by head."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from decurve.errors import DecurveError, unknown
from decurve.graph.palette import curvature_bar, curvature_norm
from decurve.report.analysis.run import RunContents, RunLike, as_run
from decurve.report.finding.evidence import sinkless_column, with_median_parts
from decurve.report.style import CURVATURE_MAP, MUTED, axes, colour_limit
from decurve.trace import open_step

_SINKLESS = "median", "structure"
_COMPARED = *_SINKLESS, "entropy", "parked_share"


def compare_heads(
    first: RunLike, second: RunLike | None = None, *, graphs: tuple[int, int] | None = None
) -> pd.DataFrame:
    """How each head differs between two runs, or between two graphs of one run, at the last step.

    Heads are paired by their layer's depth and their number. That is telling for two prompts, and
    for a model and its fine-tuned form. Heads of models that were trained apart do not correspond.

    Args:
        first: a run's folder, a `Run` or an `Inspection`.
        second: another. Without it, two graphs of `first` are compared.
        graphs: the graph to take from each side. By default two runs are averaged over their
            graphs, and one run gives its graphs 0 and 1.

    Returns:
        A row for each head that both sides have, with its `depth`, `layer` and `head`. Each of
        `median`, `structure`, `entropy` and `parked_share` has the columns `NAME_first`,
        `NAME_second` and `NAME_change`. Where a graph has sinks, the median and the structure are
        those of the view without them, which `sinkless_first` and `sinkless_second` say.
        `idle_first` and `idle_second` mark the heads that are idle on all of a side's graphs.

    Examples:
        >>> import tempfile
        >>> from decurve import Propagation, trace
        >>> layers = [Propagation("even", g, n, np.ones((1, n, n))) for g, n in enumerate([3, 5])]
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 0, layers)
        ...     compare_heads(folder)["median_change"].round(6).tolist()
        [0.25]
    """
    runs = [as_run(first)] * 2 if second is None else [as_run(first), as_run(second)]
    chosen = graphs or ((0, 1) if second is None else (None, None))
    sides = [_heads(run, graph) for run, graph in zip(runs, chosen, strict=True)]
    both = sides[0].add_suffix("_first").join(sides[1].add_suffix("_second"), how="inner")
    if both.empty:
        raise DecurveError("The two sides have no measured head in common.")
    if len(mixed := both[both["kind_first"] != both["kind_second"]]):
        raise DecurveError(
            f"Layer {mixed['layer_first'].iloc[0]!r} has the kind {mixed['kind_first'].iloc[0]!r} "
            f"on one side and {mixed['kind_second'].iloc[0]!r} on the other. Give both one `kind`."
        )
    columns = {"layer": both["layer_first"]}
    for name in _COMPARED:
        before, after = both[f"{name}_first"], both[f"{name}_second"]
        columns |= {
            f"{name}_first": before,
            f"{name}_second": after,
            f"{name}_change": after - before,
        }
    marks = (f"{name}_{side}" for name in ("sinkless", "idle") for side in ("first", "second"))
    columns |= {name: both[name] for name in marks}
    return pd.DataFrame(columns).reset_index()


def plot_comparison(
    comparison: pd.DataFrame, statistic: str = "median", *, ax: Axes | None = None
) -> Axes:
    """The change of one statistic between two runs, by layer and head. Idle heads are crossed.

    Args:
        comparison: a table from `compare_heads`.
        statistic: "median", "structure", "entropy" or "parked_share".
        ax: the axes to draw on. By default they are those of a new figure.

    Returns:
        The axes.

    Examples:
        >>> heads = pd.DataFrame({"depth": 0, "head": [0, 1], "median_change": [0.2, -0.1]})
        >>> plot_comparison(heads.assign(idle_first=False, idle_second=False)).get_ylabel()
        'layer'
    """
    if statistic not in _COMPARED:
        raise unknown("statistic", statistic, _COMPARED)
    depth, head = (comparison[name].to_numpy() for name in ("depth", "head"))
    grid = np.full((depth.max() + 1, head.max() + 1), np.nan)
    grid[depth, head] = comparison[f"{statistic}_change"]
    idle = (comparison["idle_first"] | comparison["idle_second"]).to_numpy()
    ax = axes(ax, (5.6, 4.6))
    norm = curvature_norm(-colour_limit(grid), colour_limit(grid))
    ax.imshow(grid, CURVATURE_MAP, norm, aspect="auto")
    ax.scatter(head[idle], depth[idle], 18, MUTED, marker="x", linewidths=0.8)
    is_sinkless = statistic in _SINKLESS and comparison.filter(like="sinkless_").any(axis=None)
    label = (
        f"{statistic.replace('_', ' ')}{' without sinks' * bool(is_sinkless)}: second less first"
    )
    curvature_bar(ax.figure, norm, ax=ax, label=label, shrink=0.85, extend="both")
    ax.set(xlabel="head (× is idle on either side)" if idle.any() else "head", ylabel="layer")
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(16, integer=True))
    return ax


def _heads(run: RunContents, graph: int | None) -> pd.DataFrame:
    rows = with_median_parts(run.defined[run.defined["step"] == run.steps[-1]])
    if graph is not None:
        if graph not in (valid := rows["graph"].unique().tolist()):
            raise unknown("graph", graph, valid)
        rows = rows[rows["graph"] == graph]
    with open_step(run.folder, run.steps[-1]) as recorded:
        depths = pd.Index(recorded.layers).get_indexer(rows["layer"])
    second = {name: sinkless_column(rows, name) for name in _SINKLESS}
    rows = rows.assign(depth=depths, sinkless=rows["sinks"] > 0, **second)
    taken = {"layer": "first", "kind": "first", "sinkless": "any", "idle": "all"}
    return rows.groupby(["depth", "head"]).agg(taken | dict.fromkeys(_COMPARED, "mean"))
