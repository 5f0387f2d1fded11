"""Meta tensors have no values, so any wait for the device raises an error on them."""

import pytest
import torch
from torch_geometric.data import Data

from decurve import data
from decurve.train import configure
from decurve.train.loop import step
from decurve.train.loop.optimizers import Muon
from decurve.train.loop.ranks import Ranks
from decurve.train.model import Model
from decurve.train.task_network import About

LABELS = {
    "regression": [torch.tensor([[0.5, torch.nan]]), torch.tensor([[1.5, 2]])],
    "multilabel": [torch.tensor([[1, torch.nan]]), torch.tensor([[0.0, 1]])],
    "classification": [0, 1],
    "node-classification": [torch.tensor([0, 1, -1])] * 2,
}


class Plain(torch.nn.Module):
    def __init__(self, out_channels, level):
        super().__init__()
        self.level, self.out = level, torch.nn.Linear(2, out_channels)

    def forward(self, batch):
        return self.out(batch.x if self.level == "node" else batch.x[batch.ptr[:-1]])


def take_a_step(task, name, build, monkeypatch):
    def unfused(network, _):  # The fused AdamW has no meta kernel.
        matrix = next(weight for weight in network.parameters() if weight.ndim == 2)
        others = [weight for weight in network.parameters() if weight is not matrix]
        return [torch.optim.AdamW(others), Muon([matrix], weight_decay=0.1)]

    edges = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])
    dataset = data.load([Data(torch.randn(3, 2), edges, y=y) for y in LABELS[task]], task=task)
    sizes = {} if build else {"model.layers": 2, "model.width": 16}
    config = configure({"model.name": name, "machine.accelerator": "cpu"} | sizes)
    model = Model(config, About.of(dataset, config), build)
    graphs = dataset.graphs if build else data.with_encodings(dataset.graphs, model.network)
    ranks = Ranks(config.machine)
    ranks.device = torch.device("meta")
    monkeypatch.setattr(step, "optimizers", unfused)
    stepper = step.Stepper(model.to("meta"), ranks)
    stepper.step([graphs.batch([0, 1])] * 2, weight=4.0)
    assert all(weight.grad.is_meta for weight in model.parameters())
    with pytest.raises(NotImplementedError, match="meta"):
        stepper.outcomes()


@pytest.mark.parametrize("task", LABELS)
def test_no_loss_waits_for_the_device(task, monkeypatch):
    take_a_step(task, "own:Plain", Plain, monkeypatch)


@pytest.mark.parametrize("name", ["gpnn-pe", "gine"])
def test_a_presets_whole_step_does_not_wait_either(name, monkeypatch):
    take_a_step("regression", name, None, monkeypatch)
