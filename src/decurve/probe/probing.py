"""Recording a model's propagation graphs while it trains."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from decurve import trace
from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.graph import Graph, Propagation
from decurve.probe.batches import input_graphs, is_pyg_data
from decurve.probe.calling import call_on, copy_to, is_function
from decurve.probe.capturing import Capture, collect, runnable, warn_of, watching
from decurve.probe.isolation import attributes_restored
from decurve.probe.recorder import Recorder, comes_from
from decurve.progress import say
from decurve.trace.store import step_path


def schedule(epochs: int, probes: int = 12) -> list[int]:
    """After how many epochs to probe: at 0, often at first, then rarely, and at the end.

    The steps grow by a nearly constant factor, since attention changes fastest early on.

    >>> schedule(100)
    [0, 1, 2, 3, 5, 8, 12, 18, 28, 43, 66, 100]
    """
    if epochs < 0 or probes < 2:
        raise DecurveError(f"A schedule needs epochs ≥ 0 and probes ≥ 2; got {epochs}, {probes}.")
    steps = [0, 1][: min(epochs + 1, probes - 1)]
    while steps[-1] < epochs:
        last, left = steps[-1], probes - len(steps)
        following = epochs if left == 1 else round(last * (epochs / last) ** (1 / left))
        steps.append(max(following, last + 1))
    return steps


class Probe:
    """Records the raw propagation graphs of `model` on one fixed batch, in the folder `out`.

    Training goes on exactly as it would without the probe.

    Args:
        batch: a PyG `Data` or `Batch`; a tuple of arguments; a mapping of keyword arguments, such
            as a tokenizer's output; one tensor; or a function that takes the model and calls it.
        forward: `forward(model, batch)` runs the model, where none of those conventions fits.
        names: for each graph, the names of its nodes without padding, such as atom symbols.
        inputs: the input graphs, where the batch does not hold them as `edge_index`.
        symmetrize: `measure` and `report` use ω + ωᵀ, as causal attention needs.
    """

    def __init__(
        self,
        model: nn.Module,
        batch: Any,
        out: StrPath,
        *,
        forward: Callable[[Any, Any], object] | None = None,
        names: Sequence[Sequence[object] | None] | None = None,
        inputs: Sequence[Graph] | None = None,
        symmetrize: bool = False,
    ) -> None:
        if not isinstance(model, nn.Module):
            raise DecurveError(f"`Probe` takes a torch module first, not {type(model).__name__}.")
        self.model, self.out, self.symmetrize = model, Path(out), symmetrize
        self._batch = copy_to(batch, None)
        self._forward = forward or call_on
        self._names = {
            g: tuple(map(str, row)) for g, row in enumerate(names or ()) if row is not None
        }
        self._inputs = None if inputs is None else dict(enumerate(inputs))
        self._started = False

    def record(self, step: int) -> Capture:
        """Run the model on the batch and store its graphs as `step`, replacing any such step."""
        recorder, inputs = self._run()
        found = collect(recorder)
        self._check_names(found, inputs)
        found[:] = map(self._named, found)
        trace.write_step(self.out, step, found, {g: self._labelled(g, inputs[g]) for g in inputs})
        if not self._started:
            self._started = True
            self._set_aside(after=step)
            warn_of(found.passed_over)
            if not self.symmetrize and (causal := next(filter(_is_causal, found), None)):
                say(
                    f"The attention of {causal.layer} is causal, so its graph is never strongly "
                    "connected. It is recorded as it is; measure it with `symmetrize`."
                )
        return found

    def measure(self, **options: Any) -> pd.DataFrame:
        """Measure what is recorded, write `flow.csv` and return it. See `decurve.trace.measure`."""
        options.setdefault("symmetrize", self.symmetrize)
        trace.measure(self.out, **options)
        return trace.read_flow(self.out)

    def report(self, **options: Any) -> Path:
        """Measure what is recorded, write `report.html` and return its path."""
        from decurve.report import write_report

        self.measure(**options)
        return Path(write_report(self.out))

    def _run(self) -> tuple[Recorder, dict[int, Graph]]:
        model = runnable(self.model)
        if is_function(self._batch) and model not in self.model.modules():
            raise DecurveError(
                "The model has lazy layers that no forward pass has initialised yet. Run it once "
                "first, or give the probe a batch instead of a function."
            )
        batch = copy_to(self._batch, next((p.device for p in model.parameters()), None))
        inputs = input_graphs({"batch": batch}) if is_pyg_data(batch) else {}

        def note_inputs(*_: object) -> None:
            inputs.update({} if inputs else input_graphs(recorder.calls[-1].arguments))

        with attributes_restored(model), watching(model, [batch]) as recorder:
            if self._inputs is None and not isinstance(model, torch.jit.ScriptModule):
                model.register_forward_pre_hook(note_inputs)
            self._forward(model, batch)
        return recorder, inputs if self._inputs is None else self._inputs

    def _check_names(self, found: Capture, inputs: dict[int, Graph]) -> None:
        for graph, names in self._names.items():
            sizes = [p.num_nodes for p in found if p.graph == graph]
            sizes += [inputs[graph].num_nodes] if graph in inputs else []
            if len(names) not in sizes:
                has = f"has {sizes[0]} nodes" if sizes else "is not in the batch"
                raise DecurveError(
                    f"`names` has {len(names)} names for graph {graph}, which {has}."
                )

    def _named(self, p: Propagation) -> Propagation:
        names = self._names.get(p.graph, ())
        if names and len(names) + 1 == p.num_nodes and comes_from(self.model, "decurve.nn"):
            names = (*names, "[readout]")  # Graphormer's added node, which comes last.
        return replace(p, names=names) if len(names) == p.num_nodes else p

    def _labelled(self, number: int, graph: Graph) -> Graph:
        names = self._names.get(number, ())
        if graph.node_data is not None or len(names) != graph.num_nodes:
            return graph
        return replace(graph, node_data=pd.DataFrame({"label": names}))

    def _set_aside(self, after: int) -> None:
        """Later steps in the folder are of another training history: keep them, but apart."""
        if not (stale := [step for step in trace.steps(self.out) if step > after]):
            return
        folders = (self.out / f"earlier-{number}" for number in count(1))
        aside = next(folder for folder in folders if not folder.exists())
        step_path(aside, 0).parent.mkdir(parents=True)
        for step in stale:
            step_path(self.out, step).rename(step_path(aside, step))
        say(f"Moved {len(stale)} later steps of an earlier run to {aside}.")


def _is_causal(p: Propagation) -> bool:
    return p.index is None and p.num_nodes > 1 and not np.triu(p.weights, 1).any()
