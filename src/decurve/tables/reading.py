"""From a file in delimited text or xlsx, which may be compressed, to its table."""

from collections.abc import Callable

import pandas as pd

from decurve.tables.delimited import (
    SPACES,
    end_of_top,
    find_delimiter,
    remove_comments,
    split_line,
    without_margin,
)
from decurve.tables.header import Layout, Preview
from decurve.tables.names import tidy
from decurve.tables.numbers import is_number
from decurve.tables.opening import File, decode, naming, read_bytes
from decurve.tables.roles import Table
from decurve.tables.workbook import sheet_as_csv

_HEADED = Layout(by_default=True)


def read_table(
    path: File, encoding: str | None = None, layout: Layout = _HEADED, every_row: bool = False
) -> pd.DataFrame:
    """The cells of `open_table` as tidy text. An error names the file."""
    with naming(path):
        return open_table(path, layout, encoding, every_row=every_row).cells.map(tidy)


def open_table(
    path: File,
    layout: Layout,
    encoding: str | None,
    header: bool | None = None,
    part: str | int | None = None,
    every_row: bool = False,
    prepare: Callable[[str], tuple[str, str | None]] = lambda text: (text, None),
) -> Table:
    """The table in a file. `prepare` may rewrite its text, and say what its delimiter then is.

    Comments, empty rows and repeats of the header are left out, unless `every_row` is to be kept so
    that results can be set beside the input.
    """
    data, suffix = read_bytes(path)
    if suffix != ".xlsx":
        text, given = prepare(decode(data, encoding)[0])
    else:
        text, given = sheet_as_csv(data, part, lambda cells: False)[0], ","
    top_end, lines = end_of_top(text)
    delimiter = given or find_delimiter(lines)
    first, *rows = (split_line(line, delimiter) for line in lines or [""])
    is_record = layout.is_record(first) if first else True
    is_record = layout.by_default or any(map(is_number, first)) if is_record is None else is_record
    is_lone = delimiter == SPACES and len(first) == 1 and '"' not in lines[0]
    if is_lone and (layout.is_heading(first[0]) or (not is_record and len({*map(len, rows)}) > 1)):
        delimiter = "\t"  # In a table of one column, spaces belong to the cells.

    def is_row(line: str, offset: int) -> bool:
        # A comma with a space after it is prose.
        fills = delimiter != SPACES and line.replace(", ", "").count(delimiter) + 1 >= len(first)
        fills &= delimiter in line
        return fills and is_record if offset < top_end else fills or every_row

    text = without_margin(remove_comments(text, is_row)[0], delimiter)
    return Preview(text, delimiter, layout).table(header, keep=every_row)
