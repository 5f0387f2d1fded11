"""`correlations`: networks of time series, for the whole span or for rolling windows."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from decurve.checks import check_count
from decurve.errors import DecurveError
from decurve.studies.graphs.numeric import numeric_table
from decurve.studies.graphs.time_spans import bounds, check_spans
from decurve.tables import listed, tell
from decurve.tables.dates import format_time

_LEAST_ROWS = 3
_MOST_ENTRIES = 100_000_000
_FEWER_SERIES = (
    "Keep the most variable series, or put one in each row and pass --neighbours 15 --distance "
    "correlation (in Python, decurve.studies.nearest_neighbours)."
)


def correlations(
    series: Any, window: int | str | None = None, step: int | str | None = None
) -> Any:
    """Pearson's correlations between time series, in all rows or in each window.

    Where values are missing, two series are correlated over the rows in which both have one. A
    series that is constant in a window, or has values in under half of its rows, is left out of it.
    Without a window, one that is constant or has under three values gets NaN, and so no edges.

    Args:
        series: A DataFrame or an array (times, series). An index of dates or numbers is sorted.
        window: How many rows a window has. Where the index holds dates, it may be a span such as
            "month" or "2 weeks". By default all rows are used at once.
        step: The rows or the span between the starts of two windows. By default windows do not
            overlap. Rows at the end that fill no window of rows are not used.

    Returns:
        A labelled matrix, or with `window` a dict of them. A window is named by the time of its
        last row, so it holds nothing from after that time.

    Examples:
        >>> series = pd.DataFrame({"a": [1, 2, 3, 4, 5, 6], "b": [2, 4, 6, 3, 2, 1]})
        >>> {time: float(r.loc["a", "b"]) for time, r in correlations(series, 3).items()}
        {2: 1.0, 5: -1.0}
    """
    check_size(np.shape(series)[-1] if hasattr(series, "shape") and series.ndim == 2 else 0)
    table = numeric_table(series, "time")
    if table.index.dtype.kind in "Mmiuf" or isinstance(table.index, pd.PeriodIndex):
        table = table.sort_index()
    if table.shape[1] < 2:
        raise DecurveError(
            "A network of correlations needs two series or more, one in each column."
        )
    if gaps := int(table.isna().to_numpy().sum()):
        tell(
            f"Missing values: {gaps:,}. Each pair of series is correlated where both have a value."
        )
    if window is None:
        if step is not None:
            raise DecurveError("A step needs a window.")
        matrix = _correlated(table, _LEAST_ROWS, "")
        if absent := table.columns.difference(matrix.columns, sort=False).tolist():
            tell(f"Left out, being constant or without values: {listed(absent)}.")
        return matrix.reindex(table.columns, columns=table.columns) if absent else matrix
    step = window if step is None else step
    if isinstance(window, str) or isinstance(step, str):
        cuts = _by_calendar(table.index, window, step)
    else:
        cuts = _by_count(len(table), window, step)
    check_size(table.shape[1], len(cuts))
    times, found, absent = table.index.tolist(), dict[Hashable, pd.DataFrame](), list[Hashable]()
    for cut in cuts:
        rows, last = table.iloc[cut], times[cut.stop - 1]
        where = f" from {format_time(times[cut.start])} to {format_time(last)}"
        # A few values would give a correlation near ±1 by chance, and so the strongest edges.
        found[last] = _correlated(rows, max(_LEAST_ROWS, len(rows) / 2), where)
        absent += rows.columns.difference(found[last].columns, sort=False).tolist()
    if absent:
        tell(
            "A series is left out of a window in which it is constant or lacks most values. That "
            f"applies to {listed(list(dict.fromkeys(absent)))}, {len(absent):,} times in all."
        )
    return found


def check_size(series: int, windows: int = 1, spare: int = 0) -> None:
    """Refuse more correlations than fit in memory. Up to `spare` columns may be no series."""
    if windows * max(series - spare, 0) ** 2 > _MOST_ENTRIES:
        remedy = f"In {windows:,} windows that is too many; take a longer step, or fewer series."
        raise DecurveError(
            f"{series:,} series have {series**2:,} correlations, and the limit is "
            f"{_MOST_ENTRIES:,}. {remedy if windows > 1 else _FEWER_SERIES}"
        )


def _by_count(rows: int, window: int, step: int) -> list[slice]:
    check_count("window", window, least=_LEAST_ROWS)
    if window > rows:
        raise DecurveError(f"The window has {window:,} rows, but the series only {rows:,}.")
    stops = range(window, rows + 1, check_count("step", step, 1))
    return [slice(stop - window, stop) for stop in stops]


def _by_calendar(times: pd.Index, window: int | str, step: int | str) -> list[slice]:
    """The rows of each window, without the windows that have too few for their correlations."""
    check_spans(window, step)
    dates = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    if not isinstance(dates, pd.DatetimeIndex) or dates.hasnans:
        raise DecurveError("Some rows have no dates, so give the window as a number of rows.")
    # The calendar is the local one, unless the clocks went back between two rows.
    local = dates.tz_localize(None)
    dates = local if local.is_monotonic_increasing else dates.tz_convert(None)
    ends = dict(bounds(dates[0], dates[-1], window, step))
    first, stop = (
        dates.searchsorted(pd.DatetimeIndex(each)) for each in ([*ends], [*ends.values()])
    )
    sizes = stop - first
    if sizes.max() < _LEAST_ROWS:
        raise DecurveError(f"No window has {_LEAST_ROWS} rows. Take a longer one than {window!r}.")
    # Overlapping windows may end on the same row, which names them. The first has the most rows.
    enough = sizes >= max(_LEAST_ROWS, np.median(sizes) / 2)
    enough &= np.diff(stop, prepend=0) > 0
    if short := [format_time(start) for start, kept in zip(ends, enough, strict=True) if not kept]:
        tell(
            f"Windows with few rows, or no new ones, are left out: {len(short):,} of "
            f"{len(ends):,}. They start at {listed(short)}."
        )
    return list(map(slice, first[enough], stop[enough]))


def _correlated(rows: pd.DataFrame, least: float, where: str) -> pd.DataFrame:
    """The correlations of the series that vary, and have `least` values or more."""
    rows = rows.loc[
        :, (rows.count() >= least) & (rows.max() - rows.min() > 1e-14 * rows.abs().max())
    ]
    if rows.shape[1] < 2:
        raise DecurveError(f"Fewer than two series vary and have {least:g} values{where}.")
    if rows.notna().all(axis=None):
        matrix = np.corrcoef(rows.to_numpy(), rowvar=False)
    else:
        matrix = rows.corr(min_periods=_LEAST_ROWS).to_numpy()
    if (undefined := np.argwhere(np.isnan(matrix))).size:
        x, y = rows.columns[undefined[0]].tolist()
        raise DecurveError(
            f"The series {x!r} and {y!r} have no correlation{where}: they share fewer than "
            f"{_LEAST_ROWS} rows, or one is constant in those."
        )
    # What is left of an exact 0 by rounding would be an edge of enormous length.
    matrix = np.where(abs(matrix) < 1e-14, 0, (matrix + matrix.T) / 2)
    np.fill_diagonal(matrix, 1)
    return pd.DataFrame(matrix, rows.columns, rows.columns)
