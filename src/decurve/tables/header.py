"""Which rows at the top of a table are titles, which are the header, and where the data starts."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from decurve.tables.contents import TRUTH, Contents, is_entry
from decurve.tables.dates import is_date
from decurve.tables.names import is_numbering, listed, twins, words
from decurve.tables.numbers import is_number, numbers_among
from decurve.tables.questions import question
from decurve.tables.rows import SAMPLE_ROWS, SPACES, cells_below, first_rows, text_from, usual_width
from decurve.tables.table import Table

_TITLE_ROWS = _COLUMNS_JUDGED = 30
_CORNER = 20
_WORD = re.compile(r"[^\W\d_]{4}")


@dataclass(frozen=True)
class Layout:
    """What a reader knows of its tables, by which their headers are told from their data.

    Attributes:
        call: The function in Python that takes the answers to questions, if there is one.
        is_heading: Whether a cell is one of the usual names of the reader's columns.
        headings: The cells that make a row the header wherever it stands, as source and target do.
        is_record: Whether a row holds data, as one with a molecule does. None if it does not show.
        by_default: Whether a first row with no sign of either is a header. If None, that is asked.
        is_matrix: Whether the user said that the table is a matrix.
        may_count: Whether a first row such as 0, 1, 2 may number the columns.
        check_width: Refuses a number of columns, before the cells are read.
    """

    call: str = ""
    is_heading: Callable[[str], object] = lambda cell: False
    headings: Callable[[list[str]], Sequence[Hashable]] = lambda cells: ()
    is_record: Callable[[list[str]], bool | None] = lambda cells: None
    by_default: bool | None = None
    is_matrix: bool = False
    may_count: bool = True
    check_width: Callable[[int], None] = lambda width: None


class Preview:
    """The first rows of a text without comments. Methods take and return positions in `rows`."""

    def __init__(self, text: str, delimiter: str, layout: Layout) -> None:
        self.text, self.delimiter, self.layout = text, delimiter, layout
        self.rows = first_rows(text, delimiter, layout.check_width)
        self.cells = [row.cells for row in self.rows]
        # The later rows show what the data looks like.
        self._body = self.cells[len(self.rows) // 2 :]
        self.width = usual_width(self._body)
        self._holds: dict[int, Callable[[str], bool] | None] = {}
        for n in range(_COLUMNS_JUDGED):
            if column := [cell for row in self._body for cell in row[n : n + 1] if cell]:
                kinds = (k for k in (is_entry, is_date) if 2 * sum(map(k, column)) > len(column))
                self._holds[n] = next(kinds, None)

    def table(
        self, header: bool | None, names: Sequence[str] = (), every_row: bool = False
    ) -> Table:
        """The whole table. Without a header, its columns have these `names`, or else none."""
        start, stop, found = self._header(header, every_row)
        rows = self.rows[stop:]
        widest = max((len(row.cells) for row in rows), default=0)
        if found and self._lacks_corner(start, found):
            found = ["", *found]
        elif found and len(found) < self.width and "".join(found).isdigit():
            found = []  # The row counts the nodes and edges.
        unused = (
            r for n, r in enumerate(self.cells[:stop]) if n < start or r[-1] not in "".join(found)
        )
        titles = tuple(" ".join(row).strip() for row in unused)
        found = found or list(names) or [""] * widest
        keep_from = (self.rows[stop - 1].line + 1 if stop else rows[0].line) if every_row else None
        cells = cells_below(self.text, self.delimiter, rows, found, keep_from)
        cells.attrs["semicolons"] = self.delimiter == ";"
        line = self.rows[start].line if stop > start else 0
        return Table(cells, self.layout.call, any(found), self.delimiter, line, titles)

    def labels_matrix(self, place: int, is_asked: bool = False) -> bool:
        """Whether a row labels the columns of a block of numbers below it."""
        cells, below = self.cells[place], self.cells[place + 1 :]
        filled = [row for row in below if len(row) > 1]
        entries = [is_entry(c) for row in filled[:5] for c in row[1:_COLUMNS_JUDGED]] or [False]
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

    def _header(self, asked: bool | None, every_row: bool) -> tuple[int, int, list[str]]:
        """The first row of the header, the first row of data, and the names of the columns."""
        stop = None if asked is False or every_row else self._index_names()
        if stop is not None:
            start, index = next(n for n in range(stop) if len(self.cells[n]) > 1), self.cells[stop]
            levels = [row[len(index) :] for row in self.cells[start:stop]]
            return start, stop + 1, index + self._merged(levels)
        named = None if asked is False else self._named_header()
        start, last = named or 0, min(_TITLE_ROWS, len(self.rows) - 1)
        while named is None and start < last and self._is_title(start, asked):
            start += 1
        if named is None and not (self._is_header(start) if asked is None else asked):
            return (0, 0, []) if every_row else (start, start, [])
        # Below a header that is beyond doubt, one word in place of a number is only a slip.
        stop, least = start + 1, 1 + (named is not None or self._is_known(start, False))
        while stop < last and not every_row and self._is_level(stop, least):
            stop += 1
        return start, stop, self._merged(self.cells[start:stop])

    def _index_names(self) -> int | None:
        """The short row in which pandas names the index, below a header of several rows."""
        for place in range(2, min(5, len(self.rows) - 1)):
            above, cells = self.cells[place - 1 : place + 1]
            is_short = len(cells) + 1 < len(above) == self.width and set(cells).isdisjoint(above)
            is_words = not any(is_entry(cell) or is_date(cell) for cell in cells)
            is_below = self._words_above(place - 1) and not self.layout.headings(above)
            is_free = is_short and is_words and is_below and len(self.cells[place - 2]) > 1
            if is_free and not any(self._recur(place, cells)) and not self._is_known(place, True):
                return place
        return None

    def _merged(self, levels: list[list[str]]) -> list[str]:
        """The row of a header that tells all columns apart, or else its rows that vary, joined."""
        width = max(map(len, levels))
        if distinct := [row for row in levels if len(set(row)) == width or len(levels) == 1]:
            return max(distinct, key=lambda row: any(map(self.layout.is_heading, row)))
        grid = (
            pd.DataFrame(map(dict, map(enumerate, levels)))
            .replace("", None)
            .ffill(axis=1)
            .fillna("")
        )
        varied = grid[grid.iloc[:, 1:].nunique(axis=1) > 1]
        return [" ".join(filter(None, cells)) for _, cells in varied.items()]

    def _named_header(self) -> int | None:
        """A row with names like source and target, with nothing like data above it."""
        for place, cells in enumerate(self.cells[:_TITLE_ROWS]):
            following = self.cells[place + 1 : place + 2]
            if self._has_headings(cells):
                if following == [cells] or not any(map(self._has_headings, following)):
                    return place
            elif len(cells) == self.width > 1 and all(self._recur(place, cells[:2])):
                break
        return None

    def _has_headings(self, cells: list[str]) -> bool:
        """Whether a row has such names, and they are neither part of a sentence nor data."""
        names = set(map(str, self.layout.headings(cells)))
        is_prose = len(cells) < self.width and " " in "".join(names)
        is_prose |= len(cells) > self.width and self.delimiter == SPACES
        data = (row for row in self.cells if not self.layout.headings(row))
        return bool(names) and not is_prose and all(map(names.isdisjoint, data))

    def _is_title(self, place: int, asked: bool | None) -> bool:
        """Whether a row is plainly neither data, even with a slip in it, nor the header."""
        cells = self.cells[place]
        filled, is_spaced = [cell for cell in cells if cell], self.delimiter == SPACES
        if self.width == len(cells) == 1 and not self.layout.is_heading(self.cells[place + 1][0]):
            return False
        known = (all if is_spaced else any)(self._recur(place, filled[:2]))
        # One number is the tip of a triangle if the next row is short too.
        is_data = len(filled) > 1 or len(self.cells[place + 1]) < self.width
        if known or (is_data and all(map(is_entry, filled))) or self.labels_matrix(place):
            return False
        # The last cells of rows may be empty, so a header may be wider than most rows.
        spans = len(cells) == self.rows[-1].width or len(cells) == max(map(len, self._body))
        spans |= len(cells) > self.width and self._is_known(place, False)
        spans &= not is_spaced and (self._has_words(place) or not self._has_words(place + 1))
        if self._is_known(place, True) or (spans and not cells[0].endswith(":")):
            return False
        if len(filled) == 1 or filled[0].endswith(":") or self._has_words(place + 1):
            return len(filled) == 1 or not any(map(is_number, filled[2:]))
        spare = len(cells) > self.width and not is_spaced and self._above(place)
        may_head = asked is not False and (spare or self._lacks_corner(place, cells))
        return len(cells) != self.width and not may_head and any(map(_WORD.search, filled))

    def _is_header(self, place: int) -> bool:
        """Whether the first row names the columns. Without a sign of either, that is a question."""
        (line, cells, _), layout = self.rows[place], self.layout
        if (is_record := layout.is_record(cells)) is not None:
            return not is_record
        if place + 1 == len(self.rows) or (
            len(cells) < min(2, self.width) and not cells[0].isdigit()
        ):
            return False
        if self.labels_matrix(place, layout.is_matrix) or self._has_corner(place):
            return True
        names = [cell for n, cell in enumerate(cells) if self._holds.get(n, True) is None][:2]
        has_heading = any(map(layout.is_heading, self._words_above(place)))
        if any(self._recur(place, names)) and not has_heading:
            if not layout.headings(cells):
                return False
        elif has_heading or self._names_columns(place, names):
            return True
        above = self._above(place)
        is_alike = above and (not self._words_above(place) or any(self._recur(place, above)))
        if self._has_odd_numbers(place):
            # Codes, such as those of regions, rise. Three values might do so by chance.
            codes, below = Contents(pd.Series(above)), numbers_among(self.cells[place + 1])
            if len(above) > 3 and codes.is_whole and codes.rises and np.mean(below % 1 > 0) > 0.5:
                return True
        elif is_alike and not self._may_count(place):
            return False
        if layout.by_default is not None:
            return layout.by_default
        raise question(
            f"Line {line} ({listed(cells)}) may be a header or a row of data.",
            ({"header": True}, "if it is a header"),
            ({"header": False}, "if it is not"),
            call=layout.call,
        )

    def _is_level(self, place: int, least: int) -> bool:
        """Whether a row goes on with the header, having words above all of `least` numbers."""
        is_words = len(self._words_above(place)) == len(self._above(place)) >= least
        return (
            is_words
            and self._has_words(place)
            and not any(self._recur(place, self.cells[place][:2]))
        )

    def _has_corner(self, place: int) -> bool:
        """Whether a row starts with an empty cell that is neither a gap nor an empty diagonal."""
        cells = self.cells[place]
        are_ids = "".join(cells).isdigit() and (
            is_numbering(cells[1:]) or not self._has_empty_diagonal(place)
        )
        are_labels = len(set(cells)) == len(cells) and (are_ids or not all(map(is_entry, cells)))
        return not cells[0] and are_labels

    def _has_empty_diagonal(self, place: int) -> bool:
        return not any(any(row[n : n + 1]) for n, row in enumerate(self.cells[place:]))

    def _lacks_corner(self, place: int, names: list[str]) -> bool:
        """Whether a header is one name short, since R writes none above the labels of its rows."""
        below = self.cells[place + 1 :]
        if self.layout.is_matrix or self.labels_matrix(place):
            return len(names) == max(map(len, below), default=0) - 1
        labels = Contents(pd.Series([row[0] for row in below], dtype=object))
        is_quoted = text_from(self.text, self.rows[place].line).startswith('"')
        has_numbers = all(self._holds.get(n) for n in range(1, min(self.width, _COLUMNS_JUDGED)))
        is_likely = (labels.is_whole or (labels.is_text and has_numbers)) and not "".join(
            names
        ).isdigit()
        is_short = len(names) + 1 == self.width and bool(names[0])
        return is_short and labels.is_unique and (is_quoted or is_likely)

    def _names_columns(self, place: int, names: list[str]) -> bool:
        """Whether a row has words above numbers, 0 and 1 above words, or `gene1` and `gene2`."""
        cells = self.cells[place]
        stems = {tuple(words(cell)[:-1]) for row in self._body for cell in row[:3]}
        is_twin = any(tuple(words(name)[:-1]) not in stems | {()} for name in twins(cells))
        fits = len(cells) > 2 or len(cells) == self.width or bool(twins(cells))
        is_numbered = names == ["0", "1"] or names == cells == ["0"]
        return is_twin or is_numbered or (fits and self._has_words(place))

    def _has_odd_numbers(self, place: int) -> bool:
        """Whether a row's numbers are unlike those below: whole, far off, or evenly spaced."""
        first, *below = (
            [*row, *[""] * _COLUMNS_JUDGED][:_COLUMNS_JUDGED] for row in self.cells[place:]
        )
        used = [n for n, kind in self._holds.items() if kind is is_entry and is_number(first[n])]
        top = Contents(pd.Series([first[n] for n in used], dtype=object))
        if min(len(used), len(below)) < 2 or not top.is_unique:
            return False
        rest = pd.DataFrame(
            numbers_among([row[n] for row in below for n in used]).reshape(-1, len(used))
        )
        is_whole = (top.numbers % 1 == 0) & ((rest % 1 > 0).sum() > rest.count() / 2)
        is_far = abs(top.numbers - rest.mean()) > 3 * (rest.max() - rest.min())
        is_even = len(used) > 3 < len(below) and top.ticks and top.rises
        return bool((is_whole | (is_far & (len(below) > 4))).all() or is_even)

    def _may_count(self, place: int) -> bool:
        """Whether numbers may be labels such as pandas' 0, 1, 2, or count the nodes and edges."""
        line, cells, _ = self.rows[place]
        if not cells[0]:
            is_corner = "".join(cells).isdigit() or not self._has_empty_diagonal(place)
            return is_corner and len(set(cells)) == len(cells)
        if len(cells) == 1 or not "".join(cells).isdigit():
            return cells[0].isdigit() and len(cells) == 1 and self.width in (2, 3)
        below = text_from(self.text, line + 1).strip()
        if is_numbering(cells) and cells[0] == "0":
            # Countless edge lists start with "0 1", and pandas seldom writes spaces.
            common = self.delimiter == SPACES and len(cells) == 2
            return self.layout.may_count and not (common and any(recurs(c, below) for c in cells))
        return len(self.rows) > 4 and len(cells) < 4 and cells[-1] == str(below.count("\n") + 1)

    def _is_known(self, place: int, as_record: bool) -> bool:
        return self.layout.is_record(self.cells[place]) is as_record

    def _above(self, place: int) -> list[str]:
        """The cells of a row that stand above numbers or dates."""
        return [cell for n, cell in enumerate(self.cells[place]) if cell and self._holds.get(n)]

    def _words_above(self, place: int) -> list[str]:
        """Those of them that are of another kind."""
        kinds = ((cell, self._holds.get(n)) for n, cell in enumerate(self.cells[place]))
        return [cell for cell, fits in kinds if fits and not (fits(cell) or is_entry(cell))]

    def _has_words(self, place: int) -> bool:
        """Whether a row has words above nearly all the numbers, and those words are no data."""
        unlike = self._words_above(place)
        if 3 * len(unlike) <= 2 * len(self._above(place)):
            return any(map(self.layout.is_heading, unlike)) and not self._is_known(place, True)
        is_new = len(unlike) > 2 or not self._recur(place, unlike[:1])[0]
        return is_new and not self._is_known(place, True)

    def _recur(self, place: int, names: Sequence[str]) -> list[bool]:
        """Whether each of these cells of a row occurs again below it, as a node does."""
        line, cells, _ = self.rows[place]
        # A header may come again, but a lone cell that does so is more likely a value.
        others = (row for row in self.cells[place + 1 :] if row != cells or self.width == 1)
        seen = {cell for row in others for cell in row[:2]}
        if all(name in seen or is_number(name) for name in names):
            return [name in seen for name in names]
        own, _, below = text_from(self.text, line).partition("\n")
        below = f"\n{below}\n".replace(f"\n{own}\n", "\n")
        spaced = self.delimiter == SPACES
        return [n in seen or (not is_number(n) and recurs(n, below, spaced)) for n in names]


def recurs(cell: str, text: str, spaced: bool = True) -> bool:
    """Whether `cell` stands in `text` as a cell. Spaces end one only if it is `spaced`."""
    name, other = re.escape(cell), r'[^\s,;|"]'
    longer = "" if spaced else rf"(?<!{other} {name})(?! +{other})"
    return bool(cell and re.search(rf"{name}(?<!{other}{name})(?!{other}){longer}", text))


def looks_like_matrix(rows: Sequence[Sequence[object]] | np.ndarray, chance: bool) -> bool:
    """Whether the top left square of these rows has an empty diagonal, or is symmetric.

    Symmetry does not count where the square is so small that it may be `chance`.
    """
    size = min(len(rows), _CORNER)
    cells = [
        TRUTH.get(str(c), c) for row in rows[:size] for c in [*row[:size], *[""] * size][:size]
    ]
    square = np.nan_to_num(numbers_among(cells)).reshape(size, size)
    symmetric = not chance and np.allclose(square, square.T, rtol=1e-6, atol=0)
    return symmetric or not square.diagonal().any()
