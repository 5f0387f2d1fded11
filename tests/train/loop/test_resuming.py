"""A run that is killed in any phase of any recipe, and resumed, finds what an unbroken one does."""

import shutil

import pandas as pd
import pytest
import torch

import decurve
from decurve import report
from decurve.train import configure, fit, recipes
from decurve.train.loop.trainer import Trainer
from tests.train.support import BRIEF, outcome, rings_and_paths

# Two steps an epoch. The first epoch warms up, and a recipe that freezes its norms does so for the
# last three. The first probe after each kill is not the last, since a change of rule shows late.
SHORT = BRIEF | {
    **{"model.layers": 2, "model.width": 8, "data.normalize": False},
    **{"train.epochs": 6, "probe.graphs": 1, "probe.epochs": [0, 2, 4, 5, 6]},
    "output.checkpoint_seconds": 0,
}
# The finished epochs and steps of the checkpoint that each kill leaves.
PHASES = {
    "before the first step": (0, 0),
    "while warming up": (0, 1),
    "at the full rate": (2, 1),
    "as the norms freeze": (3, 0),
    "with frozen norms": (4, 1),
    "before the last scores": (6, 0),
}
# The other recipes differ from these in their sizes alone.
DISTINCT = "molecules", "demo", "cora", "expgnn", "mnist"


def shortened(recipe):
    config = configure(recipe)
    settings = SHORT | {"train.warmup_epochs": 1}
    if config.model.name.startswith("gpnn-pe"):
        settings |= {"model.heads": 2, "model.adjacency": "rrwp:4"}
    if config.train.frozen_norms:
        settings |= {"train.frozen_norms": 0.5}
    return settings | ({"data.fold": 1} if config.data.folds else {})


@pytest.mark.parametrize(
    "recipe", [pytest.param(r, marks=[pytest.mark.slow] * (r not in DISTINCT)) for r in recipes()]
)
def test_the_whole_flow_is_that_of_the_unbroken_run(recipe, tmp_path, monkeypatch):
    def train(out):
        return fit(recipe, dataset=dataset, settings=shortened(recipe), out=out)

    def save_and_copy(trainer, snapshot):
        """A copy of the folder between two writes is what a kill would leave."""
        save(trainer, snapshot)
        position = len(snapshot["progress"]["history"]), snapshot["tally"]["steps"]
        for phase in (phase for phase, at in PHASES.items() if at == position):
            if not (tmp_path / phase).exists():
                shutil.copytree(trainer.folder.path, tmp_path / phase)

    chains = pd.DataFrame({"smiles": ["C" * n + "CO" for n in range(20)], "y": [0, 1] * 10})
    dataset, save = chains if recipe == "molecules" else rings_and_paths(20), Trainer._save
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_save", save_and_copy)
        unbroken = train(tmp_path / "unbroken")
    flow = (tmp_path / "unbroken/flow.csv").read_text()
    for phase in PHASES:
        assert "test" not in decurve.runs.read_metrics(folder := tmp_path / phase)
        assert (folder / "checkpoint.pt").exists(), phase
        assert outcome(train(folder)) == outcome(unbroken), phase
        assert (folder / "flow.csv").read_text() == flow, phase
    resumed, whole = (report.findings(tmp_path / run) for run in ("with frozen norms", "unbroken"))
    assert resumed.headline == whole.headline


def test_a_probe_that_resumes_after_the_user_froze_the_norms_keeps_its_rule(tmp_path):
    def run(out, restart_at):
        torch.manual_seed(0)
        model = decurve.nn.preset("gpnn-pe", in_channels=1, layers=1, width=8, heads=2)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        probe = decurve.Probe(model, graph := rings_and_paths(2)[1], out=out)
        for epoch in range(6):
            if epoch == restart_at:
                probe = decurve.Probe(model.train(), graph, out=out, resume=True)
            model.eval()
            probe.record(epoch)
            model.train(epoch < 2)
            optimizer.zero_grad()
            model(rings_and_paths(3)[2]).square().sum().backward()
            optimizer.step()
        return probe.measure()

    pd.testing.assert_frame_equal(run(tmp_path / "a", 3), run(tmp_path / "b", None))
