"""A model's encodings of each graph, computed once and kept on disk."""

from collections.abc import Iterator
from copy import deepcopy
from typing import TYPE_CHECKING

import numpy as np
import torch

from decurve.data import cache
from decurve.data.packed import PackedGraphs, Ragged, holds_nodes
from decurve.parallel import in_order
from decurve.progress import status

if TYPE_CHECKING:
    from decurve.nn import GPNN

MAX_CACHE_BYTES = 2 * 10**9
_CHUNK = 200


def with_encodings(
    graphs: PackedGraphs, model: "GPNN", max_bytes: int = MAX_CACHE_BYTES
) -> PackedGraphs:
    """Compute a model's encodings of each graph once, and keep them in the cache on disk.

    Args:
        graphs: The graphs of a data set.
        model: The network whose adjacency functions are computed.
        max_bytes: If the encodings would take more than this, each batch computes its own.

    Returns:
        The graphs with `model.encode` of each attached, so that the model need not compute it.

    Examples:
        >>> from decurve import data, nn
        >>> dataset = data.load(data.pattern_like(3, nodes=12))
        >>> model = nn.preset("gpnn-pe", **dataset.shape, layers=1)
        >>> len(data.with_encodings(dataset.graphs, model, max_bytes=0))
        3
    """
    if not model.encoding_key or not len(graphs):
        return graphs
    size = sum(map(model.encoding_bytes, graphs.sizes.tolist(), graphs.edge_counts.tolist()))
    if size > max_bytes:
        status(f"Encodings would take up to {size / 1e9:.1f} GB, so each batch computes its own.")
        return graphs
    inputs = graphs.without("y", "graph_attr")

    def parts() -> Iterator[cache.Fields]:
        starts, on_cpu = range(0, len(inputs), _CHUNK), deepcopy(model).cpu()
        chunks = ((inputs[start : start + _CHUNK], on_cpu) for start in starts)
        return in_order("Encoding graphs", _encode, chunks, len(starts))

    key = f"encodings {model.encoding_key} {inputs.digest()}"
    return graphs.with_fields(**cache.cached(key, parts))


@torch.no_grad()
def _encode(graphs: PackedGraphs, model: "GPNN") -> cache.Fields:
    encoded = [model.encode(graph) for graph in graphs]

    def rows(name: str, tensor: torch.Tensor) -> np.ndarray:
        return tensor.numpy().T.astype(np.int32) if holds_nodes(name) else tensor.numpy()

    return {name: Ragged.of([rows(name, each[name]) for each in encoded]) for name in encoded[0]}
