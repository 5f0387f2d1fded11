"""`Probe` as a callback of Hugging Face's `Trainer`."""

from collections.abc import Collection
from numbers import Real
from typing import Any

from decurve.errors import require
from decurve.files import StrPath
from decurve.probe.probing import Probe, ProbeOwner, schedule
from decurve.trace.folder import go_back_to

require("pretrained", "A callback for Hugging Face's Trainer")

from transformers import TrainerCallback  # noqa: E402


class TrainerProbeCallback(ProbeOwner, TrainerCallback):  # type: ignore[misc]
    """Records the model on `batch` before training, after some steps, and when training ends.

    Only the first process records. A trainer that resumes continues the trace. The latest training
    loss that the trainer logged is stored with each step. After training, `report()` writes the
    report, as that of a `Probe` does.

    Args:
        batch: a tokenizer's output, or anything else that `Probe` takes.
        out: the folder of the trace.
        steps: the numbers of optimiser steps after which to record. By default they are
            `schedule(max_steps)`.
        **options: further options of `Probe`.
    """

    _TRAINS_BY = "trainer.train"

    def __init__(
        self, batch: Any, out: StrPath, *, steps: Collection[int] | None = None, **options: Any
    ) -> None:
        self._batch, self._out, self._steps, self._options = batch, out, steps, options
        self._due: Collection[int] = ()
        self._recorded: int | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        resumes = state.global_step > 0
        options = {"resume": resumes} | self._options
        self._probe = Probe(given["model"], self._batch, self._out, **options)
        self._due = schedule(state.max_steps) if self._steps is None else self._steps
        self._recorded = None
        if resumes and state.is_world_process_zero:
            go_back_to(self._out, state.global_step)
        if not resumes:
            self.on_step_end(args, state, control)

    def on_step_end(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if state.global_step in self._due:
            self._record(state)

    def on_train_end(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        # A trainer that loads its best model at the end no longer holds that of the last step.
        if self._recorded != state.global_step and not args.load_best_model_at_end:
            self._record(state)

    def _record(self, state: Any) -> None:
        self._recorded = state.global_step
        if state.is_world_process_zero:
            losses = [log["loss"] for log in state.log_history if isinstance(log.get("loss"), Real)]
            self.probe.record(state.global_step, **{"loss": losses[-1]} if losses else {})
