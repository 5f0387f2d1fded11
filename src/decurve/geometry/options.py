"""The settings of a measurement."""

from dataclasses import dataclass
from math import inf
from numbers import Integral, Real

from decurve.errors import DecurveError, unknown

LENGTHS = ("reciprocal", "hops", "weights")


@dataclass(frozen=True)
class Options:
    """The options of `decurve.curvature`, checked.

    `symmetrize`, and the inversion that `lengths="weights"` asks for, have been applied by the
    time a kind sees the arcs.
    """

    idleness: float = 0.0
    lengths: str = "reciprocal"
    epsilon: float | None = None
    symmetrize: bool = False
    threads: int | None = None

    def __post_init__(self) -> None:
        if not (_is_number(self.idleness) and 0 <= self.idleness <= 1):
            raise DecurveError(f"idleness must be between 0 and 1, not {self.idleness!r}.")
        if self.lengths not in LENGTHS:
            raise unknown("lengths", self.lengths, LENGTHS)
        if self.epsilon is not None and not (_is_number(self.epsilon) and 0 < self.epsilon < inf):
            raise DecurveError(f"epsilon must be positive and finite, not {self.epsilon!r}.")
        if self.threads is not None and not (
            _is_number(self.threads, Integral) and self.threads > 0
        ):
            raise DecurveError(f"threads must be a whole number, 1 or more, not {self.threads!r}.")
        # A NumPy float32 would drag the arithmetic down to its precision.
        object.__setattr__(self, "idleness", float(self.idleness))
        object.__setattr__(self, "epsilon", self.epsilon and float(self.epsilon))


def _is_number(value: object, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)
