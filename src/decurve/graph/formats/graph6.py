"""graph6, which writes a small undirected graph as one line of text."""

import re

import numpy as np
from numpy.typing import NDArray

from decurve.errors import DecurveError
from decurve.graph.convert import from_networkx
from decurve.graph.direction import redirect
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.options import ReadOptions
from decurve.graph.tabular.weights import reweigh
from decurve.tables import limits
from decurve.tables.opening import choose_part, parsing


def graph6_edges(text: str, where: str) -> tuple[int, NDArray[np.int32]]:
    """The node count of a graph6 string, and its edges (m, 2), each way and sorted."""
    import networkx as nx

    try:
        if not re.fullmatch(r"(>>graph6<<)?[@-~][?-~]*", text):
            raise ValueError
        graph = nx.from_graph6_bytes(text.encode())
    except (ValueError, IndexError, nx.NetworkXError) as error:
        raise DecurveError(f"{where}: {text[:40]!r} is not a graph in graph6.") from error
    edges = sorted((x, y) for x, neighbours in graph.adjacency() for y in neighbours)
    return len(graph), np.array(edges, np.int32).reshape(-1, 2)


def read_graph6(data: bytes, options: ReadOptions) -> Graph:
    """One of the graphs in a file that has one on each line."""
    import networkx as nx

    lines = data.removeprefix(b"\xef\xbb\xbf").split()
    part = choose_part("graph", range(len(lines)), options.part)
    limits.check_size(len(lines[part]), limits.MIB)
    with parsing("graph6"):
        if min(lines[part].removeprefix(b">>graph6<<")) < ord("?"):
            raise ValueError("it has a character outside ? to ~")
        graph = from_networkx(nx.from_graph6_bytes(lines[part]))
    graph = with_provenance(graph, format="graph6", part=f"graph {part} of {len(lines):,}")
    return redirect(reweigh(graph, options.weight), options.directed)
