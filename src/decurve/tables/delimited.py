"""From delimited text to rows of cells: its delimiter, its comment lines and its line numbers.

A line that starts with #, % or // is a comment, unless the caller takes it for a row.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from decurve.errors import DecurveError
from decurve.tables.names import distinct_names
from decurve.tables.numbers import is_number

SPACES = " "
DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", SPACES: "spaces"}
SAMPLE_ROWS = 100

_AS_IS: Any = {"header": None, "dtype": object, "na_filter": False, "skip_blank_lines": False}
_LINE = re.compile(r".*\n|.+")
_FILLED_LINE = re.compile(r"\S.*")
_SAMPLE_LINE_LENGTH = 10_000
_MAX_COLUMNS = 20_000
_FREE_CELLS = 10_000_000
_FREE_LINES = 100_000
IsHeader = Callable[[list[str]], bool]
_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*+"(?![^\s,;|])')
# The last branch is the rule under the header of a table in Markdown or from a database.
_MARK = r"[ \t]*(?:[#%]|// |[|+: ]*+---[-|+: \t]*+(?![^\n]))"
_MARKED_LINE = re.compile(rf"\n{_MARK}")
# A quoted cell is matched only to be passed over, since a line inside it is no comment.
_QUOTED_OR_MARKED = re.compile(rf'"(?<![^\s,;|]")[^"]*+(?:""[^"]*+)*+"|^({_MARK}.*)', re.MULTILINE)
_TOP = re.compile(rf"(?:{_MARK}.*\n|[ \t]*\n)*+")


class Row(NamedTuple):
    line: int
    cells: list[str]  # without empty ones at the end
    width: int  # with them


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of one line, without empty ones at its end."""
    return _trimmed(cut_line(line, delimiter))


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells; of several, the greatest."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def first_lines(text: str) -> list[str]:
    return [line[0] for line in islice(_FILLED_LINE.finditer(text), SAMPLE_ROWS)]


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
            if trimmed := _trimmed(cells):
                yield Row(line, trimmed, len(cells))
            line = first_line + reader.line_num
    except csv.Error as error:
        raise DecurveError(f"Line {line}: a cell has no end; is a quotation left open?") from error


def text_from(text: str, line: int) -> str:
    """The text from the start of this line on."""
    return "".join(text.split("\n", line - 1)[line - 1 :])


def without_margin(text: str, delimiter: str) -> str:
    """The text without empty columns on its left, since a table need not start in column A."""
    least = len(text)
    for margin in re.finditer(rf"(?m)^[{delimiter}]*+(?=.)", text):
        if not (least := min(least, len(margin[0]))):
            return text
    return re.sub(rf"(?m)^[{delimiter}]{{{least}}}", "", text)


def first_rows(text: str, delimiter: str, check_width: Callable[[int], None]) -> list[Row]:
    """The first rows that are not empty, by which the layout of a table is judged."""
    if (lines := text.count("\n")) > _FREE_LINES + len(text) // 2:
        raise DecurveError(f"The file has {lines:,} lines, most of them empty.")
    first = re.search(r"[^\s,;|]", text)
    line, rows = text.count("\n", 0, first.start() if first else None) + 1, []
    for row in islice(scan(text_from(text, line), delimiter, line), SAMPLE_ROWS):
        check_width(len(row.cells))
        rows.append(row)
    if not (first and rows):
        raise DecurveError("The file is empty: it has no rows.")
    return rows


def cells_below(
    text: str, delimiter: str, rows: Sequence[Row], header: list[str], keep_from: int | None = None
) -> pd.DataFrame:
    """The whole table that starts with `rows`, under `header`, indexed by line number.

    Empty rows and repeats of the header are left out, unless `keep_from` gives the line from which
    every row is kept. So are columns that have neither a name nor contents.
    """
    if not rows:
        raise DecurveError("The table is empty: there is a header, but no row below it.")
    cells = read_cells(text_from(text, rows[0].line), delimiter, rows[0].line, len(header))
    if keep_from is not None:
        breaks = cells.map(lambda cell: cell.count("\n")).sum(axis=1)
        inside_cells = [line + n for line, count in breaks.items() for n in range(1, count + 1)]
        lines = pd.RangeIndex(keep_from, text.rstrip("\n").count("\n") + 2)
        cells = cells.reindex(lines.difference(inside_cells), fill_value="")
    elif any(header):
        cells = drop_rows(cells, header)
    used = [place for place, name in enumerate(header) if name or not is_blank(cells[place])]
    cells.attrs["semicolons"] = delimiter == ";"
    return cells[used].set_axis(distinct_names([header[place] for place in used]), axis=1)


def is_blank(column: pd.Series) -> bool:
    """Whether a column holds nothing but None and empty text."""
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in column)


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
    if cells is not None and len(cells) == lines:
        return drop_rows(cells.set_axis(cells.index + first_line), [""] * width)
    rows = {}
    for line, row, _ in scan(text, delimiter, first_line):
        if len(row) > width:
            raise DecurveError(
                f"Line {line}: there are {len(row)} cells, but the table has {width} columns. "
                f"A cell with {DELIMITERS[delimiter]} in it needs quotation marks."
            )
        rows[line] = row + [""] * (width - len(row))
    return pd.DataFrame([*rows.values()], [*rows], range(width), object)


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
    separator = r"\s+" if delimiter == SPACES else delimiter
    try:
        cells = pd.read_csv(BytesIO(text.encode()), sep=separator, skipinitialspace=True, **_AS_IS)
    except ValueError:
        return None
    is_wider = cells.iloc[:, width:].ne("").to_numpy().any()
    return None if is_wider else cells.reindex(columns=range(width), fill_value="")


def cut_line(line: str, delimiter: str) -> list[str]:
    line = _spaced(line[:_SAMPLE_LINE_LENGTH], delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _spaced(line: str, delimiter: str) -> str:
    return line.replace("\t", " ").lstrip(" ") if delimiter == SPACES else line


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_delimiter(lines: Sequence[str], is_header: IsHeader = lambda cells: False) -> str:
    """The delimiter that cuts most lines alike, or that makes a header of one of them."""
    lines = [line for line in lines if line.strip("".join(DELIMITERS))]
    lines = [_QUOTED.sub(lambda cell: re.sub(r"[\t,;|]", "_", cell[0]), line) for line in lines]
    later = lines[len(lines) // 3 :]  # Titles come first, so judge by the later lines.
    cuts = {delimiter: [split_line(line, delimiter) for line in lines] for delimiter in DELIMITERS}
    body = {delimiter: rows[len(rows) // 3 :] for delimiter, rows in cuts.items()}

    def regularity(delimiter: str) -> float:
        width = usual_width(body[delimiter])
        return float(np.mean([len(row) == width for row in body[delimiter]])) if width > 1 else 0

    def is_regular(delimiter: str) -> bool:
        # Rows may end in empty cells, as those of a matrix do.
        widths = {len(cut_line(line, delimiter)) for line in later}
        return regularity(delimiter) > 0.8 or len(widths) == 1

    def has_header(delimiter: str) -> bool:
        width = usual_width(body[delimiter])
        return any(len(row) == width and is_header(row) for row in cuts[delimiter][:10])

    def is_present(delimiter: str) -> bool:
        cut = [len(cut_line(line, delimiter)) > 1 for line in later]
        return 2 * sum(cut) >= len(cut) and any(len(row) > 1 for row in cuts[delimiter])

    if not (marked := [each for each in DELIMITERS if each != SPACES and is_present(each)]):
        return SPACES
    best = max(marked, key=lambda delimiter: (has_header(delimiter), is_regular(delimiter)))
    if regularity(SPACES) < 1 or (has_header(best) and best != "\t"):
        return best
    # The lines also cut evenly at spaces: are the commas decimal, or the tabs mixed with spaces?
    spaced = body[SPACES]
    if best == "," and len(spaced[0]) > 2 and (len(cuts[SPACES][0]) > 1 or "," not in lines[0]):
        decimals = all("," not in row[0] + row[1] and is_number(row[2]) for row in spaced)
        return SPACES if decimals else best
    numeric = all(is_number(cell) for row in spaced for cell in row)
    nodes = numeric or {row[0] for row in spaced} & {row[1] for row in spaced}
    uneven = regularity(best) < 1 and len({line.count(best) for line in later}) > 1
    mixed = uneven or (nodes and usual_width(body[best]) == 2 < len(spaced[0]))
    return SPACES if best == "\t" and mixed else best


def end_of_top(text: str) -> tuple[int, list[str]]:
    """The offset of the first line that is neither marked nor empty, and the first such lines."""
    end = _TOP.match(text + "\n").end()  # type: ignore[union-attr]
    return end, [line for line in first_lines(text[end:]) if not re.match(_MARK, line)]


def remove_comments(text: str, is_row: Callable[[str, int], bool]) -> tuple[str, list[str]]:
    """The text with its comment lines emptied, and the comments that stood at its top.

    `is_row` is asked about each marked line and its offset in the text.
    """
    top_end, top = end_of_top(text)[0], []

    def kept(match: re.Match[str]) -> str:
        if match[1] is None or is_row(match[1].lstrip(), match.start()):
            return match[0]
        if match.start() < top_end:
            top.append(match[1].strip())
        return ""

    end = len(text) if _MARKED_LINE.search(text, max(top_end - 1, 0)) else top_end
    return _QUOTED_OR_MARKED.sub(kept, text[:end]) + text[end:], top
