"""The solver of dense components, against rational arithmetic and the simplex on the graph."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import decurve
from decurve.geometry import method_choice
from decurve.geometry.method_choice import using
from decurve.geometry.options import Options
from decurve.geometry.prepared_graph import prepare_graph
from decurve.geometry.transport import problems
from decurve.graph.csr import ends_of
from tests import oracle
from tests.oracle import assert_exact
from tests.samples import digraph, softmax


@pytest.mark.parametrize("method", ["dense", "on_graph"])
@settings(max_examples=15)
@given(
    seed=st.integers(0, 2**32),
    n=st.integers(2, 7),
    deviation=st.sampled_from([0, 0.2, 2]),
    idleness=st.sampled_from([0, 0.5]),
    epsilon=st.sampled_from([None, 0.7]),
)
def test_each_method_against_rationals(method, seed, n, deviation, idleness, epsilon):
    weights = digraph(seed, n, 0.5, deviation)
    with using(wasserstein=method):
        found = decurve.curvature(weights, pairs="all", idleness=idleness, epsilon=epsilon)
    assert_exact(found.to_matrix(), oracle.curc(weights, idleness, epsilon=epsilon))


@pytest.mark.parametrize(
    "weights",
    [
        softmax(0, (3, 40), 2),
        softmax(1, (140,), 0.2),
        digraph(2, 90, 0.5, deviation=0),
        1 / (1 + np.abs(np.subtract.outer(np.arange(70), np.arange(70)))),
    ],
    ids=["stack", "flat", "ties", "line"],
)
def test_larger_matrices_against_the_simplex_on_the_graph(weights):
    size = weights.shape[-1]
    pairs = [(x, (x + step) % size) for x in range(0, size, 3) for step in (1, 17)]
    with using(wasserstein="on_graph"):
        expected = decurve.curvature(weights, pairs=pairs).values
    with using(wasserstein="dense"):
        assert_exact(decurve.curvature(weights, pairs=pairs).values, expected)


def test_one_very_short_arc_widens_only_its_own_pair():
    weights = softmax(0, (6,), 1)
    weights[0, 1] = 1e12
    omega = prepare_graph(weights, "weight", Options()).omega
    chosen = {
        (problem.bits, name): len(pairs)
        for problem in problems(omega, *ends_of(omega), Options())
        for name, pairs in method_choice.for_wasserstein(problem, np.arange(len(problem.x))).items()
    }
    assert chosen == {(64, "dense"): 29, (256, "on_graph"): 1}
    assert_exact(decurve.curvature(weights).to_matrix(), oracle.curc(weights))


def test_a_large_matrix_with_few_useful_arcs_is_solved_on_them():
    """Attention to the next token leaves a ring, while flat attention keeps most of its arcs."""
    flat, ring = softmax(0, (200,), 0.2), np.roll(np.eye(200), 1, axis=1)
    omega = prepare_graph(np.stack([flat, flat + 100 * ring]), "weight", Options()).omega
    (problem,) = problems(omega, *ends_of(omega), Options())
    chosen = method_choice.for_wasserstein(problem, np.arange(omega.nnz))
    matrices = {name: set(problem.asked[pairs] // (200 * 199)) for name, pairs in chosen.items()}
    assert matrices == {"dense": {0}, "on_graph": {1}}
