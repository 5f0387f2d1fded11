"""The influence of nodes on each other, and how it falls with their distance."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from decurve.arrays import Bools, Floats, Ints
from decurve.graph import Graph
from decurve.graph.graph import Provenance


@dataclass(frozen=True, eq=False)
class Influence:
    """Some rows of ‖∂h_v/∂x_u‖, for the n nodes of a batch. v is the receiver, and u the sender.

    Attributes:
        values: (count, n), the influence of each node on one receiver of its group.
        receivers: (count, groups), those receivers. It is −1 where a group has run out of nodes.
        group_of: (n,), each node's graph, or 0 for all if the model lets its graphs meet.
        graph_of: (n,), each node's graph.
        edges: (2, edges), those of the input, or None if they are not known.
        is_read: (n,), whether the model's output reads the node's last state.
        directions: in how many directions of a receiver's state the Jacobian was taken.
        width: how many directions there are.
    """

    values: Floats
    receivers: Ints
    group_of: Ints
    graph_of: Ints
    edges: Ints | None
    is_read: Bools
    directions: int
    width: int

    @property
    def measured(self) -> int:
        """The number of nodes on which the influence is known."""
        return int(np.count_nonzero(self.receivers >= 0))

    @property
    def is_exact(self) -> bool:
        return self.measured == len(self.graph_of) and self.directions == self.width

    @property
    def method(self) -> str:
        """How the influence was measured, in a sentence."""
        n = len(self.graph_of)
        if self.is_exact:
            return f"Influence is exact, for all {n:,} nodes."
        who = f"a sample of {self.measured:,} of the" if self.measured < n else "all"
        how = f"estimated from {self.directions} of the {self.width} directions of a state"
        how = "exact" if self.directions == self.width else how
        return f"Influence is {how}, on {who} {n:,} nodes."

    def to_graph(self) -> Graph:
        """An arc from each measured receiver to each node that has influence on it."""
        row, sender = self.values.nonzero()
        receiver = self.receivers[row, self.group_of[sender]]
        order = np.lexsort((sender, receiver))
        return Graph(
            pd.RangeIndex(len(self.graph_of)),
            receiver[order],
            sender[order],
            self.values[row, sender][order],
            directed=True,
            node_data=pd.DataFrame({"graph": self.graph_of}),
            provenance=Provenance("a Jacobian", weight="influence", remarks=(self.method,)),
        )

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """Which nodes are joined, in either direction."""
        assert self.edges is not None
        x, y = self.edges[:, self.edges[0] != self.edges[1]]
        one_way = sparse.csr_array((np.ones(len(x)), (x, y)), shape=(len(self.graph_of),) * 2)
        return (one_way + one_way.T).sign()

    @cached_property
    def is_undirected(self) -> bool:
        """Whether each edge is given in both directions."""
        assert self.edges is not None
        x, y = self.edges[:, self.edges[0] != self.edges[1]]
        return len(np.unique(x * len(self.graph_of) + y)) == int(self.adjacency.nnz)

    def rows(self) -> Iterator[tuple[Ints, Floats, Floats]]:
        """For each row: every node's receiver, its influence on that, and the hops between them."""
        for receivers, values in zip(self.receivers, self.values, strict=True):
            sources = receivers[receivers >= 0]
            hops = dijkstra(self.adjacency, indices=sources, unweighted=True, min_only=True)
            yield receivers[self.group_of], values, hops

    @cached_property
    def shells(self) -> pd.DataFrame:
        """A row for each receiver and distance, with the `nodes` there and their influence.

        `share` is the part of all influence on the receiver that comes from them, and `strongest`
        is the greatest among them over the greatest of any node. `leader` is that greatest over the
        sum of theirs.
        """
        connected = ((r[h < np.inf], v[h < np.inf], h[h < np.inf]) for r, v, h in self.rows())
        receiver, values, hops = map(np.concatenate, zip(*connected, strict=True))
        pairs = pd.DataFrame({"receiver": receiver, "hops": hops.astype(int), "value": values})
        by_shell = pairs.groupby(["receiver", "hops"])["value"]
        shells = by_shell.agg(nodes="size", share="sum", strongest="max").reset_index()
        shells["leader"] = shells["strongest"] / shells["share"]
        for column, whole in ("share", "sum"), ("strongest", "max"):
            shells[column] /= shells.groupby("receiver")[column].transform(whole)
        return shells.fillna(0.0)

    @property
    def reach(self) -> int | None:
        """The greatest distance over which a node has any influence, if the edges are known."""
        if self.edges is None:
            return None
        return int(self.shells["hops"].where(self.shells["strongest"] > 0, 0).max())

    @cached_property
    def read_shells(self) -> pd.DataFrame:
        """The `shells` of the nodes that the output reads."""
        return self.shells[self.is_read[self.shells["receiver"]]]

    def by_distance(self) -> pd.DataFrame:
        """`read_shells`, averaged over the receivers, up to one hop beyond the reach."""
        if (reach := self.reach) is None:
            return pd.DataFrame(columns=["hops", "nodes", "share", "strongest"])
        shells = self.read_shells[self.read_shells["hops"] <= reach + 1]
        table = shells.groupby("hops").agg({"nodes": "mean", "share": "sum", "strongest": "median"})
        table["share"] /= shells["receiver"].nunique()
        return table.reset_index()
