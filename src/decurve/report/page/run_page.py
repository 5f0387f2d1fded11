"""The report of one run, or the comparison of several."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from decurve.files import StrPath
from decurve.graph.palette import curvature_range
from decurve.overwriting import check_overwriting
from decurve.report.analysis.panels import has_sinks, run_colour
from decurve.report.analysis.run import RunContents, Runs, as_runs, listed_runs
from decurve.report.analysis.scores import scores, worst_predictions
from decurve.report.analysis.seeds import findings_over_seeds
from decurve.report.analysis.summaries import pooled_samples
from decurve.report.finding.wording import Terms
from decurve.report.page import top_text
from decurve.report.page.assembly import page_path, write_page
from decurve.report.page.diagnosis_figures import diagnosed, diagnosis_figures
from decurve.report.page.explorer.budget import BUDGET
from decurve.report.page.explorer.contents import SHARED_TAIL, explorer
from decurve.report.page.model_figures import model_figures
from decurve.report.page.propagation_figures import propagation_figures
from decurve.report.style import CONTROLS, SERIES, bin_edges
from decurve.trace.simple_measures import PARKED_SHARE

_BINS_OF_A_HEAD = 40


def write_report(folders: Runs, out: StrPath | None = None, graph: int | None = None) -> Path:
    """Write the report of a run, or a comparison of several, as one HTML file that opens offline.

    Steps that are still unmeasured are measured first, with the options last used on their run.

    Args:
        folders: a run's folder or a `Run`, several of them, or a folder that holds runs.
        out: the file to write. By default that is `report.html` in the folder, if one is named,
            and else `comparison.html`.
        graph: the recorded graph on which the page opens, and of which it holds the most. By
            default it is the one of median size.

    Returns:
        The path of the file.

    Examples:
        >>> import numpy as np, tempfile
        >>> from decurve import Propagation, trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 0, [Propagation("even", 0, 5, np.ones((1, 5, 5)))])
        ...     write_report(folder).name
        'report.html'
    """
    named = listed_runs(folders)
    path = report_path(named, out)
    runs = as_runs(named, save=True)
    traced = [run for run in runs if not run.flow.empty]
    diagnoses = diagnosed(runs)
    sections = {"model": model_figures(runs), "diagnosis": diagnosis_figures(diagnoses)}
    name = runs[0].name if len(runs) == 1 else "comparison"
    data: dict[str, Any] = {"name": name, "isComparison": len(runs) > 1, "runs": []}
    if traced:
        data |= _explorers(traced, graph)
        sections |= propagation_figures(runs, data["range"], _shared_noun(data["runs"]))
    data["figures"] = {
        f"{section}-{place}": figure.contents()
        for section, figures in sections.items()
        for place, figure in enumerate(figures)
    }
    over_seeds = findings_over_seeds(runs)
    write_page(
        path,
        "run.html.jinja",
        data,
        runs=runs,
        traced=traced,
        sections=sections,
        diagnoses=diagnoses,
        over_seeds=over_seeds,
        finding=top_text.shared_finding(runs, over_seeds),
        noun=_shared_noun(data["runs"]),
        terms=Terms(graph=_shared_noun(data["runs"])),
        inputs=data["runs"][0]["graphs"] if traced else [],
        parked_share=PARKED_SHARE,
        with_controls=any(run.has_controls for run in traced),
        mixed_settings=len({run.settings for run in traced}) > 1,
        mixed_kinds=len({frozenset(run.defined["kind"]) for run in traced}) > 1,
        several_graphs=any(run.defined["graph"].nunique() > 1 for run in traced),
        with_sinks=any(map(has_sinks, runs)),
        with_repeats=any(
            frame["hasRepeats"]
            for run in data["runs"]
            for held in run["graphs"]
            for frame in held["frames"]
        ),
        words=top_text,
        with_links=partial(top_text.with_links, traced=traced),
        scores=scores,
        worst=worst_predictions(runs[0]) if len(runs) == 1 else None,
        colour=run_colour,
    )
    return path


def report_path(named: Sequence[RunContents | StrPath], out: StrPath | None) -> Path:
    """Where the report of these runs goes."""
    if out is not None:
        return page_path(out)
    folders = [each.folder if isinstance(each, RunContents) else each for each in named]
    path = Path(folders[0], "report.html") if len(folders) == 1 else Path("comparison.html")
    check_overwriting(implied=[path])
    return path


def _explorers(runs: Sequence[RunContents], graph: int | None) -> dict[str, Any]:
    """Every head of every run, with the one axis and the one colour scale that they share."""
    samples = pooled_samples(runs, sinkless=True)
    with_sinks = pooled_samples([run for run in runs if has_sinks(run)], sinkless=False)
    edges = bin_edges(samples + with_sinks, _BINS_OF_A_HEAD)
    return {
        "runs": [explorer(run, edges, graph, BUDGET // len(runs)) for run in runs],
        "edges": edges,
        "range": curvature_range(samples, SHARED_TAIL),
        "parkedShare": PARKED_SHARE,
        "series": [{"label": "model", "colour": SERIES[0], "line": "solid"}]
        + [control._asdict() for control in CONTROLS],
    }


def _shared_noun(explorers: Sequence[dict[str, Any]]) -> str:
    nouns = {each["noun"] for each in explorers}
    return str(nouns.pop()) if len(nouns) == 1 else "input"
