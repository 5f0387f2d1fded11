"""Counts and lists as English phrases, for messages and reports."""

from collections.abc import Iterable


def plural(count: int, noun: str) -> str:
    """The noun with an "s", unless `count` is 1."""
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    Examples:
        >>> counted(1, "hop"), counted(1200, "graph")
        ('1 hop', '1,200 graphs')
    """
    return f"{count:,} {plural(count, noun)}"


def joined(parts: Iterable[object], last: str = "and") -> str:
    """One or more parts as a list in a sentence.

    Examples:
        >>> joined("abc"), joined("ab", "or"), joined("a")
        ('a, b and c', 'a or b', 'a')
    """
    *others, final = map(str, parts)
    return f"{', '.join(others)} {last} {final}" if others else final
