"""What `compare` tests of each graph: its values, or their areas over a range of densities."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from decurve.arrays import Floats
from decurve.geometry import Curvature, Curvatures, curvature
from decurve.geometry.prepared_graph import total_changes
from decurve.graph import Changes
from decurve.graph.csr import diagonal_block
from decurve.graph.many import naming_graph
from decurve.graph.matrix import node_index
from decurve.parallel import configured_pool, is_configured, pool
from decurve.studies.graph_tables import by_graph
from decurve.studies.graphs.cohort import check_same_nodes
from decurve.studies.graphs.edge_selection import Candidates, Selection
from decurve.studies.significance.baseline_measures import OF_GRAPHS, OF_NODES, cheaper_measures
from decurve.studies.significance.result_tables import STATISTICS

NODE_CURVATURES = ("mean", "sum")


@dataclass(frozen=True, eq=False)
class Curves:
    """Curvature by density: of `STATISTICS` and of each node, as (graphs, densities, items)."""

    densities: Floats
    of_graphs: Floats
    of_nodes: Floats


@dataclass(frozen=True, eq=False)
class Observations:
    """The curvature and the cheaper measures of many graphs with the same nodes.

    Attributes:
        of_graphs: A row for each graph, with the columns `STATISTICS` and `OF_GRAPHS` among others.
        of_nodes: For "curvature" and each of `OF_NODES`, an array (graphs, nodes).
        nodes: The names of the nodes.
        weighted: Whether any arc weighs other than 1.
        kind: The kind of curvature.
        changes: What was done to the graphs before they were measured.
        curves: Over a range of densities, the curves. All other values are then areas.
    """

    of_graphs: pd.DataFrame
    of_nodes: Mapping[str, Floats]
    nodes: pd.Index
    weighted: bool
    kind: str
    changes: Changes
    curves: Curves | None = None

    @classmethod
    def of(cls, result: Curvature | Curvatures, node_curvature: str) -> "Observations":
        """From the curvature of a collection or a stack."""
        of_graphs, of_nodes, weighted = [], [], False
        for omega, nodes in _matrices(result):
            of_graph, by_node = cheaper_measures(omega)
            of_graphs.append(of_graph)
            of_nodes.append(by_node[:, nodes.get_indexer(result.nodes)])
            weighted |= bool((omega.data != 1).any())
        cheaper = dict(zip(OF_NODES, np.stack(of_nodes, axis=1), strict=True))
        edges = cheaper["degree"] if node_curvature == "sum" else 1
        return cls(
            by_graph(result).assign(**dict(zip(OF_GRAPHS, np.transpose(of_graphs), strict=True))),
            {"curvature": result.node_curvature().to_numpy() * edges, **cheaper},
            result.nodes,
            weighted,
            result.kind,
            result.changes,
        )

    @classmethod
    def over_densities(
        cls, selection: Selection, node_curvature: str, threads: int | None, options: dict[str, Any]
    ) -> "Observations":
        """Measure each graph at each density, and take the areas by the trapezoid rule.

        A task is one graph at all densities, so that few edges are in memory at once.
        """
        graphs, densities = selection.candidates, np.array(list(selection))
        check_same_nodes({key: each.nodes for key, each in graphs.items()})
        nodes, columns = next(iter(graphs.values())).nodes, [*STATISTICS, *OF_GRAPHS]

        plan = _Plan(list(selection), node_curvature, threads, options)
        with pool(len(graphs), threads) as local:
            workers = configured_pool() if is_configured() else local
            parts = workers.share("Graphs", _at_densities, plan, graphs.items(), [1] * len(graphs))
        of_graphs = np.stack([each.of_graphs[columns].to_numpy() for each in parts])
        of_nodes = {
            name: np.stack(
                [each.of_nodes[name][:, each.nodes.get_indexer(nodes)] for each in parts]
            )
            for name in parts[0].of_nodes
        }
        names = node_index(graphs).rename("graph")
        return cls(
            pd.DataFrame(np.trapezoid(of_graphs, densities, axis=1), names, columns),
            {name: np.trapezoid(each, densities, axis=1) for name, each in of_nodes.items()},
            nodes,
            any(each.weighted for each in parts),
            parts[0].kind,
            total_changes([each.changes for each in parts]),
            Curves(densities, of_graphs[..., : len(STATISTICS)], of_nodes["curvature"]),
        )


class _Plan(NamedTuple):
    """How each graph is measured over a range of densities."""

    densities: list[float]
    node_curvature: str
    most_threads: int | None
    options: dict[str, Any]


def _at_densities(plan: _Plan, threads: int, key: Hashable, edges: Candidates) -> Observations:
    options, threads = dict(plan.options), min(threads, plan.most_threads or threads)
    with naming_graph(key):
        thinned = [edges.at(density) for density in plan.densities]
        # The weights are dropped here, because `curvature` would keep them as an attribute.
        if options.get("weight", "") is None:
            thinned = [replace(graph, weight=None) for graph in thinned]
            options["weight"] = "weight"
        return Observations.of(curvature(thinned, threads=threads, **options), plan.node_curvature)


def _matrices(result: Curvature | Curvatures) -> Iterator[tuple[sparse.csr_array, pd.Index]]:
    """The arcs of each graph, with the names of its nodes."""
    for member in result if isinstance(result, Curvatures) else [result]:
        size = len(member.nodes)
        for first in range(0, member.omega.shape[0], size):
            yield diagonal_block(member.omega, slice(first, first + size)), member.nodes
