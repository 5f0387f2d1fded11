"""What a finding may say of a single graph, and of layers whose weights that graph fixes."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from decurve import Propagation, report, trace
from decurve.graph import as_graph
from decurve.trace import repeated_controls
from tests.report.page.reader import data_of
from tests.trace.recording import attention, causal, dense, sharpening

BLOCKS = np.arange(16)[:, None] // 4 == np.arange(16) // 4
BARBELL = nx.barbell_graph(5, 0)


def on_edges(graph, weights, layer="a", **fields):
    """A sparse layer with the `weights` (heads, n, n) that lie on a graph's edges and loops."""
    index = np.array(np.nonzero(nx.to_numpy_array(graph) + np.eye(len(graph))))
    return Propagation(layer, 0, len(graph), np.array(weights, ndmin=3)[:, *index], index, **fields)


def noise_on_a_network(seed):
    graph = nx.connected_watts_strogatz_graph(40, 6, 0.3, seed=seed)
    logits = 2 * np.random.default_rng(seed).normal(size=(2, 40, 40))
    mask = nx.to_numpy_array(graph) + np.eye(40)
    return on_edges(graph, softmax(np.where(mask, logits, -np.inf), axis=-1))


NOISE = {
    "soft": lambda seed: dense(attention(seed, 16, 2)),
    "sharp": lambda seed: dense(attention(seed, 12, 1, sharpness=3)),
    "equal heads": lambda seed: dense(attention(seed, 12, 1, sharpness=2).repeat(12, axis=0)),
    "a sink": lambda seed: dense(attention(seed, 16, 4, 2) * np.where(np.arange(16), 1, 300)),
    "causal": lambda seed: causal(seed, 12, 4, sink=4, sharpness=2),
    "sparse": noise_on_a_network,
}


def finding_of(folder, *steps, inputs=()):
    for step, layers in enumerate(steps):
        trace.write_step(folder, step, layers, inputs)
    return report.findings(folder)


def test_a_change_on_one_graph_is_a_number_and_no_claim(tmp_path):
    finding = report.findings(sharpening(tmp_path / "one", graphs=1))
    medians = trace.read_flow(tmp_path / "one").groupby("step")["median"].mean()
    assert finding.median_change.value == pytest.approx(medians[5] - medians[0])
    assert finding.median_change.value < -0.2
    assert (finding.fell, finding.span, finding.heads) == (False, None, ())
    assert not {"fell", "rose"} & set(str(finding).split())
    assert f"went from {medians[0]:.2f} to {medians[5]:.2f}" in finding.headline
    sharpening(tmp_path / "two", graphs=1)
    assert "no fall is tested" in report.write_report(tmp_path).read_text("utf-8")


@pytest.mark.parametrize("seeds", [5, pytest.param(100, marks=pytest.mark.slow)])
def test_noise_on_one_graph_is_given_structure_in_one_seed_of_twenty_at_most(tmp_path, seeds):
    claims = {
        name: sum(finding_of(tmp_path, [layer(seed)]).has_structure for seed in range(seeds))
        for name, layer in NOISE.items()
    }
    print(claims)
    assert max(claims.values()) <= stats.binom.ppf(0.99, seeds, 0.05)
    assert sum(claims.values()) <= stats.binom.ppf(0.95, seeds * len(NOISE), 0.05)


@pytest.mark.parametrize("sink", [1, 2000])
def test_planted_blocks_on_one_graph_are_found_even_behind_a_sink(tmp_path, sink):
    planted = np.exp(3 * BLOCKS) * np.where(np.arange(16), 1, sink)
    for seed in range(3):
        weights = attention(seed, 16, 2) * planted
        weights[:, 9] /= np.where(np.arange(16), 1, sink)  # One node keeps the heads at work.
        finding = finding_of(tmp_path, [dense(weights)])
        structure = finding.sinkless_structure if sink > 1 else finding.structure
        assert finding.has_structure
        assert structure.value < -0.1
        assert "19 more times" in str(finding)


def test_repeats_are_kept_by_a_report_and_not_by_a_reading(tmp_path, monkeypatch):
    finding = finding_of(tmp_path, [dense(attention(0, 12))])
    assert not (tmp_path / "trace/measured").exists()
    report.write_report(tmp_path)
    monkeypatch.setattr(repeated_controls, "medians_of", lambda *_: 1 / 0)
    assert report.findings(tmp_path).structure == finding.structure


def normalised(p, q):
    adjacency = nx.to_numpy_array(BARBELL) + np.eye(10)
    degrees = adjacency.sum(axis=1)
    return adjacency / degrees[:, None] ** p / degrees**q


@pytest.mark.parametrize("inputs", [[as_graph(BARBELL)], ()], ids=["recorded", "not recorded"])
@pytest.mark.parametrize("powers", [(0, 0), (0.5, 0.5), (1, 0)], ids=["GIN", "GCN", "mean"])
def test_weights_that_the_graph_fixes_get_its_bottlenecks_and_no_split(tmp_path, powers, inputs):
    finding = finding_of(tmp_path, [on_edges(BARBELL, normalised(*powers))], inputs=inputs)
    [bridge] = finding.bottlenecks
    assert (finding.fixed_layers, bridge.ends) == (("a",), (4, 5))
    assert bridge.curvature == pytest.approx(-1.2)
    assert "is 4 – 5 (−1.20)" in finding.verdict
    assert np.isnan([finding.sharpness.value, finding.structure.value]).all()
    assert not {"sharpness", "popularity", "structure", "control"} & set(str(finding).split())


def test_the_page_of_a_fixed_graph_draws_no_control(tmp_path):
    finding_of(tmp_path, [on_edges(BARBELL, normalised(0.5, 0.5))])
    path = report.write_report(tmp_path)
    figures = data_of(path)["figures"]
    assert [curve["role"] for curve in figures["lead-0"]["data"]["curves"]] == ["model"]
    assert len(figures["distributions-0"]["data"]["series"]) == 1
    assert "Structure" not in [figure["title"] for figure in figures.values()]


@pytest.mark.parametrize("states_change", [True, False])
def test_weights_are_fixed_if_they_stay_while_their_states_change(tmp_path, states_change):
    diffusion = np.linalg.inv(np.eye(10) - 0.8 * normalised(0.5, 0.5))
    steps = ([dense(diffusion, states=np.eye(10) + step * states_change)] for step in range(2))
    finding = finding_of(tmp_path, *steps, inputs=[as_graph(BARBELL)])
    assert finding.fixed_layers == ("a",) * states_change


def test_fixed_layers_do_not_dilute_the_learned_ones(tmp_path):
    steps = [
        [on_edges(BARBELL, normalised(0, 0), "local"), dense(attention(0, 10, 1, s), "global")]
        for s in (0.1, 2)
    ]
    finding = finding_of(tmp_path, *steps, inputs=[as_graph(BARBELL)])
    medians = trace.read_flow(tmp_path).query("layer == 'global'")["median"].tolist()
    assert finding.median.value == pytest.approx(medians[1])
    assert "fixes the weights of layer local, which these numbers leave out" in str(finding)
    curve = data_of(report.write_report(tmp_path))["figures"]["lead-0"]["data"]["curves"][0]
    assert curve["y"] == pytest.approx(medians, rel=1e-5)


def test_the_shape_of_a_graph_is_not_put_down_to_the_sharpness_of_learned_weights(tmp_path):
    finding = finding_of(tmp_path, [noise_on_a_network(0)])
    assert finding.fixed_layers == ()
    assert "comes from the graph's own shape together with sharpness" in finding.verdict
