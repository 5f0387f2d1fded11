"""Reading a matrix product as weights that average values, whatever the order of its axes."""

from string import ascii_letters
from typing import Any

import torch
from torch import Tensor

from decurve.probe.cross_attention import tensors_in

PRODUCTS = (
    *(torch.matmul, torch.mm, torch.bmm, torch.baddbmm, torch.einsum),
    *(Tensor.matmul, Tensor.__matmul__, Tensor.mm, Tensor.bmm, Tensor.baddbmm),
)


def as_average(operands: list[Any], weights: Tensor) -> tuple[Tensor, Tensor] | None:
    """The two factors as weights (..., receivers, senders) and values (..., senders, d).

    Args:
        operands: the arguments of one of `PRODUCTS`.
        weights: the one among them that holds the weights.

    Returns:
        None if the product does not sum over senders for each receiver.
    """
    factors = list(tensors_in(operands))
    if isinstance(operands[0], str):
        return _of_einsum(operands[0], factors, weights)
    left, right = factors[-2:]
    if min(left.ndim, right.ndim) < 2:
        return None
    return (left, right) if weights is left else (right.mT, left.mT) if weights is right else None


def _of_einsum(
    equation: str, factors: list[Tensor], weights: Tensor
) -> tuple[Tensor, Tensor] | None:
    given, arrow, result = equation.replace(" ", "").partition("->")
    if len(factors) != 2 or not arrow:
        return None
    unused = "".join(letter for letter in ascii_letters if letter not in equation)
    axes = [
        term.replace("...", unused[: factor.ndim - len(term) + 3][::-1])
        for term, factor in zip(given.split(","), factors, strict=True)
    ]
    order = slice(None, None, 1 if weights is factors[0] else -1)
    (of_weights, of_values), values = axes[order], factors[order][1]
    senders = [axis for axis in of_weights if axis in of_values and axis not in result + unused]
    receivers = [axis for axis in of_weights if axis not in of_values]
    features = [axis for axis in of_values if axis not in of_weights]
    if len(senders) != 1 or len(features) != 1 or not receivers:
        return None
    # Where heads share their values, the receiver's axis is the last that the values lack.
    sender, receiver = senders[0], receivers[-1]
    batch = [axis for axis in of_weights if axis not in (sender, receiver)]
    shared = [axis for axis in batch if axis not in of_values]
    values, of_values = values[(..., *[None] * len(shared))], of_values + "".join(shared)
    return (
        weights.permute([of_weights.index(axis) for axis in (*batch, receiver, sender)]),
        values.permute([of_values.index(axis) for axis in (*batch, sender, *features)]),
    )
