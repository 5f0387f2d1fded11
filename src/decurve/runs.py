"""The folder of a run, as far as it can be read without torch.

A training run is a folder with a `metrics.json` that holds its history. A `Probe` in a user's own
loop leaves a run that has only a trace. A cross-validation or a sweep is a folder of runs.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from decurve.errors import DecurveError
from decurve.files import StrPath, atomic_write

FORMAT = 2
"""The version of a run's JSON files and checkpoint."""

METRICS_FILE = "metrics.json"
TEST_PREDICTIONS_FILE = "test_predictions.csv"
EMBEDDINGS_FILE = "embeddings.csv"

Metrics = dict[str, Any]
"""The content of `metrics.json`. `decurve.train.fit` describes each key."""

_DEEPEST_RUN = 3  # A sweep's runs lie in SETTING/seed-0/fold-1.


class ScoreKind(NamedTuple):
    """How to name a score in a sentence or a heading, and which way it improves."""

    short: str
    title: str
    higher_is_better: bool


SCORES = {
    "mae": ScoreKind("MAE", "mean absolute error", False),
    "median_error": ScoreKind("median error", "median absolute error", False),
    "rmse": ScoreKind("RMSE", "root mean squared error", False),
    "r2": ScoreKind("R²", "R²", True),
    "accuracy": ScoreKind("accuracy", "accuracy", True),
    "weighted_accuracy": ScoreKind("weighted accuracy", "class-weighted accuracy", True),
    "roc_auc": ScoreKind("ROC-AUC", "area under the ROC curve", True),
    "average_precision": ScoreKind("average precision", "average precision", True),
}
"""Every score that `metrics.json` may hold, by its key."""


def read_record(path: Path) -> dict[str, Any] | None:
    """One of a run's JSON files, or None if it does not exist."""
    return check_record(path, _parsed(path)) if path.is_file() else None


def write_record(path: Path, content: Mapping[str, Any]) -> None:
    """Write one of a run's JSON files, whole or not at all."""
    text = json.dumps({"format": FORMAT, **content}, indent=1, allow_nan=False)
    with atomic_write(path) as scratch:
        scratch.write_bytes(f"{text}\n".encode())


def check_record(path: Path, content: object) -> dict[str, Any]:
    """The content of a run's file, provided that this version of decurve can read it."""
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise DecurveError(f"{path} was not written by decurve.")
    if content["format"] > FORMAT:
        raise DecurveError(
            f"{path} has format {content['format']}, and this version of decurve reads formats "
            f"up to {FORMAT}. Upgrade decurve."
        )
    return content


def read_metrics(folder: StrPath) -> Metrics:
    """The `metrics.json` of a training run or a cross-validation; empty for any other folder."""
    path = Path(folder, METRICS_FILE)
    content: Any = _parsed(path) if path.is_file() else None
    match content:
        case {"format": int(version)} if version > FORMAT:
            return check_record(path, content)
        case {"history": [{"train_loss": _}, *_]} | {"history": [], "model": _}:
            return dict(content)
        case {"folds": [{"test": _}, *_], "model": _}:
            return dict(content)
    # A probe's folder may hold a file of this name that the user's own loop wrote.
    return {}


def is_finished(metrics: Metrics) -> bool:
    """Whether training has come to its end. Only then are the test graphs scored."""
    return "test" in metrics


def is_training_run(folder: StrPath) -> bool:
    """Whether decurve's trainer has completed at least one epoch in this very folder."""
    return bool(read_metrics(folder).get("history"))


def belongs_to_trainer(folder: StrPath) -> bool:
    """Whether decurve's trainer has claimed this very folder, however far it has come."""
    path = Path(folder, "run.json")
    return path.is_file() and b'"data_fingerprint"' in path.read_bytes()


def holds_results(folder: StrPath) -> bool:
    """Whether this very folder is that of a run, a trace, a sweep, or two inspected models."""
    marks = "trace/step-*.npz", "trace/measured", "sweep.json", "1-*/trace/step-*.npz"
    return belongs_to_trainer(folder) or any(any(Path(folder).glob(mark)) for mark in marks)


def recorded_steps(folder: StrPath) -> list[int]:
    """The steps at which a run has recorded its propagation graphs.

    Args:
        folder: The folder of a run, as `decurve train` or a `decurve.Probe` writes it.

    Returns:
        The numbers of the steps, in order. The list is empty if nothing was recorded.

    Examples:
        >>> import numpy as np, tempfile
        >>> from decurve import Propagation, trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 3, [Propagation("even", 0, 5, np.ones((2, 5, 5)))])
        ...     trace.steps(folder)
        [3]
    """
    numbers = (path.stem.removeprefix("step-") for path in Path(folder).glob("trace/step-*.npz"))
    return sorted(int(number) for number in numbers if number.isdecimal())


def runs_within(folder: StrPath, depth: int = _DEEPEST_RUN) -> list[Path]:
    """The folder itself if it has a trace or a history, or else the runs that lie below it.

    Numbered folders come in the order of their numbers, so `fold-2` precedes `fold-10`.
    """
    folder = Path(folder)
    if recorded_steps(folder) or is_training_run(folder):
        return [folder]
    children = folder.glob("[!.]*/") if depth else ()
    in_order = sorted(children, key=lambda child: (len(child.name), child.name))
    return [run for child in in_order for run in runs_within(child, depth - 1)]


def _parsed(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise DecurveError(f"{path} is damaged, or cannot be read: {error}.") from error
