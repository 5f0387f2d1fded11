"""Which methods each family of graphs gets. A change here is a change of speed, so measure it."""

import networkx as nx
import numpy as np
import pytest

import decurve
from benchmarks import networks
from decurve import DecurveError, grc
from decurve.geometry import method_choice


def weighted(graph, deviation=1):
    return networks.weighted(np.random.default_rng(0), graph, deviation)


def hubs(nodes=600):
    return nx.barabasi_albert_graph(nodes, 3, seed=0)


FAMILIES = {
    "a molecule": (lambda: nx.cycle_graph(6), "unit_edges bit_sets"),
    "an unweighted network": (hubs, "unit_edges bit_sets"),
    "a large star": (lambda: nx.star_graph(5000), "unit_edges hub_labels given"),
    "attention": (lambda: np.random.default_rng(0).random((8, 8)), "elimination all_pairs dense"),
    "a connectome": (lambda: weighted(nx.gnp_random_graph(68, 0.3, 0)), "all_pairs dense"),
    "a weighted grid": (lambda: weighted(nx.grid_2d_graph(30, 30)), "hub_labels hub_labels given"),
    "weighted hubs": (lambda: weighted(hubs()), "hub_labels hub_labels given"),
    "many weighted hubs": (
        lambda: weighted(hubs(4000), None),
        "hub_labels hub_labels sweeps nearby",
    ),
    "a weighted path": (lambda: weighted(nx.path_graph(200)), "search on_graph"),
    "weights of extreme range": (lambda: weighted(hubs(300), 60), "search on_graph"),
    "a large directed network": (
        lambda: weighted(nx.DiGraph(nx.random_regular_graph(3, 1600, 0))),
        "refinement hub_labels hub_labels given",
    ),
}


def names(used):
    return " ".join(name for step in method_choice.STEPS for name in used.get(step, ()))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gets_its_methods(family):
    build, expected = FAMILIES[family]
    assert names(decurve.curvature(build()).methods) == expected


def test_a_collection_names_the_methods_of_all_its_graphs():
    many = decurve.curvature([weighted(nx.complete_graph(5)), weighted(nx.path_graph(200))])
    assert many.methods["wasserstein"] == ("dense", "on_graph")


@pytest.mark.parametrize(
    ("step", "name", "family", "instead"),
    [
        ("distances", "unit_edges", "a molecule", "all_pairs dense"),
        ("wasserstein", "bit_sets", "an unweighted network", "unit_edges hub_labels given"),
        ("wasserstein", "dense", "a connectome", "all_pairs hub_labels given"),
        ("wasserstein", "hub_labels", "weighted hubs", "hub_labels on_graph given"),
        ("distances", "hub_labels", "weighted hubs", "search hub_labels given"),
        ("perron", "elimination", "attention", "refinement all_pairs dense"),
    ],
)
def test_without_a_method_the_next_gives_the_same_values(step, name, family, instead):
    graph = FAMILIES[family][0]()
    with method_choice.without(**{step: name}):
        result = decurve.curvature(graph)
    assert names(result.methods) == instead
    np.testing.assert_allclose(result.values, decurve.curvature(graph).values, atol=1e-9)


def test_the_last_method_of_a_step_cannot_be_done_without():
    with (
        pytest.raises(DecurveError, match="on_graph"),
        method_choice.without(wasserstein="on_graph"),
    ):
        pass


def test_the_ricci_flow_and_the_port_of_graphriccicurvature_go_by_the_same_rules():
    with method_choice.recorded() as flow:
        decurve.geometry.ricci_flow(nx.karate_club_graph())
    assert flow == {"ricci_flow": ("warm_start",)}
    with method_choice.recorded() as flow:
        decurve.geometry.ricci_flow(nx.complete_graph(40), 1)
    assert flow["ricci_flow"] == ("fresh",)
    for kind, solver in (nx.Graph, "on_graph"), (nx.DiGraph, "hub_labels"):
        graph = nx.cycle_graph(5, kind)
        with method_choice.recorded() as port:
            grc.OllivierRicci(graph).compute_ricci_curvature()
        assert port["wasserstein"] == (solver,)
