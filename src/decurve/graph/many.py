"""Files that hold many small graphs."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from decurve.errors import DecurveError
from decurve.graph.readers.source import decode, load, naming

_TAGGED_START = re.compile(r"\s*\d+[ \t]*\n\s*\d+[ \t]+-?\d+[ \t]*\n")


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


def has_suffix(path: Path, *suffixes: str) -> bool:
    """In any case, and also in front of another, as in `a.TXT.gz`."""
    return any(suffix.lower() in suffixes for suffix in path.suffixes[-2:])


def read_text(path: Path) -> str:
    with naming(path):
        return decode(load(path)[0], None)[0]


def is_tagged(path: Path) -> bool:
    """Whether the file is in the layout of `read_tagged`."""
    return has_suffix(path, ".txt") and _TAGGED_START.match(read_text(path)) is not None
