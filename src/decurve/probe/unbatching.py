"""From the weights of a whole batch to one propagation graph per input, without padding."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from decurve.arrays import Ints
from decurve.graph import Propagation
from decurve.tap import Tapped


class NodeNaming(NamedTuple):
    """The names of a batch's nodes, and the text of its tokens: (graphs, n), padding included."""

    names: Sequence[Sequence[str]] | None = None
    pieces: Sequence[Sequence[str]] | None = None


class Reading(NamedTuple):
    """A layer's weights as a `Tap` would show them, with all their axes, and its nodes' names."""

    tensors: Tapped
    labels: NodeNaming = NodeNaming()


class NotAGraphError(Exception):
    """A layer's weights cannot be read as a graph. The message says why."""


class UnreadableError(NotAGraphError):
    """A layer has a graph, but only a Tap can show it."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}; show its weights to a decurve.Tap")


def to_numpy(values: Tensor) -> NDArray[np.floating[Any]]:
    """A copy on the host, in single precision or better."""
    dtype = torch.promote_types(values.dtype, torch.float32)
    return values.detach().to("cpu", dtype, copy=True).numpy()


def split(layer: str, reading: Reading) -> Iterator[Propagation]:
    """A graph for each input of the batch."""
    weights, receiver, sender, batch, mask, states, values = reading.tensors
    if receiver is None or sender is None or batch is None:
        return _split_dense(layer, weights, mask, states, values, reading.labels)
    return _split_sparse(layer, weights, torch.stack([receiver, sender]), batch, states)


def _split_dense(
    layer: str,
    weights: Tensor,
    mask: Tensor | None,
    states: Tensor | None,
    values: Tensor | None,
    labels: NodeNaming,
) -> Iterator[Propagation]:
    """A graph for each input of `weights` (graphs, heads, n, n).

    `mask` (graphs, n) is true on real nodes. `states` are (graphs, n, d), and `values` are
    (graphs, heads, n, d).
    """
    graphs, _, n, _ = weights.shape
    real = np.ones((graphs, n), bool) if mask is None else mask.bool().cpu().numpy()
    for graph in range(graphs):
        nodes = np.flatnonzero(real[graph])
        if len(nodes):
            names, pieces = (
                tuple(rows[graph][i] for i in nodes.tolist()) if rows else None for rows in labels
            )
            yield Propagation(
                layer=layer,
                graph=graph,
                num_nodes=len(nodes),
                weights=to_numpy(weights[graph]).take(nodes, axis=1).take(nodes, axis=2),
                names=names,
                states=None if states is None else to_numpy(states[graph])[nodes],
                values=None if values is None else to_numpy(values[graph]).take(nodes, axis=1),
                pieces=pieces,
            )


def _split_sparse(
    layer: str, weights: Tensor, index: Tensor, batch: Tensor, states: Tensor | None
) -> Iterator[Propagation]:
    """`weights` (pairs, heads); `index` (2, pairs), receivers then senders; `batch` (nodes,);
    `states` (nodes, d). A graph that has each of its n² pairs once comes out dense."""
    all_weights = to_numpy(weights)
    all_states = None if states is None else to_numpy(states)
    for graph, nodes, pairs, local in pairs_by_graph(index, batch):
        n = len(nodes)
        values, slots = all_weights[pairs].T, local[0] * n + local[1]
        complete = len(pairs) == n * n and np.bincount(slots).max() == 1
        if complete:
            values = values.take(np.argsort(slots), axis=1).reshape(-1, n, n)
        yield Propagation(
            layer=layer,
            graph=graph,
            num_nodes=n,
            weights=np.ascontiguousarray(values),
            index=None if complete else local,
            states=None if all_states is None else all_states[nodes],
        )


def pairs_by_graph(index: Tensor, batch: Tensor) -> Iterator[tuple[int, Ints, Ints, Ints]]:
    """For each graph: its number, its nodes and its pairs, and those pairs numbered within it."""
    ends, graph_of = index.long().cpu().numpy(), batch.long().cpu().numpy()
    if (graph_of[ends[0]] != graph_of[ends[1]]).any():
        raise NotAGraphError("it joins nodes of different graphs in the batch")
    count = int(graph_of.max(initial=-1)) + 1
    within = np.empty_like(graph_of)
    groups = zip(_groups(graph_of, count), _groups(graph_of[ends[0]], count), strict=False)
    for graph, (nodes, pairs) in enumerate(groups):
        if len(nodes):
            within[nodes] = np.arange(len(nodes))
            yield graph, nodes, pairs, within[ends[:, pairs]]


def _groups(labels: Ints, count: int) -> list[Ints]:
    """The positions of each label, in their order."""
    bounds = np.bincount(labels, minlength=count).cumsum()[:-1]
    return np.split(np.argsort(labels, kind="stable"), bounds)
