import pytest
import torch
from torch import nn

from decurve import data
from decurve.train import fit, load
from decurve.train.loop.trainer import Trainer
from tests.train.support import (
    ATTENTION,
    BRIEF,
    outcome,
    parts,
    rings_and_paths,
    stopped_and_resumed,
)


class Normed(nn.Module):
    """The input of its norm depends on a weight."""

    def __init__(self, out_channels):
        super().__init__()
        self.first, self.norm = nn.Linear(1, 1), nn.BatchNorm1d(1)
        self.rest = nn.Sequential(nn.Dropout(0.3), nn.Linear(1, out_channels))

    def forward(self, batch):
        return self.rest(self.norm(self.first(batch.ptr.diff()[:, None].float())))


@pytest.mark.parametrize(("frozen", "averaged_epochs"), [(0, 4), (0.34, 2), (0.8, 4)])
def test_the_model_is_the_mean_of_the_last_epochs_with_norms_that_suit_it(
    tmp_path, monkeypatch, frozen, averaged_epochs
):
    def watched(trainer, bar):
        ends.append(trainer._weights())
        end_epoch(trainer, bar)

    ends, end_epoch, graphs = [], Trainer._end_epoch, rings_and_paths()
    settings = BRIEF | {"train.epochs": 6, "train.lr": 0.1, "train.frozen_norms": frozen}
    settings |= {"data.holdout": False, "train.batch_size": 9}
    monkeypatch.setattr(Trainer, "_end_epoch", watched)
    plain = fit(settings, dataset=graphs, model=Normed, out=tmp_path / "plain")
    monkeypatch.undo()
    metrics = fit(
        settings | {"train.averaged": 0.67}, dataset=graphs, model=Normed, out=tmp_path / "a"
    )
    losses = [[entry["train_loss"] for entry in run["history"]] for run in (plain, metrics)]
    assert losses[0] == losses[1]
    model = load(tmp_path / "a", model=Normed)
    for name, weight in model.named_parameters():
        mean = torch.stack([end[name] for end in ends[-averaged_epochs:]]).mean(dim=0)
        torch.testing.assert_close(weight, mean)
        assert not weight.allclose(ends[-1][name]) or name == "network.first.bias"
    sizes = data.load(graphs).graphs.sizes[parts(tmp_path / "a")["train"]]
    measured = model.network.first(torch.tensor([sizes.mean()]).float())
    expected = ends[-1]["network.norm.running_mean"] if frozen else measured
    torch.testing.assert_close(model.network.norm.running_mean, expected)


@pytest.mark.parametrize("frozen", [0, 0.5])
def test_a_run_that_stops_while_it_averages_resumes_exactly(boiling, tmp_path, frozen):
    settings = ATTENTION | boiling | {"train.epochs": 4, "output.checkpoint_seconds": 0}
    settings |= {"train.averaged": 0.75, "train.frozen_norms": frozen, "train.batch_size": 24}
    resumed = stopped_and_resumed(settings, tmp_path / "broken", epoch=3, steps=1)
    assert outcome(resumed) == outcome(fit(settings, out=tmp_path / "unbroken"))
