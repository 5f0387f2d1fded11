"""Lines that start with #, % or //, which are comments unless the caller takes them for rows."""

import re
from collections.abc import Callable

from decurve.tables.rows import first_lines

# The last branch is the rule under the header of a table in Markdown or from a database.
_MARK = r"[ \t]*(?:[#%]|// |[|+: ]*+---[-|+: \t]*+(?![^\n]))"
_MARKED_LINE = re.compile(rf"\n{_MARK}")
# A quoted cell is matched only to be passed over, since a line inside it is no comment.
_QUOTED_OR_MARKED = re.compile(rf'"(?<![^\s,;|]")[^"]*+(?:""[^"]*+)*+"|^({_MARK}.*)', re.MULTILINE)
_TOP = re.compile(rf"(?:{_MARK}.*\n|[ \t]*\n)*+")


def end_of_top(text: str) -> tuple[int, list[str]]:
    """The offset of the first line that is neither marked nor empty, and the first such lines."""
    end = _TOP.match(text + "\n").end()  # type: ignore[union-attr]
    return end, [line for line in first_lines(text[end:]) if not re.match(_MARK, line)]


def remove_comments(text: str, is_row: Callable[[str, int], bool]) -> tuple[str, list[str]]:
    """The text with its comment lines emptied, and the comments that stood at its top.

    `is_row` is asked about each marked line and its offset in the text.
    """
    top_end, top = end_of_top(text)[0], []

    def kept(match: re.Match[str]) -> str:
        if match[1] is None or is_row(match[1].lstrip(), match.start()):
            return match[0]
        if match.start() < top_end:
            top.append(match[1].strip())
        return ""

    end = len(text) if _MARKED_LINE.search(text, max(top_end - 1, 0)) else top_end
    return _QUOTED_OR_MARKED.sub(kept, text[:end]) + text[end:], top
