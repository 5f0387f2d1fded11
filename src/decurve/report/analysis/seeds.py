"""One finding over several runs that differ only in their seed."""

import json
from collections.abc import Hashable, Sequence
from os.path import commonpath
from pathlib import Path

from decurve.errors import DecurveError
from decurve.report.analysis.run import RunContents, Runs, as_runs, finding_of
from decurve.report.finding.evidence import comparable
from decurve.report.finding.finding import Finding
from decurve.runs import belongs_to_trainer, read_record
from decurve.trace.provenance import RUNNING


def findings(runs: Runs) -> Finding | None:
    """Whether curvature fell, and how much of that is sharpness, popularity and structure.

    It writes nothing. Steps that are not yet measured are measured in memory.

    Args:
        runs: a run's folder or a `Run`. Several runs, or a folder that holds them, count as seeds
            of one setting, and the intervals are then over those seeds.

    Returns:
        The finding, or None if no propagation graphs were recorded.

    Examples:
        >>> import numpy as np, tempfile
        >>> from decurve import Propagation, trace
        >>> groups = np.kron(np.eye(4), np.ones((6, 6))) + 0.05
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 0, [Propagation("groups", 0, 24, groups[None])])
        ...     findings(folder).structure.value < -0.2
        True
    """
    traced = [run for run in as_runs(runs) if not run.flow.empty]
    if len({run.name for run in traced}) < len(traced):
        raise DecurveError("Each seed needs a run of its own, with a name of its own.")
    for other in traced[1:]:
        if _setting(other) != _setting(traced[0]):
            raise DecurveError(
                f"{traced[0].folder} and {other.folder} differ in more than their seed, so they "
                "have no finding in common. Ask for each, or compare them with `write_report`."
            )
    return finding_of(traced, _word_for(traced)) if traced else None


def findings_over_seeds(runs: Sequence[RunContents]) -> dict[str, Finding]:
    """The finding of each set of seeds among the runs, by the name of the folder that holds it.

    Our trainer's runs are seeds if their configs say so, and a probe's if they are called so.
    """
    groups: dict[Hashable, list[RunContents]] = {}
    for run in runs:
        if run.flow.empty:
            continue
        if belongs_to_trainer(run.folder):
            groups.setdefault(_setting(run), []).append(run)
        elif "seed" in run.folder.name.casefold():
            stem = run.folder.resolve().with_name(run.folder.name.rstrip("0123456789"))
            groups.setdefault((_setting(run), stem), []).append(run)
    return {
        _name_of(group): finding_of(group, _word_for(group))
        for group in groups.values()
        if len(group) > 1
    }


def _setting(run: RunContents) -> Hashable:
    """All that must be equal for runs to count as repeats of one another."""
    record = read_record(run.folder / "run.json") if belongs_to_trainer(run.folder) else None
    config = {} if record is None else record["config"]
    chosen = {k: v for k, v in config.items() if k not in ("seed", "data", "machine", "output")}
    data = {k: v for k, v in config.get("data", {}).items() if k not in ("path", "fold")}
    trained = json.dumps([chosen, data, record and record["data_fingerprint"]], sort_keys=True)
    rows = comparable(run.defined)
    is_early_rule = rows["rule"].iloc[0] == RUNNING
    return trained, run.settings, tuple(run.layers), int(rows["step"].max()), is_early_rule


def _word_for(runs: Sequence[RunContents]) -> str:
    return "folds" if all(run.folder.match("fold-*") for run in runs) else "seeds"


def _name_of(runs: Sequence[RunContents]) -> str:
    names = [run.name for run in runs]
    return Path(commonpath(names)).as_posix() if commonpath(names) else ", ".join(names)
