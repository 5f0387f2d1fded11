"""Ordinary network pieces that the parts share."""

from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm

_NO_VARIANCE = 1e-10


class BatchNorm(nn.BatchNorm1d):
    """Batch normalisation that uses its running statistics on a single row, instead of failing."""

    def forward(self, input: Tensor) -> Tensor:
        if len(input) > 1:
            return super().forward(input)
        return batch_norm(
            input, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps
        )

    def as_affine(self, mean: Tensor, variance: Tensor, rows: int) -> tuple[Tensor, Tensor]:
        """The scale and the shift that `forward` would apply to rows of this mean and variance.

        In training it also updates the running statistics, as `forward` does.
        """
        if self.running_mean is not None and self.running_var is not None:
            if not self.training:
                mean, variance = self.running_mean, self.running_var
            elif self.track_running_stats and self.num_batches_tracked is not None:
                batches = self.num_batches_tracked.add_(1)
                momentum = 1 / int(batches) if self.momentum is None else self.momentum
                self.running_mean.lerp_(mean.detach(), momentum)
                self.running_var.lerp_(variance.detach() * (rows / (rows - 1)), momentum)
        scale = self.weight * (variance + self.eps).rsqrt()
        return scale, self.bias - mean * scale


class InputNorm(BatchNorm):
    """Batch normalisation of raw features, which does not magnify those that are rare or new.

    The running variance of such a feature, as of triangles where few graphs have one, would decay
    towards zero, and dividing by it would ruin the prediction. So a feature's variance comes only
    from the batches in which it varied. If there were none, nothing was learnt, and it is ignored.
    """

    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or len(input) < 2:
            return super().forward(input.where(self.running_var >= _NO_VARIANCE, self.running_mean))
        mean, variance = self.running_mean.clone(), self.running_var.clone()
        output = batch_norm(input, mean, variance, self.weight, self.bias, True, 1.0, self.eps)
        batches = self.num_batches_tracked.add_(1)
        momentum = 1 / batches if self.momentum is None else self.momentum
        # Format 1 began each variance at 1. What is left of that is no statistic, and must decay.
        leftover = self.running_var.isclose(((1 - momentum) ** (batches - 1)).to(variance), 1e-4, 0)
        fresh = (batches == 1) | (self.running_var < _NO_VARIANCE)
        share = torch.where(fresh, 1.0, momentum).to(variance)
        self.running_mean.lerp_(mean, share)
        self.running_var.lerp_(variance, share * (fresh | leftover | (variance >= _NO_VARIANCE)))
        return output


class Dropout(nn.Dropout):
    """Dropout that spends 16 random bits on an entry, which is three times quicker on a CPU.

    A stored run resumes with the masks that it would have drawn, so these draws must not change.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p and input.is_cpu):
            return super().forward(input)
        words = input.new_empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.int16)[: input.numel()].view(input.shape)
        dropped = int(self.p * 2**16)
        mask = draws.float().ge_(dropped - 2**15).mul_(2**16 / (2**16 - dropped))
        return input * mask.to(input.dtype)


def full_precision(device: torch.device) -> AbstractContextManager[object]:
    """A context in which mixed precision is off on `device`."""
    if not torch.amp.is_autocast_available(device.type):
        return nullcontext()
    return torch.autocast(device.type, enabled=False)


def widened(values: Tensor) -> Tensor:
    """`values` in float32 at least, for a long sum: CUDA rounds to 16 bits after every term."""
    return values.to(torch.promote_types(values.dtype, torch.float32))


def xavier(inputs: int, outputs: int, bias: bool = True) -> nn.Linear:
    """A linear map with Xavier's initialisation."""
    linear = nn.Linear(inputs, outputs, bias)
    nn.init.xavier_normal_(linear.weight)
    return linear


def mlp(*widths: int, normalise: bool = False) -> nn.Sequential:
    """Linear maps through `widths`, with ReLUs between. `normalise` puts a norm before each."""
    steps: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        if steps:
            steps += [BatchNorm(inputs), nn.ReLU(True)] if normalise else [nn.ReLU(True)]
        steps.append(nn.Linear(inputs, outputs))
    return nn.Sequential(*steps)
