"""Building the network that the `[model]` table of a config describes."""

from collections.abc import Mapping
from functools import reduce
from inspect import signature
from operator import add
from typing import Any

from torch import nn

from decurve.errors import DecurveError
from decurve.nn import GPNN, Adjacency, adjacency, preset
from decurve.train.config.schema import ModelSection
from decurve.train.config.user_code import BARE_LAYER, PARTS, Builder, imported, is_user_code


def build_network(
    section: ModelSection, shape: Mapping[str, Any], build: Builder | None = None
) -> nn.Module:
    """A preset, the bare layer or the user's own model, sized for data of this shape.

    `build` is the function that the section names, where the caller has it at hand.
    """
    name, settings = section.name or "", section.given("name", "options", "parameters")
    settings |= {part: imported(settings[part]) for part in PARTS if part in settings}
    if "adjacency" in settings:
        settings["adjacency"] = _with_own_functions(settings["adjacency"])
    settings |= section.options or {}
    if build is not None or is_user_code(name):
        return _own_network(name, build or imported(name), shape, settings)
    if name != BARE_LAYER:
        return preset(name, **{**shape, **settings})
    if not {"adjacency", "connectivity"} <= settings.keys():
        raise DecurveError(f"The model {name!r} needs model.adjacency and model.connectivity.")
    return GPNN(**{**shape, **settings})


def _own_network(
    name: str, build: Builder, shape: Mapping[str, Any], settings: Mapping[str, Any]
) -> nn.Module:
    """The function gets as much of the shape as it takes, and every setting that the user gave."""
    if not callable(build) or isinstance(build, nn.Module):
        raise DecurveError(f"{name} must be a function or class that builds a torch module.")
    parameters = signature(build).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    keywords = {k: v for k, v in shape.items() if takes_all or k in parameters} | dict(settings)
    try:
        signature(build).bind(**keywords)
    except TypeError as error:
        raise DecurveError(
            f"Cannot call {name}: {error}. These data give it {', '.join(shape)}"
            + (f", and [model] gives it {', '.join(settings)}." if settings else ".")
        ) from None
    if not isinstance(network := build(**keywords), nn.Module):
        raise DecurveError(f"{name} must return a torch module, not a {type(network).__name__}.")
    return network


def _with_own_functions(names: str | list[str]) -> Any:
    """Adjacency names as they are, or as functions if any of them is the user's own."""
    listed = [names] if isinstance(names, str) else names
    turns = [turn.split("+") for text in listed for turn in text.split(",")]
    if not any(is_user_code(term) for turn in turns for term in turn):
        return names
    return [reduce(add, map(_adjacency_function, turn)) for turn in turns]


def _adjacency_function(term: str) -> Adjacency:
    if not is_user_code(term):
        return adjacency.parse(term)
    found = imported(term)
    function = found if isinstance(found, Adjacency) or not callable(found) else found()
    if not isinstance(function, Adjacency):
        raise DecurveError(f"{term} must be an nn.Adjacency, or make one without arguments.")
    return function
