"""Ordinary network pieces that the parts share."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn.functional import batch_norm


class BatchNorm(nn.BatchNorm1d):
    """Batch normalisation that uses its running statistics on a single row, instead of failing."""

    def forward(self, input: Tensor) -> Tensor:
        if len(input) > 1:
            return super().forward(input)
        return batch_norm(
            input, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps
        )


def xavier(inputs: int, outputs: int, bias: bool = True) -> nn.Linear:
    """A linear map with Xavier's initialisation."""
    linear = nn.Linear(inputs, outputs, bias)
    nn.init.xavier_normal_(linear.weight)
    return linear


def mlp(*widths: int, normalise: bool = False) -> nn.Sequential:
    """Linear maps through `widths`, with a ReLU between them, after a BatchNorm if asked."""
    steps: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        if steps:
            steps += [BatchNorm(inputs), nn.ReLU()] if normalise else [nn.ReLU()]
        steps.append(nn.Linear(inputs, outputs))
    return nn.Sequential(*steps)
