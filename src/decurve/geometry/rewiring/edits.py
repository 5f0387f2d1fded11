"""The edits of a rewiring, made on each type that a graph can come in."""

import sys
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from decurve.arrays import Bools, Ints
from decurve.errors import DecurveError
from decurve.graph import Graph, as_graph
from decurve.graph.convert import is_networkx
from decurve.graph.graph import pair_keys
from decurve.graph.matrix import from_tensor, is_tensor
from decurve.graph.pyg import is_pyg


@dataclass(frozen=True, eq=False)
class Edits:
    """The pairs of nodes, (pairs, 2) by position, that become joined or parted in `graph`.

    In a directed graph, joining adds an arc each way and parting removes both.
    """

    graph: Graph
    added: Ints
    removed: Ints

    @property
    def weight(self) -> float:
        """The weight of a new edge: the median magnitude, which is one that the graph has."""
        graph = self.graph
        if graph.weight is None or not len(self.added):
            return 1.0
        weights = graph.weight[(graph.weight != 0) & (graph.source != graph.target)]
        return float(np.quantile(np.abs(weights), 0.5, method="lower"))

    def keeps(self, source: Ints, target: Ints) -> Bools:
        count, (x, y) = self.graph.num_nodes, self.removed.T
        return ~np.isin(pair_keys(source, target, count, False), pair_keys(x, y, count, False))

    def new_arcs(self, both_ways: bool) -> Ints:
        """The sources and targets (2, arcs) to add."""
        return np.concatenate([self.added, self.added[:, ::-1]][: 1 + both_ways]).T

    def to_frame(self) -> pd.DataFrame:
        """source, target, and the edit: "added" or "removed"."""
        source, target = np.concatenate([self.added, self.removed]).T
        edit = ["added"] * len(self.added) + ["removed"] * len(self.removed)
        nodes = self.graph.nodes
        return pd.DataFrame({"source": nodes[source], "target": nodes[target], "edit": edit})


def edit(data: Any, edits: Edits, weight: str | None) -> Any:
    """A copy of `data`, which `edits.graph` was made from with this `weight`, after the edits."""
    if isinstance(data, Graph):
        return edit_graph(_with_own_weights(data, edits, weight))
    if is_networkx(data):
        return _edit_networkx(data, edits, weight)
    if is_pyg(data):
        return edit_pyg(data, edits, weight)
    if isinstance(data, pd.DataFrame):
        return _edit_frame(data, edits, weight)
    return _edit_matrix(data, _with_own_weights(data, edits, weight))


def _with_own_weights(data: Any, edits: Edits, weight: str | None) -> Edits:
    """For types that are rebuilt from `edits.graph`: weights that were ignored must not be lost."""
    return replace(edits, graph=as_graph(data)) if weight is None else edits


def edit_graph(edits: Edits) -> Graph:
    graph = edits.graph
    kept, (source, target) = edits.keeps(graph.source, graph.target), edits.new_arcs(graph.directed)
    weight, attributes = graph.weight, graph.edge_data
    if attributes is not None:
        copies = [name for name in attributes if _holds(attributes[name], weight)]
        new = pd.DataFrame(dict.fromkeys(copies, edits.weight), index=range(len(source)))
        attributes = _append(attributes[kept], new)
    if weight is not None:
        weight = np.r_[weight[kept], np.full(len(source), edits.weight)]
    source, target = np.r_[graph.source[kept], source], np.r_[graph.target[kept], target]
    return replace(graph, source=source, target=target, weight=weight, edge_data=attributes)


def edit_pyg(data: Any, edits: Edits, weight: str | None = "weight", fill: float = 0) -> Any:
    """Edges that stay keep their order and attributes. New ones follow, with attributes `fill`."""
    if hasattr(data, "to_data_list"):
        raise DecurveError("A Batch holds several graphs; rewire each of its to_data_list().")
    torch, index = sys.modules["torch"], data.edge_index
    kept = index.new_tensor(np.flatnonzero(edits.keeps(*from_tensor(index.long()))))
    new = index.new_tensor(edits.new_arcs(both_ways=True))
    rewired, count = copy(data), new.shape[1]
    if "edge_added" not in data:
        rewired.edge_added = index.new_zeros(index.shape[1], dtype=torch.bool)
    weights = ["edge_weight", "weight", weight, edits.graph.provenance.weight]
    fills = {"edge_added": True} | dict.fromkeys(weights, edits.weight)
    names = {*filter(data.is_edge_attr, _plain_keys(data)), *(fills.keys() & rewired.keys())}
    for name in names:
        old, value = rewired[name], fills.get(name, fill)
        if is_tensor(old):
            rewired[name] = torch.cat([old[kept], old.new_full((count, *old.shape[1:]), value)])
        elif isinstance(old, np.ndarray):
            filled = np.full((count, *old.shape[1:]), value, old.dtype)
            rewired[name] = np.concatenate([old[kept.tolist()], filled])
        else:
            rewired[name] = [old[edge] for edge in kept.tolist()] + [value] * count
    rewired.edge_index = torch.cat([index[:, kept], new], dim=1)
    if data.x is None:
        rewired.num_nodes = data.num_nodes
    return rewired


def _plain_keys(data: Any) -> list[str]:
    """Attributes that may run along the edges. A label of that length is a coincidence."""
    return [name for name in data.keys() if "index" not in name and name != "y"]  # noqa: SIM118


def _edit_networkx(network: Any, edits: Edits, weight: str | None) -> Any:
    names, rewired = list(network), network.copy()
    for x, y in np.concatenate([edits.removed, edits.removed[:, ::-1]]):
        while rewired.has_edge(names[x], names[y]):
            rewired.remove_edge(names[x], names[y])
    attributes = {} if edits.graph.weight is None else {weight: edits.weight}
    new = edits.new_arcs(network.is_directed()).T
    rewired.add_edges_from((names[x], names[y], dict(attributes)) for x, y in new)
    return rewired


def _edit_frame(frame: pd.DataFrame, edits: Edits, weight: str | None) -> pd.DataFrame:
    graph = edits.graph
    if len(frame) == frame.shape[1] and set(map(str, frame)) == set(map(str, graph.nodes)):
        place = {str(name): position for position, name in enumerate(graph.nodes)}
        order = np.ix_(*([place[str(name)] for name in axis] for axis in frame.axes))
        matrix = _matrix(_with_own_weights(frame, edits, weight)).toarray()[order]
        return pd.DataFrame(matrix, frame.index, frame.columns).astype(frame.dtypes)
    if (ends := graph.provenance.ends) is None:
        matrix = _matrix(_with_own_weights(frame, edits, weight)).toarray()
        return pd.DataFrame(matrix, graph.nodes, graph.nodes)
    kept = edits.keeps(*(graph.nodes.get_indexer(frame[end]) for end in ends))
    arcs = edits.new_arcs(both_ways=graph.directed or len(frame) > graph.num_edges)
    new = pd.DataFrame({end: graph.nodes[nodes] for end, nodes in zip(ends, arcs, strict=True)})
    if graph.weight is not None:
        name = graph.provenance.weight
        new[name] = pd.Series(edits.weight, new.index).astype(frame[name].dtype)
    return _append(frame[kept], new)


def _edit_matrix(data: Any, edits: Edits) -> Any:
    matrix = _matrix(edits)
    if sparse.issparse(data):
        return type(data)(matrix.astype(data.dtype))
    if not is_tensor(data):
        dense = matrix.toarray().astype(np.asarray(data).dtype)
        return dense.tolist() if isinstance(data, list) else dense
    torch = sys.modules["torch"]
    ends, values = np.stack(matrix.coords), matrix.data
    entries = torch.sparse_coo_tensor(ends, values, matrix.shape, check_invariants=True)
    entries = entries.to(data.device, data.dtype).coalesce()
    if data.layout == torch.strided:
        return entries.to_dense()
    return entries.to_sparse(layout=data.layout)


def _matrix(edits: Edits) -> sparse.coo_array:
    graph = edit_graph(edits)
    weight = np.ones(graph.num_edges) if graph.weight is None else graph.weight
    matrix = sparse.coo_array((weight, (graph.source, graph.target)), (graph.num_nodes,) * 2)
    return matrix if graph.directed else (matrix + sparse.triu(matrix, 1).T).tocoo()


def _holds(column: pd.Series, weight: Any) -> bool:
    return weight is not None and np.array_equal(pd.to_numeric(column, errors="coerce"), weight)


def _append(table: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """More rows, with gaps in the columns that they lack, which turn no integer into a float."""
    if not len(new):
        return table.reset_index(drop=True)
    whole = [name for name in table if name not in new and table[name].dtype.kind in "biu"]
    table = table.astype({name: table[name].convert_dtypes().dtype for name in whole})
    return pd.concat([table, new], ignore_index=True)
