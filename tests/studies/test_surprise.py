from collections import Counter
from functools import partial

import networkx as nx
import numpy as np
import pytest
from scipy import sparse, stats

import decurve
from benchmarks.graphs.planted import random_groups
from decurve import DecurveError
from decurve.studies import nearest_neighbours, select_edges, surprise
from decurve.studies.significance.null_matching import matching_classes
from decurve.studies.significance.null_models import Links, null_clouds, null_links
from decurve.studies.significance.z_scores import Scores
from tests.studies import samples
from tests.studies.null_samples import bottlenecks, gaussian_points, two_clouds, two_mode


def null_matrices(matrix, model, count, seed=0):
    links = Links.of(sparse.csr_array(matrix))
    for each in null_links(links, model, count, seed):
        graph = each.to_graph(np.arange(len(matrix)), directed=True)
        ends = graph.source, graph.target
        yield sparse.coo_array((graph.weight, ends), shape=matrix.shape).toarray()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("model", ["degrees", "weights"])
def test_null_graphs_keep_degrees_reciprocity_and_weights(model, directed):
    matrix = samples.with_random_degrees(np.random.default_rng(0), 30, directed, "skewed")
    joined = matrix > 0
    for null in null_matrices(matrix, model, 5):
        arcs = null > 0
        assert (arcs.sum(0) == joined.sum(0)).all()
        assert (arcs.sum(1) == joined.sum(1)).all()
        assert ((arcs & arcs.T).sum(0) == (joined & joined.T).sum(0)).all()
        assert sorted(null[arcs]) == sorted(matrix[joined])
        assert not arcs.diagonal().any()
        assert (null == null.T).all() != directed
        assert (arcs == joined).all() == (model == "weights")
        assert (null != matrix).any()


@pytest.mark.parametrize("directed", [False, True])
def test_null_graphs_keep_the_two_sides(directed):
    matrix = two_mode(np.random.default_rng(0), directed, "skewed")
    for null in null_matrices(matrix, "degrees", 5):
        assert not null[:30, :30].any()
        assert not null[30:, 30:].any()
        assert sorted(null[:30].ravel()) == sorted(matrix[:30].ravel())
        assert all(((null > 0).sum(axis) == (matrix > 0).sum(axis)).all() for axis in (0, 1))
        assert np.mean(null[matrix > 0] > 0) < 0.6


@pytest.mark.parametrize("seed", range(5))
def test_a_few_stray_edges_do_not_hide_the_sides(seed):
    matrix = two_mode(np.random.default_rng(seed), sides=(60, 40))
    matrix[[0, 1, 70], [5, 9, 80]] = matrix[[5, 9, 80], [0, 1, 70]] = 1
    (null,) = null_matrices(matrix, "degrees", 1)
    assert (null[:60, :60].sum(), null[60:, 60:].sum()) == (4, 2)
    assert (null.sum(0) == matrix.sum(0)).all()


@pytest.mark.parametrize("shape", [(40, 3), (8, 20)])
def test_null_clouds_have_the_mean_and_covariance_of_the_points(shape):
    points = np.random.default_rng(0).lognormal(size=shape)
    graph = nearest_neighbours(points, 3, distance="cosine", join=None)
    for null in null_clouds(graph.cloud, True, 2, 0):
        np.testing.assert_allclose(null.cloud.points.mean(0), points.mean(0))
        np.testing.assert_allclose(np.cov(null.cloud.points.T), np.cov(points.T), atol=1e-12)
        assert (null.directed, null.num_edges, null.cloud.distance) == (
            True,
            3 * shape[0],
            "cosine",
        )
        assert (null.target != graph.target).any()


@pytest.mark.parametrize(
    ("start", "graphs"),
    [(nx.disjoint_union(*[nx.cycle_graph(3)] * 2), 70), (nx.cycle_graph(8), 90)],
    ids=["60 hexagons and 10 pairs of triangles", "4 × 4 tables with margins of 2"],
)
def test_every_graph_with_the_degrees_is_equally_likely(start, graphs):
    nulls = null_matrices(nx.to_numpy_array(start), "degrees", 1400)
    seen = Counter(null.tobytes() for null in nulls)
    assert len(seen) == graphs
    assert stats.chisquare(list(seen.values())).pvalue > 0.01


def test_z_and_p_are_those_of_the_textbook():
    values = np.random.default_rng(0).normal(size=(101, 3))
    values[0, 0], values[5:9, 1] = -9, np.nan
    scores = Scores.of(values)
    nulls = values[1:]
    z = (values[0] - np.nanmean(nulls, 0)) / np.nanstd(nulls, 0, ddof=1)
    np.testing.assert_allclose(scores.z[0], z)
    sides = np.minimum((values <= values[0]).sum(0), (values >= values[0]).sum(0))
    np.testing.assert_allclose(scores.p(), 2 * sides / [101, 97, 101])
    assert scores.p()[0] == 2 / 101


def test_classes_are_large_and_treat_all_graphs_alike():
    traits = np.random.default_rng(0).normal(size=(2, 20, 200))
    found = matching_classes(traits)
    assert found.max() > 10
    assert np.bincount(found.ravel()).min() > 100
    assert (matching_classes(traits[:, ::-1])[::-1] == found).all()


@pytest.mark.parametrize(
    ("null", "draw"),
    [
        ("degrees", partial(samples.with_random_degrees, size=12)),
        ("degrees", partial(samples.with_random_degrees, directed=True, weights="skewed")),
        ("weights", partial(samples.with_random_weights, directed=True)),
        (None, partial(two_mode, weights="skewed")),
        (None, partial(gaussian_points, dimensions=3, count=40)),
    ],
    ids=["ties", "undefined and skewed", "weights", "two-mode", "points"],
)
def test_graphs_from_the_null_hold_no_surprise(null, draw):
    found = [
        surprise(draw(np.random.default_rng(seed)), null, nulls=19, seed=seed, threads=1)
        for seed in range(25)
    ]
    shares = samples.share_of_small(found, 0.2)
    assert 0.02 < shares["edges"] <= 0.24
    assert shares["nodes"] <= 0.27
    assert shares["graph"] <= 0.4
    assert sum(map(samples.discovers, found)) <= stats.binom.ppf(0.99, 25, 0.05)


@pytest.mark.parametrize("spread", [0, 0.5])
def test_a_planted_bridge_is_the_most_surprising_edge(spread):
    edges = surprise(samples.with_a_bridge(0, 20, spread=spread)).edges
    lowest = edges.loc[edges.z.idxmin()]
    assert (lowest.source, lowest.target) == (0, 20)
    assert lowest.p_corrected <= 0.05


def test_the_defaults_find_most_bridges_among_weighted_groups():
    weights, group = random_groups(np.random.default_rng(0))
    named = bottlenecks(surprise(weights))
    assert (group[named.source] != group[named.target]).all()
    assert len(named) >= 8


def test_the_defaults_find_a_neck_between_two_clouds():
    graph, group = two_clouds(np.random.default_rng(0))
    found = surprise(graph)
    named = bottlenecks(found)
    assert (found.null, len(found.edges)) == ("points", graph.num_edges)
    assert np.mean(group[named.source] != group[named.target]) == 1


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (nx.petersen_graph(), "random graphs with the same degrees)"),
        (nx.davis_southern_women_graph(), "random two-mode graphs with the same sides"),
        (gaussian_points(np.random.default_rng(0), 2, 20), "graphs that join each point of one"),
    ],
)
def test_the_result_says_what_it_was_tested_against(graph, words):
    assert f"against 19 {words}" in repr(surprise(graph, nulls=19))


def test_shuffled_weights_find_a_strong_tie_between_modules():
    matrix = np.random.default_rng(0).uniform(0.5, 1, (16, 16))
    matrix *= 0.1 + np.kron(np.eye(2), np.ones((8, 8)))
    matrix[0, 8] = 0.9
    edges = surprise(np.triu(matrix, 1) + np.triu(matrix, 1).T, "weights", kind="curc").edges
    lowest = edges.loc[edges.z.idxmin()]
    assert (lowest.source, lowest.target) == (0, 8)
    assert lowest.p_corrected <= 0.05


def test_shuffled_weights_do_not_credit_a_bridge_that_every_null_has():
    edges = surprise(samples.with_a_bridge(0, 12, 6, spread=0.2), "weights").edges
    bridge = edges.loc[edges.curvature.idxmin()]
    assert (bridge.source, bridge.target) == (0, 12)
    assert bridge.p > 0.05


@pytest.mark.parametrize(
    "options",
    [{}, {"lengths": "weights"}, {"symmetrize": True, "kind": "resistance"}, {"weight": None}],
)
def test_the_tables_hold_the_curvature_that_the_options_ask_for(options):
    matrix = samples.with_random_degrees(np.random.default_rng(1), 12, True, "skewed")
    found = surprise(matrix, nulls=19, **options)
    alone = decurve.curvature(matrix, **{"kind": "bottleneck", **options})
    expected = alone.to_matrix()[found.edges.source, found.edges.target]
    assert len(found.edges) == len(alone)
    np.testing.assert_allclose(found.edges.curvature, expected, atol=1e-9)
    in_and_out = np.hstack([alone.to_matrix(), alone.to_matrix().T])
    means = np.ma.masked_invalid(in_and_out).mean(axis=1).filled(np.nan)
    np.testing.assert_allclose(found.nodes.curvature, means, atol=1e-9)
    middles = np.nanmean(expected), np.nanmedian(expected)
    np.testing.assert_allclose(found.graph.curvature, middles, atol=1e-9)
    assert (found.edges.p_corrected.isna() == np.isnan(expected)).all()


def test_the_seed_decides_the_result():
    first, again, other = (surprise(nx.karate_club_graph(), nulls=19, seed=s) for s in (1, 1, 2))
    assert first.edges.equals(again.edges)
    assert not first.edges.equals(other.edges)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.complete_graph(5), {}, "No two edges can be swapped"),
        (nx.star_graph(5), {}, "No two edges can be swapped"),
        (nx.cycle_graph(9), {"null": "weights"}, "same weight"),
        (nx.cycle_graph(9), {"null": "degree"}, "Did you mean 'degrees'"),
        (nx.cycle_graph(9), {"nulls": 5}, "19 or more"),
        (nx.cycle_graph(9), {"nulls": 10**8}, "the limit is"),
        (nx.cycle_graph(9), {"null": "points"}, "needs the points"),
        (select_edges(nearest_neighbours(np.eye(9).cumsum(0), 4), strongest=1), {}, "were dropped"),
        (nx.empty_graph(3), {}, "no edges"),
        (nx.path_graph(9, nx.DiGraph), {}, "strongly connected"),
        (np.ones((2, 4, 4)), {}, "takes one graph"),
    ],
)
def test_what_cannot_be_tested_is_refused(graph, options, message):
    with pytest.raises(DecurveError, match=message):
        surprise(graph, **options)


@pytest.mark.parametrize("more", [[], ["--join", "smaller", "--unweighted"], ["--directed"]])
def test_the_command_draws_its_null_graphs_from_the_points(cli, tmp_path, more):
    np.save(file := tmp_path / "points.npy", np.random.default_rng(0).normal(size=(30, 3)))
    code, out, err = cli("surprise", file, "--neighbours", 8, "--nulls", 19, *more)
    assert code == 0, err
    assert "(bottleneck) against 19 graphs that join each point of one Gaussian cloud" in out
