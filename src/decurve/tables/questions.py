"""The error for input that can be read in several ways. It offers the options that settle it."""

import shlex
from typing import Any

from decurve.errors import DecurveError

# Options by their keywords, and what they would make of the input.
Answer = tuple[dict[str, Any], str]

_SWITCHES = {
    ("directed", "True"): "--directed",
    ("directed", "False"): "--undirected",
    ("header", "True"): "--header",
    ("header", "False"): "--no-header",
    ("weight", "None"): "--unweighted",
}


def question(doubt: str, *answers: Answer, call: str = "") -> DecurveError:
    """The error that states a doubt, and spells each answer as options and for `call` too."""
    flags = (" ".join([*map(_as_flags, o, o.values()), then]).strip() for o, then in answers)
    keywords = (", ".join(f"{k}={v!r}" for k, v in options.items()) for options, _ in answers)
    in_python = f" In Python, give {call} {' or '.join(keywords)}." * bool(call)
    return DecurveError(f"{doubt} Pass {', or '.join(flags)}.{in_python}")


def _as_flags(name: str, value: Any) -> str:
    flag = "--target" if name == "targets" else f"--{name.replace('_', '-')}"
    values = value if isinstance(value, list) else [value]
    spelled = " ".join(f"{flag} {shlex.quote(str(each))}" for each in values)
    return _SWITCHES.get((name, repr(value)), spelled)
