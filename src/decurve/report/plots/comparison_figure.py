"""The figure of a comparison: which panels it has, and where."""

from collections.abc import Callable
from functools import partial
from string import ascii_lowercase
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from decurve.report.plots import comparison_panels as panels
from decurve.report.plots.captions import panel_title, room_for, shortened
from decurve.report.style import INK, axes, literal
from decurve.studies.significance.comparison import clearest_first

if TYPE_CHECKING:
    from decurve.studies import Comparison

Panel = Callable[[Axes, "Comparison"], panels.Titles]

_WIDTHS = (1.2, 1.3, 2.0)
_ROW_INCHES = 4.2


def comparison_figure(comparison: "Comparison", title: str = "") -> Figure:
    """Draw what a comparison found.

    The first row has each subject's mean curvature, the nodes that differ most, and each edge's
    effect size. The second sets curvature beside the cheaper measures, and shows the systems. Over
    a range of densities, curves take the place of the edges, and fill a third row.

    Args:
        comparison: What `decurve.studies.compare` returned, or one of its `pairwise` results.
        title: A title above the panels.

    Returns:
        The figure.

    Examples:
        >>> import decurve, numpy as np
        >>> weights = np.random.default_rng(0).uniform(1, 2, (8, 5, 5))
        >>> found = decurve.studies.compare(decurve.curvature(weights), list("aaaabbbb"))
        >>> comparison_figure(found).axes[0].get_ylabel()
        'mean curvature κ'
    """
    rows = _rows(comparison)
    names = [shortened(name) for name in (*comparison.nodes.node, *comparison.measures.measure)]
    beside = room_for(names)
    matrix = beside * (len(names) <= panels.MOST_NAMES and len(comparison.edges) > 0)
    width = 12.5 if len(rows[0]) > 1 else 5.5
    size = width + beside + matrix, _ROW_INCHES * len(rows) + matrix
    figure, letters = Figure(figsize=size, layout="constrained"), iter(ascii_lowercase)
    grid = figure.add_gridspec(len(rows), len(rows[0]), width_ratios=_WIDTHS[: len(rows[0])])
    for row, drawings in enumerate(rows):
        for column, draw in enumerate(drawings):
            ax = axes(figure.add_subplot(grid[row, column]))
            heading, remark = draw(ax, comparison)
            panel_title(ax, f"{next(letters)}  {heading}", remark)
    if title:
        figure.suptitle(literal(title), color=INK)
    return figure


def _rows(comparison: "Comparison") -> list[list[Panel]]:
    if len(comparison.measures):
        return [[panels.measures]]
    has_curves = bool(len(comparison.curves))
    last = partial(panels.curve, level="graph", name="mean") if has_curves else panels.edges
    second: list[Panel] = []
    if len(comparison.baselines) and comparison.baselines.correlation[:1].notna().all():
        second = [panels.closest_measure, panels.cheaper_measures, panels.adjusted_nodes]
    if len(comparison.systems):
        second[2:] = [panels.systems]
    clearest = clearest_first(comparison.nodes.dropna(subset="p")).node[: 3 * has_curves]
    third: list[Panel] = [partial(panels.curve, level="node", name=node) for node in clearest]
    first: list[Panel] = [panels.subjects, panels.nodes, last]
    return [row for row in (first, second, third) if row]
