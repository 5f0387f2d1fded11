"""`Probe`, which records a model's propagation graphs while it trains."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, SupportsFloat
from uuid import uuid4

import pandas as pd
from torch import Tensor, nn

from decurve import runs, trace
from decurve.checks import check_count
from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.graph import Graph, Propagation
from decurve.probe.calling import Forward
from decurve.probe.capturing import Capture, warn_of
from decurve.probe.trace_writer import NodeNames, TraceWriter
from decurve.progress import say
from decurve.trace.folder import check_room, set_aside
from decurve.trace.provenance import StepOrigin
from decurve.trace.store import latest_provenance


def schedule(epochs: int, probes: int = 12) -> list[int]:
    """After how many epochs to probe: at 0, often at first, then rarely, and at the end.

    The steps grow by a nearly constant factor, since attention changes fastest early on.

    Examples:
        >>> schedule(100)
        [0, 1, 2, 3, 5, 8, 12, 18, 28, 43, 66, 100]
    """
    epochs, probes = check_count("epochs", epochs), check_count("probes", probes, least=2)
    steps = [0, 1][: min(epochs + 1, probes - 1)]
    while steps[-1] < epochs:
        last, left = steps[-1], probes - len(steps)
        following = epochs if left == 1 else round(last * (epochs / last) ** (1 / left))
        steps.append(max(following, last + 1))
    return steps


class Probe:
    """Records the propagation graphs of `model` on one fixed batch, in the folder `out`.

    Training goes on exactly as it would without the probe. What is recorded depends on the learned
    weights alone: layers such as batch normalisation use the statistics of the probe's batch,
    unless you keep them in `eval()` while training.

    A folder holds one run. Any other trace in it is moved whole to `earlier-N/`.

    Args:
        model: any torch module.
        batch: a PyG `Data` or `Batch`; a tuple of arguments; a mapping of keyword arguments, such
            as a tokenizer's output; one tensor; or a function that takes the model and calls it.
        out: the folder of the trace.
        forward: `forward(model, batch)` runs the model, where none of those conventions fits.
        names: for each graph, the names of its nodes without padding, such as atom symbols.
        inputs: the input graphs, where the batch does not hold them as `edge_index`.
        titles: what the report calls each graph, such as its SMILES.
        needs: the hops that the task must cross, for the report's diagnosis. See `diagnose`.
        resume: continue the trace that is in the folder, as after loading a checkpoint.
        **options: options of `decurve.trace.measure`, such as `symmetrize=True`. They are stored
            with the trace, and every later measurement starts from them.

    Examples:
        >>> import tempfile, torch
        >>> layer = torch.nn.TransformerEncoderLayer(8, nhead=2, batch_first=True)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     probe = Probe(layer, torch.randn(1, 5, 8), out=folder)
        ...     found = probe.record(step=0, loss=1.5)
        ...     probe.measure()[["step", "head", "pairs"]].to_numpy().tolist()
        [[0, 0, 20], [0, 1, 20]]
    """

    def __init__(
        self,
        model: nn.Module,
        batch: Any,
        out: StrPath,
        *,
        forward: Forward | None = None,
        names: NodeNames | None = None,
        inputs: Sequence[Graph] | None = None,
        titles: Sequence[str] = (),
        needs: int | None = None,
        resume: bool = False,
        **options: Any,
    ) -> None:
        if not isinstance(model, nn.Module):
            raise DecurveError(f"`Probe` takes a torch module first, not {type(model).__name__}.")
        self.model, self.out = model, Path(out)
        refuse_trainers_folder(self.out)
        check_room(self.out)
        self._writer = TraceWriter(
            model, batch, self.out, forward=forward, names=names, inputs=inputs, titles=titles
        )
        self._run: str | None = None
        self._resume = resume
        self._needs = None if needs is None else check_count("needs", needs, 1)
        self._options = stored_options(options)

    def record(self, step: int, **scalars: SupportsFloat) -> Capture:
        """Run the model on the batch, and store its graphs as `step`.

        Recording the latest step again replaces it. An earlier step begins a new run.

        Args:
            step: a whole number, such as the epoch.
            **scalars: numbers such as `loss=0.3`, which the report draws beside the curvature.

        Returns:
            The graphs that were stored.
        """
        step = check_count("step", step)
        logged = {k: _scalar(k, v) for k, v in scalars.items()}
        refuse_trainers_folder(self.out)
        latest, is_first = self._continued_by(step), self._run is None
        resumes, restarts = is_first and latest is not None, not is_first and latest is None
        if resumes or restarts:
            self._writer.begin(latest, modes_are_known=resumes and len(trace.steps(self.out)) > 1)
        if latest is not None:
            self._options = {**latest.options, **self._options}
        run = (latest and latest.run) or uuid4().hex

        def make_room() -> None:
            if latest is None:
                start_new_trace(self.out)

        found = self._writer.record(step, StepOrigin(run, (), self._options, logged), make_room)
        self._run = run
        if is_first:
            warn_of(found.passed_over)
            if not self._options.get("symmetrize") and (causal := _first_causal(found)):
                say(
                    f"The attention of {causal.layer} is causal, so its graph is never strongly "
                    "connected. It is recorded as it is, and without value vectors; measure it "
                    "with `symmetrize`, or give its Tap the `values`."
                )
        return found

    def measure(self, **options: Any) -> pd.DataFrame:
        """Measure what is recorded, write `flow.csv` and return its table.

        It takes the options of `decurve.trace.measure`, and starts from those of this probe. A
        model of graphs is also diagnosed, with the weights that it had at the last record.
        """
        self._diagnose()
        trace.measure(self.out, **self._options | options)
        return trace.read_flow(self.out)

    def report(self, **options: Any) -> Path:
        """Write `report.html` and return its path.

        It keeps the options of the last measurement, except for those that are given here.
        """
        from decurve.report import write_report

        self._diagnose()
        trace.measure(self.out, **vars(trace.last_settings(self.out)) | options)
        return write_report(self.out)

    def _diagnose(self) -> None:
        """Another probe may have begun a new run in the folder, which is not this model's."""
        if (latest := latest_provenance(self.out)) and latest.run == self._run:
            self._writer.diagnose(self._needs)

    def _continued_by(self, step: int) -> StepOrigin | None:
        """How the folder's last step was recorded, if `step` belongs to the same run."""
        recorded = trace.steps(self.out)
        if not recorded or step < recorded[-1] or not (self._run or self._resume):
            return None
        latest = latest_provenance(self.out)
        return latest if latest and self._run in (None, latest.run) else None


class ProbeOwner:
    """What the callbacks of other trainers share: a `Probe` that is made when training starts."""

    _TRAINS_BY: str
    _out: StrPath
    _probe: Probe | None = None

    @property
    def probe(self) -> Probe:
        if self._probe is None:
            raise DecurveError(
                f"This process has not trained with the callback. Call `{self._TRAINS_BY}` first, "
                f"or run `decurve report {self._out}`."
            )
        return self._probe

    def report(self, **options: Any) -> Path:
        """Measure what is recorded, write `report.html` and return its path."""
        return self.probe.report(**options)


def stored_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options of `decurve.trace.measure`, checked and in the plain form that a trace keeps."""
    checked = vars(trace.Settings().changed(**options))
    return {name: checked[name] for name in options}


def refuse_trainers_folder(folder: StrPath) -> None:
    if runs.belongs_to_trainer(folder):
        raise DecurveError(
            f"{folder} holds a run of `decurve train`, whose trace a probe must not change. "
            "Choose another folder."
        )


def start_new_trace(folder: StrPath) -> None:
    """Make room for a new run, without losing the trace that is in the folder."""
    if trace.steps(folder):
        say(f"A new run begins, so the earlier trace is now in {set_aside(folder)}.")


def _scalar(name: str, value: Any) -> float:
    try:
        return float(value.detach() if isinstance(value, Tensor) else value)
    except (TypeError, ValueError, RuntimeError):
        raise DecurveError(f"`{name}` must be one number, not {value!r}.") from None


def _first_causal(found: Capture) -> Propagation | None:
    return next((p for p in found if p.values is None and p.is_causal), None)
