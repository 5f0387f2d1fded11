"""Graphs and models that the tests of `decurve.nn` share."""

import networkx as nx
import numpy as np
import torch
from torch_geometric.data import Batch, Data

from decurve.nn import keywords, preset

NODE_TYPES, EDGE_TYPES = 5, 3


def graph(edges, n, weights=None, seed=0):
    """A digraph of (sender, receiver) edges, with random node and edge types."""
    generator = torch.Generator().manual_seed(seed)
    return Data(
        x=torch.randint(NODE_TYPES, (n,), generator=generator),
        edge_index=torch.tensor(edges, dtype=torch.long).view(-1, 2).T,
        edge_attr=torch.randint(EDGE_TYPES, (len(edges),), generator=generator),
        edge_weight=torch.tensor(weights or [1] * len(edges), dtype=torch.float64),
    )


def undirected(network, seed=0):
    network = nx.convert_node_labels_to_integers(network)
    return graph(list(network.to_directed().edges), len(network), seed=seed)


def tangle(n, seed):
    """Directed and weighted, with a repeated edge, a loop, and a last node that is isolated."""
    random = np.random.default_rng(seed)
    edges = [*random.integers(n - 1, size=(2 * n, 2)).tolist(), [0, 1], [0, 1], [2, 2]]
    return graph(edges, n, random.uniform(0.2, 3, len(edges)).tolist(), seed)


def awkward():
    """Sizes out of order and repeated, one node alone, and no edges at all."""
    grid = undirected(nx.grid_2d_graph(2, 4))
    return [tangle(7, 1), graph([], 1), grid, tangle(5, 2), graph([], 3), tangle(7, 3)]


def batch_of(graphs):
    return Batch.from_data_list(graphs)


def matrix(data):
    """A, with the receiver as the row."""
    a = torch.zeros(data.num_nodes, data.num_nodes, dtype=torch.float64)
    return a.index_put(tuple(data.edge_index.flip(0)), data.edge_weight, accumulate=True)


def small(name, **settings):
    """A narrow, shallow preset with no dropout."""
    torch.manual_seed(0)
    sizes = {"width": 16, "layers": 3, "heads": 2, "dropout": 0.0, "attention_dropout": 0.0}
    sizes = {keyword: size for keyword, size in sizes.items() if keyword in keywords(name)}
    data = {"node_types": NODE_TYPES, "edge_types": EDGE_TYPES, "max_degree": 4, "out_channels": 2}
    return preset(name, **sizes | data | settings)


def scrambled(name, **settings):
    """`small`, in double precision, with no parameter or statistic left at 0 or 1."""
    model = small(name, **settings).double().eval()
    for value in model.state_dict().values():
        if value.is_floating_point():
            value += 0.1 * torch.randn_like(value)
    return model
