"""The plain PyG network that the zoo varies, and how it is trained."""

from itertools import pairwise

import torch
from torch import nn
from torch_geometric import nn as gnn

CONVOLUTIONS = {
    "gcn": lambda width: gnn.GCNConv(width, width),
    "gat": lambda width: gnn.GATv2Conv(width, width // 2, heads=2),
    "sage": lambda width: gnn.SAGEConv(width, width),
    "max": lambda width: gnn.SAGEConv(width, width, aggr="max"),
    "gin": lambda width: gnn.GINConv(stack([width] * 3, nn.ReLU)),
    "transformer": lambda width: gnn.TransformerConv(width, width // 2, heads=2),
    "gps": lambda width: gnn.GPSConv(width, gnn.GCNConv(width, width), heads=2),
    "gcnii": lambda width: gnn.GCN2Conv(width, alpha=0.3, theta=0.5, layer=8),
}


def stack(widths, activation):
    steps = [step for pair in pairwise(widths) for step in (activation(), nn.Linear(*pair))]
    return nn.Sequential(*steps[1:])


class Network(nn.Module):
    """An encoder, `layers` convolutions and a head.

    Args:
        hops: before the last convolution, average over the neighbours this often, as APPNP does.
        restart: the share of its first state that a node gets back at each of those hops.
        before, after: how many dense layers the encoder and the head have beyond their first.
        gain: start each convolution as an orthogonal map times this number, with no bias.
        jump: let the head read the states of all layers.
    """

    def __init__(
        self,
        task,
        conv="gcn",
        layers=2,
        width=32,
        *,
        activation=nn.ReLU,
        norm=False,
        residual=False,
        hops=0,
        restart=0.0,
        before=0,
        after=0,
        gain=None,
        jump=False,
    ):
        super().__init__()
        self.conv, self.readout, self.residual, self.jump = conv, task.readout, residual, jump
        first = nn.Embedding if task.readout == "graph" else nn.Linear
        self.encoder = nn.Sequential(
            first(task.inputs, width), stack([width] * (before + 1), activation)
        )
        self.convs = nn.ModuleList(CONVOLUTIONS[conv](width) for _ in range(layers))
        self.norms = nn.ModuleList(
            nn.BatchNorm1d(width) if norm else nn.Identity() for _ in range(layers)
        )
        self.diffusion = gnn.APPNP(hops, restart) if hops else None
        self.activation = activation()
        read = width * (layers + 1 if jump else 1)
        self.head = stack([read, *[width] * after, task.outputs], activation)
        for layer in self.convs if gain else ():
            nn.init.orthogonal_(layer.lin.weight, gain)
            layer.bias = None

    def forward(self, batch):
        states = [self.encoder(batch.x)]
        for conv, norm in zip(self.convs, self.norms, strict=True):
            h = states[-1]
            if self.diffusion and conv is self.convs[-1]:
                h = self.diffusion(h, batch.edge_index)
            edges = batch.edge_index
            given = {"gcnii": (states[0], edges), "gps": (edges, batch.batch)}
            new = self.activation(norm(conv(h, *given.get(self.conv, (edges,)))))
            states.append(h + new if self.residual else new)
        h = torch.cat(states, 1) if self.jump else states[-1]
        if self.readout == "node":
            return self.head(h)
        pooled = h[batch.root] if self.readout == "root" else gnn.global_mean_pool(h, batch.batch)
        return self.head(pooled)


def trained(task, seed=0, optimizer=torch.optim.Adam, lr=0.005, **design):
    """A network after its task's steps, and its score on the test set."""
    torch.manual_seed(seed)
    model = Network(task, **design)
    steps = optimizer(model.parameters(), lr=lr, weight_decay=5e-4 * (task.readout == "node"))
    for _ in range(task.steps):
        steps.zero_grad()
        batch = task.draw("train")
        task.loss(model(batch), batch).backward()
        steps.step()
    with torch.no_grad():
        batch = task.draw("test")
        return model, task.score(model.eval()(batch), batch)
