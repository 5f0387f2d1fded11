"""Numbers as people write them: with decimal points or commas, and with thousands marked."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import isnan

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Floats
from decurve.errors import DecurveError

# Says where the cell in a row, or in a row and a column, is, such as "Line 7".
Locate = Callable[..., str]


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
_GIVE_MARK = "Give the decimal mark with --decimal . or --decimal , (in Python, decimal=)."
_SAVE_PLAINLY = "Save the file with commas between cells, decimal points and no thousands marks."


def is_number(cell: str) -> bool:
    return any(notation.fullmatch(cell) for notation in _NOTATIONS.values())


def rough_value(text: str) -> float:
    """The value of a text that is a number in some notation, or else NaN."""
    return _parsed(text, ",") if isnan(value := _parsed(text, ".")) else value


def numbers_among(cells: Iterable[object]) -> Floats:
    """The `rough_value` of each cell."""
    codes, texts = pd.factorize(np.array([*map(str, cells)], dtype=object))
    values = np.array(pd.to_numeric(texts, errors="coerce"), np.float64)
    for place in np.flatnonzero(~np.isfinite(values)):
        values[place] = rough_value(texts[place].strip())
    return np.asarray(values[codes])


def parse_numbers(
    cells: pd.Series | pd.DataFrame,
    what: str,
    optional: Bools | bool | None = None,
    locate: Locate | None = None,
    decimal: str | None = None,
) -> Floats:
    """Finite numbers in the shape of `cells`, all in one notation.

    An `optional` cell, which by default is an empty one, is NaN unless it holds such a number.
    """
    array = cells.to_numpy()
    absent = np.array(np.broadcast_to(array == "" if optional is None else optional, array.shape))
    if absent.any():
        absent[absent] = ~np.isfinite(numbers_among(array[absent]))
    given, semicolons = array[~absent], cells.attrs.get("semicolons", False)

    def place(n: int) -> str:
        index = np.argwhere(~absent)[n].tolist()
        return f"{locate(*index) if locate else f'Line {cells.index[index[0]]}'}: the {what}"

    values, found = np.full(array.shape, np.nan), None
    if given.dtype.kind in "biuf" or decimal == "." or not (decimal or semicolons):
        with suppress(TypeError, ValueError, OverflowError):
            found = (given if given.dtype.kind in "biufO" else given.astype(object)).astype(float)
    if found is None:
        codes, texts = pd.factorize(np.array([str(cell).strip() for cell in given], dtype=object))
        readings = [np.array([_parsed(t, mark) for t in texts])[codes] for mark in decimal or ".,"]
        found = min(readings, key=lambda reading: int(np.isnan(reading).sum()))
        if not np.isnan(readings).any() and (differing := readings[0] != readings[-1]).any():
            n, found = int(differing.argmax()), readings[1]
            # Semicolons between the cells suggest decimal commas.
            if not (semicolons and "," in given[n]):
                either = " or ".join(f"{reading[n]:g}" for reading in readings)
                remedy = _GIVE_MARK if what in ("weight", "value") else _SAVE_PLAINLY
                raise DecurveError(f"{place(n)} {given[n]!r} may be {either}. {remedy}")
    if not (finite := np.isfinite(found)).all():
        cell = str(given[n := int(finite.argmin())]).strip()
        is_foreign = is_number(cell) and np.isnan(found[n])
        fault = "has the other decimal mark" if is_foreign else "is not a finite number"
        raise DecurveError(f"{place(n)} {f'{cell!r} {fault}' if cell else 'is missing'}.")
    values[~absent] = found
    return values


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
