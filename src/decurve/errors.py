"""The errors that a user can cause, and the wording that their messages share."""

import shlex
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from itertools import islice
from typing import Any

_NAMES_LISTED = 12
_NAMES_SEARCHED = 50_000
_EXTRAS = {
    "nn": ("torch", "torch_geometric", "lightning_fabric", "pydantic", "tomlkit"),
    "chem": ("rdkit",),
    "pretrained": ("transformers", "PIL"),
    "cluster": ("distributed",),
}
# Options by their keywords, and what they would make of the input.
Answer = tuple[dict[str, Any], str]

_SWITCHES = {
    ("directed", "True"): "--directed",
    ("directed", "False"): "--undirected",
    ("header", "True"): "--header",
    ("header", "False"): "--no-header",
    ("weight", "None"): "--unweighted",
}


class DecurveError(Exception):
    """Bad input or a request that cannot be met. The message names the cause."""


class Undefined(DecurveError):
    """The input is sound, but none of the requested pairs has a curvature."""


def unknown(what: str, name: object, valid: Iterable[object]) -> DecurveError:
    """The error for a mistyped name, with the nearest valid one."""
    known = {str(option).casefold(): option for option in islice(valid, _NAMES_SEARCHED)}
    message = f"Unknown {what} {name!r}."
    if nearest := get_close_matches(str(name).casefold(), known, n=1):
        message += f" Did you mean {known[nearest[0]]!r}?"
    elif 0 < len(known) <= _NAMES_LISTED:
        message += f" Choose from {', '.join(map(repr, known.values()))}."
    return DecurveError(message)


def require(extra: str, purpose: str) -> None:
    """Refuse `purpose` unless the packages of an optional extra are installed."""
    if missing := [module for module in _EXTRAS[extra] if find_spec(module) is None]:
        raise DecurveError(
            f"{purpose} needs the '{extra}' extra ({missing[0]} is not installed). "
            f"In a checkout of decurve, run: pip install '.[{extra}]'"
        )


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
