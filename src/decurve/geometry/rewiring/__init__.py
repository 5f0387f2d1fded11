"""Rewiring against over-squashing: edges go where the curvature is least."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import fields
from typing import Any, TypeVar, cast

import numpy as np

from decurve.arrays import Ints
from decurve.checks import check_choice, check_count
from decurve.errors import DecurveError
from decurve.geometry.rewiring.borf import Borf
from decurve.geometry.rewiring.editable_graph import EditableGraph
from decurve.geometry.rewiring.edits import Edits, edit
from decurve.geometry.rewiring.sdrf import Sdrf
from decurve.graph import Graph, as_graph
from decurve.graph.arcs import arcs
from decurve.graph.many import is_collection, keys_and_members, naming_graph
from decurve.graph.pyg import is_pyg
from decurve.progress import track

__all__ = [
    "Borf",
    "Edits",
    "Method",
    "Sdrf",
    "choose_edits",
    "choose_edits_of_each",
    "method_named",
    "rewire",
]

AnyGraph = TypeVar("AnyGraph")
Method = Sdrf | Borf
METHODS: dict[str, type[Method]] = {"sdrf": Sdrf, "borf": Borf}


def rewire(
    graph: AnyGraph,
    method: str = "sdrf",
    *,
    seed: int = 0,
    weight: str | None = "weight",
    **settings: Any,
) -> AnyGraph:
    """A copy of a graph with edges added around its bottlenecks, in the type that it was given in.

    Both methods look only at which nodes are joined. Edges that stay keep their direction and
    attributes. A new edge goes both ways, and its weight is the graph's median. No component comes
    apart.

    Args:
        graph: One graph in any form that `curvature` takes, or a list or dict of graphs. Each of
            them is rewired as it would be alone.
        method: "sdrf" (Topping et al. 2022) adds one edge at a time, beside the edge of least
            balanced Forman curvature. "borf" (Nguyen et al. 2023) edits a batch of edges at a time,
            by Ollivier's curvature.
        seed: Breaks ties, and makes SDRF's random choices.
        weight: The attribute or column that holds the weights.
        **settings: For "sdrf", `iterations` (10) is the most edges to add. Each is drawn in
            proportion to exp(`tau` · its gain in curvature), where `tau` is 50. The most curved
            edge goes if it exceeds `remove_above` (0.5), and with None none goes. For "borf",
            `iterations` (3) counts the batches. In each, the `add` (4) least curved edges get a
            shortcut between the ends of the costliest move in their transport plan, and the
            `remove` (2) most curved edges go.

    Returns:
        The rewired graph, or a list or dict of them.

    Examples:
        >>> import networkx as nx
        >>> rewire(nx.barbell_graph(5, 0), iterations=2, remove_above=None).number_of_edges()
        23
    """
    chosen = method_named(method, settings)
    many = is_collection(graph) and not is_pyg(graph)
    keys, members = keys_and_members(graph) if many else ([None], [graph])
    graphs = []
    for key, member in zip(keys, members, strict=True):
        with naming_graph(key) if many else nullcontext():
            graphs.append(as_graph(member, weight))
    edits = choose_edits_of_each(graphs, chosen, seed)
    rewired = [edit(member, each, weight) for member, each in zip(members, edits, strict=True)]
    if isinstance(graph, Mapping) and many:
        return cast(AnyGraph, dict(zip(graph, rewired, strict=True)))
    return cast(AnyGraph, rewired if many else rewired[0])


def method_named(name: str, settings: dict[str, Any]) -> Method:
    """The rewiring method of this name, with these settings checked."""
    check_choice("rewiring method", name, METHODS)
    known = [field.name for field in fields(METHODS[name])]
    if foreign := [setting for setting in settings if setting not in known]:
        raise DecurveError(f"{name} has no setting {foreign[0]!r}; it takes {', '.join(known)}.")
    return METHODS[name](**settings)


def choose_edits(graph: Graph, method: Method, seed: int = 0) -> Edits:
    """What `method` adds and removes in all; an edge that is added and later removed is neither."""
    return choose_edits_of_each([graph], method, seed)[0]


def choose_edits_of_each(graphs: Sequence[Graph], method: Method, seed: int = 0) -> list[Edits]:
    """`choose_edits` for many graphs, which keep in step so that one call measures them all."""
    check_count("seed", seed)
    editables = [EditableGraph(arcs(graph)[0], method.measure, method.reach) for graph in graphs]
    before, generators = (
        [each.keys for each in editables],
        [np.random.default_rng(seed) for _ in graphs],
    )
    with track("Rewiring", method.iterations) as bar:
        for _ in range(method.iterations):
            method.step(editables, generators)
            bar.advance()
    return [
        _edits(graph, old, new.keys)
        for graph, old, new in zip(graphs, before, editables, strict=True)
    ]


def _edits(graph: Graph, before: Ints, after: Ints) -> Edits:
    added, removed = (
        np.stack(np.divmod(np.setdiff1d(one, other, assume_unique=True), graph.num_nodes), axis=1)
        for one, other in [(after, before), (before, after)]
    )
    return Edits(graph, added, removed)
