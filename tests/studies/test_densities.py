"""Thinning that keeps the nodes connected, and comparisons over a range of densities."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import integrate

import decurve
from decurve import DecurveError
from decurve.studies import by_graph, cohort, compare, select_edges
from tests.studies import samples

GROUPS = ["a"] * 5 + ["b"] * 5


def edge_set(graph):
    return {frozenset(graph.ends(edge)) for edge in range(graph.num_edges)}


@pytest.fixture(scope="module")
def stack():
    """Node 0 has only weak edges."""
    return samples.subjects_like(np.ones((10, 10)), np.random.default_rng(0), 10, [0], 0.3)


@pytest.mark.parametrize("density", [0.2, 0.3, 0.8])
def test_the_tree_comes_first_and_counts_towards_the_density(stack, density):
    network = nx.from_numpy_array(stack[0] * (1 - np.eye(10)))
    tree = {frozenset(edge) for edge in nx.maximum_spanning_tree(network).edges}
    others = sorted(set(map(frozenset, network.edges)) - tree, key=lambda e: -stack[0][*e])
    expected = tree | set(others[: round(45 * density) - 9])
    assert edge_set(select_edges(stack[0], density=density, connected=True)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_with_ties_every_maximum_spanning_tree_is_kept(seed):
    rng = np.random.default_rng(seed)
    matrix = np.triu(rng.integers(1, 4, (5, 5)), 1)
    network = nx.from_numpy_array(matrix + matrix.T)
    trees = list(nx.SpanningTreeIterator(network, minimum=False))
    best = [tree for tree in trees if tree.size("weight") == trees[0].size("weight")]
    kept = select_edges(matrix + matrix.T, threshold=9, connected=True)
    assert edge_set(kept) == {frozenset(edge) for tree in best for edge in tree.edges}


@pytest.mark.parametrize(
    "rules", [{"threshold": 9}, {"strongest": 1, "join": "smaller"}, {"density": 0.25}]
)
def test_connected_gives_every_node_of_a_directed_graph_a_curvature(rules):
    matrix = np.random.default_rng(0).uniform(1, 2, (9, 9)) * np.linspace(1, 3, 9)
    matrix[0, 8] = 0
    graph = select_edges(matrix, **rules, connected=True)
    assert decurve.curvature(graph).components == 1


def test_what_is_lost_is_said(stack, capsys):
    graphs = select_edges(stack, density=0.4)
    assert "without edges, in 10 of 10 graphs" in capsys.readouterr().err
    found = compare(decurve.curvature(graphs), GROUPS, permutations=9)
    lacking = np.array([10 - len({*g.source, *g.target}) for g in graphs])
    said = f"lacks {lacking[:5].mean():.3g} in 'a' and {lacking[5:].mean():.3g} in 'b'"
    assert said in found.summary
    assert said in found.methods
    select_edges(stack, density=0.4, connected=True)
    assert not capsys.readouterr().err
    select_edges(stack * (stack > 0.5), density=0.9)
    assert "too few edges for a density of 0.9 in 10 of 10 graphs" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("density", "message"),
    [(0.1, "9 are needed.*does is 0.2"), ([0.4, 0.3], "rising order"), ([0.4], "two or more")],
)
def test_unsound_densities_are_named(stack, density, message):
    with pytest.raises(DecurveError, match=message):
        select_edges(stack, density=density, connected=True)


@pytest.mark.parametrize("node_curvature", ["mean", "sum"])
def test_a_range_tests_the_areas_under_the_curves(stack, node_curvature):
    densities, options = [0.3, 0.4, 0.6], {"kind": "lly", "weight": None}
    names = list("pqrstuvwxy")
    frames = {k: pd.DataFrame(matrix, names, names) for k, matrix in enumerate(stack)}
    frames[3] = frames[3].iloc[::-1, ::-1]
    sweep = select_edges(frames, density=densities, connected=True)
    asked = {"systems": ["one"] * 4 + ["two"] * 6, "node_curvature": node_curvature}
    found = compare(sweep, GROUPS, **asked, threads=2, **options)

    each = [
        decurve.curvature(select_edges(cohort(stack), density=d, connected=True), **options)
        for d in densities
    ]
    nodes = [getattr(np, f"nan{node_curvature}")(result.to_matrix(), axis=2) for result in each]
    areas = integrate.trapezoid(nodes, densities, axis=0)
    expected = compare(pd.DataFrame(areas), GROUPS).measures
    np.testing.assert_allclose(found.nodes[["mean_a", "t", "p"]], expected[["mean_a", "t", "p"]])
    np.testing.assert_allclose(found.systems.mean_b, [areas[5:, :4].mean(), areas[5:, 4:].mean()])
    means = np.array([by_graph(result)["mean"] for result in each])
    np.testing.assert_allclose(found.members["mean"], integrate.trapezoid(means, densities, axis=0))
    curve = found.curves.query("level == 'graph' and name == 'mean'")
    np.testing.assert_allclose(curve.mean_b, means[:, 5:].mean(axis=1))
    np.testing.assert_allclose(curve.sd_a, means[:, :5].std(axis=1, ddof=1))
    assert found.edges.source.empty
    for choice in "spanning tree", "3 densities from 0.3 to 0.6", "without weights", "Yau":
        assert choice in found.methods


def test_a_range_gives_the_graphs_of_each_density(stack):
    sweep = select_edges(stack, density=np.arange(0.3, 0.65, 0.1), connected=True)
    assert list(sweep) == [0.3, 0.4, 0.5, 0.6]
    assert edge_set(sweep[0.6][2]) == edge_set(select_edges(stack[2], density=0.6, connected=True))
