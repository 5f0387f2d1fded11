"""`windows`: a graph for each stretch of time, from edges that have a time."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Ints
from decurve.errors import DecurveError
from decurve.graph import Graph, as_graph
from decurve.graph.convert import from_frame
from decurve.graph.graph import take_edges, with_provenance
from decurve.graph.options import ReadOptions
from decurve.progress import say
from decurve.studies.graphs.time_spans import Span, bounds, check_spans
from decurve.tables import Column, Contents, Role, Table, assign, listed, unnamed
from decurve.tables.dates import as_dates, format_time, is_time_name, parse_times
from decurve.tables.names import is_unnamed

_CALL = "decurve.studies.windows"
_MOST_EDGES = 7_000_000  # Measuring and saving them takes about 400 bytes each.


def windows(
    graph: Any,
    window: Span,
    step: Span | None = None,
    *,
    time: Column | None = None,
    weight: str | None = "weight",
    date_format: str | None = None,
) -> dict[Hashable, Graph]:
    """Cut a graph whose edges have times into a graph for each window of time.

    A window holds the edges with start ≤ time < start + window, and the nodes at their ends. The
    first starts at the beginning of the earliest edge's month, week or other unit. Weeks begin on
    Monday. A window without edges is left out, and a message says so.

    Args:
        graph: A `Graph`, an edge list as a DataFrame, or a NetworkX graph.
        window: A span such as "month", "2 weeks" or "6 hours", where the times are dates or Unix
            times. Or a number, in the units of the times.
        step: The span between the starts of two windows. By default windows do not overlap.
        time: The column or attribute of the times. By default, the one that plainly is.
        weight: The column or attribute of the weights. It is never that of the times.
        date_format: The format of the dates, such as "%y-%m-%d". By default, the one that fits.

    Returns:
        The graphs in order of time, each under the start of its window.

    Raises:
        DecurveError: If windows that overlap would hold more than 7 million edges in all.

    Examples:
        >>> days = ["2024-01-05", "2024-01-20", "2024-02-03"]
        >>> edges = pd.DataFrame({"from": list("aba"), "to": list("bcc"), "date": days})
        >>> {str(start.date()): each.num_edges for start, each in windows(edges, "month").items()}
        {'2024-01-01': 2, '2024-02-01': 1}
    """
    step = window if step is None else step
    check_spans(window, step)
    if isinstance(graph, pd.DataFrame):
        whole = from_frame(graph, ReadOptions(weight=weight, time=time))
        time = None
    else:
        whole = as_graph(graph, weight)
    column = _times(whole, time, weight)
    if column.name == whole.provenance.weight:
        say(f"{column.name!r} holds the times, so the edges have no weights.")
        whole = with_provenance(replace(whole, weight=None), weight=None)
    cells = column.cells.infer_objects()
    times = parse_times(cells, lambda row: f"Edge {whole.ends(row)}", date_format, _CALL)
    if isinstance(window, str):
        if (dates := as_dates(times)) is None:
            raise DecurveError(
                f"The times run from {times.min()} to {times.max()}, and do not look like dates. "
                "Give the window as a number in the same units."
            )
        times = dates
    elif times.dtype.kind == "M":
        raise DecurveError(
            f"The times are dates, so give the window a unit, as in '{window} days'."
        )
    order = np.argsort(times, kind="stable")
    times, spans = times[order], bounds(times.min(), times.max(), window, step)
    first, stop = (times.searchsorted(pd.Index(ends)) for ends in zip(*spans, strict=True))
    if (edges := int((stop - first).sum())) > max(_MOST_EDGES, whole.num_edges):
        raise DecurveError(
            f"The {len(spans):,} windows overlap, and would hold {edges:,} edges in all. The limit "
            f"is {_MOST_EDGES:,}. Take a longer step, or a shorter window."
        )
    cuts = {start: order[a:b] for (start, _), a, b in zip(spans, first, stop, strict=True)}
    found = {start: _with_edges(whole, np.sort(rows)) for start, rows in cuts.items() if len(rows)}
    empty = [format_time(start) for start in cuts if start not in found]
    if empty:
        say(
            f"Empty windows are left out: {len(empty):,} of {len(empty) + len(found):,} have no "
            f"edges. They start at {listed(empty)}."
        )
    return found


def _times(graph: Graph, asked: Any, weight: str | None) -> Contents:
    """The column of times. One that a reader took for the weights unasked may be named for it."""
    table, taken = Table(pd.DataFrame(graph.edge_data), _CALL), graph.provenance.weight
    if str(asked).isdecimal() and asked not in table.columns:
        asked = unnamed(int(asked) - 1)  # Its number counts the columns of the ends too.

    def fits(column: Contents) -> int:
        if column.name == taken:
            return is_unnamed(taken)
        return 2 * (column.is_numeric or column.has_dates or is_time_name(column.name))

    def doubt(column: Contents) -> str | None:
        return "It is read as the weights otherwise." if column.name == taken else None

    asked = graph.provenance.time if asked is None else asked
    if asked is None and not any(map(fits, table.columns.values())):
        raise DecurveError("The edges have no column of times, so they cannot be cut into windows.")
    weights = Role("weight", "weight", None if weight in (None, "weight") else taken)
    return assign(table, Role("time", "times", asked, fits, is_time_name, doubt), weights)[0][0]


def _with_edges(graph: Graph, rows: Ints) -> Graph:
    """These edges, and only the nodes at their ends."""
    nodes, ends = np.unique([graph.source[rows], graph.target[rows]], return_inverse=True)
    source, target = ends.reshape(2, -1)
    data = None if graph.node_data is None else graph.node_data.iloc[nodes].reset_index(drop=True)
    part = take_edges(graph, rows)
    return replace(part, nodes=graph.nodes[nodes], source=source, target=target, node_data=data)
