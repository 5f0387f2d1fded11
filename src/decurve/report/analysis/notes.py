"""What a reader must know of how a run was measured, and of what could not be."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from decurve.report.finding.evidence import comparable, learned, runaways
from decurve.report.finding.wording import Terms, number, percent
from decurve.trace import Settings
from decurve.trace.provenance import RUNNING

# Below this, a weight on the diagonal is no larger than that on any other pair of a small graph.
_LARGE_SELF_SHARE = 0.5


def notes(flow: pd.DataFrame, settings: Settings, terms: Terms) -> tuple[str, ...]:
    found = list(_about_rules(flow, terms.step))
    if settings.symmetrize:
        found.append(
            "The weights were symmetrised: ω + ωᵀ was measured, so these curvatures do not tell "
            "in which direction information flows."
        )
    found += _about_method(flow, settings, terms)
    kind = "auto" if settings.kind == "curc" else settings.kind
    if (
        others := replace(settings, symmetrize=False, sample=Settings.sample, kind=kind)
    ) != Settings():
        found.append(f"Measured with {others}.")
    if len(broken := flow[~flow["finite"]]):
        found.append(
            f"Some weights are NaN or infinite, first at {terms.step} {broken['step'].min()}, in "
            f"{terms.layers(broken['layer'].unique())}. Those heads are left out."
        )
    found += _about_runaways(flow, terms)
    on_values = flow["kind"] == "ollivier"
    if (twins := flow[on_values][["pairs", "undefined_pairs"]].sum())["undefined_pairs"]:
        found.append(
            f"Of the pairs asked for, {percent(twins['undefined_pairs'] / twins.sum())} have equal "
            "value vectors, as a repeated token has in a first layer, or an empty row. They have "
            "no curvature and are left out."
        )
    totals = flow[~on_values].groupby("layer", sort=False)[["pairs", "undefined_pairs"]].sum()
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
    last = flow[(flow["step"] == flow["step"].max()) & ~on_values]
    if (share := last["self_share"].mean()) > _LARGE_SELF_SHARE:
        found.append(
            f"{terms.nodes.capitalize()} give {percent(share)} of their weight to themselves. "
            "Curvature ignores that, so it describes only the rest."
        )
    return tuple(found)


def _about_method(flow: pd.DataFrame, settings: Settings, terms: Terms) -> Iterator[str]:
    """Which layers got Ollivier's curvature, and which were sampled."""

    def where(rows: pd.Series) -> str:
        return "all layers" if rows.all() else terms.layers(flow.loc[rows, "layer"].unique())

    if (on_values := flow["kind"] == "ollivier").any():
        causal = f"no {terms.node} takes from a later one"
        why = causal if settings.kind == "auto" else "you chose the kind"
        others = "" if on_values.all() else " The other layers have CURC, and means mix the two."
        yield (
            f"In {where(on_values)}, {why}, so the curvature is Ollivier's. It takes the "
            f"distance between two {terms.nodes} to be that between their value vectors, which are "
            f"what they send through a head.{others}"
        )
    if flow["sampled"].any():
        sampled = flow[flow["sampled"]]
        reach = ((sampled["median_high"] - sampled["median_low"]) / 2).median()
        yield (
            f"In {where(flow['sampled'])}, statistics come from a sample of {settings.sample:,} "
            f"exactly solved pairs a head. A typical head's median is sure to ±{number(reach)}, "
            "and its lowest pairs are exact. `--sample none` solves all pairs."
        )


def _about_runaways(flow: pd.DataFrame, terms: Terms) -> Iterator[str]:
    rows = learned(comparable(flow))
    if len(far := rows[runaways(rows)]):
        count = len(far.drop_duplicates(["layer", "head"]))
        lowest = far.filter(regex="median$").min(axis=None)
        yield (
            f"In {count} head{'s' * (count > 1)} of {terms.layers(far['layer'].unique())}, the "
            f"median or a control's lies far below all others, down to {number(lowest)}. Averages "
            "leave those values out, since they would decide them."
        )


def _about_rules(flow: pd.DataFrame, unit: str) -> Iterator[str]:
    rule = comparable(flow)["rule"].iloc[0]
    others = flow[flow["rule"] != rule]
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
