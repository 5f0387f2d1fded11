"""Refinement against NetworkX, and against a plain transcription of Eq. 3 in exact fractions."""

import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import decurve
from decurve import DecurveError
from decurve.adjacency_names import DEFAULT_NUMBERS
from decurve.expressivity import colour_classes, modular
from decurve.expressivity.compare import as_digraph
from decurve.expressivity.named import EXACT_FUNCTIONS, exact_functions
from decurve.expressivity.refinement import joint_features
from decurve.expressivity.stack import Stack

HEXAGON = nx.cycle_graph(6)
TRIANGLES = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))


def exact_rrwp(a, steps):
    walk = np.array([[Fraction(x) / (sum(row) or 1) for x in row] for row in a.tolist()])
    return np.stack([np.linalg.matrix_power(walk, k) for k in range(steps)], axis=-1)


def by_the_definition(features):
    """Each graph's stable colour counts, from its features (n, n, channels)."""
    colours = [[0] * len(f) for f in features]
    for _ in range(2 * len(features[0])):
        palette = {}
        colours = [
            [
                palette.setdefault(
                    (c[v], tuple(sorted(zip(c, map(tuple, f[v]), strict=True)))), len(palette)
                )
                for v in range(len(f))
            ]
            for f, c in zip(features, colours, strict=True)
        ]
    return [frozenset(Counter(c).items()) for c in colours]


def same_partition(a, b):
    return len(set(a)) == len(set(b)) == len(set(zip(a, b, strict=True)))


def random_digraph(seed, nodes):
    """With weights whose float sums depend on their order, loops, repeats and isolated nodes."""
    rng = np.random.default_rng(seed)
    graph = nx.MultiDiGraph() if seed % 2 else nx.MultiGraph()
    graph.add_nodes_from(range(nodes))
    for x, y in rng.integers(nodes, size=(rng.integers(3 * nodes), 2)).tolist():
        graph.add_edge(x, y, weight=rng.choice([0.1, 0.2, 0.3, 1.0, 1e-17, 3e20]))
    return graph


def shuffled(graph, seed):
    rng = np.random.default_rng(seed)
    edges = list(graph.edges(data=True))
    other = type(graph)()
    other.add_nodes_from(rng.permutation(len(graph)).tolist())
    other.add_edges_from(edges[i] for i in rng.permutation(len(edges)))
    return other


@pytest.mark.parametrize("name", EXACT_FUNCTIONS)
@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), nodes=st.integers(1, 9))
def test_isomorphic_graphs_are_never_separated(name, seed, nodes):
    graph = random_digraph(seed, nodes)
    assert not decurve.distinguishes(graph, shuffled(graph, seed), name)


@pytest.mark.filterwarnings("ignore:The hashes produced")
def test_adjacency_is_the_weisfeiler_leman_test():
    graphs = [graph for graph in nx.graph_atlas_g() if len(graph) == 6]
    hashes = [nx.weisfeiler_lehman_graph_hash(graph, iterations=7) for graph in graphs]
    assert len(set(hashes)) < len(graphs)
    assert same_partition(colour_classes(graphs, "adjacency"), hashes)


@pytest.mark.parametrize("steps", [1, 2, 3, 4])
def test_rrwp_refines_as_the_definition_does(steps):
    graphs = [nx.random_regular_graph(3, 10, seed=seed) for seed in range(12)]
    graphs += [nx.gnm_random_graph(10, 4, seed=seed, directed=True) for seed in range(12)]
    matrices = [nx.to_numpy_array(graph, dtype=int).T for graph in graphs]
    expected = by_the_definition([exact_rrwp(a, steps) for a in matrices])
    assert same_partition(colour_classes(graphs, f"rrwp:{steps}"), expected)
    assert same_partition(colour_classes(graphs, lambda a: exact_rrwp(a, steps)), expected)


@pytest.mark.parametrize(
    "name",
    [
        "adjacency",
        "loops",
        "symmetric",
        "symmetric-loops",
        "mean",
        "mean-loops",
        "degree-coordinates",
        "chebyshev:4",
        "powers:4",
        "powers-loops:3",
        "jacobi:4",
        "cliques",
        "rings",
        "rrwp:5",
        "spd:2",
        "ppr:0.2",
        "heat:2",
    ],
)
@pytest.mark.parametrize("directed", [False, True])
def test_pairs_are_alike_just_where_the_networks_features_are(name, directed):
    import torch
    from scipy.linalg import expm
    from torch_geometric.utils import from_networkx

    from decurve.nn import adjacency
    from decurve.nn.batch.graphs import Graphs

    graph = nx.DiGraph(nx.lollipop_graph(4, 3))
    graph.add_edges_from([(5, 7), (7, 5), (5, 8), (8, 5)])
    graph.remove_edges_from([(0, 1), (6, 5)] if directed else [])
    n = len(graph)
    a = nx.to_numpy_array(graph).T + np.eye(n)
    s = a / np.sqrt(np.outer(a.sum(1), a.sum(1)))
    uncut = {"ppr:0.2": np.linalg.inv(np.eye(n) - 0.8 * s), "heat:2": expm(2 * (s - np.eye(n)))}
    if name in uncut:
        floats = uncut[name].reshape(n * n, 1)
    else:
        batch = Graphs.of(from_networkx(graph), torch.float64)
        _, pair, index = adjacency.parse(name)(batch)
        floats = np.zeros((n, n, pair.shape[1]))
        floats[tuple(batch.all_pairs() if index is None else index)] = pair
        floats = floats.reshape(n * n, -1)
    stack = Stack.of([as_digraph(graph)])
    exact = np.full((n, n), -1)
    for receivers, senders, features in joint_features(stack, exact_functions(name)[0](stack)):
        exact[receivers[:, None], senders] = features
    close = np.abs(floats[:, None] - floats).max(axis=-1) < 1e-11
    assert np.array_equal(exact.reshape(-1, 1) == exact.ravel(), close)


@pytest.mark.parametrize(
    ("adjacency", "separated"),
    [
        ("adjacency", False),
        ("rrwp:2", False),
        ("rrwp:3", True),
        ("rwse:2", False),
        ("rwse:3", True),
        ("shells:1", False),
        ("shells:2", True),
        ("degrees+complete", False),
        ("adjacency, rwse:3", True),
        (["adjacency", lambda a: a @ a], True),
    ],
)
def test_hexagon_and_two_triangles(adjacency, separated):
    assert decurve.distinguishes(HEXAGON, TRIANGLES, adjacency) is separated


def test_a_node_keeps_its_own_colour():
    a, b = nx.empty_graph(2), nx.empty_graph(2)
    nx.set_node_attributes(a, {0: "C", 1: "N"}, "element")
    nx.set_node_attributes(b, {0: "C", 1: "O"}, "element")
    assert decurve.distinguishes(a, b, "adjacency", labels="element")
    assert not decurve.distinguishes(a, b, "adjacency")


def test_weights_directions_and_sizes_count():
    light, heavy = (nx.Graph([(0, 1, {"weight": w})]) for w in (1.0, 2.0**31))
    assert decurve.distinguishes(light, heavy, "adjacency")
    assert not decurve.distinguishes(light, heavy, "adjacency", weight=None)
    assert not decurve.distinguishes(light, heavy, "rrwp")
    assert decurve.distinguishes(light, heavy, lambda a: a / 3)
    assert decurve.distinguishes(nx.DiGraph([(0, 1), (0, 2)]), nx.DiGraph([(1, 0), (2, 0)]), "spd")
    assert decurve.distinguishes(nx.cycle_graph(5), HEXAGON, "adjacency")


def test_every_type_of_graph_gives_the_same():
    from torch_geometric.utils import from_networkx

    graph = nx.gnm_random_graph(7, 12, seed=1, directed=True)
    forms = [graph, nx.to_numpy_array(graph), nx.to_scipy_sparse_array(graph), from_networkx(graph)]
    assert not any(decurve.distinguishes(a, b) for a, b in combinations(forms, 2))
    assert decurve.distinguishes(forms[1], graph.reverse())


def test_local_functions_stay_sparse_and_dense_ones_refuse_what_is_too_large():
    a, b = nx.cycle_graph(5000), nx.disjoint_union(nx.cycle_graph(4997), nx.cycle_graph(3))
    assert not decurve.distinguishes(a, b, "adjacency")
    with pytest.raises(DecurveError, match="50,000,000 pairs"):
        decurve.distinguishes(a, b, "spd")


def test_modular_inverse():
    matrices = np.array([[[0, 2, 1], [3, 0, 5], [7, 1, 1]], [[1, 2, 3], [2, 4, 6], [0, 0, 1]]])
    regular, singular = modular.inverse(matrices)
    assert np.array_equal(matrices[0] @ regular % modular.P, np.eye(3))
    assert not singular.any()


@pytest.mark.parametrize(
    ("adjacency", "message"),
    [
        ("rwrp:4", "Did you mean 'rrwp'"),
        ("rrwp:0", "whole number from 1"),
        ("rrwp:2.5", "whole number from 1"),
        ("rrwp:99999", "to 1,000"),
        ("mean:2", "takes no number"),
        ("ppr:2", "between 0 and 1"),
        ("expander", "order of the nodes"),
        ("lappe:4", "choice of eigenvectors"),
        (lambda a: a / 3, "rounding can split"),
        (lambda a: a[0], r"must return \(6, 6\)"),
        (7, "must be a name"),
    ],
)
def test_bad_adjacency(adjacency, message):
    with pytest.raises(DecurveError, match=message):
        decurve.distinguishes(HEXAGON, TRIANGLES, adjacency)


def test_every_function_of_the_networks_is_known():
    from decurve.nn.adjacency.named import NAMED

    assert (
        set(DEFAULT_NUMBERS)
        == set(NAMED)
        == set(EXACT_FUNCTIONS) | {"lappe", "pair-lappe", "expander", "bigbird"}
    )
    for name in DEFAULT_NUMBERS:
        assert decurve.nn.adjacency.parse(name) == NAMED[name]()


def test_a_bare_spd_stops_where_a_networks_does():
    stack = Stack.of([as_digraph(nx.path_graph(43))])
    for name, distinct in ("spd", 34), ("spd:32", 34), ("spd:4000", 43):
        assert len(np.unique(next(exact_functions(name)[0](stack)))) == distinct


def test_needs_no_torch():
    code = "import sys, decurve.expressivity; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
