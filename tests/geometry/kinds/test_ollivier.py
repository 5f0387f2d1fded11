"""Ollivier's curvature on a given metric, against rational arithmetic and POT."""

from fractions import Fraction
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from decurve import DecurveError, Propagation, curvature, explain
from decurve.geometry import distances
from tests import oracle
from tests.oracle import assert_exact
from tests.samples import digraph, softmax


def by_rationals(kernel, d, idleness=0):
    n, p = len(d), Fraction(idleness)
    d = [[Fraction(value) for value in row] for row in d]
    rows = [[Fraction(value) for value in row] for row in kernel]
    rows = [
        [(1 - p) * w / sum(r) + p * (x == z) for z, w in enumerate(r)] for x, r in enumerate(rows)
    ]
    kappa = np.full((n, n), np.nan)
    for x, y in permutations(range(n), 2):
        if d[x][y]:
            kappa[x, y] = 1 - oracle.wasserstein(rows[x], rows[y], d) / d[x][y]
    return kappa


def causal_layer(seed, n, heads=2):
    values = np.random.default_rng(seed).normal(size=(heads, 40, 8))[:, :n].astype(np.float32)
    weights = np.tril(softmax(seed, (heads, 40), 2)[:, :n, :n])
    return Propagation("layer", 0, n, weights / weights.sum(-1, keepdims=True), values=values)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    n=st.integers(3, 6),
    deviation=st.sampled_from([0.5, 10]),
    causal=st.booleans(),
    gap=st.sampled_from([1, 1e-6, 1e-13, 0, "directed"]),
    idleness=st.sampled_from([0, 0.3]),
)
def test_against_rationals(seed, n, deviation, causal, gap, idleness):
    """Nodes 0 and 1 are `gap` apart, and their rows differ by as little."""
    kernel, rng = 3 * softmax(seed, (n,), deviation), np.random.default_rng(seed)
    kernel = np.tril(kernel) if causal else kernel
    if gap == "directed":
        d = distances(digraph(seed, n))
    else:
        points = rng.normal(size=(n, 3)) * np.arange(n)[:, None]
        points[1] *= gap
        kernel[1] = kernel[0] * (1 + gap * rng.random(n))
        d = cdist(points, points)
    found = curvature(kernel, "ollivier", "all", idleness=idleness, metric=d)
    assert found.directed == (gap == "directed")
    assert_exact(found.to_matrix(), by_rationals(kernel, d, idleness))


def test_a_layer_is_measured_on_its_value_vectors():
    import ot

    layer = causal_layer(0, 30)
    result = curvature(layer, "ollivier")
    assert (len(result), result.changes.loops_dropped) == (2 * 30 * 29 // 2, 0)
    for head, x, y, kappa in result.to_frame().itertuples(index=False):
        rows, vectors = layer.weights[head], layer.values[head].astype(float)
        d = cdist(vectors, vectors)
        if (x + y) % 7 == 0:
            assert_exact(kappa, 1 - ot.emd2(rows[x], rows[y], d) / d[x, y])
        assert np.linalg.norm((rows[x] - rows[y]) @ vectors) <= (1 - kappa) * d[x, y] + 1e-9


def test_later_tokens_change_no_earlier_value():
    short, long = (curvature(causal_layer(1, n), "ollivier").to_matrix() for n in (12, 40))
    assert_exact(long[:, :12, :12], short)


def test_explain_proves_the_value():
    layer = causal_layer(2, 12)
    proof = explain(layer, 9, 4, kind="ollivier", head=1, exclude=[0])
    assert_exact(proof.curvature, curvature(layer, "ollivier", exclude=[0])[9, 4][1])
    assert proof.dual_value == pytest.approx(proof.cost)
    d, f = cdist(layer.values[1], layer.values[1]), proof.potential.to_numpy()
    assert (f - f[:, None] <= d + 1e-12).all()
    sent = proof.plan.groupby("source").mass.sum()
    assert_exact(sent, layer.weights[1, 9, 1:10] / layer.weights[1, 9, 1:].sum())


def test_metrics_by_name_by_matrix_and_by_graph():
    names, kernel = list("abcd"), softmax(0, (4,), 1)
    d = np.abs(np.subtract.outer(*[[0, 1, 3, 7]] * 2))
    expected = by_rationals(kernel, d.tolist())
    backward = pd.DataFrame(d, names, names).iloc[::-1, ::-1]
    named = curvature(pd.DataFrame(kernel, names, names), "ollivier", metric=backward)
    assert_exact(named.to_matrix(), expected)
    stack = curvature([kernel, kernel], "ollivier", metric=[d, 1 - np.eye(4)]).to_matrix()
    assert_exact(stack[0], expected)
    assert_exact(stack[1, 0, 1], np.minimum(kernel[0], kernel[1]).sum())
    many = curvature(
        {"k": kernel, "l": [[1, 0], [1, 1]]}, "ollivier", metric={"k": d, "l": d[:2, :2]}
    )
    assert_exact(many["k"].to_matrix(), expected)
    assert many["l"][0, 1] == 0.5


def test_a_row_of_zeros_is_undefined():
    kernel = np.tril(np.ones((4, 4)))
    found = curvature(kernel, "ollivier", metric=1 - np.eye(4), exclude=[0]).to_matrix()
    assert np.isnan(found[0]).all()
    assert found[1, 2] == 0.5
    kernel[1] = 0
    assert np.isnan(curvature(kernel, "ollivier", metric=1 - np.eye(4))[1, 2])


LINE = np.abs(np.subtract.outer(*[np.arange(3.0)] * 2))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "metric="),
        ({"metric": LINE**2}, "triangle inequality.*50%"),
        ({"metric": LINE[:2, :2]}, r"shape is \(2, 2\)"),
        ({"metric": -LINE}, "from 0 to 1 is -1"),
        ({"metric": np.where(LINE == 2, np.inf, LINE)}, "finite"),
        ({"metric": np.exp(-LINE)}, "similarities"),
        ({"metric": "euclidean"}, "dense matrix"),
        ({"metric": pd.DataFrame(LINE, list("abc"), list("abc"))}, "by name"),
        ({"metric": 0 * LINE}, "distance 0"),
        ({"metric": LINE, "symmetrize": True}, "does not apply"),
        ({"metric": LINE, "kind": "curc"}, "applies to kind='ollivier'"),
    ],
)
def test_errors_name_their_cause(options, cause):
    with pytest.raises(DecurveError, match=cause):
        curvature(np.ones((3, 3)), **({"kind": "ollivier"} | options))
