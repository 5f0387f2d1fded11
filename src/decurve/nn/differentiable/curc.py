"""CURC as a differentiable function of the weights."""

from contextlib import suppress
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.autograd.function import once_differentiable

from decurve.arrays import Ints
from decurve.errors import DecurveError, Undefined
from decurve.geometry.gradient import Differentiable
from decurve.geometry.options import Options
from decurve.graph.matrix import as_array
from decurve.nn.autograd import TensorFunction


def curvature(
    weights: Tensor,
    pairs: Tensor | None = None,
    idleness: float = 0.0,
    epsilon: float | None = None,
    symmetrize: bool = False,
) -> Tensor:
    """The curvature κ(x,y) = 1 − W₁(μ_x, μ_y) / d(x,y) of weights, with an exact gradient.

    The value is that of `decurve.curvature`. The gradient goes through the optimal plan, the
    shortest paths and the Perron measure. At a tie it is that of one optimal choice, and a weight
    of zero has none. Both are computed on the CPU.

    Args:
        weights: One or more matrices, (..., n, n).
        pairs: A boolean mask that broadcasts to the weights. Pairs outside it are left 0.
        idleness: The share of each node's mass that stays on it.
        epsilon: As in `decurve.curvature`.
        symmetrize: Whether to measure |ω| + |ω|ᵀ, as causal attention needs.

    Returns:
        κ in the shape, dtype and device of `weights`, with a zero diagonal. Pairs across strongly
        connected components are NaN, and pass no gradient.

    Examples:
        >>> curvature(1 - torch.eye(3))[0]
        tensor([0.0000, 0.5000, 0.5000])
    """
    options = Options(idleness=idleness, epsilon=epsilon)
    if not (isinstance(weights, Tensor) and weights.is_floating_point()):
        raise DecurveError("The weights must be a floating-point tensor, (..., n, n).")
    # In the caller's dtype, ω + ωᵀ would round or overflow.
    exact = weights.cpu().to_dense().double()
    size = as_array(exact).shape[-1]
    strength = exact.abs() + exact.abs().mT if symmetrize else exact
    distinct = ~torch.eye(size, dtype=torch.bool, device="cpu").expand_as(exact)
    asked = distinct if pairs is None else distinct & _mask(pairs, exact.shape)
    arcs = distinct & (strength != 0)
    nodes = weights.numel() // size
    kappa = pair_curvature(strength[arcs], _ends(arcs), _ends(asked), nodes, options)
    if len(kappa) and kappa.isnan().all():
        raise Undefined(
            "No requested pair has a curvature, because none is strongly connected, as in causal "
            "attention. Pass symmetrize=True to measure ω + ωᵀ."
        )
    return torch.zeros_like(exact).masked_scatter(asked, kappa).to(weights.dtype).to(weights.device)


def pair_curvature(
    weights: Tensor, arcs: tuple[Ints, Ints], pairs: tuple[Ints, Ints], nodes: int, options: Options
) -> Tensor:
    """κ (pairs,) on a graph of distinct, loop-free `arcs` with non-zero `weights`, in row order."""
    return _Curvature.apply(weights, arcs, pairs, nodes, options)


def _mask(pairs: Tensor, shape: torch.Size) -> Tensor:
    with suppress(RuntimeError, TypeError, ValueError):
        if (mask := torch.as_tensor(pairs, device="cpu")).dtype == torch.bool:
            return mask.expand(shape)
    raise DecurveError(f"pairs must be a boolean mask that broadcasts to {tuple(shape)}.")


def _ends(mask: Tensor) -> tuple[Ints, Ints]:
    """The entries of a stack, as pairs of nodes of its disjoint union."""
    size = mask.shape[-1]
    x, y = np.divmod(np.flatnonzero(mask.numpy()), size)
    return x, y + x - x % size


class _Curvature(TensorFunction):
    @staticmethod
    def forward(
        ctx: Any,
        weights: Tensor,
        arcs: tuple[Ints, Ints],
        pairs: tuple[Ints, Ints],
        nodes: int,
        options: Options,
    ) -> Tensor:
        ctx.weights = weights.detach().cpu().double().numpy().copy()
        start = arcs[0].searchsorted(np.arange(nodes + 1))
        omega = sparse.csr_array((abs(ctx.weights), arcs[1], start), shape=(nodes, nodes))
        ctx.solution = Differentiable(omega, *pairs, options)
        return weights.new_tensor(ctx.solution.values)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None, None, None]:
        by_log_weight = ctx.solution.by_log_weight(upstream.cpu().double().numpy())
        return upstream.new_tensor(by_log_weight / ctx.weights), None, None, None, None
