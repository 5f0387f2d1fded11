"""The columns of a table that assign its rows to training, validation and test."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from decurve.data.dataset import Split
from decurve.errors import DecurveError
from decurve.tables import words

_SPELLINGS = ("train", "training"), ("val", "valid", "validation", "dev"), ("test", "testing")
PARTS = {word: part for part, spellings in enumerate(_SPELLINGS) for word in spellings}
_SPLIT_NAMES = {"split", "set", "subset", "partition"}
FOLD = re.compile(r"(?i)fold\W?_?\d+")


def part_columns(table: pd.DataFrame, split: str | None) -> list[str]:
    """The columns that hold train, val and test. `split` is the user's choice of a split.

    A column that is not called a split may record anything, such as how someone else's model was
    trained. Whether to follow it is then a question.
    """
    found = [name for name, column in table.items() if _assigns_parts(column)]
    coded = (name for name in table if name.casefold() == "split")
    if split is None and not found and (name := next(coded, None)) and table[name].nunique() > 1:
        raise DecurveError(
            f"The column {name!r} may be a split, but does not say which part is which. Write "
            "train, val and test in it, or ignore it with --split random (in Python, split=)."
        )
    for name in (name for name in found if split is None and not _is_called_a_split(name)):
        counts = ", ".join(f"{n:,} {cell}" for cell, n in table[name].value_counts()[:3].items())
        raise DecurveError(
            f"The column {name!r} may be a split ({counts}). Follow it with --split given, or "
            "ignore it with --split random or --split scaffold (in Python, split=)."
        )
    return found


def own_and_folds(names: Sequence[str]) -> tuple[str | None, list[str]]:
    """The one column that is the split, if there is one, and the others, which are folds."""
    candidates = [name for name in names if not FOLD.fullmatch(name)] or names
    own = candidates[0] if len(candidates) == 1 else None
    return own, [name for name in names if name != own]


def split_of(column: pd.Series, gaps: bool = False) -> Split:
    """The rows of each part. With `gaps`, a row whose cell is empty is in none."""
    part = column.str.casefold().map(PARTS)
    if (unread := part.isna() & ~((column == "") & gaps)).any():
        line, name = unread.idxmax(), column.name
        raise DecurveError(f"Line {line}: {name!r} is {column[line]!r}, not train, val or test.")
    split = Split(*(np.flatnonzero(part == number) for number in range(3)))
    if not (len(split.train) and len(split.test)):
        raise DecurveError(f"{column.name!r} must give some rows to train and some to test.")
    return split


def _is_called_a_split(name: str) -> bool:
    return bool(name.casefold() in _SPLIT_NAMES or FOLD.fullmatch(name) or "split" in words(name))


def _assigns_parts(column: pd.Series) -> bool:
    if not any(cell.casefold() in PARTS for cell in column.unique()):
        return False
    parts = column[column.str.casefold().isin(PARTS)]
    # Most cells suffice: were a slip to hide the column, its test rows would be trained on.
    mostly = len(parts) > (column != "").sum() / 2 and len(parts) > parts.nunique() > 1
    return _is_called_a_split(column.name) or bool(mostly)
