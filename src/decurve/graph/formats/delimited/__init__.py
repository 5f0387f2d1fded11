"""Graphs in delimited text: what the lines say about the table, before its cells are judged."""

from dataclasses import replace

from decurve.errors import DecurveError
from decurve.graph.formats.delimited import comments, konect, neighbours, python_values
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.options import READ_GRAPH, ReadOptions
from decurve.graph.tabular.shapes import from_table
from decurve.graph.tabular.vocabulary import is_weight_name, named_ends
from decurve.tables import Layout
from decurve.tables.delimited import usual_width, without_margin
from decurve.tables.header import Preview

_EDGES = Layout(READ_GRAPH, is_weight_name, lambda row: [n[0] for n in named_ends(row) if n])


def read_delimited(text: str, options: ReadOptions, delimiter: str | None = None) -> Graph:
    """The graph in a table of text, whose `delimiter` is found unless it is given."""
    text, dictionaries = python_values.take_dictionaries(text)
    text = python_values.quote_tuples(text)
    text, delimiter, remarks = comments.separate(text, delimiter)
    text = without_margin(_with_holes_marked(text, delimiter), delimiter)
    preview, stated = Preview(text, delimiter, _EDGES), comments.stated_direction(remarks)
    rows, kind = preview.rows, konect.stated_kind(remarks)
    if dictionaries:
        python_values.check_pairs(rows, dictionaries)
    if options.format in ("adjlist", "sif") and not dictionaries:
        return neighbours.read_lists(text, delimiter, options, stated)
    commented = comments.commented_header(remarks, delimiter, usual_width(preview.cells))
    is_block = any(map(preview.labels_matrix, range(min(len(rows), 3))))
    if dictionaries:
        has_header = rows[0].line not in dictionaries
        options = replace(options, header=has_header, format="edgelist", source=1, target=2)
    elif options.shape is None and not (kind or is_block):
        neighbours.ask_if_ragged(rows, delimiter)
    is_matrix = options.format in ("matrix", "crosstab")
    if preview.width < 2 and not (is_block or is_matrix):
        line, cells, _ = rows[-1] if len(rows[0].cells) > 1 else rows[0]
        raise DecurveError(
            f"Line {line}: an edge needs a source and a target, but {cells[0][:60]!r} is one cell."
        )
    header = False if kind else options.header
    if header is None and is_matrix and preview.labels_matrix(0, is_asked=True):
        header = True
    elif header is None and (commented or stated is not None) and rows[0].cells[:2] == ["0", "1"]:
        # pandas, which numbers columns so, writes no comments.
        header = False if rows[-1].cells[0].isdigit() else None
    # Only after the weight may rows differ in width: SNAP leaves out times that it does not know.
    blank = ["", ""] * (preview.width < 3 and not (is_block or is_matrix))
    names = commented if commented and options.header is not False else blank
    table = preview.table(header, names)
    if kind:
        graph = konect.from_konect(table, kind[1], kind[2], options)
    elif dictionaries:
        graph = from_table(python_values.with_attributes(table, dictionaries), options, (), stated)
    else:
        graph = from_table(table, options, neighbours.possible_lists(table), stated)
    remark = "the columns are named in a comment" if any(names) and not table.header_line else None
    graph = with_provenance(graph, remark, delimiter=delimiter, header_line=table.header_line)
    return with_provenance(graph, titles=table.titles)


def _with_holes_marked(text: str, delimiter: str) -> str:
    """Write NaN where a bare matrix leaves a node's row and column empty, so that they stay."""
    empty = delimiter * text.strip("\n").count("\n")
    lines = text.strip("\n").split("\n") if f"\n{empty}\n" in f"\n{text}\n" else []
    gaps = {tuple(not cell for cell in line.split(delimiter)) for line in lines if line != empty}
    filled = ("NaN".join(["", *line, ""]) if line == empty else line for line in lines)
    return "\n".join(filled) if gaps == {tuple(line == empty for line in lines)} else text
