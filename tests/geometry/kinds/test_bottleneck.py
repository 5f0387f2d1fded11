from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csgraph
from scipy.special import softmax

from decurve import curvature, explain, summarize
from decurve.geometry.method_choice import using
from tests import oracle
from tests.geometry.samples import random_digraph, random_graph


def widths(weights):
    """The manual's definition, in rational arithmetic."""
    nodes = range(len(weights))
    omega = [[Fraction(weights[u][v]) * (u != v) for v in nodes] for u in nodes]
    own = [[w for v in nodes for w in (omega[u][v], omega[v][u]) if w] for u in nodes]

    def width(u, v):
        t = min(sum(own[end]) / len(own[end]) for end in (u, v))
        k = Fraction(min(len(own[u]), len(own[v])), 2)
        return (36 + k**2 * 3 * omega[u][v] / (omega[u][v] + 2 * t)) / (36 + k**2)

    return [[width(u, v) if omega[u][v] else 0 for v in nodes] for u in nodes]


def with_weights(graph, seed, deviation=1.0):
    joined = np.triu(nx.to_numpy_array(graph))
    half = joined * np.random.default_rng(seed).lognormal(0, deviation, joined.shape)
    return half + half.T


def barbell(bridge):
    weights = nx.to_numpy_array(nx.barbell_graph(8, 0))
    weights[7, 8] = weights[8, 7] = bridge
    return weights


@pytest.mark.parametrize("seed", range(9))
def test_it_equals_the_rational_oracle(seed):
    weights = random_digraph(seed, spread=[1, 5, 30][seed // 3], reversible=seed % 3 > 0)
    weights = weights + weights.T if seed % 3 == 2 else weights
    idleness = seed % 2 / 4
    expected = oracle.curc(widths(weights), idleness, hops=True)
    oracle.assert_exact(
        curvature(weights, "bottleneck", "all", idleness=idleness).to_matrix(), expected
    )
    of_edges = curvature(weights, "bottleneck", idleness=idleness).to_matrix()
    oracle.assert_exact(of_edges, np.where(weights > 0, expected, np.nan))


@pytest.mark.parametrize("method", [None, "hub_labels", "on_graph", "dense"])
def test_every_solver_equals_pot(method):
    ot = pytest.importorskip("ot")
    weights = with_weights(nx.powerlaw_cluster_graph(90, 4, 0.4, seed=0), 0)
    mu = np.array(widths(weights), float)
    mu /= mu.sum(axis=1, keepdims=True)
    hops = np.ascontiguousarray(csgraph.shortest_path(weights, unweighted=True))
    with using(**{"wasserstein": method} if method else {}):
        found = curvature(weights, "bottleneck")
    pairs = zip(found.source, found.target, strict=True)
    oracle.assert_exact(found.values, [1 - ot.emd2(mu[x], mu[y], hops) for x, y in pairs])


def test_it_falls_as_a_bridge_narrows_and_the_bridge_is_always_lowest():
    results = [curvature(barbell(w), "bottleneck") for w in 10.0 ** np.arange(4, -5, -1)]
    bridges = [result[7, 8] for result in results]
    assert (np.diff(bridges) < 0).all()
    assert bridges == [result.values.min() for result in results]
    assert bridges[4] == pytest.approx(-1.5)


def test_an_edge_that_is_merely_heavy_is_no_bottleneck():
    weights = with_weights(nx.complete_graph(20), 0)
    weights[0, 1] = weights[1, 0] = 1000
    assert curvature(weights)[0, 1] < -1
    assert curvature(weights, "bottleneck")[0, 1] > 0.5


def test_on_undirected_graphs_it_lies_between_minus_two_and_one():
    graphs = [with_weights(random_graph(seed), seed, 3 * (seed % 5)) for seed in range(40)]
    values = curvature(dict(enumerate([*graphs, barbell(1e-200)])), "bottleneck", "all").values
    assert -2 <= np.nanmin(values) < -1.7
    assert np.nanmax(values) <= 1


@pytest.mark.parametrize("graph", [nx.Graph(nx.karate_club_graph().edges), random_digraph(0, 0)])
def test_without_weights_it_is_curc(graph):
    assert (curvature(graph, "bottleneck").values == curvature(graph).values).all()


@pytest.mark.parametrize("unit", [1e-300, 1e307])
def test_the_unit_of_the_weights_does_not_matter(unit):
    weights = with_weights(nx.barbell_graph(9, 1), 0, 0.5)
    expected = curvature(weights, "bottleneck").values
    oracle.assert_exact(curvature(unit * weights, "bottleneck").values, expected)


def test_lengths_stand_for_their_reciprocals():
    weights = with_weights(nx.petersen_graph(), 0)
    lengths = np.divide(1, weights, out=np.zeros_like(weights), where=weights > 0)
    found = curvature(lengths, "bottleneck", lengths="weights").values
    oracle.assert_exact(found, curvature(weights, "bottleneck").values)


def test_each_component_and_each_of_many_graphs_is_measured_alone():
    parts = {"a": random_digraph(1), "b": 1e6 * random_digraph(2), "c": random_digraph(3, 0)}
    whole = nx.disjoint_union_all(nx.DiGraph(each) for each in parts.values())
    whole.add_edge(0, len(whole) - 1, weight=1e9)
    alone = np.concatenate([curvature(each, "bottleneck").values for each in parts.values()])
    joined = curvature(whole, "bottleneck").values
    oracle.assert_exact(joined[~np.isnan(joined)], alone)
    oracle.assert_exact(curvature(parts, "bottleneck").values, alone)


def test_a_plan_proves_it():
    weights = random_digraph(4)
    found = curvature(weights, "bottleneck", "all")
    for x, y in (0, 1), (2, 0):
        proof = explain(weights, x, y, kind="bottleneck")
        assert (proof.curvature, proof.cost) == pytest.approx((found[x, y], proof.dual_value))


def test_a_summary_finds_the_lowest_pairs_without_solving_all():
    heads = softmax(2 * np.random.default_rng(0).normal(size=(2, 60, 60)), axis=-1)
    summary = summarize(heads, kind="bottleneck", lowest=3)
    lowest = np.sort(curvature(heads, "bottleneck").values.reshape(2, -1))[:, :3]
    oracle.assert_exact(summary.lowest.curvature, lowest.ravel())
    assert (summary.statistics.solved < 60 * 59 / 2).all()
