"""Writing a model's propagation graphs on one fixed batch to a trace, step after step."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from decurve.errors import DecurveError
from decurve.graph import Graph, Propagation
from decurve.probe import batch_statistics
from decurve.probe.batches import input_graphs, is_pyg_data
from decurve.probe.calling import Forward, call_on, copy_to, is_function
from decurve.probe.capturing import Capture, collect, runnable, watching
from decurve.probe.diagnosis.run_diagnosis import diagnose_step
from decurve.probe.frozen_layers import FrozenLayerTracker, copy_of_weights
from decurve.probe.isolation import attributes_restored, swap_in_weights
from decurve.trace import write_step
from decurve.trace.folder import DIAGNOSIS_FILE
from decurve.trace.provenance import StepOrigin

NodeNames = Sequence[Sequence[object] | None]


class TraceWriter:
    """Runs a model on a batch without leaving a mark on it. `Probe` explains the arguments."""

    def __init__(
        self,
        model: nn.Module,
        batch: Any,
        folder: Path,
        *,
        forward: Forward | None = None,
        names: NodeNames | None = None,
        inputs: Sequence[Graph] | None = None,
        titles: Sequence[str] = (),
    ) -> None:
        self._model, self._folder, self._titles = model, folder, list(titles)
        self._batch = copy_to(batch, None)
        self._forward = forward or call_on
        self._names = {
            g: tuple(map(str, row)) for g, row in enumerate(names or ()) if row is not None
        }
        self._inputs = None if inputs is None else dict(enumerate(inputs))
        self._undiagnosed: tuple[int, dict[str, Any]] | None = None
        self.begin()

    def begin(self, after: StepOrigin | None = None, modes_are_known: bool = False) -> None:
        """Start a new run, or go on with the one whose last step was recorded as `after` says.

        With `modes_are_known`, training need not show which layers the user keeps frozen.
        """
        self._frozen_tracker = FrozenLayerTracker(
            runnable(self._model), None if after is None else after.refitted
        )
        self._frozen_tracker.has_seen_training = modes_are_known
        self._before_training: dict[int, StepOrigin] = {}

    def record(
        self, step: int, provenance: StepOrigin, make_room: Callable[[], None] = lambda: None
    ) -> Capture:
        """Write one step. `make_room` is called once the model has run without an error."""
        model = self._runnable()
        found, inputs, refitted = self._run(model, self._frozen_tracker.live(model))
        make_room()
        provenance = replace(provenance, refitted=refitted)
        write_step(self._folder, step, found, inputs, provenance, titles=self._titles)
        (self._folder / DIAGNOSIS_FILE).unlink(missing_ok=True)
        if inputs:  # Training goes on, so the diagnosis will need the weights of this step.
            self._undiagnosed = step, {"live": refitted, "weights": copy_of_weights(model)}
        self._frozen_tracker.remember(model, refitted)
        self._mend_first_steps(model, step, provenance)
        return found

    def diagnose(self, needs: int | None) -> None:
        """Store the diagnosis of the step that was recorded last, if the batch holds graphs."""
        if self._undiagnosed is not None:
            (step, options), self._undiagnosed = self._undiagnosed, None
            inputs = None if self._inputs is None else list(self._inputs.values())
            options |= {"forward": self._forward, "inputs": inputs}
            diagnose_step(self._folder, step, needs, self._runnable(), self._batch, **options)

    def _mend_first_steps(self, model: nn.Module, step: int, provenance: StepOrigin) -> None:
        """Record the steps before training again, if training shows other layers to be frozen."""
        first_weights = self._frozen_tracker.first_weights
        self._before_training.pop(step, None)
        if not self._frozen_tracker.has_seen_training:
            self._before_training[step] = provenance
            return
        for early, stale in self._before_training.items():
            if first_weights and stale.rule != provenance.rule:
                found, inputs, refitted = self._run(model, provenance.refitted or (), first_weights)
                mended = replace(stale, refitted=refitted)
                write_step(self._folder, early, found, inputs, mended, titles=self._titles)
        self._before_training, self._frozen_tracker.first_weights = {}, {}

    def _runnable(self) -> nn.Module:
        model = runnable(self._model)
        if is_function(self._batch) and model not in self._model.modules():
            raise DecurveError(
                "The model has lazy layers that no forward pass has initialised yet. Run it once "
                "first, or give the probe a batch instead of a function."
            )
        return model

    def _run(
        self, model: nn.Module, live: Collection[str], weights: Mapping[str, Tensor] | None = None
    ) -> tuple[Capture, dict[int, Graph], list[str]]:
        """The graphs of one pass, its inputs, and the layers that used the batch's statistics."""
        batch = copy_to(self._batch, next((p.device for p in model.parameters()), None))
        inputs = input_graphs({"batch": batch}) if is_pyg_data(batch) else {}

        def note_inputs(*_: object) -> None:
            inputs.update({} if inputs else input_graphs(recorder.calls[-1].arguments))

        with attributes_restored(model):
            swap_in_weights(model, weights or {})
            with watching(model, [batch]) as recorder:
                refitted = batch_statistics.use_batch_statistics(
                    recorder, {k: model.get_submodule(k) for k in live}
                )
                if self._inputs is None and not isinstance(model, torch.jit.ScriptModule):
                    model.register_forward_pre_hook(note_inputs)
                self._forward(model, batch)
        found, graphs = collect(recorder), inputs if self._inputs is None else self._inputs
        self._check_names(found, graphs)
        added = next((m.added_nodes for m in model.modules() if hasattr(m, "added_nodes")), ())
        found[:] = (self._named(p, added) for p in found)
        return found, {g: self._labelled(g, graphs[g]) for g in graphs}, sorted(refitted)

    def _check_names(self, found: Capture, inputs: dict[int, Graph]) -> None:
        for graph, names in self._names.items():
            sizes = [p.num_nodes for p in found if p.graph == graph]
            sizes += [inputs[graph].num_nodes] if graph in inputs else []
            if len(names) not in sizes:
                has = f"has {sizes[0]} nodes" if sizes else "is not in the batch"
                raise DecurveError(
                    f"`names` has {len(names)} names for graph {graph}, which {has}."
                )

    def _named(self, p: Propagation, added: Any) -> Propagation:
        """`added` names the nodes that the model appends to each graph, such as a readout."""
        names = self._names.get(p.graph, ())
        if names and len(names) + len(added) == p.num_nodes:
            names = (*names, *added)
        return replace(p, names=names, pieces=None) if len(names) == p.num_nodes else p

    def _labelled(self, number: int, graph: Graph) -> Graph:
        names = self._names.get(number, ())
        if graph.node_data is not None or len(names) != graph.num_nodes:
            return graph
        return replace(graph, node_data=pd.DataFrame({"label": names}))
