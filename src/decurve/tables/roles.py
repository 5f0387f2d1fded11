"""Which column is which: a reader declares the roles that it needs, and `assign` fills them.

Each column gets at most one role. Where the choice is not clear, the user is asked.
"""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from decurve.errors import Answer, DecurveError, question
from decurve.tables.contents import Contents
from decurve.tables.names import find_column, is_unnamed, listed
from decurve.tables.numbers import parse_numbers
from decurve.tables.opening import tell

NO_COLUMN = "none"
_COLUMNS_OFFERED = 6


@dataclass(frozen=True)
class Table:
    """Cells under distinct names. Those of a file are text, and are indexed by line number."""

    cells: pd.DataFrame
    call: str = ""  # the function in Python that takes the answers to questions
    has_header: bool = True
    delimiter: str | None = None  # None for a DataFrame
    header_line: int = 0
    titles: tuple[str, ...] = ()  # the rows above the header
    unit: str = "Line"  # what the index counts

    @cached_property
    def columns(self) -> dict[Hashable, Contents]:
        return {name: Contents(cells, self.has_header) for name, cells in self.cells.items()}

    def locate(self, row: int) -> str:
        return f"{self.unit} {self.cells.index[row]}"

    def in_order(self, order: list[Contents]) -> pd.Index:
        """The lines, sorted by the column that gives their order if there is one."""
        keys = parse_numbers(order[0].text, "number") if order else self.cells.index
        return self.cells.index[keys.argsort(kind="stable")]

    def option_for(self, name: Hashable) -> Any:
        """How a user refers to a column: by its name, or by its number if it has no name."""
        number = re.fullmatch(r"column (\d+)", str(name))
        return int(number[1]) if number and number[1] not in self.cells else name

    def tell_unused(self, unused: list[Contents]) -> None:
        if self.titles:
            tell(f"Skipped as a title: {listed([title[:40] for title in self.titles])}.")
        if unused:
            tell(f"Columns not used: {', '.join(repr(column.name) for column in unused)}.")


@dataclass(frozen=True)
class Role:
    """One use that a reader has for columns. Without `fits` or `choose`, they must be named."""

    option: str  # the keyword by which a user names the column
    what: str  # as in "Does 'day' give the times?"
    asked: Any  # the column or the list that was named, NO_COLUMN, or None
    fits: Callable[[Contents], float] | None = None  # how well cells fit; 0 is not at all
    heading: Callable[[Hashable], float] = lambda name: 0  # chooses among those that fit best
    doubt: Callable[[Contents], str | None] = lambda column: None  # why to ask even so
    outcome: Callable[[Contents], Hashable] = lambda column: column.name  # equal ones are no tie
    otherwise: Answer | None = None  # the answer for no such column; None if one is needed
    # In place of `fits`, for columns that fit only together, as the ends of an edge do.
    choose: Callable[[list[Contents]], list[Contents]] | None = None


def assign(table: Table, *roles: Role) -> list[list[Contents]]:
    """The columns of each role, and last those that are left over.

    Those that the user named are taken first. Then each role in turn chooses among the rest.
    """
    owners: dict[Hashable, Role] = {}
    found: list[list[Contents]] = [[] for _ in roles]
    for place, role in sorted(enumerate(roles), key=lambda each: each[1].asked is None):
        if role.asked is None:
            free = [column for name, column in table.columns.items() if name not in owners]
            found[place] = role.choose(free) if role.choose else _best_fit(table, role, free)
        elif role.asked != NO_COLUMN or NO_COLUMN in table.columns or not role.otherwise:
            asked = role.asked if isinstance(role.asked, list | tuple) else [role.asked]
            noun = role.what if role.what == role.option else "column"
            names = (find_column(list(table.columns), each, noun) for each in asked)
            found[place] = [table.columns[name] for name in dict.fromkeys(names)]
        for name in (column.name for column in found[place]):
            if (owner := owners.setdefault(name, role)) is not role:
                raise DecurveError(f"{name!r} cannot give both {owner.what} and {role.what}.")
    return [*found, [column for name, column in table.columns.items() if name not in owners]]


def role_of_order(option: str, what: str, asked: Any, heading: Callable[[Hashable], float]) -> Role:
    """Numbers that tick evenly, or whole ones with a `heading`. To move rows they need both."""

    def fits(column: Contents) -> bool:
        return bool(column.ticks or (heading(column.name) and column.is_whole)) and column.is_unique

    def doubt(column: Contents) -> str | None:
        is_headed = heading("index" if column.is_index or is_unnamed(column.name) else column.name)
        is_plain = column.is_text or column.rises or (column.ticks and is_headed)
        return None if is_plain else "It has another order than the rows."

    def outcome(column: Contents) -> Hashable:
        return column.name if column.is_text else column.numbers.argsort().tobytes()

    as_they_stand = {option: NO_COLUMN}, "to take the rows as they stand"
    return Role(option, what, asked, fits, heading, doubt, outcome, as_they_stand)


def _best_fit(table: Table, role: Role, free: list[Contents]) -> list[Contents]:
    if role.fits is None:
        return []
    # The row numbers that pandas and R add lose every tie.
    ranks = {c: (fit, role.heading(c.name), not c.is_index) for c in free if (fit := role.fits(c))}
    fitting = sorted(ranks, key=ranks.__getitem__, reverse=True)
    best = [column for column in fitting if ranks[column] == ranks[fitting[0]]]
    is_tie = len(best) > 1 and len(set(map(role.outcome, best))) > 1
    doubt = role.doubt(best[0]) if best and not is_tie else None
    if not is_tie and doubt is None and (best or role.otherwise):
        return best[:1]
    if not (names := [column.name for column in fitting or free]):
        raise DecurveError(f"No column is left for the {role.what}.")
    asking = f"Does {listed(names, ' or ')} give the {role.what}? {doubt or ''}".strip()
    asking = asking if fitting else f"None of {listed(names)} plainly gives the {role.what}."
    answers = [({role.option: table.option_for(name)}, "") for name in names[:_COLUMNS_OFFERED]]
    raise question(asking, *answers, *filter(None, [role.otherwise]), call=table.call)
