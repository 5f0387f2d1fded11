import io
import sys
from unittest.mock import patch

import pandas as pd
import pytest
import torch

from decurve import DecurveError
from decurve.train import fit, load, sweep
from decurve.train.loop.trainer import Trainer
from tests.train.support import BRIEF, flags, outcome, read, rings_and_paths

MODULE = """
from dataclasses import dataclass

import torch
from torch_geometric.nn import GATConv, global_add_pool

from decurve import nn


class Attentive(torch.nn.Module):
    def __init__(self, out_channels, width=8):
        super().__init__()
        self.conv, self.out = GATConv(-1, width, dropout=0.1), torch.nn.Linear(width, out_channels)

    def forward(self, batch):
        h = self.conv(batch.x.float(), batch.edge_index).relu()
        return self.out(global_add_pool(h, batch.batch)).squeeze(1)


@dataclass(frozen=True)
class Squared(nn.DenseAdjacency):
    pair_channels = 1

    def dense(self, a):
        return (a @ a)[..., None]


class Flat(nn.Connectivity):
    def forward(self, h, f, pairs):
        return pairs.softmax(f[:, : self.heads])
"""


@pytest.fixture(autouse=True)
def _beside_the_module(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("mine", None)


class Degrees(torch.nn.Module):
    """It has no layer that the probe could read."""

    def __init__(self, **shape):
        super().__init__()
        self.out = torch.nn.Linear(1, shape["out_channels"])

    def forward(self, batch):
        edges = batch.batch[batch.edge_index[0]].bincount()
        return self.out((edges - 2 * batch.ptr.diff() + 1.0)[:, None])


def test_a_module_trains_resumes_is_probed_and_predicts(cli, boiling, molecules):
    settings = BRIEF | boiling | {"probe.graphs": 1, "probe.epochs": [3], "model.width": 4}
    command = (
        "train",
        "--model",
        "mine:Attentive",
        *flags(settings | {"output.checkpoint_seconds": 0}),
    )
    assert (result := cli(*command, "-o", "whole")).code == 0, result.err
    with patch.object(Trainer, "_end_epoch", side_effect=DecurveError("stop")):
        assert cli(*command, "-o", "cut").code == 1
    assert "Resuming cut at epoch 1, step 6" in cli(*command, "-o", "cut").err
    assert outcome(read("cut")) == outcome(read("whole"))
    assert set(pd.read_csv("cut/flow.csv")["layer"]) == {"conv"}

    table = pd.read_csv(
        io.StringIO(cli("predict", "cut", molecules, "--model", "mine:Attentive").out)
    )
    test = pd.read_csv("cut/test_predictions.csv")
    assert list(table["predicted_boiling"][test["graph"]]) == pytest.approx(
        list(test["predicted_boiling"])
    )


def test_code_that_only_a_run_names_is_never_imported(cli, boiling, molecules):
    parts = {"model.adjacency": "mine:Squared+rwse:2", "model.connectivity": "mine:Flat"}
    fit(BRIEF | boiling | parts | {"model.layers": 1, "train.epochs": 1}, out="parts")
    fit(BRIEF | boiling | {"train.epochs": 1}, out="module", model="mine:Attentive")
    del sys.modules["mine"]
    for run, advice in ("parts", "--import mine"), ("module", "--model mine:Attentive"):
        commands = [
            ("predict", run, molecules),
            ("train", "--config", f"{run}/config.toml", "-o", run),
            ("train", "--start-from", run, "-o", f"{run}-2", *flags(BRIEF | boiling)),
        ]
        for command in commands:
            assert advice in cli(*command).err
        assert "mine" not in sys.modules
        for command in commands:
            assert (result := cli(*command, *advice.split())).code == 0, result.err
        del sys.modules["mine"]


def test_a_function_is_cross_validated_and_needs_no_layer_to_probe():
    settings = BRIEF | {"data.folds": 2, "train.lr": 0.3, "probe.graphs": 2, "output.report": True}
    graphs = rings_and_paths()
    assert fit(settings, dataset=graphs, out="run", model=Degrees)["test"]["accuracy"] == 1
    ensemble = load("run", model=Degrees)
    assert list(ensemble.predict(graphs[:4])["predicted_class"]) == ["0", "1", "0", "1"]
    with pytest.raises(DecurveError, match="needs a method embed"):
        ensemble.embed(graphs)
    with pytest.raises(DecurveError, match="do not fit the model mine:Attentive"):
        load("run", model="mine:Attentive")


def test_any_error_in_one_run_of_a_sweep_spares_the_others(boiling):
    def build(fragile, **shape):
        network = Degrees(**shape)
        network.register_forward_hook(lambda *_: {}["odd"] if fragile else None)
        return network

    table = BRIEF | boiling | {"sweep": {"grid": {"model.options.fragile": [True, False]}}}
    summary = sweep(table, out="sweep", jobs=1, model=build)
    assert (list(summary["runs"]), list(summary["failed"])) == ([0, 1], [1, 0])
    assert pd.read_csv("sweep/runs.csv")["error"][0] == "KeyError('odd')"


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("mine:Atentive", {}, "Did you mean 'Attentive'"),
        ("yours:build", {}, "no module 'yours'"),
        ("mine.py:Attentive", {}, "without .py"),
        ("mine:Attentive", {"model.layers": 2}, "unexpected keyword argument 'layers'"),
        (Degrees(out_channels=1), {}, "builds the network"),
        (lambda **_: Degrees(out_channels=5), {}, r"here \(2, 1\), but it returned \(2, 5\)"),
        (lambda **_: torch.nn.Bilinear(1, 1, 1), {}, "must take one PyG batch"),
        (lambda **_: None, {}, "must return a torch module"),
    ],
)
def test_slips_are_named(boiling, model, settings, message):
    with pytest.raises(DecurveError, match=message):
        fit(BRIEF | boiling | settings, out="run", model=model)
