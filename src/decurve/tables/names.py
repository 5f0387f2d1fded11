"""The names of columns, and how a user's choice of a column is looked up."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from itertools import pairwise
from unicodedata import normalize

from decurve.errors import unknown
from decurve.tables.writing import unescape_formula

# A column as a user gives it: by its name, or by its number from 1.
Column = str | int

TIME_WORDS = frozenset(["date", "datetime", "time", "timestamp", "ts", "year", "month", "day"])
_FLOAT = re.compile(r"-?(0|[1-9]\d{0,20})([.,]\d+|([.,]\d+)?[eE][-+]\d\d?)")
_TWIN_ENDINGS = {"1 2", "0 1", "a b", "x y", "i j", "u v", "one two"}


def words(name: Hashable) -> list[str]:
    """The words of a name in lower case: `FromNodeId` and `from_node_id` give from, node, id."""
    # A repeated name has its column's number after it, which adds nothing to its meaning.
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])| \(column \d+\)$", " ", str(name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def heading_test(plainest: str, others: str) -> Callable[[Hashable], int]:
    """A test of headings: 2 for the `plainest` word alone, 1 for any of the words, and else 0."""
    known = {plainest, *others.split()}
    return lambda name: (words(name) == [plainest]) + (not known.isdisjoint(words(name)))


def unnamed(position: int) -> str:
    """The name that stands in for a missing one: `column 1` for the column at position 0."""
    return f"column {position + 1}"


def is_unnamed(name: Hashable) -> bool:
    """Whether the name only numbers its column, as pandas', R's, MATLAB's and ours do."""
    return re.fullmatch(r"(?i)(column[ _]?|_?c|col|var|v|x)?\d+", str(name)) is not None


def is_index_name(name: Hashable) -> bool:
    """Whether pandas or R gives this name to row numbers."""
    return re.fullmatch(r"Unnamed: [\d.]+|index|level_0|X(\.\d)?|\.\.\.1", str(name)) is not None


def paired_names(names: Sequence[Hashable]) -> list[Hashable]:
    """The first two neighbours that are named like `gene1` and `gene2`, or like `u` and `v`."""
    for pair in pairwise(names):
        (*stem, first), (*other, second) = (words(name) or [""] for name in pair)
        if stem == other and f"{first} {second}" in _TWIN_ENDINGS:
            return list(pair)
        if stem == other != [] and f"{second} {first}" in _TWIN_ENDINGS:
            return list(pair[::-1])
    return []


def is_numbering(labels: Sequence[Hashable]) -> bool:
    """Whether labels only count, as 0, 1, 2 or V1, V2, V3 do."""
    counts = [re.sub(r"^(V|X|x|Var|Column ?)", "", str(label)) for label in labels]
    return any(counts == [str(start + n) for n in range(len(counts))] for start in (0, 1))


def is_total(label: Hashable) -> bool:
    """Whether spreadsheets or pandas give this label to a row that sums up the others."""
    return bool(re.fullmatch(r"(?i)all|sum|mean|average|(grand |row |column )?totals?", str(label)))


def find_column(names: Sequence[Hashable], asked: Column, role: str) -> Hashable:
    """The column that has this name, in any case, or this number. An error calls it the `role`."""
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {str(name).casefold(): name for name in names}
    if (found := asked if asked in names else known.get(str(asked).casefold())) is None:
        raise unknown(role, asked, names)
    return found


def distinct_names(header: Sequence[str]) -> list[str]:
    """A different name for each column. An empty or repeated name gets the column's number."""
    distinct: dict[str, None] = {}
    for place, cell in enumerate(header):
        name = tidy(cell) or unnamed(place)
        while name in distinct:
            name = f"{name} ({unnamed(place)})"
        distinct[name] = None
    return list(distinct)


def tidy(cell: str) -> str:
    """A cell without spaces around it, with composed accents, and without a formula's guard."""
    return unescape_formula(normalize("NFC", cell.strip()))


def node_names(cells: Iterable[str]) -> list[str]:
    """Tidy names. `1.0` and `1e+05` become `1` and `100000`, unless some name is a fraction."""
    names = list(map(tidy, cells))
    floats = {name: Decimal(name.replace(",", ".")) for name in filter(_FLOAT.fullmatch, names)}
    if not floats or any(value != int(value) for value in floats.values()):
        return names
    return [str(int(floats[name])) if name in floats else name for name in names]


def occurs_as_cell(cell: str, text: str, spaced: bool = True) -> bool:
    """Whether `cell` stands in `text` as a cell. A space ends one only if the text is `spaced`."""
    name, other = re.escape(cell), r'[^\s,;|"]'
    longer = "" if spaced else rf"(?<!{other} {name})(?! +{other})"
    return bool(cell and re.search(rf"{name}(?<!{other}{name})(?!{other}){longer}", text))


def listed(names: Sequence[Hashable], joint: str = ", ") -> str:
    """The first few names, quoted, for a message."""
    return joint.join(map(repr, names[:8])) + f"{joint}..." * (len(names) > 8)
