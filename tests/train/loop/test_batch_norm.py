import pytest
import torch
from torch_geometric.nn import global_add_pool

from decurve import data
from decurve.train import configure, fit, load
from decurve.train.loop.schedule import learning_rate
from decurve.train.loop.trainer import Trainer
from tests.train.support import (
    ATTENTION,
    BRIEF,
    outcome,
    parts,
    rings_and_paths,
    stopped_and_resumed,
)


class Normed(torch.nn.Module):
    def __init__(self, out_channels):
        super().__init__()
        self.norm, self.out = torch.nn.BatchNorm1d(1), torch.nn.Linear(1, out_channels)

    def forward(self, batch):
        return self.out(self.norm(global_add_pool(batch.x, batch.batch)))


def test_the_statistics_are_the_training_sets_and_the_scale_goes_on_learning(tmp_path, monkeypatch):
    seen, step = [], Trainer._step

    def watched(trainer, graphs):
        norm = trainer.model.network.norm
        seen.append((trainer.progress.epoch, norm.training, norm.weight.item()))
        step(trainer, graphs)

    monkeypatch.setattr(Trainer, "_step", watched)
    graphs = rings_and_paths()
    settings = BRIEF | {"train.epochs": 4, "train.frozen_norms": 0.5}
    fit(settings, dataset=graphs, model=Normed, out=tmp_path)
    assert {each[:2] for each in seen} == {(0, True), (1, True), (2, False), (3, False)}
    assert seen[-1][2] != seen[-4][2]
    norm = load(tmp_path, model=Normed, last=True).network.norm
    sizes = data.load(graphs).graphs.sizes[parts(tmp_path)["train"]]
    assert norm.running_mean.item() == pytest.approx(sizes.mean())
    assert norm.momentum == 0.1


@pytest.mark.parametrize(("steps", "warming"), [(100, 200), (10, 50)])
def test_the_rate_warms_up_again_when_the_norms_freeze(steps, warming):
    settings = {"epochs": 40, "lr": 1, "schedule": "constant", "warmup_epochs": 0}
    train = configure({"train": settings | {"frozen_norms": 0.5}}).train
    rates = [learning_rate(train, *divmod(step, steps), steps) for step in range(40 * steps)]
    rising = [(step + 0.5) / warming for step in range(warming)]
    assert rates == pytest.approx([1] * 20 * steps + rising + [1] * (20 * steps - warming))


@pytest.mark.parametrize("steps", [0, 2])
def test_a_run_that_stops_as_its_norms_freeze_resumes_exactly(boiling, tmp_path, steps):
    settings = ATTENTION | boiling | {"train.frozen_norms": 0.6, "output.checkpoint_seconds": 0}
    resumed = stopped_and_resumed(settings, tmp_path / "broken", epoch=1, steps=steps)
    assert outcome(resumed) == outcome(fit(settings, out=tmp_path / "unbroken"))
