"""What a comparison found, in sentences."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from decurve.arrays import Bools
from decurve.phrases import counted, joined
from decurve.studies.significance.baselines import GIVEN
from decurve.studies.significance.design import Design
from decurve.studies.significance.linear_model import estimate_columns
from decurve.studies.significance.result_tables import LEVEL
from decurve.tables.names import listed

if TYPE_CHECKING:
    from decurve.studies.significance.comparison import Comparison

_PLAIN_NAMES = {"strength": "strength (overall scale)"}


def summary(found: "Comparison") -> str:
    """A line each: whether curvature differs, whether cheaper measures do, and what they leave."""
    if len(found.measures):
        hits = found.measures.p_corrected <= LEVEL
        verb = _verb(found.design, plural=hits.sum() != 1)
        return f"Of {found.measures.p.count():,} measures, {hits.sum():,} {verb}."
    lines = [_on_curvature(found)]
    if len(found.baselines):
        lines += [_on_cheaper_measures(found), _on_what_is_left(found)]
    return "\n".join(lines)


def undefined_nodes_note(lacking: Bools, design: Design) -> str:
    """A sentence on the nodes that have no curvature in some graphs (graphs, nodes), if any."""
    if not (lacking := lacking[design.graphs]).any():
        return ""
    counts = lacking.sum(axis=1)
    by_group = (
        f"{counts[design.group == k].mean():.3g} in {g!r}" for k, g in enumerate(design.groups)
    )
    return (
        f"{lacking.any(axis=0).sum():,} of {lacking.shape[1]:,} nodes lack a curvature in some "
        f"graphs, which are left out of those nodes' tests. On average a graph lacks "
        f"{joined(by_group) if design.groups else f'{counts.mean():.3g}'}."
    )


def effect_name(design: Design) -> str:
    """The symbol of a design's effect size."""
    return {0: "r", 2: "g"}.get(len(design.groups), "η²")


def _verb(design: Design, plural: bool = False) -> str:
    if design.score is None:
        return f"differ{'s' * (not plural)} between the groups"
    return f"follow{'s' * (not plural)} {design.score.name!r}"


def figures(row: Any, design: Design) -> str:
    """A test's effect size and corrected p-value."""
    return f"{effect_name(design)} = {row.effect_size:.2f}, corrected p = {row.p_corrected:.2g}"


def _on_curvature(found: "Comparison") -> str:
    whole = found.graph[found.graph.p_corrected <= LEVEL]
    places = [f"in its {r.statistic} ({figures(r, found.design)})" for r in whole.itertuples()]
    for name, table in found.tables.items():
        if name != "graph" and (count := (table.p_corrected <= LEVEL).sum()):
            places.append(f"at {count:,} of {table.p.count():,} {name}")
    if not places:
        return f"No test shows that curvature {_verb(found.design)}."
    return f"Curvature {_verb(found.design)} {joined(places)}."


def _on_cheaper_measures(found: "Comparison") -> str:
    rows = found.baselines[(found.baselines.level == "graph") & (found.baselines.measure != GIVEN)]
    hits, design, sentences = rows.p_corrected <= LEVEL, found.design, []
    named = rows.assign(measure=rows.measure.replace(_PLAIN_NAMES))
    if hits.any():
        parts = (f"{row.measure} ({figures(row, design)})" for row in named[hits].itertuples())
        sentences.append(f"{joined(parts)} {_verb(design, hits.sum() > 1)}.")
    if (doubtful := ~hits & (rows.p <= LEVEL)).any():
        parts = (f"{row.measure} ({figures(row, design)})" for row in named[doubtful].itertuples())
        sentences.append(
            f"{joined(parts)} {_verb(design, doubtful.sum() > 1)} only before correction."
        )
    if len(others := named.measure[~hits & ~doubtful]):
        sentences.append(f"No test shows that {joined(others, 'or')} {_verb(design)}.")
    sentences += [f"{_PLAIN_NAMES.get(name, name)} {why}." for name, why in found.dropped.items()]
    return " ".join(each[0].upper() + each[1:] for each in sentences)


def _on_what_is_left(found: "Comparison") -> str:
    given, design = found.baselines[found.baselines.measure == GIVEN], found.design
    mean = given.iloc[0]
    if mean.inseparable_from:
        cause = "The groups barely overlap on" if design.groups else "The score nearly fixes"
        return (
            f"{cause} {joined(mean.inseparable_from.split(', '))}. A difference in curvature "
            "cannot be told apart from that, so there is no adjusted p."
        )
    if np.isnan(mean.p):
        return "There are too few graphs to adjust curvature for the cheaper measures."
    changes = [
        f"in the {after.name} goes from {_change(before, after, design)}"
        for before, after in zip(found.graph.itertuples(), given.itertuples(), strict=False)
        if after.name == "mean" or min(before.p_corrected, after.p_corrected) <= LEVEL
    ]
    noun = {0: "slope", 2: "difference"}.get(len(design.groups), "η²")
    parts = [f"Given the cheaper measures, the {noun} {', and that '.join(changes)}."]
    levels = {"graph": found.graph, "system": found.systems, "node": found.nodes}
    was = np.concatenate([table.p_corrected <= LEVEL for table in levels.values()])
    for level in "system", "node":
        parts += _local_remainder(level, given.assign(was=was)[given.level == level])
    # What shows only after adjusting may be a change in those measures that curvature missed.
    if (was & (given.p_corrected <= LEVEL)).any():
        parts.append("So curvature shows more than those measures explain.")
    elif was.any():
        where = "Where it can be tested," if given.p[was].isna().any() else "So"
        parts.append(f"{where} curvature is not shown to add to those measures.")
    if (found.edges.p_corrected <= LEVEL).any():
        parts.append("Single edges are not adjusted.")
    return " ".join(parts)


def _change(before: Any, after: Any, design: Design) -> str:
    """An estimate without and with the cheaper measures."""
    name, *others = estimate_columns(design)
    ends = [f"{getattr(after, end):.2g}" for end in others if end.startswith(f"{name}_")]
    interval = f"95% interval {' to '.join(ends)}, " * bool(ends)
    return (
        f"{getattr(before, name):.2g} to {getattr(after, name):.2g} "
        f"({interval}corrected p = {after.p_corrected:.2g})"
    )


def _local_remainder(level: str, given: pd.DataFrame) -> list[str]:
    """What becomes of the nodes or systems that `was` marks as found, and which others appear."""
    was, still = given.was, given.p_corrected <= LEVEL
    sentences = []
    if was.any():
        names = given.name[was & still].tolist()
        counts = [f"{len(names):,} remain{'s' * (len(names) == 1)} ({listed(names)})"]
        counts = counts if names else ["none remains"]
        if apart := (was & (given.inseparable_from != "")).sum():
            whose = "its" if apart == 1 else "their"
            counts.append(f"{apart:,} cannot be told apart from a measure of {whose} own")
        if few := (was & given.p.isna()).sum() - apart:
            counts.append(f"{few:,} cannot be tested with so few graphs")
        sentences.append(f"Of the {counted(was.sum(), level)} found, {joined(counts)}.")
    if new := given.name[still & ~was].tolist():
        sentences.append(
            f"Adjusting brings out {counted(len(new), level)} ({listed(new)}), which may come from "
            "the cheaper measures alone."
        )
    return sentences
