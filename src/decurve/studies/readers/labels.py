"""A file with the names of the nodes, such as the regions of an atlas."""

import re
from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd

from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.graph.options import ReadOptions
from decurve.tables import (
    Column,
    Contents,
    Layout,
    Role,
    Table,
    assign,
    is_number,
    naming,
    open_table,
    words,
)
from decurve.tables.names import having, is_unnamed, tidy
from decurve.tables.numbers import parse_numbers
from decurve.tables.roles import NO_COLUMN, tell_unused

# Words that head a column of names, the plainest last.
_HEADINGS = ("ticker", "symbol", "area", "parcel", "node", "roi", "region", "label", "name")
_FILLERS = {"full", "brain", "atlas", "cortical"}
_NUMBERING = having("index", "idx id no nr number order value label region roi node parcel")
_NUMBERED = re.compile(r"(?m)^ *(\d+) +(?=\S)")


def read_labels(path: StrPath, options: ReadOptions, system: Column | None = None) -> pd.Series:
    """The cells of the column `system`, if any, by the names of the nodes in their order.

    The file has one name on each line, all in one row, or a column of them.
    """
    layout = Layout(
        "decurve.studies.cohort",
        _heading,
        is_record=lambda cells: False if any(map(_heading, cells)) else None,
        by_default=False,
    )
    with naming(path):
        table = open_table(path, layout, options.encoding, prepare=_with_whole_names)
        if len(table.cells) == 1 and system is None:
            return pd.Series(np.nan, [tidy(cell) for cell in table.cells.iloc[0] if cell.strip()])

        def numbers_nodes(name: Hashable) -> bool:
            return bool(_NUMBERING(name) or is_unnamed(name) or table.heads_index(name))

        (names,), order, systems, unused = assign(
            table,
            Role("name_column", "column of names", options.name_column, _may_name, _heading),
            role_of_order(table, "order_column", options.order_column, numbers_nodes),
            Role("system_column", "column of systems", system),
        )
        tell_unused(table, unused)
        cells = names.cells.loc[in_order(table, order)].map(tidy)
        if len(empty := cells.index[cells == ""]):
            raise DecurveError(f"Line {empty[0]}: the name is missing.")
        found = systems[0].text.loc[cells.index] if systems else pd.Series("", cells.index)
        return found.mask(found == "").set_axis(cells.tolist())


def role_of_order(
    table: Table, option: str, asked: Column | None, is_trusted: Callable[[Hashable], bool]
) -> Role:
    """The numbers that give the rows' order. Any that move rows need a trusted heading."""

    def fits(column: Contents) -> bool:
        is_code = _NUMBERING(column.name) and is_trusted(column.name)
        return column.is_whole and column.is_unique and bool(column.ticks or is_code)

    def doubt(column: Contents) -> str | None:
        is_plain = column.rises or (column.ticks and is_trusted(column.name))
        return None if is_plain else "It numbers the rows in another order than they stand in."

    return Role(
        option,
        "column that gives the order",
        asked,
        fits,
        lambda name: not table.heads_index(name),
        doubt,
        lambda column: column.numbers.argsort().tobytes(),
        ({option: NO_COLUMN}, "to take the rows as they stand"),
    )


def in_order(table: Table, order: list[Contents]) -> pd.Index:
    """The table's lines, sorted by the column that gives their order if there is one."""
    keys = parse_numbers(order[0].text, "number") if order else table.cells.index
    return table.cells.index[np.argsort(keys, kind="stable")]


def _with_whole_names(text: str) -> tuple[str, str | None]:
    """Where only spaces could separate cells, a line is one name, perhaps behind its number."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    if len(lines) < 2 or re.search('[,;\t|"]', "".join(lines)):
        return text, None
    if not all(map(_NUMBERED.match, lines[1:])):
        return text, "\t"
    has_columns = not _NUMBERED.match(lines[0]) or all(
        is_number(line.split()[-1]) for line in lines
    )
    return (text, None) if has_columns else (_NUMBERED.sub("\\1\t", text), "\t")


def _may_name(column: Contents) -> int:
    return 1 + 4 * column.is_text + 2 * column.is_unique + (not column.ticks)


def _heading(name: Hashable) -> int:
    """How plainly a cell heads a column of names, where 0 is not at all."""
    found = {word.removesuffix("s") for word in words(name)} - _FILLERS
    return max(map(_HEADINGS.index, found)) + 1 if found and found <= set(_HEADINGS) else 0
