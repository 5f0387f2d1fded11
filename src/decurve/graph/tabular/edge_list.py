"""A table with one edge in each row, and which two of its columns hold the ends of the edges."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Ints
from decurve.errors import Answer, DecurveError
from decurve.graph.direction import orient
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.options import DEFAULT_WEIGHT, EDGES, ReadOptions, question
from decurve.graph.tabular import vocabulary
from decurve.graph.tabular.vocabulary import names_ends, telling_words
from decurve.graph.tabular.weights import weigh
from decurve.tables import Contents, Role, Table, assign, find_column, listed, unnamed
from decurve.tables.names import is_index_name, is_total, is_unnamed, node_names, paired_names
from decurve.tables.numbers import Locate

_DIRECTION_COLUMNS = {
    "type": {"directed": True, "undirected": False, "mutual": False},
    "directed": {"true": True, "false": False},
}
_CYTOSCAPE_NAMES = ["SUID", "shared name", "name"]
_GAPS = {"-", "#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?"}
_NAMES_CHECKED = 1000
_THOUSANDS = re.compile(r"\d{1,3}([,.'’\s]\d{3})+")
Ends = tuple[Contents, Contents]

_COLUMNS_COMPARED = 6
_PAIRS_OFFERED = 4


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
    return with_provenance(
        graph, format="edge list", ends=ends, unused=(*index, *graph.provenance.unused)
    )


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


def role_of_ends(table: Table, options: ReadOptions, readings: Sequence[Answer]) -> Role:
    """The source and target columns. If only one is named, the other is the likeliest one left."""
    names, asked = list(table.columns), [options.source, options.target]
    if asked == [None, None]:
        return Role("source", "ends", None, choose=partial(_choose, table, readings))
    possible = [name for name in names if _may_be_end(name, table)]
    sources, targets = (
        named + possible if end is None else [find_column(names, end, "column of nodes")]
        for end, named in zip(asked, vocabulary.named_ends(names), strict=True)
    )
    if ends := [(x, y) for x, y in product(sources, targets) if x != y]:
        return Role("source", "ends", ends[0])
    raise DecurveError(f"--source and --target must name two different ones of {listed(names)}.")


def _choose(table: Table, readings: Sequence[Answer], free: list[Contents]) -> list[Contents]:
    """The two columns that make sense as ends. A question also offers the other `readings`."""
    if len(names := [column.name for column in free]) < 2:
        raise DecurveError(f"An edge needs two columns, but there is only {listed(names)}.")
    possible = [name for name in names if _may_be_end(name, table)]
    sources, targets = vocabulary.named_ends(names)
    columns = [table.columns[name] for name in possible[:_COLUMNS_COMPARED]]
    alike = paired_names(
        [name for name in possible if not (is_unnamed(name) or is_index_name(name))]
    )
    named = [*sources[:1], *targets[:1]] or alike
    proposed = named or (possible if len(possible) > 1 else names)
    pair = table.columns[proposed[0]], table.columns[proposed[1]]
    if len(sources + targets) > 2 or (not named and len(possible) < 2):
        doubt: str | None = f"Cannot tell which two of {listed(names)} hold the ends of an edge"
    else:
        doubt = (_objection_to_named if named else _objection)(pair, columns)
    if doubt is None:
        return list(pair)
    pairs = sorted(combinations(columns, 2), key=lambda ends: -ends[0].overlap(ends[1]))
    sound = [(x, y) for x, y in pairs if x.overlap(y) and not _objection((x, y), columns)]
    if len(sound) == 1 and not named and _is_plain(sound[0], columns):
        return list(sound[0])
    likeliest = [*sound[:2], pair, *combinations(columns[1:3], 2), *pairs]
    offered = [*product(sources, targets), *((x.name, y.name) for x, y in likeliest)]
    answers = [_answer(table, *ends) for ends in list(dict.fromkeys(offered))[:_PAIRS_OFFERED]]
    raise question(f"{doubt}.", *answers, *readings)


def _objection(ends: Ends, columns: list[Contents]) -> str | None:
    """Why two columns make no sense as the ends of edges, or None if they do."""
    (x, y), others = ends, [c for c in columns if c not in ends and not c.has_fractions]
    rows = len(x.cells)
    for end, wrong in zip(ends, reversed(vocabulary.ENDS[1]), strict=True):
        if end.has_fractions:
            return f"This may be no list of edges: {end.name!r} holds fractions, not names"
        if others and rows > 1 and len(end.names) == 1:
            return f"{end.name!r} is the same in every row, so it may hold no nodes"
        if telling_words(end.name) and telling_words(end.name) <= wrong:
            return f"{end.name!r} stands where the other end of an edge is expected"
    loops = sum(a == b for a, b in zip(x.first, y.first, strict=False))
    if rows > 3 and (2 * loops > len(x.first) or len(x.names | y.names) < 3):
        return f"{x.name!r} and {y.name!r} would give mostly loops, or only two nodes"
    is_index = is_index_name(x.name) or (x.name == unnamed(0) and columns[1].name != unnamed(1))
    if others and ((rows > 2 and (x.is_unique or x.ticks)) or is_index) and x.is_numeric:
        return f"{x.name!r} may number the rows instead of naming nodes"
    if rows > 4 and x.is_unique and (x.overlap(y) < 0.2 or 4 * len(y.names) < rows):
        return f"This may be a table of nodes, not of edges: no name in {x.name!r} repeats"
    if rivals := _holding_nodes(ends, others):
        return f"There seem to be nodes in {listed(rivals)}, besides {x.name!r} and {y.name!r}"
    rival_pairs = [(a, b) for a, b in combinations([x, y, *others], 2) if a.overlap(b) > 0.2]
    if others and not _is_simple(x, y) and any(_is_simple(a, b) for a, b in rival_pairs):
        return f"{x.name!r} and {y.name!r} give loops or repeats, but other columns would not"
    if not x.overlap(y) and (rival_pairs or not all(other.is_numeric for other in others)):
        return f"{x.name!r} and {y.name!r} share no name, so another column may hold the nodes"
    return None


def _objection_to_named(ends: Ends, columns: list[Contents]) -> str | None:
    """Names such as source and target are believed, unless the cells plainly speak against them."""
    (x, y), others = ends, [column for column in columns if column not in ends]
    for end in ends:
        if end.has_fractions and end.is_unique and not x.overlap(y):
            return f"This may be no list of edges: {end.name!r} holds fractions that never repeat"
    if telling_words(x.name) == {"x"} and len(x.cells) > 4 and x.is_numeric and x.overlap(y) < 0.2:
        return f"This may be no list of edges: {x.name!r} and {y.name!r} may be coordinates"
    # Source may name a database, and start and end may be times.
    texts = [other for other in others if not other.is_numeric]
    if texts and not x.overlap(y) and (rivals := _holding_nodes(ends, texts)):
        return f"{x.name!r} and {y.name!r} share no name, but there are nodes in {listed(rivals)}"
    is_weak = not any(telling_words(x.name) & sources for sources, _ in vocabulary.ENDS[:-1])
    if is_weak and others[:2] == columns[:2] and len(others) > 1 and others[0].overlap(others[1]):
        return f"{others[0].name!r} and {others[1].name!r} may hold the nodes as well"
    return None


def _is_simple(x: Contents, y: Contents) -> bool:
    """Whether the first rows of two columns give neither a loop nor a repeated edge."""
    edges = list(zip(x.first, y.first, strict=False))
    return len({edge for edge in edges if edge[0] != edge[1]}) == len(edges)


def _holding_nodes(ends: Ends, others: list[Contents]) -> list[Hashable]:
    """The unused columns that share names with the ends. Whole weights may do so by chance."""
    x, y = ends
    fit = {other: max(other.overlap(x), other.overlap(y)) for other in others}
    alike = [other for other in others if fit[other] > 0.6 * x.overlap(y) > 0]
    fewest = min(len(x.names), len(y.names))
    better = [c for c in others if fit[c] > 2 * x.overlap(y) and len(c.names) > fewest]
    rivals = better + (alike if len(alike) > 1 else [])
    return [c.name for c in others if c in rivals or (fit[c] > 0 and not c.is_numeric)]


def _is_plain(ends: Ends, columns: list[Contents]) -> bool:
    """Whether two columns may be taken as the ends without asking the user.

    They may if they hold text, or if all that is passed over for them is one word.
    """
    passed = [column for column in columns[: columns.index(ends[1])] if column is not ends[0]]
    if all(len(column.names) == 1 and not column.is_numeric for column in passed):
        return True
    is_clear = not ends[0].is_numeric or (passed[0].ticks and not passed[0].overlap(ends[1]))
    return is_clear and len(passed) == 1 and not columns[0].overlap(columns[1])


def _may_be_end(name: Hashable, table: Table) -> bool:
    said, column = telling_words(name), table.columns[name]
    # pandas calls the two levels of an index of pairs level_0 and level_1.
    if column.is_index and not (name == "level_0" and "level_1" in table.cells):
        return not (column.is_numeric and (column.is_unique or column.ticks))
    return not (said and said <= vocabulary.WEIGHTS | vocabulary.LENGTHS | vocabulary.TIMES)


def _answer(table: Table, source: Hashable, target: Hashable) -> Answer:
    options = {"source": table.option_for(source), "target": table.option_for(target)}
    x, y = (str(cell).strip()[:20] for cell in table.cells[[source, target]].iloc[0])
    return options, f"if the first edge is ({x!r}, {y!r})"
