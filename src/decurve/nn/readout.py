"""From the last node states to one embedding per graph, and on to the outputs."""

from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import global_add_pool, global_max_pool, global_mean_pool

from decurve.errors import DecurveError
from decurve.nn.batch.indexing import sent
from decurve.nn.blocks import BatchNorm, Dropout, mlp, widened

_REDUCTIONS = {"sum": global_add_pool, "mean": global_mean_pool, "max": global_max_pool}
POOLINGS = (*_REDUCTIONS, "sum+mean", "token")
# Beside a sum, the mean counts as this many nodes, so that in a molecule both are of one size.
_NODES_OF_MEAN = 16


def pooled(h: Tensor, batch: Tensor, num_graphs: int, pooling: str) -> Tensor:
    """Reduce the node states (nodes, width) to one row for each graph, in float32 at least."""
    if pooling == "sum+mean":
        total, mean = (pooled(h, batch, num_graphs, each) for each in ("sum", "mean"))
        return torch.cat([total, _NODES_OF_MEAN * mean], 1)
    rows: Tensor = _REDUCTIONS[pooling](widened(h), batch, num_graphs)
    return rows


class GraphEncoder(nn.Module):
    """One hidden layer on the features of whole graphs, such as the descriptors of molecules."""

    def __init__(self, channels: int, width: int, dropout: float) -> None:
        super().__init__()
        self.linear, self.dropout = nn.Linear(channels, width), Dropout(dropout)

    def forward(self, batch: Any, num_graphs: int) -> Tensor:
        """The batch's `graph_attr`, (graphs, channels), as (graphs, width)."""
        rows, shape = getattr(batch, "graph_attr", None), (num_graphs, self.linear.in_features)
        if rows is None or rows.shape != shape:
            raise DecurveError(
                f"The model reads a `graph_attr` of shape {shape}, which this batch does not have. "
                "For a trained run, make the batch with `model.batch(...)`."
            )
        weight = self.linear.weight
        hidden = self.linear(self.dropout(sent(rows.to(weight.dtype), weight.device)))
        encoded: Tensor = self.dropout(hidden.relu())
        return encoded


def head_widths(width: int, outputs: int, level: str) -> tuple[int, ...]:
    """The usual hidden widths of a head: halving for graphs (64 → 32 → 16), constant for nodes."""
    if level == "node":
        return width, width
    # With fewer units, all of a layer's can die early in training.
    least = max(outputs, 16)
    return max(width // 2, least), max(width // 4, least)


def with_dropout(head: nn.Module, inputs: int, rate: float) -> nn.Module:
    """`head`, with dropout before each of its linear maps and a norm on its `inputs` features.

    Pooled states vary little around a large mean, so without the norm the noise would drown them.
    """
    whole = nn.Sequential(BatchNorm(inputs), head)
    for name, part in list(whole.named_modules()):
        if type(part) is nn.Linear:
            whole.set_submodule(name, nn.Sequential(Dropout(rate), part))
    return whole


def layer_norm_head(*widths: int) -> nn.Module:
    """The head of a pre-norm transformer, whose last states are not yet normalised."""
    return nn.Sequential(nn.LayerNorm(widths[0]), mlp(*widths))
