"""The tasks on which the zoo's models train. Each gives batches, and scores a model's outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import networkx as nx
import numpy as np
import torch
from torch.nn.functional import cross_entropy, l1_loss, one_hot
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected

import decurve

CLASSES = 5


@dataclass(frozen=True)
class Task:
    """`draw(part)` gives a batch of "train", "test" or "shown", which is the one to diagnose.

    A model reads out every "node", the "root" of each graph, or the mean of each "graph". It
    works if its score, an accuracy or an R², reaches `bar`.
    """

    draw: Callable[[str], Data]
    inputs: int
    outputs: int
    readout: str
    bar: float
    steps: int

    def loss(self, outputs, batch):
        if self.readout == "graph":
            return l1_loss(outputs[:, 0], batch.y)
        return cross_entropy(outputs, batch.y)

    def score(self, outputs, batch):
        if self.readout == "graph":
            return float(1 - (outputs[:, 0] - batch.y).square().mean() / batch.y.var())
        return float((outputs.argmax(1) == batch.y)[batch.y >= 0].float().mean())


def edges_of(network):
    return to_undirected(torch.tensor(list(network.edges)).T)


def one_network(x, edges, y, train, bar):
    """Classifying the nodes of one network. A label of −100 is hidden."""

    def draw(part):
        return Data(x, edges, y=y.where(train == (part == "train"), -100))

    return Task(draw, x.shape[1], int(y.max()) + 1, "node", bar, steps=100)


@cache
def communities(seed, groups=4, size=80):
    """A planted partition, whose features alone tell the group of about half of the nodes."""
    network = nx.planted_partition_graph(groups, size, 8 / size, 1 / size, seed=seed)
    generator, y = torch.Generator().manual_seed(seed), torch.arange(groups * size) // size
    x = torch.randn(len(y), 16, generator=generator) + one_hot(y, 16)
    train = torch.rand(len(y), generator=generator) < 0.4
    return one_network(x, edges_of(network), y, train, bar=0.8)


@cache
def cora():
    dataset = decurve.data.load("Cora")
    graph = dataset.graphs[0]
    x = graph.x / graph.x.sum(1, keepdim=True)
    return one_network(x, graph.edge_index, torch.as_tensor(dataset.nodes.y), graph.y >= 0, 0.6)


@cache
def molecules():
    """The demo's regression on molecules, with each atom's type as its only feature."""
    graphs = decurve.data.load("demo").graphs
    everything = graphs.batch(np.arange(len(graphs)))
    types, mean, deviation = (
        int(everything.x[:, 0].max()) + 1,
        everything.y.mean(),
        everything.y.std(),
    )

    def draw(part):
        train = torch.randint(256, len(graphs), (32,)).numpy()
        batch = graphs.batch({"train": train, "test": np.arange(256), "shown": np.arange(16)}[part])
        batch.x, batch.y = batch.x[:, 0].long(), (batch.y.flatten() - mean) / deviation
        return batch

    return Task(draw, types, 1, "graph", bar=0.4, steps=300)


def copies(network, features, inputs, outputs, steps):
    """Many copies of one network, each with new `features(count)`. Node 0 must give the answer."""
    n, edges = len(network), edges_of(network)

    def draw(part):
        count = {"train": 32, "test": 500, "shown": 16}[part]
        x, y = features(count)
        root = n * torch.arange(count)
        return Data(
            x.flatten(0, 1).float(),
            (edges[:, None] + root[:, None]).flatten(1),
            y=y,
            root=root,
            batch=torch.arange(count).repeat_interleave(n),
        )

    return Task(draw, inputs, outputs, "root", bar=0.85, steps=steps)


def transfer(network, source, decoys=True, steps=300):
    """Node 0 must name the class of a marked source. With `decoys`, all nodes have a class."""

    def features(count):
        classes = torch.randint(CLASSES, (count, len(network)))
        marked = (torch.arange(len(network)) == source).expand(count, -1)[..., None]
        shown = one_hot(classes, CLASSES) * (marked | decoys)
        return torch.cat([shown, marked], 2), classes[:, source]

    return copies(network, features, CLASSES + 1, CLASSES, steps)


def matching(network, leaves, steps=600):
    """Each leaf has a key and a class. Node 0 must name the class of the leaf with its own key.

    This is the problem of Alon and Yahav (2021), with the leaves as the last nodes.
    """

    def features(count):
        keys = torch.rand(count, leaves).argsort(1)
        classes, asked = torch.randint(CLASSES, keys.shape), torch.randint(leaves, (count,))
        x = torch.zeros(count, len(network), 2 * leaves + CLASSES)
        x[:, -leaves:, leaves:] = torch.cat([one_hot(keys, leaves), one_hot(classes, CLASSES)], 2)
        x[:, 0, :leaves] = one_hot(asked, leaves)
        return x, classes[keys == asked[:, None]]

    return copies(network, features, 2 * leaves + CLASSES, CLASSES, steps)


def majority(network, leaves, steps=300):
    """Node 0 must name the commonest class among the leaves, so an average is all that it needs."""

    def features(count):
        y = torch.randint(CLASSES, (count, 1))
        noise = torch.randint(CLASSES, (count, leaves))
        x = torch.zeros(count, len(network), CLASSES)
        x[:, -leaves:] = one_hot(torch.where(torch.rand(noise.shape) < 0.6, y, noise), CLASSES)
        return x, y[:, 0]

    return copies(network, features, CLASSES, CLASSES, steps)
