"""Communities: what stays together when the edges that a Ricci flow has stretched are cut."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet

from decurve.arrays import Ints
from decurve.geometry.checks import check_amount, one_graph
from decurve.geometry.components import rows_of, strong_labels, with_data
from decurve.geometry.flow import Schedule, flow_lengths
from decurve.geometry.options import Options
from decurve.graph import Changes

_DECIMALS = 10  # of a length; equal ones must stay in order whatever their rounding errors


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
    """Disjoint sets that hold every node, the largest first.

    After `ricci_flow`, whose arguments these are, the edges are taken from the shortest to the
    longest, and each is cut unless joining its two sides raises the modularity. A `resolution`
    above 1 favours smaller communities. Where some arc has no path back, and so no curvature, the
    flow runs on ω + ωᵀ; the modularity is still that of the directed graph.

    Example:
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
    subject = one_graph("communities", graph, weight, options)
    omega = with_data(subject.omega, subject.omega.data / subject.omega.data.max(initial=0))
    strong = strong_labels(omega)
    one_way = int((strong[rows_of(omega)] != strong[omega.indices]).sum())
    lengths = flow_lengths(omega + omega.T if one_way else omega, schedule, options)
    labels = _by_size(cut(omega, lengths, resolution))
    community = pd.Series(labels, subject.nodes, name="community")
    return Partition(community, modularity(omega, labels, resolution), subject.changes, one_way)


def modularity(omega: sparse.csr_array, labels: Ints, resolution: float = 1.0) -> float:
    """Σ_c [ω(c,c) / Σω − resolution · out(c) in(c) / (Σω)²] (Leicht and Newman 2008)."""
    share, x, y = omega.data / omega.data.sum(), labels[rows_of(omega)], labels[omega.indices]
    leaving, entering = (np.bincount(end, share, len(labels)) for end in (x, y))
    return float(share[x == y].sum() - resolution * leaving @ entering)


def cut(omega: sparse.csr_array, lengths: sparse.csr_array, resolution: float) -> Ints:
    """Label the groups that Kruskal's algorithm forms when it refuses to lower the modularity."""
    share = with_data(omega, omega.data / omega.data.sum())
    leaving, entering = share.sum(axis=1).tolist(), share.sum(axis=0).tolist()
    # between[a][b] is the share of all weight that runs either way between the groups a and b.
    rows = (share + share.T).tolil()
    between = [dict(zip(*row, strict=True)) for row in zip(rows.rows, rows.data, strict=True)]
    groups = DisjointSet(range(len(between)))

    def join(a: int, b: int) -> None:
        groups.merge(a, b)
        kept, gone = (a, b) if groups[a] == a else (b, a)
        leaving[kept] += leaving[gone]
        entering[kept] += entering[gone]
        del between[kept][gone], between[gone][kept]
        for other, amount in between[gone].items():
            del between[other][gone]
            between[kept][other] = between[other][kept] = between[kept].get(other, 0) + amount

    order = np.argsort(lengths.data.round(_DECIMALS), kind="stable")
    edges = list(
        zip(rows_of(lengths)[order].tolist(), lengths.indices[order].tolist(), strict=True)
    )
    while edges:
        refused, count = [], groups.n_subsets
        for x, y in edges:
            if (a := groups[x]) != (b := groups[y]):
                by_chance = resolution * (leaving[a] * entering[b] + leaving[b] * entering[a])
                if between[a][b] > by_chance * (1 + 1e-12):
                    join(a, b)
                else:
                    refused.append((x, y))
        # Groups that have grown since an edge was refused may now belong together.
        edges = refused if groups.n_subsets < count else []
    return np.array([groups[node] for node in range(len(between))])


def _by_size(labels: Ints) -> Ints:
    labels = pd.factorize(labels)[0]
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
