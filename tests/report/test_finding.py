"""The finding's numbers and words, on tables made for the purpose."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from decurve import trace
from decurve.report import findings
from decurve.report.finding.evidence import Evidence
from decurve.report.finding.finding import find
from decurve.report.finding.intervals import beside_repeats, student_mean
from decurve.report.finding.wording import Terms, adding_up, number, percent
from tests.trace.recording import attention, dense

NOISE = np.array([-0.01, 0.0, 0.01, 0.0])


def flow(change, shuffled, matched=None, *, mean=None, heads=1, course=(0, 1)):
    """Graphs that start at 0.9, and move by the given amounts along a `course`, 12 steps apart."""
    rows = []
    moves = np.broadcast_arrays(change, shuffled, shuffled if matched is None else matched)
    for graph, (own, by_shuffled, by_matched) in enumerate(zip(*moves, strict=True)):
        moved = {"median": own, "shuffled_median": by_shuffled, "matched_median": by_matched}
        moved |= {"mean": own if mean is None else mean}
        fixed = {"graph": graph, "layer": "a", "kind": "curc", "rule": "as-is", "entropy": 1.0}
        fixed |= dict.fromkeys(["negative_share", "sink_share", "shuffled_sink_share"], 0.0)
        fixed |= {"sinks": 0, "idle": False, "fixed": False, "sparse": False, "contraction": np.nan}
        fixed |= {
            f"sinkless_{name}": np.nan
            for name in ("median", "shuffled_median", "matched_median", "contraction")
        }
        rows += [
            fixed | {"step": 12 * i, "head": head} | {k: 0.9 + v * done for k, v in moved.items()}
            for head in range(heads)
            for i, done in enumerate(course)
        ]
    return pd.DataFrame(rows)


def finding_of(*tables):
    return find(Evidence({f"seed-{seed}": table for seed, table in enumerate(tables)}), Terms())


def test_the_interval_of_a_mean_is_students():
    values = np.random.default_rng(0).normal(size=7)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert student_mean([*values, np.nan])[1:] == pytest.approx(tuple(expected))


def test_the_interval_from_repeats_misses_one_draw_in_twenty():
    draws = np.random.default_rng(0).normal(size=(4000, 6))
    held = [beside_repeats(model - control, rest).includes(0) for model, control, *rest in draws]
    assert np.mean(held) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (
            flow(-0.2 + NOISE, -0.15, -0.12),
            "fell from 0.90 to 0.70. Of that change, −0.15 comes from sharpness (how uneven the "
            "weights are), +0.03 from popularity (how far all nodes favour the same few), and "
            "−0.08 from structure (which node takes from which).\n",
        ),
        (flow(-0.2 + NOISE, -0.15), "over 4 graphs; it covers one run, not other seeds"),
        (
            flow(-0.2 + NOISE, -0.18),
            "−0.02 from structure (which node takes from which), which chance",
        ),
        (flow(-0.2 + 30 * NOISE, -0.1), "did not clearly change"),
        (flow(0.05 + NOISE, 0.01), "rose from 0.900 to 0.950."),
        (flow(0 * NOISE, 0), "Median curvature is 0.90 at every recorded step."),
        (flow(NOISE, 0, mean=-20), "did not clearly change: 0.90, then 0.90"),
        (flow(NOISE, 0, mean=-20), "went from 0.90 to −19.10"),
        (flow([-0.2], -0.1), "On this one graph, median curvature went from 0.90 to 0.70."),
        (flow(-0.2 + 30 * NOISE, -0.1), "Of the level at step 12, 0.80 comes from sharpness"),
        (
            flow(-0.2 + NOISE, -0.1).query("step > 0"),
            "is 0.70. Of the median, 0.80 comes from sharpness (how uneven the weights are), +0.00 "
            "from popularity (how far all nodes favour the same few), and −0.10 from structure",
        ),
        (
            flow(-0.2 + NOISE, -0.1, course=(0, 0.1, 0.9, 1)),
            "Most (80%) of the change happened between steps 12 and 24. Structure changed most in "
            "head 0 of layer a (by −0.10, mostly between steps 12 and 24).",
        ),
        (flow(-0.2 + NOISE, -0.1, course=(0, 0.5, 1)), "spread over the whole run"),
    ],
)
def test_the_words_follow_the_numbers(table, words):
    assert words in str(finding_of(table))


def test_the_parts_rest_on_medians_whatever_the_mean_does():
    finding = finding_of(flow(-0.1 + NOISE, -0.2, -0.15, mean=-0.8))
    parts = finding.sharpness, finding.popularity, finding.structure, finding.median
    assert [each.value for each in parts] == pytest.approx([0.7, 0.05, 0.05, 0.8])


def test_with_several_seeds_the_intervals_are_over_seeds():
    falls = [-0.1, -0.2, -0.45]
    finding = finding_of(*(flow(fall + NOISE, 0) for fall in falls))
    expected = stats.ttest_1samp(falls, 0).confidence_interval()
    assert finding.median_change[1:] == pytest.approx(tuple(expected))
    assert "over 3 seeds" in str(finding)
    assert not finding.fell


def test_more_heads_do_not_narrow_the_interval():
    one, many = (finding_of(flow(-0.2 + NOISE, -0.1, heads=heads)) for heads in (1, 8))
    assert many.median_change == pytest.approx(one.median_change)


def test_a_head_that_is_lost_does_not_pass_for_a_change():
    table = flow(0 * NOISE, 0, heads=2)
    table.loc[table["head"] == 1, "median"] = np.where(table.query("head == 1")["step"], np.nan, 0)
    assert finding_of(table).median_change.value == 0


def test_rounded_parts_add_up_and_stay_near_their_values():
    for parts in np.random.default_rng(0).normal(size=(200, 3)):
        rounded = adding_up(parts, total := round(parts.sum(), 2), 2)
        assert sum(rounded) == pytest.approx(total)
        assert np.abs(rounded - parts).max() < 0.01


def test_what_was_left_out_is_stated(tmp_path):
    healthy, diverged = attention(0), attention(1) * np.nan
    split = np.kron(np.triu(np.ones((2, 2))), np.ones((2, 2)))
    layers = {"fine": healthy, "decoder": np.tril(healthy), "lost": diverged, "split": split}
    trace.write_step(tmp_path, 4, [dense(weights, name) for name, weights in layers.items()])
    trace.measure(tmp_path, idleness=0.25)
    options, broken, causal, across = findings(tmp_path).notes
    assert options == "Measured with idleness=0.25."
    assert "step 4, in layer lost" in broken
    assert "layer decoder" in causal
    assert "--symmetrize" in causal
    assert f"{4 / (84 + 8):.0%} lie across" in across


def test_rounding_hides_nothing():
    shares = [0, 1e-5, 0.004, 0.5, 0.996, 1]
    assert [*map(percent, shares)] == ["0%", "under 0.1%", "0.4%", "50%", "99.6%", "100%"]
    assert [*map(number, [-1e-12, -3000.4, -2e9])] == ["0.00", "−3,000", "−2×10⁹"]
