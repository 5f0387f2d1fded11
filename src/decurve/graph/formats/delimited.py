"""Graphs in delimited text: what its comments and lines say, before `tabular` judges the cells."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from decurve.errors import DecurveError
from decurve.graph.formats import adjacency_list, konect, python_literals
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.options import READ_GRAPH, ReadOptions
from decurve.graph.tabular.shapes import from_table
from decurve.graph.tabular.vocabulary import is_weight_name, named_ends, names_ends
from decurve.tables import Layout
from decurve.tables.delimited import (
    SPACES,
    end_of_top,
    find_delimiter,
    first_lines,
    remove_comments,
    split_line,
    usual_width,
    without_margin,
)
from decurve.tables.header import Preview
from decurve.tables.names import occurs_as_cell, paired_names
from decurve.tables.numbers import is_number

_EDGES = Layout(READ_GRAPH, is_weight_name, lambda row: [n[0] for n in named_ends(row) if n])
_TAG = re.compile(r"[#%]\w")
_TAG_IN_LATER_CELL = re.compile(r'^[^#%\n].*[\t,;| ]"?#\w|^#\w[^\s,;|]*[\t,;| ]#\w', re.MULTILINE)
_TRAILING_REMARK = re.compile(r'[ \t]#[ \t][^"\n]*$', re.MULTILINE)
# After this many rows that start with a hashtag, the next is no surprise.
_MOST_SEARCHES = 20
_STATEMENTS = {
    re.compile(r"[#%]+\s*directed\b(?!\s*[:=]\s*(false|no|0))", re.IGNORECASE): True,
    re.compile(r"[#%]+\s*undirected\b(?!\s*[:=])", re.IGNORECASE): False,
}


def read_delimited(text: str, options: ReadOptions, delimiter: str | None = None) -> Graph:
    """The graph in a table of text, whose `delimiter` is found unless it is given."""
    text, dictionaries = python_literals.take_dictionaries(text)
    text = python_literals.quote_tuples(text)
    text, delimiter, remarks = _without_comments(text, delimiter)
    text = without_margin(_with_holes_marked(text, delimiter), delimiter)
    preview, stated = Preview(text, delimiter, _EDGES), _stated_direction(remarks)
    rows, kind = preview.rows, konect.stated_kind(remarks)
    if dictionaries:
        python_literals.check_pairs(rows, dictionaries)
    if options.format in ("adjlist", "sif") and not dictionaries:
        return adjacency_list.read_lists(text, delimiter, options, stated)
    commented = _commented_header(remarks, delimiter, usual_width(preview.cells))
    is_block = any(map(preview.labels_matrix, range(min(len(rows), 3))))
    if dictionaries:
        has_header = rows[0].line not in dictionaries
        options = replace(options, header=has_header, format="edgelist", source=1, target=2)
    elif options.shape is None and not (kind or is_block):
        adjacency_list.ask_if_ragged(rows, delimiter)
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
        graph = from_table(
            python_literals.with_attributes(table, dictionaries), options, (), stated
        )
    else:
        graph = from_table(table, options, adjacency_list.possible_lists(table), stated)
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


def _without_comments(text: str, delimiter: str | None) -> tuple[str, str, list[str]]:
    """The text with its comment lines emptied, its delimiter, and the comments at its top.

    A line that starts with # or % is a comment, unless it is a row that starts with a hashtag.
    """
    top_end, lines = end_of_top(text)
    tagged = [line for line in first_lines(text) if _TAG.match(line)]
    only_tags = len(lines) < 2 <= len(tagged) - len(lines)
    # A line of one word, such as a node without neighbours, says nothing of the delimiter.
    cut = [line for line in lines + tagged * only_tags if re.search(r"[\s,;|]", line.strip())]
    delimiter = delimiter or find_delimiter(cut, names_ends)
    sample = [split_line(line, delimiter) for line in (tagged if only_tags else lines)]
    width = usual_width(sample)
    numeric = [place for place, cell in enumerate(sample[-1] if sample else []) if is_number(cell)]
    hashtags = only_tags or bool(text.find("#", top_end) >= 0 and _TAG_IN_LATER_CELL.search(text))
    searches = count()

    def is_row(line: str, start: int) -> bool:
        if not _TAG.match(line):
            return False
        in_table = start >= top_end and delimiter != SPACES
        cells = split_line(line, delimiter)
        fits = len(cells) == width and all(is_number(cells[i]) for i in numeric if 0 < i < width)
        is_header = start < top_end and not only_tags and paired_names([cells[0][1:], *cells[1:]])
        if not fits or width < 2 or names_ends(cells) or is_header:
            return False
        name, around = (cells[0][1:], text) if in_table else (cells[1], text[start + len(line) :])
        is_unclear = delimiter != SPACES and not hashtags and next(searches) < _MOST_SEARCHES
        if is_unclear and occurs_as_cell(name, around):
            number = text.count("\n", 0, start) + 1
            raise DecurveError(
                f"Line {number} may be a comment or an edge from {cells[0]!r}. Put a space "
                f"after the {line[0]} of a comment, or quotation marks around a name."
            )
        return hashtags or in_table

    text, top = remove_comments(text, is_row)
    if delimiter == SPACES and "#" in text:
        text = _TRAILING_REMARK.sub("", text)
    return text, delimiter, top


def _stated_direction(comments: Sequence[str]) -> bool | None:
    """What SNAP's "# Directed graph" says."""
    stated = {value for words, value in _STATEMENTS.items() if any(map(words.match, comments))}
    return stated.pop() if len(stated) == 1 else None


def _commented_header(comments: Sequence[str], delimiter: str, width: int) -> list[str] | None:
    """The column names in a comment such as "# FromNodeId  ToNodeId" or "#node1,node2"."""
    for place, line in enumerate(reversed(comments)):
        for separator in (delimiter, SPACES, ","):
            cells = split_line(line.lstrip("#% "), separator)
            # The last comment needs no known names if it is cut as the rows are, and is no prose.
            as_rows = not place and separator == delimiter != SPACES and ", " not in line
            named = names_ends(cells) or paired_names(cells) or as_rows
            if named and len(cells) == width and all(cell.count(" ") < 3 for cell in cells):
                return cells
    return None
