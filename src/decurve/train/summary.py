"""The scores of a finished run or cross-validation, summed up and put into words."""

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from decurve.phrases import counted
from decurve.runs import SCORES, Metrics

OPTIMISTIC = "optimistic: its epoch is chosen on the test folds themselves"


class MeanAndSd(NamedTuple):
    mean: float
    sd: float | None

    @classmethod
    def of(cls, values: Iterable[float]) -> "MeanAndSd":
        """The mean and the sample standard deviation, which one value does not have."""
        listed = list(values)
        return cls(fmean(listed), stdev(listed) if len(listed) > 1 else None)

    def __str__(self) -> str:
        return f"{self.mean:.4g}" + ("" if self.sd is None else f" ± {self.sd:.2g}")


def best_epoch_of_fold_average(folds: Sequence[Metrics]) -> tuple[int, list[float]] | None:
    """ExpGNN's protocol: the epoch whose test score is best on average, and each fold's there."""
    key = f"test_{folds[0]['metric']}"
    if any(key not in entry for fold in folds for entry in fold["history"]):
        return None
    curves = np.array([[entry[key] for entry in fold["history"]] for fold in folds])
    choose = np.argmax if SCORES[folds[0]["metric"]].higher_is_better else np.argmin
    best = int(choose(curves.mean(axis=0)))
    return best + 1, curves[:, best].tolist()


def last_training_scores(runs: Sequence[Metrics]) -> list[float]:
    """How well each run fits its own training graphs in the end, where that was measured."""
    key = f"train_{runs[0]['metric']}"
    return [run["history"][-1][key] for run in runs if key in run["history"][-1]]


def cross_validation(folds: Sequence[Metrics]) -> Metrics:
    """The `metrics.json` of a folder of folds."""
    test = pd.DataFrame([fold["test"] for fold in folds]).dropna(axis=1)
    summary: dict[str, Any] = {
        **{key: folds[0][key] for key in ("model", "data", "task", "metric", "parameters")},
        "epochs": folds[0]["epochs"],
        "test": test.mean().to_dict(),
        "test_sd": test.std().to_dict(),
    }
    if all("baseline" in fold for fold in folds):
        baselines = pd.DataFrame([fold["baseline"] for fold in folds])
        summary["baseline"] = baselines.dropna(axis=1).mean().to_dict()
    if best := best_epoch_of_fold_average(folds):
        summary["optimistic"] = {"epoch": best[0], **MeanAndSd.of(best[1])._asdict()}
    if fits := last_training_scores(folds):
        summary["last_train"] = MeanAndSd.of(fits)._asdict()
    kept = ("best_epoch", "graphs", "val", "test", "baseline")
    return summary | {
        "seconds": round(sum(fold["seconds"] for fold in folds), 3),
        "peak_memory_mb": max(fold["peak_memory_mb"] for fold in folds),
        "folds": [{key: fold[key] for key in kept if key in fold} for fold in folds],
    }


def describe(metrics: Metrics) -> list[str]:
    """A finished run or cross-validation in a few lines, with the headline first."""
    metric, test = metrics["metric"], metrics["test"]
    name = SCORES[metric].short
    if metric not in test:
        return [f"Test loss {test['loss']:.4g}; the test labels leave {name} undefined."]

    def score(key: str) -> MeanAndSd:
        return MeanAndSd(test[key], metrics.get("test_sd", {}).get(key))

    def constant(key: str, wording: str = " (constant: {:.4g})") -> str:
        return (
            wording.format(metrics["baseline"][key]) if key in metrics.get("baseline", {}) else ""
        )

    lines = [f"Test {name} {score(metric)} {_scored_on(metrics)}."]
    lines[0] += constant(metric, " A constant prediction scores {:.4g}.")
    others = [key for key in SCORES if key in test and key != metric]
    lines += [f"  {SCORES[key].short}: {score(key)}{constant(key)}" for key in others]
    for key in filter(lambda key: key.startswith(f"{metric}/"), test):
        lines.append(f"  {name} of {key.partition('/')[2]}: {score(key)}{constant(key)}")
    if best := metrics.get("optimistic"):
        scores = MeanAndSd(best["mean"], best["sd"])
        lines.append(f"Best epoch of the fold average, {best['epoch']}: {scores} ({OPTIMISTIC}).")
    if fit := metrics.get("last_train"):
        lines.append(f"Training {name} at the last epoch: {MeanAndSd(**fit)}.")
    return lines


def _scored_on(metrics: Metrics) -> str:
    if folds := metrics.get("folds"):
        chosen = "chosen on an inner hold-out" if "val" in folds[0] else "the last"
        return f"over {len(folds)} folds (each fold's epoch is {chosen})"
    chosen = "the best on validation" if "val" in metrics else "the last"
    count = metrics["graphs"]["test"]
    graphs = counted(count, "graph")
    if metrics["task"] == "node-classification":
        graphs = "the test nodes" + f" of {graphs}" * (count > 1)
    return f"on {graphs}, at epoch {metrics['best_epoch']} of {metrics['epochs']} ({chosen})"
