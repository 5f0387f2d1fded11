import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import decurve
from decurve.studies import cohort, compare, select_edges
from decurve.studies.significance.baseline_measures import cheaper_measures
from decurve.studies.significance.baselines import GIVEN
from tests.studies import cohorts, samples


def whole(found):
    return found.baselines.query("level == 'graph'").drop_duplicates("measure").set_index("measure")


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("size", "share"), [(15, 0.4), (200, 0.02)])
def test_the_cheaper_measures_are_networkxs(directed, size, share):
    rng = np.random.default_rng(0)
    matrix = samples.weighted(rng.random((size, size)) < share, rng, directed, "skewed")
    network = nx.from_numpy_array(matrix, create_using=nx.DiGraph if directed else nx.Graph)
    of_graph, (degree, strength, clustering) = cheaper_measures(sparse.csr_array(matrix))
    theirs = pd.Series(nx.clustering(network, weight="weight"))
    np.testing.assert_allclose(clustering, theirs * matrix.max() / matrix[matrix > 0].mean())
    np.testing.assert_allclose(degree * (1 + directed), [d for _, d in network.degree])
    np.testing.assert_allclose(strength, (matrix.sum(0) + matrix.sum(1)) / 2)
    expected = nx.density(network), matrix.sum() / size, stats.variation(strength)
    np.testing.assert_allclose(of_graph[[0, 1, 3]], expected)
    if not directed:
        binary = cheaper_measures(sparse.csr_array(1.0 * (matrix > 0)))[0]
        assert binary[2] == pytest.approx(nx.transitivity(network))


def test_curvature_given_the_measures_is_statsmodels():
    ols = pytest.importorskip("statsmodels.api").OLS
    study = cohorts.unequal_densities(np.random.default_rng(0), True, weighted=True)
    found = compare(**study, permutations=99)
    given = found.baselines.query("measure == @GIVEN")
    names = ["density", "strength", "clustering", "degree spread"]
    model = found.members[["group", *names]].assign(constant=1.0)
    fit = ols(found.members["mean"], model).fit(cov_type="HC2")
    assert given.t.iloc[0] == pytest.approx(fit.tvalues["group"])
    left = fit.params["group"] / found.graph.difference[0]
    assert given.effect_size.iloc[0] == pytest.approx(left * found.graph.effect_size[0])
    correlations = found.members[names].corrwith(found.members["mean"])
    np.testing.assert_allclose(whole(found).correlation[names], correlations)

    omega = study["result"].omega
    blocks = (omega[k : k + 42, k : k + 42] for k in range(0, omega.shape[0], 42))
    own = [cheaper_measures(block)[1][:, 20] for block in blocks]
    node = study["result"].node_curvature()[20]
    fit = ols(node, model.join(pd.DataFrame(own)), missing="drop").fit(cov_type="HC2")
    assert given.query("name == 20").t.item() == pytest.approx(fit.tvalues["group"])


def test_a_difference_in_density_is_not_credited_to_curvature():
    study = cohorts.unequal_densities(np.random.default_rng(1), False, (60, 60))
    found = compare(**study, permutations=199)
    assert whole(found).p_corrected["density"] <= 0.05
    assert cohorts.hits(found)[0]
    assert not cohorts.adjusted_hits(found)[0]
    assert "not shown to add to those measures" in found.summary
    assert found.dropped == {"strength": "follows from density, since there are no weights"}


def test_what_the_measures_miss_is_credited_to_curvature():
    found = compare(**cohorts.unequal_densities(np.random.default_rng(0), True), permutations=199)
    assert cohorts.adjusted_hits(found)[1]
    assert "more than those measures explain" in found.summary


def test_what_shows_only_after_adjusting_is_not_credited_to_curvature():
    """Curvature ignores the scale of the weights, so a change of scale is not to its credit."""
    rng, later = np.random.default_rng(0), np.arange(200) >= 100
    stack = samples.subjects_like(cohorts.MODULES, rng, 200)
    kappa = decurve.curvature(stack).node_curvature().mean(axis=1).to_numpy()
    stack *= (10 + (kappa - kappa.mean()) / kappa.std() + later)[:, None, None]
    found = compare(decurve.curvature(stack), later, permutations=199)
    assert "No test shows that curvature differs" in found.summary
    assert found.baselines.query("measure == @GIVEN").p_corrected.min() <= 0.05
    assert "more than those measures explain" not in found.summary


@pytest.mark.parametrize("design", ["two", "three", "score", "paired"])
def test_groups_that_barely_overlap_get_no_adjusted_p(design):
    stack = samples.subjects_like(np.ones((6, 6)), np.random.default_rng(0), 24)
    stack[12:] *= 2
    later = np.arange(24) >= 12
    model = {
        "two": {"groups": later},
        "three": {"groups": list("ab" * 6 + "c" * 12)},
        "score": {"score": later + np.arange(24) / 100},
        "paired": {"groups": later, "paired": np.arange(24) % 12},
    }[design]
    found = compare(decurve.curvature(stack), **model, permutations=199)
    given = found.baselines.query("measure == @GIVEN")
    assert given[["effect_size", "p", "p_corrected"]].isna().all(axis=None)
    assert given.inseparable_from.iloc[0] == "strength"
    assert "Strength (overall scale) (" in found.summary
    assert "cannot be told apart" in found.summary
    if design == "three":
        assert whole(found.pairwise["a", "b"]).p[GIVEN] > 0.05


def test_constant_and_redundant_measures_are_dropped():
    rng = np.random.default_rng(0)
    stack = samples.subjects_like(np.ones((12, 12)), rng, 16)
    groups = [0, 1] * 8
    thinned = compare(decurve.curvature(select_edges(stack, density=0.6)), groups, permutations=9)
    assert thinned.dropped == {"density": "is the same in all graphs"}
    doubled = compare(decurve.curvature(2.0 * (stack > 0.9)), groups, permutations=9)
    assert doubled.dropped == {"strength": "follows from density"}
    assert "strength" not in whole(doubled).index
    assert compare(decurve.curvature(cohort(stack)), groups, baselines=False).baselines.empty


@pytest.mark.parametrize("name", list(cohorts.DESIGNS))
def test_each_design_finds_its_planted_node_and_nothing_in_its_twin(name):
    """The rates over many seeds are in benchmarks/graphs/significance.py."""
    studies = (cohorts.DESIGNS[name](np.random.default_rng(1), planted) for planted in (0, 1))
    null, planted = (compare(**study, permutations=199, baselines=False) for study in studies)
    assert cohorts.hits(null) == (False, False)
    assert cohorts.hits(planted) == (True, True)
