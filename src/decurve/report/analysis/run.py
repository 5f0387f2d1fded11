"""`RunContents`: a run's folder, read into the tables that its figures and its finding need."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import pandas as pd

from decurve import trace
from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.report.analysis.fixed_layers import fixed_layers, sparse_layers
from decurve.report.analysis.naming import input_noun, short_names
from decurve.report.analysis.notes import notes
from decurve.report.finding.bottlenecks import narrowest_bottlenecks
from decurve.report.finding.evidence import Evidence, comparable, learned, without_outliers
from decurve.report.finding.finding import Finding, find
from decurve.report.finding.sinks import sink_names, sinks_dominate
from decurve.report.finding.wording import Terms
from decurve.runs import EMBEDDINGS_FILE, read_metrics, runs_within
from decurve.tables import unescape_formula
from decurve.trace.folder import damage_reported
from decurve.trace.measure_trace import flow_tables, read_results
from decurve.trace.repeated_controls import repeated_controls
from decurve.trace.results import Results


class RunContents:
    """What a run folder holds. `Run` adds the notebook's display, and describes the attributes."""

    def __init__(self, folder: StrPath, name: str | None = None) -> None:
        self.folder = Path(folder)
        self.name = name or self.folder.resolve().name
        if not self.folder.is_dir():
            raise DecurveError(f"{folder} is not a folder. Name the folder of a run.")
        self.metrics = read_metrics(self.folder)
        self.history = pd.DataFrame(self.metrics.get("history", []))
        self.settings = trace.last_settings(folder)
        self.flow = pd.DataFrame()
        if trace.steps(folder):
            self.flow = pd.concat(flow_tables(self.results), ignore_index=True)
        if self.flow.empty and self.history.empty:
            raise DecurveError(
                f"{folder} holds neither a trace nor a training history. "
                "Name a folder that `decurve train` or a `decurve.Probe` has written."
            )

    @property
    def unit(self) -> str:
        """What a step is called: our trainer records by epoch, and a user's loop by anything."""
        return "epoch" if "model" in self.metrics else "step"

    @cached_property
    def terms(self) -> Terms:
        """What the report calls the run's steps, inputs and layers."""
        step, graph, layer = self.defined.iloc[-1][["step", "graph", "layer"]]
        with trace.open_step(self.folder, int(step)) as recorded:
            noun = input_noun(recorded.propagation(graph, layer), recorded.input_graph(graph))
            layers = list(dict.fromkeys([*recorded.layers, *self.flow["layer"].unique()]))
        names = dict(zip(layers, short_names(layers), strict=True))
        return Terms(self.unit, noun, layer_names=names)

    @cached_property
    def marked(self) -> pd.DataFrame:
        """`flow`, with columns for the layers that are `sparse`, and that the graph has `fixed`.

        The controls of a fixed layer are empty, since its weights hold nothing that was learned.
        """
        if self.flow.empty:
            raise DecurveError(f"{self.folder} has no recorded propagation graphs.")
        steps, layers = list(self.results.recordings), self.flow["layer"].unique().tolist()
        fixed = self.flow["layer"].isin(fixed_layers(self.folder, steps, layers))
        sparse = self.flow["layer"].isin(sparse_layers(self.folder, steps[-1]))
        controls = {
            k: v.mask(fixed) for k, v in self.flow.filter(regex="shuffled_|matched_").items()
        }
        return self.flow.assign(fixed=fixed, sparse=sparse, **controls)

    @cached_property
    def defined(self) -> pd.DataFrame:
        """The rows of `marked` that have a curvature."""
        return self.marked.dropna(subset="mean")

    @property
    def has_controls(self) -> bool:
        """Whether any layer has weights that the graph does not fix."""
        return not self.defined["fixed"].all()

    def repeat_controls(self, jobs: int | None = None, save: bool = False) -> pd.DataFrame:
        """The `repeated_controls` of the last step, if it has one graph and learned weights."""
        last = learned(self.defined[self.defined["step"] == self.steps[-1]])
        if last["graph"].nunique() > 1 or not self.has_controls:
            return pd.DataFrame()
        rows = self.flow.merge(last[["step", "graph", "layer"]].drop_duplicates())
        return repeated_controls(self.results, rows, jobs=jobs, save=save)

    @cached_property
    def averaged(self) -> pd.DataFrame:
        """`defined`, without the few values that would decide an average."""
        return without_outliers(self.defined)

    @cached_property
    def steps(self) -> list[int]:
        return sorted(self.defined["step"].unique().tolist())

    @cached_property
    def layers(self) -> list[str]:
        return list(self.defined["layer"].unique())

    @property
    def layer_names(self) -> list[str]:
        """What the report calls each of `layers`."""
        return [self.terms.layer_names[layer] for layer in self.layers]

    @cached_property
    def compared_steps(self) -> list[int]:
        """The steps that were recorded by the same rule as the last one."""
        return sorted(comparable(self.defined)["step"].unique().tolist())

    @cached_property
    def finding(self) -> Finding | None:
        return None if self.flow.empty else finding_of([self])

    @cached_property
    def results(self) -> Results:
        return read_results(self.folder)

    @cached_property
    def scalars(self) -> pd.DataFrame:
        """What was logged with `Probe.record`: a row for each step, a column for each name."""
        provenance = {} if self.flow.empty else self.results.provenance
        logged = {step: dict(each.scalars) for step, each in provenance.items()}
        return pd.DataFrame(list(logged.values()), pd.Index(logged, name="step"), dtype=float)

    @property
    def has_flow(self) -> bool:
        """Whether the curvature was recorded at several steps, and was not the same at all."""
        return not self.flow.empty and len(self.steps) > 1 and not self._never_changed

    @cached_property
    def _never_changed(self) -> bool:
        return Evidence({self.name: self.defined}).never_changed

    @cached_property
    def embeddings(self) -> pd.DataFrame | None:
        """The t-SNE of a classifier's graph embeddings: x, y, label."""
        path = self.folder / EMBEDDINGS_FILE
        if not path.exists():
            return None
        with damage_reported(path):
            types = {"x": float, "y": float, "label": str}
            table = pd.read_csv(path, usecols=list(types), dtype=types, keep_default_na=False)
        return table.assign(label=table["label"].map(unescape_formula))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"


RunLike = RunContents | StrPath
Runs = RunLike | Iterable[RunLike]


def as_run(run: RunLike) -> RunContents:
    return run if isinstance(run, RunContents) else RunContents(run)


def listed_runs(runs: Runs) -> list[RunContents | StrPath]:
    """One run or several as a list, without opening any."""
    return [runs] if isinstance(runs, RunContents | str | PathLike) else list(runs)


def as_runs(runs: Runs, *, save: bool = False) -> list[RunContents]:
    """One run or several. A folder of runs, as a sweep or cross-validation leaves, is several.

    With `save`, steps that are not yet measured are measured into their folder where it allows it.
    """
    if not (given := listed_runs(runs)):
        raise DecurveError("Name at least one run folder.")
    found: list[RunContents | Path] = []
    for run in given:
        found += [run] if isinstance(run, RunContents) else runs_within(run) or [Path(run)]
    folders = [run for run in found if isinstance(run, Path)]
    for folder in folders:
        if save and trace.steps(folder) and os.access(folder, os.W_OK):
            trace.measure(folder, **vars(trace.last_settings(folder)))
    names = iter(_distinct_names(folders))
    opened = [r if isinstance(r, RunContents) else RunContents(r, next(names)) for r in found]
    for run in opened:
        if save and not run.flow.empty and os.access(run.folder, os.W_OK):
            run.repeat_controls(save=True)
    return opened


def finding_of(runs: Sequence[RunContents], repeats: str = "seeds") -> Finding:
    """The finding of one run, or of several that repeat one setting."""
    first = runs[0]
    evidence = Evidence({run.name: run.marked for run in runs}, first.repeat_controls)
    terms, last = replace(first.terms, runs=repeats), evidence.steps[-1]
    has_sinks = evidence.has_sinks or sinks_dominate(evidence)
    sinks = sink_names(first.results, last, terms.node) if has_sinks else ()
    remarks = dict.fromkeys(note for run in runs for note in notes(run.marked, run.settings, terms))
    fixed = tuple(first.defined.loc[first.defined["fixed"], "layer"].unique())
    with trace.open_step(first.folder, last) as recorded:
        bottlenecks = narrowest_bottlenecks(recorded, fixed[0]) if fixed else ()
    return find(evidence, terms, sinks, tuple(remarks), fixed, bottlenecks)


def _distinct_names(folders: Sequence[Path]) -> list[str]:
    """The last part of each path, or as many parts as tell the folders apart."""
    paths = [folder.resolve() for folder in folders]
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    return [Path(*path.parts[-depth:]).as_posix() for path in paths]
