"""The options that say how much of a trace to measure, which `measure` and `inspect` share."""

import re
from typing import Annotated, Any

from typer import Option

from decurve.errors import DecurveError

_RANGE = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")
_LONGEST_RANGE = 10_000

Kind = Annotated[
    str | None,
    Option(help="The kind of curvature. [default: ollivier for causal layers, and else curc]"),
]
Symmetrize = Annotated[bool | None, Option(help="Measure the CURC of ω + ωᵀ.", show_default=False)]
Sample = Annotated[
    str | None,
    Option(
        metavar="N|none",
        help="The pairs to solve in each dense head of over 64 nodes. [default: 256]",
    ),
]
Sinks = Annotated[
    str | None,
    Option(
        metavar="auto|none|LIST",
        help="The nodes that the second view leaves out, by position or label. [default: auto]",
    ),
]
ScaleByValues = Annotated[
    bool | None,
    Option(help="Scale each weight by the norm of its sender's value vector.", show_default=False),
]
Layers = Annotated[
    str | None, Option(metavar="LIST", help="Only these layers, by depth or name, such as 0,4-7.")
]
Heads = Annotated[str | None, Option(metavar="LIST", help="Only these heads, such as 0,4-7.")]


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
