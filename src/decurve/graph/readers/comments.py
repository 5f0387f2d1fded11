"""Comments in an edge list: which lines they are, and what they state."""

import re
from collections.abc import Sequence
from itertools import count

from decurve.errors import DecurveError
from decurve.graph.columns import named_ends
from decurve.graph.numbers import is_number
from decurve.graph.readers.rows import SPACES, find_delimiter, first_lines, split, usual_width

_MARKED = r"[ \t]*(?:[#%]|// )"
_MARKED_LINE = re.compile(rf"\n{_MARKED}")
# A quoted cell is matched only to be passed over: a line inside it is no comment.
_QUOTED_OR_MARKED = re.compile(
    rf'"(?<![^\s,;|]")[^"]*+(?:""[^"]*+)*+"|^({_MARKED}.*)', re.MULTILINE
)
_TOP = re.compile(rf"(?:{_MARKED}.*\n|[ \t]*\n)*+")
_TAG = re.compile(r"[#%]\w")
_TAG_IN_LATER_CELL = re.compile(r'^[^#%\n].*[\t,;| ]"?#\w|^#\w[^\s,;|]*[\t,;| ]#\w', re.MULTILINE)
_TRAILING_REMARK = re.compile(r'[ \t]#[ \t][^"\n]*$', re.MULTILINE)
# After this many rows that start with a hashtag, the next is no surprise.
_MOST_SEARCHES = 20
_STATEMENTS = {
    re.compile(r"%\s*asym\b|[#%]+\s*directed\b(?!\s*[:=]\s*(false|no|0))", re.IGNORECASE): True,
    re.compile(r"%\s*(sym|bip)\b|[#%]+\s*undirected\b(?!\s*[:=])", re.IGNORECASE): False,
}


def separate(text: str, delimiter: str | None) -> tuple[str, str, list[str]]:
    """The text with its comment lines emptied, its delimiter, and the comments at its top.

    A line that starts with # or % is a comment, unless it is a row that starts with a hashtag.
    """
    top_end = _TOP.match(text + "\n").end()  # type: ignore[union-attr]
    lines = [line for line in first_lines(text[top_end:]) if not re.match(_MARKED, line)]
    tagged = [line for line in first_lines(text) if _TAG.match(line)]
    only_tags = len(lines) < 2 <= len(tagged) - len(lines)
    delimiter = delimiter or find_delimiter(lines + tagged if only_tags else lines)
    sample = [split(line, delimiter) for line in (tagged if only_tags else lines)]
    width = usual_width(sample)
    numeric = [is_number(cell) for cell in sample[-1]] if sample else []
    hashtags = only_tags or bool("#" in text[top_end:] and _TAG_IN_LATER_CELL.search(text))
    top: list[str] = []
    searches = count()

    def kept(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        cells = split(match[1], delimiter)
        row_like = _TAG.match(match[1].lstrip()) and _is_like(cells, width, numeric)
        if row_like and hashtags and not named_ends(cells)[0]:
            return match[0]
        if match.start() < top_end:
            top.append(match[1].strip())
        elif row_like and delimiter != SPACES and not is_number(cells[0][1:]):
            if next(searches) < _MOST_SEARCHES and recurs(cells[0][1:], text):
                line = text.count("\n", 0, match.start()) + 1
                raise DecurveError(
                    f"Line {line} may be a comment or an edge from {cells[0]!r}. Put a space "
                    f"after the {cells[0][0]} of a comment, or quotation marks around a name."
                )
            return match[0]
        return ""

    end = len(text) if _MARKED_LINE.search(text, max(top_end - 1, 0)) else top_end
    text = _QUOTED_OR_MARKED.sub(kept, text[:end]) + text[end:]
    if delimiter == SPACES and "#" in text:
        text = _TRAILING_REMARK.sub("", text)
    return text, delimiter, top


def stated_direction(comments: Sequence[str]) -> bool | None:
    """What SNAP's "# Directed graph" or KONECT's "% sym" says."""
    stated = {
        value for line in comments for words, value in _STATEMENTS.items() if words.match(line)
    }
    return stated.pop() if len(stated) == 1 else None


def is_bipartite(comments: Sequence[str]) -> bool:
    return any(re.match(r"%\s*bip\b", line) for line in comments)


def commented_header(comments: Sequence[str], delimiter: str, width: int) -> list[str] | None:
    """The column names in a comment such as "# FromNodeId  ToNodeId"."""
    for line in reversed(comments):
        for separator in (delimiter, SPACES, ","):
            cells = split(line.lstrip("#% "), separator)
            if (
                len(cells) == width
                and named_ends(cells)[0]
                and all(c.count(" ") < 3 for c in cells)
            ):
                return cells
    return None


def recurs(cell: str, text: str) -> bool:
    """Whether `cell` stands in `text` with a delimiter, a quote or a line end on each side."""
    name, other = re.escape(cell), r'[^\s,;|"]'
    return bool(cell and re.search(rf"{name}(?<!{other}{name})(?!{other})", text))


def _is_like(cells: Sequence[str], width: int, numeric: Sequence[bool]) -> bool:
    expected = zip(cells, numeric, strict=False)
    return len(cells) == width and all(is_number(cell) for cell, number in expected if number)
