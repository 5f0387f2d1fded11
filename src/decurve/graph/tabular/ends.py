"""Which two columns of a table hold the ends of its edges.

The names of the columns, or else their order, propose a pair. `_objection` then checks that the
pair makes sense as a graph. A pair that fails is given up only for the one other that plainly fits.
"""

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import combinations, product

from decurve.errors import DecurveError
from decurve.graph.options import ReadOptions, question
from decurve.graph.tabular import vocabulary
from decurve.graph.tabular.vocabulary import meaning
from decurve.tables import Contents, Role, Table, find_column, listed, unnamed
from decurve.tables.names import is_index_name, is_unnamed, twins
from decurve.tables.questions import Answer

Ends = tuple[Contents, Contents]

_COLUMNS_COMPARED = 6
_PAIRS_OFFERED = 4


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
    alike = twins([name for name in possible if not (is_unnamed(name) or is_index_name(name))])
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
        if meaning(end.name) and meaning(end.name) <= wrong:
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
    if meaning(x.name) == {"x"} and len(x.cells) > 4 and x.is_numeric and x.overlap(y) < 0.2:
        return f"This may be no list of edges: {x.name!r} and {y.name!r} may be coordinates"
    # Source may name a database, and start and end may be times.
    texts = [other for other in others if not other.is_numeric]
    if texts and not x.overlap(y) and (rivals := _holding_nodes(ends, texts)):
        return f"{x.name!r} and {y.name!r} share no name, but there are nodes in {listed(rivals)}"
    is_weak = not any(meaning(x.name) & sources for sources, _ in vocabulary.ENDS[:-1])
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
    """Whether a pair may be taken unasked: it is text, or all that it passes over is one word."""
    passed = [column for column in columns[: columns.index(ends[1])] if column is not ends[0]]
    if all(len(column.names) == 1 and not column.is_numeric for column in passed):
        return True
    is_clear = not ends[0].is_numeric or (passed[0].ticks and not passed[0].overlap(ends[1]))
    return is_clear and len(passed) == 1 and not columns[0].overlap(columns[1])


def _may_be_end(name: Hashable, table: Table) -> bool:
    said, column = meaning(name), table.columns[name]
    # pandas calls the two levels of an index of pairs level_0 and level_1.
    if column.is_index and not (name == "level_0" and "level_1" in table.cells):
        return not (column.is_numeric and (column.is_unique or column.ticks))
    return not (said and said <= vocabulary.WEIGHTS | vocabulary.LENGTHS | vocabulary.TIMES)


def _answer(table: Table, source: Hashable, target: Hashable) -> Answer:
    options = {"source": table.option_for(source), "target": table.option_for(target)}
    x, y = (str(cell).strip()[:20] for cell in table.cells[[source, target]].iloc[0])
    return options, f"if the first edge is ({x!r}, {y!r})"
