"""The panels of a comparison's figure. Each gives its title, and a line on what is significant."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from decurve.arrays import Floats, Ints
from decurve.report.plots.captions import count_significant, shortened
from decurve.report.style import (
    CURVATURE_MAP,
    GRID,
    INK,
    MUTED,
    NEGATIVE,
    POSITIVE,
    SERIES,
    WEIGHT_MAP,
)
from decurve.studies.significance.baselines import GIVEN
from decurve.studies.significance.comparison import clearest_first
from decurve.studies.significance.linear_model import estimate_columns
from decurve.studies.significance.result_tables import LEVEL
from decurve.studies.significance.summary_text import figures

if TYPE_CHECKING:
    from decurve.studies import Comparison

Titles = tuple[str, str]

MOST_NAMES = 25
_LISTED = 15
_MOST_NODES = 400


def subjects(ax: Axes, found: "Comparison") -> Titles:
    """Each graph's mean curvature, by group or against the score."""
    members = found.members
    if found.design.score is not None:
        ax.scatter(members.score, members["mean"], 18, MUTED, alpha=0.75, linewidth=0)
        ax.set_xlabel(shortened(found.design.score.name))
    else:
        means = [members["mean"][members.group == group].to_numpy() for group in found.groups]
        spots = [k + _jitter(len(each), 0.17) for k, each in enumerate(means)]
        if found.paired:
            ax.plot(spots, means, color=GRID, linewidth=0.8, zorder=1)
        for k, values in enumerate(means):
            ax.scatter(spots[k], values, 18, _colour(k), alpha=0.6, linewidth=0, zorder=2)
            ax.hlines(pd.Series(values).mean(), k - 0.3, k + 0.3, color=INK, zorder=3)
        names = [f"{shortened(g)}\nn = {len(m)}" for g, m in zip(found.groups, means, strict=True)]
        ax.set_xticks(range(len(names)), names, rotation=90 * (len(names) > 4))
        ax.set_xlim(-0.6, len(names) - 0.4)
    ax.set_ylabel(_mean_label(found))
    return "Whole graphs", _test_caption(found.graph.iloc[0], found)


def nodes(ax: Axes, found: "Comparison") -> Titles:
    """The clearest nodes, with their estimates' intervals. Systems keep their nodes together."""
    shown = clearest_first(found.nodes.dropna(subset="p")).head(_LISTED)
    if len(found.systems):
        shown = shown.iloc[_system_of(shown, found).argsort(kind="stable")]
    estimate = estimate_columns(found.design)[0]
    _list(ax, shown, shown.node, estimate)
    if estimate == "effect_size":
        ax.set_xlabel(_effect_label(found))
    else:
        ax.set_xlabel(f"{_contrast(found)}\nwith 95% intervals (uncorrected)")
    return "Clearest nodes", f"filled: {count_significant(found.nodes)}"


def measures(ax: Axes, found: "Comparison") -> Titles:
    """The effect sizes of a table's clearest columns, whose own units may differ."""
    shown = clearest_first(found.measures.dropna(subset="p")).head(_LISTED)
    _list(ax, shown, shown.measure, "effect_size")
    ax.set_xlabel(_effect_label(found))
    return "Clearest measures", f"filled: {count_significant(found.measures)}"


def edges(ax: Axes, found: "Comparison") -> Titles:
    """The matrix of the edges' effect sizes, in the order of the systems."""
    table, title = clearest_first(found.edges.dropna(subset="p")), "Edges"
    shown = found.nodes
    if len(shown) > _MOST_NODES:
        first = pd.unique(table[["source", "target"]].to_numpy().ravel())[:_MOST_NODES]
        shown, title = shown[shown.node.isin(first)], f"Edges among {len(first)} clearest nodes"
    if len(found.systems):
        shown = shown.iloc[_system_of(shown, found).argsort(kind="stable")]
    names = pd.Index(shown.node)
    ends = np.stack([names.get_indexer(table.source), names.get_indexer(table.target)])
    table, ends = table[(ends >= 0).all(axis=0)], ends[:, (ends >= 0).all(axis=0)]
    if not found.directed:
        table, ends = pd.concat([table, table]), np.hstack([ends, ends[::-1]])
    effects = np.full((max(len(names), 1),) * 2, np.nan)
    effects[*ends] = table.effect_size
    finite, least = np.abs(effects[np.isfinite(effects)]), 1.5 if len(found.groups) == 2 else 0.5
    limit = max(least, float(np.quantile(finite, 0.995))) if len(finite) else least
    colours, low = (WEIGHT_MAP, 0) if len(found.groups) > 2 else (CURVATURE_MAP, -limit)
    picture = ax.imshow(effects.clip(low, limit), colours, vmin=low, vmax=limit)
    picture.set_interpolation("none")
    rows, columns = ends[:, (table.p_corrected <= LEVEL).to_numpy()]
    size = float(np.clip((130 / len(effects)) ** 2, 0.3, 30))
    ax.scatter(columns, rows, size, "white", edgecolors=INK, linewidth=size**0.5 / 6)
    _name_sides(ax, shown, found)
    ax.spines[:].set(color=GRID, visible=True)
    ax.figure.colorbar(picture, ax=ax, shrink=0.8, label=_effect_label(found))
    return title, f"dots: {count_significant(found.edges)}"


def curve(ax: Axes, found: "Comparison", level: str, name: Hashable) -> Titles:
    """One item's curvature against density: each group's mean, or the slope of the score."""
    rows = found.curves[(found.curves.level == level) & (found.curves.name == name)]
    for k, group in enumerate(found.groups):
        mean, error = rows[f"mean_{group}"], rows[f"sd_{group}"] / np.sqrt(rows[f"n_{group}"])
        ax.fill_between(rows.density, mean - error, mean + error, color=_colour(k), alpha=0.2, lw=0)
        ax.plot(rows.density, mean, color=_colour(k))
    if found.groups:
        ax.legend(ax.lines, map(shortened, found.groups), frameon=False)
        ax.set_ylabel("curvature κ, mean ± standard error")
    else:
        ax.axhline(0, color=GRID, zorder=0)
        ax.fill_between(rows.density, rows.slope_low, rows.slope_high, color=GRID, linewidth=0)
        ax.plot(rows.density, rows.slope, color=INK)
        ax.set_ylabel(f"{_contrast(found)}, with 95% interval")
    ax.set_xlabel("density")
    ax.locator_params(axis="x", nbins=5)
    test = (
        found.graph.iloc[0] if level == "graph" else found.nodes[found.nodes.node == name].iloc[0]
    )
    title = "Mean curvature by density" if level == "graph" else shortened(name)
    return title, f"area: {_test_caption(test, found)}"


def closest_measure(ax: Axes, found: "Comparison") -> Titles:
    """Each graph's mean curvature against the cheaper measure that it follows most closely."""
    rows, members = found.baselines[found.baselines.level == "graph"], found.members
    closest = rows.iloc[int(rows.correlation.abs().argmax())]
    for k, group in enumerate(found.groups or [None]):
        own = members[members.group == group] if found.groups else members
        ax.scatter(own[closest.measure], own["mean"], 18, _colour(k), alpha=0.6, linewidth=0)
    if found.groups:
        ax.legend(ax.collections, map(shortened, found.groups), edgecolor=GRID, handletextpad=0)
    ax.set(xlabel="area under " * bool(len(found.curves)) + closest.measure)
    ax.set_ylabel(_mean_label(found))
    ax.locator_params("x", nbins=4)
    return "What curvature follows", f"r = {closest.correlation:.2f}"


def cheaper_measures(ax: Axes, found: "Comparison") -> Titles:
    """The effect sizes of mean curvature, of each cheaper measure, and of curvature given them."""
    rows = found.baselines[found.baselines.level == "graph"]
    cheaper, given = rows[rows.measure != GIVEN], rows[rows.measure == GIVEN][:1]
    names = ["mean curvature", *cheaper.measure, GIVEN]
    _list(ax, pd.concat([found.graph[:1], cheaper, given]), pd.Series(names), "effect_size")
    if given.p.isna().all():
        why = "cannot be told apart" if given.inseparable_from.iloc[0] else "too few graphs"
        where = ax.get_yaxis_transform()
        ax.text(0.5, len(names) - 1, why, color=MUTED, ha="center", va="center", transform=where)
    ax.set_xlabel(_effect_label(found))
    return "Cheaper measures", f"filled: corrected p ≤ {LEVEL}"


def adjusted_nodes(ax: Axes, found: "Comparison") -> Titles:
    """Each node's effect size given the cheaper measures, against that without them."""
    given = found.baselines[(found.baselines.level == "node") & (found.baselines.measure == GIVEN)]
    ax.axhline(0, color=GRID, zorder=0)
    ax.axline((0, 0), slope=1, color=GRID, linestyle="dashed", zorder=0)
    _dots(ax, found.nodes.effect_size, given.effect_size, given, 22)
    ax.set(xlabel=_effect_label(found), ylabel="the same, given the cheaper measures")
    return "Nodes, given the cheaper measures", f"filled: {count_significant(given)}"


def systems(ax: Axes, found: "Comparison") -> Titles:
    """The effect size of each system, among those of its nodes."""
    members = found.nodes.dropna(subset="system")
    places = _system_of(members, found) + _jitter(len(members), 0.25)
    _dots(ax, members.effect_size, places, members, 10)
    _list(ax, found.systems, found.systems.system, "effect_size", "D", 60)
    ax.set_xlabel(_effect_label(found))
    return "Systems, and their nodes", f"filled diamonds: {count_significant(found.systems)}"


def _list(
    ax: Axes, tests: pd.DataFrame, names: pd.Series, column: str, marker: str = "o", size: int = 28
) -> None:
    """A named line for each test, with a dot and any interval."""
    places = np.arange(len(tests))
    ax.axvline(0, color=GRID, zorder=0)
    if f"{column}_low" in tests:
        ax.hlines(places, tests[f"{column}_low"], tests[f"{column}_high"], _signs(tests), lw=1.2)
    _dots(ax, tests[column], places, tests, size, marker)
    ax.set_yticks(places, list(map(shortened, names)), fontsize=8)
    ax.set_ylim(len(tests) - 0.4, -0.6)
    ax.locator_params("x", nbins=4)


def _dots(
    ax: Axes, x: pd.Series, y: object, tests: pd.DataFrame, size: int, marker: str = "o"
) -> None:
    faces = np.where(tests.p_corrected <= LEVEL, _signs(tests), "white").tolist()
    ax.scatter(x, np.asarray(y), size, faces, marker=marker, edgecolors=_signs(tests), zorder=size)


def _signs(tests: pd.DataFrame) -> list[str]:
    """The colour of each test: that of its sign if it is significant, and grey if not."""
    signs = np.where(tests.effect_size < 0, NEGATIVE, POSITIVE)
    return list(np.where(tests.p_corrected <= LEVEL, signs, MUTED).tolist())


def _name_sides(ax: Axes, shown: pd.DataFrame, found: "Comparison") -> None:
    """Name a matrix's rows and columns by their nodes or, if those are many, by their systems."""
    places, names = np.arange(len(shown), dtype=float), shown.node
    if len(found.systems):
        _, firsts, sizes = np.unique(_system_of(shown, found), True, return_counts=True)
        for border in firsts[1:] - 0.5:
            ax.axhline(border, color=MUTED, linewidth=0.5)
            ax.axvline(border, color=MUTED, linewidth=0.5)
        if len(shown) > MOST_NAMES:
            places, names = firsts + (sizes - 1) / 2, shown.system.iloc[firsts].fillna("others")
    if len(names) <= MOST_NAMES:
        ax.set_xticks(places, list(map(shortened, names)), fontsize=8, rotation=90)
        ax.set_yticks(places, list(map(shortened, names)), fontsize=8)
    else:
        ax.set(xlabel="node, by position", ylabel="node, by position")
    if found.directed:
        ax.set(xlabel="target", ylabel="source")


def _system_of(nodes: pd.DataFrame, found: "Comparison") -> Ints:
    """The place of each node's system. Nodes without one come last."""
    places = pd.Index(found.systems.system).get_indexer(nodes.system)
    return np.where(places < 0, len(found.systems), places)


def _contrast(found: "Comparison") -> str:
    if found.design.score is not None:
        return f"slope on {shortened(found.design.score.name)}"
    return f"{shortened(found.groups[1])} − {shortened(found.groups[0])}"


def _effect_label(found: "Comparison") -> str:
    if found.design.score is not None:
        return f"partial correlation with {shortened(found.design.score.name)}"
    return "partial η²" if len(found.groups) > 2 else f"Hedges' g, {_contrast(found)}"


def _test_caption(test: pd.Series, found: "Comparison") -> str:
    """A test's figures, marked if they allow for covariates, which the drawn means do not."""
    return "adjusted " * (not found.design.covariates.empty) + figures(test, found.design)


def _mean_label(found: "Comparison") -> str:
    return "area under " * bool(len(found.curves)) + "mean curvature κ"


def _colour(group: int) -> str:
    return SERIES[group % len(SERIES)]


def _jitter(count: int, reach: float) -> Floats:
    return np.random.default_rng(0).uniform(-reach, reach, count)
