"""Collections of graphs of any sizes, laid side by side so that they can be handled as one."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence, ValuesView
from contextlib import AbstractContextManager
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from decurve.arrays import Ints
from decurve.errors import DecurveError
from decurve.graph.convert import as_graph, is_networkx
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.matrix import from_tensor, is_tensor, node_index, refuse_anndata
from decurve.graph.propagation import Propagation
from decurve.graph.pyg import is_pyg, unmatched_arcs, weight_attribute
from decurve.tables import naming


@dataclass(frozen=True, eq=False)
class GraphUnion:
    """Graphs of one sort, as the blocks of one `graph` whose nodes are numbered from 0.

    Block i is the graph at position `members[i]` of the collection. It has the nodes `bounds[i]` to
    `bounds[i + 1]`, and `names` holds the name that each node has in its own graph.
    """

    graph: Graph
    members: Ints
    bounds: Ints
    names: pd.Index


def is_collection(data: Any) -> bool:
    """Whether `data` holds several graphs. A list of arrays of one shape is a stack instead."""
    refuse_anndata(data)
    if isinstance(data, list | tuple):
        shapes = {_shape(item) for item in data}
        return None in shapes or (len(shapes) > 1 and all(len(s or ()) > 1 for s in shapes))
    if isinstance(data, ValuesView) or (isinstance(data, pd.Series) and data.dtype == object):
        return True
    if is_pyg(data):
        return hasattr(type(data), "to_data_list")
    single = isinstance(data, Graph | Propagation) or is_networkx(data) or sparse.issparse(data)
    if single or hasattr(data, "__array__"):
        return False
    indexed = hasattr(data, "__len__") and hasattr(data, "__getitem__")
    return isinstance(data, Iterator) or (indexed and not isinstance(data, str | bytes))


def is_stack(data: Any) -> bool:
    """Whether one member of a collection is itself several matrices."""
    nested = isinstance(data, list | tuple | np.ndarray) or is_tensor(data)
    return isinstance(data, Propagation) or (nested and len(_shape(data) or ()) > 2)


def keys_and_members(collection: Any) -> tuple[pd.Index, Sequence[Any]]:
    """The key of each graph, which in all but a dict is its position, and the graphs."""
    if is_pyg(collection):
        return pd.RangeIndex(collection.num_graphs), collection
    if isinstance(collection, pd.Series):
        if collection.index.has_duplicates:
            raise DecurveError("Two graphs of the Series have the same label.")
        collection = collection.to_dict()
    if isinstance(collection, Mapping):
        keys, members = node_index(collection), list(collection.values())
    else:
        members = list(collection)
        keys = pd.RangeIndex(len(members))
    if not members:
        raise DecurveError("The collection of graphs is empty.")
    return keys, members


def naming_graph(key: Hashable) -> AbstractContextManager[None]:
    """Say in any error or notice of the block which graph of a collection it concerns."""
    return naming(f"Graph {key!r}")


def unions(
    members: Sequence[Any], chosen: Sequence[int], weight: str | None
) -> Iterator[GraphUnion]:
    """The `chosen` members in at most six unions, each directed or not, and weighted or not.

    Unweighted PyG graphs, which come by the thousand, are joined without converting each.
    """
    if is_pyg(members):
        batch: Any = members
        if _is_plain_pyg(batch, weight) and "ptr" in batch:
            edges, bounds = from_tensor(batch.edge_index), from_tensor(batch.ptr)
            owner = bounds.searchsorted(edges[0], side="right") - 1
            yield from _plain_unions(edges - bounds[owner], owner, np.diff(bounds), np.r_[chosen])
            return
        members = batch.to_data_list()
    plain, sorts = [], defaultdict(list)
    for member in chosen:
        if _is_plain_pyg(members[member], weight):
            plain.append(member)
        else:
            graph = as_graph(members[member], weight)
            sorts[graph.directed, graph.weight is None].append((member, graph))
    for numbered in sorts.values():
        yield _union_of(*zip(*numbered, strict=True))
    if plain:
        ends = [members[member].edge_index.numpy(force=True) for member in plain]
        owner = np.repeat(np.arange(len(plain)), [each.shape[1] for each in ends])
        sizes = np.array([members[member].num_nodes for member in plain], np.int64)
        yield from _plain_unions(np.concatenate(ends, axis=1), owner, sizes, np.array(plain))


def _shape(item: Any) -> tuple[int, ...] | None:
    """The shape of a number, an array, a tensor or a nested list; None for anything else."""
    if isinstance(item, list | tuple):
        # A row of text or of gaps is a row still, and `as_array` says what is wrong with it.
        inner = _shape(item[0]) if item and not isinstance(item[0], str | None) else ()
        return None if inner is None else (len(item), *inner)
    if isinstance(item, np.ndarray) or is_tensor(item):
        return tuple(item.shape)
    return () if isinstance(item, Number | np.generic) else None


def _is_plain_pyg(data: Any, weight: str | None) -> bool:
    """Whether this is a PyG graph that has an `edge_index` of the right form, and no weights."""
    if not is_pyg(data) or hasattr(type(data), "to_homogeneous"):
        return False
    ends = data.edge_index
    sound = is_tensor(ends) and ends.ndim == 2 and ends.shape[0] == 2
    return sound and not ends.is_floating_point() and weight_attribute(data, weight) is None


def _union_of(members: Sequence[int], graphs: Sequence[Graph]) -> GraphUnion:
    bounds = np.cumsum([0, *(graph.num_nodes for graph in graphs)])
    shift = np.repeat(bounds[:-1], [graph.num_edges for graph in graphs])
    source = np.concatenate([graph.source for graph in graphs]) + shift
    target = np.concatenate([graph.target for graph in graphs]) + shift
    weights = [graph.weight for graph in graphs if graph.weight is not None]
    weight = np.concatenate(weights) if weights else None
    whole = Graph(pd.RangeIndex(bounds[-1]), source, target, weight, graphs[0].directed)
    zeros = (g.provenance.stored_zero for g in graphs if not g.provenance.weights_ignored)
    whole = with_provenance(whole, stored_zero=next(filter(None, zeros), ()))
    names = node_index(name for graph in graphs for name in graph.nodes.tolist())
    return GraphUnion(whole, np.array(members), bounds, names)


def _plain_unions(ends: Ints, owner: Ints, sizes: Ints, members: Ints) -> Iterator[GraphUnion]:
    """The directed and the undirected among graphs whose arcs are numbered within their `owner`."""
    if ((ends < 0) | (ends >= sizes[owner])).any() or not sizes.all():
        raise DecurveError("A graph has no nodes, or its edge_index names a node that it lacks.")
    order = np.argsort(owner, kind="stable")
    ends, owner = ends[:, order].astype(np.int64), owner[order]
    source, target = ends + (sizes.cumsum() - sizes)[owner]
    unmatched = owner[unmatched_arcs(source, target, sizes.sum())]
    directed = np.bincount(unmatched, minlength=len(sizes)) > 0
    for sort in np.unique(directed).tolist():
        chosen = directed == sort
        bounds = np.concatenate([[0], np.cumsum(sizes * chosen)])
        listed = chosen[owner] & (sort | (ends[0] <= ends[1]))
        source, target = ends[:, listed] + bounds[owner[listed]]
        whole = Graph(pd.RangeIndex(bounds[-1]), source, target, None, sort)
        names = pd.Index(np.arange(bounds[-1]) - np.repeat(bounds[:-1], sizes * chosen))
        yield GraphUnion(whole, members[chosen], bounds[np.append(chosen, True)], names)
