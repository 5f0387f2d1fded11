"""How a trace is measured."""

import json
from dataclasses import asdict, dataclass, fields
from hashlib import sha256
from numbers import Integral
from typing import Any

from decurve.errors import DecurveError, unknown
from decurve.geometry.kinds import kind_named
from decurve.geometry.options import Options

# Part of every key, so that results of another version of the method are never mixed in.
_METHOD_VERSION = 1


@dataclass(frozen=True)
class Settings:
    """The options of `decurve.curvature`, and the seed of the shuffled control."""

    kind: str = "curc"
    pairs: str = "edges"
    idleness: float = 0.0
    lengths: str = "reciprocal"
    epsilon: float | None = None
    symmetrize: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        kind_named(self.kind)
        for name, valid in {"pairs": ("edges", "all"), "lengths": ("reciprocal", "hops")}.items():
            if getattr(self, name) not in valid:
                raise unknown(f"choice of {name}", getattr(self, name), valid)
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise DecurveError(f"seed must be a whole number, 0 or more, not {self.seed!r}.")
        checked = Options(self.idleness, self.lengths, self.epsilon)
        # Equal settings must have equal keys, whatever types their numbers came in.
        vars(self).update(idleness=checked.idleness, epsilon=checked.epsilon)
        vars(self).update(seed=int(self.seed), symmetrize=bool(self.symmetrize))

    def curvature_options(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "seed"}

    def key(self, *recordings: str) -> str:
        """A name for what these settings give on these recordings."""
        text = json.dumps([_METHOD_VERSION, asdict(self), recordings])
        return sha256(text.encode()).hexdigest()[:16]

    def __str__(self) -> str:
        changed = [f.name for f in fields(self) if getattr(self, f.name) != f.default]
        return ", ".join(f"{name}={getattr(self, name)}" for name in changed) or "default options"
