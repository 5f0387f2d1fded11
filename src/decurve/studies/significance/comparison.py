"""`compare`: where the curvature of many graphs differs between groups, or follows a score."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.checks import check_choice, check_count
from decurve.errors import DecurveError
from decurve.geometry import Curvature, Curvatures
from decurve.graph import Changes
from decurve.graph.matrix import node_index
from decurve.progress import say
from decurve.studies.graph_tables import by_graph, by_pair
from decurve.studies.graphs.cohort import check_same_nodes
from decurve.studies.graphs.edge_selection import Selection
from decurve.studies.significance import methods_paragraph, summary_text
from decurve.studies.significance.baselines import baseline_tests
from decurve.studies.significance.design import Covariates, Design, GroupLabels
from decurve.studies.significance.linear_model import Family
from decurve.studies.significance.multiple_testing import typical_magnitude
from decurve.studies.significance.node_sets import Systems
from decurve.studies.significance.observations import NODE_CURVATURES, Curves, Observations
from decurve.studies.significance.permutations import Resampling, permutation_tests
from decurve.studies.significance.result_tables import LEVEL, STATISTICS, Outcome
from decurve.tables.names import listed

TABLES = {
    "measures": ["measure"],
    "graph": ["statistic"],
    "systems": ["system"],
    "nodes": ["node"],
    "edges": ["source", "target"],
}
"""The tables of a `Comparison` that are corrected together, and the columns that name a row."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Outcome):
    """What `compare` returns. A table that does not apply has no rows.

    For two groups, the tables `edges`, `nodes`, `systems`, `graph` and `measures` have the columns
    `n_` and `mean_` with the name of each group, `difference` (the second less the first, given the
    covariates) with its 95% interval from `difference_low` to `difference_high`, `effect_size`,
    `t`, `p` and `p_corrected`. A score has a `slope` in place of the difference. More than two
    groups have neither, and `F` in place of `t`.

    Attributes:
        systems: A row for each `system`, for the mean over its nodes.
        measures: If a table was tested, a row for each `measure`, which is a column of it.
        baselines: The tests of the cheaper measures, and of "curvature given them", by `level`,
            `name` and `measure`. `correlation` is a measure's with curvature, over the graphs.
            Where the groups barely overlap on a measure, `inseparable_from` names it, and
            curvature is not tested.
        dropped: The cheaper measures that were left out, each with the reason.
        curves: Over a range of densities, the means and estimates at each `density`, with each
            group's standard deviation under `sd_`, by `level` and `name`.
        pairwise: With more than two groups, the `Comparison` of each pair, by their two names.
        members: A row for each graph that was compared, with its `group` or its `score`. If they
            are paired, all groups list the subjects in the same order.
        design: The model.
        summary: What was found, in sentences.
        methods: A paragraph with every choice that `compare` made.
    """

    systems: pd.DataFrame
    measures: pd.DataFrame
    members: pd.DataFrame
    design: Design
    baselines: pd.DataFrame = field(default_factory=pd.DataFrame)
    dropped: Mapping[str, str] = field(default_factory=dict)
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    pairwise: Mapping[tuple[Hashable, ...], "Comparison"] = field(default_factory=dict)
    summary: str = ""
    methods: str = ""

    @property
    def groups(self) -> tuple[Hashable, ...]:
        """The names of the groups. With a score there are none."""
        return self.design.groups

    @property
    def paired(self) -> bool:
        """Whether each subject has a graph in every group."""
        return self.design.paired

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Those of the five tables of tests that have rows, by their names."""
        return {name: getattr(self, name) for name in TABLES if len(getattr(self, name))}

    def __repr__(self) -> str:
        counts = (
            f"{(table.p_corrected <= LEVEL).sum():,} of {table.p.count():,} {name}"
            for name, table in reversed(self.tables.items())
            if name != "graph"
        )
        return f"Comparison({' and '.join(counts)} with a corrected p ≤ {LEVEL})"

    def _repr_html_(self) -> str:
        sentences = "".join(f"<p>{escape(line)}</p>" for line in self.summary.splitlines())
        shown = (clearest_first(t).head(10) for name, t in self.tables.items() if name != "edges")
        return sentences + "".join(table.to_html(index=False) for table in shown)


def compare(
    result: Curvature | Curvatures | Selection | pd.DataFrame,
    groups: GroupLabels | None = None,
    *,
    score: GroupLabels | None = None,
    covariates: Covariates | None = None,
    between: Sequence[Hashable] | None = None,
    paired: GroupLabels | None = None,
    systems: GroupLabels | None = None,
    node_curvature: str = "mean",
    baselines: bool = True,
    permutations: int = 9999,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> Comparison:
    """Test where graphs differ between groups or follow a score: by edge, by node, and as a whole.

    Every design is a linear model, whose t or F lets each graph have a variance of its own (HC2).
    For two groups without covariates it is Welch's t, or the paired t. The p-values are two-sided,
    and come from permuting what the covariates leave of the values (Freedman and Lane 1983).

    The effect size of a score is the partial correlation, and that of many groups is the partial
    η². That of two groups is Hedges' g, where s is the standard deviation of the residuals, or of
    the differences within pairs, and has ν degrees of freedom:

        g = (1 − 3 / (4ν − 1)) · difference / s

    Args:
        result: The curvature of a collection or a stack, whose graphs all have the same nodes. Or
            what `select_edges` gives for a range of densities: it is measured here, and the areas
            under the curves are tested. Or any table of numbers with a row for each subject.
        groups: The group of each graph: a dict or a Series by the graphs' names, or a list.
        score: A number for each graph, given like `groups`, and in their place.
        covariates: What to adjust for: a DataFrame with a row for each graph by its name, or a dict
            of columns given like `groups`. Text and the dtype "category" count as categories.
        between: The groups to compare, in order. By default all, in the order of `groups`.
        paired: For a paired test, the subject of each graph, given like `groups`.
        systems: The system of each node: a dict or a Series by the nodes' names, or a list.
        node_curvature: Whether a node has the "mean" or the "sum" of its edges' curvatures.
        baselines: Whether to test the cheaper measures, and curvature given them.
        permutations: How many random permutations to use. Two groups without covariates use each
            possible one once, if there are no more.
        seed: The seed of the permutations.
        threads: By default, one for each core.
        **options: For a range of densities, options of `decurve.curvature` such as `kind`.

    Returns:
        The tables. Where there is nothing to find, the chance that any `p_corrected` in any of them
        is at most α is at most α. The `baselines` are corrected apart, as a family of their own.

    Examples:
        >>> import decurve
        >>> weights = np.random.default_rng(0).uniform(1, 2, (20, 5, 5))
        >>> weights[10:, 0, 1] = 9
        >>> found = compare(decurve.curvature(weights), ["control"] * 10 + ["patient"] * 10)
        >>> found.edges.loc[found.edges.effect_size.idxmin(), ["source", "target"]].tolist()
        [0, 1]
    """
    resampling = Resampling(
        check_count("permutations", permutations, least=1),
        check_count("seed", seed),
        None if threads is None else check_count("threads", threads, least=1),
    )
    check_choice("node_curvature", node_curvature, NODE_CURVATURES)
    if options and not isinstance(result, Selection):
        raise DecurveError(
            f"compare has no option {next(iter(options))!r}. It takes those of decurve.curvature "
            "only with a range of densities."
        )
    design = Design.of(
        _names(result), groups, score=score, covariates=covariates, between=between, paired=paired
    )
    if (least := max(each.least_p for each in design.contrasts())) > LEVEL:
        say(
            f"With so few graphs no p-value{' of the smallest pair' * (len(design.groups) > 2)} "
            f"can be under {least:.2g}, however much they differ."
        )
    if design.fixed:
        say(f"No subject changes in {listed(design.fixed)}, so the pairing already adjusts for it.")
    if isinstance(result, pd.DataFrame):
        if systems is not None:
            raise DecurveError("Systems are sets of nodes, and a table has none.")
        return _of_table(result, design, resampling)
    sets = Systems.of(_common_nodes(result), systems)
    if not isinstance(result, Selection):
        seen, edges = Observations.of(result, node_curvature), by_pair(result)
        return _of_graphs(seen, edges, sets, design, resampling, node_curvature, baselines)
    seen = Observations.over_densities(result, node_curvature, threads, options)
    found = _of_graphs(seen, None, sets, design, resampling, node_curvature, baselines)
    measurement = methods_paragraph.measurement(result.rules, options, seen.weighted)
    return replace(
        found, methods=" ".join(filter(None, [measurement, result.shortfall, found.methods]))
    )


def clearest_first(tests: pd.DataFrame) -> pd.DataFrame:
    """A table of a `Comparison` in the order of its corrected p-values, and then of |t| or F."""
    return tests.iloc[np.lexsort([-tests["F" if "F" in tests else "t"].abs(), tests.p_corrected])]


class _Items(NamedTuple):
    """What each row of a table is about, and the values (graphs, items)."""

    front: pd.DataFrame
    values: Floats


def _names(result: Any) -> pd.Index:
    if isinstance(result, pd.DataFrame):
        names = result.index
    elif isinstance(result, Selection):
        names = node_index(result.candidates)
    else:
        names = by_graph(result).index
    if len(names) < 2:
        raise DecurveError("A comparison needs many graphs or rows, and this is only one.")
    if names.has_duplicates:
        raise DecurveError(f"Two rows are both named {names[names.duplicated()].tolist()[0]!r}.")
    return names


def _common_nodes(result: Curvature | Curvatures | Selection) -> pd.Index:
    if isinstance(result, Curvature):
        return result.nodes
    graphs: Any = result.candidates if isinstance(result, Selection) else result
    nodes = {key: graphs[key].nodes for key in graphs.keys()}  # noqa: SIM118
    check_same_nodes(nodes)
    return next(iter(nodes.values()))


def _of_table(table: pd.DataFrame, design: Design, resampling: Resampling) -> Comparison:
    numeric = pd.api.types.is_numeric_dtype
    if texts := [name for name, kind in table.dtypes.items() if not numeric(kind)]:
        raise DecurveError(f"Only numbers can be tested. Leave out the columns {listed(texts)}.")
    values = table.to_numpy(float, na_value=np.nan)
    if not values.size:
        raise DecurveError("The table has no column to test.")
    if len(endless := table.columns[np.isinf(values).any(axis=0)].tolist()):
        raise DecurveError(f"The column {endless[0]!r} has an infinite value.")
    items = {"measures": _Items(pd.DataFrame({"measure": list(table.columns)}), values)}
    found, bootstrapped = _tested(items, None, table, design, resampling)
    return _explained(found, methods_paragraph.methods(found[0], resampling.seed, bootstrapped), "")


def _of_graphs(
    seen: Observations,
    edges: tuple[pd.DataFrame, Floats, bool] | None,
    systems: Systems,
    design: Design,
    resampling: Resampling,
    node_curvature: str,
    baselines: bool,
) -> Comparison:
    of_nodes, nodes = seen.of_nodes["curvature"], pd.DataFrame({"node": seen.nodes})
    whole = seen.of_graphs[list(STATISTICS)].to_numpy()
    items = {"graph": _Items(pd.DataFrame({"statistic": STATISTICS}), whole)}
    if len(systems.names):
        nodes["system"] = systems.of_nodes.to_numpy()
        sizes = nodes.system.value_counts()[systems.names].to_numpy()
        front = pd.DataFrame({"system": systems.names, "nodes": sizes})
        items["systems"] = _Items(front, systems.means(of_nodes))
    items["nodes"] = _Items(nodes, of_nodes)
    if edges is not None:
        items["edges"] = _Items(*edges[:2])
    size = typical_magnitude(*(each.values for each in items.values()))
    found, bootstrapped = _tested(items, size, seen.of_graphs, design, resampling)

    about: dict[str, Any] = {"kind": seen.kind, "changes": seen.changes}
    found = [replace(each, **about, directed=bool(edges and edges[2])) for each in found]
    if seen.curves is not None:
        tables = (_curves(seen.curves, seen.nodes, systems, each.design) for each in found)
        found = [replace(each, curves=table) for each, table in zip(found, tables, strict=True)]
    checked = False
    if baselines:
        tests, dropped, checked = baseline_tests(
            seen, systems, [f.design for f in found], resampling
        )
        found = [
            replace(f, baselines=t, dropped=dropped) for f, t in zip(found, tests, strict=True)
        ]
    losses = summary_text.undefined_nodes_note(np.isnan(of_nodes), design)
    methods = methods_paragraph.methods(
        found[0], resampling.seed, bootstrapped, node_curvature, checked
    )
    return _explained(found, " ".join(filter(None, [methods, losses])), losses)


def _tested(
    items: Mapping[str, _Items],
    size: float | None,
    rows: pd.DataFrame,
    study: Design,
    resampling: Resampling,
) -> tuple[list[Comparison], bool]:
    """A `Comparison` for each contrast, and whether a bootstrap checked them."""
    contrasts = study.contrasts()
    families = [Family(d, each.values, size) for d in contrasts for each in items.values()]
    tests = permutation_tests(families, resampling)
    tables, found = iter(tests.tables), []
    for design in contrasts:
        made = {name: each.front.join(next(tables)) for name, each in items.items()}
        columns = list(made[next(iter(items))])[1:]
        made = {name: pd.DataFrame(columns=keys + columns) for name, keys in TABLES.items()} | made
        members = rows.iloc[design.graphs]
        if design.score is None:
            members = members.assign(group=[design.groups[k] for k in design.group])
        else:
            members = members.assign(score=design.score.to_numpy())
        about: dict[str, Any] = {"directed": False, "kind": "", "changes": Changes()}
        found.append(Comparison(**made, **about, draws=tests.draws, members=members, design=design))
    return found, tests.bootstrapped


def _curves(curves: Curves, nodes: pd.Index, systems: Systems, design: Design) -> pd.DataFrame:
    values = np.dstack([curves.of_graphs, systems.means(curves.of_nodes), curves.of_nodes])
    values = values.mT.reshape(len(values), -1)
    levels = {"graph": STATISTICS, "system": systems.names, "node": nodes}
    front = pd.DataFrame(
        [
            (level, name, d)
            for level, names in levels.items()
            for name in names
            for d in curves.densities
        ],
        columns=["level", "name", "density"],
    )
    spreads = {
        f"sd_{name}": pd.DataFrame(values[design.graphs[design.group == k]]).std()
        for k, name in enumerate(design.groups)
    }
    return front.join(Family(design, values, typical_magnitude(values)).table()).assign(**spreads)


def _explained(found: list[Comparison], methods: str, losses: str) -> Comparison:
    """The first of the contrasts with the others as its pairs, each with its sentences."""
    whole, *pairs = (
        replace(each, summary=summary_text.summary(each), methods=methods) for each in found
    )
    summary = "\n".join(filter(None, [whole.summary, losses]))
    return replace(whole, pairwise={each.groups: each for each in pairs}, summary=summary)
