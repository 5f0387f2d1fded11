"""Which pairs of nodes to measure, as rows and columns of a `PreparedGraph`'s matrix."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from decurve.arrays import Ints
from decurve.checks import check_choice
from decurve.errors import DecurveError
from decurve.geometry.prepared_graph import PreparedGraph
from decurve.graph.csr import ends_of
from decurve.graph.graph import pair_keys, position

PairChoice = str | Iterable[tuple[Hashable, Hashable]]

MOST_PAIRS = 50_000_000  # of one graph


def choose_pairs(prepared: PreparedGraph, pairs: PairChoice) -> tuple[Ints, Ints]:
    """The nodes x and y of each pair, block by block, without those of excluded nodes."""
    if not isinstance(pairs, str):
        x, y = _in_every_block(prepared, *_listed(prepared.nodes, pairs))
    elif check_choice("choice of pairs", pairs, ("edges", "all")) == "edges":
        x, y = _edges(prepared)
    elif prepared.seams is None:
        x, y = _in_every_block(prepared, *_all(len(prepared.nodes), prepared.directed))
    else:
        sizes = np.diff(prepared.seams).tolist()
        by_size = {size: np.stack(_all(size, prepared.directed)) for size in set(sizes)}
        x, y = np.hstack([by_size[n] + at for n, at in zip(sizes, prepared.seams, strict=False)])
    if prepared.excluded is None:
        return x, y
    kept = ~prepared.excluded[x] & ~prepared.excluded[y]
    if not isinstance(pairs, str) and not kept.all():
        pair = tuple(prepared.nodes[[x[kept.argmin()], y[kept.argmin()]]].tolist())
        raise DecurveError(f"The pair {pair!r} has a node that is excluded.")
    return x[kept], y[kept]


def _in_every_block(prepared: PreparedGraph, x: Ints, y: Ints) -> tuple[Ints, Ints]:
    firsts = prepared.bounds[:-1, None]
    return (x + firsts).ravel(), (y + firsts).ravel()


def _edges(prepared: PreparedGraph) -> tuple[Ints, Ints]:
    """Each edge once; a graph's in the order and the direction in which it first lists them."""
    graph = prepared.graph
    if graph is None or (prepared.directed and not graph.directed):
        omega = prepared.omega
        # On a symmetric metric, a pair is an edge if the kernel joins it in either direction.
        x, y = ends_of(omega if prepared.directed or prepared.metric is None else omega + omega.T)
        return (x, y) if prepared.directed else (x[x < y], y[x < y])
    real = graph.source != graph.target
    if graph.weight is not None:
        real &= graph.weight != 0
    x, y = graph.source[real], graph.target[real]
    if not prepared.changes.edges_merged and prepared.directed == graph.directed:
        return x, y
    first = ~pd.Index(pair_keys(x, y, graph.num_nodes, prepared.directed)).duplicated()
    return x[first], y[first]


def _all(size: int, directed: bool) -> tuple[Ints, Ints]:
    count = size * (size - 1) // (1 if directed else 2)
    if count > MOST_PAIRS:
        raise DecurveError(
            f"A graph of {size:,} nodes has {count:,} pairs, and the limit is {MOST_PAIRS:,}. "
            "Measure its edges, or list the pairs that you need."
        )
    x, y = np.nonzero(~np.eye(size, dtype=bool)) if directed else np.triu_indices(size, 1)
    return x, y


def _listed(nodes: pd.Index, pairs: Iterable[tuple[Hashable, Hashable]]) -> tuple[Ints, Ints]:
    if isinstance(pairs, pd.DataFrame):
        pairs = pairs.to_numpy()
    listed = pairs.tolist() if hasattr(pairs, "tolist") else pairs
    if not isinstance(listed, Iterable):
        raise DecurveError(f"pairs must be 'edges', 'all' or a list of pairs, not {pairs!r}.")
    ends = [locate_pair(nodes, pair) for pair in listed]
    if not ends:
        raise DecurveError("The list of pairs is empty.")
    x, y = np.array(ends).T
    return x, y


def locate_pair(nodes: pd.Index, pair: object) -> tuple[int, int]:
    """The positions of a pair of distinct nodes."""
    names = pair.tolist() if hasattr(pair, "tolist") else pair
    if not (isinstance(names, tuple | list) and len(names) == 2):
        raise DecurveError(f"Expected a pair of nodes, such as ('a', 'b'), not {pair!r}.")
    x, y = position(nodes, names[0]), position(nodes, names[1])
    if x == y:
        raise DecurveError(f"Curvature is between two nodes, but both are {names[0]!r}.")
    return x, y
