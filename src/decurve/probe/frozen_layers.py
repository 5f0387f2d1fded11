"""Telling the layers whose statistics follow the training from those that the user has frozen."""

from collections.abc import Collection
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from decurve.probe import batch_statistics


class FrozenLayerTracker:
    """Works out, from one record of a probe to the next, which norm layers are frozen.

    A layer's mode tells little, since many loops record after `model.eval()`. What counts is
    whether its statistics moved while the model trained. Until training has been seen, the modes
    are the best guess, and the weights are kept so that a wrong guess can be mended.

    Args:
        model: the model, in the modes that it has when the run begins.
        resumed: the live layers of the run that this one continues, if any.
    """

    def __init__(self, model: nn.Module, resumed: Collection[str] | None = None) -> None:
        self.has_seen_training = False
        self.first_weights: dict[str, Tensor] = {}
        self._progress: dict[str, list[Any]] = {}
        self._live = {
            name
            for name, layer in batch_statistics.statistics_layers(model).items()
            if not batch_statistics.is_frozen(layer, model) and (resumed is None or name in resumed)
        }

    def live(self, model: nn.Module) -> list[str]:
        """The layers that should take their statistics from the probed batch at this record."""
        layers = batch_statistics.statistics_layers(model)
        progress = {name: batch_statistics.progress_of(layer) for name, layer in layers.items()}
        moved = {name for name, now in progress.items() if now != self._progress.get(name, now)}
        self._progress = progress
        live = {
            name
            for name, layer in layers.items()
            if (layer.training if model.training else name in self._live)
        }
        if not self.has_seen_training and (moved or self._has_learned(model)):
            self.has_seen_training = True
            # A layer that training has passed by is frozen, unless it has yet to see any data.
            live = {name for name in live if _awaits_data(layers[name])}
        elif self.has_seen_training:
            live &= self._live
        self._live = live | moved
        return sorted(self._live)

    def remember(self, model: nn.Module, refitted: Collection[str]) -> None:
        """Keep a copy of the weights with which the run began, if a guess could be wrong."""
        if self.has_seen_training or self.first_weights:
            return
        if refitted or any(map(batch_statistics.has_running_buffers, model.modules())):
            self.first_weights = copy_of_weights(model)

    def _has_learned(self, model: nn.Module) -> bool:
        return any(
            isinstance(tensor, nn.Parameter) and not torch.equal(tensor.cpu(), first)
            for name, tensor in _tensors(model)
            if (first := self.first_weights.get(name)) is not None
        )


def copy_of_weights(model: nn.Module) -> dict[str, Tensor]:
    """Its parameters and buffers as they stand, on the CPU."""
    return {name: tensor.detach().to("cpu", copy=True) for name, tensor in _tensors(model)}


def _awaits_data(layer: nn.Module) -> bool:
    return layer.training and not batch_statistics.has_seen_data(layer)


def _tensors(model: nn.Module) -> list[tuple[str, Tensor]]:
    return [
        (f"{prefix}.{name}".removeprefix("."), tensor)
        for prefix, module in model.named_modules()
        for name, tensor in chain(
            module.named_parameters(recurse=False, remove_duplicate=False),
            module.named_buffers(recurse=False, remove_duplicate=False),
        )
        if not nn.parameter.is_lazy(tensor)
    ]
