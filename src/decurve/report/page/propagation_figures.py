"""Which figures a page shows of the recorded propagation graphs, by section."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from decurve.report.analysis import panels
from decurve.report.analysis.run import RunContents
from decurve.report.analysis.summaries import distributions
from decurve.report.page import figures
from decurve.report.page.figures import VIEWS, Figure
from decurve.report.page.head_figures import head_by_head, head_maps

_CONTROLS = "A control is the same weights, dealt out again at random."
_TRENDS = {
    "min": "The lowest pair of any head, not their mean.",
    "mean": "A few very low pairs can decide it.",
    "negative_share": "Pairs whose neighbourhoods are farther apart than they are.",
}
_SIMPLER = {
    "entropy": "Lower is sharper. Dealing the weights out again does not change it.",
    "sink_share": "What popular senders receive beyond an even share.",
    "spectral_gap": "How fast one layer mixes. Near 0, some cut holds it back.",
    "collapse": "How alike the states that enter a layer are. At 1, all nodes point one way.",
}


def propagation_figures(
    runs: Sequence[RunContents], ends: tuple[float, float], noun: str
) -> dict[str, list[Figure]]:
    """The figures of runs of which some have a trace.

    `ends` are those of the colours of κ, and `noun` is the word for one of the models' inputs.
    """
    traced = [run for run in runs if not run.flow.empty]
    return _lines(runs) | {
        "distributions": list(_distributions(runs)),
        "maps": list(head_maps(traced, ends)),
        "pairing": list(head_by_head(traced, noun)),
    }


def _lines(runs: Sequence[RunContents]) -> dict[str, list[Figure]]:
    traced = [run for run in runs if not run.flow.empty]
    by = "step" if any(run.has_flow for run in runs) else "layer"
    has_sinks = any(map(panels.has_sinks, runs))

    def trend(name: str, caption: str = "", height: int = 240, **options: Any) -> list[Figure]:
        """The figure of a statistic, if any run has it."""
        panel = panels.trend(runs, name, options.pop("by", by), **options)
        views = {"sinkless_median": VIEWS[True]} | dict.fromkeys(panels.WITH_SINKS, VIEWS[False])
        if not panel.curves:
            return []
        view = views.get(name, "") * has_sinks
        return [replace(figures.lines(panel, caption, height), view=view)]

    def titled(title: str, found: list[Figure]) -> list[Figure]:
        return [replace(figure, title=title) for figure in found]

    explained = _CONTROLS * any(run.has_controls for run in traced)
    if by == "step" and any(run.has_controls and run.defined["fixed"].any() for run in traced):
        explained += " Layers whose weights the graph fixes are left out."
    lead = trend("median", explained, 340)
    if has_sinks:
        lead = trend("sinkless_median", explained, 220) + trend("median", height=220)
    simpler = [figure for name, caption in _SIMPLER.items() for figure in trend(name, caption)]
    if any(run.defined["input_median"].notna().any() for run in traced):
        caption = "Median curvature, beside that of the graph that the model was given."
        against = trend("median", caption, control=False, input_graph=True)
        simpler += titled("Against the input graph", against)
    depth = []
    if by == "step" and any(len(run.layers) > 1 for run in traced):
        for name in "median", "collapse":
            depth += titled(f"{panels.STATISTICS[name].title}, by layer", trend(name, by="layer"))
    scalars = (panels.scalar(runs, name) for name in panels.scalar_names(runs))
    return {
        "lead": titled(panels.STATISTICS["median"].title, lead),
        "scalars": [figures.lines(panel) for panel in scalars if panel.curves],
        "trends": [figure for name, caption in _TRENDS.items() for figure in trend(name, caption)],
        "simpler": simpler,
        "depth": depth,
    }


def _distributions(runs: Sequence[RunContents]) -> Iterator[Figure]:
    traced = {place: run for place, run in enumerate(runs) if not run.flow.empty}
    for sinkless in (True, False) if any(map(panels.has_sinks, runs)) else (False,):
        found = distributions(list(traced.values()), sinkless=sinkless)
        for (place, run), distribution in zip(traced.items(), found, strict=True):
            if not run.has_flow:
                distribution = replace(distribution, ridges=distribution.ridges[-1:])
            figure = figures.ridges(distribution, run.unit, panels.run_colour(place), run.name)
            if panels.has_sinks(run):
                yield replace(figure, view=VIEWS[sinkless])
            elif not sinkless:
                yield figure
