"""Laying recipes, TOML files and flags over each other, to make one checked `Config`."""

import os
import tomllib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from decurve.errors import DecurveError, unknown
from decurve.files import StrPath
from decurve.nn import PRESETS, keywords
from decurve.train.config.schema import Config, ModelSection
from decurve.train.config.user_code import BARE_LAYER, as_stored, is_user_code, require_named

FlatConfig = dict[str, Any]
"""Values by dotted key, such as {"train.lr": 0.001}."""

Checked = TypeVar("Checked", bound=BaseModel)

_RECIPES = Path(__file__).parents[1] / "recipes"


def recipes() -> dict[str, Path]:
    """The configs that ship with the package.

    Returns:
        Each recipe's file, by its name.

    Examples:
        >>> recipes()["zinc"].name
        'zinc.toml'
    """
    return {path.stem: path for path in sorted(_RECIPES.glob("*.toml"))}


def configure(
    source: Config | Mapping[str, Any] | StrPath | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    imports: Collection[str] = (),
) -> Config:
    """Read and check the settings of a run, without starting it.

    Args:
        source: A recipe's name, a TOML file, or a mapping with nested or dotted keys.
        overrides: Keys that override those of the source.
        imports: The modules that a run's own `config.toml` may name as its model or parts.

    Returns:
        The settings. Those that depend on the data stay unset until `fit` has read them.

    Examples:
        >>> configure("zinc", {"train.epochs": 100}).train.epochs
        100
    """
    settings = overlay(flat_settings(source), flat_settings(overrides))
    require_named(settings, imports)
    if "sweep" in settings:
        raise DecurveError("This config has a [sweep] table: run it with `decurve sweep`.")
    return check(Config, nest(settings))


def with_defaults(config: Config, defaults: FlatConfig, imports: Collection[str] = ()) -> Config:
    """The config with these values for the keys that nobody has set."""
    return configure(defaults, flat_settings(config), imports=imports)


def with_preset_sizes(config: Config) -> Config:
    """The config with its preset's own sizes written out, so that it stands by itself."""
    if (name := config.model.name or "") not in PRESETS:
        return config
    accepted, defaults = ModelSection.model_fields.keys() & keywords(name), PRESETS[name].defaults
    plain = {k: defaults[k] for k in accepted if isinstance(defaults.get(k), int | float | str)}
    return config.model_copy(update={"model": ModelSection(**plain | config.model.given())})


def flat_settings(source: Config | Mapping[str, Any] | StrPath | None) -> FlatConfig:
    """The keys that a source sets, with those of whatever it extends."""
    if isinstance(source, Config):
        return flatten(source.model_dump(mode="json", exclude_unset=True))
    if source is None or isinstance(source, Mapping):
        return _interpreted(source or {}, Path(), ())
    return _read(source, Path(), ())


def overlay(below: FlatConfig, above: FlatConfig) -> FlatConfig:
    """Lay one set of keys over another. The value "default" unsets a key or a whole table."""
    unset = [key for key, value in above.items() if value == "default"]
    if isinstance(name := above.get("model.name"), str) and name != "default":
        unfit = _unfit(name, str(below.get("model.name", name)))
        below = {key: value for key, value in below.items() if not f"{key}.".startswith(unfit)}
    gone = tuple(f"{key}." for key in unset if key in _keys(Config) or key in below)
    return {key: v for key, v in (below | above).items() if not f"{key}.".startswith(gone)}


def assignments(texts: Iterable[str]) -> FlatConfig:
    """Settings from `key=value` texts. A value is TOML, or else a bare word."""
    settings = {}
    for text in texts:
        key, equals, value = map(str.strip, text.partition("="))
        if not equals:
            raise DecurveError(f"Cannot read the setting {text!r}: write it as in train.lr=0.001.")
        try:
            settings[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key] = value
    return settings


def flatten(table: Mapping[str, Any], prefix: str = "") -> FlatConfig:
    """Nested tables as dotted keys. A value of None sets nothing."""
    settings: FlatConfig = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            settings |= flatten(value, f"{prefix}{key}.")
        elif value is not None:
            settings[prefix + key] = value
    return settings


def nest(settings: FlatConfig) -> dict[str, Any]:
    """Dotted keys as nested tables."""
    root: dict[str, Any] = {}
    for key, value in settings.items():
        if any(other.startswith(f"{key}.") for other in settings):
            raise DecurveError(f"{key!r} is a table of settings, and cannot be set to {value!r}.")
        *sections, name = key.split(".")
        table = root
        for section in sections:
            table = table.setdefault(section, {})
        table[name] = value
    return root


def check(schema: type[Checked], table: Mapping[str, Any]) -> Checked:
    """Validate `table`, and put its first fault in one line."""
    try:
        return schema.model_validate(table)
    except ValidationError as error:
        # A mistyped key also makes the right one missing: name the cause, not the effect.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise _explained(fault, schema) from None


def _read(source: StrPath, beside: Path, readers: tuple[Path, ...]) -> FlatConfig:
    path = beside / source
    if not path.is_file():
        if path.suffix:
            raise DecurveError(f"There is no config file {path}.")
        if str(source) not in recipes():
            raise unknown("recipe", str(source), recipes())
        path = recipes()[str(source)]
    if path.resolve() in readers:
        raise DecurveError(f"The config {path} extends itself.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise DecurveError(f"Cannot read {path} as TOML in UTF-8: {error}.") from error
    settings = _interpreted(table, path.parent, (*readers, path.resolve()))
    return as_stored(settings) if path.with_name("run.json").exists() else settings


def _interpreted(table: Mapping[str, Any], beside: Path, readers: tuple[Path, ...]) -> FlatConfig:
    """The table on top of what it extends. A [sweep] table stays whole, for `sweep` to read."""
    settings = flatten({key: value for key, value in table.items() if key != "sweep"})
    settings = with_absolute_paths(settings, beside) | (
        {"sweep": table["sweep"]} if "sweep" in table else {}
    )
    if "extends" not in settings:
        return settings
    return overlay(_read(str(settings.pop("extends")), beside, readers), settings)


def with_absolute_paths(settings: FlatConfig, beside: Path) -> FlatConfig:
    """The settings with absolute paths. Data that are no file or folder may be a benchmark."""
    if isinstance(run := settings.get("train.start_from"), str | os.PathLike) and run != "default":
        settings = settings | {"train.start_from": str(_expanded(run, beside).resolve())}
    if not isinstance(source := settings.get("data.path"), str | os.PathLike):
        return settings
    path = _expanded(source, beside)
    found = path.absolute() if path.exists() else os.path.expandvars(source)
    return settings | {"data.path": str(found)}


def _expanded(path: StrPath, beside: Path) -> Path:
    return beside / Path(os.path.expandvars(path)).expanduser()


def _unfit(name: str, replaced: str) -> tuple[str, ...]:
    """The keys that a model does not inherit: those it lacks, and those that make it another.

    Each ends in a dot, so that it also matches the keys of a table.
    """
    if is_user_code(name) or name == BARE_LAYER:
        return () if name == replaced else ("model.",)
    unfit = ModelSection.model_fields.keys() - {"name", "options", "parameters", *keywords(name)}
    if name != replaced:
        unfit.add("options")
    old, new = dict(PRESETS.get(replaced, ())), PRESETS[name]
    if old.get("adjacency") is not new["adjacency"]:
        unfit |= {"adjacency", "scope"}
    # A run's config.toml spells these out, but they make GRIT and Graphormer what they are.
    if old.get("feature_dependent") != new.get("feature_dependent"):
        unfit.add("feature_dependent")
    if "token" in (old.get("pooling"), new.get("pooling")) and name != replaced:
        unfit.add("pooling")
    return tuple(f"model.{key}." for key in unfit)


def _keys(schema: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in schema.model_fields.items():
        keys.append(name)
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                keys += [f"{name}.{key}" for key in _keys(kind)]
    return keys


def _explained(fault: ErrorDetails, schema: type[BaseModel]) -> DecurveError:
    key = ".".join(part for part in fault["loc"][:2] if isinstance(part, str))
    if fault["type"] == "extra_forbidden":
        misplaced = [known for known in _keys(schema) if known.endswith(f".{fault['loc'][-1]}")]
        if misplaced:
            return DecurveError(f"Unknown config key {key!r}. Did you mean {misplaced[0]!r}?")
        return unknown("config key", key, _keys(schema))
    if fault["type"] == "missing":
        return DecurveError(f"The config needs a value for {key}.")
    if fault["type"] == "value_error":
        return DecurveError(f"In [{key}], {fault['ctx']['error']}.")
    if fault["type"] == "model_type":
        return DecurveError(f"{key!r} is a table of settings: write them under [{key}].")
    reason = fault["msg"].replace("Input", "it", 1)
    return DecurveError(f"{key} cannot be {fault['input']!r}: {reason}.")
