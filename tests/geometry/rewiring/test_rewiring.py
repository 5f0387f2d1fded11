import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from decurve import DecurveError, curvature, rewire
from decurve.geometry.rewiring import Borf, Sdrf
from decurve.geometry.rewiring.editable_graph import EditableGraph
from decurve.geometry.rewiring.sdrf import gains
from decurve.geometry.walk.spectrum import spectral_gap
from decurve.graph import as_graph
from decurve.graph.arcs import arcs
from tests.geometry.kinds.test_kinds import balanced_forman
from tests.geometry.samples import random_graph

METHODS = {"sdrf": "balanced_forman", "borf": "curc"}
BARBELL = nx.barbell_graph(5, 1)


def adjacency(graph):
    return nx.to_scipy_sparse_array(graph, nodelist=sorted(graph), dtype=float)


def links(edges):
    return set(map(frozenset, edges))


@pytest.mark.parametrize("method", [Sdrf, Borf])
@pytest.mark.parametrize("seed", range(8))
def test_local_updates_equal_recomputing(method, seed):
    graph, rng = random_graph(seed), np.random.default_rng(seed)
    ring = nx.cycle_graph(101)  # or the graph would be small enough to be measured whole
    editable = EditableGraph(
        adjacency(nx.disjoint_union(graph, ring)), method.measure, method.reach
    )
    for _ in range(12):
        for _ in range(rng.integers(1, 4)):
            absent = rng.random() < 0.5 or len(graph.edges) < 3
            u, v = rng.permutation(rng.choice(list(nx.non_edges(graph) if absent else graph.edges)))
            (graph.add_edge if absent else graph.remove_edge)(int(u), int(v))
            (editable.add if absent else editable.remove)(u, v)
        fresh = curvature(adjacency(nx.disjoint_union(graph, ring)), method.kind)
        assert np.array_equal(editable.keys, fresh.source * len(fresh.nodes) + fresh.target)
        assert editable.curvature() == pytest.approx(fresh.values, abs=1e-12)


@pytest.mark.parametrize("method", [Sdrf, Borf])
def test_an_edit_measures_only_nearby_edges(method):
    measured = []

    def measure(graph, x, y):
        measured.append(len(x))
        return method.measure(graph, x, y)

    editable = EditableGraph(adjacency(nx.cycle_graph(500)), measure, method.reach)
    editable.curvature()
    editable.add(10, 13)
    editable.curvature()
    assert measured == [500, 6]


@pytest.mark.parametrize("seed", range(6))
def test_gains_equal_adding_each_candidate(seed):
    graph = random_graph(seed)
    editable = EditableGraph(adjacency(graph), Sdrf.measure, Sdrf.reach)
    for x, y in list(graph.edges):
        near_x, near_y, gain = gains(editable, x, y)
        now = balanced_forman(graph, x, y)
        for (i, z), (j, w) in itertools.product(enumerate(near_x), enumerate(near_y)):
            if z == w or graph.has_edge(z, w):
                assert np.isnan(gain[i, j])
                continue
            graph.add_edge(z, w)
            assert abs(gain[i, j] - (balanced_forman(graph, x, y) - now)) < 1e-12
            graph.remove_edge(z, w)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(5, 0), (6, 2), (10, 0), (20, 0)])
@pytest.mark.parametrize("seed", range(2))
def test_a_barbell_gains_curvature_and_spectral_gap(method, shape, seed):
    before = nx.barbell_graph(*shape)
    after = rewire(before, method, seed=seed)
    least = [curvature(graph, METHODS[method]).values.min() for graph in (before, after)]
    gaps = [nx.normalized_laplacian_spectrum(graph)[1] for graph in (before, after)]
    assert least[1] > least[0] + 0.01
    assert gaps[1] > 2 * gaps[0]


def test_only_borf_mends_large_cliques_that_a_path_joins():
    """SDRF's shortcuts join nodes of high degree, and are more negative than the path was."""
    before = nx.barbell_graph(12, 1)
    for method, rises in {"borf": True, "sdrf": False}.items():
        graphs = before, rewire(before, method)
        least = [curvature(graph, METHODS[method]).values.min() for graph in graphs]
        gaps = [nx.normalized_laplacian_spectrum(graph)[1] for graph in graphs]
        assert (least[1] > least[0]) == rises
        assert gaps[1] > 2 * gaps[0]


def test_borf_joins_the_ends_of_the_costliest_move():
    rewired = rewire(nx.barbell_graph(5, 0), "borf", iterations=1, add=1, remove=0)
    ((p, q),) = map(sorted, links(rewired.edges) - links(nx.barbell_graph(5, 0).edges))
    assert p < 4 < 5 < q


@pytest.mark.parametrize("method", METHODS)
def test_the_seed_decides(method):
    first, again, other = (links(rewire(BARBELL, method, seed=seed).edges) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    "settings", [{"remove_above": 0}, {"method": "borf", "add": 0, "remove": 99}]
)
@pytest.mark.parametrize("seed", range(4))
def test_nothing_comes_apart(settings, seed):
    graph = nx.disjoint_union(random_graph(seed), nx.windmill_graph(3, 3))
    rewired = rewire(graph, iterations=15, **settings)
    assert links(graph.edges) - links(rewired.edges)
    assert list(nx.connected_components(rewired)) == list(nx.connected_components(graph))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("graph", [nx.complete_graph(5), nx.path_graph(2), nx.empty_graph(3)])
def test_a_graph_with_nothing_to_join_stays(method, graph):
    assert nx.utils.graphs_equal(rewire(graph, method), graph)


def test_networkx_keeps_its_class_and_attributes():
    graph = nx.MultiDiGraph(name="club")
    graph.add_nodes_from(nx.karate_club_graph().nodes(data=True))
    graph.add_edges_from(
        (x, y, {"count": 2 + x % 3, "tag": x}) for x, y in nx.karate_club_graph().edges
    )
    graph.add_edges_from([(0, 0, {"count": 9}), (0, 31, {"count": 2})])
    untouched, rewired = graph.copy(), rewire(graph, weight="count")
    assert nx.utils.graphs_equal(graph, untouched)
    assert (type(rewired), rewired.name, rewired.nodes) == (nx.MultiDiGraph, "club", graph.nodes)
    new = set(rewired.edges) - set(graph.edges)
    assert new == {(y, x, key) for x, y, key in new} != set()
    assert all(rewired.edges[edge] == {"count": 3} for edge in new)
    assert all(rewired.edges[edge] == graph.edges[edge] for edge in set(rewired.edges) - new)
    assert {(0, 0, 0), (0, 31, 1)} <= set(rewired.edges)


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        np.ndarray.tolist,
        lambda a: a.astype(bool),
        lambda a: 3 * a.astype(np.float32),
        sparse.csc_matrix,
        sparse.coo_array,
        lambda a: pd.DataFrame(a, list("abcdefghijk"), list("abcdefghijk")).iloc[:, ::-1],
    ],
)
def test_a_matrix_comes_back_as_it_came(convert):
    given = convert(nx.to_numpy_array(BARBELL, dtype=int))
    rewired, expected = rewire(given), convert(nx.to_numpy_array(rewire(BARBELL), dtype=int))
    assert type(rewired) is type(given)
    dense = [m.toarray() if sparse.issparse(m) else np.asarray(m) for m in (rewired, expected)]
    np.testing.assert_array_equal(*dense, strict=True)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array, pd.DataFrame, as_graph])
def test_ignored_weights_are_not_lost(convert):
    rewired = rewire(convert(5 * nx.to_numpy_array(BARBELL)), weight=None)
    expected = 5 * nx.to_numpy_array(rewire(BARBELL))
    np.testing.assert_array_equal(arcs(as_graph(rewired))[0].toarray(), expected)


def test_tensors_come_back_as_they_came():
    torch = pytest.importorskip("torch")
    given = torch.tensor(nx.to_numpy_array(BARBELL), dtype=torch.float16)
    for tensor in given, given.to_sparse():
        rewired = rewire(tensor)
        assert (rewired.dtype, rewired.layout) == (tensor.dtype, tensor.layout)
        assert np.array_equal(rewired.to_dense(), nx.to_numpy_array(rewire(BARBELL)))


def test_an_edge_table_and_a_graph_keep_their_columns():
    table = nx.to_pandas_edgelist(BARBELL, "origin", "destination")
    table = table.assign(count=2 + table.index % 3, year=2000 + table.index)
    rewired = rewire(table)
    old = rewired.dropna()
    assert list(rewired) == list(table)
    assert len(old.merge(table)) == len(old) < len(table)
    assert set(rewired["count"][len(old) :]) == {3}
    assert links(rewired.to_numpy()[:, :2]) == links(rewire(nx.Graph(BARBELL.edges)).edges)
    graph = rewire(as_graph(table))
    assert graph.weight.tolist() == graph.edge_data["count"].tolist() == rewired["count"].tolist()
    assert graph.edge_data["year"].astype(str).equals(rewired["year"].astype(str))


@pytest.mark.parametrize("size", [40, 3000])
def test_spectral_gap_of_a_ring_beside_a_smaller_component(size):
    graph = nx.disjoint_union(nx.path_graph(3), nx.cycle_graph(size))
    assert spectral_gap(adjacency(graph)) == pytest.approx(1 - np.cos(2 * np.pi / size), rel=1e-6)


def test_spectral_gap_of_a_large_hypercube():
    assert spectral_gap(adjacency(nx.hypercube_graph(10))) == pytest.approx(2 / 10)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"method": "sdfr"}, "Did you mean 'sdrf'"),
        ({"method": ["sdrf"]}, "Unknown rewiring method"),
        ({"method": "borf", "tau": 1}, "no setting 'tau'; it takes iterations, add, remove"),
        ({"iterations": 1.5}, "whole number"),
        ({"remove_above": -1}, "0 or more"),
        ({"tau": float("nan")}, "finite"),
        ({"seed": -1}, "seed"),
    ],
)
def test_refusals(settings, reason):
    with pytest.raises(DecurveError, match=reason):
        rewire(BARBELL, **settings)


@pytest.mark.parametrize("method", METHODS)
def test_many_graphs_are_rewired_as_each_would_be_alone(method):
    graphs = {f"graph {seed}": random_graph(seed) for seed in range(6)}
    graphs |= {"clique": nx.complete_graph(4), "alone": nx.empty_graph(1)}
    for key, found in rewire(graphs, method, seed=3).items():
        assert nx.utils.graphs_equal(found, rewire(graphs[key], method, seed=3))
