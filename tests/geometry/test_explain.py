import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import decurve
from decurve.geometry import distances, mean_transition_kernel
from tests import oracle
from tests.samples import digraph


@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    deviation=st.sampled_from([0, 1, 10]),
    idleness=st.sampled_from([0, 0.4]),
    epsilon=st.sampled_from([None, 0.3]),
)
def test_plan_and_potential_prove_each_other(seed, deviation, idleness, epsilon):
    weights = digraph(seed, 8, 0.2, deviation)
    proof = decurve.explain(weights, 2, 5, idleness=idleness, epsilon=epsilon)
    plan, f = proof.plan, proof.potential.to_numpy()
    mu = (1 - idleness) * mean_transition_kernel(weights).toarray() + idleness * np.eye(8)
    d = distances(weights, epsilon=epsilon)

    np.testing.assert_allclose(np.bincount(plan["source"], plan["mass"], 8), mu[2], atol=1e-12)
    np.testing.assert_allclose(np.bincount(plan["target"], plan["mass"], 8), mu[5], atol=1e-12)
    np.testing.assert_allclose(plan["distance"], d[plan["source"], plan["target"]], rtol=1e-9)
    rounding = 1e-12 * abs(f).max()
    assert (f[None] - f[:, None] <= d * (1 + 1e-9) + rounding).all()
    assert f @ (mu[5] - mu[2]) == pytest.approx(proof.cost, rel=1e-9, abs=rounding)
    assert proof.dual_value == pytest.approx(proof.cost, rel=1e-9)
    expected = oracle.curc(weights, idleness, epsilon=epsilon, pairs=[(2, 5)])[2, 5]
    oracle.assert_exact(proof.curvature, expected)


def test_by_the_users_names_and_within_the_component():
    graph = nx.Graph([("a", "b"), ("b", "c"), ("c", "d"), ("y", "z")])
    proof = decurve.explain(graph, "a", "b")
    assert sorted(proof.plan.to_numpy().tolist()) == [["b", v, 0.5, 1, 0.5] for v in "ac"]
    assert list(proof.potential.index) == list("abcd")
    with pytest.raises(decurve.DecurveError, match="no path"):
        decurve.explain(graph, "a", "z")


def test_a_flat_edge_is_exactly_flat():
    assert decurve.explain(nx.grid_2d_graph(3, 3), (0, 0), (0, 1)).curvature == 0
