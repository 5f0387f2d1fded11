"""Does rewiring by curvature help a GCN beyond rewiring at random?

    python experiments/rewiring.py runs/rewiring

Each network is made undirected and gets about a tenth more edges. Each method's control adds and
removes as many edges as it did, at random. The model is that of the recipe `cora`. Texas and
Wisconsin are scored on their ten splits, and Cora on its public split with ten seeds.

Two more tasks are made to need a far node, and their graphs get more edges: ring transfer, where
the source is out of the model's reach, and tree matching, where it is one of eight leaves.
"""

import sys
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import torch
from diagnosis.networks import trained
from diagnosis.tasks import matching, transfer
from scipy import stats
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected

import decurve

NETWORKS, TRIALS, ADDED_SHARE = ("Texas", "Wisconsin", "Cora"), 10, 0.1
FAR_TRIALS = 5
# Each task's graph, the share of edges that it gains, the task on a graph, and the model.
FAR_TASKS = {
    "ring transfer": (
        nx.cycle_graph(10), 0.5, partial(transfer, source=5, decoys=False), {"layers": 3},
    ),
    "tree matching": (
        nx.balanced_tree(2, 3), 1.0, partial(matching, leaves=8),
        {"conv": "gat", "layers": 4, "residual": True},
    ),
}  # fmt: skip


def rewirings(network, seed, share=ADDED_SHARE):
    added = round(share * network.number_of_edges())
    yield "none", network
    for method, settings in {
        "sdrf": {"iterations": added},
        "borf": {"iterations": 3, "add": added // 3, "remove": added // 6},
    }.items():
        rewired = decurve.rewire(network, method, seed=seed, **settings)
        yield method, rewired
        yield f"random like {method}", at_random(network, rewired, seed)


def at_random(network, rewired, seed):
    """The network with as many edges added and removed as `rewired` has, but anywhere."""
    rng, result = np.random.default_rng(seed), network.copy()
    removed = nx.difference(network, rewired).number_of_edges()
    result.remove_edges_from(rng.permutation(list(network.edges))[:removed].tolist())
    while result.number_of_edges() < rewired.number_of_edges():
        x, y = rng.choice(len(network), 2, replace=False).tolist()
        if not network.has_edge(x, y):
            result.add_edge(x, y)
    return result


def masks(dataset, trial):
    """Which nodes train, validate and test."""
    if dataset.fixed_folds:
        parts = [
            np.isin(np.arange(len(dataset.nodes.y)), nodes) for nodes in dataset.fixed_folds[trial]
        ]
    else:
        parts = [graph.y >= 0 for graph in dataset.graphs]
    names = "train_mask", "val_mask", "test_mask"
    return dict(zip(names, map(torch.as_tensor, parts), strict=True))


def scores(name, folder):
    dataset = decurve.data.load(name)
    given, y = dataset.graphs[0], torch.as_tensor(dataset.nodes.y)
    network = nx.empty_graph(given.num_nodes)
    network.add_edges_from((x, y) for x, y in given.edge_index.T.tolist() if x != y)
    for trial in range(TRIALS):
        for method, rewired in rewirings(network, seed=trial):
            edges = to_undirected(torch.tensor(list(rewired.edges)).T)
            metrics = decurve.train.fit(
                "cora",
                dataset=Data(given.x, edges, y=y, **masks(dataset, trial)),
                settings={"seed": trial, "output.report": False},
                out=folder / name / method / str(trial),
            )
            yield name, method, trial, metrics["test"]["accuracy"]


def far_scores(name):
    network, share, task, design = FAR_TASKS[name]
    for trial in range(FAR_TRIALS):
        for method, rewired in rewirings(network, trial, share):
            yield name, method, trial, trained(task(rewired), seed=trial, **design)[1]


def summary(accuracy):
    """Each mean, and its gain over no rewiring with the margin of a paired 95% interval."""
    gain = accuracy.sub(accuracy["none"], axis=0).groupby("network", sort=False)
    by_network = accuracy.groupby("network", sort=False)
    columns = {
        "accuracy": by_network.mean(),
        "sd": by_network.std(),
        "gain": gain.mean(),
        "gain_margin": gain.sem() * stats.t.ppf(0.975, gain.count() - 1),
    }
    return pd.DataFrame({column: table.stack() for column, table in columns.items()})


def write(rows, name):
    table = pd.DataFrame(rows, columns=["network", "method", "trial", "accuracy"])
    result = summary(table.set_index(["network", "trial", "method"])["accuracy"].unstack())
    result.round(4).to_csv(Path(__file__).parent / f"results/{name}.csv")
    print(result.round(3))


if __name__ == "__main__":
    write([row for name in FAR_TASKS for row in far_scores(name)], "rewiring-far")
    write([row for name in NETWORKS for row in scores(name, Path(sys.argv[1]))], "rewiring")
