"""What cells show about their column, whatever its name: gaps, numbers, dates and counters."""

from collections.abc import Hashable
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Floats
from decurve.tables.dates import is_date
from decurve.tables.names import node_names, tidy
from decurve.tables.numbers import numbers_among, rough_value

MINUSES = frozenset("-–—")
TRUTH = {"TRUE": "1", "True": "1", "true": "1", "FALSE": "0", "False": "0", "false": "0"}
# What programs write for a missing value, and then what people type, which may also be a name.
_ABSENT = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan"])
_MISSING = _ABSENT | MINUSES | {"null", "nd", "n.d.", "?", "none"}
_FIRST_ROWS = 1000
_ROWS_COMPARED = 30_000


def is_missing(cell: str) -> bool:
    """Whether a cell among numbers stands for no value."""
    return cell.strip().casefold() in _MISSING


def find_missing(cells: pd.Series) -> Bools:
    """Which of many cells among numbers stand for no value."""
    short = {cell for cell in cells.tolist() if len(cell) < 7}
    return np.asarray(cells.isin([*filter(is_missing, short)]))


def is_entry(cell: object) -> bool:
    """Whether a cell can stand in a column of numbers."""
    text = str(cell).strip()
    is_word = is_missing(text) or text in TRUTH or text.lower() in ("inf", "-inf")
    return is_word or not np.isnan(rough_value(text))


def blank_missing(cells: pd.Series, names: bool = False) -> pd.Series:
    """A column of tidy text with an empty cell for each missing value.

    The word "none" is one only among numbers, and a minus is none where there is also a plus. Among
    `names`, such as those of groups, only what programs write is: ND may be a normal diet.
    """
    folded = cells.str.casefold()
    missing = _MISSING if Contents(cells).is_numeric else _ABSENT if names else _MISSING - {"none"}
    return cells.mask(
        folded.isin(missing - MINUSES if folded.isin(["+", "++"]).any() else missing), ""
    )


class Contents:
    """The facts about one column by which a reading is judged. Each is found on first use."""

    def __init__(self, cells: pd.Series) -> None:
        self.name: Hashable = cells.name
        self.cells = cells

    @cached_property
    def text(self) -> pd.Series:
        """All cells of a file's column as tidy names, which are empty where one is missing."""
        return blank_missing(self.cells.map(tidy), names=True)

    @cached_property
    def first(self) -> list[str]:
        """The first cells that are not empty, as text."""
        cells = (c for c in self.cells.to_numpy() if isinstance(c, str) or pd.isna(c) is not True)
        return list(islice(filter(None, map(str.strip, map(str, cells))), _FIRST_ROWS))

    @cached_property
    def numbers(self) -> Floats:
        """The numbers among the first cells."""
        values = numbers_among(self.first)
        return values[np.isfinite(values)]

    @cached_property
    def names(self) -> frozenset[str]:
        """The distinct cells. Of a long column they are sampled, since its top may be sorted."""
        cells = self.cells
        if len(cells) > _ROWS_COMPARED:
            cells = cells.sample(_ROWS_COMPARED, random_state=0)
        return frozenset(node_names(set(map(str, cells.dropna().tolist())))) - {""}

    @cached_property
    def is_text(self) -> bool:
        """Whether most given cells are no numbers. One slip does not turn a column into text."""
        twice = 2 * len(self.numbers)
        return twice < len(self.first) and twice < sum(not is_missing(c) for c in self.first)

    @property
    def is_numeric(self) -> bool:
        return bool(len(self.numbers)) and not self.is_text

    @property
    def has_dates(self) -> bool:
        return self.is_text and 2 * sum(map(is_date, self.first)) > len(self.first)

    @cached_property
    def has_fractions(self) -> bool:
        return self.is_numeric and bool((self.numbers % 1).any())

    @property
    def is_whole(self) -> bool:
        return self.is_numeric and not self.has_fractions

    @property
    def is_unique(self) -> bool:
        rows = min(len(self.cells), _ROWS_COMPARED)
        return len(set(self.first)) == len(self.first) and len(self.names) == rows

    @property
    def rises(self) -> bool:
        return self.is_numeric and bool((np.diff(self.numbers) > 0).all())

    @property
    def counts_rows(self) -> bool:
        """Whether the numbers mostly rise by one, as the row numbers of joined tables also do."""
        return len(self.numbers) > 2 and bool(np.mean(np.diff(self.numbers) == 1) >= 0.8)

    @cached_property
    def ticks(self) -> bool:
        """Whether the numbers, in any order, are the even ticks of a counter or a clock.

        A fifth of the ticks may be absent, as they are once some rows have been removed.
        """
        gaps = np.diff(np.sort(self.numbers))
        # Three numbers are evenly spaced by chance too often, unless they start a count.
        is_short = len(gaps) < 3 and sorted(self.numbers) not in ([0, 1, 2], [1, 2, 3])
        if is_short or self.is_text or not gaps.all():
            return False
        steps = gaps / gaps.min()
        is_dense = steps.sum() < 1.25 * len(self.cells) - 1
        return bool(is_dense and np.allclose(steps, steps.round(), rtol=0, atol=0.05))

    def lies_within(self, low: float, high: float) -> bool:
        return bool(((low <= self.numbers) & (self.numbers <= high)).all())

    def overlap(self, other: "Contents") -> float:
        """The share of all the names in two columns that occur in both."""
        shared = len(self.names & other.names)
        return shared / max(len(self.names) + len(other.names) - shared, 1)
