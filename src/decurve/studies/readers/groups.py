"""A table that gives each graph of a cohort its group or its score, its subject and covariates."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.tables import Contents, Layout, Role, Table, assign, naming, open_table, parse_numbers
from decurve.tables.contents import blank_missing
from decurve.tables.names import Column, heading_test, listed
from decurve.tables.roles import role_of_order

Names = Sequence[Hashable]
# The positions of the rows that name each graph.
Matches = dict[Hashable, list[int]]

_GROUP = heading_test("group", "condition diagnosis dx treatment class session")
_SUBJECT = heading_test("subject", "participant pair person patient animal id")
_GRAPH = heading_test("", "file filename scan graph subject participant id")


class GroupsTable(NamedTuple):
    """The rows of a file that belong to the graphs, in the file's order, by the graphs' names."""

    groups: pd.Series | None
    subjects: pd.Series | None
    score: pd.Series | None
    covariates: pd.DataFrame  # floats where the cells are numbers, and otherwise text
    note: str  # which column has which role


def read_groups(
    path: StrPath,
    names: Names,
    encoding: str | None = None,
    key: Column | None = None,
    group: Column | None = None,
    paired: bool = False,
    subject: Column | None = None,
    score: Column | None = None,
    covariates: Sequence[Column] = (),
    has_measures: bool = False,  # whether another reader takes the other columns
) -> GroupsTable:
    """Find the row of each graph. With a `score`, there are groups only if their column is named.

    A row names a graph's file, with or without folder and suffix, or a part of that name such as
    `sub-07` in `sub-07_rest.csv`. Graphs that only have positions take the rows in order.
    """
    is_stack = list(names) == list(range(len(names)))
    rows_of = cache(lambda column: _rows_of(names, column.text.tolist()))

    def is_record(cells: list[str]) -> bool | None:
        found = [*_rows_of(names, cells).values()]
        return None if is_stack else any(found.count(rows) == 1 for rows in found)

    with naming(path):
        table = open_table(path, Layout("", _GROUP, is_record=is_record, by_default=True), encoding)
        places = role_of_order("key_column", "place in the stack", key, lambda name: 0)
        roles = [
            places if is_stack else _role_of_key(table, key, names, rows_of),
            Role("group_column", "groups", group, None if score else _repeats, _GROUP),
            Role("subject_column", "subjects", subject, _repeats if paired else None, _SUBJECT),
            Role("score", "score", score),
            Role("covariate", "covariates", list(covariates)),
        ]
        keys, groups, subjects, scores, others, unused = found = assign(table, *roles)
        lines = table.in_order(keys) if is_stack else table.cells.index
        owners = _owners(None if is_stack else rows_of(keys[0]), lines, names)
        table.tell_unused([] if has_measures else unused)

        def of_graphs(column: Contents, is_numeric: bool = False) -> pd.Series:
            cells = column.text.loc[owners.index]
            if is_numeric:
                values = parse_numbers(blank_missing(cells), repr(column.name))
            else:  # `Control` and `control.` are one value, under the spelling that comes first.
                plain = cells.str.casefold().str.rstrip(".,;: ")
                values = cells.mask(cells == "").groupby(plain).transform("first").to_numpy()
            return pd.Series(values, owners.tolist(), name=column.name)

        named = zip(roles, ([c.name for c in columns] for columns in found), strict=False)
        notes = [f"{role.what} from {listed(headings)}" for role, headings in named if headings]
        notes += [f"rows without a graph: {n:,}"] if (n := len(lines) - len(owners)) else []
        return GroupsTable(
            of_graphs(groups[0]) if groups else None,
            of_graphs(subjects[0]) if subjects else None,
            of_graphs(scores[0], True) if scores else None,
            pd.DataFrame({c.name: of_graphs(c, c.is_numeric) for c in others}, owners.tolist()),
            "; ".join(notes),
        )


def _repeats(column: Contents) -> int:
    return 1 + (1 < len(column.names) < len(column.cells))


def _role_of_key(table: Table, asked: Any, names: Names, rows_of: Callable[..., Matches]) -> Role:
    def fits(column: Contents) -> float:
        """How many graphs a column names. Numbers may do so by chance, so any names come first."""
        sure = sum(len(rows) == 1 for rows in rows_of(column).values())
        return sure + bool(rows_of(column)) / 2 + len(names) * bool(sure and column.is_text)

    def doubt(key: Contents) -> str | None:
        others = (c for c in table.columns.values() if _GRAPH(c.name) >= _GRAPH(key.name))
        has_rival = any(c.is_unique and not (c.has_fractions or c.ticks) for c in others)
        counts = key.is_numeric and (key.is_index or (key.ticks and has_rival))
        return f"{key.name!r} fits them, but may only count the rows." if counts else None

    if not any(map(fits, table.columns.values())):
        raise DecurveError(f"No column names the graphs, which are {listed([*names])}. Add one.")
    return Role("key_column", "graphs", asked, fits, _GRAPH, doubt, lambda c: str(rows_of(c)))


def _parts(name: Hashable) -> tuple[str, ...]:
    """The words and numbers of a name. A spreadsheet drops the zeros in front of a number."""
    found = re.findall(r"[^\W\d_]+|\d+", str(name).casefold().removesuffix(".0"))
    return tuple(part.lstrip("0") or "0" for part in found)


def _rows_of(names: Names, cells: list[str]) -> Matches:
    """For each graph that some cells name, the positions of those that name it most fully."""
    rows: dict[tuple[str, ...], list[int]] = {}
    for row, cell in enumerate(cells):
        path = re.split(r"[/\\]", re.sub(r"(\.[A-Za-z]\w{0,6}){1,2}$", "", cell))
        for spelling in {_parts(cell), _parts(path[-1]), _parts(" ".join(path[-2:]))}:
            rows.setdefault(spelling, []).append(row)
    found = {}
    for name, parts in zip(names, map(_parts, names), strict=True):
        for size in range(len(parts), 0, -1):
            runs = (parts[at : at + size] for at in range(len(parts) - size + 1))
            if fitting := sorted({row for run in runs for row in rows.get(run, [])}):
                found[name] = fitting
                break
    return found


def _owners(found: Matches | None, lines: pd.Index, names: Names) -> pd.Series:
    """The graph of each line: by matches, of which neither may have two, or else in order."""
    if found is None and len(lines) != len(names):
        raise DecurveError(
            f"There are {len(lines)} rows for {len(names)} matrices. A stack has no names, so each "
            "matrix needs one row, in the stack's order."
        )
    owners = {} if found is not None else dict(zip(lines, names, strict=True))
    for name, (row, *others) in (found or {}).items():
        if others:
            raise DecurveError(f"Lines {lines[row]} and {lines[others[0]]} both fit {name!r}.")
        if (owner := owners.setdefault(lines[row], name)) != name:
            raise DecurveError(
                f"Line {lines[row]} fits both {owner!r} and {name!r}. Give each file its own row."
            )
    return pd.Series(owners, dtype=object).sort_index()
