"""Which attribute of the edges is their weight."""

from collections.abc import Container, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from decurve.graph.graph import Graph, with_provenance
from decurve.graph.options import DEFAULT_WEIGHT, READ_GRAPH, ReadOptions
from decurve.graph.tabular.vocabulary import BOOKKEEPING, LENGTHS, WEIGHTS, telling_words
from decurve.tables import Contents, Role, Table, assign, words
from decurve.tables.delimited import is_blank
from decurve.tables.names import Column, is_unnamed
from decurve.tables.numbers import Locate, parse_numbers

_UNIX_SECONDS = (3e8, 4e9)
# Times, years and dates, and the keys of a multigraph without repeats.
_NO_WEIGHTS = [(0, 0), _UNIX_SECONDS, (3e11, 4e12), (1900, 2100), (1900_00_00, 2100_00_00)]


def weigh(
    graph: Graph, options: ReadOptions, locate: Locate | None = None, leading: Container[Any] = ()
) -> Graph:
    """The graph with one of its edge attributes as the weight. An edge that has None weighs 1.

    The attribute stays in `edge_data` under its own name, unless that is "weight". `leading` are
    the attributes that stood in front of the edges' ends in a table.
    """
    attributes = pd.DataFrame() if graph.edge_data is None else graph.edge_data.copy(deep=False)
    table, times = Table(attributes, READ_GRAPH), Role("time", "times", options.time)
    clock, weights, unused = assign(table, times, _role(table, options.weight, leading))
    name, weight, filled = None, None, 0
    if weights:
        name, cells = weights[0].name, weights[0].cells
        if cells.dtype == object and (filled := sum(cell is None for cell in cells.tolist())):
            cells = pd.Series([1.0 if cell is None else cell for cell in cells], dtype=object)

        def edge(row: int) -> str:
            return f"{locate(row)}, edge {graph.ends(row)}" if locate else f"Edge {graph.ends(row)}"

        loops = graph.source == graph.target
        weight = np.nan_to_num(parse_numbers(cells, "weight", loops, edge, options.decimal))
        if str(name).casefold() == DEFAULT_WEIGHT:
            del attributes[name]
        elif locate is not None and not filled:
            attributes[name] = weight
    return with_provenance(
        replace(graph, weight=weight, edge_data=attributes if attributes.shape[1] else None),
        weight=name,
        weights_filled=filled,
        weights_ignored=options.weight is None,
        time=clock[0].name if clock else graph.provenance.time,
        unused=tuple(column.name for column in unused),
    )


def reweigh(graph: Graph, weight: Column | None) -> Graph:
    """The graph with its own weights (the default), with another attribute's, or with none."""
    if weight == DEFAULT_WEIGHT:
        return graph
    attributes = pd.DataFrame() if graph.edge_data is None else graph.edge_data.copy(deep=False)
    if graph.weight is not None and DEFAULT_WEIGHT not in attributes:
        attributes[DEFAULT_WEIGHT] = graph.weight
    return weigh(replace(graph, edge_data=attributes), ReadOptions(weight=weight))


def _role(table: Table, weight: Column | None, leading: Container[Any]) -> Role:
    def heading(name: Hashable) -> int:
        is_only = name == DEFAULT_WEIGHT and "weight (column" not in str(list(table.columns))
        return is_only + (telling_words(name) in ({"weight"}, {"weights"}))

    def fits(column: Contents) -> bool:
        said = set(words(column.name))
        if said & BOOKKEEPING and not said & WEIGHTS:
            # `travel_time` may well be meant, whereas `time` and `edge_id` are not.
            return "time" in said and not said <= BOOKKEEPING and column.is_numeric
        if heading(column.name) or (said and said <= WEIGHTS):
            return not is_blank(column.cells)
        if is_unnamed(column.name) and column.lies_within(*_UNIX_SECONDS):
            # SNAP puts the time after the weight.
            return column is next(c for c in table.columns.values() if c is column or c.is_numeric)
        return column.is_numeric and not (column.name in leading and column.ticks)

    def doubt(column: Contents) -> str | None:
        said = set(words(column.name))
        is_plain = said & WEIGHTS and not said & (LENGTHS | BOOKKEEPING | {"p", "q"})
        if is_unnamed(column.name):
            numbers_edges = column.name in leading or (column.ticks and len(column.first) > 5)
            is_plain = not (numbers_edges or any(column.lies_within(*s) for s in _NO_WEIGHTS))
        hint = "If it holds lengths, also add --lengths weights." * bool(said & LENGTHS)
        return None if is_plain or heading(column.name) else hint

    asked = None if weight == DEFAULT_WEIGHT else () if weight is None else weight
    return Role("weight", "weight", asked, fits, heading, doubt, otherwise=({"weight": None}, ""))
