"""The learning-rate schedule. It is a function of the step alone, so it has no state to restore."""

from collections.abc import Callable
from math import cos, pi

from decurve.train.config.schema import TrainSection
from decurve.train.loop import batch_norm

_DEFAULT_WARMUP_SHARE = 0.05

# Each takes the share of the decay that has passed, the whole epochs done, and the settings.
_DECAYS: dict[str, Callable[[float, int, TrainSection], float]] = {
    "cosine": lambda passed, epochs, train: (1 + cos(pi * passed)) / 2,
    "linear": lambda passed, epochs, train: 1 - passed,
    "step": lambda passed, epochs, train: train.step_factor ** (epochs // train.step_epochs),
    "constant": lambda passed, epochs, train: 1.0,
}


def learning_rate(train: TrainSection, epoch: int, step: int, steps: int) -> float:
    """The rate in the middle of `step` of the `steps` in `epoch`, both counted from 0."""
    now = epoch + (step + 0.5) / steps
    warmup = train.warmup_epochs
    # A recipe that is cut short by a flag must still leave its warm-up.
    if warmup is None or warmup >= train.epochs:
        warmup = _DEFAULT_WARMUP_SHARE * train.epochs
    peak = train.lr * batch_norm.warm_up_factor(train, now, steps)
    if now < warmup:
        return peak * now / warmup
    passed = (now - warmup) / (train.epochs - warmup)
    return peak * _DECAYS[train.schedule](passed, epoch, train)
