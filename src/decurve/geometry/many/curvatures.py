"""`Curvatures`, the result for a collection of graphs, and the tables that it makes."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Floats, Ints
from decurve.errors import unknown
from decurve.geometry.many.batching import Gathered, gather_graphs
from decurve.geometry.method_choice import Used, merge_records
from decurve.geometry.prepared_graph import nothing_defined, total_changes
from decurve.geometry.request import Request, quicker_way
from decurve.geometry.result import Curvature, Described, as_index, check_entries
from decurve.geometry.work_sharing import measure_on_workers, naming_graphs
from decurve.graph import Changes
from decurve.progress import track


@dataclass(frozen=True, eq=False, repr=False)
class Curvatures(Described):
    """What `decurve.curvature` gives for a list, a dict, a batch, a data set or a capture.

    `many[key]` is the `Curvature` of one member, by its position or its key in the dict, and
    iterating gives these in order. In tables, nodes are matched across graphs by their names.

    Examples:
        >>> import decurve, networkx as nx
        >>> many = decurve.curvature({"ring": nx.cycle_graph(6), "clique": nx.complete_graph(3)})
        >>> many["clique"][0, 1]
        0.5
        >>> many.to_frame().groupby("graph").curvature.size().to_dict()
        {'clique': 3, 'ring': 6}
    """

    kind: str
    _gathered: Gathered
    _parts: list[Curvature]  # one for each prepared graph

    @cached_property
    def values(self) -> Floats:  # type: ignore[override]
        """All curvatures, in the order of the rows of `to_frame`."""
        return np.concatenate([part.values for part in self._parts])[self._pair_order]

    @property
    def nodes(self) -> pd.Index:
        """The names that occur in any graph, in the order in which they first do."""
        return self._names[1]

    @property
    def changes(self) -> Changes:
        """What was done to the input, summed over the graphs."""
        return total_changes([part.changes for part in self._parts])

    @property
    def weighted(self) -> bool:
        """Whether the weights that were measured differ from one another."""
        return any(part.weighted for part in self._parts)

    @property
    def methods(self) -> Used:
        """The exact methods that were taken for each step, on any of the graphs."""
        return merge_records([part.methods for part in self._parts])

    def keys(self) -> list[Hashable]:
        """The dict's keys, or else the positions of the graphs."""
        return list(self._gathered.keys.tolist())

    def __len__(self) -> int:
        """The number of graphs."""
        return len(self._gathered.keys)

    def __getitem__(self, key: Hashable) -> Curvature:
        keys = self._gathered.keys
        if isinstance(keys, pd.RangeIndex) and isinstance(key, int) and key < 0:
            key += len(keys)
        if not isinstance(key, Hashable) or key not in keys:
            raise unknown("graph", key, keys)
        part, block = self._homes[int(keys.get_loc(key))]
        return self._parts[part]._member(block)

    def __iter__(self) -> Iterator[Curvature]:
        return (self._parts[part]._member(block) for part, block in self._homes)

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair: graph, source, target, curvature. A capture adds layer and head."""
        matrix, source, target = self._pairs[:, self._pair_order]
        matrix_names = self._gathered.matrix_names.iloc[matrix].reset_index(drop=True)
        ends = {"source": self.nodes[source], "target": self.nodes[target]}
        return matrix_names.assign(**ends, curvature=self.values)

    def node_curvature(self) -> pd.DataFrame:
        """The mean curvature of each node's edges: a row for each graph, a column for each name."""
        check_entries(len(self._members) * len(self.nodes))
        table = np.full((len(self._members), len(self.nodes)), np.nan)
        means = np.concatenate([part.node_means() for part in self._parts])
        table[self._matrix_of_nodes, self._names[0]] = means
        index = as_index(self._gathered.matrix_names)
        return pd.DataFrame(table, index, self.nodes).iloc[np.argsort(self._members, kind="stable")]

    def to_matrix(self) -> Floats:
        """An array (graphs, nodes, nodes) in the order of `nodes`, with NaN where no value is."""
        check_entries(len(self._members) * len(self.nodes) ** 2)
        stack = np.full((len(self._members), len(self.nodes), len(self.nodes)), np.nan)
        (matrix, source, target), values = (
            self._pairs,
            np.concatenate([p.values for p in self._parts]),
        )
        stack[matrix, source, target] = values
        both = self._undirected
        stack[matrix[both], target[both], source[both]] = values[both]
        return stack[np.argsort(self._members, kind="stable")]

    def _heading(self) -> str:
        return f"Curvatures({self.kind!r}, {len(self):,} graphs, {len(self.values):,} pairs"

    @cached_property
    def _members(self) -> Ints:
        """For each matrix in turn, its position in the collection."""
        return np.concatenate(self._gathered.members)

    @cached_property
    def _homes(self) -> list[tuple[int, int]]:
        """For each member, its part and its block there."""
        counts = [len(each) for each in self._gathered.members]
        part = np.repeat(np.arange(len(counts)), counts)
        first = np.unique(self._members, return_index=True)[1]
        block = first - (np.cumsum(counts) - counts)[part[first]]
        return list(zip(part[first].tolist(), block.tolist(), strict=True))

    @cached_property
    def _matrix_of_nodes(self) -> Ints:
        sizes = np.concatenate([np.diff(each.bounds) for each in self._gathered.prepared_graphs])
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def _names(self) -> tuple[Ints, pd.Index]:
        """For each node of each part the place of its name, and the distinct names."""
        first, *others = (prepared.all_names() for prepared in self._gathered.prepared_graphs)
        order = np.argsort(self._members[self._matrix_of_nodes], kind="stable")
        place = np.empty(len(order), np.int64)
        place[order], names = first.append(others)[order].factorize(use_na_sentinel=False)
        return place, names

    @cached_property
    def _undirected(self) -> Any:
        return np.concatenate([np.full(len(part), not part.directed) for part in self._parts])

    @cached_property
    def _pairs(self) -> Ints:
        """The matrix of each pair and the places of its two names, in the parts' order.

        An undirected pair is turned the same way in every graph, so that tables can be pivoted.
        """
        firsts = np.cumsum([0, *(each.omega.shape[0] for each in self._gathered.prepared_graphs)])
        ends = [part.ends + first for part, first in zip(self._parts, firsts, strict=False)]
        nodes = np.concatenate(ends, axis=1)
        places = self._names[0][nodes]
        places = np.where(self._undirected, np.sort(places, axis=0), places)
        return np.vstack([self._matrix_of_nodes[nodes[0]], places])

    @cached_property
    def _pair_order(self) -> Ints:
        pairs = zip(self._gathered.members, self._parts, strict=True)
        return np.argsort(np.concatenate([m[part.matrix] for m, part in pairs]), kind="stable")


def measure_many(collection: Any, request: Request) -> Curvatures:
    """`decurve.curvature` for a collection. A graph with no defined pair is no error here."""
    gathered = gather_graphs(collection, request)
    prepared_graphs, keys = gathered.prepared_graphs, gathered.keys.tolist()
    names = [[keys[each[0]]] if each[0] == each[-1] else [] for each in gathered.members]
    if not (parts := measure_on_workers(request, prepared_graphs, names)):
        arcs = sum(prepared.omega.nnz for prepared in prepared_graphs)
        with track("Curvature", arcs, hint=quicker_way(prepared_graphs)) as bar:
            for prepared, name in zip(prepared_graphs, names, strict=True):
                with bar.part(prepared.omega.nnz), naming_graphs(name):
                    parts.append(request.measure(prepared))
    if all(np.isnan(part.values).all() for part in parts):
        raise nothing_defined(max(prepared_graphs, key=lambda prepared: prepared.omega.nnz))
    return Curvatures(request.kind, gathered, parts)
