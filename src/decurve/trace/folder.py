"""Where a trace lies within a run's folder, and how its steps are removed or set aside."""

import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.overwriting import check_overwriting
from decurve.progress import say
from decurve.runs import recorded_steps

# What reading a cut or garbled archive can raise.
DAMAGE = (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile)
DIAGNOSIS_FILE = "diagnosis.json"
# The files that are made from a trace, and belong with it.
_DERIVED = (
    *("flow.csv", "report.html", "pairs.csv", "layers.csv", "comparison.csv", "comparison.png"),
    DIAGNOSIS_FILE,
)


def step_path(folder: StrPath, step: int) -> Path:
    return Path(folder, "trace", f"step-{step:08d}.npz")


def measurements_path(folder: StrPath, step: int) -> Path:
    """The folder of everything that was measured on one step."""
    return Path(folder, "trace", "measured", f"step-{step:08d}")


def check_room(folder: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse a folder in which the tables and the report of a trace would replace other files."""
    check_overwriting(implied=[Path(folder, name) for name in _DERIVED], inputs=inputs)


def discard_steps(folder: StrPath, after: int = -1) -> None:
    """Delete a run's later steps and their measurements, as when it goes back to a checkpoint.

    Args:
        folder: The folder of a run, as `decurve train` or a `decurve.Probe` writes it.
        after: The last step to keep. By default, every step is deleted.

    Examples:
        >>> import numpy as np, tempfile
        >>> from decurve import Propagation, trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 3, [Propagation("even", 0, 5, np.ones((2, 5, 5)))])
        ...     trace.discard_steps(folder, after=2)
        ...     trace.steps(folder)
        []
    """
    for step in recorded_steps(folder):
        if step > after:
            step_path(folder, step).unlink()
            Path(folder, DIAGNOSIS_FILE).unlink(missing_ok=True)
            shutil.rmtree(measurements_path(folder, step), ignore_errors=True)


def set_aside(folder: StrPath, keep_until: int = -1) -> Path:
    """Move the whole trace, its tables and its report to a new `earlier-N`, and return that folder.

    Copies of the steps up to `keep_until` stay behind, for a run that goes back to a checkpoint.
    """
    candidates = (Path(folder, f"earlier-{number}") for number in count(1))
    aside = next(candidate for candidate in candidates if not candidate.exists())
    try:
        aside.mkdir()
        for name in ("trace", *_DERIVED):
            if Path(folder, name).exists():
                Path(folder, name).rename(aside / name)
        for step in recorded_steps(aside):
            if step <= keep_until:
                step_path(folder, step).parent.mkdir(exist_ok=True)
                shutil.copy2(step_path(aside, step), step_path(folder, step))
    except OSError as error:
        raise DecurveError(f"Cannot move the earlier trace to {aside}: {error}.") from error
    return aside


def go_back_to(folder: StrPath, step: int) -> None:
    """Let a trace go on from the checkpoint at `step`, without losing any later steps."""
    if max(recorded_steps(folder), default=0) > step:
        aside = set_aside(folder, keep_until=step)
        say(f"The trace went further than the checkpoint. The whole of it is kept in {aside}.")


@contextmanager
def damage_reported(path: StrPath | None) -> Iterator[None]:
    """Turn a failure to read a file of the trace into an error that names the file."""
    try:
        yield
    except DAMAGE as error:
        raise DecurveError(
            f"Cannot read {path}: {error}. Move it away to go on without it."
        ) from error
