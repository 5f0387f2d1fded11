"""KONECT's edge lists, whose first comment states their kind and what their third column means."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from decurve.graph.graph import Graph, pair_numbers, take_edges, with_provenance
from decurve.graph.options import DEFAULT_WEIGHT, ReadOptions
from decurve.graph.tabular.edge_list import from_edge_list
from decurve.tables import Table, parse_numbers

_KIND = re.compile(r"%\s*(sym|asym|bip)\b[\s,;]*(\w*)")
_COLUMNS = ["source", "target", DEFAULT_WEIGHT, "time"]


def stated_kind(comments: Sequence[str]) -> re.Match[str] | None:
    """The comment such as "% asym positive" that marks a file as KONECT's."""
    return next(filter(None, map(_KIND.match, comments)), None)


def from_konect(table: Table, kind: str, weighting: str, options: ReadOptions) -> Graph:
    """The graph as it stands after its last event, with repeats counted where the file says so."""
    cells = table.cells.rename(columns=dict(zip(table.cells.columns, _COLUMNS, strict=False)))
    remark = None
    if kind == "bip":  # Each side is numbered from 1.
        for end, side in zip(_COLUMNS, "LR", strict=False):
            cells[end] = cells[end].mask(cells[end] != "", side + cells[end])
        remark = "bipartite: L and R in front of a name tell the two sides apart"
    if DEFAULT_WEIGHT in cells or weighting == "positive":
        given = cells.get(DEFAULT_WEIGHT, pd.Series("", cells.index))
        cells[DEFAULT_WEIGHT] = given.replace("", "1")
    if options.source is None and options.target is None:
        options = replace(options, source="source", target="target")
    if is_dynamic := weighting == "dynamic" and DEFAULT_WEIGHT in cells:
        options = replace(options, weight=DEFAULT_WEIGHT)
    directed = kind == "asym"
    graph = from_edge_list(replace(table, cells=cells, has_header=True), options, (), directed)
    if is_dynamic:
        graph = _after_last_event(graph, cells, pair_numbers(graph, directed))
    elif weighting == "positive" and options.weight == DEFAULT_WEIGHT:
        graph = _with_repeats_added(graph, pair_numbers(graph, graph.directed))
    return with_provenance(graph, remark, format=f"KONECT, {kind} {weighting}".strip())


def _after_last_event(graph: Graph, cells: pd.DataFrame, pairs: pd.Series) -> Graph:
    """The edges whose latest event added them: +1 adds an edge, and −1 removes it."""
    assert graph.weight is not None
    if "time" in cells:
        pairs = pairs.iloc[parse_numbers(cells["time"], "time", False).argsort(kind="stable")]
    last = np.sort(pairs.drop_duplicates(keep="last").index.to_numpy())
    present = take_edges(graph, last[graph.weight[last] > 0])
    remark = f"dynamic: of {graph.num_edges:,} events, the edges that remain at the end"
    return with_provenance(replace(present, weight=None), remark, weight=None)


def _with_repeats_added(graph: Graph, pairs: pd.Series) -> Graph:
    first = take_edges(graph, np.flatnonzero(~pairs.duplicated()))
    total = pd.Series(graph.weight).groupby(pairs, sort=False).sum().to_numpy()
    remark = None if pairs.is_unique else "the repeats of an edge are counted"
    return with_provenance(replace(first, weight=total), remark)
