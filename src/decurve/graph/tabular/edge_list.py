"""A table with one edge in each row."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Ints
from decurve.errors import DecurveError
from decurve.graph.direction import orient
from decurve.graph.graph import Graph, noted
from decurve.graph.options import EDGES, ReadOptions, question
from decurve.graph.tabular.ends import role_of_ends
from decurve.graph.tabular.vocabulary import names_ends
from decurve.graph.tabular.weights import edge_roles, with_weight
from decurve.tables import Role, Table, assign
from decurve.tables.names import is_total
from decurve.tables.numbers import Locate
from decurve.tables.questions import Answer

_DIRECTION_COLUMNS = {
    "type": {"directed": True, "undirected": False, "mutual": False},
    "directed": {"true": True, "false": False},
}
_GAPS = {"-", "#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?"}
_NAMES_CHECKED = 1000
_THOUSANDS = re.compile(r"\d{1,3}([,.'’\s]\d{3})+")


def from_edge_list(
    table: Table,
    options: ReadOptions,
    other_readings: Sequence[Answer] = (),
    directed: bool | None = None,
) -> Graph:
    """The graph of the rows, for which the file may state that they are `directed`.

    A question about the columns also offers the `other_readings`.
    """
    table = _with_cytoscape_ends(table)
    if not len(table.cells):
        raise DecurveError("The graph is empty: there are no edges.")
    named = [Role(each.option, each.what, each.asked) for each in edge_roles(table, options)]
    x, y = assign(table, role_of_ends(table, options, other_readings), *named)[0]
    ends = x.name, y.name
    nodes, source, target = _number_nodes(table, ends)
    if table.delimiter:
        _check_brackets(nodes)
        if options.format is None:
            _ask_about_thousands(nodes)
            _ask_about_strays(nodes, source, target, table.locate)
    elif nodes.dtype == object and (twice := nodes.map(str).duplicated()).any():
        raise DecurveError(
            f"The node {nodes[twice][0]!r} is there both as text and as a number. Give "
            f"{ends[0]!r} and {ends[1]!r} one type."
        )
    # Which column is the weight depends on where the ends stand.
    roles = Role("source", "ends", ends), *edge_roles(table, options, ends)
    _, times, weights, unused = assign(table, *roles)
    dropped = [*ends, *(column.name for column in unused if table.heads_index(column.name))]
    attributes = table.cells.drop(columns=dropped).reset_index(drop=True)
    stated = _pop_direction(attributes, table.locate)
    unused = [each for each in unused if each.name in attributes or each.name in dropped]
    graph = Graph(nodes, source, target, None, True, edge_data=attributes)
    graph = with_weight(graph, options, times, weights, unused, table.locate)
    graph = orient(graph, options.directed, directed if stated is None else stated)
    return noted(graph, format="edge list", ends=ends)


def _with_cytoscape_ends(table: Table) -> Table:
    """Cytoscape's table of edges has their ends only in its names, such as `a (binds) b`."""
    cells = table.cells
    if not {"shared name", "interaction"} <= set(cells) or names_ends(list(cells)):
        return table
    named = zip(cells["shared name"], cells["interaction"], strict=True)
    ends = [str(name).partition(f" ({relation}) ")[::2] for name, relation in named]
    cells = cells.assign(source=[x for x, _ in ends], target=[y for _, y in ends])
    return replace(
        table, cells=cells.drop(columns=["SUID", "shared name", "name"], errors="ignore")
    )


def _number_nodes(table: Table, ends: tuple[Hashable, Hashable]) -> tuple[pd.Index, Ints, Ints]:
    """The nodes in order of appearance, and the positions of each edge's ends among them."""
    source, target = (table.cells[end].to_numpy() for end in ends)
    alike = source.dtype == target.dtype
    codes, names = pd.factorize(np.stack([source, target], 1, dtype=None if alike else "O").ravel())
    if table.delimiter:
        tidy = np.array([name or None for name in table.names(names)], dtype=object)
        merged, names = pd.factorize(tidy)
        codes = merged[codes]
    if (codes < 0).any():
        row, end = divmod(int(np.argmin(codes)), 2)
        raise DecurveError(f"{table.locate(row)}: the {('source', 'target')[end]} is missing.")
    codes = codes.astype(np.int64, copy=False)
    return pd.Index(names, tupleize_cols=False), codes[0::2].copy(), codes[1::2].copy()


def _ask_about_thousands(nodes: pd.Index) -> None:
    """Ask where a spreadsheet may have marked the thousands of the numbers in one column only."""
    for name in filter(_THOUSANDS.fullmatch, nodes.tolist()):
        if (plain := re.sub(r"\D", "", name)) in nodes:
            doubt = f"{name!r} and {plain!r} may be one node. If so, give both columns one format."
            raise question(doubt, EDGES)


def _ask_about_strays(nodes: pd.Index, source: Ints, target: Ints, locate: Locate) -> None:
    """Ask about an error cell, a last node called Total, and a word or two among numbers."""
    names = nodes.tolist()
    words = [name for name in names if not (name.isascii() and name.lstrip("-").isdecimal())]
    if len(words) > min(2, len(names) / 6):
        words = [name for name in words if name in _GAPS] or [*filter(is_total, names[-1:])]
    if words:
        node = names.index(words[0])
        row = locate(int(np.argmax((source == node) | (target == node))))
        doubt = f"{row}: {words[0]!r} may be a footer or a gap, not a node. If so, remove the row."
        raise question(doubt, EDGES)


def _check_brackets(nodes: pd.Index) -> None:
    """Refuse names that are pieces of something in brackets."""
    names = nodes[:_NAMES_CHECKED].tolist()
    cut = [name for name in names if sum(map(name.count, "([{")) != sum(map(name.count, ")]}"))]
    if 3 * len(cut) > len(names):
        raise DecurveError(
            f"Names such as {cut[0][:40]!r} are cut inside their brackets. Put quotation marks "
            "around each name, or save the edges without brackets."
        )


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
