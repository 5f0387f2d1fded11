"""Small inputs and models that the probe's tests share."""

import torch
from torch import nn
from torch_geometric.data import Batch, Data

WIDTH = 8


def graphs():
    """Three directed graphs, with a self-loop, a repeated edge and a trailing isolated node."""
    edges = [
        [[0, 1, 1, 2, 3, 2, 0], [1, 0, 2, 3, 0, 2, 2]],
        [[0, 1, 2, 0, 0, 3, 4], [1, 2, 0, 1, 3, 4, 0]],
        [[0, 1, 2], [1, 2, 0]],
    ]
    generator = torch.Generator().manual_seed(0)
    return Batch.from_data_list(
        [
            Data(
                x=torch.randn(n, WIDTH, generator=generator),
                edge_index=torch.tensor(pairs),
                y=torch.randn(n, 1, generator=generator),
            )
            for n, pairs in zip((4, 6, 3), edges, strict=True)
        ]
    )


def block_diagonal(found, layer=None):
    """One layer's weights over the whole batch, (heads, nodes, nodes)."""
    blocks = [torch.from_numpy(p.to_dense()) for p in found if layer in (None, p.layer)]
    return torch.stack([torch.block_diag(*head) for head in zip(*blocks, strict=True)])


def aggregate(weights, values):
    """Weights (heads, n, n) applied to values (n, heads · d), with the heads joined again."""
    by_head = values.reshape(len(values), len(weights), -1)
    return torch.einsum("hij,jhd->ihd", torch.as_tensor(weights), by_head).flatten(1)


class Model(nn.Module):
    """Named modules, and a function of the model and its inputs for a forward pass."""

    def __init__(self, run, **modules):
        super().__init__()
        self.run = run
        for name, module in modules.items():
            self.add_module(name, module)

    def forward(self, *inputs):
        return self.run(self, *inputs)
