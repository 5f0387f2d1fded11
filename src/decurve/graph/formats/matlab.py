"""MATLAB's `.mat` files of versions 5 to 7, which SciPy reads."""

import struct
import zlib
from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from decurve.arrays import Reals
from decurve.errors import DecurveError
from decurve.graph.formats.numpy_files import graph_of_matrix, stack_as_asked
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.matrix import as_array
from decurve.graph.options import MATRIX, ReadOptions, question
from decurve.tables import limits
from decurve.tables.opening import choose_part, parsing

_HEADER_BYTES = 128
_COMPRESSED = 15


def read_matlab(data: bytes, options: ReadOptions) -> Graph | Reals:
    """A square matrix, perhaps in a struct. An n × n × k array or k cells are a stack of k."""
    from scipy.io import loadmat

    with parsing("MATLAB data"):
        _check_expansion(data)
        matrices = dict(_matrices(loadmat(BytesIO(data), simplify_cells=True, spmatrix=False)))
        if not matrices:
            raise DecurveError("The file holds no square matrix of numbers.")
        matrix = matrices[name := choose_part("array", list(matrices), options.part)]
        # SciPy's compiled code trusts the indices.
        for each in filter(sparse.issparse, matrix if isinstance(matrix, list) else [matrix]):
            each.check_format(full_check=True)
    if isinstance(matrix, list):
        return stack_as_asked(_stacked(matrix, name), options)
    if matrix.ndim > 2:
        return stack_as_asked(as_array(np.moveaxis(matrix, (0, 1), (-2, -1))), options)
    if options.format != "matrix" and _may_list_edges(matrix):
        doubt = f"The array {name!r} may be a list of edges. If so, save it as CSV."
        raise question(doubt, MATRIX)
    nodes = pd.RangeIndex(1, matrix.shape[0] + 1)
    graph = graph_of_matrix(matrix, "MATLAB matrix", options, nodes)
    return with_provenance(graph, "nodes numbered from 1", part=f"array {name!r}")


def _may_list_edges(matrix: Any) -> bool:
    """Whether a small square array could also be rows of two node numbers and perhaps a weight."""
    if sparse.issparse(matrix) or len(matrix) > 3 or (matrix == matrix.T).all():
        return False
    ends = matrix[:, :2].real
    return bool((ends >= 1).all() and (ends % 1 == 0).all())


def _matrices(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _matrices(value, f"{prefix}{name}.")
        elif _is_matrix(value):
            yield prefix + name, value
        elif isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object):
            cells = [*(value.flat if isinstance(value, np.ndarray) else value)]
            if cells and all(isinstance(cell, dict) for cell in cells):
                fields = {field: [cell.get(field) for cell in cells] for field in cells[0]}
                yield from _matrices(fields, f"{prefix}{name}.")
            elif any(map(_is_matrix, cells)):
                yield prefix + name, cells


def _is_matrix(value: Any) -> bool:
    is_array = (isinstance(value, np.ndarray) or sparse.issparse(value)) and value.ndim > 1
    return bool(is_array and value.shape[0] == value.shape[1] > 1 and value.dtype.kind in "biufc")


def _stacked(cells: list[Any], name: str) -> Reals:
    """The matrices of a cell array, or of one field of a struct array."""
    shape = next(filter(_is_matrix, cells)).shape[:2]
    for number, cell in enumerate(cells, 1):
        if not _is_matrix(cell) or cell.shape != shape:
            raise DecurveError(
                f"Element {number} of {name!r} is no matrix of shape {shape} like the others, so "
                "their nodes cannot be aligned. Fill the rows and columns that it lacks with NaN."
            )
    limits.check_size(8 * len(cells) * shape[0] ** 2, limits.MAX_ARRAY_BYTES)
    return as_array(np.stack([cell.toarray() if sparse.issparse(cell) else cell for cell in cells]))


def _check_expansion(data: bytes) -> None:
    """Unpack each compressed variable without keeping it, since SciPy would keep it all."""
    tag = struct.Struct("<II" if data[126:128] == b"IM" else ">II")
    offset, size = _HEADER_BYTES, 0
    while offset < len(data):
        kind, length = tag.unpack_from(data, offset)
        start, offset = offset + tag.size, offset + tag.size + length
        if offset > len(data):
            raise ValueError("it ends inside a variable")
        stream = zlib.decompressobj()
        for piece in range(start, offset, 2**14) if kind == _COMPRESSED else ():
            size += len(stream.decompress(data[piece : min(piece + 2**14, offset)]))
            limits.check_expansion(size, len(data), free=limits.MAX_FILE_BYTES)
            limits.check_size(size, limits.MAX_ARRAY_BYTES)
