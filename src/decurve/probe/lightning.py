"""`Probe` as a callback of Lightning's `Trainer`."""

from collections.abc import Collection
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.probe.probing import Probe, ProbeOwner, schedule
from decurve.trace.folder import go_back_to

# Lightning comes under two names, and each one's Trainer accepts only its own kind of callback.
_CALLBACKS: list[Any] = [
    import_module(package).Callback
    for package in ("lightning.pytorch", "pytorch_lightning")
    if find_spec(package.partition(".")[0])
]
if not _CALLBACKS:
    raise DecurveError("ProbeCallback needs Lightning. Run: pip install lightning")

_TAKEN = "self", "step"
_DOUBLING = (0, *(2**power for power in range(32)))


class ProbeCallback(ProbeOwner, *_CALLBACKS):  # type: ignore[misc]
    """Records the module on `batch` before training, after some epochs, and when training ends.

    `epochs` are the numbers of completed epochs at which to record. They default to
    `schedule(max_epochs)`, or to the powers of two where the trainer has no such limit. Further
    options are those of `Probe`. Only the first process records. A trainer that resumes
    continues the trace, and the numbers that the module logs are stored with each step.

    After training, `report()` writes the report, as that of a `Probe` does.
    """

    _TRAINS_BY = "trainer.fit"

    def __init__(
        self, batch: Any, out: StrPath, *, epochs: Collection[int] | None = None, **options: Any
    ) -> None:
        self._batch, self._out, self._epochs, self._options = batch, out, epochs, options
        self._recorded: int | None = None

    def on_train_start(self, trainer: Any, pl_module: Any) -> None:
        batch = trainer.precision_plugin.convert_input(self._batch)
        resumes = trainer.global_step > 0
        self._probe = Probe(pl_module, batch, self._out, **{"resume": resumes} | self._options)
        if resumes and trainer.is_global_zero:
            go_back_to(self._out, trainer.current_epoch)
        self._recorded = None
        if not resumes and self._is_due(trainer, 0):
            self._record(trainer, 0)

    def on_train_epoch_end(self, trainer: Any, pl_module: Any) -> None:
        if self._is_due(trainer, trainer.current_epoch + 1):
            self._record(trainer, trainer.current_epoch + 1)

    def on_train_end(self, trainer: Any, pl_module: Any) -> None:
        if self._recorded != trainer.current_epoch:
            self._record(trainer, trainer.current_epoch)

    def _is_due(self, trainer: Any, completed: int) -> bool:
        if self._epochs is not None:
            return completed in self._epochs
        limited = trainer.max_epochs not in (None, -1)
        return completed in (schedule(trainer.max_epochs) if limited else _DOUBLING)

    def _record(self, trainer: Any, completed: int) -> None:
        self._recorded = completed
        if trainer.is_global_zero:
            metrics = trainer.callback_metrics.items() if completed else ()
            logged = {
                name: value for name, value in metrics if name not in _TAKEN and value.numel() == 1
            }
            with trainer.precision_plugin.forward_context():
                self.probe.record(completed, **logged)
