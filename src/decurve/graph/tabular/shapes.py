"""Whether a table is a list of edges or a matrix, and the graph that it holds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from decurve.errors import Answer, DecurveError
from decurve.graph.graph import Graph
from decurve.graph.options import EDGES, MATRIX, ReadOptions, question
from decurve.graph.tabular.edge_list import from_edge_list
from decurve.graph.tabular.matrices import Block, from_crosstab, from_square
from decurve.graph.tabular.vocabulary import is_weight_name, names_ends
from decurve.tables import Contents, Table, is_number, unnamed
from decurve.tables.contents import is_entry, looks_like_matrix
from decurve.tables.names import is_index_name, is_numbering

CROSSTAB: Answer = {"format": "crosstab"}, "for an edge from a row to a column for each entry"
EDGE_INDEX: Answer = {"format": "edgeindex"}, "if each column is an edge"

_CORNER = 20


def from_table(
    table: Table, options: ReadOptions, others: Sequence[Answer] = (), directed: bool | None = None
) -> Graph:
    """The graph in a table. The arguments are those of `from_edge_list`."""
    height, width = table.cells.shape
    if width == height + 2 > 4 and is_index_name(table.cells.columns[1]) and not options.shape:
        # pandas has read a matrix with its labels, and has saved it with row numbers in front.
        table = replace(table, cells=table.cells.iloc[:, 1:])
    numeric = _numeric_readings(table)
    form, answers = options.shape, [*numeric, *others]
    if form is None and directed is None and numeric and _is_matrix(table, answers):
        form = "matrix"
    if form is None and EDGE_INDEX in numeric:
        raise question(f"These are {height} rows of {width} numbers.", *answers, EDGES)
    if form == "matrix":
        return from_square(Block(table), options)
    if form == "crosstab":
        return from_crosstab(table, options)
    if form == "edgeindex":
        cells = table.cells.T.set_axis(range(1, width + 1))
        cells = cells.set_axis([*map(unnamed, range(height))], axis=1)
        table = replace(table, cells=cells, has_header=False, unit="Column")
    elif form not in (None, "edgelist"):
        raise DecurveError(f"The format {form!r} is that of a file, not of a DataFrame.")
    return from_edge_list(table, options, () if form else answers, directed)


def _numeric_readings(table: Table) -> list[Answer]:
    """What else a table may be, by its shape, if it is all numbers beyond its first column."""
    (height, width), corner = table.cells.shape, table.cells.iloc[:_CORNER, 1:_CORNER].to_numpy()
    if min(height, width) < 2 or np.mean([is_entry(cell) for cell in corner.flat]) < 0.75:
        return []
    wide = height < min(4, width) and not table.has_header and is_number(str(table.cells.iat[0, 0]))
    is_square = 0 <= width - height <= 1
    return [EDGE_INDEX] * wide + [MATRIX] * is_square + [CROSSTAB] * table.has_header


def _is_matrix(table: Table, answers: list[Answer]) -> bool:
    """Whether a table of numbers is plainly a matrix. It asks unless it is plainly edges."""
    names, height = list(table.cells.columns), len(table.cells)
    says_edges = table.has_header and (names_ends(names) or any(map(is_weight_name, names[2:4])))
    first, second = (Contents(table.cells.iloc[:, place]) for place in (0, 1))
    if MATRIX not in answers and (not first.is_unique or (says_edges and len(names) < 10)):
        return False
    block = Block(table)
    rows, columns, size = block.rows or [], block.columns or [], block.entries.shape[1]
    fits = size == height and looks_like_matrix(block.entries.iloc[:_CORNER].to_numpy(), size < 4)
    # pandas numbers the rows and the columns of a few edges as it does those of a matrix.
    few_numbered = size < 5 and is_numbering(columns)
    if block.labels_match and (fits or not few_numbered):
        return True
    shared = set(rows) & set(columns)
    if (says_edges and not shared) or (rows and (not first.is_unique or first.has_fractions)):
        return False
    # A label can stand for a position if only one side has labels, or if one side just counts.
    by_position = not (rows and columns) or (not shared and any(map(is_numbering, (rows, columns))))
    if size == height and (by_position or block.labels_match):
        fractions = first.has_fractions or second.has_fractions
        if by_position and ((fits and size > 2) or (fractions and not (rows and columns))):
            return True
        if fits or size > 2 or block.labels_match:
            raise question(f"These numbers may be a {size} by {size} matrix.", *answers, EDGES)
    elif columns and not few_numbered and (shared or size > 4 or not first.is_numeric):
        raise question("The rows and the columns do not have the same labels.", *answers, EDGES)
    return False
