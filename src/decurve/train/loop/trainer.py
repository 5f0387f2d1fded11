"""The training loop, which can stop after any step and go on exactly as it would have."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from itertools import chain
from math import isfinite
from time import monotonic
from typing import Any

import torch
from torch import Tensor
from torch.optim.swa_utils import update_bn

from decurve.arrays import Ints
from decurve.errors import DecurveError
from decurve.files import FileInUse, skipped_if_in_use
from decurve.progress import Bar, say, status, track
from decurve.random_state import (
    generator_states,
    generators_kept,
    restore_generators,
    seed_generators,
)
from decurve.runs import METRICS_FILE, Metrics
from decurve.train.config.schema import Part
from decurve.train.loading import load_weights
from decurve.train.loop import batch_norm, weight_averaging
from decurve.train.loop.batches import Batches
from decurve.train.loop.global_state import MemoryWatch
from decurve.train.loop.monitor import Monitor
from decurve.train.loop.ranks import Ranks
from decurve.train.loop.schedule import learning_rate
from decurve.train.loop.step import Stepper
from decurve.train.model import Model
from decurve.train.objectives import Scores
from decurve.train.run_folder import RunFolder


@dataclass
class Tally:
    """The steps of the current epoch so far. `loss` and `penalty` are sums, weighted by labels."""

    steps: int = 0
    weight: float = 0.0
    loss: float = 0.0
    penalty: float = 0.0
    seconds: float = 0.0


@dataclass
class RunState:
    """What the finished epochs have come to. `final` has the scores once training has ended."""

    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    least_badness: list[float] | None = None
    final: dict[str, Scores] = field(default_factory=dict)
    seconds: float = 0.0
    peaks: dict[str, int] = field(default_factory=dict)
    split_steps: int = 0

    @property
    def epoch(self) -> int:
        return len(self.history)


class Trainer:
    """Trains one model in one folder, on this process's share of every step."""

    def __init__(
        self, model: Model, batches: Batches, ranks: Ranks, folder: RunFolder, monitor: Monitor
    ) -> None:
        self.model, self.batches, self.ranks = model.to(ranks.device), batches, ranks
        self.folder, self.monitor, self.config = folder, monitor, model.config
        self.task = deepcopy(model.task).cpu()
        self.progress, self.tally = RunState(), Tally()
        self._stepper = Stepper(model, ranks)
        self._optimizers = self._stepper.optimizers
        self._best = self._weights()
        self._mean: weight_averaging.Weights | None = None
        self._memory = MemoryWatch(ranks.device)
        self._saved_at = monotonic()

    def run(self, description: str, finish: Callable[[], None]) -> Metrics:
        """Train from wherever the folder stands, and leave the model at its best epoch.

        The leader calls `finish` with the model there, before the run counts as finished.
        """
        epochs = self.config.train.epochs
        with self._memory:
            detail = self._start()
            steps = self.batches.steps_per_epoch
            done = self.progress.epoch * steps + self.tally.steps
            with track(description, epochs * steps, done) as bar:
                bar.advance(0, detail)
                while self.progress.epoch < epochs:
                    self._train_epoch(bar)
                    self._end_epoch(bar)
            last = self._weights()
            self.model.load_state_dict(self._best)
            if not self.progress.final:
                parts = dict.fromkeys([*self.batches.watched, "test"])
                self.progress.final = {part: self.evaluate(part) for part in parts}
                labels = (self.batches.labels(self.batches.parts[p]) for p in ("train", "test"))
                self.progress.final["baseline"] = self.task.baseline(*labels)
                self.ranks.lead(finish)
                self._save(self._snapshot() | {"last": last})
        return self.metrics()

    def evaluate(self, part: Part) -> Scores:
        """Scores on every graph of a part once, in full precision, whatever the number of ranks."""
        self.model.eval()
        with torch.no_grad():
            mine = [
                (position, self.model.outputs(batch).cpu(), batch.y.cpu())
                for position, batch in self.batches.evaluation(part)
            ]
        _, *pieces = zip(*sorted(chain(*self.ranks.gather(mine))), strict=True)
        outputs, y = map(torch.cat, pieces)
        if not outputs.isfinite().all():
            raise self._diverged(f"An output on the {part} graphs", self.tally.steps)
        return self.task.scores_and_loss(outputs, y)

    def metrics(self) -> Metrics:
        """The content of `metrics.json` as the run stands."""
        progress, about = self.progress, self.model.about
        return {
            "model": self.config.model.name,
            "data": about.name,
            "task": about.task,
            "metric": about.metric,
            "parameters": sum(parameter.numel() for parameter in self.model.parameters()),
            "graphs": {part: len(graphs) for part, graphs in self.batches.parts.items()},
            "epochs": self.config.train.epochs,
            "best_epoch": progress.best_epoch,
            **progress.final,
            "seconds": round(progress.seconds, 3),
            **progress.peaks,
            "split_steps": progress.split_steps,
            "history": progress.history,
        }

    def _start(self) -> str:
        """Begin, or take up the checkpoint. Returns a line for the progress bar."""
        saved = self.ranks.lead(self.folder.read_checkpoint)
        if saved is None:
            seed_generators(self.config.seed, self.ranks.rank)
            self.ranks.lead(lambda: self.monitor.resume(epoch=None))
            detail = self.ranks.lead(lambda: self.monitor.observe(0, {}))
            self._save(self._snapshot())
            return detail
        load_weights(self.model, saved["last"], self.folder)
        for optimizer, state in zip(self._optimizers, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        self._best, self._mean = saved["best"], saved.get("mean")
        self.progress, self.tally = RunState(**saved["progress"]), Tally(**saved["tally"])
        self.ranks.lead(lambda: self.monitor.resume(self.progress.epoch))
        self._write_metrics()
        restore_generators(saved["generators"][self.ranks.rank], self.ranks.device)
        if self.progress.final:
            status(f"{self.folder.path} is already trained.")
        else:
            status(f"Resuming {self.folder.path} at {self._position(self.tally.steps)}.")
        return f"epoch {self.progress.epoch}/{self.config.train.epochs}"

    def _train_epoch(self, bar: Bar) -> None:
        epoch, tally = self.progress.epoch, self.tally
        plan = self.batches.plan(epoch)
        self._enter_training_mode(plan)
        due = False
        for graphs in plan[tally.steps :]:
            if due:
                self._settle()
            snapshot, start = self._snapshot() if due else None, monotonic()
            self._stepper.set_rate(learning_rate(self.config.train, epoch, tally.steps, len(plan)))
            due = self.ranks.leaders_flag(self._save_is_due())
            self._step(graphs)
            tally.seconds += monotonic() - start
            if snapshot:
                # Only now has a step shown that these weights give a finite loss.
                self._settle()
                self._save(snapshot)
            bar.advance()
        self._settle()

    def _enter_training_mode(self, plan: list[Ints]) -> None:
        self.model.train()
        frozen_for = self.progress.epoch - batch_norm.first_frozen_epoch(self.config.train)
        if frozen_for == 0 and not self.tally.steps:
            self._measure_norms(plan)
        if frozen_for >= 0:
            batch_norm.freeze(self.model)

    def _measure_norms(self, plan: list[Ints]) -> None:
        steps = map(self.batches.passes, plan[: batch_norm.MEASURED_STEPS])
        update_bn(chain.from_iterable(steps), self.model)
        self.ranks.share_buffers(self.model)

    @contextmanager
    def _at_scored_weights(self) -> Iterator[None]:
        """End an epoch at the mean of the weights, if they are averaged. Training is unaffected."""
        train, epoch, own = self.config.train, self.progress.epoch, self._weights()
        self._mean = weight_averaging.updated_average(self._mean, own, train, epoch)
        if self._mean is None:
            yield
            return
        self.model.load_state_dict(self._mean)
        if epoch < batch_norm.first_frozen_epoch(train):
            with generators_kept(self.ranks.device):
                self._measure_norms(self.batches.plan(epoch))
        yield
        self.model.load_state_dict(own)

    def _step(self, graphs: Ints) -> None:
        passes = self.batches.passes(graphs)
        if len(passes) > 1:
            if not self.progress.split_steps:
                say(
                    f"A step has more than the {self.batches.max_pairs:,} pairs of one pass, so it "
                    f"is split into {len(passes)}. Batch normalisation sees each pass alone, which "
                    "changes the gradient. If memory allows, raise train.max_pairs."
                )
            self.progress.split_steps += 1
        weight = float(self.task.weight(self.batches.labels(graphs))) or 1.0
        self._stepper.step(passes, weight)
        self.tally.steps += 1
        self.tally.weight += weight

    def _settle(self) -> None:
        """Wait for the device, and add the losses of the latest steps to the epoch's sums."""
        start, outcomes = monotonic(), self._stepper.outcomes()
        self.tally.seconds += monotonic() - start
        for step, outcome in enumerate(outcomes, self.tally.steps - len(outcomes)):
            if not isfinite(outcome.loss + outcome.penalty):
                raise self._diverged("The loss", step)
            if not isfinite(outcome.gradient_norm):
                raise self._diverged("The gradient", step)
            self.tally.loss += outcome.loss
            self.tally.penalty += outcome.penalty

    def _end_epoch(self, bar: Bar) -> None:
        start, progress, tally = monotonic(), self.progress, self.tally
        metric = self.model.about.metric
        self.ranks.share_buffers(self.model)
        with self._at_scored_weights():
            scores = {part: self.evaluate(part) for part in self.batches.watched}
            self._keep_if_best(scores)
        entry = {"epoch": progress.epoch + 1, "train_loss": tally.loss / tally.weight}
        if self.config.regularizer:
            entry["penalty"] = tally.penalty / tally.weight
        if "val" in scores:
            entry["val_loss"] = scores["val"]["loss"]
        entry |= {f"{part}_{metric}": s[metric] for part, s in scores.items() if metric in s}
        entry["lr"] = self._optimizers[0].param_groups[0]["lr"]
        entry["seconds"] = round(tally.seconds + monotonic() - start, 3)
        progress.history.append(entry)
        self.tally = Tally()
        detail, save = self.ranks.lead(
            lambda: (self.monitor.observe(progress.epoch, entry), self._save_is_due())
        )
        bar.advance(0, detail)
        if save:
            self._save(self._snapshot())

    def _keep_if_best(self, scores: dict[Part, Scores]) -> None:
        progress = self.progress
        badness = self.task.badness(scores["val"]) if "val" in scores else None
        if badness is None or progress.least_badness is None or badness < progress.least_badness:
            progress.best_epoch, progress.least_badness = progress.epoch + 1, badness
            self._best = self._weights()

    def _weights(self) -> dict[str, Tensor]:
        return {name: t.to("cpu", copy=True) for name, t in self.model.state_dict().items()}

    def _save_is_due(self) -> bool:
        return monotonic() - self._saved_at >= self.config.output.checkpoint_seconds

    def _snapshot(self) -> dict[str, Any]:
        progress, now = self.progress, monotonic()
        progress.seconds += now - self._saved_at
        self._saved_at = now
        for name, peak in self._memory.peaks().items():
            progress.peaks[name] = max(peak, progress.peaks.get(name, 0))
        return self.model.blueprint() | {
            "best": self._best,
            "last": self._weights(),
            "mean": self._mean,
            "optimizers": [deepcopy(optimizer.state_dict()) for optimizer in self._optimizers],
            "generators": self.ranks.gather(generator_states(self.ranks.device)),
            "progress": asdict(progress),
            "tally": asdict(self.tally),
        }

    def _save(self, snapshot: dict[str, Any]) -> None:
        self._write(lambda: self.folder.write_checkpoint(snapshot))
        self._write_metrics()

    def _write_metrics(self) -> None:
        self._write(lambda: self.folder.write_json(METRICS_FILE, self.metrics()))

    def _write(self, write: Callable[[], None]) -> None:
        """Have the leader write a file. A program that is reading it does not end the run."""

        def patiently() -> None:
            try:
                with nullcontext() if self.progress.final else skipped_if_in_use():
                    write()
            except FileInUse as held:
                say(f"{held} Close it and train again, which only finishes the run.")

        self.ranks.lead(patiently)

    def _position(self, step: int) -> str:
        return f"epoch {self.progress.epoch + 1}, step {step + 1}"

    def _diverged(self, what: str, step: int) -> BaseException:
        message = (
            f"{what} is not finite at {self._position(step)}, so training has stopped. "
            f"{self.folder.checkpoint} is the last good checkpoint. Try a lower train.lr."
        )
        return DecurveError(message) if self.ranks.leads else SystemExit(0)
