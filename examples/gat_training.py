"""Watch a PyG graph attention network as it learns to find planted communities.

    python examples/gat_training.py

The three lines marked `decurve` are all that is added to a plain training loop.
"""

import torch
import torch.nn.functional as F
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GATConv
from torch_geometric.utils import stochastic_blockmodel_graph

import decurve


def two_communities():
    """A graph of 20 nodes, each of which sees its community through noise."""
    y = torch.arange(2).repeat_interleave(10)
    edge_index = stochastic_blockmodel_graph([10, 10], [[0.6, 0.2], [0.2, 0.6]])
    return Data(x=F.one_hot(y) + 0.7 * torch.randn(20, 2), edge_index=edge_index, y=y)


class GAT(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first = GATConv(2, 8, heads=2)
        self.second = GATConv(16, 2)

    def forward(self, x, edge_index):
        return self.second(F.elu(self.first(x, edge_index)), edge_index)


torch.manual_seed(0)
loader = DataLoader([two_communities() for _ in range(64)], batch_size=16, shuffle=True)
held_out = Batch.from_data_list([two_communities() for _ in range(8)])
model = GAT()
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)

probe = decurve.Probe(model, held_out, out="runs/gat")  # decurve
for epoch in range(31):
    if epoch % 5 == 0:
        probe.record(step=epoch)  # decurve
    for batch in loader:
        optimizer.zero_grad()
        F.cross_entropy(model(batch.x, batch.edge_index), batch.y).backward()
        optimizer.step()
print("Open", probe.report())  # decurve
