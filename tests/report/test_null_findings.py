"""Traces with nothing to find, each beside a twin in which there is something."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from decurve import DecurveError, report, trace
from tests.trace.recording import dense, sharpening

N = 32
FIRST = np.arange(N) == 0
BLOCKS = np.arange(N)[:, None] // 8 == np.arange(N) // 8


def recorded(folder, logits, course=(0, 1), graphs=8, heads=2, names=lambda graph: None):
    """A trace whose logits are `logits(noise, t)`, for each t of the course."""
    noise = np.random.default_rng(0).normal(size=(graphs, heads, N, N))
    for step, t in enumerate(course):
        layers = [dense(w, graph=g) for g, w in enumerate(softmax(logits(noise, t), axis=-1))]
        trace.write_step(folder, step, [replace(p, names=names(p.graph)) for p in layers])
    return report.findings(folder)


def test_noise_that_only_sharpens_has_no_structure(tmp_path):
    finding = recorded(tmp_path, lambda noise, t: (0.1 + 2 * t) * noise)
    assert finding.fell
    assert abs(finding.structure.value) < 0.03
    assert finding.sharpness_change.value == pytest.approx(finding.median_change.value, abs=0.03)
    assert (finding.heads, finding.sinks) == ((), ())
    assert "chance or the method's own error can explain" in finding.verdict


def test_noise_that_grows_a_sink_has_popularity_and_no_structure(tmp_path):
    finding = recorded(tmp_path, lambda noise, t: noise + 5 * t * FIRST)
    assert abs(finding.structure.value) < 0.03
    assert finding.popularity.value > 0.4
    assert finding.heads == ()
    assert finding.headline.startswith("One node, called a sink, takes")
    assert finding.sinks == ("node 0",)


def test_the_controls_own_error_beside_a_weak_sink_is_not_called_structure(tmp_path):
    finding = recorded(tmp_path, lambda noise, t: (0.1 + 2 * t) * noise + 6 * t * FIRST)
    assert "chance or the method's own error can explain" in finding.verdict
    assert finding.heads == ()


def test_one_head_that_runs_away_does_not_decide_the_averages(tmp_path):
    """It keeps nearly all its weight, and deals out the rest over many orders of magnitude."""
    first = (np.arange(24) == 0)[:, None, None]
    wild = 60 * np.eye(N) + 30 * FIRST[:, None] * FIRST[::-1]
    finding = recorded(tmp_path, lambda noise, _: noise + first * (wild + 9 * noise), [0], 1, 24)
    flow = trace.read_flow(tmp_path)
    assert flow.filter(regex="median$").min(axis=None) < -24
    assert finding.median.value == pytest.approx(flow["median"][1:].mean())
    assert finding.sharpness.value == pytest.approx(flow["shuffled_median"][1:].mean())
    assert "In 1 head of layer a" in str(finding)


def test_planted_blocks_are_structure(tmp_path):
    finding = recorded(tmp_path, lambda noise, t: noise + 3 * t * BLOCKS)
    assert finding.structure.high < -0.2
    assert finding.has_structure
    assert finding.sink_share.value < 0.01


def test_the_one_head_that_grows_blocks_is_named_with_its_steps(tmp_path):
    third = (np.arange(4) == 2)[:, None, None]
    finding = recorded(
        tmp_path, lambda noise, t: noise + 3 * t * BLOCKS * third, (0, 0.05, 1, 1), 5, heads=4
    )
    [head] = finding.heads
    assert (head.head, head.span[:2], finding.span[:2]) == (2, (1, 2), (1, 2))


def test_sinks_go_by_their_label_or_else_by_their_place(tmp_path):
    def names(graph):
        return (f"word {graph}", *["x"] * (4 + graph), "[SEP]", *["x"] * (N - 6 - graph))

    separator = np.array([np.arange(N) == 5 + graph for graph in range(3)])[:, None, None]
    finding = recorded(tmp_path, lambda noise, _: noise + 5 * (FIRST | separator), [0], 3, 1, names)
    assert sorted(finding.sinks) == ["'[SEP]'", "token 0"]


def test_a_folder_of_seeds_has_one_finding_but_other_runs_have_none(tmp_path):
    for seed in range(3):
        sharpening(tmp_path / f"seed-{seed}", graphs=1 + seed)
    finding = report.findings(tmp_path)
    assert (finding.runs, finding.fell) == (3, True)
    assert "over 3 seeds" in report.write_report(tmp_path).read_text("utf-8")
    sharpening(tmp_path / "seed-3", layers=["other"])
    with pytest.raises(DecurveError, match="differ in more than their seed"):
        report.findings(tmp_path)
