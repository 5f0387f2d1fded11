"""Averaging the weights that the last epochs of a run end with (Izmailov et al. 2018)."""

from torch import Tensor

from decurve.train.config.schema import TrainSection
from decurve.train.loop import batch_norm

Weights = dict[str, Tensor]


def updated_average(
    mean: Weights | None, new: Weights, train: TrainSection, epoch: int
) -> Weights | None:
    """The mean once `epoch`, counted from 0, has ended with the weights `new`. None if too early.

    It starts afresh when the norms are frozen, since earlier weights suit other statistics.
    """
    first, frozen = (
        train.epochs - round(train.averaged * train.epochs),
        batch_norm.first_frozen_epoch(train),
    )
    if epoch < first:
        return None
    count = epoch + 1 - (max(first, frozen) if epoch >= frozen else first)
    if mean is None or count == 1:
        return new
    return {k: mean[k].lerp(w, 1 / count) if w.is_floating_point() else w for k, w in new.items()}
