"""Communities: what stays together when the edges that a Ricci flow has stretched are cut."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Ints
from decurve.checks import check_amount
from decurve.geometry.components import strong_components
from decurve.geometry.flow.modularity import find_groups, modularity
from decurve.geometry.flow.ricci_flow import Schedule, flow_lengths
from decurve.geometry.options import Options
from decurve.geometry.prepared_graph import one_graph
from decurve.graph import Changes
from decurve.graph.csr import rows_of, with_data


@dataclass(frozen=True, eq=False)
class Partition:
    """The `community` of each node, numbered from 0 by falling size."""

    community: pd.Series
    modularity: float
    changes: Changes
    one_way_arcs: int  # with no path back; if there are any, the flow ran on ω + ωᵀ

    def to_sets(self) -> list[set[Hashable]]:
        sets: list[set[Hashable]] = [set() for _ in range(self.community.max() + 1)]
        for node, number in self.community.items():
            sets[number].add(node)
        return sets


def communities(
    graph: Any,
    iterations: int = Schedule.iterations,
    step: float = Schedule.step,
    idleness: float = 0.5,
    resolution: float = 1.0,
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    symmetrize: bool = False,
    threads: int | None = None,
) -> list[set[Hashable]]:
    """The groups of nodes that stay together when the edges that a Ricci flow stretched are cut.

    After `ricci_flow`, the edges are taken from the shortest to the longest, and each is cut unless
    joining its two sides raises the modularity. A node then moves to another community if it is
    tied to that as strongly as to its own, and the move raises the modularity further.

    Where some arc has no path back, and so no curvature, the flow runs on ω + ωᵀ. The modularity is
    still that of the directed graph.

    Args:
        graph: One graph, in any form that `decurve.curvature` takes.
        iterations: How many steps the flow takes; 10 by default.
        step: How far each step goes: above 0, and at most 1, which is the default.
        idleness: The share of each node's mass that stays put when curvature is measured.
        resolution: Above 1, it favours smaller communities.
        weight: The attribute or column that holds the weights; None ignores them.
        lengths: How weights become lengths, as in `decurve.curvature`.
        symmetrize: Use ω + ωᵀ in place of the weights ω.
        threads: How many cores to use; all by default.

    Returns:
        Sets that hold each node once, the largest first. Each of them is connected.

    Examples:
        >>> import networkx as nx
        >>> communities(nx.barbell_graph(3, 0))
        [{0, 1, 2}, {3, 4, 5}]
    """
    options = Options(idleness, lengths, None, symmetrize, threads)
    return partition(graph, Schedule(iterations, step), options, resolution, weight).to_sets()


def partition(
    graph: Any,
    schedule: Schedule,
    options: Options,
    resolution: float = 1.0,
    weight: str | None = "weight",
) -> Partition:
    """`communities`, with an account of how they were found."""
    check_amount("resolution", resolution)
    prepared = one_graph("communities", graph, weight, options)
    omega = with_data(prepared.omega, prepared.omega.data / prepared.omega.data.max(initial=0))
    strong = strong_components(omega)
    one_way = int((strong[rows_of(omega)] != strong[omega.indices]).sum())
    lengths = flow_lengths(omega + omega.T if one_way else omega, schedule, options)
    membership = _by_size(find_groups(omega, lengths, resolution))
    community = pd.Series(membership, prepared.nodes, name="community")
    return Partition(
        community, modularity(omega, membership, resolution), prepared.changes, one_way
    )


def _by_size(membership: Ints) -> Ints:
    membership = pd.factorize(membership)[0]
    return np.argsort(np.argsort(-np.bincount(membership), kind="stable"))[membership]
