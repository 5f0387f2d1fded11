"""`distinguishes` and `colour_classes`: which graphs colour refinement tells apart."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Ints
from decurve.errors import unknown
from decurve.expressivity.named import ExactAdjacencyLike, exact_functions
from decurve.expressivity.refinement import joint_features, stable_classes
from decurve.expressivity.stack import Digraph, Stack
from decurve.graph import Graph, as_graph
from decurve.graph.pyg import is_pyg
from decurve.progress import track


def distinguishes(
    a: Any,
    b: Any,
    adjacency: ExactAdjacencyLike = "rrwp:21",
    *,
    weight: str | None = "weight",
    labels: str | None = None,
) -> bool:
    """Whether colour refinement with this adjacency function separates two graphs.

    If it does not, no network on that function can (Propositions 2.1 and 2.2). It never separates
    isomorphic graphs.

    Args:
        a: A graph of any type that `decurve.curvature` takes.
        b: The graph to compare it with.
        adjacency: A name such as "adjacency", "spd" or "rrwp:21"; several, joined by "+" or ",";
            a function from a matrix A (n, n) to exact features (n, n, ...); or a list of these.
        weight: The edge attribute that holds the weights, or None to ignore weights.
        labels: The node attribute that gives the first colours. By default all nodes start alike.

    Returns:
        True if the stable colourings of the two graphs differ.

    Examples:
        >>> import networkx as nx
        >>> hexagon, triangles = nx.cycle_graph(6), nx.disjoint_union(*[nx.cycle_graph(3)] * 2)
        >>> distinguishes(hexagon, triangles, "adjacency"), distinguishes(hexagon, triangles, "spd")
        (False, True)
    """
    first, second = colour_classes([a, b], adjacency, weight=weight, labels=labels)
    return bool(first != second)


def colour_classes(
    graphs: Iterable[Any],
    adjacency: ExactAdjacencyLike = "rrwp:21",
    *,
    weight: str | None = "weight",
    labels: str | None = None,
) -> Ints:
    """Sort graphs into the classes that colour refinement cannot split.

    Args:
        graphs: Graphs of any type that `decurve.curvature` takes.
        adjacency: The adjacency function, as in `distinguishes`.
        weight: The edge attribute that holds the weights, or None to ignore them.
        labels: The node attribute that gives the first colours.

    Returns:
        The number of each graph's class. Classes are numbered from 0, in order of appearance.

    Examples:
        >>> import networkx as nx
        >>> colour_classes([nx.path_graph(3), nx.cycle_graph(3), nx.star_graph(2)]).tolist()
        [0, 1, 0]
    """
    functions = exact_functions(adjacency)
    by_size = defaultdict[int, dict[int, Digraph]](dict)
    for position, graph in enumerate(graphs):
        digraph = as_digraph(graph, weight, labels)
        by_size[digraph.nodes][position] = digraph
    classes = np.zeros(sum(map(len, by_size.values())), np.int64)
    with track("Refining colours", len(classes)) as task:
        # Graphs of different sizes differ in their colour counts from the start.
        for rivals in by_size.values():
            classes[list(rivals)] = classes.max() + 1
            if len(rivals) > 1:
                stack, colours = Stack.of(list(rivals.values())), _first_colours(rivals.values())
                pairs = joint_features(stack, (f for each in functions for f in each(stack)))
                classes[list(rivals)] += stable_classes(stack, colours, pairs)
            task.advance(len(rivals))
    return np.asarray(pd.factorize(classes)[0])


def as_digraph(data: Any, weight: str | None = "weight", labels: str | None = None) -> Digraph:
    """Any graph as a `Digraph`, with the node attribute `labels` as its first colours."""
    if isinstance(data, Digraph):
        return data
    graph = as_graph(data, weight)
    forward = np.arange(graph.num_edges)
    back = forward[:0] if graph.directed else forward[graph.source != graph.target]
    return Digraph(
        graph.num_nodes,
        receiver=np.concatenate([graph.target, graph.source[back]]),
        sender=np.concatenate([graph.source, graph.target[back]]),
        weight=None if graph.weight is None else graph.weight[np.concatenate([forward, back])],
        labels=None if labels is None else _labels(data, graph, labels),
    )


def _labels(data: Any, graph: Graph, name: str) -> Sequence[Hashable]:
    attributes = data if is_pyg(data) else pd.DataFrame(graph.node_data)
    if name not in attributes:
        raise unknown("node attribute", name, attributes.keys())
    return [_hashable(value) for value in attributes[name].tolist()]


def _hashable(value: Any) -> Hashable:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    return None if pd.isna(value) else value


def _first_colours(graphs: Iterable[Digraph]) -> Ints:
    palette: dict[Hashable, int] = {}
    labels = (label for graph in graphs for label in graph.labels or [None] * graph.nodes)
    return np.array([palette.setdefault(label, len(palette)) for label in labels], np.int64)
