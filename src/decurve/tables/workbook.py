"""Excel workbooks, which become CSV so that they are read by the same rules."""

import csv
import warnings
from io import BytesIO, StringIO
from itertools import islice
from typing import Any

from decurve.errors import DecurveError
from decurve.tables import limits
from decurve.tables.delimited import IsHeader
from decurve.tables.opening import choose_part, parsing
from decurve.tables.writing import escape_formula

_SHEET_ROWS = 1_048_576
_MAX_CELLS = 20_000_000
_ROWS_PREVIEWED = 50


def sheet_as_csv(data: bytes, part: str | int | None, is_header: IsHeader) -> tuple[str, str]:
    """One sheet as CSV, with a line for each of its rows, and the name of that sheet."""
    from openpyxl import load_workbook

    # openpyxl warns of styles and extensions that it drops; only values are read.
    with parsing("Excel data"), warnings.catch_warnings(action="ignore"):
        workbook = load_workbook(BytesIO(data), read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in workbook.worksheets}
        for sheet in sheets.values():
            sheet.reset_dimensions()
        names = list(sheets) if part is not None else _likeliest(sheets, is_header)
        name = choose_part("sheet", names, part)
        text, cells = StringIO(), 0
        writer = csv.writer(text, lineterminator="\n")
        for number, row in enumerate(sheets[name].iter_rows(values_only=True), 1):
            cells += len(row)
            if number > _SHEET_ROWS or cells > _MAX_CELLS:
                raise DecurveError(f"The sheet is past the limit of {_MAX_CELLS:,} cells.")
            # The reader takes off this guard again, and no apostrophe of the cell's own.
            writer.writerow([cell if cell is None else escape_formula(_text(cell)) for cell in row])
            limits.check_size(text.tell(), limits.MAX_FILE_BYTES // 4)
    return text.getvalue(), name


def _likeliest(sheets: dict[str, Any], is_header: IsHeader) -> list[str]:
    """The sheets with the header that is sought, or else those with a table, or with anything."""

    def rank(sheet: Any) -> int:
        preview = islice(sheet.iter_rows(values_only=True), _ROWS_PREVIEWED)
        rows = [[_text(cell) for cell in row if cell is not None] for row in preview]
        if any(map(is_header, rows)):
            return 3
        return 2 if sum(len(row) > 1 for row in rows) > 1 else int(any(rows))

    ranks = {name: rank(sheet) for name, sheet in sheets.items()}
    return [name for name in sheets if ranks[name] == max(ranks.values())]


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        cell = int(cell)
    return " ".join(str(cell).splitlines())
