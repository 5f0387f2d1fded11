"""A table that holds a matrix, with or without the names of its rows and columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Floats
from decurve.errors import DecurveError
from decurve.graph.direction import orient, redirect
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.matrix import find_holes, from_matrix, node_index
from decurve.graph.options import ReadOptions
from decurve.graph.tabular.weights import reweigh
from decurve.tables import Contents, Table, is_number, parse_numbers, unnamed
from decurve.tables.contents import MINUSES, TRUTH, find_missing
from decurve.tables.names import is_numbering, is_total, node_names


class Block:
    """The entries of a table, and the labels of their rows and columns where it has them."""

    def __init__(self, table: Table) -> None:
        cells, first = table.cells, Contents(table.cells.iloc[:, 0])
        has_corner = table.has_header and first.name in (unnamed(0), "Unnamed: 0")
        shared = set(first.first) & set(map(str, cells.columns[1:]))
        has_corner |= len(shared) > 1 and first.is_unique and not is_number(str(first.name))
        labelled = has_corner or not first.is_numeric or len(cells) != cells.shape[1]
        labelled &= not set(first.first) <= set(TRUTH)
        names = node_names if table.delimiter else list
        self.table, self.entries = table, cells.iloc[:, int(labelled) :]
        self.rows = names(cells.iloc[:, 0].tolist()) if labelled else None
        self.columns = names(self.entries.columns) if table.has_header else None
        if self.rows and self.columns:
            # R turns the column `New York` into `New.York`, and `7` into `X7`.
            spellings = {re.sub(r"^(?=[\W\d_])", "X", str(row)): row for row in self.rows}
            spellings = {re.sub(r"\W", ".", name): row for name, row in spellings.items()}
            if set(map(str, self.columns)) != set(spellings):
                spellings = {str(row): row for row in self.rows}
            self.columns = [spellings.get(str(name), name) for name in self.columns]
        self.labels_match = bool(self.rows) and set(self.rows or ()) == set(self.columns or ())

    def numbers(self, decimal: str | None) -> tuple[Floats, Bools]:
        """The entries, in which an empty cell is 0, and which of them are empty."""
        cells, shape = self.entries, self.entries.shape
        rows = node_index(self.rows or self.columns or range(shape[0]))
        columns = node_index(self.columns or rows[: shape[1]])
        loops = np.equal.outer(*np.split(rows.append(columns).factorize()[0], [len(rows)]))
        loops = loops if loops.any() else np.eye(*shape, dtype=bool)
        empty, absent = np.zeros(shape, bool), cells.isna().to_numpy()
        if self.table.delimiter:
            # Excel's accounting format shows 0 as a dash.
            empty, absent = np.isin(cells, ["", *MINUSES]), find_missing(cells)
            for half in np.tril(ones := np.ones(shape, bool), -1), np.triu(ones, 1):
                # NA is an unknown weight, unless it blanks a whole triangle, as R's users do.
                empty = empty | (half & absent[half].all())
            cells = cells.replace(TRUTH) if TRUTH.keys() & cells.to_numpy().flat[:1000] else cells
        if shape[0] == shape[1] == loops.sum():
            holes = find_holes(absent[:, (order := loops.argmax(axis=1))], rows, empty[:, order])
            empty = empty | holes[:, None] | holes[loops.argmax(axis=0)]

        def locate(row: int, column: int) -> str:
            return f"{self.table.locate(row)}, edge {(*rows[[row]], *columns[[column]])}"

        return np.nan_to_num(parse_numbers(cells, "weight", empty | loops, locate, decimal)), empty


def from_square(block: Block, options: ReadOptions) -> Graph:
    """The graph of a square matrix. Where one triangle is left empty, the other is mirrored."""
    height, width = block.entries.shape
    if height != width:
        raise DecurveError(f"A matrix must be square, but this one is {height} by {width}.")
    (values, empty), rows, columns = block.numbers(options.decimal), block.rows, block.columns
    if rows and columns and block.labels_match:
        order = _distinct(columns).get_indexer(_distinct(rows))
        values, empty = values[:, order], empty[:, order]
    elif rows and columns and not is_numbering(rows) and not is_numbering(columns):
        stray = next(name for name in [*rows, *columns] if (name in rows) != (name in columns))
        raise DecurveError(f"Only one side of the matrix has {stray!r}; see --format crosstab.")
    only_counted = not rows or (columns and is_numbering(rows) and not is_numbering(columns))
    names = columns if only_counted and not block.labels_match else rows
    nodes = pd.RangeIndex(height) if names is None else _distinct(names)
    remark = None
    if names and _has_totals(values, names[-1]) and _has_totals(values.T, names[-1]):
        remark = f"the totals in row and column {names[-1]!r} are left out"
        values, empty, nodes = values[:-1, :-1], empty[:-1, :-1], nodes[:-1]
    for half in (above := np.triu(np.ones(values.shape, bool), 1)), above.T:
        if empty[half].all() and not names and len(np.unique(values.diagonal())) > 1:
            # Empty rows and columns are gone, so a triangle without its diagonal looks the same.
            raise DecurveError(
                "It is not clear whether this triangle of a matrix includes the diagonal. Label "
                "its rows and columns, or write 0 all along the diagonal."
            )
        if empty[half].all() and options.directed is not True:
            values = np.where(half & (values == 0), values.T, values)
    if set(block.entries.dtypes) == {np.dtype(np.float32)}:
        values = values.astype(np.float32)  # so that its rounding is judged as that of float32
    graph = with_provenance(
        from_matrix(values, nodes), remark, format="labelled " * bool(names) + "matrix"
    )
    return redirect(reweigh(graph, options.weight), options.directed)


def from_crosstab(table: Table, options: ReadOptions) -> Graph:
    """An edge from a row's label to a column's for each entry. The two may name other nodes."""
    if not table.has_header:
        raise DecurveError("A cross table needs a first row that names its columns; see --header.")
    # The first column is the labels, whatever it holds.
    cells = table.cells.set_axis([unnamed(0), *table.cells.columns[1:]], axis=1)
    block = Block(replace(table, cells=cells if table.delimiter else cells.fillna(0)))
    values, rows, columns = block.numbers(options.decimal)[0], block.rows or [], block.columns or []
    if is_total(columns[-1]) and _has_totals(values, columns[-1]):
        values, columns = values[:, :-1], columns[:-1]
    if is_total(rows[-1]) and _has_totals(values.T, rows[-1]):
        values, rows = values[:-1], rows[:-1]
    nodes = node_index(dict.fromkeys([*_distinct(rows), *_distinct(columns)]))
    x, y = values.nonzero()
    weight = None if (values[x, y] == 1).all() else values[x, y]
    graph = Graph(nodes, x, nodes.get_indexer(node_index(columns))[y], weight, True)
    return orient(
        reweigh(with_provenance(graph, format="cross table"), options.weight), options.directed
    )


def _has_totals(values: Floats, label: Any) -> bool:
    """Whether the last column sums up the others, by its numbers or by its label."""
    sums = len(values) > 3 and np.allclose(values[:, :-1].sum(1), values[:, -1], rtol=1e-6, atol=0)
    return bool(values[-1, -1] and (sums or is_total(label)))


def _distinct(labels: Sequence[Any]) -> pd.Index:
    if (index := node_index(labels)).has_duplicates:
        raise DecurveError(f"The matrix has the label {index[index.duplicated()][0]!r} twice.")
    return index
