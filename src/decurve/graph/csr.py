"""Sparse matrices in compressed rows (CSR): making them cheaply, and working on their entries."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from decurve.arrays import Bools, Floats, Ints


def square_matrix(start: Ints, columns: Ints, data: Floats) -> sparse.csr_array:
    """The matrix whose row i has the `columns` and the `data` from `start[i]` to `start[i + 1]`.

    Nothing is checked, because SciPy's constructor would take as long as to measure a molecule.
    """
    return with_parts(_shell(len(start) - 1), indptr=start, indices=columns, data=data)


def with_parts(matrix: sparse.csr_array, **parts: NDArray[Any]) -> sparse.csr_array:
    """A matrix that shares all with this one but the given `indptr`, `indices` or `data`."""
    other = object.__new__(type(matrix))
    vars(other).update(vars(matrix), **parts)
    return other


@lru_cache(maxsize=256)
def _shell(size: int) -> sparse.csr_array:
    """A matrix that has its shape and no rows, so that it takes no memory."""
    shell = sparse.csr_array((size, size))
    del shell.indptr
    return shell


def rows_of(matrix: sparse.csr_array) -> Ints:
    """The row of each stored entry."""
    return np.arange(matrix.shape[0]).repeat(matrix.indptr[1:] - matrix.indptr[:-1])


def ends_of(matrix: sparse.csr_array) -> tuple[Ints, Ints]:
    """The row and the column of each stored entry."""
    return rows_of(matrix), matrix.indices.astype(np.int64)


def has_unequal_weights(matrix: sparse.csr_array) -> bool:
    """Whether the stored entries differ from one another."""
    return bool(np.count_nonzero(matrix.data != matrix.data[:1]))


def with_data(matrix: sparse.csr_array, data: NDArray[Any]) -> sparse.csr_array:
    """The same entries with other values."""
    return with_parts(matrix, data=data)


def transposed(matrix: sparse.csr_array) -> sparse.csr_array:
    """The transpose of a square matrix. Its compressed rows are that matrix's columns."""
    columns = matrix.tocsc()
    return square_matrix(columns.indptr, columns.indices, columns.data)


def keep_entries(matrix: sparse.csr_array, keep: Bools) -> sparse.csr_array:
    """The matrix with only those of its stored entries where `keep` is true."""
    if keep.all():
        return matrix
    start = np.concatenate([[0], np.cumsum(keep)])[matrix.indptr]
    return sparse.csr_array((matrix.data[keep], matrix.indices[keep], start), shape=matrix.shape)


def diagonal_block(matrix: sparse.csr_array, nodes: slice) -> sparse.csr_array:
    """The rows and columns of some consecutive `nodes` that have no entries with any others."""
    start, size = matrix.indptr[nodes.start : nodes.stop + 1], nodes.stop - nodes.start
    entries = slice(start[0], start[-1])
    columns = matrix.indices[entries] - int(nodes.start)
    return sparse.csr_array((matrix.data[entries], columns, start - start[0]), shape=(size, size))


def block_diagonal(blocks: list[sparse.csr_array]) -> sparse.csr_array:
    """Square matrices side by side. SciPy's `block_diag` would need several times the memory."""
    if len(blocks) == 1:
        return blocks[0]
    nodes, entries = np.cumsum([(0, 0), *((each.shape[0], each.nnz) for each in blocks)], axis=0).T
    index = np.int32 if entries[-1] < 2**31 else np.int64
    start, columns = np.zeros(nodes[-1] + 1, index), np.empty(entries[-1], index)
    for b, block in enumerate(blocks):
        start[nodes[b] : nodes[b + 1] + 1] = block.indptr + entries[b]
        columns[entries[b] : entries[b + 1]] = block.indices + nodes[b]
    data = np.concatenate([block.data for block in blocks])
    return sparse.csr_array((data, columns, start), shape=(nodes[-1], nodes[-1]))


def add_keeping_zeros(a: sparse.csr_array, b: sparse.csr_array) -> sparse.csr_array:
    """a + b, with an entry wherever either has one. SciPy's sum drops the entries that are 0."""
    if np.array_equal(a.indptr, b.indptr) and np.array_equal(a.indices, b.indices):
        return with_data(a, a.data + b.data)
    marked = with_data(a, a.data + 1j) + with_data(b, b.data + 1j)
    return with_data(marked, marked.data.real.copy())


def normalise_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Each row divided by its sum, which may itself be too large for a float."""
    count = np.diff(matrix.indptr)
    start, count = matrix.indptr[:-1][count > 0], count[count > 0]
    scaled = matrix.data / np.repeat(np.maximum.reduceat(matrix.data, start), count)
    return with_data(matrix, scaled / np.repeat(np.add.reduceat(scaled, start), count))
