"""Sparse matrices from compressed rows that are known to be sound.

SciPy's constructor would check them, which takes as long as to measure a molecule.
"""

from functools import lru_cache
from typing import Any

from numpy.typing import NDArray
from scipy import sparse

from decurve.arrays import Floats, Ints


def square_matrix(start: Ints, columns: Ints, data: Floats) -> sparse.csr_array:
    """The matrix whose row i has the `columns` and the `data` from `start[i]` to `start[i + 1]`."""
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
