"""Adjacency lists and SIF: tables in which a row names a node and then all its neighbours."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from decurve.errors import Answer, DecurveError
from decurve.graph.direction import orient
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.options import EDGES, MATRIX, ReadOptions, question
from decurve.graph.tabular.vocabulary import names_ends
from decurve.graph.tabular.weights import reweigh
from decurve.tables import Table
from decurve.tables.contents import is_entry
from decurve.tables.delimited import SPACES, Row, scan
from decurve.tables.names import node_names

_ADJACENCY_LIST: Answer = {"format": "adjlist"}, "for a node and then its neighbours in each row"
_SIF: Answer = {"format": "sif"}, "for a node, a relation and then its neighbours"


def read_lists(text: str, delimiter: str, options: ReadOptions, stated: bool | None) -> Graph:
    """An edge from the first cell of each row to each later one. SIF has a relation in between."""
    is_sif = options.format == "sif"
    if is_sif or delimiter == SPACES:
        # Rows of lists are uneven, so one mark shows that spaces belong to the names.
        unquoted = re.sub(r'"[^"\n]*"', "", text)
        marks = "\t" if is_sif else "\t,;"
        delimiter = next((mark for mark in marks if mark in unquoted), delimiter)
    cells: list[str] = []
    edges: list[tuple[int, int, str]] = []
    rows = list(scan(text, delimiter))[bool(options.header) :]
    in_one_cell = not is_sif and all(len(row.cells) < 3 for row in rows)
    for line, (node, *rest), _ in rows:
        if in_one_cell and rest:
            rest = [name.strip(" '") for name in re.split("[,;|]", rest[0].strip("[]{}"))]
        if not node or (is_sif and len(rest) == 1):
            raise DecurveError(f"Line {line}: the {'target' if node else 'source'} is missing.")
        others = [cell for cell in rest[is_sif:] if cell]
        edges += [(len(cells), len(cells) + n, rest[0]) for n in range(1, len(others) + 1)]
        cells += [node.removesuffix(":") or node, *others]
    codes, nodes = pd.factorize(np.array(node_names(cells), dtype=object))
    table = pd.DataFrame(edges, columns=["source", "target", "interaction"])
    source, target = (codes[table[end].to_numpy(np.int64)] for end in ("source", "target"))
    relations = table[["interaction"]] if is_sif else None
    graph = Graph(pd.Index(nodes), source, target, None, True, edge_data=relations)
    graph = with_provenance(
        graph, format="SIF" if is_sif else "adjacency list", delimiter=delimiter
    )
    return orient(reweigh(graph, options.weight), options.directed, stated)


def ask_if_ragged(rows: Sequence[Row], delimiter: str) -> None:
    """Ask about rows whose lengths differ as those of a list of edges would not."""
    if any(names_ends(row.cells) for row in rows[:3]) or not rows[0].cells[0]:
        return
    # The first row may be a title or a header.
    is_known = set(rows[0].cells) & {cell for row in rows[1:] for cell in row.cells}
    body = sorted(rows if is_known else rows[1:] or rows, key=lambda row: len(row.cells))
    firsts, widths = {row.cells[0] for row in body}, {len(row.cells) for row in body}
    later = [cell for row in body for cell in row.cells[2:]]
    nodes = firsts | {cell for row in body for cell in row.cells[1:2]}
    holds_nodes = (not later or not nodes.isdisjoint(later)) and not any(map(_is_no_name, later))
    if all(first.endswith(":") for first in firsts):
        doubt = "Each row starts with a name and a colon."
    elif holds_nodes and len(widths) > (1 if len(firsts) == len(body) else 2):
        short, long = body[0].line, body[-1].line
        doubt = f"Line {short} has fewer cells than line {long}, so rows may not be edges."
        doubt += " A name with spaces needs quotation marks." * (delimiter == SPACES)
    else:
        return
    is_triangle = len(widths) > 2 and all(map(is_entry, later))
    answers = _answers(not is_known and len(rows) > 1, [row.cells for row in body])
    raise question(doubt, *answers, *[MATRIX] * is_triangle, EDGES)


def possible_lists(table: Table) -> list[Answer]:
    """The readings to offer if the columns of a table of even width raise a question."""
    rows = table.cells.iloc[:20, :20].to_numpy().tolist() or [[""]]
    has_lists = any(re.search("[,;|]", row[-1]) for row in rows)
    is_odd = any(cell and _is_no_name(cell) for row in rows for cell in row[: -has_lists or None])
    return [] if is_odd or len(rows[0]) < 3 - has_lists else _answers(table.has_header, rows)


def _is_no_name(cell: str) -> bool:
    return not cell or (is_entry(cell) and not cell.isalnum())


def _answers(has_header: bool, rows: list[list[str]]) -> list[Answer]:
    seconds = {cell for row in rows for cell in row[1:2]}
    is_sif = seconds.isdisjoint(cell for row in rows for cell in (row[0], *row[2:]))
    offered = [_ADJACENCY_LIST] + [_SIF] * (is_sif and max(map(len, rows)) > 2)
    return [(given | {"header": True} if has_header else given, then) for given, then in offered]
