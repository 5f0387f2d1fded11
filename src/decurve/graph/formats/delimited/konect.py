"""KONECT's edge lists, whose first comment states their kind and what their third column means."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from decurve.graph.graph import Graph, noted
from decurve.graph.options import DEFAULT_WEIGHT, ReadOptions
from decurve.graph.tabular.edge_list import from_edge_list
from decurve.tables import Table
from decurve.tables.numbers import parse_weights

_KIND = re.compile(r"%\s*(sym|asym|bip)\b[\s,;]*(\w*)")
_COLUMNS = ["source", "target", DEFAULT_WEIGHT, "time"]


def is_konect(comments: Sequence[str]) -> bool:
    """Whether the comments at the top of a file have a line such as "% asym positive"."""
    return any(map(_KIND.match, comments))


def from_konect(table: Table, comments: Sequence[str], options: ReadOptions) -> Graph:
    """The graph as it stands after its last event, with repeats counted where the file says so."""
    kind, weighting = next(filter(None, map(_KIND.match, comments))).groups()
    cells = table.cells.rename(columns=dict(zip(table.cells.columns, _COLUMNS, strict=False)))
    remark = None
    if kind == "bip":
        # Each side is numbered from 1.
        for end, side in zip(_COLUMNS, "LR", strict=False):
            cells[end] = cells[end].mask(cells[end] != "", side + cells[end])
        remark = "bipartite: L and R in front of a name tell the two sides apart"
    if DEFAULT_WEIGHT in cells or weighting == "positive":
        cells[DEFAULT_WEIGHT] = cells.get(DEFAULT_WEIGHT, pd.Series("", cells.index)).replace(
            "", "1"
        )
    is_dynamic = weighting == "dynamic" and DEFAULT_WEIGHT in cells
    table, directed = replace(table, cells=cells, has_header=True), kind == "asym"
    if options.source is None and options.target is None:
        options = replace(options, source="source", target="target")
    asked = replace(options, weight=DEFAULT_WEIGHT) if is_dynamic else options
    graph = from_edge_list(table, asked, (), directed)
    if is_dynamic:
        graph = _after_last_event(graph, table, directed)
    if weighting == "positive" and options.weight == DEFAULT_WEIGHT:
        graph = _with_repeats_added(graph)
    return noted(graph, remark, format=f"KONECT, {kind} {weighting}".strip())


def _pair_numbers(graph: Graph, directed: bool) -> pd.Series:
    x, y = graph.source, graph.target
    if not directed:
        x, y = np.minimum(x, y), np.maximum(x, y)
    return pd.Series(x * graph.num_nodes + y)


def _after_last_event(graph: Graph, table: Table, directed: bool) -> Graph:
    """The edges whose latest event added them: +1 adds an edge, and −1 removes it."""
    assert graph.weight is not None
    pairs = _pair_numbers(graph, directed)
    if "time" in table.cells:
        times = parse_weights(table.cells["time"], table.locate, what="time")
        pairs = pairs.iloc[np.argsort(times, kind="stable")]
    last = np.sort(pairs.drop_duplicates(keep="last").index.to_numpy())
    present = last[graph.weight[last] > 0]
    remark = f"dynamic: of {graph.num_edges:,} events, the edges that remain at the end"
    return noted(replace(_take(graph, present), weight=None), remark, weight=None)


def _with_repeats_added(graph: Graph) -> Graph:
    pairs = _pair_numbers(graph, graph.directed)
    if pairs.is_unique:
        return graph
    first = np.flatnonzero(~pairs.duplicated())
    total = pd.Series(graph.weight).groupby(pairs, sort=False).sum().to_numpy()
    return noted(replace(_take(graph, first), weight=total), "the repeats of an edge are counted")


def _take(graph: Graph, edges: np.ndarray) -> Graph:
    data = None if graph.edge_data is None else graph.edge_data.iloc[edges].reset_index(drop=True)
    return replace(
        graph, source=graph.source[edges], target=graph.target[edges], weight=None, edge_data=data
    )
