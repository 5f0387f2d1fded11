"""What the top of a page says beside the finding: what was measured, and how runs compare."""

import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

import pandas as pd

from decurve.phrases import counted, joined
from decurve.report.analysis.panels import metric_title
from decurve.report.analysis.run import RunContents
from decurve.report.finding.finding import Finding
from decurve.report.finding.wording import Terms, number
from decurve.trace.provenance import RUNNING

View = dict[str, int | str]
"""A part of the page's state, to which a link leads."""


def facts(run: RunContents) -> list[str]:
    """What was trained and what was recorded, in a few words each."""
    metrics: dict[str, Any] = run.metrics
    trained = " on ".join(str(metrics[key]) for key in ("model", "data") if key in metrics)
    counts = {"parameter": metrics.get("parameters", 0), "epoch": len(run.history)}
    found = [trained] * bool(trained) + [counted(n, noun) for noun, n in counts.items() if n]
    if not run.flow.empty:
        heads = len(run.defined.drop_duplicates(["layer", "head"]))
        found.append(f"{counted(heads, 'head')} in {counted(len(run.layers), 'layer')}")
        found += [f"recorded at {counted(len(run.steps), run.unit)}"] * (len(run.steps) > 1)
    return found


def what_was_measured(runs: Sequence[RunContents], noun: str) -> str:
    """The first sentences of a page. `noun` is the word for one of the models' inputs."""
    [run, *others], terms = runs, Terms(graph=noun)
    model = counted(len(runs), "run") if others else run.metrics.get("model", "this model")
    graphs = {each.defined["graph"].nunique() for each in runs}
    inputs = counted(graphs.pop(), noun) if len(graphs) == 1 else f"{noun}s"
    inputs = inputs.replace("1", "one") if inputs.startswith("1 ") else inputs
    when = " as training went on" if any(each.has_flow for each in runs) else ""
    return (
        f"In every layer of {model}, each {terms.node} takes information from others. A head is "
        "one set of weights that says how much. This page measures the curvature κ of pairs "
        f"of {terms.nodes} in each head, on {inputs}{when}."
    )


def layers_by_kind(runs: Sequence[RunContents]) -> dict[str, str]:
    """For each kind of curvature on a page, words for the layers that have it."""
    layers: dict[str, list[str]] = {}
    for run in runs:
        kinds = run.defined.groupby("layer", sort=False)["kind"].first()
        for kind, own in pd.Series(run.layer_names).groupby(kinds.to_numpy()):
            which = "all layers" if len(own) == len(kinds) else f"layers {', '.join(own)}"
            layers.setdefault(kind, []).append(f"{which} of {run.name}" if len(runs) > 1 else which)
    if len(layers) == 1:
        return dict.fromkeys(layers, "all layers")
    return {kind: joined(words) for kind, words in layers.items()}


def comparison(runs: Sequence[RunContents]) -> str:
    """The headline over several runs."""
    followed = [run for run in runs if run.has_flow]
    if not followed:
        return _fold_scores(runs) or f"{len(runs)} runs, side by side."
    tested = [run for run in followed if run.finding and run.finding.graphs > 1]
    if not tested:
        return f"{len(runs)} runs, side by side. On one graph, no fall is tested."
    fell = sum(bool(run.finding and run.finding.fell) for run in tested)
    which = "runs" if len(followed) == len(runs) else "runs that change over training"
    which = which if len(tested) == len(followed) else "runs in which that can be tested"
    doubt = "Some steps are from decurve 0.1.0, whose curvature can move without any learning. "
    doubtful = any(run.flow["rule"].iloc[-1] == RUNNING for run in followed)
    return f"{doubt * doubtful}Curvature fell in {fell or 'none'} of {len(tested)} {which}."


def shared_finding(
    runs: Sequence[RunContents], over_seeds: Mapping[str, Finding]
) -> Finding | None:
    """The finding that leads the page: that of its only run, or of all its runs as seeds."""
    if len(runs) == 1:
        return runs[0].finding
    return next((each for each in over_seeds.values() if each.runs == len(runs)), None)


def headline_parts(finding: Finding) -> list[str]:
    """The first sentence of a headline, which is set large, and the rest."""
    return (
        re.split(r"(?<=\.) (?=[A-Z])", finding.headline, maxsplit=1)
        if finding.sinks
        else [finding.headline]
    )


def with_links(
    sentence: str, finding: Finding, traced: Sequence[RunContents]
) -> Iterator[tuple[str, View | None]]:
    """A sentence in pieces, with a view for each piece that names one of the finding's heads."""
    names, start = [run.name for run in traced], 0
    for head in finding.heads:
        run = names.index(head.run)
        words = re.escape(traced[run].terms.head(head.layer, head.head)) + "(?= )"
        if match := re.compile(words).search(sentence, start):
            layer = traced[run].layers.index(head.layer)
            yield sentence[start : match.start()], None
            yield match[0], {"run": run, "layer": layer, "head": head.head, "step": "", "pair": ""}
            start = match.end()
    yield sentence[start:], None


def _fold_scores(runs: Sequence[RunContents]) -> str | None:
    """The mean and deviation of the test score, if these are finished folds of one folder."""
    metric = runs[0].metrics.get("metric", "")
    scores = [run.metrics.get("test", {}).get(metric) for run in runs]
    folds = all(
        run.folder.match("fold-*") and run.folder.parent == runs[0].folder.parent for run in runs
    )
    if not folds or None in scores:
        return None
    score = f"{number(fmean(scores), 3)} ± {number(stdev(scores), 3)}"
    return f"Test {in_a_sentence(metric_title(metric))} {score} over {len(runs)} folds."


def in_a_sentence(title: str) -> str:
    """A score's title without its capital, unless it is a symbol such as R²."""
    return title[0].lower() + title[1:] if title[1:2].islower() else title
