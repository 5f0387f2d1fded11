"""Graphs in delimited text: what the lines say about the table, before its cells are judged."""

from dataclasses import replace

import numpy as np

from decurve.errors import DecurveError
from decurve.graph.formats.delimited import comments, konect, neighbours, python_values
from decurve.graph.graph import Graph, noted
from decurve.graph.options import READ_GRAPH, ReadOptions
from decurve.graph.tabular.shapes import from_table
from decurve.graph.tabular.vocabulary import is_weight_name, named_ends
from decurve.tables import Layout, Table
from decurve.tables.header import Preview
from decurve.tables.rows import SPACES, usual_width, without_margin

_EDGES = Layout(READ_GRAPH, is_weight_name, lambda row: [n[0] for n in named_ends(row) if n])


def read_delimited(text: str, options: ReadOptions, delimiter: str | None = None) -> Graph:
    """The graph in a table of text, whose `delimiter` is found unless it is given."""
    text, dictionaries = python_values.take_dictionaries(text)
    text = python_values.quote_tuples(text)
    text, delimiter, remarks = comments.separate(text, delimiter)
    text = without_margin(text, delimiter)
    preview, stated = Preview(text, delimiter, _EDGES), comments.stated_direction(remarks)
    rows, is_konect = preview.rows, konect.is_konect(remarks)
    if dictionaries:
        python_values.check_pairs(rows, dictionaries)
    if options.format in ("adjlist", "sif") and not dictionaries:
        return neighbours.read_lists(text, delimiter, options, stated)
    commented = comments.commented_header(remarks, delimiter, usual_width(preview.cells))
    is_block = any(map(preview.labels_matrix, range(min(len(rows), 3))))
    if dictionaries:
        has_header = rows[0].line not in dictionaries
        options = replace(options, header=has_header, format="edgelist", source=1, target=2)
    elif options.shape is None and not (is_konect or is_block):
        neighbours.ask_if_ragged(rows, delimiter)
    is_matrix = options.format in ("matrix", "crosstab")
    if preview.width < 2 and not (is_block or is_matrix):
        line, cells, _ = rows[-1] if len(rows[0].cells) > 1 else rows[0]
        raise DecurveError(
            f"Line {line}: an edge needs a source and a target, but {cells[0][:60]!r} is one cell."
        )
    # pandas, which numbers columns, writes no comments.
    preview.layout = replace(
        _EDGES, is_matrix=is_matrix, may_count=not commented and stated is None
    )
    # Only after the weight may rows differ in width: SNAP leaves out times that it does not know.
    blank = ["", ""] * (preview.width < 3 and not (is_block or is_matrix))
    names = commented if commented and options.header is not False else blank
    table = preview.table(False if is_konect else options.header, names)
    if is_konect:
        graph = konect.from_konect(table, remarks, options)
    elif dictionaries:
        graph = from_table(python_values.with_attributes(table, dictionaries), options, (), stated)
    else:
        graph = from_table(table, options, neighbours.possible_lists(table), stated)
    _check_quotation_marks(graph, table, delimiter)
    remark = "the columns are named in a comment" if any(names) and not table.header_line else None
    return noted(
        graph, remark, delimiter=delimiter, header_line=table.header_line, titles=table.titles
    )


def _check_quotation_marks(graph: Graph, table: Table, delimiter: str) -> None:
    """Refuse a name into which an open quotation mark has drawn the next row."""
    for node, name in enumerate(graph.nodes.tolist() if graph.provenance.ends else ()):
        if "\n" in name and delimiter in name and delimiter != SPACES:
            row = int(np.argmax((graph.source == node) | (graph.target == node)))
            raise DecurveError(f"{table.locate(row)}: a quotation mark is not closed on its line.")
