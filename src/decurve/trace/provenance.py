"""How a step was recorded: by which run, and which norm layers used the batch's own statistics."""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

# No layer's running statistics were replaced: the model has none, or the user froze them.
AS_IS = "as-is"
# Release 0.1.0 used every running statistic as it stood, whether or not it had caught up.
RUNNING = "running"


def rule_of(refitted: Collection[str]) -> str:
    """The name of the rule by which these layers took their statistics from the probed batch."""
    return f"batch-{zlib.crc32(repr(sorted(refitted)).encode()):08x}" if refitted else AS_IS


@dataclass(frozen=True)
class StepOrigin:
    """How a step was recorded.

    Attributes:
        run: a random name that all the steps of one run share.
        refitted: the layers that took their statistics from the probed batch, or None for a step
            of release 0.1.0.
        options: the options from which `measure` starts.
        scalars: numbers that the user logged with the step, such as a loss.
    """

    run: str | None = None
    refitted: Collection[str] | None = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    scalars: Mapping[str, float] = field(default_factory=dict)

    @property
    def rule(self) -> str:
        """Only steps with the same rule can be compared."""
        return RUNNING if self.refitted is None else rule_of(self.refitted)
