"""Summaries against the curvature of all pairs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import linalg

from decurve import DecurveError, Propagation, curvature, summarize
from decurve.geometry.request import Request
from decurve.geometry.signs import is_negative
from decurve.geometry.summary.summarizing import summary_and_pairs
from tests.oracle import assert_exact
from tests.samples import softmax

STATISTICS = {
    "median": np.median,
    "mean": np.mean,
    "negative_share": lambda values: is_negative(values).mean(),
}


def layer(n, deviation=2, causal=False):
    weights, values = softmax(0, (2, n), deviation), np.random.default_rng(0).normal(size=(2, n, 3))
    return Propagation("layer", 0, n, np.tril(weights) if causal else weights, values=values)


def assert_pairs_are_true(table, result):
    true = result.to_matrix()[table["head"], table.source, table.target]
    assert_exact(table.curvature, true)


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        (layer(30), {}),
        (layer(30, 0.1), {"idleness": 0.2}),
        (layer(24, 8), {}),
        (layer(24), {"kind": "lly", "epsilon": 0.1}),
        (layer(30, causal=True), {"symmetrize": True, "exclude": [0]}),
        (layer(30, causal=True), {"kind": "ollivier", "exclude": [0]}),
        (
            Propagation("l", 0, 30, linalg.block_diag(*softmax(1, (2, 15), 2))[None]),
            {"pairs": "all"},
        ),
        (layer(12), {"kind": "lower_bound"}),
    ],
)
def test_the_lowest_pairs_are_exact(graph, options):
    result = curvature(graph, **options)
    summary = summarize(graph, sample=32, lowest=7, **options)
    by_head = result.to_frame().dropna().groupby("head").curvature
    assert_exact(summary.lowest.curvature, by_head.nsmallest(7))
    assert_pairs_are_true(summary.lowest, result)
    assert_pairs_are_true(summary.sample, result)
    assert summary.statistics.pairs.tolist() == by_head.size().tolist()
    assert_exact(summary.sample.groupby("head").size(), [32] * graph.heads)


@pytest.mark.parametrize("sample", [32, None])
def test_labels_add_the_lowest_pairs_of_unlike_nodes(sample):
    graph, labels = layer(30, causal=True), np.arange(30) % 10
    graph.values[:] = graph.values[:, labels] + 0.01 * graph.values
    pairs = curvature(graph, "ollivier").to_frame()
    unlike = pairs[labels[pairs.source] != labels[pairs.target]]
    expected = pd.concat(t.groupby("head").curvature.nsmallest(3) for t in (pairs, unlike))
    found = summary_and_pairs(graph, Request.of("ollivier"), sample, 3, 0, labels=labels)[0].lowest
    assert_exact(found.curvature, expected.sort_values().sort_index(level=0, sort_remaining=False))


def test_bounds_spare_most_pairs_even_where_all_tie():
    for weights in softmax(0, (60,), 2), np.ones((60, 60)):
        (row,) = summarize(weights, sample=32).statistics.itertuples()
        assert row.solved < row.pairs / 10


def test_intervals_cover_the_truth_19_times_in_20():
    """A sink gives these rows the heavy tail of real attention."""
    weights = softmax(3, (40,), 2.5) + 2 * (np.arange(40) == 0)
    values = curvature(weights).values
    rows = pd.concat(
        summarize(weights, sample=128, lowest=0, seed=s).statistics for s in range(150)
    )
    for name, statistic in STATISTICS.items():
        low, high = rows[f"{name}_low"], rows[f"{name}_high"]
        assert ((low <= statistic(values)) & (statistic(values) <= high)).mean() > 0.88
        assert (high - low).mean() < 5 * rows[name].std()


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        (softmax(0, (9,), 2), {}),
        (softmax(0, (30,), 2), {"sample": None}),
        (nx.grid_2d_graph(20, 20), {}),
    ],
)
def test_what_is_not_worth_sampling_is_exact(graph, options):
    values, (row,) = curvature(graph).values, summarize(graph, **options).statistics.itertuples()
    assert row.solved == row.pairs == len(values)
    for name, statistic in STATISTICS.items():
        found = [getattr(row, name + end) for end in ("", "_low", "_high")]
        assert_exact(found, [statistic(values)] * 3)


def test_a_control_gets_the_same_sample_and_nothing_more():
    head, control = softmax(0, (2, 40), 2)
    full = summarize(head, seed=5)
    bare, _ = summary_and_pairs(control, Request.of(), 256, lowest=0, seed=5, tail=False)
    assert full.sample[["source", "target"]].equals(bare.sample[["source", "target"]])
    assert not full.sample.source.equals(summarize(head, seed=6).sample.source)
    (row,) = bare.statistics.itertuples()
    assert (row.solved, len(bare.lowest)) == (256, 0)
    assert row.mean == pytest.approx(bare.sample.curvature.mean())
    assert np.isnan([row.mean_low, row.mean_high]).all()


def test_a_collection_with_further_pairs_on_any_number_of_threads():
    graphs = {
        "large": softmax(0, (30,), 2),
        "club": nx.les_miserables_graph(),
        "acyclic": np.tril(np.ones((20, 20))),
        "small": softmax(1, (5,), 2),
    }
    also = np.array([(3, 0, 4), (0, 7, 2), (2, 3, 1), (1, 0, 9), (0, 1, 2)]).T
    (one, further), (two, _) = (
        summary_and_pairs(graphs, Request.of(threads=t), 32, 2, 0, also=also) for t in (1, 2)
    )
    pd.testing.assert_frame_equal(one.statistics, two.statistics)
    many = curvature(graphs, pairs="all")
    assert_exact(further, [list(many)[m].to_matrix()[x, y] for m, x, y in also.T])
    assert one.statistics.graph.tolist() == list(graphs)
    assert one.statistics.pairs.tolist() == [870, 254, 0, 20]
    for key, x, y, kappa in one.lowest.itertuples(index=False):
        assert_exact(kappa, many[key][x, y])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sample": 5}, "32 or more"),
        ({"lowest": -1}, "lowest"),
        ({"seed": 0.5}, "seed"),
        ({}, "symmetrize"),
    ],
)
def test_errors_name_their_cause(options, cause):
    with pytest.raises(DecurveError, match=cause):
        summarize(np.tril(np.ones((40, 40))), **options)


@pytest.mark.download
def test_coverage_on_the_heads_of_distilbert():
    import torch
    import transformers

    name = "distilbert/distilbert-base-uncased"
    model = transformers.AutoModel.from_pretrained(name, attn_implementation="eager")
    encode = transformers.AutoTokenizer.from_pretrained(name)
    inputs = encode(dict.__doc__, truncation=True, max_length=64, return_tensors="pt")
    heads = torch.cat(model(**inputs, output_attentions=True).attentions).flatten(0, 1)
    values = curvature(heads).values.reshape(72, -1)
    rows = pd.concat(summarize(heads, lowest=0, seed=seed).statistics for seed in range(10))
    for name, statistic in STATISTICS.items():
        true = np.tile([statistic(each) for each in values], 10)
        assert ((rows[f"{name}_low"] <= true) & (true <= rows[f"{name}_high"])).mean() > 0.92
