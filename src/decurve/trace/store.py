"""The trace on disk: one file per recorded step, in the run's `trace` folder.

A step is a NumPy `.npz` archive without pickles. Its `manifest.json` lists the propagation
graphs, and each array is a member of its own, so one graph is read without the rest.
"""

import json
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from hashlib import blake2b
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from decurve.checks import check_count
from decurve.errors import DecurveError, unknown
from decurve.files import StrPath, atomic_write
from decurve.graph import Graph, Propagation
from decurve.graph.propagation import readable_names
from decurve.runs import recorded_steps
from decurve.trace.folder import check_room, damage_reported, measurements_path, step_path
from decurve.trace.provenance import StepOrigin

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"

Inputs = Sequence[Graph | None] | Mapping[int, Graph]


def write_step(
    folder: StrPath,
    step: int,
    propagations: Iterable[Propagation],
    inputs: Inputs = (),
    provenance: StepOrigin | None = None,
    images: Mapping[int, NDArray[np.uint8]] | None = None,
    titles: Sequence[str] = (),
) -> None:
    """Store the propagation graphs of one step, whole or not at all.

    It replaces an earlier record of that step, and its measurements. `decurve.Probe` does this for
    a torch model; call it yourself for weights that come from elsewhere.

    Args:
        folder: The folder of the run.
        step: A whole number, such as the epoch.
        propagations: The graphs. Their layers keep the order in which they first appear.
        inputs: The model's input graphs. `inputs[g]` belongs to the propagations with `graph == g`.
            Its `node_data["label"]` (such as atom symbols) and `edge_data["order"]` (bond orders)
            are kept for drawing.
        provenance: How the step was recorded, with any numbers that were logged, such as a loss.
        images: For a graph g whose nodes are patches, `images[g]` is the picture, of shape
            (height, width, 3).
        titles: What the report calls each graph, such as its SMILES.

    Examples:
        >>> import numpy as np, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     write_step(folder, 3, [Propagation("attention", 0, 4, np.ones((2, 4, 4)))])
        ...     recorded_steps(folder), read_step(folder, 3)[0].heads
        ([3], 2)
    """
    step = check_count("step", step)
    check_room(folder)
    graphs = inputs if isinstance(inputs, Mapping) else dict(enumerate(inputs))
    with atomic_write(step_path(folder, step)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        entries = [_write_propagation(archive, i, p) for i, p in enumerate(propagations)]
        _check_entries(entries)
        manifest = {
            "format": FORMAT_VERSION,
            "recording": uuid4().hex,
            "provenance": asdict(provenance or StepOrigin()),
            "propagations": entries,
            "titles": [str(title) for title in titles],
            "inputs": {
                str(number): _write_input(archive, number, graph)
                for number, graph in graphs.items()
                if graph is not None
            },
        }
        pictures = {str(number): image for number, image in (images or {}).items()}
        manifest["images"] = _write_arrays(archive, "images", **pictures)
        archive.writestr(_MANIFEST, json.dumps(manifest), zipfile.ZIP_DEFLATED)
    shutil.rmtree(measurements_path(folder, step), ignore_errors=True)


class Step:
    """One recorded step, as `open_step` gives it. Arrays are read when they are asked for.

    Its methods take `graph`, the position of an input in the batch, and `layer`, one of `layers`.
    """

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] > FORMAT_VERSION:
            raise DecurveError(
                f"{archive.filename} has trace format {manifest['format']}, and this decurve "
                f"reads formats up to {FORMAT_VERSION}. Upgrade decurve."
            )
        entries = manifest["propagations"]
        self._entries: dict[int, dict[str, dict[str, Any]]] = {}
        for entry in entries:
            self._entries.setdefault(entry["graph"], {})[entry["layer"]] = entry
        self._inputs: dict[str, dict[str, Any]] = manifest["inputs"]
        self._images: dict[str, str] = manifest.get("images", {})
        self.titles: dict[int, str] = dict(enumerate(manifest.get("titles", ())))
        self.recording: str = manifest["recording"]
        self.provenance = StepOrigin(**manifest.get("provenance", {"refitted": None}))
        self.layers: list[str] = list(dict.fromkeys(entry["layer"] for entry in entries))
        self.graphs: list[int] = sorted(self._entries)

    def sizes(self, graph: int) -> dict[str, int]:
        """The layers recorded on one input, each with the size of its weights in bytes."""
        return {
            layer: self._archive.getinfo(entry["arrays"]["weights"]).file_size
            for layer, entry in self._layers_of(graph).items()
        }

    def fingerprints(self, graph: int) -> dict[str, str]:
        """A name for each layer's graph on one input. Equal names mean equal weights and inputs."""
        of_input = self._inputs.get(str(graph), {}).get("digest", "")
        return {
            layer: entry.get("digest", self.recording + layer) + of_input
            for layer, entry in self._layers_of(graph).items()
        }

    def names(self, graph: int, layer: str) -> list[str] | None:
        """The labels of one layer's nodes, such as tokens or atom symbols, if they are known."""
        entry = self._layers_of(graph)[layer]
        names = readable_names(entry["names"], entry.get("pieces"))
        names = names or self._inputs.get(str(graph), {}).get("labels")
        return list(names) if names and len(names) == entry["num_nodes"] else None

    def propagation(self, graph: int, layer: str) -> Propagation:
        """The propagation graph of one layer on one input."""
        layers = self._layers_of(graph)
        if layer not in layers:
            raise unknown("layer", layer, layers)
        entry = layers[layer]
        words = {key: tuple(entry[key]) for key in ("names", "pieces") if entry.get(key)}
        fields: dict[str, Any] = {**words, **self._read_arrays(entry)}
        return Propagation(layer, graph, entry["num_nodes"], **fields)

    def nodes(self, graph: int, layer: str) -> int:
        """The number of one layer's nodes."""
        return int(self._layers_of(graph)[layer]["num_nodes"])

    def is_dense(self, graph: int, layer: str) -> bool:
        return "index" not in self._layers_of(graph)[layer]["arrays"]

    def heads(self, graph: int, layer: str) -> int:
        """The number of one layer's heads. Its weights are not read."""
        entry = self._layers_of(graph)[layer]
        return int(entry.get("heads") or self.propagation(graph, layer).heads)

    def image(self, graph: int) -> NDArray[np.uint8] | None:
        """The picture that the model was given, (height, width, 3), if it was recorded."""
        members = {"image": self._images[str(graph)]} if str(graph) in self._images else {}
        return self._read_arrays({"arrays": members}).get("image")

    def propagations(self, graph: int) -> Iterator[Propagation]:
        """The propagation graphs of one input, layer by layer."""
        return (self.propagation(graph, layer) for layer in self._layers_of(graph))

    def input_graph(self, graph: int) -> Graph | None:
        """The graph that the model was given, if it was recorded."""
        if (entry := self._inputs.get(str(graph))) is None:
            return None
        arrays = self._read_arrays(entry)
        return Graph(
            nodes=pd.Index(entry["nodes"]),
            source=arrays["source"],
            target=arrays["target"],
            weight=arrays.get("weight"),
            directed=entry["directed"],
            node_data=pd.DataFrame({"label": entry["labels"]}) if entry["labels"] else None,
            edge_data=pd.DataFrame({"order": arrays["order"]}) if "order" in arrays else None,
        )

    def _layers_of(self, graph: int) -> dict[str, dict[str, Any]]:
        if graph not in self._entries:
            raise unknown("graph", graph, self.graphs)
        return self._entries[graph]

    def _read_arrays(self, entry: Mapping[str, Any]) -> dict[str, Any]:
        arrays = {}
        for name, member in entry["arrays"].items():
            with damage_reported(self._archive.filename), self._archive.open(member) as stream:
                arrays[name] = np.lib.format.read_array(stream, allow_pickle=False)
        return arrays


@contextmanager
def open_step(folder: StrPath, step: int) -> Iterator[Step]:
    """Open one recorded step in a `with` block, to read only some of its graphs.

    Args:
        folder: The folder of a run, as `decurve train` or a `decurve.Probe` writes it.
        step: One of `decurve.trace.steps(folder)`.

    Yields:
        The step, which reads each array when it is asked for.

    Examples:
        >>> import numpy as np, tempfile
        >>> from decurve import Propagation, trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 3, [Propagation("even", 0, 5, np.ones((2, 5, 5)))])
        ...     with trace.open_step(folder, 3) as step:
        ...         step.layers
        ['even']
    """
    path = step_path(folder, step)
    if not path.exists():
        raise unknown("step", step, recorded_steps(folder))
    with damage_reported(path):
        archive = zipfile.ZipFile(path)
    with archive:
        with damage_reported(path):
            recorded = Step(archive)
        yield recorded


def read_step(folder: StrPath, step: int) -> list[Propagation]:
    """Read every propagation graph of one recorded step.

    Args:
        folder: The folder of a run, as `decurve train` or a `decurve.Probe` writes it.
        step: One of `decurve.trace.steps(folder)`.

    Returns:
        All the layers of the first input, then those of the second, and so on.

    Examples:
        >>> import numpy as np, tempfile
        >>> from decurve import Propagation, trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 3, [Propagation("even", 0, 5, np.ones((2, 5, 5)))])
        ...     trace.read_step(folder, 3)
        [Propagation(layer='even', graph=0, 2 heads, 5 nodes, dense)]
    """
    with open_step(folder, step) as recorded:
        return [p for graph in recorded.graphs for p in recorded.propagations(graph)]


def is_from_first_release(folder: StrPath) -> bool:
    """Whether decurve 0.1.0 began the trace."""
    if not (recorded := recorded_steps(folder)):
        return False
    with open_step(folder, recorded[0]) as step:
        return step.provenance.refitted is None


def latest_provenance(folder: StrPath) -> StepOrigin | None:
    """How the last step of a run was recorded, or None if it has no trace."""
    if not (recorded := recorded_steps(folder)):
        return None
    with open_step(folder, recorded[-1]) as step:
        return step.provenance


def _check_entries(entries: Sequence[Mapping[str, Any]]) -> None:
    if not entries:
        raise DecurveError("There is no propagation graph to record.")
    keys = pd.Index([(entry["layer"], entry["graph"]) for entry in entries])
    if keys.has_duplicates:
        layer, graph = keys[keys.duplicated()][0]
        raise DecurveError(f"Layer {layer!r} of graph {graph} occurs twice in one step.")


def _write_arrays(
    archive: zipfile.ZipFile, prefix: str, **arrays: NDArray[Any] | None
) -> dict[str, str]:
    members = {}
    for name, array in arrays.items():
        if array is not None:
            members[name] = f"{prefix}/{name}.npy"
            with archive.open(members[name], "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, array, allow_pickle=False)
    return members


def _digest(*arrays: Any) -> str:
    digest = blake2b(digest_size=16)
    for array in map(np.ascontiguousarray, (() if a is None else a for a in arrays)):
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _write_propagation(archive: zipfile.ZipFile, number: int, p: Propagation) -> dict[str, Any]:
    arrays = {"weights": p.weights, "index": p.index, "states": p.states, "values": p.values}
    return {
        "layer": p.layer,
        "graph": int(p.graph),
        "num_nodes": int(p.num_nodes),
        "heads": p.heads,
        "names": p.names,
        "pieces": p.pieces,
        "digest": _digest(p.num_nodes, p.weights, p.index, p.values),
        "arrays": _write_arrays(archive, f"propagation-{number}", **arrays),
    }


def _write_input(archive: zipfile.ZipFile, number: int, graph: Graph) -> dict[str, Any]:
    labels = None if graph.node_data is None else graph.node_data.get("label")
    order = None if graph.edge_data is None else graph.edge_data.get("order")
    arrays = {
        "source": graph.source,
        "target": graph.target,
        "weight": graph.weight,
        "order": None if order is None else order.to_numpy(dtype=float),
    }
    return {
        "nodes": [str(node) for node in graph.nodes],
        "labels": None if labels is None else [str(label) for label in labels],
        "directed": bool(graph.directed),
        "digest": _digest(graph.num_nodes, graph.directed, *arrays.values()),
        "arrays": _write_arrays(archive, f"input-{number}", **arrays),
    }
