"""Comments in an edge list: which lines they are, and what they state."""

import re
from collections.abc import Sequence
from itertools import count

from decurve.errors import DecurveError
from decurve.graph.tabular.vocabulary import names_ends
from decurve.tables.delimited import (
    SPACES,
    end_of_top,
    find_delimiter,
    first_lines,
    remove_comments,
    split_line,
    usual_width,
)
from decurve.tables.names import occurs_as_cell, paired_names
from decurve.tables.numbers import is_number

_TAG = re.compile(r"[#%]\w")
_TAG_IN_LATER_CELL = re.compile(r'^[^#%\n].*[\t,;| ]"?#\w|^#\w[^\s,;|]*[\t,;| ]#\w', re.MULTILINE)
_TRAILING_REMARK = re.compile(r'[ \t]#[ \t][^"\n]*$', re.MULTILINE)
# After this many rows that start with a hashtag, the next is no surprise.
_MOST_SEARCHES = 20
_STATEMENTS = {
    re.compile(r"[#%]+\s*directed\b(?!\s*[:=]\s*(false|no|0))", re.IGNORECASE): True,
    re.compile(r"[#%]+\s*undirected\b(?!\s*[:=])", re.IGNORECASE): False,
}


def separate(text: str, delimiter: str | None) -> tuple[str, str, list[str]]:
    """The text with its comment lines emptied, its delimiter, and the comments at its top.

    A line that starts with # or % is a comment, unless it is a row that starts with a hashtag.
    """
    top_end, lines = end_of_top(text)
    tagged = [line for line in first_lines(text) if _TAG.match(line)]
    only_tags = len(lines) < 2 <= len(tagged) - len(lines)
    # A line of one word, such as a node without neighbours, says nothing of the delimiter.
    cut = [line for line in lines + tagged * only_tags if re.search(r"[\s,;|]", line.strip())]
    delimiter = delimiter or find_delimiter(cut, names_ends)
    sample = [split_line(line, delimiter) for line in (tagged if only_tags else lines)]
    width = usual_width(sample)
    numeric = [place for place, cell in enumerate(sample[-1] if sample else []) if is_number(cell)]
    hashtags = only_tags or bool(text.find("#", top_end) >= 0 and _TAG_IN_LATER_CELL.search(text))
    searches = count()

    def is_row(line: str, start: int) -> bool:
        if not _TAG.match(line):
            return False
        in_table = start >= top_end and delimiter != SPACES
        cells = split_line(line, delimiter)
        fits = len(cells) == width and all(is_number(cells[i]) for i in numeric if 0 < i < width)
        is_header = start < top_end and not only_tags and paired_names([cells[0][1:], *cells[1:]])
        if not fits or width < 2 or names_ends(cells) or is_header:
            return False
        name, around = (cells[0][1:], text) if in_table else (cells[1], text[start + len(line) :])
        is_unclear = delimiter != SPACES and not hashtags and next(searches) < _MOST_SEARCHES
        if is_unclear and occurs_as_cell(name, around):
            number = text.count("\n", 0, start) + 1
            raise DecurveError(
                f"Line {number} may be a comment or an edge from {cells[0]!r}. Put a space "
                f"after the {line[0]} of a comment, or quotation marks around a name."
            )
        return hashtags or in_table

    text, top = remove_comments(text, is_row)
    if delimiter == SPACES and "#" in text:
        text = _TRAILING_REMARK.sub("", text)
    return text, delimiter, top


def stated_direction(comments: Sequence[str]) -> bool | None:
    """What SNAP's "# Directed graph" says."""
    stated = {value for words, value in _STATEMENTS.items() if any(map(words.match, comments))}
    return stated.pop() if len(stated) == 1 else None


def commented_header(comments: Sequence[str], delimiter: str, width: int) -> list[str] | None:
    """The column names in a comment such as "# FromNodeId  ToNodeId" or "#node1,node2"."""
    for place, line in enumerate(reversed(comments)):
        for separator in (delimiter, SPACES, ","):
            cells = split_line(line.lstrip("#% "), separator)
            # The last comment needs no known names if it is cut as the rows are, and is no prose.
            as_rows = not place and separator == delimiter != SPACES and ", " not in line
            named = names_ends(cells) or paired_names(cells) or as_rows
            if named and len(cells) == width and all(cell.count(" ") < 3 for cell in cells):
                return cells
    return None
