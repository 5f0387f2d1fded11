"""The notes beside a finding: how the run was measured, and what could not be measured."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from decurve.phrases import counted
from decurve.report.finding.evidence import comparable, learned, outlier_rows
from decurve.report.finding.wording import Terms, number, percent
from decurve.trace import Settings
from decurve.trace.provenance import RUNNING

# Below this, a weight on the diagonal is no larger than that on any other pair of a small graph.
_LARGE_SELF_SHARE = 0.5


def notes(flow_table: pd.DataFrame, settings: Settings, terms: Terms) -> tuple[str, ...]:
    found = list(_about_rules(flow_table, terms.step))
    if settings.symmetrize:
        found.append(
            "The weights were symmetrised: ω + ωᵀ was measured, so these curvatures do not tell "
            "in which direction information flows."
        )
    found += _about_method(flow_table, settings, terms)
    kind = "auto" if settings.kind == "curc" else settings.kind
    if (
        others := replace(settings, symmetrize=False, sample=Settings.sample, kind=kind)
    ) != Settings():
        found.append(f"Measured with {others}.")
    if len(broken := flow_table[~flow_table["finite"]]):
        found.append(
            f"Some weights are NaN or infinite, first at {terms.step} {broken['step'].min()}, in "
            f"{terms.layers(broken['layer'].unique())}. Those heads are left out."
        )
    found += _about_outliers(flow_table, terms)
    on_values = flow_table["kind"] == "ollivier"
    if (twins := flow_table[on_values][["pairs", "undefined_pairs"]].sum())["undefined_pairs"]:
        found.append(
            f"Of the pairs asked for, {percent(twins['undefined_pairs'] / twins.sum())} have equal "
            "value vectors, as a repeated token has in a first layer, or an empty row. They have "
            "no curvature and are left out."
        )
    totals = flow_table[~on_values].groupby("layer", sort=False)[["pairs", "undefined_pairs"]].sum()
    if len(lost := totals.query("pairs == 0 and undefined_pairs > 0")):
        found.append(
            f"No pair is defined in {terms.layers(lost.index)}: no two nodes reach each other both "
            "ways, as in causal attention. `decurve measure --symmetrize` measures ω + ωᵀ instead."
        )
    kept = totals.query("pairs > 0").sum()
    if kept["undefined_pairs"]:
        found.append(
            f"Of the pairs asked for, {percent(kept['undefined_pairs'] / kept.sum())} lie across "
            "strongly connected components. They have no curvature and are left out."
        )
    last = flow_table[(flow_table["step"] == flow_table["step"].max()) & ~on_values]
    if (share := last["self_share"].mean()) > _LARGE_SELF_SHARE:
        found.append(
            f"{terms.nodes.capitalize()} give {percent(share)} of their weight to themselves. "
            "Curvature ignores that, so it describes only the rest."
        )
    return tuple(found)


def _about_method(flow_table: pd.DataFrame, settings: Settings, terms: Terms) -> Iterator[str]:
    """Which layers got Ollivier's curvature, and which were sampled."""

    def where(rows: pd.Series) -> str:
        return "all layers" if rows.all() else terms.layers(flow_table.loc[rows, "layer"].unique())

    if (on_values := flow_table["kind"] == "ollivier").any():
        causal = f"no {terms.node} takes from a later one"
        why = causal if settings.kind == "auto" else "you chose the kind"
        others = "" if on_values.all() else " The other layers have CURC, and means mix the two."
        yield (
            f"In {where(on_values)}, {why}, so the curvature is Ollivier's. It takes the "
            f"distance between two {terms.nodes} to be that between their value vectors, which are "
            f"what they send through a head.{others}"
        )
    if flow_table["sampled"].any():
        sampled = flow_table[flow_table["sampled"]]
        reach = ((sampled["median_high"] - sampled["median_low"]) / 2).median()
        yield (
            f"In {where(flow_table['sampled'])}, statistics come from a sample of "
            f"{settings.sample:,} exactly solved pairs a head. A typical head's median is sure to "
            f"±{number(reach)}, and its lowest pairs are exact. `--sample none` solves all pairs."
        )


def _about_outliers(flow_table: pd.DataFrame, terms: Terms) -> Iterator[str]:
    rows = learned(comparable(flow_table))
    if len(far := rows[outlier_rows(rows)]):
        count = len(far.drop_duplicates(["layer", "head"]))
        lowest = far.filter(regex="median$").min(axis=None)
        yield (
            f"In {counted(count, 'head')} of {terms.layers(far['layer'].unique())}, the "
            f"median or a control's lies far below all others, down to {number(lowest)}. Averages "
            "leave those values out, since they would decide them."
        )


def _about_rules(flow_table: pd.DataFrame, unit: str) -> Iterator[str]:
    rule = comparable(flow_table)["rule"].iloc[0]
    others = flow_table[flow_table["rule"] != rule]
    if len(others):
        first, last = others["step"].agg(["min", "max"])
        which = f"{unit} {first}" if first == last else f"{unit}s {first} to {last}"
        why = (
            "decurve 0.1.0 recorded by another rule, with running statistics"
            if (others["rule"] == RUNNING).all()
            else "other layers had frozen statistics then, which is another rule of recording"
        )
        yield f"The finding leaves out {which}, because {why}."
    if rule == RUNNING:
        yield (
            "If the model has batch normalisation, its running statistics lagged behind the "
            "weights in the early steps of this trace. Record the run again to be rid of that."
        )
