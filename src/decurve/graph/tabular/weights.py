"""Which attribute of the edges is their weight."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import pandas as pd

from decurve.graph.graph import Graph, noted
from decurve.graph.options import DEFAULT_WEIGHT, READ_GRAPH, ReadOptions
from decurve.graph.tabular.vocabulary import BOOKKEEPING, LENGTHS, WEIGHTS, meaning
from decurve.tables import Column, Contents, Role, Table, assign, words
from decurve.tables.names import is_unnamed
from decurve.tables.numbers import Locate, parse_weights
from decurve.tables.rows import is_blank

_UNIX_SECONDS = (3e8, 4e9)
# Times, years and dates, and the keys of a multigraph without repeats.
_NO_WEIGHTS = [(0, 0), _UNIX_SECONDS, (3e11, 4e12), (1900, 2100), (1900_00_00, 2100_00_00)]


def weigh(graph: Graph, options: ReadOptions, locate: Locate | None = None) -> Graph:
    """The graph with one of its edge attributes as the weight."""
    table = Table(pd.DataFrame(graph.edge_data), READ_GRAPH)
    return with_weight(graph, options, *assign(table, *edge_roles(table, options)), locate)


def reweigh(graph: Graph, weight: Column | None) -> Graph:
    """The graph with its own weights (the default), with another attribute's, or with none."""
    if weight == DEFAULT_WEIGHT:
        return graph
    attributes = pd.DataFrame() if graph.edge_data is None else graph.edge_data.copy(deep=False)
    if graph.weight is not None and DEFAULT_WEIGHT not in attributes:
        attributes[DEFAULT_WEIGHT] = graph.weight
    options = ReadOptions(weight=weight, time=graph.provenance.time)  # type: ignore[arg-type]
    return weigh(replace(graph, edge_data=attributes), options)


def edge_roles(table: Table, options: ReadOptions, ends: Sequence[Hashable] = ()) -> list[Role]:
    """The roles of the time and of the weight, in a table that may also have the edges' `ends`."""
    names = list(table.columns)
    leading = names[: max(map(names.index, ends), default=0)]

    def fits(column: Contents) -> bool:
        said = set(words(column.name))
        if is_blank(column.cells) or table.heads_index(column.name):
            return False
        if said & BOOKKEEPING and not said & WEIGHTS:
            # `travel_time` may well be meant, whereas `time` and `edge_id` are not.
            return "time" in said and not said <= BOOKKEEPING and column.is_numeric
        if is_unnamed(column.name) and column.is_numeric and column.lies_within(*_UNIX_SECONDS):
            # SNAP puts the time after the weight.
            before = names[len(leading) + bool(ends) : names.index(column.name)]
            return not any(table.columns[name].is_numeric for name in before)
        is_counter = column.name in leading and column.counts_rows
        return (
            bool(said and said <= WEIGHTS)
            or _heading(column.name) > 0
            or (column.is_numeric and not is_counter)
        )

    def doubt(column: Contents) -> str | None:
        said = set(words(column.name))
        if is_unnamed(column.name):
            numbers_edges = column.name in leading or (column.counts_rows and len(column.first) > 5)
            is_plain = not (numbers_edges or any(column.lies_within(*s) for s in _NO_WEIGHTS))
        else:
            is_plain = bool(said & WEIGHTS) and not said & (LENGTHS | BOOKKEEPING | {"p", "q"})
        hint = "If it holds lengths, also add --lengths weights." * bool(said & LENGTHS)
        return None if is_plain or _heading(column.name) else hint

    def heading(name: Hashable) -> int:
        return 0 if "weight (column" in str(names) and _heading(name) else _heading(name)

    asked = (
        None
        if options.weight == DEFAULT_WEIGHT
        else []
        if options.weight is None
        else options.weight
    )
    return [
        Role("time", "column of times", options.time),
        Role("weight", "weight", asked, fits, heading, doubt, otherwise=({"weight": None}, "")),
    ]


def with_weight(
    graph: Graph,
    options: ReadOptions,
    times: list[Contents],
    weights: list[Contents],
    unused: list[Contents],
    locate: Locate | None,
) -> Graph:
    """The graph with the weights of the column that has that role. An edge with None weighs 1.

    The attribute stays in `edge_data` under its own name, unless that is "weight".
    """
    attributes = pd.DataFrame() if graph.edge_data is None else graph.edge_data.copy(deep=False)
    name, weight, filled = None, None, 0
    if weights:
        name, cells = weights[0].name, weights[0].cells
        if cells.dtype == object and (filled := sum(cell is None for cell in cells.tolist())):
            cells = pd.Series([1.0 if cell is None else cell for cell in cells], dtype=object)

        def edge(row: int) -> str:
            return f"{locate(row)}, edge {graph.ends(row)}" if locate else f"Edge {graph.ends(row)}"

        weight = parse_weights(cells, edge, options.decimal, optional=graph.source == graph.target)
        if str(name).casefold() == DEFAULT_WEIGHT:
            del attributes[name]
        elif locate is not None and not filled:
            attributes[name] = weight
    return noted(
        replace(graph, weight=weight, edge_data=attributes if attributes.shape[1] else None),
        weight=name,
        weights_filled=filled,
        weights_ignored=options.weight is None,
        time=times[0].name if times else None,
        unused=tuple(column.name for column in unused),
    )


def _heading(name: Hashable) -> int:
    return (name == DEFAULT_WEIGHT) + (meaning(name) in ({"weight"}, {"weights"}))
