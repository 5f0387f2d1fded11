"""The diagnosis that a run keeps of its last step."""

from contextlib import suppress
from typing import Any

from torch import nn

from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.probe.diagnosis.diagnosing import WORK, measure_model
from decurve.report.diagnosis.diagnosis import Verdict, diagnosis_of, write_diagnosis

_MOST_PASSES = 32


def diagnose_step(
    folder: StrPath, step: int, needs: int | None, model: nn.Module, batch: Any, **options: Any
) -> None:
    """Store a quick diagnosis, or the reason why there is none. `options` go to `measure_model`.

    No error gets out, since a finished run must not fail for the sake of a second opinion.
    """
    found: Verdict | str
    try:
        symptoms = measure_model(model, batch, work=WORK / 5, most_passes=_MOST_PASSES, **options)
        found = diagnosis_of(symptoms, needs)
    except DecurveError as error:
        found = str(error)
    except Exception as error:
        found = f"Its gradient could not be followed. {type(error).__name__}: {error}"
    with suppress(DecurveError, OSError, ValueError):
        write_diagnosis(folder, step, found)
