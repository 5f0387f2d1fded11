import networkx as nx
import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import pdist

from decurve import Propagation
from decurve.geometry.walk.spectrum import spectral_gap
from decurve.trace import controls, simple_measures
from decurve.trace.heads import Heads
from decurve.trace.histogram import Histogram
from tests.trace.recording import attention, dense, ring


def matrices(heads):
    index = np.array([heads.receiver, heads.sender])
    return Propagation("", 0, heads.num_nodes, heads.weights, index).to_dense()


def gaps(layer):
    return spectral_gap(Heads.of(layer).arcs(), layer.num_nodes)


@pytest.mark.parametrize("control", [controls.shuffled, controls.matched])
def test_a_control_keeps_each_rows_weights_and_mask(control):
    weights = np.tril(attention(0, n=9, heads=3))
    heads = Heads.of(dense(weights))
    before = matrices(heads)
    after = matrices(control(heads, np.random.default_rng(0)))
    np.testing.assert_array_equal(np.sort(after), np.sort(before))
    np.testing.assert_array_equal(after > 0, np.tril(weights, -1) > 0)
    assert (after != before).mean() > 0.2


def test_every_order_of_a_row_is_equally_likely():
    heads = Heads.of(dense(np.tile(np.arange(16.0).reshape(4, 4), (6000, 1, 1))))
    rows = matrices(controls.shuffled(heads, np.random.default_rng(0)))[:, 1]
    orders, counts = np.unique(rows, axis=0, return_counts=True)
    assert len(orders) == 6
    assert stats.chisquare(counts).pvalue > 0.01


def test_the_matched_control_leaves_a_matrix_of_pure_popularity_as_it_is():
    rng = np.random.default_rng(0)
    arcs = (rng.random((3, 12, 12)) < 0.7) & ~np.eye(12, dtype=bool)
    popularity = np.exp([rng.permutation(12) for _ in range(3)])[:, None]
    heads = Heads.of(dense(rng.lognormal(0, 3, (3, 12, 1)) * popularity * arcs))
    np.testing.assert_array_equal(controls.matched(heads, rng).weights, heads.weights)
    assert (controls.shuffled(heads, rng).weights != heads.weights).mean() > 0.5


def test_the_matched_control_breaks_ties_by_chance():
    neighbours = np.roll(np.eye(8), 1, axis=1)
    heads = Heads.of(dense(np.tile(1 + neighbours, (4000, 1, 1))))
    favoured = (matrices(controls.matched(heads, np.random.default_rng(0))) == 2).sum(axis=(0, 1))
    assert stats.chisquare(favoured).pvalue > 0.01


def test_sinks_are_what_takes_more_than_twice_an_even_share():
    n = 11
    even, causal = np.ones((n, n)), np.tril(np.ones((n, n)))
    sink = even + np.outer(np.ones(n), np.arange(n) == 3) * 8
    excess = simple_measures.sink_excess(Heads.of(dense([even, causal, sink])))
    # Each of the 10 other rows gives node 3 a share of 9/18, where an even one is 1/10.
    expected = np.zeros((3, n))
    expected[2, 3] = 10 / 11 * (9 / 18 - 1 / 10)
    np.testing.assert_allclose(excess, expected, atol=1e-12)


def test_entropy_and_self_share_leave_out_rows_that_take_nothing():
    weights = 3 * attention(1)
    weights[:, 2] = 0
    heads, rows = Heads.of(dense(-weights)), np.arange(7) != 2
    expected = stats.entropy(weights[:, rows], axis=-1).mean(axis=1)
    np.testing.assert_allclose(simple_measures.attention_entropy(heads), expected)
    kept = np.diagonal(weights, axis1=1, axis2=2)[:, rows].mean(axis=1) / 3
    np.testing.assert_allclose(simple_measures.self_share(heads), kept)


def test_spectral_gap_is_that_of_chungs_directed_laplacian():
    weights = attention(2, n=8, heads=3) * (1 - np.eye(8))
    graphs = [nx.from_numpy_array(head, create_using=nx.DiGraph) for head in weights]
    expected = [np.linalg.eigvalsh(nx.directed_laplacian_matrix(g))[1] for g in graphs]
    np.testing.assert_allclose(gaps(dense(weights)), expected)


@pytest.mark.parametrize("n", [12, 700])
def test_spectral_gap_of_a_cycle(n):
    assert gaps(ring(n)) == pytest.approx([1 - np.cos(2 * np.pi / n)], abs=1e-7)


def test_spectral_gap_sees_a_faint_bridge_in_a_large_graph():
    halves = [nx.random_regular_graph(5, 300, seed=0)] * 2
    weights = nx.to_numpy_array(nx.disjoint_union(*halves))
    weights[0, -1] = weights[-1, 0] = 1e-14
    assert gaps(dense(weights)) == pytest.approx([0], abs=1e-7)


def test_spectral_gap_is_of_the_largest_component():
    parts = [np.ones((2, 2)), np.ones((5, 5)), sparse.eye_array(9, k=1)]
    matrix = sparse.block_diag(parts).tocoo()
    layer = Propagation("a", 0, matrix.shape[0], matrix.data[None], np.array(matrix.coords))
    assert gaps(layer) == pytest.approx([1.25])


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-20, 0), (1, 1e7)])
def test_dirichlet_energy_by_its_definition(scale, shift):
    states = scale * np.random.default_rng(0).normal(size=(6, 4)) + shift
    edges = [(0, 1), (1, 2), (2, 0), (4, 5), (5, 4)]
    squares = [np.sum((states[u] - states[v]) ** 2) for u, v in edges]
    expected = np.mean(squares) / np.mean(np.sum(states**2, axis=1))
    source, target = np.array([*edges, (3, 3)]).T
    assert simple_measures.dirichlet_energy(states, source, target) == pytest.approx(
        expected, 1e-6, 0
    )


def test_collapse_is_the_mean_cosine_whatever_each_nodes_scale():
    states = np.random.default_rng(0).normal(0.5, size=(7, 4))
    scaled = (states * np.logspace(-30, 30, 7)[:, None]).astype(np.float32)
    assert simple_measures.collapse(scaled) == pytest.approx(1 - pdist(states, "cosine").mean())
    assert simple_measures.collapse(np.zeros((5, 3))) == 1
    assert simple_measures.collapse(np.outer([1, -1] * 50, [2, 3])) == pytest.approx(0, abs=0.011)


def test_collapse_sees_the_over_smoothing_that_the_energy_misses():
    network = nx.star_graph(9)
    looped = nx.to_numpy_array(network) + np.eye(10)
    step = looped / np.sqrt(np.outer(looped.sum(0), looped.sum(0)))
    smoothed = np.linalg.matrix_power(step, 64) @ np.random.default_rng(0).normal(size=(10, 4))
    assert simple_measures.dirichlet_energy(smoothed, *np.array(network.edges).T) > 1
    assert simple_measures.collapse(smoothed) == pytest.approx(1)


def test_pooled_histograms_give_the_quantiles_of_a_heavy_tail():
    values = 1 - np.random.default_rng(0).lognormal(-1, 3, 20_000)
    parts = np.split(np.append(values, [np.nan] * 4), 4)
    histogram = Histogram.pooled(Histogram.of(part) for part in parts)
    shares = [0.001, 0.1, 0.5, 0.9]
    exact = np.quantile(values, shares, method="inverted_cdf")
    assert histogram.total == len(values)
    np.testing.assert_allclose(1 - histogram.quantiles(shares), 1 - exact, rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(histogram.share_below(exact), shares, atol=1e-3)


def test_a_histogram_puts_nothing_above_the_bound_of_one():
    histogram = Histogram.of(np.array([0.5, 1 - 1e-7, 1.0]))
    assert histogram.share_below(1.0) == 1
