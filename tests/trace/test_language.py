"""What `measure` does for language models: the kind by layer, sinks, samples and limits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import decurve
from decurve import DecurveError, report, trace
from decurve.attention import contraction
from decurve.trace import measure_trace as measuring
from decurve.trace.measure_trace import read_results
from tests.trace.recording import attention, causal, dense, sharpening


def flow_of(folder, *layers, **options):
    trace.write_step(folder, 0, layers)
    trace.measure(folder, **options)
    return trace.read_flow(folder)


def by_head(statistic, matrices):
    return pytest.approx(statistic(matrices, axis=(1, 2)).tolist())


def test_each_layer_gets_the_kind_that_suits_it_unless_one_is_asked_for(tmp_path):
    decoder = causal(0, layer="decoder")
    encoder = dense(attention(0), "encoder", values=decoder.values)
    flow = flow_of(tmp_path, decoder, encoder)
    assert flow["kind"].tolist() == ["ollivier"] * 2 + ["curc"] * 2
    kappa = [
        decurve.curvature(p, k).to_matrix() for p, k in ((decoder, "ollivier"), (encoder, "curc"))
    ]
    assert flow["median"].tolist() == by_head(np.nanmedian, np.concatenate(kappa))
    assert flow["contraction"][:2].tolist() == by_head(np.nanmedian, contraction(decoder))
    assert flow["contraction"][2:].isna().all()
    assert (flow["pairs"].tolist(), flow["undefined_pairs"].sum()) == ([42] * 4, 0)
    assert "In layer decoder, no node takes from a later one" in str(report.findings(tmp_path))
    for options, kind in ({"symmetrize": True}, "curc"), ({"kind": "ollivier"}, "ollivier"):
        assert set(pd.read_csv(trace.measure(tmp_path, **options))["kind"]) == {kind}


def test_new_value_vectors_under_the_same_weights_are_measured_anew(tmp_path):
    layer = causal(0)
    for step, values in enumerate([layer.values, layer.values**3]):
        trace.write_step(tmp_path, step, [replace(layer, values=values)])
    assert trace.read_flow(tmp_path)["median"].nunique() == 4


def test_the_second_view_is_the_graph_without_its_sinks(tmp_path):
    weights = attention(0, n=16, heads=8) * np.where(np.arange(16) == 3, 30, 1)
    weights[5, :, 3] *= 100
    flow = flow_of(tmp_path, dense(weights))
    rest = np.delete(np.delete(weights, 3, 1), 3, 2)
    kappa = decurve.curvature(rest / rest.sum(-1, keepdims=True)).to_matrix()
    assert flow["sinkless_median"].tolist() == by_head(np.nanmedian, kappa)
    assert flow["sinkless_min"].tolist() == by_head(np.nanmin, kappa)
    shares = np.delete(weights[..., 3] / weights.sum(-1), 3, axis=1).mean(axis=1)
    assert flow["parked_share"].tolist() == pytest.approx(shares.tolist())
    finding = report.findings(tmp_path)
    assert (finding.sinks, finding.idle) == (("node 3",), (("a", 5),))
    assert "1 is idle" in finding.headline
    plain = flow_of(tmp_path, dense(weights), sinks="none")
    assert plain["sinkless_median"].isna().all()
    pd.testing.assert_frame_equal(plain.loc[:, :"sampled"], flow.loc[:, :"sampled"])


def test_sinks_can_be_named(tmp_path, cli):
    trace.write_step(
        tmp_path, 0, [dense(attention(0), names=("a", "Ġb", "c", "Ġb", "d", "e", "f"))]
    )
    assert cli("measure", tmp_path, "--sinks", "b,6").code == 0
    assert read_results(tmp_path).sink_nodes(0, 0, "a") == (1, 3, 6)


def test_weights_can_be_scaled_by_their_values(tmp_path):
    layer = causal(0)
    scaled = layer.weights * np.linalg.norm(layer.values, axis=-1)[:, None]
    kappa = decurve.curvature(replace(layer, weights=scaled), "ollivier").to_matrix()
    flow = flow_of(tmp_path, layer, scale_by_values=True)
    assert flow["median"].tolist() == by_head(np.nanmedian, kappa)


@pytest.mark.parametrize("planted", [False, True])
def test_only_structure_behind_a_sink_is_found_in_causal_attention(tmp_path, planted):
    blocks = 3 * (np.arange(32)[:, None] % 4 == np.arange(32) % 4)
    layers = [
        causal(g, 32, 4, graph=g, sink=4 + 2 * planted, more=blocks * planted) for g in range(6)
    ]
    # Tokens of one kind have like values in both cases, but only one model attends by kind.
    kinds = 8 * np.eye(4)[np.arange(32) % 4]
    trace.write_step(tmp_path, 0, [replace(p, values=p.values + kinds) for p in layers])
    finding = report.findings(tmp_path)
    assert finding.sinks == ("node 0",)
    if planted:
        assert finding.sinkless_structure.high < -0.1
    else:
        assert abs(finding.sinkless_structure.value) < 0.03
        assert "chance or the method's own error can explain" in finding.verdict


@pytest.mark.parametrize("planted", [False, True])
def test_weak_structure_counts_under_olliviers_curvature_if_the_heads_agree(tmp_path, planted):
    kind = np.arange(32) % 4
    layer = causal(0, 32, 48, more=0.45 * planted * (kind[:, None] == kind))
    trace.write_step(tmp_path, 0, [replace(layer, values=layer.values + 8 * np.eye(4)[kind])])
    finding = report.findings(tmp_path)
    assert -0.03 < finding.structure.value < (-0.01 if planted else 0.03)
    assert ("chance or the method's own error can explain" in finding.verdict) != planted


@pytest.mark.parametrize("n", [20, 70], ids=["in full", "sampled"])
def test_a_repeated_word_is_not_listed_as_a_bottleneck(tmp_path, n):
    layer, word = causal(0, n, 2), np.arange(n) % 12
    names = tuple(f"w{w}" if place % 5 else f" W{w}" for place, w in enumerate(word))
    layer = replace(layer, values=layer.values[:, word] + 0.01 * layer.values, names=names)
    kappa = decurve.curvature(layer, "ollivier").to_matrix()
    assert flow_of(tmp_path, layer)["min"].tolist() == by_head(np.nanmin, kappa)
    listed = report.Inspection(tmp_path).lowest_pairs().sort_values("head")
    expected = np.nanmin(np.where(word[:, None] == word, np.nan, kappa), axis=(1, 2))
    assert listed["curvature"].tolist() == pytest.approx(expected, rel=1e-5)
    assert expected.min() > np.nanmin(kappa) / 10


@pytest.mark.parametrize(
    ("layer", "options"),
    [
        (causal(0, 66, 1, sharpness=2), {"kind": "ollivier"}),
        (dense(attention(0, 66, 1, 3)), {}),
        (dense(attention(0, 66, 1, 3) + attention(0, 66, 1, 3).mT), {}),
    ],
    ids=["causal", "directed", "symmetric"],
)
def test_a_large_head_is_sampled_and_its_lowest_pairs_stay_exact(tmp_path, layer, options):
    [kappa] = decurve.curvature(layer, **options).to_matrix()
    [row] = flow_of(tmp_path, layer).itertuples()
    assert (row.sampled, row.pairs, row.undefined_pairs) == (True, 66 * 65, 0)
    assert row.min == pytest.approx(np.nanmin(kappa))
    assert row.median_low < np.nanmedian(kappa) < row.median_high
    results = read_results(tmp_path)
    x, y, [solved] = results.values(0, 0, "a")
    np.testing.assert_allclose(solved, kappa[x, y], rtol=1e-5, atol=1e-6)
    assert np.sort(solved)[:10] == pytest.approx(np.sort(kappa, axis=None)[:10], rel=1e-5)
    assert np.nanmedian(results.sample(0, 0, "a").values) == pytest.approx(row.median, abs=1e-6)
    strongest = (layer.weights[0] * (1 - np.eye(66))).argmax(axis=1)
    expected = kappa[np.arange(66), strongest]
    np.testing.assert_allclose(results.node_values(0, 0, "a")[0], expected, rtol=1e-5, atol=1e-6)
    assert "sample of 256" in str(report.findings(tmp_path))


def test_a_heads_steps_and_controls_share_their_sample(tmp_path):
    pure_popularity = np.tile(np.geomspace(1, 3, 66), (66, 1))
    for step, weights in enumerate([attention(0, 66, 1, 3), pure_popularity]):
        trace.write_step(tmp_path, step, [dense(weights)])
    last = pd.read_csv(trace.measure(tmp_path, sample=32)).iloc[1]
    assert last["median"] == pytest.approx(last["matched_median"], abs=1e-12)
    samples = [read_results(tmp_path).sample(step, 0, "a") for step in (0, 1)]
    first, second = ({*zip(x[v[0] < 2], y[v[0] < 2], strict=True)} for x, y, v in samples)
    assert first == second
    assert len(first) == 32


def test_sample_none_solves_every_pair_and_is_kept(tmp_path, cli):
    layer = causal(0, 65, 1, sharpness=3)
    trace.write_step(tmp_path, 0, [layer])
    assert "sample" not in cli("measure", tmp_path, "--sample", "none").out.replace(
        str(tmp_path), ""
    )
    flow = report.Run(tmp_path).flow
    assert not flow["sampled"].any()
    assert flow["mean"].tolist() == by_head(
        np.nanmean, decurve.curvature(layer, "ollivier").to_matrix()
    )


def test_a_limit_to_some_layers_heads_and_steps_changes_no_value(tmp_path, cli):
    whole = trace.read_flow(sharpening(tmp_path))
    assert cli("measure", tmp_path, "--layers", "1", "--heads", "1", "--steps", "0,last").code == 0
    expected = whole.query("layer == 'net.1' and head == 1 and step != 1").reset_index(drop=True)
    pd.testing.assert_frame_equal(trace.read_flow(tmp_path), expected)
    assert np.isnan(read_results(tmp_path).values(5, 0, "net.1").values).all(axis=1).tolist() == [
        1,
        0,
    ]
    assert "layers=(1,)" in report.write_report(tmp_path).read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"layers": ["net.7"]}, "Did you mean 'net"),
        ({"layers": [0, 2]}, "Unknown layer 2"),
        ({"heads": 2}, "Unknown head 2"),
        ({"steps": [3]}, "Unknown step 3"),
        ({"heads": []}, "empty"),
        ({"sinks": "[CLS]"}, "Unknown node"),
        ({"sample": 5}, "32 or more"),
        ({"kind": "ollivier"}, "without value vectors"),
    ],
)
def test_a_choice_that_the_trace_lacks_is_refused(tmp_path, options, cause):
    with pytest.raises(DecurveError, match=cause):
        trace.measure(sharpening(tmp_path, steps=[0], graphs=1), **options)


def test_a_long_job_says_so_before_it_begins(tmp_path, monkeypatch):
    said = []
    monkeypatch.setattr(measuring, "status", said.append)
    monkeypatch.setattr(measuring, "measure_layers", lambda *_: 1 / 0)
    trace.write_step(tmp_path, 0, [dense(attention(0, 400, 1))])
    for sample in (256, None):
        with pytest.raises(ZeroDivisionError):
            trace.measure(tmp_path, sample=sample, jobs=1)
    [message] = said
    assert "minutes. It is quicker with --sample 256" in message
