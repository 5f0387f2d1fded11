"""The curvatures of many graphs as tables with a row for each graph."""

from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.geometry import Curvature, Curvatures
from decurve.geometry.result import as_index
from decurve.geometry.signs import is_negative
from decurve.graph.graph import pair_keys
from decurve.graph.matrix import node_index


def by_graph(result: Curvature | Curvatures) -> pd.DataFrame:
    """Sum up the curvature of each graph of a collection or a stack.

    Args:
        result: What `decurve.curvature` returned.

    Returns:
        A row for each graph, indexed by its name. `pairs` counts the edges or pairs that were asked
        for, and `undefined_share` is the share of them without a curvature. The others are
        described by `mean`, `median`, `lower_quartile`, `upper_quartile` and `negative_share`.

    Examples:
        >>> import decurve, networkx as nx
        >>> many = decurve.curvature({"ring": nx.cycle_graph(6), "clique": nx.complete_graph(3)})
        >>> by_graph(many)["mean"].to_dict()
        {'ring': 0.0, 'clique': 0.5}
    """
    _, names, rows = _laid_out(result)
    values = pd.Series(result.values)
    negative = pd.Series(is_negative(values, result.kind), dtype=float).mask(values.isna())
    of_graph = values.groupby(rows)
    columns = {
        "pairs": of_graph.size(),
        "undefined_share": values.isna().groupby(rows).mean(),
        "mean": of_graph.mean(),
        "median": of_graph.median(),
        "lower_quartile": of_graph.quantile(0.25),
        "upper_quartile": of_graph.quantile(0.75),
        "negative_share": negative.groupby(rows).mean(),
    }
    table = pd.DataFrame(columns).reindex(range(len(names))).set_axis(names)
    return table.assign(pairs=table["pairs"].fillna(0).astype(int))


def by_pair(result: Curvature | Curvatures) -> tuple[pd.DataFrame, Floats, bool]:
    """The pairs that any graph has, their values (graphs, pairs), and whether order matters.

    If the two orders of each pair have the same value in every graph, only one of them is listed.
    """
    (frame, names, rows), size = _laid_out(result), len(result.nodes)
    x, y = (result.nodes.get_indexer(frame[end]) for end in ("source", "target"))
    keys, column = np.unique(pair_keys(x, y, size, directed=False), return_inverse=True)
    values = np.full((2, len(names), len(keys)), np.nan)
    values[1 * (x > y), rows, column] = result.values
    members = _members(result)
    both = np.repeat([not member.directed for member in members], list(map(len, members)))
    values[1 * (x < y)[both], rows[both], column[both]] = result.values[both]
    ends = np.stack(np.divmod(keys, size))
    if directed := not np.allclose(values[0], values[1], rtol=1e-6, atol=1e-9, equal_nan=True):
        ends, values = np.hstack([ends, ends[::-1]]), np.hstack(list(values))[None]
    measured = ~np.isnan(values[0]).all(axis=0)
    source, target = ends[:, measured]
    pairs = pd.DataFrame({"source": result.nodes[source], "target": result.nodes[target]})
    return pairs, values[0][:, measured], directed


def _members(result: Curvature | Curvatures) -> list[Curvature]:
    """The result for each member of a collection. One graph or stack is its own only member."""
    return list(result) if isinstance(result, Curvatures) else [result]


def _laid_out(result: Any) -> tuple[pd.DataFrame, pd.Index, Ints]:
    """The table of all pairs, the names of the graphs, and the position of each pair's graph."""
    if not isinstance(result, Curvature | Curvatures):
        raise DecurveError(
            f"Expected what decurve.curvature returns, not a {type(result).__name__}. Measure the "
            "graphs first."
        )
    frame = result.to_frame()
    matrix_names = frame.drop(columns=["source", "target", "curvature"])
    if not len(matrix_names.columns):
        return frame, pd.RangeIndex(1, name="graph"), np.zeros(len(frame), np.int64)
    if isinstance(result, Curvatures) and list(matrix_names) == ["graph"]:
        names = node_index(result.keys()).rename("graph")
    else:
        names = result.node_curvature().index
    return frame, names, names.get_indexer(as_index(matrix_names))
