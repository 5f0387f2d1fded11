"""A column of times, as plain numbers or as dates that all have one format."""

import re
import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from decurve.errors import DecurveError, question
from decurve.tables.names import TIME_WORDS, words
from decurve.tables.numbers import Locate, numbers_among, parse_numbers
from decurve.tables.opening import parsing

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?:[ T].*)?|\d{{4}}-\d\d|\d\d?/\d{{4}}|\d\d?:\d\d[\d:.]*"
    rf"|(?:[a-z]{{3}},? )?(?:\d{{1,4}}\W*{_MONTH}\W*\d{{2,4}}|{_MONTH}\W+\d{{1,4}})(?:\W.*)?",
    re.IGNORECASE,
)
# The orders in which people write a date's fields. Beside a month's name, a short year is last.
_ORDERS = "Ymd mdY dmY mdy dmy ymd dbY dby bdY bdy Ybd Ym mY bY by bd"
_CLOCKS = "%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"
# The units of Unix time, and the least number that is taken as a date in each. That is in 1973.
_UNIX_UNITS = {"ns": 1e17, "us": 1e14, "ms": 1e11, "s": 1e8}
_YEARS, _COMPACT_DATES = (1700, 2200), (1700_01_01, 2200_12_31)


def is_date(cell: str) -> bool:
    """Whether a cell looks like a date or a time of day, in whatever format."""
    return _DATE.fullmatch(cell) is not None


def is_time_name(name: Hashable) -> bool:
    """Whether the name of a column says that it holds times."""
    return bool((TIME_WORDS | {"t", "week", "timepoint"}).intersection(words(name)))


def parse_times(cells: pd.Series, locate: Locate, format: str | None, call: str = "") -> pd.Index:
    """Numbers as numbers, and all else as dates, in UTC if they have a zone.

    Without a `format`, the dates have the one that fits them all. `call` is as in `question`.
    """
    if cells.dtype.kind == "M" and not cells.hasnans:
        return _dates(cells, None)
    if format or cells.dtype.kind not in "iuf":
        cells = cells.astype(object).where(cells.notna(), "").astype(str).str.strip()
    if (missing := (cells.isna() | cells.isin([""])).to_numpy()).any():
        raise DecurveError(f"{locate(int(missing.argmax()))}: the time is missing.")
    if format is None and np.isfinite(numbers_among(cells.iloc[:100])).mean() > 0.5:
        numbers = parse_numbers(cells, "time", False, locate)
        whole = (numbers % 1 == 0).all() and abs(numbers).max() < 2**63
        return pd.Index(numbers.astype(np.int64) if whole else numbers)
    readings = {each: _dates(cells, each) for each in ([format] if format else _formats(cells))}
    if not (complete := {each: dates for each, dates in readings.items() if not dates.hasnans}):
        row = max((int(dates.isna().argmax()) for dates in readings.values()), default=0)
        raise DecurveError(
            f"{locate(row)}: the time {cells.iloc[row]!r} is no date in the format of the column. "
            "Mend it, or give that format with --date-format, such as '%d.%m.%Y %H:%M'."
        )
    first, *others = complete.values()
    if (differing := np.any([first != dates for dates in others], axis=0)).any():
        row = int(differing.argmax())
        answers = [({"date_format": f}, f"for {format_time(d[row])}") for f, d in complete.items()]
        raise question(f"{locate(row)}: {cells.iloc[row]!r} is ambiguous.", *answers, call=call)
    return first


def as_dates(times: pd.Index) -> pd.Index | None:
    """Dates from Unix times, years or numbers like 20240131. None if the numbers are no dates."""
    if times.dtype.kind == "M":
        return times
    least, most = times.min(), times.max()
    for unit, start in _UNIX_UNITS.items():
        if start <= least and most < 90 * start:
            return pd.to_datetime(times, unit=unit)
    for (first, last), format in [(_YEARS, "%Y"), (_COMPACT_DATES, "%Y%m%d")]:
        if times.dtype.kind == "i" and first <= least and most <= last:
            dates = _dates(pd.Series(times.astype(str)), format)
            return None if dates.hasnans else dates
    return None


def format_time(time: Hashable) -> str:
    """A time for people to read. A date at midnight is only its day."""
    return str(time).removesuffix(" 00:00:00")


def _formats(cells: pd.Series) -> list[str]:
    """The formats that fit the first cell. pandas' guess alone knows no short years."""
    top = cells.iloc[:1]
    if re.match(r"\d{4}\D", top.iloc[0]) and not _dates(top, "ISO8601").hasnans:
        return ["ISO8601"]
    day, *clock = re.split(r"(?=\b\d\d?:\d\d)", top.iloc[0].replace("%", ""), maxsplit=1)
    start, *marks = re.split(r"\d+|[^\W\d_]+", day)
    orders = [each for each in ["", *_ORDERS.split()] if len(each) == len(marks)]
    days = [start + "".join(map("%{}{}".format, order, marks)) for order in orders]
    formats = [day + tail for day in days for tail in (_CLOCKS if clock else [""])]
    with warnings.catch_warnings(action="ignore"):  # pandas warns if only one of the two fits
        guesses = [guess_datetime_format(top.iloc[0], dayfirst) for dayfirst in (False, True)]
    formats += [each for each in guesses if each and not re.match(r"%Y.%d", each)]
    formats += [re.sub("%[bB]", month, each) for each in formats for month in ("%b", "%B")]
    return [each for each in dict.fromkeys(formats) if not _dates(top, each).hasnans]


def _dates(cells: pd.Series, format: str | None) -> pd.Index:
    with parsing("as a format of dates"):
        dates = pd.to_datetime(cells, format=format, errors="coerce", utc=True)
    return pd.DatetimeIndex(dates).tz_localize(None).rename(None)
