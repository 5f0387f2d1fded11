"""Cora, with its public split, from the Planetoid files (Yang et al. 2016).

They are pickles of NumPy and SciPy objects, which are read without running any code.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch_geometric.data import Data

from decurve.data.packed import Array
from decurve.data.sources.benchmarks.pickles import InertUnpickler, plain_data
from decurve.data.sources.folder_or_zip import Folder, open_bytes
from decurve.data.sources.pyg import read_pyg
from decurve.data.sources.source import Source
from decurve.tables import open_text

FILES = "y", "allx", "ally", "tx", "ty", "graph", "test.index"
_VALIDATION_NODES = 500


def read_planetoid(folder: Folder) -> Source:
    """`allx` and `ally` describe the first nodes, and `tx` and `ty` those of `test.index`.

    The training nodes, as many as `y` has rows, come first. The next 500 validate.
    """

    def read(name: str, convert: Callable[[Any], Array]) -> Array:
        with plain_data(file := folder.need(f"ind.*.{name}")), open_bytes(file) as stream:
            return convert(InertUnpickler(stream, _STAND_INS).load())

    with open_text(index := folder.need("ind.*.test.index")) as lines:
        test = np.loadtxt(lines, np.int64, ndmin=1)
    with plain_data(index):
        x = np.concatenate([read("allx", _matrix), read("tx", _matrix)])
        y = np.concatenate([read("ally", _array), read("ty", _array)]).argmax(axis=1)
        nodes, training = np.arange(len(y)), len(read("y", _array))
        row = np.argsort(np.concatenate([nodes[: -len(test)], test]))
    graph = Data(
        x=torch.tensor(x[row]).float(),
        edge_index=torch.tensor(read("graph", _edges).T),
        y=torch.tensor(y[row]),
        train_mask=nodes < training,
        val_mask=(nodes >= training) & (nodes < training + _VALIDATION_NODES),
        test_mask=np.isin(nodes, test),
    )
    return read_pyg(graph, "node-classification")


class _Recorded:
    """What a pickle says of an object: the arguments that would make it, and its state."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


_RECORDED = (
    *("numpy.core.multiarray._reconstruct", "numpy.ndarray", "numpy.dtype", "__builtin__.list"),
    *("scipy.sparse.csr.csr_matrix", "copy_reg._reconstructor", "__builtin__.object"),
)
_STAND_INS: dict[str, Callable[..., object]] = dict.fromkeys(_RECORDED, _Recorded)
_STAND_INS |= {"collections.defaultdict": lambda *_: {}, "_codecs.encode": lambda *text: text[0]}


def _array(recorded: _Recorded) -> Array:
    _, shape, dtype, by_columns, content = recorded.state
    flat = np.frombuffer(content.encode("latin1"), dtype.state[1] + dtype.arguments[0])
    return flat.reshape(shape, order="F" if by_columns else "C")


def _matrix(recorded: _Recorded) -> Array:
    parts = tuple(_array(recorded.state[name]).copy() for name in ("data", "indices", "indptr"))
    matrix = sparse.csr_array(parts, shape=recorded.state["_shape"])
    matrix.check_format()
    return np.asarray(matrix.toarray())


def _edges(neighbours: dict[int, list[int]]) -> Array:
    """Each arc once and in order, without loops."""
    return np.unique([(u, v) for u, row in neighbours.items() for v in row if u != v], axis=0)
