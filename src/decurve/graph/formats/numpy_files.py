"""NumPy's npy and npz files, and SciPy's sparse matrices. Nothing is ever unpickled."""

import math
import zipfile
from io import BytesIO
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.lib import format as npy
from scipy import sparse

from decurve.arrays import Reals
from decurve.errors import DecurveError, unknown
from decurve.graph.direction import redirect
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.matrix import as_array, from_matrix
from decurve.graph.options import DEFAULT_WEIGHT, ReadOptions
from decurve.graph.tabular.weights import reweigh
from decurve.tables import limits
from decurve.tables.opening import choose_part, parsing


def load_npy(data: bytes) -> Reals:
    with parsing("NumPy data"):
        _check_header(BytesIO(data), len(data))
        return _as_stack(np.load(BytesIO(data), allow_pickle=False))


def load_npz(data: bytes, part: str | int | None) -> Any:
    """One array of an archive, or the sparse matrix that `scipy.sparse.save_npz` wrote."""
    with parsing("NumPy data"), zipfile.ZipFile(BytesIO(data)) as archive:
        shapes = {}
        for member in archive.infolist():
            with archive.open(member) as file:
                shapes[member.filename.removesuffix(".npy")] = _shape(file)
        if {"format", "shape", "data"} <= set(shapes):
            return _load_sparse(data, archive)
        square = [
            name
            for name, shape in shapes.items()
            if len(shape) > 1 and shape[-2] in (shape[-1], shape[0] * (len(shape) == 3))
        ]
        name = choose_part("array", square if square and part is None else list(shapes), part)
        member = archive.getinfo(f"{name}.npy")
        with archive.open(member) as file:
            _check_header(file, member.file_size)
            file.seek(0)
            return _as_stack(npy.read_array(file, allow_pickle=False))


def read_npy(data: bytes, options: ReadOptions) -> Graph | Reals:
    return _graph_or_stack(load_npy(data), "NumPy matrix", options)


def read_npz(data: bytes, options: ReadOptions) -> Graph | Reals:
    return _graph_or_stack(load_npz(data, options.part), "matrix in a NumPy archive", options)


def graph_of_matrix(
    matrix: Any, format: str, options: ReadOptions, nodes: pd.Index | None = None
) -> Graph:
    """The graph of a matrix that a file of this format holds, with the options applied."""
    graph = with_provenance(from_matrix(matrix, nodes), format=format)
    return redirect(reweigh(graph, options.weight), options.directed)


def stack_as_asked(stack: Reals, options: ReadOptions) -> Reals:
    """A stack of matrices with the options applied."""
    if options.directed is False:
        raise DecurveError("A stack is directed; --symmetrize adds to each matrix its transpose.")
    if options.weight not in (None, DEFAULT_WEIGHT):
        raise unknown("weight", options.weight, [DEFAULT_WEIGHT])
    return as_array(stack != 0) if options.weight is None else stack


def _as_stack(array: np.ndarray) -> Reals:
    """The array as (..., n, n). One of shape (n, n, k) is k matrices, as MATLAB's users have it."""
    matrices_last = array.ndim == 3 and array.shape[0] == array.shape[1] != array.shape[2]
    return as_array(np.moveaxis(array, 2, 0) if matrices_last else array)


def _graph_or_stack(matrix: Any, format: str, options: ReadOptions) -> Graph | Reals:
    if matrix.ndim == 2:
        return graph_of_matrix(matrix, format, options)
    return stack_as_asked(matrix, options)


def _load_sparse(data: bytes, archive: zipfile.ZipFile) -> Any:
    for member in archive.infolist():
        with archive.open(member) as file:
            _check_header(file, member.file_size)
    limits.check_nodes(int(np.load(BytesIO(data), allow_pickle=False)["shape"].max()))
    matrix = sparse.load_npz(BytesIO(data))
    # SciPy's compiled code trusts the indices.
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    return shape, dtype


def _shape(file: IO[bytes]) -> tuple[int, ...]:
    return _header(file)[0]


def _check_header(file: IO[bytes], size: int) -> None:
    shape, dtype = _header(file)
    if dtype.hasobject:
        raise DecurveError("The array holds pickled objects, which are never loaded; save numbers.")
    if math.prod(shape) * dtype.itemsize > size:
        raise DecurveError(f"The header claims the shape {shape}, more than the file holds.")
