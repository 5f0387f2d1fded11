"""How good a trained model is: its scores beside a constant guess, and its test predictions."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from decurve.report.analysis.panels import Curve, Panel, metric_title, run_colour
from decurve.report.analysis.run import RunContents
from decurve.report.style import MUTED
from decurve.runs import TEST_PREDICTIONS_FILE
from decurve.tables import unescape_formula
from decurve.trace.folder import damage_reported

_Result = TypeVar("_Result")

_MOST_CURVES = 8
_MOST_CORNERS = 400
_WORST_LISTED = 10


class Score(NamedTuple):
    """A test score, and that of a constant prediction, which runs of 0.1.0 do not have."""

    title: str
    model: float
    baseline: float | None


def scores(run: RunContents) -> list[Score]:
    """The test scores of a finished run, with the one that it was judged by first."""
    test, baseline = (run.metrics.get(key) or {} for key in ("test", "baseline"))
    names = [name for name in test if name != "loss" and isinstance(test[name], int | float)]
    names.sort(key=lambda name: name != run.metrics.get("metric"))
    return [Score(metric_title(name), test[name], baseline.get(name)) for name in names]


def predictions(run: RunContents) -> pd.DataFrame | Panel | None:
    """A regression's parity table, or a classifier's ROC curves, if it has test predictions."""
    return _read(run, lambda table: _roc(table) if _named(table, "probability") else _parity(table))


def worst_predictions(run: RunContents) -> pd.DataFrame | None:
    """The test predictions that are farthest off, with the worst first.

    The columns are `name`, `true`, `predicted` and `miss`. That is the size of a number's error, or
    the probability that went to other answers than the true one. With several targets there is also
    `target`, and their errors are ranked in units of their deviations.
    """
    return _read(run, _worst)


def _read(run: RunContents, use: Callable[[pd.DataFrame], _Result]) -> _Result | None:
    if not (path := run.folder / TEST_PREDICTIONS_FILE).exists():
        return None
    with damage_reported(path):
        return use(pd.read_csv(path, dtype=str, keep_default_na=False).map(unescape_formula))


def _worst(table: pd.DataFrame) -> pd.DataFrame:
    chances, predicted, by_target = _named(table, "probability"), _named(table, "predicted"), []
    for target, truth in _named(table, "true").items():
        if not chances:
            true, said = _numbers(truth), _numbers(predicted[target])
            miss, unit = abs(said - true), true.std(ddof=0) or 1.0
        elif predicted:
            true, said, unit = truth, predicted[target], 1.0
            right = sum(_numbers(chance) * (truth == name) for name, chance in chances.items())
            miss = pd.Series(1 - right).where(said != true)
        else:
            is_set, chance, unit = _numbers(truth), _numbers(chances[target]), 1.0
            true, said = (np.where(each > 0.5, "yes", "no") for each in (is_set, chance))
            miss = abs(chance - is_set).where(said != true)
        columns = {"target": target, "true": true, "predicted": said, "miss": miss}
        by_target.append(pd.DataFrame({"name": _names(table), **columns, "order": miss / unit}))
    worst = pd.concat(by_target).dropna().nlargest(_WORST_LISTED, "order")
    return worst.drop(columns=["order"] + ["target"] * (len(by_target) == 1))


def _names(table: pd.DataFrame) -> pd.Series:
    """What to call the graph or the node of each row."""
    if "node" not in table:
        return table["smiles"] if "smiles" in table else "graph " + table["graph"]
    nodes = "node " + table["node"]
    return nodes if table["graph"].nunique() == 1 else nodes + " of graph " + table["graph"]


def _parity(table: pd.DataFrame) -> pd.DataFrame:
    """The true values `x` and the predictions `y`, with the target as `label`, and a `name`."""
    by_target = [
        pd.DataFrame(
            {"x": _numbers(truth), "y": _numbers(table[f"predicted_{target}"]), "label": target}
        ).assign(name=_names(table))
        for target, truth in _named(table, "true").items()
    ]
    return pd.concat(by_target).dropna()


def _roc(table: pd.DataFrame) -> Panel | None:
    """The curve of the second of two classes, or else that of each class or label."""
    chances, truths = _named(table, "probability"), _named(table, "true")
    if _named(table, "predicted"):
        [classes] = truths.values()
        truths = {name: (classes == name).astype(int) for name in chances}
        chances = dict(list(chances.items())[len(chances) == 2 :])
    curves: list[Curve] = []
    for name, chance in chances.items():
        pairs = pd.DataFrame({"true": _numbers(truths[name]), "chance": _numbers(chance)}).dropna()
        if pairs["true"].nunique() == 2:
            curves.append(_roc_curve(pairs, name, run_colour(len(curves))))
    if not curves:
        return None
    title = "ROC curve" if len(curves) == 1 else "ROC curves"
    if len(curves) > _MOST_CURVES:
        title += f", the first {_MOST_CURVES} of {len(curves)}"
    guess = Curve("", "constant prediction", np.array([0.0, 1]), np.array([0.0, 1]), MUTED, "dash")
    return Panel(
        title, "false positive rate", "true positive rate", [*curves[:_MOST_CURVES], guess]
    )


def _roc_curve(pairs: pd.DataFrame, name: str, colour: str) -> Curve:
    """Equal probabilities pass the threshold together, and so make one slanted step."""
    counts = pairs.groupby([-pairs["chance"], "true"]).size().unstack(fill_value=0).to_numpy()
    x, y = np.pad(counts.cumsum(axis=0) / counts.sum(axis=0), ((1, 0), (0, 0))).T
    kept = np.unique(np.linspace(0, len(x) - 1, _MOST_CORNERS).round().astype(int))
    return Curve("", f"{name} (area {np.trapezoid(y, x):.3f})", x[kept], y[kept], colour)


def _named(table: pd.DataFrame, prefix: str) -> dict[str, pd.Series]:
    """The columns PREFIX_NAME, by name."""
    parts = (str(column).partition("_") for column in table)
    return {name: table[f"{first}_{name}"] for first, _, name in parts if first == prefix}


def _numbers(column: pd.Series) -> pd.Series:
    return column.mask(column == "").astype(float)
