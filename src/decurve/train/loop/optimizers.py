"""The optimisers: Adam, or AdamW, alone or with Muon for the matrices inside the layers."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import Linear

from decurve.nn import GPNN
from decurve.train.config.schema import TrainSection

_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_ROUNDS = 5
_MOMENTUM = 0.95
_ADAM_STEP = 0.2  # the usual root mean square of AdamW's update, so that both share one rate


def optimizers(network: nn.Module, train: TrainSection) -> list[torch.optim.Optimizer]:
    """The optimisers that a run asks for. Together they hold each parameter once."""
    matrices = _inner_matrices(network) if train.optimizer == "muon" else []
    taken = set(matrices)
    others = [parameter for parameter in network.parameters() if parameter not in taken]
    kind = torch.optim.Adam if train.optimizer == "adam" else torch.optim.AdamW
    adam = kind(others, weight_decay=train.weight_decay, fused=True)
    return [adam, Muon(matrices, weight_decay=train.weight_decay)] if matrices else [adam]


def _inner_matrices(network: nn.Module) -> list[Tensor]:
    """Muon suits the linear maps between hidden states, and not the first or the last one."""
    if isinstance(network, GPNN):
        return [part.weight for part in network.layers.modules() if isinstance(part, nn.Linear)]
    maps = [part for part in network.modules() if isinstance(part, nn.Linear | Linear)]
    return [
        weight for weight in dict.fromkeys(m.weight for m in maps[1:-1]) if weight.requires_grad
    ]


class Muon(torch.optim.Optimizer):
    """Steps along the orthogonal factor of the momentum (Jordan et al. 2024).

    It is `torch.optim.Muon` with `adjust_lr_fn="match_rms_adamw"`, but takes all matrices of one
    shape at once, in float32. That makes a small model's step a quarter shorter.
    """

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, lr: float = 1e-3) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices, lr = group["params"], group["lr"]
            gradient = torch.stack([0 * m if m.grad is None else m.grad for m in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradient))
            momentum.lerp_(gradient, 1 - _MOMENTUM)
            directions = orthogonalised(gradient.lerp_(momentum, _MOMENTUM))
            size = lr * _ADAM_STEP * max(matrices[0].shape) ** 0.5
            torch._foreach_mul_(matrices, 1 - lr * group["weight_decay"])
            torch._foreach_add_(matrices, directions.unbind(), alpha=-size)


def orthogonalised(stack: Tensor) -> Tensor:
    """Each matrix of a stack (k, rows, columns), with its singular values moved to about 1."""
    if stack.shape[1] > stack.shape[2]:
        return orthogonalised(stack.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x: Tensor = stack / torch.linalg.matrix_norm(stack, keepdim=True).clamp(min=1e-7)
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        factor = gram.baddbmm(gram, gram, beta=b, alpha=c)
        factor.diagonal(dim1=1, dim2=2).add_(a)
        x = factor @ x
    return x
