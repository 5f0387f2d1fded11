"""Tables that a spreadsheet opens without running anything in them."""

import csv
import re
import sys
import zipfile
from collections.abc import Collection
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import pandas as pd

from decurve.errors import DecurveError
from decurve.files import StrPath, atomic_write, check_writable

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")

_COMPRESSIBLE = (".csv", ".tsv", ".graphml", ".gexf")
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_SHEET_FILE = re.compile(r"xl/(work|chart)sheets/[^/]+\.xml")
_SHEET_ROWS = 1_048_576
# No XML file, and so no workbook, can hold these.
CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def escape_formula(cell: Any) -> Any:
    """Put an apostrophe in front of text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and escape_formula(cell[1:]) == cell else cell


def format_suffix(path: StrPath) -> str:
    """The suffix that names a file's format: `.csv` for `a.CSV.gz`."""
    name = re.sub(r"\.(gz|bz2|xz|zip)$", "", Path(path).name.lower())
    return Path(name).suffix


def check_format(path: StrPath, suffixes: Collection[str] = TABLE_SUFFIXES) -> str:
    """The suffix of an output file, which must be one of `suffixes`; "-" is CSV."""
    if str(path) == "-" and ".csv" in suffixes:
        return ".csv"
    suffix = format_suffix(path)
    endings = (suffix, f"{suffix}.gz") if suffix in _COMPRESSIBLE else (suffix,)
    if suffix not in suffixes or not Path(path).name.lower().endswith(endings):
        raise DecurveError(f"Cannot write {path}: its name must end in one of {' '.join(suffixes)}")
    return suffix


def check_replaceable(path: StrPath) -> None:
    """Refuse a path that cannot be written, and a workbook whose other sheets would be lost."""
    check_writable(path)
    if format_suffix(path) == ".xlsx" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as workbook:
            sheets = sum(map(bool, map(_SHEET_FILE.fullmatch, workbook.namelist())))
        if sheets > 1:
            raise DecurveError(
                f"{path} is a workbook with {sheets} sheets, which would all be lost. Choose "
                "another name, or remove the file."
            )


def write_table(frame: pd.DataFrame, path: StrPath) -> None:
    """Write a table without its index, whole or not at all.

    Floats keep every digit, NaN is an empty cell, and text that a spreadsheet would run as a
    formula gets an apostrophe in front.

    Args:
        frame: The table.
        path: A file ending in `.csv`, `.tsv` or `.xlsx`, or "-" for CSV on standard output. A
            further `.gz` compresses text.

    Examples:
        >>> write_table(pd.DataFrame({"name": ["=A1"], "value": [0.5]}), "-")
        name,value
        '=A1,0.5
    """
    if str(path) == "-":
        # A table is UTF-8 wherever it goes, so that a console's code page loses no name.
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.flush()
            _write_text(frame, sys.stdout.buffer, ",")
        else:
            _write_text(frame, sys.stdout, ",")
        sys.stdout.flush()
        return
    check_replaceable(path)
    suffix = format_suffix(path)
    with atomic_write(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(frame, scratch)
        else:
            _write_text(frame, scratch, "\t" if suffix == ".tsv" else ",")


def _write_text(frame: pd.DataFrame, destination: Any, delimiter: str) -> None:
    safe = frame.rename(columns=escape_formula)
    # Unquoted, such a cell would read back as a comment, or split where a locale splits at ";".
    quote_all = False
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            cells = frame.iloc[:, place].astype(object)
            texts = [cell for cell in set(map(str, cells)) if cell]
            quote_all |= any(text[0] in "#%" or ";" in text or "\r" in text for text in texts)
            if any(escape_formula(text) != text for text in texts):
                safe.isetitem(place, cells.map(escape_formula))
    quoting = csv.QUOTE_NONNUMERIC if quote_all else csv.QUOTE_MINIMAL
    safe.to_csv(destination, sep=delimiter, index=False, quoting=quoting, lineterminator="\n")


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(frame) >= _SHEET_ROWS:
        raise DecurveError(f"{len(frame):,} rows do not fit in a worksheet; write a .csv file.")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def cell(value: Any) -> Any:
        if value is None or isinstance(value, int | float):
            return value
        text = WriteOnlyCell(sheet, CONTROL_CHARACTERS.sub("\ufffd", str(value)))
        text.data_type = "s"
        return text

    sheet.append([cell(name) for name in frame.columns])
    for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False):
        sheet.append([cell(value) for value in row])
    workbook.save(path)
