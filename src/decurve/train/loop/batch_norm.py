"""Fixing the statistics of batch normalisation for the last epochs of a run.

A batch's own statistics add noise to every output, and a precise regression cannot fit through it.
"""

from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm

from decurve.train.config.schema import TrainSection

MEASURED_STEPS = 100
_WARMUP_STEPS = 200
_MOST_WARMUP_SHARE = 0.25


def first_frozen_epoch(train: TrainSection) -> int:
    """The epoch, counted from 0, from which the statistics stay fixed. It may never come."""
    return train.epochs - round(train.frozen_norms * train.epochs)


def warm_up_factor(train: TrainSection, now: float, steps: int) -> float:
    """The factor of the learning rate after `now` epochs, of `steps` steps each.

    The rate warms up again once the norms are frozen. Directions that they used to cancel then have
    a gradient, whose size Adam does not know yet, and full steps along them can kill the network.
    """
    first = first_frozen_epoch(train)
    if now < first:
        return 1.0
    warmup = min(_WARMUP_STEPS / steps, _MOST_WARMUP_SHARE * (train.epochs - first))
    return min((now - first) / warmup, 1.0)


def freeze(model: nn.Module) -> None:
    """Have the norms use their running statistics. Their scales and shifts go on learning."""
    for module in model.modules():
        if isinstance(module, _BatchNorm):
            module.eval()
