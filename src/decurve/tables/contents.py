"""What a column's cells show about it: missing values, numbers, dates and row counters."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from math import isnan

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Floats
from decurve.tables.dates import is_date
from decurve.tables.names import is_index_name, node_names, tidy, unnamed
from decurve.tables.numbers import numbers_among, rough_value

MINUSES = frozenset("-–—")
TRUTH = {"TRUE": "1", "True": "1", "true": "1", "FALSE": "0", "False": "0", "false": "0"}
# What programs write for a missing value, and then what people type, which may also be a name.
_ABSENT = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan"])
MISSING = _ABSENT | MINUSES | {"null", "nd", "n.d.", "?", "none"}
_NO_NUMBERS = MISSING | {"inf", "-inf", "true", "false"}
_CORNER = 20
_FIRST_ROWS = 1000
_ROWS_COMPARED = 30_000


def find_missing(cells: pd.DataFrame) -> Bools:
    """Which of many cells among numbers stand for no value."""
    flat = pd.Series(cells.to_numpy(object).ravel(), dtype=object)
    short = {cell for cell in flat.tolist() if len(cell) < 7}
    marks = [cell for cell in short if cell.strip().casefold() in MISSING]
    return np.asarray(flat.isin(marks)).reshape(cells.shape)


def is_entry(cell: object) -> bool:
    """Whether a cell can stand in a column of numbers."""
    return (text := str(cell).strip()).casefold() in _NO_NUMBERS or not isnan(rough_value(text))


def blank_missing(cells: pd.Series, names: bool = False) -> pd.Series:
    """A column of tidy text with an empty cell for each missing value.

    The word "none" is one only among numbers, and a minus is none where there is also a plus. Among
    `names`, such as those of groups, only what programs write is: ND may be a normal diet.
    """
    folded = cells.str.casefold()
    missing = MISSING if Contents(cells).is_numeric else _ABSENT if names else MISSING - {"none"}
    missing -= MINUSES if folded.str.fullmatch(r"\++").any() else frozenset()
    return cells.mask(folded.isin(missing), "")


def looks_like_matrix(rows: Sequence[Sequence[object]] | np.ndarray, chance: bool) -> bool:
    """Whether the rows' top left square has an empty diagonal, or is symmetric beyond `chance`."""
    size = min(len(rows), _CORNER)
    cells = [cell for row in rows[:size] for cell in [*row[:size], *[""] * size][:size]]
    square = np.nan_to_num(numbers_among(TRUTH.get(str(c), c) for c in cells)).reshape(size, size)
    symmetric = not chance and np.allclose(square, square.T, rtol=1e-6, atol=0)
    return symmetric or not square.diagonal().any()


class Contents:
    """The facts about one column by which a reading is judged. Each is found on first use."""

    def __init__(self, cells: pd.Series, has_header: bool = True) -> None:
        self.cells, self.name, self._has_header = cells, cells.name, has_header

    @property
    def is_index(self) -> bool:
        """Whether it holds the labels of rows that pandas and R add. X may also be a coordinate."""
        is_added = is_index_name(self.name) and not self.has_fractions
        is_added &= self.name != "X" or (self.is_unique and (self.ticks or self.rises))
        return self._has_header and (self.name == unnamed(0) or is_added)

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
        given, twice = (c.casefold() not in MISSING for c in self.first), 2 * len(self.numbers)
        return twice < len(self.first) and twice < sum(given)

    @property
    def is_numeric(self) -> bool:
        return bool(len(self.numbers)) and not self.is_text

    @property
    def has_dates(self) -> bool:
        return 2 * sum(map(is_date, self.first)) > len(self.first)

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

    @cached_property
    def ticks(self) -> bool:
        """Whether the numbers, in any order, are the even ticks of a counter or a clock.

        A fifth may be absent, as when rows were removed. In joined tables the count starts anew.
        """
        if len(self.numbers) > 2 and np.mean(np.diff(self.numbers) == 1) >= 0.8:
            return not self.is_text
        gaps = np.diff(np.sort(self.numbers))
        # Three numbers are evenly spaced by chance too often.
        if len(gaps) < 3 or self.is_text or not gaps.all():
            return False
        steps = gaps / gaps.min()
        is_dense = steps.sum() < 1.25 * len(self.cells) - 1
        return bool(is_dense and np.allclose(steps, steps.round(), rtol=0, atol=0.05))

    def lies_within(self, low: float, high: float) -> bool:
        return self.is_numeric and bool(low <= self.numbers.min() and self.numbers.max() <= high)

    def overlap(self, other: "Contents") -> float:
        """The share of all the names in two columns that occur in both."""
        shared = len(self.names & other.names)
        return shared / max(len(self.names) + len(other.names) - shared, 1)
