"""`surprise`: which curvatures of a graph would be unusual in random graphs like it."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.checks import check_choice, check_count
from decurve.errors import DecurveError
from decurve.geometry.curvature import curvature
from decurve.geometry.options import Options
from decurve.geometry.prepared_graph import nothing_defined, one_graph
from decurve.graph import Graph
from decurve.progress import track
from decurve.studies.significance.multiple_testing import corrected, round_to_keep_ties
from decurve.studies.significance.null_matching import matching_classes, matching_features
from decurve.studies.significance.null_models import NULL_MODELS, default_null, with_null_graphs
from decurve.studies.significance.result_tables import STATISTICS, Outcome
from decurve.studies.significance.z_scores import Scores

_MOST_EDGES = 30_000_000  # in all the graphs together


@dataclass(frozen=True, eq=False, repr=False)
class Surprise(Outcome):
    """What `surprise` returns.

    The tables `edges`, `nodes` and `graph` have the columns `curvature`, `expected`, `z`, `p` and
    `p_corrected`. `edges` has each edge's `weight` too.

    Attributes:
        null: The name of the null model.
        against: What kind of graph the null graphs are, in words.
    """

    null: str
    against: str

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, against {self.draws:,} {self.against})"


def surprise(
    graph: Any,
    null: str | None = None,
    *,
    nulls: int = 100,
    seed: int = 0,
    kind: str = "bottleneck",
    idleness: float = 0.0,
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    epsilon: float | None = None,
    symmetrize: bool = False,
    threads: int | None = None,
) -> Surprise:
    """Test the curvature of each edge, of each node and of the whole graph against null graphs.

        z = (κ − mean of its matches) / standard deviation of its matches

    An edge is matched to the null edges of like weight whose ends have like degrees and mean
    weights, and a node to the same node in the null graphs. Under the null "points" all edges are
    matches, and all nodes. Bottlenecks are the edges with a negative z and a small `p_corrected`.

    Args:
        graph: One graph, of any type that `decurve.curvature` takes.
        null: "degrees" swaps edges at random, and shuffles the weights. It keeps each node's
            degrees, and the two sides of a two-mode graph. "weights" keeps the edges and shuffles
            their weights. "points" joins the points of Gaussian clouds. That is the default for a
            graph from `nearest_neighbours`, and "degrees" is for any other.
        nulls: How many null graphs to draw. A node's p-value is at least 2 / (nulls + 1).
        seed: The seed of the null graphs.
        kind: As in `decurve.curvature`, but the default is the bottleneck curvature.
        idleness: As in `decurve.curvature`.
        weight: As in `decurve.curvature`.
        lengths: As in `decurve.curvature`.
        epsilon: As in `decurve.curvature`.
        symmetrize: As in `decurve.curvature`.
        threads: As in `decurve.curvature`.

    Returns:
        The tables, with two-sided p-values. For a graph that is itself from the null model, the
        chance that any `p_corrected` in any of them is at most α is at most α.

    Examples:
        >>> import networkx as nx
        >>> edges = surprise(nx.barbell_graph(8, 0)).edges
        >>> edges.loc[edges.z.idxmin(), ["source", "target"]].astype(int).tolist()
        [7, 8]
    """
    check_null(null, nulls, seed, kind)
    options = Options(idleness, lengths, epsilon, symmetrize, threads)
    prepared = one_graph("surprise", graph, weight, options)
    if not prepared.omega.nnz:
        raise nothing_defined(prepared)
    null = null or default_null(graph)
    if (total := (nulls + 1) * prepared.omega.nnz // (1 if prepared.directed else 2)) > _MOST_EDGES:
        raise DecurveError(
            f"The null graphs would have {total:,} edges, and the limit is {_MOST_EDGES:,}. Ask "
            "for fewer."
        )
    drawn, against = with_null_graphs(graph, prepared, options, null, nulls, seed)
    graphs = []
    with track("Null graphs", nulls + 1) as bar:
        for links in drawn:
            graphs.append(links.to_graph(prepared.nodes, prepared.directed))
            bar.advance()
    _check_variety(graphs, null)
    result = curvature(
        graphs, kind, idleness=idleness, lengths=lengths, epsilon=epsilon, threads=threads
    )
    values = _by_graph(result.values, graphs)
    if np.isnan(values[0]).all():
        raise nothing_defined(prepared)
    levels = [values, result.node_curvature().to_numpy(), _of_graphs(values)]
    edges, nodes, whole = (round_to_keep_ties(level, like=values) for level in levels)
    scores = [*_scores(edges, nodes, graphs, null), Scores.of(whole)]

    first = graphs[0]
    ends = {"source": first.nodes[first.source], "target": first.nodes[first.target]}
    pairs = pd.DataFrame({**ends, "weight": first.weight})
    tables = _tables([each[0] for each in levels], scores)
    return Surprise(
        *Outcome.labelled(pairs, prepared.nodes, tables),
        first.directed,
        kind,
        prepared.changes,
        nulls,
        null,
        against,
    )


def check_null(null: str | None, nulls: int, seed: int, kind: str) -> None:
    """Refuse unsound options of `surprise`."""
    if null is not None:
        check_choice("null model", null, NULL_MODELS)
    check_count("nulls", nulls, least=19)
    check_count("seed", seed)
    if kind == "ollivier":
        raise DecurveError("A null graph has no given metric, so kind='ollivier' cannot be tested.")


def _by_graph(values: Floats, graphs: list[Graph]) -> Floats:
    """A row of values for each graph. NaN fills up the rows of those with fewer edges."""
    edges = np.array([graph.num_edges for graph in graphs])
    table = np.full((len(graphs), edges.max()), np.nan)
    table[np.arange(edges.max()) < edges[:, None]] = values
    return table


def _check_variety(graphs: list[Graph], null: str) -> None:
    """Refuse a model that can only give the graph itself, since every p-value would be 1."""
    first, *others = graphs
    if first.weight is not None and np.ptp(first.weight) > 0:
        return
    if null == "weights":
        raise DecurveError(
            "All edges have the same weight, so shuffling changes nothing. Use the null 'degrees'."
        )
    edges = (np.sort([each.source, each.target], axis=0) for each in (first, *islice(others, 10)))
    if len({np.sort(x * first.num_nodes + y).tobytes() for x, y in edges}) == 1:
        raise DecurveError(
            "No two edges can be swapped, as in a star or a complete graph, and all have the same "
            "weight. So every null graph would be this graph."
        )


def _of_graphs(values: Floats) -> Floats:
    """The `STATISTICS` of each row. A null graph may have no defined edge, and so none of them."""
    table = pd.DataFrame(values)
    return np.stack([table.agg(name, axis=1) for name in STATISTICS], axis=1)


def _scores(edges: Floats, nodes: Floats, graphs: list[Graph], null: str) -> list[Scores]:
    """The scores of the edges and of the nodes."""
    if null == "points":
        # A point has no counterpart in another cloud. And to match an edge by its length would
        # excuse the long edges across a gap, which are the bottlenecks.
        return [Scores.of(each, np.zeros(each.shape, np.int64)) for each in (edges, nodes)]
    matched = Scores.of(
        edges, matching_classes(np.stack([matching_features(graph) for graph in graphs], 1))
    ).floored()
    if null == "weights":
        # Here an edge is in every graph, and what it owes to its place is no surprise.
        matched = Scores.of(round_to_keep_ties(matched.z, matched.z)).floored().in_units_of(matched)
    return [matched, Scores.of(nodes).floored()]


def _tables(observed: list[Floats], levels: list[Scores]) -> list[pd.DataFrame]:
    """A table for each level. The low and the high side of each are families of their own."""
    sides = [side * level.z[0] for level in levels for side in (-1, 1)]
    overall = corrected(sides, [maxima for level in levels for maxima in level.maxima()])
    tables = []
    for values, level, low, high in zip(observed, levels, overall[::2], overall[1::2], strict=True):
        p = level.p()
        columns = {"curvature": values, "expected": level.expected[0], "z": level.z[0], "p": p}
        tables.append(
            pd.DataFrame(columns).assign(p_corrected=np.maximum(p, np.minimum(low, high)))
        )
    return tables
