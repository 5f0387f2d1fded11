"""Points and time series, as users hold them, in one form."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from decurve.errors import DecurveError
from decurve.graph.matrix import from_tensor, is_tensor, refuse_anndata
from decurve.tables.names import listed


def numeric_table(data: Any, row: str) -> pd.DataFrame:
    """A table of floats with distinct names and no infinity. Messages call each row a `row`."""
    refuse_anndata(data)
    if not isinstance(data, pd.DataFrame):
        array: Any = from_tensor(data) if is_tensor(data) else data
        array = array.toarray() if sparse.issparse(array) else array
        try:
            data = pd.DataFrame(np.asarray(array, np.float64)) if np.ndim(array) == 2 else None
        except (TypeError, ValueError):
            data = None
    if data is None or data.empty:
        raise DecurveError(f"Expected a table of numbers with a row for each {row}.")
    if texts := [name for name, dtype in data.dtypes.items() if dtype.kind not in "biuf"]:
        raise DecurveError(
            f"The column {listed(texts, ' and ')} does not hold numbers. Drop it, or make it the "
            f"index if it names each {row}."
        )
    for names, what in [(data.index, row), (data.columns, "column")]:
        if names.has_duplicates:
            raise DecurveError(
                f"The {what} {names[names.duplicated()].tolist()[0]!r} occurs twice."
            )
    table = data.astype(np.float64)
    if len(endless := table.columns[np.isinf(table).any()].tolist()):
        raise DecurveError(f"The column {endless[0]!r} has an infinite value.")
    return table.set_axis(table.index.to_flat_index().rename(None))
