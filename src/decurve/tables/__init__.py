"""From a file's bytes to columns that each have a role, and from a table back to a file.

This package alone decides what is a title, a header, a missing cell, a number, a date and a counter
of rows. A reader declares its `Role`s, and `assign` gives it their columns.
"""

from decurve.tables.contents import Contents
from decurve.tables.header import Layout
from decurve.tables.names import Column, find_column, listed, unnamed, words
from decurve.tables.numbers import is_number, parse_numbers
from decurve.tables.opening import has_suffix, naming, open_text, read_text, tell
from decurve.tables.reading import open_table, read_table
from decurve.tables.roles import Role, Table, assign
from decurve.tables.writing import (
    TABLE_SUFFIXES,
    check_format,
    escape_formula,
    unescape_formula,
    write_table,
)

__all__ = [
    "TABLE_SUFFIXES",
    "Column",
    "Contents",
    "Layout",
    "Role",
    "Table",
    "assign",
    "check_format",
    "escape_formula",
    "find_column",
    "has_suffix",
    "is_number",
    "listed",
    "naming",
    "open_table",
    "open_text",
    "parse_numbers",
    "read_table",
    "read_text",
    "tell",
    "unescape_formula",
    "unnamed",
    "words",
    "write_table",
]
