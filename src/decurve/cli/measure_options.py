"""The options that say how much of a trace to measure, which `measure` and `inspect` share."""

import re
from typing import Annotated, Any

from decurve.cli.headings import Heading
from decurve.errors import DecurveError

_RANGE = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")
_LONGEST_RANGE = 10_000

Kind = Annotated[
    str | None,
    Heading.CURVATURE.option(
        metavar="NAME",
        help="A kind that `decurve curvature` takes, or ollivier.  [default: ollivier for "
        "causal layers, and curc for the others]",
    ),
]
Symmetrize = Annotated[
    bool | None,
    Heading.CURVATURE.option(
        help="Ignore directions, by adding the transpose to each head's weights.",
        show_default=False,
    ),
]
Sample = Annotated[
    str | None,
    Heading.SELECTION.option(
        metavar="N|none",
        help="How many random pairs to solve in each dense head of over 64 nodes. With "
        "none, all are solved.  [default: 256]",
    ),
]
Sinks = Annotated[
    str | None,
    Heading.SELECTION.option(
        metavar="auto|none|LIST",
        help="The attention sinks, which are nodes that draw much of the attention, by "
        "position or label. Each head is also measured without them.  [default: auto]",
    ),
]
ScaleByValues = Annotated[
    bool | None,
    Heading.CURVATURE.option(
        help="Scale each weight by the norm of its sender's value vector.", show_default=False
    ),
]
Layers = Annotated[
    str | None,
    Heading.SELECTION.option(
        metavar="LIST", help="Only these layers, by depth or name, such as 0,4-7."
    ),
]
Heads = Annotated[
    str | None, Heading.SELECTION.option(metavar="LIST", help="Only these heads, such as 0,4-7.")
]


def given_options(**options: Any) -> dict[str, Any]:
    """The options that the user gave, as `decurve.trace.measure` takes them."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"layers", "heads", "steps", "sinks"}:
        if name != "sinks" or given[name] not in ("auto", "none"):
            given[name] = [entry for word in given[name].split(",") for entry in _entries(word)]
    if given.get("sample", "").isdecimal():
        given["sample"] = int(given["sample"])
    return given


def _entries(word: str) -> list[str] | range:
    """A number or a range of numbers, with both its ends. Anything else is a name."""
    if (numbers := _RANGE.fullmatch(word.strip())) is None:
        return [word.strip()]
    span = range(int(numbers[1]), int(numbers[2] or numbers[1]) + 1)
    if not 0 < len(span) <= _LONGEST_RANGE:
        raise DecurveError(
            f"The range {word} must rise, and hold at most {_LONGEST_RANGE:,} numbers."
        )
    return span
