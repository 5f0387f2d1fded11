"""`Results`: a whole trace's measurements under one set of settings, read from their archives."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.errors import DecurveError
from decurve.files import StrPath, atomic_write
from decurve.runs import recorded_steps
from decurve.trace.collapse_and_sinks import archive_collapse_and_sinks
from decurve.trace.folder import damage_reported, measurements_path
from decurve.trace.head_curvature import SERIES
from decurve.trace.heads import PairTable
from decurve.trace.histogram import Histogram
from decurve.trace.measure_layers import Sinks
from decurve.trace.partial_results import Part, is_sound, layer_batches
from decurve.trace.provenance import StepOrigin
from decurve.trace.selection import Selection
from decurve.trace.settings import Settings
from decurve.trace.store import Step, open_step

# A graph's number and a layer's name.
Place = tuple[int, str]
# The part that holds a measurement, and its position among the part's layers.
Home = tuple[Part, int]


class _View:
    """The arrays of one view of a part's k-th layer, by name."""

    def __init__(self, archive: Any, k: int, sinkless: bool) -> None:
        has_sinks = f"sinkless-values-{k}" in archive
        self._archive, self._name = archive, "sinkless-" * (sinkless and has_sinks) + f"{{}}-{k}"

    def __getitem__(self, name: str) -> Any:
        return self._archive[self._name.format(name)]

    def get(self, name: str, default: Any) -> Any:
        return self[name] if self._name.format(name) in self._archive else default


class Results:
    """The measurements of a whole trace.

    A graph that recurs, in another layer or at another step, is measured where it first appears.
    New measurements are kept in the folder if `save` is true, and otherwise in memory.
    """

    def __init__(self, folder: StrPath, settings: Settings, *, save: bool) -> None:
        self.folder, self.settings, self._save = Path(folder), settings, save
        self.parts: list[Part] = []
        self.recordings: dict[int, str] = {}
        self.provenance: dict[int, StepOrigin] = {}
        self._layers: dict[int, list[str]] = {}
        self._homes: dict[int, dict[Place, Home]] = {}
        self._of_states: dict[int, dict[Place, Floats]] = {}
        self._sinks: dict[int, dict[Place, Sinks]] = {}
        self._in_memory: dict[Path, bytes] = {}
        selection = Selection(settings)
        known: dict[object, Home] = {}
        for step in selection.steps(recorded_steps(folder)):
            with open_step(folder, step) as recorded:
                self.recordings[step], self._layers[step] = recorded.recording, recorded.layers
                self.provenance[step] = recorded.provenance
                self._read_collapse_and_sinks(step, recorded, selection)
                self._homes[step] = dict(self._plan(step, recorded, selection, known))
        if self.recordings:
            selection.refuse_unmatched()

    def keep(self, path: Path, archive: bytes) -> None:
        if not self._save:
            self._in_memory[path] = archive
            return
        with atomic_write(path) as scratch:
            scratch.write_bytes(archive)

    def table(self, step: int) -> pd.DataFrame:
        """A step's rows of the flow table, by layer, head and graph."""
        found = self._read(step, lambda archive, k: archive[f"table-{k}"])
        sizes = [len(records) for records in found.values()]
        graphs, layers = (np.repeat(each, sizes) for each in zip(*found, strict=True))
        table = pd.DataFrame(np.concatenate(list(found.values())))
        table.insert(0, "step", step)
        table.insert(1, "layer", pd.Categorical(layers, self._layers[step]))
        table.insert(3, "graph", graphs)
        energy, collapse = np.repeat([self._of_states[step][place] for place in found], sizes, 0).T
        table.insert(table.columns.get_loc("nodes"), "dirichlet_energy", energy)
        table["rule"], table["collapse"] = self.provenance[step].rule, collapse
        return table.sort_values(["layer", "head", "graph"]).astype({"layer": str, "kind": str})

    def histograms(self, step: int, sinkless: bool = False) -> list[Histogram]:
        """The curvature of all of a step's pairs, for the model and then for each control."""
        counted = self._read(step, lambda archive, k: _View(archive, k, sinkless)["histograms"])
        series, cells, counts = np.hstack(list(counted.values())).astype(np.int64)
        return [
            Histogram.pooled([Histogram(cells[series == each], counts[series == each])])
            for each in range(len(SERIES))
        ]

    def popularity(self, step: int) -> dict[Place, Floats]:
        """For each layer of each graph, what its popular senders receive beyond an even share."""
        return self._read(step, lambda archive, k: archive[f"popularity-{k}"].astype(float))

    def sink_nodes(self, step: int, graph: int, layer: str) -> Sinks:
        """The positions of the sinks among one layer's nodes."""
        return self._sinks[step].get((graph, layer), ())

    def values(self, step: int, graph: int, layer: str, sinkless: bool = False) -> PairTable:
        """The curvature of every pair of one layer that was solved, to single precision.

        Of a sampled head these are its sample, its lowest pairs and each node's strongest arc.
        With `sinkless` they come from the view without sinks, if the graph has any.
        """
        with self._view(step, graph, layer, sinkless) as arrays:
            receiver, sender = arrays["index"].astype(np.int64)
            return PairTable(receiver, sender, arrays["values"].astype(float))

    def sample(self, step: int, graph: int, layer: str, sinkless: bool = False) -> PairTable:
        """Those of `values` that are fair for a histogram: the sample, or else all of them."""
        solved = self.values(step, graph, layer, sinkless)
        with self._view(step, graph, layer, sinkless) as arrays:
            typical = arrays.get("typical", True)
        return solved._replace(values=np.where(typical, solved.values, np.nan))

    def node_values(self, step: int, graph: int, layer: str, sinkless: bool = False) -> Floats:
        """(heads, n): the curvature between each node and the node that it takes most from."""
        with self._view(step, graph, layer, sinkless) as arrays:
            return np.asarray(arrays["nodes"], dtype=float)

    @contextmanager
    def _view(self, step: int, graph: int, layer: str, sinkless: bool) -> Iterator[_View]:
        if (graph, layer) not in self._homes.get(step, ()):
            raise DecurveError(f"Step {step} has no measured layer {layer!r} of graph {graph!r}.")
        part, k = self._homes[step][graph, layer]
        with self._opened(part.path) as archive:
            yield _View(archive, k, sinkless)

    def _read_collapse_and_sinks(self, step: int, recorded: Step, selection: Selection) -> None:
        """Read a step's sinks and the collapse of its states, or else compute and keep them."""
        path = measurements_path(self.folder, step) / f"survey-2-{recorded.recording}.npz"
        if not is_sound(path):
            self.keep(path, archive_collapse_and_sinks(recorded))
        places = [(graph, layer) for graph in recorded.graphs for layer in recorded.sizes(graph)]
        with self._opened(path) as archive:
            self._of_states[step] = dict(zip(places, archive["table-0"], strict=True))
            found: dict[Place, Sinks] = {}
            for number, position in archive["sinks"].tolist():
                found[places[number]] = (*found.get(places[number], ()), position)
        self._sinks[step] = {p: selection.sinks(recorded, *p, found.get(p, ())) for p in places}

    def _plan(
        self, step: int, recorded: Step, selection: Selection, known: dict[object, Home]
    ) -> Iterator[tuple[Place, Home]]:
        """Add parts for the graphs that are not yet `known`, and give the part of each layer."""
        for graph in recorded.graphs:
            fingerprints, sizes = recorded.fingerprints(graph), recorded.sizes(graph)
            identities = {
                layer: (graph, fingerprints[layer], self.sink_nodes(step, graph, layer))
                for layer in selection.layers(recorded, graph)
            }
            new: dict[object, str] = {}
            for layer, identity in identities.items():
                if identity not in known:
                    new.setdefault(identity, layer)
            for layers in layer_batches({layer: sizes[layer] for layer in new.values()}):
                name = f"graph-{graph}-{self.settings.key(recorded.recording, *layers)}.npz"
                part = Part(measurements_path(self.folder, step) / name, step, graph, layers)
                self.parts.append(part)
                known |= {identities[layer]: (part, k) for k, layer in enumerate(layers)}
            for layer, identity in identities.items():
                yield (graph, layer), known[identity]

    def _read(self, step: int, read: Callable[[Any, int], Any]) -> dict[Place, Any]:
        """`read(archive, k)` for each layer of each graph, with each archive opened once."""
        by_part: dict[Path, list[tuple[Place, int]]] = {}
        for place, (part, k) in self._homes[step].items():
            by_part.setdefault(part.path, []).append((place, k))
        found = dict.fromkeys(self._homes[step])
        for path, wanted in by_part.items():
            with self._opened(path) as archive:
                found |= {place: read(archive, k) for place, k in wanted}
        return found

    @contextmanager
    def _opened(self, path: Path) -> Iterator[Any]:
        source = BytesIO(self._in_memory[path]) if path in self._in_memory else path
        with damage_reported(path), np.load(source, allow_pickle=False) as archive:
            yield archive
