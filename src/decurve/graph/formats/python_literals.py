"""Python's spellings in an edge list, as NetworkX writes them: `(0, 1) (1, 1) {'weight': 2}`."""

import re
from ast import literal_eval
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd

from decurve.errors import DecurveError
from decurve.graph.convert import attribute_frame
from decurve.tables import Table
from decurve.tables.delimited import Row, first_lines

# The attributes of each edge, by the number of its line.
Dictionaries = dict[int, dict[Any, Any]]

_DICTIONARY = re.compile(r"""[ \t,;|]("?)(\{(?:'.*)?\})\1[ \t]*$""")
_TUPLE = re.compile(r'"[^"\n]*"|(?<![^\s,;|])(\((?:[^()"\n]|\([^()"\n]*\))*+\))(?![^\s,;|])')
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")


def take_dictionaries(text: str) -> tuple[str, Dictionaries]:
    """The text without the dictionary at the end of each line, and those dictionaries."""
    if not any(_DICTIONARY.search(line[:10_000]) for line in first_lines(text)[:10]):
        return text, {}
    lines, dictionaries = text.split("\n"), {}
    parse = cache(lambda source: dict(literal_eval(_NUMPY_SCALAR.sub(r"\1", source))))
    for place, line in enumerate(lines):
        if (found := _DICTIONARY.search(line)) and not line.startswith("# "):
            source = found[2].replace('""', '"') if found[1] else found[2]
            try:
                dictionaries[place + 1] = parse(source)
            except (ValueError, TypeError, SyntaxError, RecursionError):
                raise DecurveError(f"Line {place + 1}: the dictionary cannot be read.") from None
            lines[place] = line[: found.start()]
    return "\n".join(lines), dictionaries


def quote_tuples(text: str) -> str:
    """The text with quotation marks around each name such as `(0, 1)`, if rows start with two."""
    starts = (line[:1000] for line in first_lines(text) if line[0] == "(")
    if not any(len(_TUPLE.findall(start)) > 1 for start in starts):
        return text
    return _TUPLE.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], text)


def check_pairs(rows: Sequence[Row], dictionaries: Dictionaries) -> None:
    """Refuse lines that do not have two nodes, and perhaps a row number, before a dictionary."""
    edges = [row for row in rows if row.line in dictionaries]
    if edges and all(len(row.cells) == 1 for row in edges):
        raise DecurveError(
            "This is NetworkX's multiline adjacency list, which is not read. Save the graph with "
            "write_edgelist or write_graphml."
        )
    numbered = all(len(row.cells) == 3 and row.cells[0].isdigit() for row in edges)
    for line, cells, _ in () if numbered else edges:
        if len(cells) != 2:
            raise DecurveError(
                f"Line {line}: expected two nodes and a dictionary. If names have spaces in them, "
                "save the edges with another delimiter, such as a tab."
            )


def with_attributes(table: Table, dictionaries: Dictionaries) -> Table:
    """The two ends of each edge, and a column for each key of the dictionaries."""
    ends = table.cells.loc[:, table.cells.ne("").any()].iloc[:, -2:]
    attributes = attribute_frame([dictionaries.get(line, {}) for line in ends.index])
    ends = ends.set_axis(["first node", "second node"][: ends.shape[1]], axis=1)
    others = pd.DataFrame(attributes, range(len(ends))).set_axis(ends.index)
    return replace(table, cells=pd.concat([ends, others], axis=1), has_header=True)
