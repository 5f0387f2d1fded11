"""Attention's weighted sum on a CPU, where torch would take eight passes over the pairs.

sums[node[p]] += weights[p] · values[row[p]], for shapes (pairs, heads) and (rows, heads, c).
"""

from typing import Any

import torch
from torch import Tensor

from decurve.kernels.heads import add_weighted, add_weighted_gradients

_WIDEST_HEAD = 128


def suits(weights: Tensor, values: Tensor) -> bool:
    """Several heads, each with narrow values of its own, in float32."""
    return (
        values.is_cpu
        and weights.dtype == values.dtype == torch.float32
        and 1 < weights.shape[1] == values.shape[1]
        and 0 < values.shape[2] <= _WIDEST_HEAD
        and not torch.compiler.is_compiling()
    )


def weighted_sum(node: Tensor, row: Tensor, weights: Tensor, values: Tensor, nodes: int) -> Tensor:
    sums = values.new_zeros(nodes, *values.shape[1:])
    add_weighted(*_arguments(values.shape[2], node, row, weights, values, sums))
    return sums


def gradients(
    node: Tensor, row: Tensor, weights: Tensor, values: Tensor, d_sums: Tensor
) -> tuple[Tensor, Tensor]:
    """Those of the weights and of the values."""
    found = weights.new_empty(weights.shape), values.new_zeros(values.shape)
    add_weighted_gradients(*_arguments(values.shape[2], node, row, weights, values, d_sums, *found))
    return found


def _arguments(channels: int, *tensors: Tensor) -> list[Any]:
    """The tensors as arrays, and then the kernels' `lanes`."""
    return [*(tensor.detach().contiguous().numpy() for tensor in tensors), (True,) * channels]
