"""What is recorded depends on the learned weights alone."""

import copy
import warnings

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close
from torch_geometric import nn as pyg

from decurve import Probe, capture, trace
from decurve.probe import PassedOverWarning
from tests.probe.models import WIDTH, Model, graphs

STEPS = 3


class RunningNorm(nn.Module):
    """Written by hand, under its own names, and using its averages in training too."""

    def __init__(self, width):
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def forward(self, x):
        if self.training:
            self.centre = 0.9 * self.centre + 0.1 * x.detach().mean(0)
            self.scale = 0.9 * self.scale + 0.1 * x.detach().std(0)
        return (x - self.centre) / self.scale


NORMS = {
    "batch": nn.BatchNorm1d,
    "cumulative": lambda width: nn.BatchNorm1d(width, momentum=None),
    "synchronised": nn.SyncBatchNorm,
    "lazy": lambda width: nn.LazyBatchNorm1d(),
    "scripted": lambda width: torch.jit.script(nn.BatchNorm1d(width)),
    "instance": lambda width: pyg.InstanceNorm(width, track_running_stats=True),
    "by hand": RunningNorm,
}


def normalised_attention(norm=nn.BatchNorm1d):
    def run(m, batch):
        x = m.second(m.mix(m.first(5 * batch.x + 3)))
        return m.attention(x, batch.edge_index)

    parts = {"first": norm(WIDTH), "mix": nn.Linear(WIDTH, WIDTH), "second": norm(WIDTH)}
    return Model(run, **parts, attention=pyg.GATv2Conv(WIDTH, 1))


def gps():
    layers = [pyg.GPSConv(WIDTH, pyg.GCNConv(WIDTH, WIDTH), heads=2, dropout=0.2) for _ in range(2)]

    def run(m, batch):
        return m.second(
            m.first(batch.x, batch.edge_index, batch.batch), batch.edge_index, batch.batch
        )

    return Model(run, first=layers[0], second=layers[1])


def train(model, folder, lr, frozen=(), record_in_eval=False):
    """The weights of each recorded step, from a loop in which the data differ from the probe's."""
    optimizer = torch.optim.SGD(model.parameters(), lr=lr)
    probe = folder and Probe(model, graphs(), folder)
    for step in range(STEPS):
        if record_in_eval:
            model.eval()
        if probe:
            probe.record(step)
        model.train()
        for name in frozen:
            model.get_submodule(name).eval()
        batch = graphs()
        batch.x = batch.x * (2 + step) + 1
        optimizer.zero_grad()
        (model(batch) - batch.y).square().mean().backward()
        optimizer.step()
    return [flat(trace.read_step(folder, step)) for step in range(STEPS)] if folder else None


def flat(found):
    return np.concatenate([p.weights.ravel() for p in sorted(found, key=lambda p: p.graph)])


@pytest.mark.filterwarnings("ignore:.*jit.*:DeprecationWarning")
@pytest.mark.parametrize("record_in_eval", [False, True])
@pytest.mark.parametrize("kind", [*NORMS, "GPSConv"])
def test_nothing_moves_without_learning_and_training_is_untouched(kind, record_in_eval, tmp_path):
    if kind == "scripted":
        warnings.simplefilter("ignore", PassedOverWarning)

    def build():
        torch.manual_seed(0)
        model = gps() if kind == "GPSConv" else normalised_attention(NORMS[kind])
        if kind == "lazy":
            model(graphs())
        return model

    first, *later = train(build(), tmp_path / "still", 0, record_in_eval=record_in_eval)
    np.testing.assert_allclose(later, [first] * len(later), atol=1e-6)
    first, *_, last = train(probed := build(), tmp_path / "learning", 0.1, (), record_in_eval)
    assert np.abs(last - first).max() > 1e-3
    train(plain := build(), None, 0.1)
    assert_close(probed.state_dict(), plain.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("record_in_eval", [False, True])
@pytest.mark.parametrize("frozen", [["first"], ["first", "second"]])
def test_a_layer_kept_in_eval_keeps_its_statistics_at_every_step(frozen, record_in_eval, tmp_path):
    model = normalised_attention()
    for norm in (model.first, model.second):
        norm.running_mean.normal_()
        norm.running_var.uniform_(5, 9)

    def expected():
        twin = copy.deepcopy(model).train()
        for name in frozen:
            twin.get_submodule(name).eval()
        x = twin.second(twin.mix(twin.first(5 * graphs().x + 3)))
        return flat(capture(twin.attention, x, graphs().edge_index))

    at_the_start = np.sort(expected())
    # The probe first sees the model before anything is frozen, so it must mend its first step.
    first, *_ = train(model, tmp_path, 0.1, frozen, record_in_eval)
    np.testing.assert_allclose(np.sort(first), at_the_start, atol=1e-6)
    assert trace.read_flow(tmp_path)["rule"].nunique() == 1


def test_freezing_a_layer_midway_begins_another_rule(tmp_path):
    model = normalised_attention()
    probe = Probe(model, graphs(), tmp_path)
    for step in range(4):
        probe.record(step)
        model.first.train(step < 1)
        model(graphs())
    rules = trace.read_flow(tmp_path).groupby("step")["rule"].first().tolist()
    assert rules[0] == rules[1] != rules[2] == rules[3]


@pytest.mark.parametrize("norm", [nn.BatchNorm1d, RunningNorm])
def test_capture_uses_the_inputs_statistics_only_until_a_model_has_seen_data(norm):
    model, batch = normalised_attention(norm).eval(), graphs()

    def weights(standardise):
        x = standardise(model.second, model.mix(standardise(model.first, 5 * batch.x + 3)))
        return np.sort(flat(capture(model.attention, x, batch.edge_index)))

    unbiased = norm is RunningNorm
    by_batch = weights(lambda _, x: (x - x.mean(0)) / x.std(0, unbiased=unbiased))
    np.testing.assert_allclose(np.sort(flat(capture(model, batch))), by_batch, atol=1e-4)
    model.train()(batch)
    model.eval()
    by_running = weights(lambda layer, x: layer(x))
    np.testing.assert_allclose(np.sort(flat(capture(model, batch))), by_running, atol=1e-6)
    assert np.abs(by_running - by_batch).max() > 0.01


def test_a_buffer_that_is_no_statistic_is_left_as_it_is(tmp_path):
    class Annealed(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("temperature", torch.tensor(4.0))

        def forward(self, x):
            self.temperature *= 0.5 if self.training else 1
            return x / self.temperature

    model = normalised_attention(lambda _: Annealed())
    assert_close(flat(Probe(model, graphs(), tmp_path).record(0)), flat(capture(model, graphs())))


def test_a_norm_that_sees_one_row_does_not_stop_the_probe(tmp_path):
    def run(m, batch):
        return m.norm(m.attention(batch.x, batch.edge_index).sum(0, keepdim=True))

    model = Model(run, attention=pyg.GATv2Conv(WIDTH, 2), norm=nn.BatchNorm1d(2))
    assert Probe(model, graphs(), tmp_path).record(0).layers == ["attention"]
