"""The paths for large graphs, against the dense one, POT, and values known in closed form."""

from fractions import Fraction
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse import csgraph, linalg

import decurve
from decurve.geometry import mean_transition_kernel, method_choice, perron_measure
from decurve.geometry.method_choice import using
from decurve.geometry.options import Options
from decurve.geometry.transport import problems
from decurve.geometry.transport.solvers import bit_sets, on_graph
from decurve.graph.arcs import arcs
from decurve.graph.csr import ends_of
from tests import oracle
from tests.oracle import assert_exact
from tests.samples import digraph, hubs_and_twins

seeds = st.integers(0, 2**32)


@settings(max_examples=40)
@given(
    seed=seeds,
    deviation=st.sampled_from([0, 1, 3, 8]),
    symmetric=st.booleans(),
    epsilon=st.sampled_from([None, 0.05]),
)
def test_sparse_and_dense_paths_agree(seed, deviation, symmetric, epsilon):
    weights = digraph(seed, 70, 0.02, deviation)
    weights = weights + weights.T if symmetric else weights
    dense = decurve.curvature(weights, pairs="all", epsilon=epsilon).to_matrix()
    with using(distances="search", perron="refinement"):
        pairs = [*np.argwhere(weights).tolist(), (0, 69), (35, 1)]
        local = decurve.curvature(weights, pairs=pairs, epsilon=epsilon)
    assert_exact(local.values, dense[local.source, local.target])


@settings(max_examples=30)
@given(
    seed=seeds,
    n=st.sampled_from([8, 30, 90]),
    density=st.sampled_from([0.05, 0.2, 0.8]),
    idleness=st.sampled_from([0, 0.1, 0.5, 1]),
)
def test_unweighted_path_agrees_with_the_simplex(seed, n, density, idleness):
    graph = nx.gnp_random_graph(n, density, seed=seed)
    graph.add_edges_from((0, v) for v in range(1, n, 1 + seed % 3))
    with using(wasserstein="bit_sets"):
        by_flows = decurve.curvature(graph, idleness=idleness)
    with using(distances="all_pairs", wasserstein="on_graph"):
        by_simplex = decurve.curvature(graph, idleness=idleness)
    assert_exact(by_flows.values, by_simplex.values)


@settings(max_examples=15)
@given(seed=seeds, giants_from=st.integers(1, 6))
def test_bit_sets_with_giants_agree_with_rational_arithmetic(seed, giants_from):
    weights = hubs_and_twins(seed, 10)
    thresholds = patch.multiple(method_choice, _LEAST_GIANT=giants_from, _GIANT_PER_ROW=0)
    with thresholds, using(wasserstein="bit_sets"):
        result = decurve.curvature(weights)
    assert_exact(result.values, np.array(oracle.curc(weights))[result.source, result.target])


@pytest.mark.parametrize(("seed", "idleness", "weighted"), [(0, 0, False), (1, 0.3, True)])
def test_bit_sets_agree_with_the_simplex_where_some_nodes_get_no_line(seed, idleness, weighted):
    weights = hubs_and_twins(seed, 2400)
    assert weights.sum(axis=1).max() > 9 * 64
    if weighted:
        weights *= (noise := np.random.default_rng(0).lognormal(size=weights.shape)) + noise.T
    options = {"idleness": idleness, "lengths": "hops"}
    by_flows = decurve.curvature(weights, **options)
    assert by_flows.methods["giants"] == ("masks",)
    with using(wasserstein="hub_labels"):
        pairs = np.c_[by_flows.source, by_flows.target][::9].tolist()
        assert_exact(
            by_flows.values[::9], decurve.curvature(weights, pairs=pairs, **options).values
        )


def test_bit_sets_try_again_when_their_lists_run_out():
    omega = nx.to_scipy_sparse_array(nx.gnp_random_graph(60, 0.3, seed=0), dtype=float)
    (problem,) = problems(omega, *ends_of(omega), Options())
    pairs = np.arange(omega.nnz)
    assert_exact(bit_sets.wasserstein(problem, pairs, 1), on_graph.wasserstein(problem, pairs))


@pytest.mark.parametrize("epsilon", [None, 1e-9])
@pytest.mark.parametrize("seed", range(2))
def test_two_hubs_whatever_the_node_order(seed, epsilon):
    """Each hub has 4,999 other neighbours: 1,000 shared, and 2,000 joined to one of the other's."""
    degree, shared, joined = 5000, 1000, 2000
    edges = [("x", "y")] + [(hub, f"s{i}") for hub in "xy" for i in range(shared)]
    edges += [(hub, f"{hub}{i}") for hub in "xy" for i in range(degree - 1 - shared)]
    edges += [(f"x{i}", f"y{i}") for i in range(joined)]
    graph = nx.Graph(np.random.default_rng(seed).permutation(edges).tolist())
    far = degree - 1 - shared - joined
    # The masses on the hubs themselves each shorten one far trip to a single step.
    expected = 1 - Fraction(joined + 2 + 3 * (far - 1), degree)
    assert_exact(decurve.curvature(graph, pairs=[("x", "y")], epsilon=epsilon).values, [expected])


def test_a_weak_bridge_between_large_grids():
    import ot

    grid = nx.to_scipy_sparse_array(nx.grid_2d_graph(50, 50), dtype=float)
    weights = sparse.block_diag([grid, grid], format="lil")
    weights[1275, 3775] = weights[3775, 1275] = 1e-4
    result = decurve.curvature(weights, pairs=[(1275, 3775), (0, 2499), (1275, 1276)])
    for x, y, found in zip(result.source, result.target, result.values, strict=True):
        assert_exact(found, by_pot(ot, weights.tocsr(), weights.tocsr(), x, y))


def by_pot(ot, omega, flux, x, y):
    """κ(x,y) where `flux` is any multiple of m(x) μ(x,y)."""
    here, there = flux[[x]], flux[[y]]
    d = csgraph.dijkstra(omega.power(-1), indices=[x, *here.indices])
    masses = here.data / here.sum(), there.data / there.sum()
    return 1 - ot.emd2(*masses, np.ascontiguousarray(d[1:, there.indices])) / d[0, y]


@pytest.mark.parametrize("n", [300, 3000])
def test_perron_measure_of_a_drift_beyond_the_range_of_floats(n):
    """On a path, detailed balance makes μ = W, although m falls like 100^−n."""
    weights = sparse.diags_array([np.full(n - 1, 100.0), np.ones(n - 1)], offsets=[-1, 1]).tocsr()
    walk = sparse.diags_array(1 / weights.sum(axis=1)) @ weights
    np.testing.assert_allclose(
        mean_transition_kernel(weights).data, walk.sorted_indices().data, rtol=1e-14
    )


@pytest.mark.parametrize("shape", ["ring", "torus", "expanders"])
def test_perron_measure_of_large_digraphs(shape):
    """A sum of cycles is a balanced flux, and scaling its rows leaves the walk as it was."""
    rng, n = np.random.default_rng(0), 3600
    nodes = np.arange(n)
    cycles = {
        "ring": [nodes, nodes[::-2], nodes[::3]],
        "torus": [*nodes.reshape(60, 60), *nodes.reshape(60, 60).T],
        "expanders": [rng.permutation(half) for half in np.split(nodes, 2) for _ in range(3)],
    }[shape]
    strengths = [*rng.integers(1, 1000, len(cycles)), 2.0**-10]
    cycles.append(np.array([0, n - 1]))
    flux = sum(
        sparse.csr_array((np.full(len(cycle), 1.0 * strength), (cycle, np.roll(cycle, 1))), (n, n))
        for cycle, strength in zip(cycles, strengths, strict=True)
    )
    weights = sparse.diags_array(2.0 ** rng.integers(-9, 9, n)) @ flux
    np.testing.assert_allclose(perron_measure(weights), flux.sum(axis=1) / flux.sum(), rtol=1e-14)


@pytest.mark.parametrize(
    ("name", "directed", "count", "mean"),
    [
        ("cora.cites", False, 5278, -0.3979868833),
        ("email-Eu-core.txt", False, 16064, 0.0622708200),
        ("flights-airport.csv", True, 5361, 0.3624529121),
    ],
)
def test_published_means(shared, name, directed, count, mean):
    graph = decurve.read_graph(shared / "data/networks" / name, directed=directed)
    values = decurve.curvature(graph).values
    assert np.isfinite(values).sum() == count
    assert np.nanmean(values) == pytest.approx(mean, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("celegansneural.gml", {}),
        ("flights-airport.csv", {}),
        ("foodweb-baydry.konect", {}),
        ("soc-sign-bitcoinotc.csv.gz", {"weight": 3}),
        ("email-Enron.edges.gz", {}),
        ("wiki-Vote.txt.gz", {}),
        ("email-Eu-core.txt", {}),
        ("polblogs.gml", {}),
        ("cora.cites", {"directed": False}),
        ("USAir97.net", {}),
        ("netscience.mtx", {}),
        ("openflights_usa.graphml", {}),
        ("Les Miserables.gexf", {}),
    ],
)
def test_sampled_edges_of_real_networks(shared, name, options):
    import ot

    graph = decurve.read_graph(shared / "data/networks" / name, **options)
    whole, _ = arcs(graph)
    labels = csgraph.connected_components(whole, connection="strong")[1]
    nodes = np.flatnonzero(labels == np.bincount(labels).argmax())
    omega = whole[nodes][:, nodes]
    flux = omega
    if graph.directed:
        walk = sparse.diags_array(1 / omega.sum(axis=1)) @ omega
        m = abs(linalg.eigs(walk.T, 1, which="LR", v0=np.ones(len(nodes)))[1].real.ravel())
        for _ in range(50):  # mends the smallest entries, of which ARPACK knows few digits
            m = (m + m @ walk) / 2
        flux = sparse.diags_array(m) @ walk
    sample = np.random.default_rng(0).choice(np.transpose(omega.nonzero()), 5, replace=False)
    found = decurve.curvature(graph, pairs=[graph.nodes[nodes[pair]].tolist() for pair in sample])
    assert_exact(found.values, [by_pot(ot, omega, (flux + flux.T).tocsr(), *p) for p in sample])
