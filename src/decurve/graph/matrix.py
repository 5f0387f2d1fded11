"""Weight matrices, dense or sparse, and stacks of them."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from decurve.arrays import Bools, Floats, Ints
from decurve.errors import DecurveError
from decurve.graph.graph import Graph, Provenance
from decurve.tables import listed, tell
from decurve.tables.limits import check_nodes

# The relative difference that counts as rounding, by the bytes of a float. Sums that nearly cancel,
# as in a weak correlation, lose several digits more than one operation does.
_ROUNDING = {4: 1e-6, 8: 1e-9}


def is_tensor(data: object) -> bool:
    return hasattr(data, "detach") and hasattr(data, "is_floating_point")


def refuse_anndata(data: object) -> None:
    if type(data).__name__ == "AnnData":
        raise DecurveError(
            "An AnnData is not read as a whole. Its neighbour graph is "
            'adata.obsp["connectivities"], and its points are such arrays as adata.obsm["X_pca"].'
        )


def from_tensor(tensor: Any) -> NDArray[Any]:
    """A tensor's values, from any device and layout. Half precision widens, which is exact."""
    tensor = tensor.detach().cpu().to_dense()
    if tensor.is_floating_point() and tensor.element_size() < 4:
        tensor = tensor.float()
    return np.asarray(tensor.numpy(force=True))


def node_index(names: Iterable[Hashable]) -> pd.Index:
    """An index that leaves tuples whole, and names of mixed types as they are."""
    names = list(names)
    mixed = len(set(map(type, names))) > 1
    return pd.Index(names, dtype=object if mixed else None, tupleize_cols=False)


def as_array(data: Any, loops: bool = False) -> NDArray[np.floating[Any]]:
    """An array, tensor or nested list as finite floats of shape (..., n, n).

    float32 stays as it is, to spare a copy of a large stack, and all else becomes float64. The
    result may share memory with `data`. NaN or infinity on a diagonal becomes 0, since loops are
    dropped anyway, unless the caller says that it uses the `loops`. A node whose row and column
    are all NaN loses its edges.
    """
    refuse_anndata(data)
    try:
        array = np.asarray(_untensored(data))
        if array.dtype == object and array.ndim:
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise DecurveError(
            f"The weights must be numbers, in rows and matrices of one size ({error})."
        ) from error
    if array.ndim == 0:
        raise DecurveError(
            f"Cannot take a {type(data).__name__} as a graph. Give a Graph, a NetworkX graph, a "
            "SciPy sparse matrix, PyG Data, a DataFrame, or an array or tensor (..., n, n); "
            "decurve.read_graph reads a file."
        )
    _check_matrix(array.shape, array.dtype)
    if array.dtype != np.float32:
        array = array.astype(np.float64, copy=False)
    if (finite := np.isfinite(array)).all():
        return array
    holes = find_holes(np.isnan(array), range(array.shape[-1]))
    allowed = finite | holes[..., None] | holes[..., None, :]
    if not (allowed := allowed | (np.eye(array.shape[-1], dtype=bool) & (not loops))).all():
        entry = tuple(map(int, np.unravel_index(np.argmin(allowed), array.shape)))
        raise DecurveError(f"The weight at entry {entry} is {array[entry]}; it must be finite.")
    return np.where(finite, array, 0)


def find_holes(
    missing: Bools, nodes: Sequence[Hashable] | pd.Index, empty: Bools | None = None
) -> Bools:
    """The nodes of matrices (..., n, n) whose rows and columns are all `missing`, which is told.

    Where other cells are `empty` too, an empty row is only a node without edges.
    """
    gaps = missing | np.eye(missing.shape[-1], dtype=bool)
    holes = np.asarray(gaps.all(axis=-1) & gaps.all(axis=-2))
    holes &= (~holes).sum(axis=-1, keepdims=True) > 1
    if empty is not None and holes.any() and empty[holes].any():
        holes &= not (empty & ~np.eye(len(holes), dtype=bool))[~holes][:, ~holes].any()
    for *matrix, _ in np.argwhere(holes.any(axis=-1, keepdims=True)).tolist():
        names = listed(pd.Index(nodes)[holes[tuple(matrix)]].tolist())
        where = f" of matrix {', '.join(map(str, matrix))}" * bool(matrix)
        counted = " (counting from 0)" * isinstance(nodes, range)
        tell(f"Left out, having no values: {names}{where}{counted}.")
    return holes


def from_matrix(matrix: Any, nodes: pd.Index | None = None) -> Graph:
    """The graph whose arc x→y has the weight `matrix[x, y]`.

    It is undirected if the matrix is symmetric, or is so but for rounding.
    """
    _check_matrix(matrix.shape, matrix.dtype)
    if matrix.ndim != 2:
        raise DecurveError(f"Expected one graph, but this is a stack of shape {matrix.shape}.")
    check_nodes(matrix.shape[0])
    row, column, values, mirrored = _entries(matrix)
    evened = (
        None
        if mirrored is None
        else nearly_symmetric_weights(values, mirrored, row == column, matrix.dtype)
    )
    weight, listed = (values, slice(None)) if evened is None else (evened, row <= column)
    rounded = evened is not None and not np.array_equal(evened, values, equal_nan=True)
    reason = "because the matrix is symmetric" + " but for rounding" * rounded
    if evened is None:
        reason = "from row to column, because the matrix is not symmetric"
    nodes = pd.RangeIndex.from_range(range(matrix.shape[0])) if nodes is None else nodes
    zero = tuple(nodes[ends].tolist()) if (ends := stored_zero(matrix, len(values))) else ()
    return Graph(
        nodes=nodes,
        source=row[listed],
        target=column[listed],
        weight=None if (values == 1).all() else weight[listed],
        directed=evened is None,
        provenance=Provenance("matrix", direction=reason, evened=rounded, stored_zero=zero),
    )


def nearly_symmetric_weights(
    forward: Floats, backward: Floats, loops: Bools, dtype: np.dtype[Any]
) -> Floats | None:
    """The mean weight of each arc and its reverse, or None if they differ beyond rounding.

    Each pair is judged by its own size, because a tiny weight is a long distance and matters.
    """
    tolerance = _ROUNDING.get(dtype.itemsize, _ROUNDING[8]) if dtype.kind == "f" else 0.0
    if np.array_equal(forward, backward):
        return forward
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.where(loops, 0.0, backward - forward)
    return (
        forward + gap / 2 if ((np.abs(gap) <= tolerance * np.abs(forward)) | loops).all() else None
    )


def stored_zero(matrix: Any, entries: int) -> list[int]:
    """The ends of a zero off the diagonal that is a value, and not the absence of an edge.

    A sparse matrix stores it. In a dense one that is nearly full, it joins two identical rows.
    """
    if sparse.issparse(matrix):
        if matrix.format in ("bsr", "dia") or matrix.nnz == entries:  # These two pad with zeros.
            return []
        stored = sparse.coo_array(matrix)
        pairs = np.transpose(stored.coords)[(stored.data == 0) & (stored.row != stored.col)]
        return [*pairs[:1].flat]
    if not 0.8 * len(matrix) * (len(matrix) - 1) <= entries < len(matrix) * (len(matrix) - 1):
        return []
    x, y = ((matrix == 0) & ~np.eye(len(matrix), dtype=bool)).nonzero()
    return (
        [x[0], y[0]]
        if np.allclose(matrix[x[0]], matrix[y[0]]) and np.ptp(matrix[matrix != 0] * 1.0)
        else []
    )


def _entries(matrix: Any) -> tuple[Ints, Ints, Floats, Floats | None]:
    """The rows, columns and values of the entries that are not zero, in order.

    Last come the values of their mirror images, or None if one of those is zero.
    """
    if not sparse.issparse(matrix):
        row, column = (given := matrix != 0).nonzero()
        mirrored = matrix[column, row].astype(np.float64) if (given == given.T).all() else None
        return row, column, matrix[given].astype(np.float64), mirrored
    rows = _canonical(matrix)
    row, turned = np.arange(rows.shape[0]).repeat(np.diff(rows.indptr)), rows.tocsc()
    same = np.array_equal(rows.indices, turned.indices) and np.array_equal(
        rows.indptr, turned.indptr
    )
    return row, rows.indices.astype(np.int64), rows.data, turned.data if same else None


def _canonical(matrix: Any) -> sparse.csr_array:
    """A sorted copy without zeros. Repeats add up as doubles, since a small type would overflow."""
    if matrix.format == "csr":
        places = matrix.indices.copy(), matrix.indptr.copy()
        rows = sparse.csr_array((matrix.data.astype(np.float64), *places), shape=matrix.shape)
        rows.check_format()
        rows.sum_duplicates()
    else:
        listed = sparse.coo_array(matrix)
        rows = sparse.csr_array((listed.data.astype(np.float64), listed.coords), shape=matrix.shape)
    rows.eliminate_zeros()
    if matrix.dtype == bool:
        rows.data[:] = 1
    return rows


def _untensored(data: Any) -> Any:
    if is_tensor(data):
        return from_tensor(data)
    if isinstance(data, np.ma.MaskedArray):
        return data.filled(0)
    if isinstance(data, list | tuple) and any(map(is_tensor, data)):
        return [_untensored(part) for part in data]
    return data


def _check_matrix(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if 0 in shape:
        raise DecurveError(f"The graph is empty: its matrix has shape {shape}.")
    hint = ""
    if len(shape) == 2 and shape[1] in (2, 3):
        hint = " If these are edges, pass networkx.Graph(edges) or networkx.DiGraph(edges)."
    if dtype.kind not in "biuf":
        found = "text" if dtype.kind in "US" else dtype
        raise DecurveError(f"The weights must be real numbers, not {found}.{hint}")
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise DecurveError(
            f"A weight matrix must be square, (..., n, n), not of shape {shape}.{hint}"
        )
