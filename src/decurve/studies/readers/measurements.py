"""A table of numbers with a row for each point, or for each time."""

from collections.abc import Hashable
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.graph.options import ReadOptions
from decurve.studies.graphs.correlations import check_size
from decurve.tables import (
    Contents,
    Layout,
    Role,
    Table,
    assign,
    has_suffix,
    naming,
    open_table,
    read_bytes,
    words,
)
from decurve.tables.contents import find_missing
from decurve.tables.dates import TIME_WORDS, as_dates, is_time_name, parse_times
from decurve.tables.names import having, is_total, tidy
from decurve.tables.numbers import parse_weights
from decurve.tables.opening import parsing
from decurve.tables.questions import question
from decurve.tables.roles import NO_COLUMN, tell_unused

_NAMING = having("name", "id index barcode row no nr number subject participant sample cell point")
_CLASSING = having("label", "class cluster clusters group leiden louvain batch")
_CLOCK_WORDS = TIME_WORDS | {"t", "week", "timepoint", "frame", "seconds", "s"}
_MOST_CLASSES = 50
_ROWS_RISING_BY_CHANCE = 7


def read_points(path: StrPath, options: ReadOptions) -> pd.DataFrame:
    """A row for each point. A column of distinct names or identifiers becomes the index."""
    with naming(path):
        if has_suffix(Path(path), ".npy"):
            return _read_array(path)
        table = open_table(
            path, Layout(is_heading=_NAMING), options.encoding, options.header, options.part
        )

        def may_name(column: Contents) -> int:
            is_code = column.is_whole and (_NAMING(column.name) or table.heads_index(column.name))
            return (
                (column.is_text or bool(is_code))
                and column.is_unique
                and 2 + column.is_text - column.ticks
            )

        role = Role(
            "name_column",
            "column that names the rows",
            options.name_column,
            may_name,
            lambda name: _NAMING(name) - table.heads_index(name),
            otherwise=({"name_column": NO_COLUMN}, ""),
        )
        key, numbers = _numbers(table, options, role)
        names = key[0].cells.map(tidy).tolist() if key else range(len(numbers))
        if is_total(" ".join(words(names[-1]))):
            raise DecurveError(f"{table.locate(-1)}: {names[-1]!r} is no point. Remove that row.")
        return numbers.set_axis(names).rename_axis(key[0].name if key else None)


def read_series(path: StrPath, options: ReadOptions) -> pd.DataFrame:
    """A column for each series. A column of times becomes the index, or else rows count from 1."""
    with naming(path):
        if has_suffix(Path(path), ".npy"):
            return _read_array(path).rename(index=lambda row: row + 1)
        # The exact limit applies later, once the columns that are no series are known.
        layout = Layout(
            is_heading=is_time_name, check_width=lambda width: check_size(width, spare=100)
        )
        table = open_table(path, layout, options.encoding, options.header, options.part)

        def is_headed(column: Contents) -> bool:
            return _is_clock_name(column.name) or table.heads_index(column.name)

        def fits(column: Contents) -> int:
            if column.is_text:
                return 2 * (column.has_dates or (is_time_name(column.name) and column.is_unique))
            is_sorted = column.rises and len(column.numbers) > _ROWS_RISING_BY_CHANCE
            may_be = is_sorted if _is_symbol(column.name) else column.is_whole or column.rises
            return column.ticks or (is_headed(column) and may_be and column.is_unique)

        def doubt(column: Contents) -> str | None:
            return (
                None
                if column.is_text or column.rises or is_headed(column)
                else "Its rows are not in order."
            )

        role = Role(
            "time",
            "column of times",
            options.time,
            fits,
            lambda name: _is_clock_name(name) + is_time_name(name) - table.heads_index(name),
            doubt,
            lambda column: column.name if column.is_text else column.numbers.argsort().tobytes(),
            ({"time": NO_COLUMN}, "to take the rows as they stand"),
        )
        clock, numbers = _numbers(table, options, role)
        if not clock:
            return numbers.set_axis(range(1, len(numbers) + 1))
        times = parse_times(clock[0].cells, table.locate, options.date_format)
        # Smaller numbers are more likely seconds or counts than years.
        dates = as_dates(times) if times.dtype.kind != "M" and times.min() > 1e7 else None
        return numbers.set_axis(times if dates is None else dates).rename_axis(clock[0].name)


def _is_clock_name(name: Hashable) -> bool:
    return bool(words(name)) and _CLOCK_WORDS.issuperset(words(name))


def _is_symbol(name: Hashable) -> bool:
    """Whether a heading is in capitals, as the names of stocks and genes such as DAY are."""
    return str(name).isupper()


def _read_array(path: StrPath) -> pd.DataFrame:
    with parsing("table of numbers"):
        array = np.load(BytesIO(read_bytes(path)[0]), allow_pickle=False)
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise DecurveError(f"Expected rows of numbers, not {array.dtype} of shape {array.shape}.")
    return pd.DataFrame(array)


def _numbers(
    table: Table, options: ReadOptions, index: Role
) -> tuple[list[Contents], pd.DataFrame]:
    """The column of the `index`, and the measured ones. Without a header they count from 0."""
    found, _, kept, measured, unused = assign(
        table,
        index,
        Role("ignore", "column to ignore", options.ignore),
        Role("keep", "column to keep", options.keep),
        Role(
            "keep",
            "column of numbers",
            None,
            choose=partial(_measured, table, index.option == "time"),
        ),
    )
    used = {column.name for column in kept + measured}
    cells = table.cells[[name for name in table.columns if name in used]]
    tell_unused(table, unused)
    flat = pd.Series(cells.to_numpy(object).ravel(), dtype=object)
    if (missing := find_missing(flat)).all():
        raise DecurveError("No column holds numbers.")

    def locate(cell: int) -> str:
        row, column = divmod(cell, cells.shape[1])
        return f"{table.locate(row)}, {cells.columns[column]!r}"

    flat.attrs = cells.attrs
    values = parse_weights(flat.mask(missing, "0"), locate, options.decimal, "value")
    values = np.where(missing, np.nan, values).reshape(cells.shape)
    return found, pd.DataFrame(values, columns=cells.columns if table.has_header else None)


def _measured(table: Table, are_series: bool, free: list[Contents]) -> list[Contents]:
    """The columns of numbers, without those that plainly count or class the rows."""

    def is_label(column: Contents) -> bool:
        is_headed = _NAMING(column.name) or _CLASSING(column.name) or table.heads_index(column.name)
        return (are_series and column.ticks) or bool(column.is_whole and is_headed)

    def doubt(column: Contents) -> str | None:
        if column.ticks:
            return "only counts"
        if are_series and _is_clock_name(column.name) and not _is_symbol(column.name):
            return "is headed as times are"
        if not (column.is_whole and is_exception):
            return None
        if column.rises and len(column.numbers) > _ROWS_RISING_BY_CHANCE:
            return "rises as identifiers do"
        is_few = 1 < len(column.names) <= min(_MOST_CLASSES, len(column.cells) / 2)
        return "holds a few whole values, as classes do" if is_few else None

    numeric = [column for column in free if not (column.is_text or is_label(column))]
    is_exception = any(column.has_fractions for column in numeric)
    if doubts := {column.name: reason for column in numeric if (reason := doubt(column))}:
        name, reason = next(iter(doubts.items()))
        alike = [table.option_for(other) for other in doubts if doubts[other] == reason]
        raise question(
            f"Is {name!r} measured? It {reason}.",
            ({"ignore": alike}, "if not"),
            ({"keep": alike}, "if so"),
        )
    return numeric
