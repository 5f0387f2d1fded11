"""From a file to its table."""

from collections.abc import Callable

import pandas as pd

from decurve.tables.comments import end_of_top, is_marked, remove_comments
from decurve.tables.delimiter import find_delimiter
from decurve.tables.header import Layout, Preview
from decurve.tables.names import tidy
from decurve.tables.numbers import is_number
from decurve.tables.opening import File, decode, naming, read_bytes
from decurve.tables.rows import SPACES, first_lines, split_line, without_margin
from decurve.tables.table import Table
from decurve.tables.workbook import sheet_as_csv

_HEADED = Layout(is_record=lambda cells: False)


def read_table(
    path: File, encoding: str | None = None, layout: Layout = _HEADED, *, every_row: bool = False
) -> pd.DataFrame:
    """Read a table in delimited text or xlsx, which may be compressed.

    Args:
        path: The file, or "-" for standard input.
        encoding: The encoding of the text. By default it is detected.
        layout: What is known of the header. By default it is the first row below any titles.
            Without a header, the columns are `column 1`, `column 2` and so on.
        every_row: Keep all lines from the first row to the last, so that results can be set
            beside the input. Otherwise comments, empty rows and repeats of the header are left out.

    Returns:
        The cells as tidy text, indexed by their line numbers.

    Examples:
        >>> from pathlib import Path
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     _ = (path := Path(folder, "a.csv")).write_text("name;mass\\nwater;18,0\\n")
        ...     read_table(path).to_dict("index")
        {2: {'name': 'water', 'mass': '18,0'}}
    """
    with naming(path):
        return open_table(path, layout, encoding, every_row=every_row).cells.map(tidy)


def open_table(
    path: File,
    layout: Layout,
    encoding: str | None,
    header: bool | None = None,
    part: str | int | None = None,
    *,
    every_row: bool = False,
    prepare: Callable[[str], tuple[str, str | None]] = lambda text: (text, None),
) -> Table:
    """The table in a file. `prepare` may rewrite its text, and say what its delimiter then is."""
    data, suffix = read_bytes(path)
    if suffix == ".xlsx":
        text, given = sheet_as_csv(data, part)[0], ","
    else:
        text, given = prepare(decode(data, encoding)[0])
    top_end = end_of_top(text)
    lines = [line for line in first_lines(text[top_end:]) if not is_marked(line)] or [""]
    delimiter = given or find_delimiter(lines)
    first, *rows = (split_line(line, delimiter) for line in lines)
    is_headed = any(first) and layout.is_record(first) is False
    if delimiter == SPACES and len(first) == 1 and is_headed and '"' not in lines[0]:
        # In a table of one column, spaces belong to the cells.
        delimiter = "\t" if layout.is_heading(first[0]) or len(set(map(len, rows))) > 1 else SPACES

    def is_row(line: str, offset: int) -> bool:
        if every_row and offset >= top_end:
            return True
        # A comma with a space after it is prose.
        fills = delimiter != SPACES and line.replace(", ", "").count(delimiter) + 1 >= len(first)
        return fills and delimiter in line and (offset >= top_end or not has_own_header)

    has_own_header = is_headed and layout is not _HEADED
    has_own_header |= layout.is_record(first) is None and not any(map(is_number, first[1:]))
    text = without_margin(remove_comments(text, is_row)[0], delimiter)
    return Preview(text, delimiter, layout).table(header, every_row=every_row)
