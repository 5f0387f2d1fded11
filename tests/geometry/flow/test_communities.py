from itertools import compress

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse.csgraph import shortest_path

from decurve import DecurveError, communities, curvature, read_graph
from decurve.geometry import mean_transition_kernel, method_choice, ricci_flow
from decurve.geometry.flow.communities import partition
from decurve.geometry.flow.ricci_flow import Schedule
from decurve.geometry.options import Options
from tests.geometry.samples import random_digraph, random_graph


def wasserstein(mu, nu, d):
    ones, eye = np.ones(len(d)), np.eye(len(d))
    margins = np.vstack([np.kron(eye, ones), np.kron(ones, eye)])
    return linprog(d.ravel(), A_eq=margins, b_eq=np.r_[mu, nu]).fun


@pytest.mark.parametrize(("seed", "step", "idleness"), [(0, 1, 0.5), (1, 0.4, 0), (2, 0.7, 0.2)])
def test_the_flow_is_its_definition(seed, step, idleness):
    omega = random_digraph(seed)
    x, y = omega.nonzero()
    mu = (1 - idleness) * mean_transition_kernel(omega).toarray() + idleness * np.eye(len(omega))
    lengths = np.zeros_like(omega)
    lengths[x, y] = 1 / omega[x, y]
    for _ in range(3):
        d = shortest_path(lengths)
        cost = np.array([wasserstein(mu[u], mu[v], d) for u, v in zip(x, y, strict=True)])
        lengths[x, y] = d[x, y] * (1 - step * (1 - cost / d[x, y]))
    expected = lengths[x, y] / lengths[x, y].mean()
    assert ricci_flow(omega, 3, step, idleness)["length"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    "graph",
    [
        *map(random_graph, range(6)),
        *(random_digraph(seed, spread=2) for seed in range(6)),
        nx.karate_club_graph(),
        nx.gnp_random_graph(60, 0.3, seed=0, directed=True),
    ],
)
def test_mended_plans_equal_fresh_ones(graph):
    with method_choice.using(ricci_flow="warm_start"):
        warm = ricci_flow(graph, 4)["length"]
    with method_choice.without(ricci_flow="warm_start"):
        np.testing.assert_allclose(warm, ricci_flow(graph, 4)["length"], rtol=1e-8)


def test_a_step_stretches_each_edge_by_its_curvature():
    graph = nx.barbell_graph(5, 2)
    stretched = 1 - curvature(graph, idleness=0.5).values
    np.testing.assert_allclose(ricci_flow(graph, 1)["length"], stretched / stretched.mean())


def test_components_flow_as_if_alone_whichever_way_each_is_solved():
    even, uneven = nx.DiGraph(random_digraph(1)), nx.DiGraph(random_digraph(4, spread=12))
    graph = nx.disjoint_union(uneven, even)
    graph.add_edge(0, len(uneven), weight=1.0)
    lengths = ricci_flow(graph)["length"]
    assert lengths.isna().sum() == 1
    np.testing.assert_allclose(
        lengths.dropna(), [*ricci_flow(uneven).length, *ricci_flow(even).length]
    )


@pytest.mark.parametrize("size", [1, 2, 3, 4, 12])
def test_a_complete_graph_is_one_community(size):
    assert communities(nx.complete_graph(size)) == [set(range(size))]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("a", "b"), [(3, 3), (4, 4), (10, 10), (20, 3)])
def test_two_cliques_with_a_bridge_are_two(a, b, directed):
    graph = nx.disjoint_union(nx.complete_graph(a), nx.complete_graph(b))
    graph = graph.to_directed() if directed else graph
    graph.add_edge(0, a)
    assert communities(graph) == [set(range(a)), set(range(a, a + b))]


def test_disconnected_graphs_and_lone_nodes():
    graph = nx.barbell_graph(4, 0)
    graph.add_edges_from([("a", "b"), (("t", 1), ("t", 1))])
    assert communities(graph) == [{0, 1, 2, 3}, {4, 5, 6, 7}, {"a", "b"}, {("t", 1)}]
    assert communities(nx.empty_graph(2)) == [{0}, {1}]


def test_weights_alone_can_make_communities():
    omega = 1 + 9 * np.kron(np.eye(2), np.ones((4, 4)))
    assert communities(omega) == communities(1e300 * omega) == [{0, 1, 2, 3}, {4, 5, 6, 7}]
    assert communities(1 / omega, lengths="weights") == communities(omega)
    assert len(communities(omega, weight=None)) == len(communities(omega, resolution=0.1)) == 1


@pytest.mark.parametrize("directed", [False, True])
def test_a_planted_partition_is_found_by_the_flow_and_not_by_the_cut_alone(directed):
    graph = nx.planted_partition_graph(6, 20, 0.5, 0.05, seed=0, directed=directed)
    shuffled = type(graph)()
    shuffled.add_nodes_from(np.random.default_rng(0).permutation(120).tolist())
    shuffled.add_edges_from(graph.edges)
    assert sorted(communities(shuffled), key=min) == graph.graph["partition"]
    assert sorted(communities(shuffled, iterations=0), key=min) != graph.graph["partition"]


@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.gn_graph(40, seed=0)])
def test_modularity_agrees_with_networkx_and_no_merger_raises_it(graph):
    found = partition(graph, Schedule(), Options())
    sets = found.to_sets()
    assert found.modularity == pytest.approx(nx.community.modularity(graph, sets))
    for i, j in zip(*np.triu_indices(len(sets), 1), strict=True):
        merged = [sets[i] | sets[j], *(s for k, s in enumerate(sets) if k not in (i, j))]
        assert nx.community.modularity(graph, merged) <= found.modularity + 1e-12


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("resolution", [1, 2.5])
@pytest.mark.parametrize("seed", range(3))
def test_communities_are_connected_and_no_node_gains_by_moving_to_as_strong_ties(
    seed, resolution, directed
):
    graph = nx.gnm_random_graph(60, 110, seed=seed, directed=directed)
    sets = communities(graph, resolution=resolution)
    assert all(nx.is_connected(nx.Graph(graph.subgraph(each))) for each in sets)
    reached = nx.community.modularity(graph, sets, resolution=resolution)
    for node in graph:
        ties = [nx.cut_size(graph, [node], each - {node}) for each in sets]
        at_home = next(count for count, each in zip(ties, sets, strict=True) if node in each)
        for goal in compress(sets, np.array(ties) >= max(at_home, 1)):
            moved = [each | {node} if each is goal else each - {node} for each in sets]
            assert nx.community.modularity(graph, moved, resolution=resolution) <= reached + 1e-12


def test_every_node_of_a_real_network_is_returned(shared):
    graph = read_graph(shared / "data/networks/netscience.mtx")
    assert sorted(node for group in communities(graph) for node in group) == sorted(graph.nodes)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: communities(np.ones((3, 3)), step=1.5), "at most 1"),
        (lambda: communities(np.ones((3, 3)), iterations=-1), "whole number"),
        (lambda: communities(np.ones((3, 3)), resolution=-1), "resolution"),
        (lambda: communities(np.ones((2, 3, 3))), "stack"),
        (lambda: ricci_flow(nx.DiGraph([(0, 1)])), "symmetrize"),
    ],
)
def test_refusals(call, reason):
    with pytest.raises(DecurveError, match=reason):
        call()
