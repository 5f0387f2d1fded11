"""The user's own models and parts, which a config names as `module:function`.

Importing a module runs it. A run's folder may come from anyone, so code that only a run names is
never imported: the user has to name it again.
"""

import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from torch import nn

from decurve.adjacency_names import DEFAULT_NUMBERS
from decurve.errors import DecurveError, unknown

Builder = Callable[..., nn.Module]
"""A function or class that makes a network from the keywords of `Dataset.shape`."""

BARE_LAYER = "gpnn"
"""The name of the model that is `nn.GPNN` with no preset behind it."""

PARTS = (
    *("connectivity", "message", "update", "relation", "pair_update", "prepare"),
    *("node_encoder", "pair_encoder", "head"),
)
_KEYS_OF_CODE = [f"model.{name}" for name in ("name", "adjacency", *PARTS)]
_REFERENCE = re.compile(r"(\w+(?:\.\w+)*):([^\W\d]\w*)")


class _Stored(str):
    """A value that was read from a run's folder, and not given by the user."""

    __slots__ = ()


def is_user_code(name: str) -> bool:
    """Whether the name of a model, a part or an adjacency function refers to the user's code."""
    module, colon, rest = name.strip().partition(":")
    return bool(colon) and module.lower() not in DEFAULT_NUMBERS and not rest[:1].isdigit()


def name_of(model: Builder | str | None) -> str | None:
    """What a config calls a model that was given as a function, a class or a name."""
    if model is None or isinstance(model, str):
        return model
    if isinstance(model, nn.Module) or not callable(model):
        raise DecurveError(
            "model= takes a function or class that builds the network, since every fold and seed "
            "needs a fresh one. Write model=lambda **shape: MyNetwork(...)."
        )
    function = getattr(model, "func", model)  # of a partial
    return f"{function.__module__}:{getattr(function, '__qualname__', type(function).__name__)}"


def as_stored(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Mark the values that could name code as coming from a run's folder."""

    def marked(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(marked, value))
        return _Stored(value) if isinstance(value, str) else value

    return {key: marked(v) if key in _KEYS_OF_CODE else v for key, v in settings.items()}


def references(settings: Mapping[str, Any], kind: type[str] = str) -> Iterator[tuple[str, str]]:
    """Each key that names the user's code in a value of this kind, with the name."""
    for key in _KEYS_OF_CODE:
        values = settings.get(key)
        for value in values if isinstance(values, list) else [values]:
            terms = re.split("[+,]", value) if isinstance(value, kind) else ()
            yield from ((key, term.strip()) for term in terms if is_user_code(term))


def require_named(settings: Mapping[str, Any], imports: Collection[str]) -> None:
    """Refuse code that a run names, unless it or its module is among `imports`."""
    named = {imports} if isinstance(imports, str) else set(imports)
    for key, name in references(settings, _Stored):
        module = name.partition(":")[0]
        if not named & {name, module}:
            advice = f"--import {module} (in Python, imports=[{module!r}])"
            if key == "model.name":
                advice = f"--model {name} (in Python, model=)"
            raise DecurveError(
                f"The run's {key} is {name}, and decurve never imports code that only a run "
                f"names. If you trust that code, name it again with {advice}."
            )


def imported(name: str) -> Any:
    """The object called `module:function`. The module is installed, or in the current folder."""
    if not (match := _REFERENCE.fullmatch(name.strip())) or match[1].endswith(".py"):
        raise DecurveError(f"Cannot import {name!r}. Write it as module:function, without .py.")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # It stays, since worker processes must find the module too.
    invalidate_caches()
    try:
        module = import_module(match[1])
    except ModuleNotFoundError as error:
        raise DecurveError(
            f"Cannot import {name}: there is no module {error.name!r} among the installed "
            "packages or in the current folder."
        ) from error
    if not hasattr(module, match[2]):
        raise unknown(f"name in {match[1]}", match[2], (n for n in dir(module) if n[0] != "_"))
    return getattr(module, match[2])
