"""A table with one edge in each row."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Ints
from decurve.errors import DecurveError
from decurve.graph.direction import orient
from decurve.graph.graph import Graph, noted
from decurve.graph.options import DEFAULT_WEIGHT, EDGES, ReadOptions, question
from decurve.graph.tabular.ends import role_of_ends
from decurve.graph.tabular.vocabulary import names_ends
from decurve.graph.tabular.weights import weigh
from decurve.tables import Role, Table, assign
from decurve.tables.names import is_total, node_names
from decurve.tables.numbers import Locate
from decurve.tables.questions import Answer

_DIRECTION_COLUMNS = {
    "type": {"directed": True, "undirected": False, "mutual": False},
    "directed": {"true": True, "false": False},
}
_CYTOSCAPE_NAMES = ["SUID", "shared name", "name"]
_GAPS = {"-", "#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?"}
_NAMES_CHECKED = 1000
_THOUSANDS = re.compile(r"\d{1,3}([,.'’\s]\d{3})+")


def from_edge_list(
    table: Table, options: ReadOptions, readings: Sequence[Answer], directed: bool | None
) -> Graph:
    """The graph of the rows. The file may state a direction, and questions offer other readings."""
    table = _with_cytoscape_ends(table)
    if not len(table.cells):
        raise DecurveError("The graph is empty: there are no edges.")
    weight = None if options.weight == DEFAULT_WEIGHT else options.weight
    named = Role("weight", "weight", weight), Role("time", "times", options.time)
    (x, y), *asked, others = assign(table, role_of_ends(table, options, readings), *named)
    # The numbers of columns count the ends too, so from here on they go by their names.
    names: Any = {role.option: c.name for role, cs in zip(named, asked, strict=True) for c in cs}
    options, ends, columns = replace(options, **names), (x.name, y.name), list(table.columns)
    nodes, source, target = _number_nodes(table, ends)
    if table.delimiter and (odd := _odd_name(nodes.tolist(), table.delimiter, not options.format)):
        name, fault, may_be_node = odd
        row = int(np.argmax((source == (node := nodes.get_loc(name))) | (target == node)))
        message = f"{table.locate(row)}: {fault}"
        raise question(message, EDGES) if may_be_node else DecurveError(message)
    is_mixed = not table.delimiter and nodes.dtype == object
    if is_mixed and (twice := nodes.map(str).duplicated()).any():
        raise DecurveError(
            f"The node {nodes[twice][0]!r} is there both as text and as a number. Give "
            f"{ends[0]!r} and {ends[1]!r} one type."
        )
    index = [column.name for column in others if column.is_index]
    attributes = table.cells.drop(columns=[*ends, *index]).reset_index(drop=True)
    stated = _pop_direction(attributes, table.locate)
    graph = Graph(nodes, source, target, None, True, edge_data=attributes)
    graph = weigh(graph, options, table.locate, columns[: max(map(columns.index, ends))])
    graph = orient(graph, options.directed, directed if stated is None else stated)
    return noted(graph, format="edge list", ends=ends, unused=(*index, *graph.provenance.unused))


def _with_cytoscape_ends(table: Table) -> Table:
    """Cytoscape's table of edges has their ends only in its names, such as `a (binds) b`."""
    cells = table.cells
    if not {"shared name", "interaction"} <= set(cells) or names_ends(list(cells)):
        return table
    named = zip(cells["shared name"], cells["interaction"], strict=True)
    ends = [str(name).partition(f" ({relation}) ")[::2] for name, relation in named]
    cells = cells.assign(source=[x for x, _ in ends], target=[y for _, y in ends])
    return replace(table, cells=cells.drop(columns=_CYTOSCAPE_NAMES, errors="ignore"))


def _number_nodes(table: Table, ends: tuple[Hashable, Hashable]) -> tuple[pd.Index, Ints, Ints]:
    """The nodes in order of appearance, and the positions of each edge's ends among them."""
    source, target = (table.cells[end].to_numpy() for end in ends)
    alike = source.dtype == target.dtype
    codes, names = pd.factorize(np.stack([source, target], 1, dtype=None if alike else "O").ravel())
    if table.delimiter:
        tidy = np.array([name or None for name in node_names(names)], dtype=object)
        merged, names = pd.factorize(tidy)
        codes = merged[codes]
    if (codes < 0).any():
        row, end = divmod(int(np.argmin(codes)), 2)
        raise DecurveError(f"{table.locate(row)}: the {('source', 'target')[end]} is missing.")
    codes = codes.astype(np.int64, copy=False)
    return pd.Index(names, tupleize_cols=False), codes[0::2].copy(), codes[1::2].copy()


def _odd_name(names: list[str], delimiter: str, asking: bool) -> tuple[str, str, bool] | None:
    """A name that shows a fault in the file, that fault, and whether it may be a node even so."""
    for name in (name for name in names if "\n" in name and delimiter in name.replace(" ", "")):
        return name, "a quotation mark is not closed on its line.", False
    first = names[:_NAMES_CHECKED]
    cut = [name for name in first if sum(map(name.count, "([{")) != sum(map(name.count, ")]}"))]
    if 3 * len(cut) > len(first):
        return cut[0], "names are cut inside their brackets. Put them in quotation marks.", False
    # A spreadsheet may have marked the thousands of the numbers in one column only.
    marked = {re.sub(r"\D", "", name): name for name in filter(_THOUSANDS.fullmatch, names)}
    for plain in (name for name in names if name in marked) if asking and marked else ():
        fault = f"{marked[plain]!r} and {plain!r} may be one node. If so, use one format for both."
        return plain, fault, True
    # An error cell, a last node called Total, and a word or two among numbers.
    words = [name for name in names if not (name.isascii() and name.lstrip("-").isdecimal())]
    if len(words) > min(2, len(names) / 6):
        words = [name for name in words if name in _GAPS] or [*filter(is_total, names[-1:])]
    for name in words if asking else ():
        return name, f"{name!r} may be a footer or a gap, not a node. If so, remove the row.", True
    return None


def _pop_direction(attributes: pd.DataFrame, locate: Locate) -> Bools | None:
    """Which rows are directed, where a column says so as Gephi's and Cytoscape's do."""
    for name in attributes.columns:
        if meanings := _DIRECTION_COLUMNS.get(str(name).casefold()):
            stated = attributes[name].astype(str).str.strip().str.casefold().map(meanings)
            if (known := stated.notna()).all():
                del attributes[name]
                return np.asarray(stated, dtype=bool)
            if known.mean() >= 0.5:
                row = int(known.argmin())
                cell, valid = attributes[name][row], " or ".join(list(meanings)[:2])
                raise DecurveError(f"{locate(row)}: {name!r} must be {valid}, not {cell!r}.")
    return None
