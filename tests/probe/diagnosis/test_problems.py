"""Models whose faults are known by construction, alone and in the reports of runs."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch_geometric import nn as gnn
from torch_geometric.data import Batch, Data

import decurve
from decurve import Probe, diagnose, trace
from decurve.data import pattern_like
from decurve.report.diagnosis.diagnosis import read_diagnosis
from tests.probe.diagnosis.test_influence import graph


def kinds(*arguments, **options):
    return list(diagnose(*arguments, **options).problems["kind"])


def small_world():
    return graph(nx.connected_watts_strogatz_graph(30, 6, 0.5, seed=0), width=4)


class Diffusion(nn.Module):
    def __init__(self, hops, restart=0.0, jump=False, gain=1.0):
        super().__init__()
        self.spread, self.jump, self.gain = gnn.APPNP(hops, restart), jump, gain
        self.head = nn.Linear(4 + 4 * jump, 3)

    def forward(self, x, edge_index):
        h = self.spread(x, edge_index) * self.gain
        return self.head(torch.cat([x, h], 1) if self.jump else h)


def test_over_smoothing_and_its_cures():
    data = small_world()
    (problem,) = diagnose(Diffusion(40), data).problems.itertuples()
    assert problem.kind == "over-smoothing"
    assert problem.where.endswith(" to spread#40")
    assert kinds(Diffusion(40, restart=0.2), data) == kinds(Diffusion(2), data) == []
    assert kinds(Diffusion(40, jump=True), data) == []


def test_states_that_were_alike_from_the_start_are_not_over_smoothed():
    data = small_world()
    data.x = torch.ones_like(data.x)
    assert kinds(Diffusion(40), data) == []


def test_a_vanishing_gradient():
    data = small_world()
    assert kinds(Diffusion(2, gain=1e-5), data, needs=2) == ["vanishing gradient"]
    dead = diagnose(Diffusion(2, gain=0.0), data, needs=2)
    assert list(dead.problems["kind"]) == ["vanishing gradient"]
    assert "No gradient at all" in dead.problems["evidence"][0]
    assert "data:image/png" in dead._repr_html_()


def test_reach_is_a_problem_only_against_needs():
    ring = graph(nx.cycle_graph(10), width=4)
    assert kinds(Diffusion(2), ring) == kinds(Diffusion(2), ring, needs=2) == []
    seen = diagnose(Diffusion(2), ring, needs=5)
    assert seen.problems[["kind", "where"]].to_numpy().tolist() == [
        ["out of reach", "beyond 2 hops"]
    ]
    assert "over at least 5 hops" in str(seen)
    assert kinds(Diffusion(2), graph(nx.complete_graph(5), 4), needs=5) != ["out of reach"]


def test_squashing_names_the_bridge_and_draws_it():
    barbell = graph(nx.barbell_graph(10, 0), width=4)
    assert kinds(Diffusion(3), barbell) == []
    seen = diagnose(Diffusion(3), barbell, needs=3)
    assert list(seen.problems["kind"]) == ["over-squashing"]
    assert seen.problems["where"][0].startswith("edge 9–10")
    looped = nx.to_numpy_array(nx.barbell_graph(10, 0)) + np.eye(20)
    walks = np.linalg.matrix_power(looped / np.sqrt(np.outer(looped.sum(0), looped.sum(0))), 3)
    bridge = seen.edges.iloc[0]
    assert bridge["kept"] == pytest.approx(walks[0, 10] / walks[0, 9], rel=1e-4)
    assert bridge["curvature"] == pytest.approx(-1.6)
    assert bridge["paths"] == pytest.approx(18 / 20)
    assert seen.distances["strongest"][3] == pytest.approx(walks[0, 19] / walks[0].max(), rel=1e-4)
    assert seen.figure().axes[-1].get_title() == "Where influence is lost"


def test_a_strong_signal_excuses_squashing_only_if_it_decides_the_output():
    barbell, model = graph(nx.barbell_graph(10, 0), width=4), Diffusion(3, gain=1000)
    nn.init.zeros_(model.head.bias)
    assert kinds(model, barbell, needs=3) == []
    with torch.no_grad():  # Logits that rise and fall together keep the signal, and decide nothing.
        model.head.weight[1:] = model.head.weight[0]
    assert kinds(model, barbell, needs=3) == ["over-squashing"]


def test_a_ring_squashes_with_no_edge_to_blame():
    seen = diagnose(Diffusion(7), graph(nx.cycle_graph(14), width=4), needs=7)
    assert seen.problems["where"].tolist() == ["all along the paths"]
    assert seen.edges.empty


def test_a_probes_report_has_the_weights_of_its_last_record(tmp_path):
    model, barbell = Diffusion(3), graph(nx.barbell_graph(10, 0), width=4)
    probe = Probe(model, barbell, tmp_path, needs=3)
    probe.record(4)
    expected = diagnose(model, barbell, needs=3)
    model.head.weight.data.zero_()
    page = probe.report().read_text("utf-8")
    step, stored = read_diagnosis(tmp_path)
    assert step == 4
    pd.testing.assert_frame_equal(stored.layers, expected.layers)
    assert "Over-squashing: edge 9–10" in page
    probe.record(5)
    assert read_diagnosis(tmp_path) is None


def test_a_probe_reports_on_a_model_that_has_no_gradient(tmp_path):
    def forward(model, batch):
        with torch.no_grad():
            return model(batch.x, batch.edge_index)

    probe = Probe(Diffusion(2), small_world(), tmp_path, forward=forward)
    probe.record(0)
    assert "could not be diagnosed. The model&#39;s output has no" in probe.report().read_text(
        "utf-8"
    )


def test_a_probe_on_directed_trees(tmp_path):
    tree = Data(torch.randn(15, 4), torch.tensor(list(nx.balanced_tree(2, 3).edges)).T.flip(0))
    probe = Probe(gnn.GAT(4, 4, 3), Batch.from_data_list([tree, tree]), tmp_path, needs=3)
    probe.record(0)
    assert probe.report().exists()
    assert trace.last_settings(tmp_path).symmetrize
    assert set(trace.read_flow(tmp_path)["undefined_pairs"]) == {0}
    assert read_diagnosis(tmp_path)[1].reach == 3


def test_training_prints_its_problems_and_needs_may_change_afterwards(tmp_path, cli):
    smiles = ["C" * length + "O" for length in range(6, 16)]
    pd.DataFrame({"smiles": smiles, "y": np.arange(10) / 3}).to_csv(tmp_path / "a.csv", index=False)
    command = "train", "--data", tmp_path / "a.csv", "--out", tmp_path / "run", "--model", "gin"
    command += "--epochs", 1, "--set", "model.layers=2", "--set", "probe.graphs=0"
    assert "Diagnosis" not in cli(*command).out
    outcome = cli(*command, "--needs", 5)
    assert "Out of reach: beyond 2 hops." in outcome.out
    assert "Out of reach" in (tmp_path / "run/report.html").read_text("utf-8")


def test_a_failing_diagnosis_leaves_the_run_whole(tmp_path, monkeypatch):
    def out_of_memory(*_, **__):
        raise MemoryError("no room")

    monkeypatch.setattr("decurve.probe.diagnosis.run_diagnosis.measure_model", out_of_memory)
    brief = {"train.epochs": 1, "probe.graphs": 0}
    metrics = decurve.train.fit(
        brief, dataset=pattern_like(10, nodes=12), model="gin", out=tmp_path
    )
    assert "test" in metrics
    assert "no room" in json.loads((tmp_path / "diagnosis.json").read_bytes())["failure"]


def test_distances_are_not_judged_past_a_pooling_layer():
    class Coarsening(nn.Module):
        def __init__(self):
            super().__init__()
            self.fine, self.coarse = gnn.GCNConv(4, 4), gnn.GCNConv(4, 4)
            self.pool = gnn.TopKPooling(4)

        def forward(self, x, edge_index):
            return self.coarse(*self.pool(self.fine(x, edge_index), edge_index)[:2]).mean(0)

    seen = diagnose(Coarsening(), small_world(), needs=2)
    assert seen.problems.empty
    assert "pooled, before coarse" in seen.method


def test_a_batch_that_has_lost_its_edges():
    data = small_world()
    assert kinds(Diffusion(2), (data.x, data.edge_index[:, :0]), needs=2) == ["out of reach"]


@pytest.mark.parametrize(("gain", "expected"), [(1, ["over-squashing"]), (1000, [])])
def test_a_blend_of_leaves_is_squashing_only_if_it_leaves_the_root_undecided(gain, expected):
    tree = Data(torch.randn(21, 4), torch.tensor(list(nx.balanced_tree(4, 2).edges)).T.flip(0))

    def root(model, batch):
        return model(batch.x, batch.edge_index)[:1]

    model = gnn.GraphSAGE(4, 4, 2, root_weight=False, act=None)
    assert kinds(model, tree, needs=2, forward=lambda *call: gain * root(*call)) == expected
