"""A file with the names of the nodes, such as the regions of an atlas."""

import re
from collections.abc import Hashable

import pandas as pd

from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.graph.options import ReadOptions
from decurve.tables import Contents, Layout, Role, assign, is_number, naming, open_table, words
from decurve.tables.names import Column, heading_test, tidy
from decurve.tables.roles import role_of_order

# Words that head a column of names, the plainest last.
_HEADINGS = ("ticker", "symbol", "area", "parcel", "node", "roi", "region", "label", "name")
_FILLERS = {"full", "brain", "atlas", "cortical"}
_NUMBERING = heading_test("index", "idx id no nr number order label roi node parcel")
_NUMBERED = re.compile(r"(?m)^ *(\d+) +(?=\S)")


def read_labels(path: StrPath, options: ReadOptions, system: Column | None = None) -> pd.Series:
    """The cells of the column `system`, if any, by the names of the nodes in their order.

    The file has one name on each line, all in one row, or a column of them.
    """

    def is_record(cells: list[str]) -> bool | None:
        return False if any(map(_heading, cells)) or options.name_column in cells else None

    layout = Layout("decurve.studies.cohort", _heading, is_record=is_record, by_default=False)
    with naming(path):
        table = open_table(path, layout, options.encoding, prepare=_with_whole_names)
        if len(table.cells) == 1 and system is None:
            return pd.Series(None, [*filter(None, map(tidy, table.cells.iloc[0]))], object)
        (names,), order, systems, unused = assign(
            table,
            Role("name_column", "names", options.name_column, _may_name, _heading),
            role_of_order("order_column", "order", options.order_column, _NUMBERING),
            Role("system_column", "systems", system),
        )
        table.tell_unused(unused)
        cells = names.cells.loc[table.in_order(order)].map(tidy)
        if len(empty := cells.index[cells == ""]):
            raise DecurveError(f"Line {empty[0]}: the name is missing.")
        found = systems[0].text.loc[cells.index] if systems else pd.Series("", cells.index)
        return found.mask(found == "").set_axis(cells.tolist())


def _with_whole_names(text: str) -> tuple[str, str | None]:
    """Where only spaces could separate cells, a line is one name, perhaps behind its number."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    cut = [line for line in lines if re.search("[,;\t|]", re.sub('"[^"]*"', "", line))]
    if len(lines) < 2 or 2 * len(cut) >= len(lines):
        return text, None
    if not all(map(_NUMBERED.match, lines[1:])):
        return text, None if '" "' in text or '" ' in lines[-1].strip() else "\t"
    has_numbers = all(is_number(line.split()[-1]) for line in lines)
    is_plain = _NUMBERED.match(lines[0]) and not has_numbers
    return (_NUMBERED.sub("\\1\t", text), "\t") if is_plain else (text, None)


def _may_name(column: Contents) -> int:
    """Distinct words are the likeliest names, and then distinct codes."""
    is_distinct = column.is_unique and not (column.has_fractions or column.ticks)
    return 1 + 2 * is_distinct + column.is_text


def _heading(name: Hashable) -> int:
    """How plainly a cell heads a column of names, where 0 is not at all."""
    found = {word.removesuffix("s") for word in words(name)} - _FILLERS
    return max(map(_HEADINGS.index, found)) + 1 if found and found <= set(_HEADINGS) else 0
