"""The benchmarks' own downloads. They are pickles, so they are read without running any code."""

import io
import pickle
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any, NamedTuple

import numpy as np
import torch
from torch_geometric.data import Data

from decurve.data.dataset import Split, Task
from decurve.data.features.ogb import OgbMolecules
from decurve.data.sources.benchmarks.peptides import FUNCTIONS
from decurve.data.sources.benchmarks.zinc import ZincGraph, zinc_source
from decurve.data.sources.folder_or_zip import File, Folder, open_bytes
from decurve.data.sources.pyg import read_pyg
from decurve.data.sources.source import Source, consecutive
from decurve.errors import DecurveError
from decurve.tables import open_text

STRUCTURES = (
    *(f"inertia_{kind}_{axis}" for kind in ("mass", "valence") for axis in "abc"),
    *("length_a", "length_b", "length_c", "spherocity", "plane_best_fit"),
)


def read_gnn_benchmark(folder: Folder, task: Task) -> Source:
    """MNIST, CIFAR10, PATTERN or CLUSTER. A superpixel's features are its colour and position."""
    file = folder.need("*_v2.pt")
    with plain_data(file):
        parts = [[Data(**fields) for fields in part] for part in _tensors(folder, file)]
        for graph in (graph for part in parts for graph in part if "pos" in graph):
            graph.x = torch.cat([graph.x, graph.pos], dim=1)
        return read_pyg(dict(zip(Split._fields, parts, strict=True)), task)


def read_lrgb_peptides(folder: Folder, task: Task) -> Source:
    parts = {}
    for part in Split._fields:
        with plain_data(file := folder.need(f"{part}.pt")):
            parts[part] = [Data(x, index, attr, y) for x, attr, index, y in _tensors(folder, file)]
    source = read_pyg(parts, task)
    names = FUNCTIONS if task == "multilabel" else STRUCTURES
    if source.labels is None or len(source.labels.targets) != len(names):
        raise DecurveError(f"{folder.path} should give each peptide {len(names)} labels.")
    return replace(source, fit=OgbMolecules.fit, labels=source.labels._replace(targets=names))


def read_zinc_pickles(folder: Folder) -> Source:
    """The 12,000 molecules that the index files choose from the whole of ZINC."""
    parts = []
    for part in Split._fields:
        with open_text(folder.need(f"{part}.index")) as text:
            chosen = [int(number) for number in text.read().split(",") if number.strip()]
        with plain_data(file := folder.need(f"{part}.pickle")), open_bytes(file) as stream:
            molecules = InertUnpickler(stream, _TENSOR_STAND_INS).load()
            parts.append([_zinc_graph(molecules[number]) for number in chosen])
    return zinc_source([g for part in parts for g in part], consecutive(list(map(len, parts))))


def _zinc_graph(molecule: dict[str, "_Pickled"]) -> ZincGraph:
    orders = molecule["bond_type"].array()
    i, j = np.triu(orders).nonzero()
    y = molecule["logP_SA_cycle_normalized"].array().item()
    return ZincGraph(molecule["atom_type"].array(), np.column_stack([i, j, orders[i, j]]), y)


@contextmanager
def plain_data(file: File) -> Iterator[None]:
    """Blame the file for whatever goes wrong while the block takes its content apart."""
    try:
        yield
    except pickle.UnpicklingError as error:
        raise DecurveError(
            f"{file.name} is damaged, or holds more than tensors and plain values."
        ) from error
    except (AttributeError, EOFError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise DecurveError(f"{file.name} is not laid out as expected ({error!r}).") from error


def _tensors(folder: Folder, file: File) -> Any:
    # torch seeks about in its files, which is slow within a zip.
    return torch.load(folder.on_disk(file), map_location="cpu", weights_only=True)


class _Pickled(NamedTuple):
    """What a pickle says of a tensor. Only the tensors that are wanted get built."""

    storage: bytes
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def array(self) -> np.ndarray:
        storage = torch.load(io.BytesIO(self.storage), map_location="cpu", weights_only=True)
        flat = torch.empty(0, dtype=storage.dtype).set_(storage)
        return flat.as_strided(self.shape, self.strides, self.offset).numpy().copy()


# The three names that a pickled tensor needs stand for functions that only record their arguments.
_TENSOR_STAND_INS: dict[str, Callable[..., object]] = {
    "torch._utils._rebuild_tensor_v2": lambda *layout: _Pickled(*layout[:4]),
    "torch.storage._load_from_bytes": lambda content: content,
    "collections.OrderedDict": lambda *_: {},
}


class InertUnpickler(pickle.Unpickler):
    """Reads a pickle without importing anything. Each name in it must have a harmless stand-in."""

    def __init__(self, stream: IO[bytes], stand_ins: Mapping[str, Callable[..., object]]) -> None:
        super().__init__(stream, encoding="latin1")  # Python 2 wrote its bytes as text.
        self._stand_ins = stand_ins

    def find_class(self, module: str, name: str) -> Callable[..., object]:
        if f"{module}.{name}" not in self._stand_ins:
            raise pickle.UnpicklingError(f"{module}.{name} is not allowed")
        return self._stand_ins[f"{module}.{name}"]
