"""Spans of time, as numbers or in the units of the calendar, and the windows that they make."""

import re
from typing import Any

import numpy as np
import pandas as pd

from decurve.checks import check_positive
from decurve.errors import DecurveError
from decurve.tables.dates import format_time

# Each unit's name among pandas' periods, and its length as keywords of a DateOffset.
_UNITS = {
    "second": ("s", "seconds", 1),
    "minute": ("min", "minutes", 1),
    "hour": ("h", "hours", 1),
    "day": ("D", "days", 1),
    "week": ("W", "weeks", 1),
    "month": ("M", "months", 1),
    "quarter": ("Q", "months", 3),
    "year": ("Y", "years", 1),
}
_SPAN = re.compile(rf"\s*([1-9]\d{{0,5}})?\s*({'|'.join(_UNITS)})s?\s*", re.IGNORECASE)
_MOST_WINDOWS = 100_000

Span = str | float


def check_spans(window: Span, step: Span) -> None:
    """Refuse a window or a step that is neither a positive number nor a span of the calendar."""
    for name, span in [("window", window), ("step", step)]:
        if not isinstance(span, str):
            check_positive(name, span)
        elif not _SPAN.fullmatch(span):
            raise DecurveError(
                f"The {name} {span!r} is neither a number nor a span such as 'month' or '2 weeks'. "
                f"The units are {', '.join(_UNITS)}."
            )
    if isinstance(window, str) != isinstance(step, str):
        raise DecurveError("Give both the window and the step with a unit, or both as numbers.")


def bounds(first: Any, last: Any, window: Span, step: Span) -> list[tuple[Any, Any]]:
    """The start and the end of each window, up to the one that reaches past the `last` time."""
    if isinstance(window, str):
        (unit, length), (_, stride) = _calendar_span(window), _calendar_span(str(step))
        start = first.to_period(unit).start_time
    else:
        start, length, stride = np.asarray(first).item(), window, step
    found: list[tuple[Any, Any]] = []
    while len(found) <= _MOST_WINDOWS:
        found.append((start, _later(start, length)))
        if last < found[-1][1] or last < (start := _later(start, stride)):
            return found
    raise DecurveError(
        f"The times run from {format_time(first)} to {format_time(last)}, which makes more than "
        f"{_MOST_WINDOWS:,} windows. Take a longer window or step."
    )


def _calendar_span(span: str) -> tuple[str, pd.DateOffset]:
    parts = _SPAN.fullmatch(span)
    assert parts is not None
    period, keyword, size = _UNITS[parts[2].lower()]
    return period, pd.DateOffset(**{keyword: size * int(parts[1] or 1)})


def _later(time: Any, span: Any) -> Any:
    """The sum. That of decimals is rounded, so that three steps of 0.1 end at 0.3."""
    return float(f"{time + span:.15g}") if isinstance(time + span, float) else time + span
