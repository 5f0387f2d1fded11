"""Numbers as people write them: with decimal points or commas, and with thousands marked."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import isnan

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Floats
from decurve.errors import DecurveError

# Says where the cell at a position is, such as "Line 7".
Locate = Callable[[int], str]


def _notation(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}'’ \xa0\u202f]\d{{3}})+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}
_TO_PLAIN = {
    ".": str.maketrans("−", "-", ",'’ \xa0\u202f"),
    ",": str.maketrans("−,", "-.", ".'’ \xa0\u202f"),
}
# How spreadsheets show amounts: $5, 5 €, 5%, and (5) or 5- for −5. `(1,2)` is a pair of names.
_CURRENCY = re.compile(r"\s*[$€£¥]\s*")
_NEGATIVE = re.compile(r"\((?!\d+,\d+\))(.+)\)|(.+)-")


def is_number(cell: str) -> bool:
    return any(notation.fullmatch(cell) for notation in _NOTATIONS.values())


def numbers_among(cells: Iterable[object]) -> Floats:
    """A rough value for each cell that is a number in some notation, and NaN for the others."""
    texts = np.array([*map(str, cells)], dtype=object)
    values = np.array(pd.to_numeric(texts, errors="coerce"), np.float64)
    for place in np.flatnonzero(~np.isfinite(values)):
        values[place] = rough_value(texts[place].strip())
    return values


def rough_value(text: str) -> float:
    return _parsed(text, ",") if isnan(value := _parsed(text, ".")) else value


def parse_numbers(column: pd.Series, what: str) -> Floats:
    """A column of `read_table` as finite numbers, with NaN for its empty cells."""
    given = (column != "").to_numpy()
    lines = column.index[given]
    values = np.full(len(column), np.nan)
    values[given] = parse_weights(column[given], lambda i: f"Line {lines[i]}", None, what)
    return values


def parse_weights(
    cells: pd.Series,
    locate: Locate,
    decimal: str | None = None,
    what: str = "weight",
    optional: Bools | None = None,
) -> Floats:
    """Finite numbers, all in one notation. Where `optional` is true, any other cell counts as 0.

    The attribute "semicolons" says that those separated the cells, which suggests decimal commas.
    """
    semicolons = cells.attrs.get("semicolons", False)
    if optional is not None and optional.any():
        absent = optional.copy()
        absent[optional] = ~np.isfinite(numbers_among(cells[optional]))
        if absent.any():
            cells = cells.astype(np.float64 if cells.dtype.kind == "f" else object).mask(absent, 0)
    values = None
    if cells.dtype.kind in "biuf":
        values = cells.to_numpy(np.float64, na_value=np.nan)
    elif decimal == "." or not (decimal or semicolons):
        with suppress(TypeError, ValueError, OverflowError):
            values = cells.to_numpy(object).astype(np.float64)
    if values is None:
        codes, distinct = pd.factorize(cells.map(str).to_numpy(object))
        texts = [text.strip() for text in distinct]
        readings = {
            mark: np.array([_parsed(text, mark) for text in texts])[codes]
            for mark in decimal or _NOTATIONS
        }
        values = _only_reading(readings, cells, locate, semicolons, what)
    if not (finite := np.isfinite(values)).all():
        row = int(np.argmin(finite))
        cell = str(cells.iloc[row]).strip()
        if is_number(cell) and np.isnan(values[row]):
            raise DecurveError(f"{locate(row)}: the {what} {cell!r} has the other decimal mark.")
        problem = f"{cell!r} is not a finite number" if cell else "is missing"
        raise DecurveError(f"{locate(row)}: the {what} {problem}.")
    return np.asarray(values)


def _parsed(text: str, mark: str) -> float:
    scale = 1
    if not _NOTATIONS[mark].fullmatch(text):
        text = _CURRENCY.sub("", text, count=1)
        if negative := _NEGATIVE.fullmatch(text):
            text, scale = negative[1] or negative[2], -1
        if text.endswith("%"):
            text, scale = text[:-1].rstrip(), 100 * scale
        if not _NOTATIONS[mark].fullmatch(text):
            return np.nan
    return float(text.translate(_TO_PLAIN[mark])) / scale


def _only_reading(
    readings: dict[str, Floats], cells: pd.Series, locate: Locate, semicolons: bool, what: str
) -> Floats:
    complete = [values for values in readings.values() if not np.isnan(values).any()]
    if len(complete) < 2 or np.array_equal(complete[0], complete[1]):
        return min(readings.values(), key=lambda values: int(np.isnan(values).sum()))
    row = int(np.argmax(readings["."] != readings[","]))
    if semicolons and "," in str(cells.iloc[row]):
        return readings[","]
    remedy = (
        "Give the decimal mark with --decimal . or --decimal , (in Python, decimal=)."
        if what in ("weight", "value")
        else "Save the file with commas between cells, decimal points and no thousands marks."
    )
    raise DecurveError(
        f"{locate(row)}: the {what} {cells.iloc[row]!r} may be {readings['.'][row]:g} or "
        f"{readings[','][row]:g}. {remedy}"
    )
