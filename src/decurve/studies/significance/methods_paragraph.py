"""A comparison's methods, as a paragraph for a paper."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from decurve.geometry.options import Options
from decurve.phrases import joined
from decurve.studies.graphs.edge_selection import EdgeRules
from decurve.studies.significance.baseline_measures import OF_GRAPHS
from decurve.studies.significance.baselines import APART, GIVEN
from decurve.studies.significance.design import Design
from decurve.studies.significance.result_tables import LEVEL

if TYPE_CHECKING:
    from decurve.studies.significance.comparison import Comparison

_MEASURES = {
    "density": "density",
    "strength": "mean strength",
    "clustering": "clustering (transitivity, with weights in units of their mean)",
    "degree spread": "the spread of degrees (the coefficient of variation of the nodes' strengths)",
}
_KINDS = {
    "curc": "Ollivier's curvature in its continuous unified form (CURC)",
    "lly": "Lin, Lu and Yau's curvature",
    "forman": "Forman's curvature with triangles",
    "balanced_forman": "the balanced Forman curvature",
    "resistance": "the resistance curvature",
}
_DEFINING = ("idleness", "lengths", "epsilon", "symmetrize")
_BOOTSTRAP = (
    "the variances were unequal (a permutation test over all items, p ≤ 0.01), so the correction "
    "was repeated with a bootstrap of the residuals that keeps the spread of each {}, and the "
    "larger p-value was taken."
)


def measurement(rules: EdgeRules, options: Mapping[str, Any], weighted: bool) -> str:
    """Which edges were kept, and which curvature was measured with these of its options."""
    signs = {"magnitude": "Every weight counted by its magnitude."}.get(
        rules.signs, f"Only the {rules.signs} weights were used."
    )
    densities = [f"{density:g}" for density in rules.densities]
    density = f"each of {len(densities)} densities" if rules.is_range else "a density of "
    steps = [
        (rules.strongest, f"each node's {rules.strongest} strongest edges"),
        (rules.threshold is not None, f"the weights of at least {rules.threshold}"),
        (
            densities,
            f"the strongest edges up to {density}{''.join(densities) * (not rules.is_range)}",
        ),
    ]
    kept = ", and of those ".join(text for is_taken, text in steps if is_taken)
    tree = "a maximum spanning tree, and " * rules.connected
    chosen = Options(**{name: options[name] for name in _DEFINING if name in options})
    lengths = {"reciprocal": "the reciprocal of its weight", "hops": "1", "weights": "its weight"}
    length = f"An edge's length was {lengths[chosen.lengths]}."
    kind = options.get("kind", "curc")
    sentences = [
        *[signs] * bool(weighted or rules.thins or rules.signs != "magnitude"),
        *[f"The two directions of a pair were joined by the {rules.join} weight."]
        * bool(rules.join),
        f"We kept {tree}{kept}, with all ties." if kept else "No threshold was applied.",
        length if weighted else "The edges then counted without weights.",
        *["The reverse of every arc was added."] * chosen.symmetrize,
        *[f"No two nodes were more than 1/{chosen.epsilon} apart."] * bool(chosen.epsilon),
        f"We computed {_KINDS.get(kind, f'the curvature {kind!r}')} exactly"
        + f", with an idleness of {chosen.idleness:g}" * bool(chosen.idleness or kind == "curc")
        + ".",
    ]
    return " ".join(sentences)


def methods(
    found: "Comparison",
    seed: int,
    bootstrapped: bool,
    node_curvature: str = "mean",
    baselines_bootstrapped: bool = False,
) -> str:
    """What was tested, by which model, and how the p-values were found and corrected."""
    design = found.design
    bootstrap = _BOOTSTRAP.format("group" if design.groups else "third of the scores")
    pairs = " and all pairs of groups" * (len(design.groups) > 2)
    sentences = [
        *_items(found, node_curvature),
        *_model(design, "rows" if len(found.measures) else "graphs"),
        f"Two-sided p-values came from {found.draws:,} permutations {_permuted(design)}, "
        f"with seed {seed}. They were corrected for the family-wise error over all these "
        f"tests{pairs} by the maximum statistic (Westfall and Young 1993), and judged at {LEVEL}.",
        *[f"In these data {bootstrap}"] * bootstrapped,
        *_baselines(found),
        *[f"In that family {'this bootstrap was used too.' if bootstrapped else bootstrap}"]
        * baselines_bootstrapped,
        f"The analysis used decurve {version('decurve')}.",
    ]
    return " ".join(sentences)


def _items(found: "Comparison", node_curvature: str) -> list[str]:
    counts = [
        f"{table.p.count():,} {name}" for name, table in found.tables.items() if name != "graph"
    ]
    if len(found.measures):
        return [f"We tested {counts[0]}, each on the rows that have it."]
    sentences = [
        f"A node's curvature ({found.kind}) was the {node_curvature} over its edges"
        + ", and a system's was the mean over its nodes" * bool(len(found.systems))
        + ".",
        f"We tested {joined(['the mean and the median over each graph', *counts])}"
        + ", each edge on the graphs that have it" * bool(len(found.edges))
        + ".",
    ]
    if len(found.curves):
        densities = found.curves.density.unique()
        sentences.append(
            f"Each value was the area under its curve over {len(densities)} densities from "
            f"{densities[0]:g} to {densities[-1]:g}, by the trapezoid rule."
        )
    return sentences


def _model(design: Design, rows: str) -> list[str]:
    if design.score is None:
        sizes = zip(design.groups, design.sizes, strict=True)
        effect = f"compared the groups {joined(f'{name} (n = {size})' for name, size in sizes)}"
    else:
        effect = f"related each to {design.score.name} in {len(design.graphs)} {rows}"
    covariates = [
        f"{name} ({'linear' if values.dtype == float else f'{values.nunique()} categories'})"
        for name, values in design.covariates.items()
    ]
    model = f"A linear model {effect}{', paired by subject' * design.paired}"
    model += f", adjusting for {joined(covariates)}." if covariates else ", with no covariates."
    robust = "with a standard error that allows unequal variances (HC2)"
    if len(design.groups) == 2 and not covariates:
        statistic = "the paired t" if design.paired else "Welch's t"
    elif len(design.groups) > 2:
        statistic = f"Wald's F for all groups and t for each pair, on its own {rows}, both {robust}"
    else:
        statistic = f"t, {robust}"
    size = {0: "the partial correlation", 2: "Hedges' g"}.get(
        len(design.groups), "the partial η² for all groups and Hedges' g for a pair"
    )
    size += " of the differences within subjects" * design.paired
    return [model, f"The statistic was {statistic}, and the effect size was {size}."]


def _permuted(design: Design) -> str:
    within = " within subjects" * design.paired
    if design.covariates.columns.empty:
        return f"of the {'groups' if design.groups else 'scores'}{within}"
    return f"of the residuals{within} (Freedman and Lane 1983)"


def _baselines(found: "Comparison") -> list[str]:
    if not len(found.baselines):
        return []
    whole = [_MEASURES[name] for name in OF_GRAPHS if name not in found.dropped]
    of_nodes = found.baselines.measure[found.baselines.level == "node"]
    own = of_nodes[of_nodes != GIVEN].unique()
    measures = [*whole, *([f"each node's own {joined(own)}"] if len(own) else [])]
    dropped = "".join(f"; {name} was left out, as it {why}" for name, why in found.dropped.items())
    if not measures:
        return ["Density, strength, clustering and the degrees were the same in all graphs."]
    return [
        f"The same test was run on {joined(measures)}, and on curvature with these as further "
        f"covariates, as a family of tests corrected on its own{dropped}.",
        f"Curvature was not adjusted where the effect on a measure exceeded {APART} standard "
        "deviations.",
    ]
