"""The options of `decurve.trace.measure`, and the key under which their results are stored."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from hashlib import sha256
from typing import Any, Self

from decurve.checks import check_choice, check_count
from decurve.errors import DecurveError, unknown
from decurve.geometry.kinds import kind_named
from decurve.geometry.options import Options

# Part of every key, so that results of another version of the method are never mixed in.
_METHOD_VERSION = 4
_LEAST_SAMPLE = 32
_OF_CURVATURE = "pairs", "idleness", "lengths", "epsilon", "symmetrize"

# Names, or positions that count from 0.
Choice = tuple[str | int, ...]


@dataclass(frozen=True)
class Settings:
    """The options of `decurve.trace.measure`, which describes them."""

    kind: str = "auto"
    pairs: str = "edges"
    idleness: float = 0.0
    lengths: str = "reciprocal"
    epsilon: float | None = None
    symmetrize: bool = False
    seed: int = 0
    sample: int | None = 256
    sinks: str | Choice = "auto"
    scale_by_values: bool = False
    layers: Choice | None = None
    heads: Choice | None = None
    steps: Choice | None = None

    def __post_init__(self) -> None:
        if self.kind != "auto":
            kind_named(self.kind)
        check_choice("choice of pairs", self.pairs, ("edges", "all"))
        check_choice("choice of lengths", self.lengths, ("reciprocal", "hops"))
        checked = Options(self.idleness, self.lengths, self.epsilon)
        # Equal settings must have equal keys, whatever types their numbers came in.
        plain = vars(self)
        plain.update(idleness=checked.idleness, epsilon=checked.epsilon)
        plain.update(seed=check_count("seed", self.seed), symmetrize=bool(self.symmetrize))
        plain["scale_by_values"] = bool(self.scale_by_values)
        exact = plain["sample"] in (None, "none")
        plain["sample"] = None if exact else check_count("sample", self.sample, _LEAST_SAMPLE)
        if not (isinstance(self.sinks, str) and self.sinks in ("auto", "none")):
            plain["sinks"] = _choice("sinks", self.sinks) or "none"
        for name in ("layers", "heads", "steps"):
            plain[name] = _choice(name, plain[name])
            if plain[name] == ():
                raise DecurveError(f"{name} is empty, so there would be nothing to measure.")

    def changed(self, **options: Any) -> Self:
        """These settings with some options changed. An unknown option is refused."""
        for name in options.keys() - vars(self).keys():
            raise unknown("option", name, vars(self))
        return replace(self, **options)

    def curvature_options(self) -> dict[str, Any]:
        """The keywords for `decurve.curvature`, other than the kind."""
        return {name: getattr(self, name) for name in _OF_CURVATURE}

    def key(self, *recordings: str) -> str:
        """A name for what these settings give on these recordings.

        A limit to some layers or steps changes none of their values, so it is no part of the name.
        """
        text = json.dumps([_METHOD_VERSION, asdict(self) | {"layers": 0, "steps": 0}, recordings])
        return sha256(text.encode()).hexdigest()[:16]

    def __str__(self) -> str:
        changed = [f.name for f in fields(self) if getattr(self, f.name) != f.default]
        return ", ".join(f"{name}={getattr(self, name)}" for name in changed) or "default options"


def _choice(name: str, given: Any) -> Choice | None:
    if given is None:
        return None
    several = isinstance(given, Iterable) and not isinstance(given, str)
    entries = given if several else [given]
    return tuple(str(e) if isinstance(e, str) else check_count(name, e) for e in entries)
