"""A table of numbers with a row for each point, or for each time."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from decurve.errors import DecurveError, question
from decurve.files import StrPath
from decurve.graph.options import ReadOptions
from decurve.tables import Contents, Layout, Role, Table, assign, open_table, parse_numbers
from decurve.tables.contents import find_missing
from decurve.tables.dates import as_dates, is_time_name, parse_times
from decurve.tables.names import TIME_WORDS, is_total, tidy, words
from decurve.tables.opening import has_suffix, naming, parsing, read_bytes
from decurve.tables.roles import NO_COLUMN, role_of_order

_NAMING_WORDS = {"index", "row", "no", "nr", "number", "subject", "label", "class", "group", "cell"}
_LAST_WORDS = {"id", "name", "barcode", "cluster", "clusters", "leiden", "louvain", "batch"}
_CLOCK_WORDS = TIME_WORDS | {"t", "week", "timepoint", "frame", "seconds", "s"}
_SUSPECT = TIME_WORDS | {"target"}  # also where all columns hold whole numbers
_MOST_CLASSES = 50
_RISING_BY_CHANCE = 7


def read_points(path: StrPath, options: ReadOptions) -> pd.DataFrame:
    """A row for each point. A column of distinct names or identifiers becomes the index."""

    def fits(column: Contents) -> int:
        is_key = (column.is_text or _is_label(column)) and column.is_unique
        return is_key * (2 + column.is_text - column.ticks)

    unnamed = {"name_column": NO_COLUMN}, ""
    role = Role("name_column", "names", options.name_column, fits, _heading, otherwise=unnamed)
    with naming(path):
        key, points = _read(path, options, Layout(is_heading=_heading), role)
        names = pd.Index(key[0].cells.map(tidy)) if key else pd.RangeIndex(len(points))
        if is_total(" ".join(words(last := names[-1]))):
            raise DecurveError(f"Line {points.index[-1]}: {last!r} is no point. Remove that row.")
    return points.set_axis(names)


def read_series(path: StrPath, options: ReadOptions, check: Callable[[int], None]) -> pd.DataFrame:
    """A column for each series. A column of times becomes the index, or else rows count from 1.

    `check` may refuse the number of columns before the cells are read.
    """

    def heading(name: Hashable) -> float:
        is_clock = bool(words(name)) and _CLOCK_WORDS.issuperset(words(name))
        return 1 if is_clock else is_time_name(name) / 2

    def fits(column: Contents) -> int:
        if column.is_text:
            return 2 * (column.has_dates or (is_time_name(column.name) and column.is_unique))
        # A heading in capitals, such as DAY, may be the symbol of a stock or a gene.
        may_be = not str(column.name).isupper() or _is_sorted(column)
        is_headed = heading(column.name) == 1 or column.is_index
        return (column.ticks or (is_headed and may_be)) and not _is_class(column)

    role = replace(role_of_order("time", "times", options.time, heading), fits=fits)
    with naming(path):
        clock, series = _read(path, options, Layout("", is_time_name, check_width=check), role)
        if not clock:
            return series.set_axis(range(1, len(series) + 1))
        times = parse_times(clock[0].cells, Table(series).locate, options.date_format)
    # Smaller numbers are more likely seconds or counts than years.
    dates = as_dates(times) if times.dtype.kind != "M" and times.min() > 1e7 else None
    return series.set_axis(times if dates is None else dates).rename_axis(clock[0].name)


def _read(
    path: StrPath, options: ReadOptions, layout: Layout, key: Role
) -> tuple[list[Contents], pd.DataFrame]:
    """The column of the `key`, and the measured ones, which count from 0 without a header."""
    if has_suffix(Path(path), ".npy"):
        with parsing("table of numbers"):
            array = np.load(BytesIO(read_bytes(path)[0]), allow_pickle=False)
        if array.ndim != 2 or array.dtype.kind not in "biuf":
            raise DecurveError(f"Expected rows of numbers, not {array.dtype} {array.shape}.")
        return [], pd.DataFrame(array)
    table = open_table(path, layout, options.encoding, options.header, options.part)
    named = Role("ignore", "unused", options.ignore), Role("keep", "numbers", options.keep)
    others = Role("keep", "numbers", None, choose=partial(_measured, table, key.option == "time"))
    found, ignored, _, _, unused = assign(table, key, *named, others)
    table.tell_unused(unused)
    cells = table.cells.drop(columns=[column.name for column in found + ignored + unused])
    if (missing := find_missing(cells)).all():
        raise DecurveError("No column holds numbers.")

    def locate(row: int, column: int) -> str:
        return f"{table.locate(row)}, {cells.columns[column]!r}"

    values = parse_numbers(cells, "value", missing, locate, options.decimal)
    return found, pd.DataFrame(values, cells.index, cells.columns if table.has_header else None)


def _measured(table: Table, are_series: bool, free: list[Contents]) -> list[Contents]:
    """The columns of numbers, without those that plainly count or class the rows."""
    numeric = [c for c in free if not (c.is_text or _is_label(c) or (are_series and c.ticks))]
    has_fractions = any(column.has_fractions for column in numeric)
    whole = [c for c in numeric if c.is_whole and (has_fractions or {*words(c.name)} & _SUSPECT)]
    for doubt, odd in [
        ("only counts", [column for column in numeric if column.ticks]),
        ("holds a few whole values, as classes do", [*filter(_is_class, whole)]),
        ("rises, as identifiers do", [*filter(_is_sorted, whole)]),
    ]:
        if names := [table.option_for(column.name) for column in odd]:
            answers = ({"ignore": names}, "if not"), ({"keep": names}, "if so")
            raise question(f"Is {odd[0].name!r} measured? It {doubt}.", *answers)
    return numeric


def _heading(name: Hashable) -> int:
    """How plainly a heading says that its column names, counts or classes the rows."""
    said = [word for word in words(name) if word not in ("sample", "point")] or ["row"]
    return (said[-1] in _LAST_WORDS or _NAMING_WORDS.issuperset(said)) + (said[-1] == "name")


def _is_label(column: Contents) -> bool:
    return column.is_index or bool(column.is_whole and _heading(column.name))


def _is_class(column: Contents) -> bool:
    return column.is_whole and 1 < len(column.names) <= min(_MOST_CLASSES, len(column.cells) / 2)


def _is_sorted(column: Contents) -> bool:
    return column.rises and len(column.numbers) > _RISING_BY_CHANCE
