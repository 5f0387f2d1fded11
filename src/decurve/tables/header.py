"""Which rows at the top of a table are titles, which are the header, and where the data starts."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest

import numpy as np
import pandas as pd

from decurve.errors import question
from decurve.tables.contents import MISSING, Contents, is_entry, looks_like_matrix
from decurve.tables.dates import is_date
from decurve.tables.delimited import (
    SAMPLE_ROWS,
    SPACES,
    cells_below,
    first_rows,
    text_from,
    usual_width,
)
from decurve.tables.names import is_numbering, listed, occurs_as_cell, paired_names, words
from decurve.tables.numbers import is_number, numbers_among
from decurve.tables.roles import Table

_TITLE_ROWS = _COLUMNS = 30
_WORD = re.compile(r"[^\W\d_]{4}")


@dataclass(frozen=True)
class Layout:
    """What a reader knows of its tables, by which a header is told from data."""

    call: str = ""  # the function in Python that takes the answers to questions
    is_heading: Callable[[str], object] = lambda cell: False  # a usual name of a column
    # The cells that make a row the header wherever it stands, as source and target do.
    headings: Callable[[list[str]], Sequence[Hashable]] = lambda cells: ()
    # Whether a row is data, as one with a molecule is. None if the reader cannot tell.
    is_record: Callable[[list[str]], bool | None] = lambda cells: None
    by_default: bool | None = None  # whether a first row with no sign is a header; None asks
    check_width: Callable[[int], None] = lambda width: None  # runs before the cells are read


class Preview:
    """The first rows of a text without comments. Methods take and return positions in `rows`."""

    def __init__(self, text: str, delimiter: str, layout: Layout) -> None:
        self.text, self.delimiter, self.layout = text, delimiter, layout
        self.rows = first_rows(text, delimiter, layout.check_width)
        self.cells = [row.cells for row in self.rows]
        # The later rows show what the data looks like.
        self._body = self.cells[len(self.rows) // 2 :]
        self.width, self._is_spaced = usual_width(self._body), delimiter == SPACES
        self._is_record = cache(lambda place: layout.is_record(self.cells[place]))
        # For each column that is not empty, the test that most of its cells pass. Text has None.
        self._kinds: dict[int, Callable[[str], bool] | None] = {}
        for n in range(_COLUMNS):
            if column := [cell for row in self._body for cell in row[n : n + 1] if cell]:
                given = [cell for cell in column if cell.casefold() not in MISSING] or column
                kinds = (k for k in (is_entry, is_date) if 2 * sum(map(k, given)) > len(given))
                self._kinds[n] = next(kinds, None)

    def table(self, header: bool | None, names: Sequence[str] = (), keep: bool = False) -> Table:
        """The table, under `names` if it has no header. With `keep`, no row below that is lost."""
        named = None if header is False else self._named_header()
        start, last = named or 0, min(_TITLE_ROWS, len(self.rows) - 1)
        while named is None and start < last and self._is_title(start):
            start += 1
        if named is None and not (self._is_header(start) if header is None else header):
            start = stop = 0 if keep else start
        else:
            # Below a header that is beyond doubt, one word in place of a number is only a slip.
            stop, least = start + 1, 1 + (named is not None or self._is_record(start) is False)
            while stop < last and not keep and self._continues_header(stop, least):
                stop += 1
        found, rows = self._names(start, stop), self.rows[stop:]
        found = found or list(names) or [""] * max((len(row.cells) for row in rows), default=0)
        first_kept = self.rows[stop - 1].line + 1 if stop else rows[0].line
        cells = cells_below(self.text, self.delimiter, rows, found, first_kept if keep else None)
        levels = [row for row in self.cells[start:stop] if row[-1] not in "".join(found)]
        titles = tuple(" ".join(row).strip() for row in self.cells[:start] + levels)
        line = self.rows[start].line if stop > start else 0
        return Table(cells, self.layout.call, any(found), self.delimiter, line, titles)

    def labels_matrix(self, place: int, is_asked: bool = False) -> bool:
        """Whether a row labels the columns of a block of numbers below it."""
        cells, below = self.cells[place], self.cells[place + 1 :]
        filled = [row for row in below if len(row) > 1]
        entries = [is_entry(cell) for row in filled[:5] for cell in row[1:_COLUMNS]] or [False]
        if not len(set(cells)) == len(cells) > 1 < len(below) or sum(entries) < 0.8 * len(entries):
            return False
        if len(below) == min(len(cells), SAMPLE_ROWS - place - 1):
            # R writes nothing above the labels of the rows, and other rows have no labels.
            if len(cells) == self.width - 1:
                return True
            if "".join(cells).isdigit() and cells[0] and len(cells) > 2 - is_asked:
                return is_asked or looks_like_matrix(below, chance=len(cells) < 4)
        shared = {row[0] for row in below} & set(cells[1:])
        # An empty first cell before numbers may be the diagonal of a matrix without labels.
        has_corner = not is_entry(cells[0]) or not (cells[0] or all(map(is_entry, cells)))
        numbered = len(cells) > 3 and not is_number(cells[0]) and is_numbering(cells[1:])
        return numbered or (has_corner and len(shared) > 1)

    def _named_header(self) -> int | None:
        """A row above any data with names like source and target, which are not part of prose."""
        data = {cell for row in self.cells if not self.layout.headings(row) for cell in row}

        def is_named(cells: list[str]) -> bool:
            names, spare = set(map(str, self.layout.headings(cells))), len(cells) - self.width
            is_prose = spare < -1 or (spare < 0 and " " in "".join(names))
            return bool(names) and not (is_prose or (spare > 0 and self._is_spaced) or names & data)

        for place, cells in enumerate(self.cells[:_TITLE_ROWS]):
            if is_named(cells):
                if all(row == cells or not is_named(row) for row in self.cells[place + 1 :][:1]):
                    return place
            elif len(cells) == self.width > 1 and all(self._recur(place, cells[:2])):
                break
        return None

    def _is_title(self, place: int) -> bool:
        """Whether a row is plainly neither data, even with a slip in it, nor the header."""
        cells, below = self.cells[place : place + 2]
        filled, spare = [cell for cell in cells if cell], len(cells) - self.width
        recurring = (all if self._is_spaced else any)(self._recur(place, filled[:2]))
        # One number is the tip of a triangle if the next row is short too.
        is_numeric = (len(filled) > 1 or len(below) < self.width) and all(map(is_entry, filled))
        if recurring or is_numeric or self._is_record(place) or self.labels_matrix(place):
            return False
        if len(filled) == 1:
            return bool(spare or (self.width == 1 and self.layout.is_heading(below[0])))
        # The last cells of rows may be empty, so a header may be wider or narrower than most rows.
        is_full = self.rows[place].width == self.rows[-1].width or self._is_record(place) is False
        # Above a row of words, it is part of the header if it tells the columns apart, or helps to.
        is_vague = len({*below}) < max(len(below), self.width - 1)
        is_level = is_vague or (is_full and len({*filled}) >= self.width)
        is_level &= not (self._is_spaced or filled[0].endswith(":")) and self._has_words(place)
        if filled[0].endswith(":") or self._has_words(place + 1):
            return not (is_level or any(map(is_number, filled[2:])))
        may_head = spare > 0 and not self._is_spaced and (is_full or self._above(place)[0])
        is_odd = spare and not may_head and not self._lacks_corner(place, cells)
        return bool(is_odd) and any(map(_WORD.search, filled))

    def _is_header(self, place: int) -> bool:
        """Whether the first row names the columns. Without a sign of either, that is a question."""
        cells, layout, (above, unlike) = self.cells[place], self.layout, self._above(place)
        if (is_record := self._is_record(place)) is not None:
            return not is_record
        if place + 1 == len(self.rows) or (len(cells) == 1 < self.width and not cells[0].isdigit()):
            return False
        # An empty first cell is the corner above the labels of rows, a gap, or an empty diagonal.
        has_diagonal = any(any(row[n : n + 1]) for n, row in enumerate(self.cells[place:]))
        are_ids = "".join(cells).isdigit() and (has_diagonal or is_numbering(cells[1:]))
        may_be_corner = not cells[0] and len(set(cells)) == len(cells)
        has_corner = may_be_corner and (are_ids or not all(map(is_entry, cells)))
        if has_corner or self.labels_matrix(place) or any(map(layout.is_heading, unlike)):
            return True
        names = [cell for n, cell in enumerate(cells) if self._kinds.get(n, True) is None][:2]
        recurring = any(self._recur(place, names))
        if not recurring and self._has_headings(place, names):
            return True
        is_odd, is_alike = self._has_odd_numbers(place), above and all(self._recur(place, unlike))
        may_head = is_odd or (may_be_corner and has_diagonal) or self._may_count(place)
        if (recurring and not layout.headings(cells)) or (is_alike and not may_head):
            return False
        # Codes, such as those of regions, rise. Three values might do so by chance.
        codes, below = Contents(pd.Series(above)), numbers_among(self.cells[place + 1])
        if len(above) > 3 and codes.is_whole and codes.rises and np.mean(below % 1 > 0) > 0.5:
            return True
        if layout.by_default is not None:
            return layout.by_default
        raise question(
            f"Line {self.rows[place].line} ({listed(cells)}) may be a header or a row of data.",
            ({"header": True}, "if it is a header"),
            ({"header": False}, "if it is not"),
            call=layout.call,
        )

    def _has_headings(self, place: int, names: list[str]) -> bool:
        """Whether a row has words above numbers, 0 and 1 above words, or `gene1` and `gene2`."""
        stems = {(), *(tuple(words(cell)[:-1]) for row in self._body for cell in row[:3])}
        pair = paired_names(cells := self.cells[place])
        has_words = (pair or len(cells) >= min(3, self.width)) and self._has_words(place)
        is_numbered = names == ["0", "1"] or names == cells == ["0"]
        return has_words or is_numbered or any(tuple(words(n)[:-1]) not in stems for n in pair)

    def _has_odd_numbers(self, place: int) -> bool:
        """Whether a row's numbers are unlike those below: whole, far off, or evenly spaced."""
        used = [n for n, cell in enumerate(self.cells[place][:_COLUMNS]) if is_number(cell)]
        flat = [row[n] if n < len(row) else "" for row in self.cells[place:] for n in used]
        if len(used) < 2 or len(flat) < 3 * len(used):
            return False
        grid = pd.DataFrame(numbers_among(flat).reshape(-1, len(used)))
        top, rest = Contents(grid.iloc[0]), grid[1:]
        is_whole = (top.cells % 1 == 0) & ((rest % 1 > 0).mean() > 0.5)
        is_far = (abs(top.cells - rest.mean()) > 3 * (rest.max() - rest.min())) & (len(rest) > 4)
        is_even = min(rest.shape) > 3 and top.ticks and top.rises
        return bool(is_even or (top.is_unique and (is_whole | is_far).all()))

    def _may_count(self, place: int) -> bool:
        """Whether numbers may be labels such as pandas' 0, 1, 2, or count the nodes and edges."""
        line, cells, _ = self.rows[place]
        if len(cells) == 1 or not all(map(str.isdigit, cells)):
            return len(cells) == 1 and self.width in (2, 3)
        below = text_from(self.text, line + 1).strip()
        if is_numbering(cells) and cells[0] == "0":
            # Countless edge lists start with "0 1", and pandas seldom writes spaces.
            return len(cells) > 2 or not (
                self._is_spaced and any(occurs_as_cell(c, below) for c in cells)
            )
        return len(self.rows) > 4 and len(cells) < 4 and cells[-1] == str(below.count("\n") + 1)

    def _continues_header(self, place: int, least: int) -> bool:
        """Whether a row has words above all of `least` or more numbers, or names the index."""
        above, unlike = self._above(place)
        is_level = len(above) == len(unlike) >= least or (unlike and self._names_index(place + 1))
        is_data = self._is_record(place) or any(self._recur(place, unlike + self.cells[place][:2]))
        return self._names_index(place) or bool(is_level and not is_data)

    def _names_index(self, place: int) -> bool:
        """Whether this is the short row in which pandas names the index, below several others."""
        above, cells = self.cells[place - 1 : place + 1]
        is_short = place > 1 < len(self.cells[place - 2]) and len(cells) + 1 < self.width
        if not is_short or self.layout.headings(above) or set(cells) & set(above):
            return False
        is_data = any(is_entry(cell) or is_date(cell) for cell in cells) or self._is_record(place)
        return not (is_data or any(self._recur(place, cells)))

    def _names(self, start: int, stop: int) -> list[str]:
        """The row of a header that tells all columns apart, or else its rows that vary, joined."""
        levels = self.cells[start:stop]
        index = levels.pop() if len(levels) > 1 and self._names_index(stop - 1) else []
        rows = [row[len(index) :] for row in levels] or [[]]
        distinct = [row for row in rows if len(set(row)) == max(map(len, rows)) or len(rows) == 1]
        if not distinct:
            # In a workbook, a name stands only above the first of its columns.
            grid = pd.DataFrame(zip_longest(*rows)).replace("", None).ffill().fillna("")
            varied = grid.loc[:, grid[1:].nunique() > 1].to_numpy()
            distinct = [[" ".join(filter(None, cells)) for cells in varied]]
        names = index + max(distinct, key=lambda row: any(map(self.layout.is_heading, row)))
        names = ["", *names] if names and self._lacks_corner(stop - 1, names) else names
        # A short row of numbers counts the nodes and edges.
        return [] if len(names) < self.width and "".join(names).isdigit() else names

    def _lacks_corner(self, place: int, names: list[str]) -> bool:
        """Whether a header is one name short, since R writes none above the labels of its rows."""
        if len(names) + 1 != self.width or not names[0]:
            return False
        labels = Contents(pd.Series([row[0] for row in self.cells[place + 1 :]]))
        has_numbers = all(kind for n, kind in self._kinds.items() if n)
        is_likely = labels.is_whole or (labels.is_text and has_numbers)
        is_likely &= not "".join(names).isdigit()
        is_quoted = text_from(self.text, self.rows[place].line).startswith('"')
        return self.labels_matrix(place) or (labels.is_unique and (is_quoted or is_likely))

    def _above(self, place: int) -> tuple[list[str], list[str]]:
        """The cells of a row that stand above numbers or dates, and those that are unlike them."""
        cells = enumerate(self.cells[place][:_COLUMNS])
        typed = [(cell, kind) for n, cell in cells if cell and (kind := self._kinds.get(n))]
        return [c for c, _ in typed], [c for c, kind in typed if not (kind(c) or is_entry(c))]

    def _has_words(self, place: int) -> bool:
        """Whether a row has words above nearly all the numbers, and those words are no data."""
        above, unlike = self._above(place)
        is_wordy = 3 * len(unlike) > 2 * len(above) or any(map(self.layout.is_heading, unlike))
        is_new = is_wordy and (len(unlike) > 2 or not self._recur(place, unlike[:1])[0])
        return is_new and not self._is_record(place)

    def _recur(self, place: int, names: Sequence[str]) -> list[bool]:
        """Whether each of these cells of a row occurs again below it, as a node does."""
        line, cells, _ = self.rows[place]
        # A header may come again, but a lone cell that does so is more likely a value.
        others = (row for row in self.cells[place + 1 :] if row != cells or self.width == 1)
        seen = {cell for row in others for cell in row[:2] if cell}
        if all(name in seen or is_number(name) for name in names):
            return [name in seen for name in names]
        own, _, below = text_from(self.text, line).partition("\n")
        below, spaced = f"\n{below}\n".replace(f"\n{own}\n", "\n"), self._is_spaced
        return [n in seen or (not is_number(n) and occurs_as_cell(n, below, spaced)) for n in names]
