"""The gate: a reader declares the roles that it needs, and each column gets at most one."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from decurve.errors import DecurveError
from decurve.tables.contents import Contents
from decurve.tables.names import Column, find_column, listed
from decurve.tables.opening import tell
from decurve.tables.questions import Answer, question
from decurve.tables.table import Table

NO_COLUMN = "none"
_COLUMNS_OFFERED = 6


@dataclass(frozen=True)
class Role:
    """One use that a reader has for columns. With only its first three fields, it must be named.

    Attributes:
        option: The keyword by which a user names the column.
        what: The role in a message, as in "Is 'day' the column of times?".
        asked: The column or columns that the user named. "none" says that there is no such column.
        fits: How well a column's cells fit the role, where 0 is not at all.
        heading: How plainly a heading names the role. It chooses among those that fit best.
        doubt: A reason to ask about the column that is chosen, or None.
        outcome: What a column would give. Columns that give the same are no tie.
        otherwise: The answer for a table without such a column. Without one, the role is needed.
        choose: Stands in for the last five, where columns fit only together, as an edge's ends do.
    """

    option: str
    what: str
    asked: Column | Sequence[Column] | None
    fits: Callable[[Contents], float] | None = None
    heading: Callable[[Hashable], float] = lambda name: 0
    doubt: Callable[[Contents], str | None] = lambda column: None
    outcome: Callable[[Contents], Hashable] = lambda column: column.name
    otherwise: Answer | None = None
    choose: Callable[[list[Contents]], list[Contents]] | None = None


def assign(table: Table, *roles: Role) -> list[list[Contents]]:
    """The columns of each role, and last those that are left over.

    The columns that the user named are taken first. Then each other role chooses, in order, among
    those that are still free.
    """
    owners: dict[Hashable, Role] = {}
    found: list[list[Contents]] = [[] for _ in roles]
    for place, role in sorted(enumerate(roles), key=lambda each: each[1].asked is None):
        if role.asked is not None:
            found[place] = _as_asked(table, role)
        elif role.choose or role.fits:
            free = [column for name, column in table.columns.items() if name not in owners]
            found[place] = role.choose(free) if role.choose else _best_fit(table, role, free)
        for column in found[place]:
            if (owner := owners.setdefault(column.name, role)) is not role:
                raise DecurveError(
                    f"{column.name!r} cannot be both the {owner.what} and the {role.what}."
                )
    return [*found, [column for name, column in table.columns.items() if name not in owners]]


def tell_unused(table: Table, unused: list[Contents]) -> None:
    """Name the rows above a table that were skipped, and the columns that got no role."""
    if table.titles:
        tell(f"Skipped as a title: {listed([title[:40] for title in table.titles])}.")
    if unused:
        tell(f"Columns not used: {', '.join(repr(column.name) for column in unused)}.")


def _as_asked(table: Table, role: Role) -> list[Contents]:
    if role.asked == NO_COLUMN and role.otherwise and NO_COLUMN not in table.columns:
        return []
    asked = role.asked if isinstance(role.asked, list | tuple) else [role.asked]
    names = (find_column(list(table.columns), each, role.what) for each in asked)
    return [table.columns[name] for name in dict.fromkeys(names)]


def _best_fit(table: Table, role: Role, free: list[Contents]) -> list[Contents]:
    assert role.fits is not None
    ranks = {
        column: (fit, role.heading(column.name)) for column in free if (fit := role.fits(column))
    }
    fitting = sorted(ranks, key=ranks.__getitem__, reverse=True)
    best = [column for column in fitting if ranks[column] == ranks[fitting[0]]]
    is_tie = len(best) > 1 and len(set(map(role.outcome, best))) > 1
    doubt = role.doubt(best[0]) if best and not is_tie else None
    if not is_tie and doubt is None and (best or role.otherwise):
        return best[:1]
    if not (names := [column.name for column in fitting or free]):
        raise DecurveError(f"There is no {role.what}.")
    answers = [({role.option: table.option_for(name)}, "") for name in names[:_COLUMNS_OFFERED]]
    asking = f"Is {listed(names, ' or ')} the {role.what}? {doubt or ''}".strip()
    raise question(
        asking if fitting else f"None of {listed(names)} is plainly the {role.what}.",
        *answers,
        *filter(None, [role.otherwise]),
        call=table.call,
    )
