"""Graphs from PyTorch Geometric's data, without importing torch."""

from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Ints
from decurve.errors import DecurveError, unknown
from decurve.graph.graph import Graph, Provenance
from decurve.graph.matrix import from_tensor, is_tensor, nearly_symmetric_weights
from decurve.graph.options import DEFAULT_WEIGHT
from decurve.tables.limits import check_nodes
from decurve.tables.names import Column

_UNWEIGHTED = Provenance(format="PyG data")


def is_pyg(data: object) -> bool:
    """Whether this is PyG's Data, Batch or HeteroData."""
    return hasattr(type(data), "edge_stores")


def check_edge_index(edge_index: Any, nodes: int, name: str = "edge_index") -> None:
    """Refuse any array or tensor but integers of shape (2, edges) from 0 to `nodes` − 1.

    The error calls the array `name`. For a tensor on a GPU, the check waits for the device once.
    """
    shape, dtype = tuple(edge_index.shape), edge_index.dtype
    whole = dtype.kind in "iu" if isinstance(dtype, np.dtype) else "int" in str(dtype)
    if len(shape) != 2 or shape[0] != 2 or not whole:
        raise DecurveError(f"{name} must be (2, edges) integers, not {shape} {dtype}.")
    if ((edge_index < 0) | (edge_index >= nodes)).any():
        raise DecurveError(f"{name} names a node outside 0 to {nodes - 1}.")


def from_pyg(data: Any, weight: Column | None) -> Graph:
    """The graph of PyG data. It is undirected if every arc has a reverse of the same weight."""
    if hasattr(type(data), "to_homogeneous"):
        raise DecurveError("HeteroData holds several graphs; call its to_homogeneous() first.")
    if (edge_index := data.edge_index) is None:
        raise DecurveError("The graph is empty: the PyG data has no edge_index.")
    ends = from_tensor(edge_index)
    count = int(data.num_nodes)
    check_nodes(count)
    check_edge_index(ends, count)
    source, target = ends.astype(np.int64, copy=False)
    nodes, name = pd.RangeIndex.from_range(range(count)), weight_attribute(data, weight)
    if name is None:
        directed = bool(unmatched_arcs(source, target, count).any())
        listed = directed | (source <= target)
        return Graph(nodes, source[listed], target[listed], None, directed, provenance=_UNWEIGHTED)
    given = _numbers(data, name, len(source))
    forward, backward = np.lexsort((given, target, source)), np.lexsort((given, source, target))
    weights, evened = given.astype(np.float64), None
    if np.array_equal(source[forward], target[backward]) and np.array_equal(
        target[forward], source[backward]
    ):
        evened = nearly_symmetric_weights(
            weights[forward], weights[backward], (source == target)[forward], given.dtype
        )
    rounded = evened is not None and not np.array_equal(evened, weights[forward], equal_nan=True)
    if evened is not None:
        weights[forward] = evened
    listed = (evened is None) | (source <= target)
    return Graph(
        nodes=nodes,
        source=source[listed],
        target=target[listed],
        weight=weights[listed],
        directed=evened is None,
        provenance=Provenance("PyG data", weight=name, evened=rounded),
    )


def unmatched_arcs(source: Ints, target: Ints, nodes: int) -> Bools:
    """Where the arcs, once sorted, differ from their sorted reverses: nowhere, if undirected."""
    arcs, reverses = source * nodes + target, target * nodes + source
    arcs.sort()
    reverses.sort()
    return np.asarray(arcs != reverses)


def stated_weight(data: Any) -> str | None:
    """The attribute that is the weight by its name, `edge_weight` or `weight`, if there is one."""
    return next((name for name in ("edge_weight", DEFAULT_WEIGHT) if name in data), None)


def weight_attribute(data: Any, asked: Column | None) -> Column | None:
    """The attribute that is asked for, or the stated weight, or an `edge_attr` of one float."""
    if asked != DEFAULT_WEIGHT:
        return asked
    attribute, edges = getattr(data, "edge_attr", None), data.edge_index.shape[1]
    stated = stated_weight(data)
    if stated or getattr(attribute, "shape", None) not in ((edges,), (edges, 1)):
        return stated
    values = _numbers(data, "edge_attr", edges)
    if values.dtype.kind == "f":
        return "edge_attr"
    if len(np.unique(values)) > 1:
        raise DecurveError(
            "edge_attr has one integer for each edge, which may be its weight or its type. Pass "
            "weight='edge_attr' if it is the weight, or weight=None if it is not."
        )
    return None


def _numbers(data: Any, name: Column, edges: int) -> np.ndarray:
    if name not in data:
        raise unknown("weight", name, data.keys())
    values = from_tensor(data[name]) if is_tensor(data[name]) else np.asarray(data[name])
    if values.shape not in ((edges,), (edges, 1)) or values.dtype.kind not in "biuf":
        raise DecurveError(
            f"The weight {name!r} must be one number for each of the {edges:,} edges, "
            f"but it is {values.dtype} of shape {values.shape}."
        )
    return values.ravel()
