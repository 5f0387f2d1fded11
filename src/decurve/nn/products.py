"""Matrix products on a CPU, by our own kernel where it is quicker than torch's."""

from typing import Any

import numpy as np
import torch
from llvmlite import binding
from torch import Tensor, nn

from decurve.arrays import Reals
from decurve.kernels.products import LANES, multiply
from decurve.nn.autograd import TensorFunction
from decurve.nn.pairs.fused import as_arrays, takes

# The kernel is serial. It is twice as quick as one of torch's threads on AMD's processors.
_MOST_THREADS = binding.get_host_cpu_features().get("avx512f", False) * (
    2 if binding.get_host_cpu_name().startswith("znver") else 1
)
_WIDEST = 256
# With fewer multiplications than this, a step of autograd in Python costs more than it saves.
_LEAST_WORK = 2**20


def is_quicker(*widths: int) -> bool:
    """Whether the kernel is the quicker way to results of these widths."""
    fit = all(0 < width <= _WIDEST and not width % LANES for width in widths)
    return fit and torch.get_num_threads() <= _MOST_THREADS


def product(
    a: Reals, b: Reals, start: Reals | None = None, out: Reals | None = None, turned: bool = False
) -> Reals:
    """start + a b, or start + aᵀ b if `turned`, of C-contiguous float32 matrices.

    `start` is `out` itself, a matrix like it, or one row (1, width) for all.
    """
    width = b.shape[1]
    start = np.zeros((1, width), np.float32) if start is None else start
    if out is None:  # torch aligns its memory to whole vectors, and NumPy does not
        out = torch.empty(a.shape[turned], width, dtype=torch.float32, device="cpu").numpy()
    if len(b) and is_quicker(width):
        multiply(start, a, b, out, turned)
    else:
        *operands, into = map(torch.from_numpy, (start, a.T if turned else a, b, out))
        torch.addmm(*operands, out=into)
    return out


def add_product(total: Reals, a: Reals, b: Reals, turned: bool = False) -> None:
    """total += a b, or aᵀ b if `turned`."""
    product(a, b, total, total, turned)


def stacked_product(a: Tensor, b: Tensor) -> Tensor:
    """a b for stacks of matrices, (k, rows, columns). It has no gradient."""
    if not (takes(a, b) and is_quicker(b.shape[2])):
        return a @ b
    out, zeros = a.new_empty(*a.shape[:2], b.shape[2]), np.zeros((1, b.shape[2]), np.float32)
    for left, right, into in zip(*as_arrays(a, b, out), strict=True):
        multiply(zeros, left, right, into, False)
    return out


class Linear(nn.Linear):
    """`torch.nn.Linear`, by the kernel where that is quicker."""

    def forward(self, input: Tensor) -> Tensor:
        weight = self.weight
        if (
            takes(input, weight)
            and type(input) is Tensor
            and input.layout == torch.strided
            and input.shape[1:] == weight.shape[1:]
            and len(input) * weight.numel() >= _LEAST_WORK
            and is_quicker(*weight.shape)
            and not torch.is_autocast_enabled("cpu")
            and not torch._C._are_functorch_transforms_active()
        ):
            return _Affine.apply(input, weight, self.bias)
        return super().forward(input)


class _Affine(TensorFunction):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(rows, weight)
        start = () if bias is None else (bias[None],)
        return torch.from_numpy(product(*as_arrays(rows, weight.T, *start)))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None]:
        rows, weight = ctx.saved_tensors
        d_bias = grad.sum(0) if ctx.needs_input_grad[2] else None
        if torch.is_grad_enabled():
            return grad @ weight, grad.T @ rows, d_bias
        d, x, w = as_arrays(grad, rows, weight)
        d_rows = torch.from_numpy(product(d, w)) if ctx.needs_input_grad[0] else None
        return d_rows, torch.from_numpy(product(d, x, turned=True)), d_bias
