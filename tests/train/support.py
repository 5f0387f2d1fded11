"""Small data sets and settings, and cheap child processes."""

import json
import multiprocessing
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
import torch
from torch_geometric.data import Data

from decurve.train import fit
from decurve.train.loop.trainer import Trainer

BRIEF = {
    "train.epochs": 3,
    "train.batch_size": 8,
    "probe.graphs": 0,
    "machine.accelerator": "cpu",
    "machine.threads": 1,
    "output.report": False,
}
TINY = BRIEF | {"model.layers": 2, "model.width": 8}
ATTENTION = TINY | {"model.name": "gpnn-pe", "model.heads": 2, "model.adjacency": "rrwp:4"}
# With neither batch normalisation nor dropout, a step does not depend on how it is divided.
DIVISIBLE = TINY | {
    "model.name": "graphormer",
    "model.heads": 2,
    "model.dropout": 0.0,
    "model.attention_dropout": 0.0,
}

# Children fork from a server that has imported torch once.
children = multiprocessing.get_context("forkserver")
children.set_forkserver_preload(["decurve.train", "torch._dynamo", "distributed"])


def flags(settings):
    return [part for key, v in settings.items() for part in ("--set", f"{key}={json.dumps(v)}")]


def write_molecules(path):
    """60 chains with a group at the end, and things to predict of them."""
    groups = {"O": "alcohol", "N": "amine", "Cl": "chloride", "S": "thiol"}
    rows = [
        {
            "name": f"{len(stem) + length:03}-{end}-{stem}",
            "smiles": stem + "C" * length + end,
            "boiling": 300 + 20 * (length + stem.count("C")) + 40 * (end == "O"),
            "family": family,
            "has_oxygen": int(end == "O"),
            "is_long": int(length > 2),
        }
        for stem in ("C", "CC(C)", "C1CC1")
        for length in range(1, 6)
        for end, family in groups.items()
    ]
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


def rings_and_paths(count=40):
    graphs = []
    for number in range(count):
        size = 4 + number % 5
        graph = (nx.cycle_graph if number % 2 else nx.path_graph)(size).to_directed()
        edges = torch.tensor(list(graph.edges)).T
        graphs.append(Data(x=torch.ones(size, 1), edge_index=edges, y=torch.tensor([number % 2])))
    return graphs


def stopped_and_resumed(settings, out, epoch, steps):
    """The metrics of a run that Ctrl-C stopped after so many steps of an epoch."""
    step = Trainer._step

    def interrupted(trainer, graphs):
        if (trainer.progress.epoch, trainer.tally.steps) == (epoch, steps):
            raise KeyboardInterrupt
        step(trainer, graphs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Trainer, "_step", interrupted)
        with pytest.raises(KeyboardInterrupt):
            fit(settings, out=out)
    return fit(settings, out=out)


def read(folder):
    return json.loads(Path(folder, "metrics.json").read_bytes())


def parts(folder):
    return json.loads(Path(folder, "split.json").read_bytes())["graphs"]


def outcome(metrics):
    """All that a run found, without what it cost."""
    history = [{k: v for k, v in entry.items() if k != "seconds"} for entry in metrics["history"]]
    return history, metrics["best_epoch"], metrics.get("val"), metrics["test"]
