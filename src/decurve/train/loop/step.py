"""One update of the weights. Nothing in it waits for the device."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import torch
from torch import Tensor

from decurve.nn import CurvatureRegularizer, EntropyRegularizer
from decurve.nn.batch.indexing import sent
from decurve.nn.differentiable.penalty import Regularizer
from decurve.train.config.schema import RegularizerSection
from decurve.train.loop.optimizers import optimizers
from decurve.train.loop.ranks import Ranks
from decurve.train.task_network import TaskNetwork


class StepOutcome(NamedTuple):
    """The loss and the penalty of a step, each summed over its labels and all ranks."""

    loss: float
    penalty: float
    gradient_norm: float


class Stepper:
    """Takes steps, and keeps their losses on the device until `outcomes` asks for them."""

    def __init__(self, model: TaskNetwork, ranks: Ranks) -> None:
        self._model, self._ranks = model, ranks
        self._parallel = ranks.fabric.setup_module(model.network, move_to_device=False)
        self._parameters = list(model.parameters())
        self.optimizers = optimizers(model.network, model.config.train)
        self._regularizers = _regularizers(model.config.regularizer)
        self._unread: list[Tensor] = []

    def set_rate(self, rate: float) -> None:
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate

    def step(self, passes: Sequence[Any], weight: float) -> None:
        """Add up the gradients of this rank's passes, and update. `weight` is the whole step's."""
        fabric = self._ranks.fabric
        sums = torch.zeros(2, dtype=torch.float64, device=self._ranks.device)
        for optimizer in self.optimizers:
            optimizer.zero_grad()
        for number, batch in enumerate(passes, start=1):
            with fabric.no_backward_sync(self._parallel, enabled=number < len(passes)):
                loss, penalty = self._losses(batch)
                # Fabric averages the ranks' gradients, where their sum is wanted.
                fabric.backward((loss + penalty) * (self._ranks.count / weight))
            sums += torch.stack([loss, penalty]).detach()
        clip = self._model.config.train.clip or float("inf")
        norm = torch.nn.utils.clip_grad_norm_(self._parameters, clip)
        for optimizer in self.optimizers:
            optimizer.step()
        self._unread.append(torch.cat([sums, norm.to(sums)[None] / self._ranks.count]))

    def outcomes(self) -> list[StepOutcome]:
        """The outcomes of the steps since the last call. This waits for the device, once."""
        unread, self._unread = self._unread, []
        rows = self._ranks.total(torch.stack(unread)).tolist() if unread else []
        return [StepOutcome(*row) for row in rows]

    def _losses(self, batch: Any) -> tuple[Tensor, Tensor]:
        """The loss and the penalty of one pass, each summed over its labels."""
        model, y = self._model, sent(batch.y, self._ranks.device)
        with ExitStack() as watching:
            for regularizer in self._regularizers:
                watching.enter_context(regularizer.watch(model.network))
            loss = model.task.total_loss(model.outputs(batch, self._parallel).float(), y)
        if (settings := model.config.regularizer) is None:
            return loss, torch.zeros_like(loss)
        penalty = sum(regularizer.penalty() for regularizer in self._regularizers)
        return loss, (settings.weight * penalty * model.task.weight(y)).to(loss)


def _regularizers(settings: RegularizerSection | None) -> list[Regularizer]:
    chosen: list[Regularizer] = []
    if settings and settings.target is not None:
        chosen.append(CurvatureRegularizer(**settings.given("weight", "entropy")))
    if settings and settings.entropy is not None:
        chosen.append(EntropyRegularizer(settings.entropy))
    return chosen
