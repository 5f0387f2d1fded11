"""From delimited text to rows of cells, each with its line number."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from decurve.errors import DecurveError
from decurve.graph.columns import named_ends
from decurve.graph.numbers import is_number

SPACES = " "
DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", SPACES: "spaces"}
SAMPLE_ROWS = 100

_LINE = re.compile(r".*\n|.+")
_FILLED_LINE = re.compile(r"\S.*")
_SAMPLE_LINE_LENGTH = 10_000
_MAX_COLUMNS = 20_000
_FREE_CELLS = 10_000_000


class Row(NamedTuple):
    line: int
    cells: list[str]


def split(line: str, delimiter: str) -> list[str]:
    """The cells of one line, without empty ones at its end."""
    return _trimmed(_cut(line, delimiter))


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells; of several, the greatest."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def first_lines(text: str) -> list[str]:
    return [line[0] for line in islice(_FILLED_LINE.finditer(text), SAMPLE_ROWS)]


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that cuts most lines alike, or that makes a header of one of them."""
    lines = [line for line in lines if line.strip("".join(DELIMITERS))]
    # Titles come first, so judge by the later lines.
    later = lines[len(lines) // 3 :]
    cuts = {delimiter: [split(line, delimiter) for line in lines] for delimiter in DELIMITERS}
    body = {delimiter: rows[len(rows) // 3 :] for delimiter, rows in cuts.items()}

    def regularity(delimiter: str) -> float:
        width = usual_width(body[delimiter])
        return float(np.mean([len(row) == width for row in body[delimiter]])) if width > 1 else 0

    def has_header(delimiter: str) -> bool:
        width = usual_width(body[delimiter])
        return any(len(row) == width and named_ends(row)[0] for row in cuts[delimiter][:10])

    def is_present(delimiter: str) -> bool:
        cut = [len(_cut(line, delimiter)) > 1 for line in later]
        return 2 * sum(cut) >= len(cut) and any(len(row) > 1 for row in cuts[delimiter])

    marked = [
        delimiter for delimiter in DELIMITERS if delimiter != SPACES and is_present(delimiter)
    ]
    if not marked:
        return SPACES
    best = max(marked, key=lambda delimiter: (has_header(delimiter), regularity(delimiter) > 0.8))
    if regularity(SPACES) < 1 or (has_header(best) and best != "\t"):
        return best
    # The lines also cut evenly at spaces: are the commas decimal, or the tabs mixed with spaces?
    spaced = body[SPACES]
    if best == "," and len(spaced[0]) > 2:
        decimals = all("," not in row[0] + row[1] and is_number(row[2]) for row in spaced)
        return SPACES if decimals else best
    numeric = all(is_number(cell) for row in spaced for cell in row)
    nodes = numeric or {row[0] for row in spaced} & {row[1] for row in spaced}
    uneven = regularity(best) < 1 and len({line.count(best) for line in later}) > 1
    mixed = uneven or (nodes and usual_width(body[best]) == 2 < len(spaced[0]))
    return SPACES if best == "\t" and mixed else best


def scan(text: str, delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not empty, one by one."""
    count = text.count("\n") + 1
    lines = (_spaced(line[0], delimiter) for line in _LINE.finditer(text + "\n"))
    reader = csv.reader(chain(lines, [""]), delimiter=delimiter, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if cells and reader.line_num > count:
                raise DecurveError(f"Line {line}: a quotation mark is never closed.")
            if cells := _trimmed(cells):
                yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise DecurveError(f"Line {line}: a cell has no end; is a quotation left open?") from error


def read_cells(text: str, delimiter: str, first_line: int, width: int) -> pd.DataFrame:
    """All rows that are not empty, as `width` columns of text, indexed by line number."""
    text = text.rstrip("\n")
    lines = text.count("\n") + 1
    if width > _MAX_COLUMNS or lines * width > _FREE_CELLS + 2 * (len(text) - lines):
        raise DecurveError(
            f"A table of {lines:,} lines and {width:,} columns is past the limit: "
            f"{_MAX_COLUMNS:,} columns, and {_FREE_CELLS:,} cells if nearly all are absent."
        )
    # pandas pads every row to the width of the first.
    padded = text.partition("\n")[0].count(delimiter) > width + 100 and delimiter != SPACES
    cells = None if padded else _read_regular(text, delimiter, width)
    if cells is None or len(cells) != lines:
        return _read_irregular(text, delimiter, first_line, width)
    cells.index += first_line
    return drop_rows(cells, [""] * width)


def drop_rows(cells: pd.DataFrame, unwanted: Sequence[str]) -> pd.DataFrame:
    """The table without the rows that read as `unwanted`."""
    rows = np.arange(len(cells))
    for (_, column), text in zip(cells.items(), unwanted, strict=False):
        rows = rows[np.array([cell.strip() == text for cell in column.to_numpy()[rows]], bool)]
        if not len(rows):
            return cells
    return cells.drop(index=cells.index[rows])


def _read_regular(text: str, delimiter: str, width: int) -> pd.DataFrame | None:
    """By pandas' C parser, which is several times faster but cannot say where it went wrong."""
    try:
        cells = pd.read_csv(
            BytesIO(text.encode()),
            sep=r"\s+" if delimiter == SPACES else delimiter,
            header=None,
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except ValueError:
        return None
    if cells.iloc[:, width:].ne("").to_numpy().any():
        return None
    return cells.reindex(columns=range(width), fill_value="")


def _read_irregular(text: str, delimiter: str, first_line: int, width: int) -> pd.DataFrame:
    lines, flat = [], []
    for line, cells in scan(text, delimiter, first_line):
        if len(cells) > width:
            raise DecurveError(
                f"Line {line}: there are {len(cells)} cells, but the table has {width} columns. "
                f"A cell with {DELIMITERS[delimiter]} in it needs quotation marks."
            )
        lines.append(line)
        flat += cells + [""] * (width - len(cells))
    return pd.DataFrame(np.array(flat, dtype=object).reshape(-1, width), lines, dtype=object)


def _cut(line: str, delimiter: str) -> list[str]:
    line = _spaced(line[:_SAMPLE_LINE_LENGTH], delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _spaced(line: str, delimiter: str) -> str:
    return line.replace("\t", " ").lstrip(" ") if delimiter == SPACES else line


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
