"""Transport at distances from labels, against rational arithmetic and the simplex on the graph."""

import threading

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import csgraph

import decurve
from benchmarks import networks
from decurve.geometry import method_choice
from decurve.geometry.method_choice import using
from decurve.geometry.transport import hub_label_costs, hub_labelling
from tests import oracle
from tests.oracle import assert_exact
from tests.samples import digraph, hubs_and_twins

OPTIONS = [{}, {"idleness": 0.3}, {"epsilon": 0.5}, {"idleness": 1}]


def by_labels(graph, **options):
    with using(distances="hub_labels", wasserstein="hub_labels"):
        return decurve.curvature(graph, **options)


def on_the_graph(graph, **options):
    with using(distances="search", wasserstein="on_graph"):
        return decurve.curvature(graph, **options)


def weighted(graph, seed, deviation=0.5, directed=False):
    arcs = nx.to_scipy_sparse_array(graph, dtype=float)
    arcs.data = np.random.default_rng(seed).lognormal(0, deviation, arcs.nnz)
    return arcs if directed or graph.is_directed() else arcs + arcs.T


@pytest.fixture(params=["balls", "both", "landmarks"])
def labels(request, monkeypatch):
    """Small graphs get each kind of label, balls that must grow, and in one case new numbers."""
    monkeypatch.setattr(hub_labelling, "_FIRST_BALL", 1)
    if request.param == "both":
        monkeypatch.setattr(method_choice, "_LEAST_RENUMBERED_NODES", 0)
        monkeypatch.setattr(method_choice, "_LEAST_EFFORT_PER_ARC", 0)
    paying, most = {"balls": (0, 0), "both": (0.7, 1), "landmarks": (1e9, 1e9)}[request.param]
    monkeypatch.setattr(hub_labelling, "_PAYING_ENTRIES_PER_WAY", paying)
    monkeypatch.setattr(hub_labelling, "_MOST_ENTRIES_PER_WAY", most)


@pytest.mark.parametrize("seed", range(12))
def test_labels_agree_with_rational_arithmetic(seed, labels):
    weights, options = digraph(seed, 11, 0.12, [0, 1, 9][seed % 3]), OPTIONS[seed % 4]
    weights = weights + weights.T if seed % 5 < 2 else weights
    pairs = [(x, (5 * x + 3) % 11) for x in range(11) if x != 2]
    expected = oracle.curc(weights, pairs=pairs, **options)
    found = by_labels(weights, pairs=pairs, **options).values
    assert_exact(found, [expected[pair] for pair in pairs])


def spider(legs):
    graph = nx.star_graph(legs)
    graph.add_edges_from(
        (leg + step, leg + step + legs) for leg in range(1, legs) for step in (0, legs)
    )
    return graph


SHAPES = {
    "hubs": nx.dual_barabasi_albert_graph(300, 1, 4, 0.7, seed=0),
    "grid": nx.grid_2d_graph(12, 12),
    "small world": nx.gnm_random_graph(150, 450, seed=0, directed=True),
    "wheel": nx.wheel_graph(90),
    "spider": spider(70),
    "windmill": nx.windmill_graph(30, 4),
    "bipartite": nx.complete_bipartite_graph(3, 70),
    "many rows": nx.Graph(
        [(0, 1), *((v % 2, v) for v in range(2, 150)), *nx.path_graph(range(2, 150)).edges]
    ),
    "components": nx.disjoint_union(nx.star_graph(60), nx.random_regular_graph(4, 60, seed=0)),
}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("seed", "shape"), list(enumerate(SHAPES)))
def test_labels_give_what_the_graph_does(seed, shape, directed, labels):
    weights = weighted(SHAPES[shape], seed, [0, 0.5, 2][(seed + directed) % 3], directed)
    options = OPTIONS[(seed // 3 + directed) % 3]
    assert_exact(by_labels(weights, **options).values, on_the_graph(weights, **options).values)


def test_weights_that_need_wide_integers(labels):
    weights = weighted(SHAPES["hubs"], 0, deviation=9)
    assert_exact(by_labels(weights).values, on_the_graph(weights).values)


def test_a_star_whose_mass_nearly_all_starts_at_one_far_leaf():
    """The other leaves' first legs must not be lost in the rounding of that one's."""
    star = nx.DiGraph(nx.star_graph(80))
    nx.set_edge_attributes(star, 1.0, "weight")
    star.edges[1, 0]["weight"] = 1e-14
    assert_exact(by_labels(star).values, on_the_graph(star).values)


def test_many_rows_whose_distances_the_first_labels_miss(monkeypatch):
    """The simplex adds up as many unknown distances as it has rows, which must not overflow."""
    monkeypatch.setattr(hub_labelling, "_FIRST_BALL", 1)
    monkeypatch.setattr(hub_labelling, "_PAYING_ENTRIES_PER_WAY", 0)
    monkeypatch.setattr(hub_labelling, "_MOST_ENTRIES_PER_WAY", 0)
    weights = weighted(nx.random_regular_graph(40, 2000, seed=0), 0, deviation=0.1)
    pairs = [(0, far) for far in range(1, 6)]
    assert_exact(by_labels(weights, pairs=pairs).values, on_the_graph(weights, pairs=pairs).values)


def test_little_memory_and_more_threads_change_nothing(monkeypatch):
    weights = weighted(nx.watts_strogatz_graph(400, 6, 0.2, seed=0), 0, directed=True)
    expected = by_labels(weights, threads=1).values
    monkeypatch.setattr(hub_label_costs, "_BRIEF_EFFORT", 0)
    np.testing.assert_array_equal(by_labels(weights, threads=3).values, expected)
    monkeypatch.setattr(hub_labelling, "_MOST_BYTES", 100_000)
    monkeypatch.setattr(hub_label_costs, "_TABLE_BYTES", 0)
    assert_exact(by_labels(weights).values, expected)


@pytest.mark.parametrize("strongest", [1, 2])
@pytest.mark.parametrize("idleness", [0, 0.25])
def test_a_large_star_has_its_closed_form(idleness, strongest):
    """A leaf's mass comes to the hub, and the edge's own leaf gets what it lacks."""
    strength = np.random.default_rng(0).uniform(1, strongest, 30_000)
    spokes = sparse.csr_array(
        (strength, (np.zeros(30_000, int), np.arange(1, 30_001))), (30_001,) * 2
    )
    mass = (1 - idleness) * strength / strength.sum()
    cost = (mass / strength).sum() + (abs(mass - idleness) - mass) / strength
    assert_exact(
        decurve.curvature(spokes + spokes.T, idleness=idleness).values, 1 - cost * strength
    )


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("deviation", [0, 1])  # with none, most ways tie
def test_sweeps_and_searches_make_the_same_labels(directed, deviation):
    rng = np.random.default_rng(deviation)
    graph = nx.DiGraph(networks.chung_lu(rng, 203, draws=3, directed=directed))
    lengths = networks.weighted(rng, graph if directed else graph.to_undirected(), deviation) / 512
    arcs = [
        hub_labelling._as_arcs(side.tocsr(), 64, 1) for side in [lengths, lengths.T][: 1 + directed]
    ]

    def entries(method):
        with using(landmarks=method):
            *_, (sides, _, _) = hub_labelling._landmarks(arcs)
        return [
            (side.node[first:stop].tolist(), side.distance[first:stop].tolist())
            for side in sides
            for first, stop, _ in side.bounds
        ]

    assert entries("sweeps") == entries("searches")


@pytest.mark.parametrize("seed", range(3))
def test_swept_labels_agree_with_rational_arithmetic_on_hubs_and_twins(seed, monkeypatch):
    monkeypatch.setattr(hub_labelling, "_MOST_ENTRIES_PER_WAY", 1e9)
    weights = hubs_and_twins(seed, 14)
    weights *= np.random.default_rng(seed).integers(1, 4, weights.shape)
    with using(distances="hub_labels", wasserstein="hub_labels", landmarks="sweeps"):
        result = decurve.curvature(weights)
    assert_exact(result.values, np.array(oracle.curc(weights))[result.source, result.target])


def test_a_graph_too_long_for_sweeps_is_searched():
    """Along a path in random order, a sweep gains only a node or two."""
    order = np.random.default_rng(0).permutation(600)
    weights = networks.weighted(np.random.default_rng(0), nx.path_graph(600))[order][:, order]
    arcs = [hub_labelling._as_arcs(weights / 2048, 64, 1)]
    with using(landmarks="sweeps"):
        *_, ((labels,), _, _) = hub_labelling._landmarks(arcs)
    first, stop, _ = labels.bounds[599]
    expected = csgraph.dijkstra(weights / 2048, indices=599)[labels.node[first:stop]]
    np.testing.assert_allclose(labels.distance[first:stop] / 2.0**60, expected)
    assert labels.node[stop - 1] == 599


def entries_added_by_the_calling_thread(graph, monkeypatch):
    """Their share of all entries, when every node of the weighted graph is made a landmark."""
    search, threads = hub_labelling.add_landmarks, []

    def watched(*arguments):
        threads.append(threading.current_thread())
        return search(*arguments)

    monkeypatch.setattr(hub_labelling, "add_landmarks", watched)
    lengths = networks.weighted(np.random.default_rng(0), graph) / 2048
    with using(landmarks="searches"):
        batches = hub_labelling._landmarks([hub_labelling._as_arcs(lengths, 64, 1)])
        made = [(threads[-1] is threading.main_thread(), added) for _, added, _ in batches]
    return sum(added for by_caller, added in made if by_caller) / sum(added for _, added in made)


def test_long_searches_for_landmarks_leave_the_calling_thread_free_for_ctrl_c(monkeypatch):
    graph = nx.barabasi_albert_graph(3000, 5, seed=0)
    assert entries_added_by_the_calling_thread(graph, monkeypatch) < 0.25


def test_the_brief_searches_of_a_tree_start_no_thread(monkeypatch):
    tree = nx.barabasi_albert_graph(3000, 1, seed=0)
    assert entries_added_by_the_calling_thread(tree, monkeypatch) == 1
