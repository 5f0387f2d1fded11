"""The two tables of a sweep: one row for each run, and one for each setting."""

from collections.abc import Mapping, Sequence
from math import nan
from pathlib import Path
from typing import Any

import pandas as pd

from decurve.runs import Metrics
from decurve.train.summary import MeanAndSd, best_epoch_of_fold_average, last_training_scores
from decurve.train.sweeps.grid import Job

_SCORES = "test", "baseline", "val", "last_train", "optimistic"


def run_table(
    jobs: Sequence[Job], done: Mapping[Path, Metrics], errors: Mapping[Path, str]
) -> pd.DataFrame:
    """The content of `runs.csv`."""
    rows = [_run_row(job, done.get(job.folder)) | {"error": errors.get(job.folder)} for job in jobs]
    table = pd.DataFrame(rows)
    return table[[*table.columns.drop("error"), "error"]]


def setting_table(
    jobs: Sequence[Job], done: Mapping[Path, Metrics], runs: pd.DataFrame
) -> pd.DataFrame:
    """The content of `summary.csv`: each score's mean and sample standard deviation."""
    summary = pd.DataFrame.from_dict({job.setting: job.labels for job in jobs}, "index")
    summary = summary.reindex(runs["setting"].unique())
    failed = runs["error"].notna().groupby(runs["setting"])
    summary["runs"], summary["failed"] = failed.size() - failed.sum(), failed.sum()
    if done:
        settings = runs.assign(optimistic=_optimistic(jobs, done, runs)).groupby("setting")
        summary["metric"] = settings["metric"].first()
        for name in _SCORES:
            if settings[name].count().any():
                summary[f"{name}_mean"] = settings[name].mean()
                summary[f"{name}_sd"] = settings[name].std()
        summary["parameters"] = settings["parameters"].first().astype("Int64")
        summary["seconds"] = settings["seconds"].mean().round(1)
        summary["peak_memory_mb"] = settings["peak_memory_mb"].max().astype("Int64")
    return summary.rename_axis("setting").reset_index()


def summary_as_text(summary: pd.DataFrame) -> pd.DataFrame:
    """A summary as text, with each score as mean ± sd."""
    cells = summary.astype(object).where(summary.notna(), None)
    text = cells.filter(["setting", "runs", "metric"])
    for name in _SCORES:
        if f"{name}_mean" in cells:
            pairs = zip(cells[f"{name}_mean"], cells[f"{name}_sd"], strict=True)
            text[name] = ["" if mean is None else str(MeanAndSd(mean, sd)) for mean, sd in pairs]
    for name in cells.filter(["parameters", "seconds", "peak_memory_mb"]):
        text[name] = ["" if value is None else f"{value:,.0f}" for value in cells[name]]
    return text.map(lambda cell: "" if cell is None else str(cell))


def _run_row(job: Job, metrics: Metrics | None) -> dict[str, Any]:
    row = {"setting": job.setting, **job.labels, "seed": job.config.seed}
    row |= {"fold": job.config.data.fold} if job.config.data.fold else {}
    if metrics is None:
        return row
    metric = metrics["metric"]
    return row | {
        "metric": metric,
        **{part: metrics.get(part, {}).get(metric, nan) for part in ("test", "baseline", "val")},
        "last_train": next(iter(last_training_scores([metrics])), nan),
        **{key: metrics[key] for key in ("best_epoch", "parameters", "seconds", "peak_memory_mb")},
    }


def _optimistic(jobs: Sequence[Job], done: Mapping[Path, Metrics], runs: pd.DataFrame) -> pd.Series:
    """Each fold's test score at the best epoch of its seed's fold average, in whole settings."""
    scores = pd.Series(nan, runs.index)
    whole = runs["error"].isna().groupby(runs["setting"]).transform("all")
    for rows in runs[whole].groupby(["setting", "seed"]).groups.values():
        folds = [done[jobs[row].folder] for row in rows]
        if len(folds) > 1 and (best := best_epoch_of_fold_average(folds)):
            scores[rows] = best[1]
    return scores
