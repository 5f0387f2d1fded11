"""Pajek networks.

NetworkX's reader takes all that follows `*Arcs` for arcs, merges nodes of one label, and passes
over bad weights, so it is not used.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from decurve.errors import DecurveError
from decurve.graph.direction import as_stated
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.options import DEFAULT_WEIGHT, ReadOptions
from decurve.graph.tabular.weights import weigh
from decurve.tables import limits
from decurve.tables.numbers import is_number, numbers_among
from decurve.tables.opening import choose_part

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_EDGE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
# A project file also holds data on the vertices, each under a *Vertices line of its own.
_OTHER_OBJECTS = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
# What may follow an edge's ends in place of a weight: a drawing option, or its time intervals.
_NO_WEIGHT = re.compile(r"(?i)|[wcpsal]|ap|l[prc]|lphi|la|fos|font|[hak][12]|\[.*")


class _Line(NamedTuple):
    number: int
    section: str
    words: list[str]


# The positions of its ends, its weight as written, whether it is an arc, and its line's number.
_Edge = tuple[int, int, str | None, bool, int]


def read_pajek(text: str, options: ReadOptions) -> Graph:
    """The network in a `.net` file, or one of those in a `.paj` project."""
    networks = _networks(text)
    head, *lines = networks[choose_part("graph", range(len(networks)), options.part)]
    if not all(re.fullmatch(r"[0-9]{1,99}", word) for word in head.words[1:3] or [""]):
        raise DecurveError(f"Line {head.number}: expected *Vertices and their number.")
    count, first_mode, *_ = [*map(int, head.words[1:3]), 0]
    limits.check_nodes(count)
    vertices: dict[int, list[str]] = {}
    edges: list[_Edge] = []
    for (section, _), group in groupby(
        lines, lambda line: (line.section, line.words[0][:1] == "*")
    ):
        rows = [line for line in group if line.words[0][:1] != "*"]
        if section == "*vertices":
            vertices |= {_vertex(row.words[0], row, count): row.words[1:] for row in rows}
        elif section == "*matrix" and rows:
            edges += _matrix_edges(rows, count, first_mode)
        else:
            edges += (edge for row in rows for edge in _listed_edges(row, count))

    table = pd.DataFrame(edges, columns=["x", "y", DEFAULT_WEIGHT, "arc", "line"], dtype=object)
    nodes, node_data = _nodes(vertices, count)
    source, target = table["x"].to_numpy(np.int64), table["y"].to_numpy(np.int64)
    weights = table[[DEFAULT_WEIGHT]].dropna(axis=1, how="all")
    graph = with_provenance(
        Graph(nodes, source, target, None, True, node_data, weights), format="Pajek"
    )
    graph = weigh(graph, options, lambda row: f"Line {table['line'][row]}")
    return as_stated(graph, table["arc"].to_numpy(bool), options.directed)


def _networks(text: str) -> list[list[_Line]]:
    """The lines of each network, from its *Vertices line on. Text before the first is free."""
    networks: list[list[_Line]] = []
    section = ""
    for number, line in enumerate(text.split("\n"), 1):
        words = [quoted or plain for quoted, plain in _WORD.findall(line)]
        if not words or words[0].startswith("%"):
            continue
        if (keyword := words[0].lower()) == "*vertices":
            if section not in _OTHER_OBJECTS:
                section = keyword
                networks.append([])
        elif keyword in ("*network", *_OTHER_OBJECTS) or (keyword in _EDGE_SECTIONS and networks):
            section = keyword
        elif keyword.startswith("*") and networks:
            raise DecurveError(f"Line {number}: the section {words[0]} is not supported.")
        if section in ("*vertices", *_EDGE_SECTIONS):
            networks[-1].append(_Line(number, section, words))
    return networks


def _vertex(word: str, line: _Line, count: int) -> int:
    if not (word.isdecimal() and len(word) < 20 and 1 <= int(word) <= count):
        raise DecurveError(
            f"Line {line.number}: {word!r} is not a vertex number from 1 to {count:,}."
        )
    return int(word) - 1


def _listed_edges(line: _Line, count: int) -> list[_Edge]:
    # In a network of several relations, a line may start with the number of its own, as "2:".
    words = line.words[bool(re.fullmatch(r"\d+:", line.words[0])) :]
    start, end, weight = [*words, "", "", ""][:3]
    x, is_arc = _vertex(start, line, count), line.section.startswith("*arcs")
    if line.section.endswith("list"):
        return [(x, _vertex(word, line, count), None, is_arc, line.number) for word in words[1:]]
    given = None if _NO_WEIGHT.fullmatch(weight) else weight
    return [(x, _vertex(end, line, count), given, is_arc, line.number)]


def _matrix_edges(lines: list[_Line], count: int, first_mode: int) -> Iterator[_Edge]:
    """Arcs from row to column or, with two modes, edges from the first mode to the second."""
    height, width = first_mode or count, count - first_mode
    entries = [(word, line.number) for line in lines for word in line.words]
    if len(entries) != height * width:
        raise DecurveError(f"Line {lines[0].number}: the matrix must be {height:,} by {width:,}.")
    for place, (word, number) in enumerate(entries):
        if word.strip("0."):
            yield place // width, first_mode + place % width, word, not first_mode, number


def _nodes(vertices: dict[int, list[str]], count: int) -> tuple[pd.Index, pd.DataFrame | None]:
    """Names and attributes. Nodes go by their labels if these tell them all apart."""
    numbers = pd.RangeIndex(1, count + 1)
    described = {node: words for node, words in vertices.items() if words}
    if not described:
        return numbers, None
    data = pd.DataFrame({"label": {node: words[0] for node, words in described.items()}})
    for place, axis in enumerate("xyz", 1):
        placed = {
            n: w[place] for n, w in described.items() if place < len(w) and is_number(w[place])
        }
        if not placed:
            break
        data[axis] = pd.Series(numbers_among(placed.values()), list(placed))
    data = data.reindex(range(count))
    if len(described) < count or not data["label"].is_unique:
        return numbers, data
    return pd.Index(data.pop("label")).rename(None), data if data.shape[1] else None
