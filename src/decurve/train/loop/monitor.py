"""What is recorded after each epoch: the propagation graphs, their curvature, and the logs."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from decurve import trace
from decurve.arrays import Ints
from decurve.data import Dataset, PackedGraphs
from decurve.errors import DecurveError, Undefined
from decurve.files import skipped_if_in_use
from decurve.probe import schedule
from decurve.probe.capturing import NoGraphError, warn_of
from decurve.probe.trace_writer import TraceWriter
from decurve.progress import say
from decurve.trace.measure_trace import read_results
from decurve.trace.provenance import StepOrigin
from decurve.trace.store import latest_provenance
from decurve.train.config.schema import Config
from decurve.train.loop.batches import Batches
from decurve.train.model import Model

_PROBED_GRAPHS = 32
_LOGGED = "median", "shuffled_median", "matched_median", "mean", "shuffled_mean", "min"
# Transport work, in the units of `_transport_work`: about twice that of 32 molecules of ZINC.
_PROBING_BUDGET = 25e6
_MOST_FOR_ONE_GRAPH = 120**4


def require_loggers(config: Config) -> None:
    if config.output.tensorboard and find_spec("tensorboard") is None:
        raise DecurveError("Logging to TensorBoard needs it installed: pip install tensorboard")


def probed_graphs(graphs: PackedGraphs, held_out: Ints, count: int | None, *, dense: bool) -> Ints:
    """The first test graphs. By default 32, or the smallest few where those would take long."""
    if count is not None:
        return held_out[:count]

    def work(chosen: Ints) -> list[float]:
        return [_transport_work(graphs, graph, dense) for graph in chosen]

    if sum(work(held_out[:_PROBED_GRAPHS])) <= _PROBING_BUDGET:
        return held_out[:_PROBED_GRAPHS]
    sizes = graphs.pair_counts(dense)[held_out]
    smallest = held_out[np.argsort(sizes, kind="stable")[:_PROBED_GRAPHS]]
    totals = np.cumsum(work(smallest))
    count = max(int(np.sum(totals <= _PROBING_BUDGET)), int(totals[0] <= _MOST_FOR_ONE_GRAPH))
    which = f"the {count} smallest" if count else "none"
    say(f"The test graphs are large, so {which} will be probed. Set probe.graphs for more.")
    return smallest[:count]


def _transport_work(graphs: PackedGraphs, graph: int, dense: bool) -> float:
    """Σ deg(x) · deg(y) over the pairs: the cells of their transport problems."""
    if dense:
        return float(graphs.sizes[graph]) ** 4
    edges = graphs.fields["edge_index"][graph]
    return float(np.bincount(edges.ravel())[edges].prod(axis=1).sum() / 4)


class Monitor:
    def __init__(self, model: Model, dataset: Dataset, batches: Batches, folder: Path) -> None:
        self._config, self._folder = model.config, folder
        self._metric = dataset.metric
        self._curvature = ""
        self._writer: Any = None
        self._trace_writer = None
        settings, last = model.config.probe, model.config.train.epochs
        self._options = {"pairs": settings.pairs, "symmetrize": settings.symmetrize}
        self._run = uuid4().hex
        self._epochs = schedule(last) if settings.epochs is None else settings.epochs
        held_out = batches.parts["test"]
        chosen = probed_graphs(batches.graphs, held_out, settings.graphs, dense=batches.dense)
        if len(chosen):
            molecules = [m for graph in chosen if (m := dataset.molecule(graph)) is not None]
            model.train()
            self._trace_writer = TraceWriter(
                model.network,
                batches.graphs.batch(chosen),
                folder,
                names=[dataset.node_names(graph) for graph in chosen],
                inputs=molecules if molecules and not model.config.rewire else None,
                titles=[dataset.smiles[graph] for graph in chosen] if dataset.smiles else (),
            )
            # Training's own modes fix the rule of recording, wherever the run is later resumed.
            self._trace_writer.begin(modes_are_known=True)

    def resume(self, epoch: int | None) -> None:
        """Forget what was noted after the checkpoint at `epoch`, or everything if there is none."""
        trace.discard_steps(self._folder, after=-1 if epoch is None else epoch)
        if self._trace_writer and (latest := latest_provenance(self._folder)):
            self._run = latest.run or self._run
        if self._config.output.tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            purge = 0 if epoch is None else epoch + 1
            self._writer = SummaryWriter(self._folder / "tensorboard", purge_step=purge)

    def observe(self, epoch: int, entry: Mapping[str, float]) -> str:
        """Note an epoch's entry of the history. Returns a line for the progress bar."""
        scalars = {name: value for name, value in entry.items() if name != "epoch"}
        if self._trace_writer and epoch in self._epochs:
            scalars |= self._probe(self._trace_writer, epoch)
        if self._writer:
            for name, value in scalars.items():
                self._writer.add_scalar(name, value, epoch)
            self._writer.flush()
        shown = [name for name in ("train_loss", f"val_{self._metric}") if name in entry]
        scores = "".join(f", {name.replace('_', ' ')} {entry[name]:.4g}" for name in shown)
        return f"epoch {epoch}/{self._config.train.epochs}{scores}{self._curvature}"

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _probe(self, trace_writer: TraceWriter, epoch: int) -> dict[str, float]:
        try:
            found = trace_writer.record(epoch, StepOrigin(self._run, options=self._options))
            with skipped_if_in_use():
                trace.measure(self._folder, jobs=self._config.machine.threads)
        except (NoGraphError, Undefined) as error:
            say(f"Training goes on without the probe. {error}")
            trace.discard_steps(self._folder)
            self._trace_writer = None
            return {}
        if not self._curvature:
            warn_of(found.passed_over)
        now = read_results(self._folder).table(epoch)
        self._curvature = f", median κ {now['median'].mean():.3f}"
        return {f"curvature/{name}": now[name].mean() for name in _LOGGED}
