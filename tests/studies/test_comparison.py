import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import decurve
from decurve import DecurveError
from decurve.studies import by_graph, cohort, compare, select_edges
from decurve.studies.significance.multiple_testing import corrected
from tests.studies import samples

GROUPS = ["a"] * 5 + ["b"] * 5


@pytest.fixture(scope="module")
def stack():
    return samples.subjects_like(np.ones((6, 6)), np.random.default_rng(0), 10)


@pytest.fixture(scope="module")
def many(stack):
    return decurve.curvature(cohort(stack))


def test_unpaired_results_are_scipys(many):
    values = many.node_curvature().to_numpy()
    first, second = values[:4], values[4:]
    found = compare(many, ["a"] * 4 + ["b"] * 6)
    welch = stats.ttest_ind(second, first, equal_var=False)

    def size_of_t(x, y, axis):  # rounded, so that the true groups tie with themselves
        return abs(stats.ttest_ind(x, y, equal_var=False, axis=axis).statistic).round(8)

    exact = stats.permutation_test((second, first), size_of_t, alternative="greater")
    hedges = stats.ttest_ind(second, first).statistic * (1 / 4 + 1 / 6) ** 0.5 * (1 - 3 / 31)
    expected = [first.mean(0), welch.statistic, *welch.confidence_interval(), hedges, exact.pvalue]
    columns = ["mean_a", "t", "difference_low", "difference_high", "effect_size", "p"]
    np.testing.assert_allclose(found.nodes[columns].T, expected, atol=1e-6)
    assert found.draws == 209


def test_paired_results_are_scipys_whatever_the_order(many):
    values = many.node_curvature().to_numpy()
    first, second = values[:5], values[:4:-1]
    found = compare(many, GROUPS, paired=list("vwxyzzyxwv")).nodes
    related = stats.ttest_rel(second, first)
    changes = np.round(1e9 * (second - first))  # whole numbers, whose sums tie exactly
    exact = stats.permutation_test((changes,), np.sum, permutation_type="samples")
    expected = [related.statistic, *related.confidence_interval(), exact.pvalue]
    columns = ["t", "difference_low", "difference_high", "p"]
    np.testing.assert_allclose(found[columns].T, expected, atol=1e-5)


def test_one_family_is_corrected_by_its_maxima():
    scores = np.random.default_rng(0).random((50, 7))
    expected = (scores.max(1)[:, None] >= scores[0]).mean(0)
    np.testing.assert_allclose(corrected([scores[0]], [scores.max(1)])[0], expected)


def test_families_are_corrected_together_and_exactly():
    """Whichever draw is taken as the observed one, at most a share α of them give a discovery."""
    rng = np.random.default_rng(0)
    maxima = [rng.exponential(scale, 100) for scale in (1, 3, 20)] + [rng.integers(0, 3, 100)]
    least = np.min(corrected(maxima, maxima), axis=0)
    assert [(least <= level).mean() for level in (0.01, 0.05, 0.1)] == [0.01, 0.05, 0.1]
    assert all(least[family.argmax()] <= 0.03 for family in maxima[:3])


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("weights", [None, "skewed"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_groups_that_do_not_differ_give_few_discoveries(paired, weights):
    """Each graph has its own edges, so most values are undefined; without weights many tie."""
    rng = np.random.default_rng(0)
    pool = decurve.curvature(
        [samples.with_random_degrees(rng, 7, False, weights) for _ in range(18)]
    )
    found = []
    for seed in range(25):
        order = rng.permutation(18)
        groups, subjects = (order < 9, order % 9) if paired else (order < 6, None)
        found.append(compare(pool, groups, paired=subjects, permutations=99, seed=seed))
    shares = samples.share_of_small(found, 0.2)
    assert 0.02 < shares["edges"] <= 0.26
    assert shares["nodes"] <= 0.3
    assert shares["graph"] <= 0.4
    assert sum(map(samples.discovers, found)) <= stats.binom.ppf(0.99, 25, 0.05)


def test_planted_regions_of_a_connectome_are_found(shared):
    folder, rng = shared / "data/connectome", np.random.default_rng(0)
    matrix, planted = np.loadtxt(folder / "strucMatrix_ctx.csv", delimiter=","), [6, 26, 61]
    stack = [samples.subjects_like(matrix, rng, 15, regions) for regions in ([], planted)]
    graphs = cohort(np.concatenate(stack), folder / "funcLabels_ctx.csv")
    nodes = compare(decurve.curvature(graphs), [0] * 15 + [1] * 15, permutations=999).nodes
    assert set(nodes.t.abs().nlargest(3).index) == set(planted)
    assert (nodes.p_corrected[planted] <= 0.05).all()
    assert nodes.node[6] == "L_inferiorparietal"


def test_a_stack_and_its_graphs_give_the_same_tables(stack, many):
    ours, theirs = compare(decurve.curvature(stack), GROUPS), compare(many, GROUPS)
    assert len(ours.edges) == 15
    for name in samples.TABLES:
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name), atol=1e-6)


def test_nodes_are_matched_by_name_and_groups_by_key(stack, many):
    rng, names = np.random.default_rng(0), list("uvwxyz")
    frames = {}
    for place, matrix in enumerate(stack):
        order = list(rng.permutation(names)) if place else names
        frames[f"s{place}"] = pd.DataFrame(matrix, names, names).loc[order, order]
    groups = pd.Series(GROUPS, list(frames))[::-1]
    found = compare(decurve.curvature(frames), groups, between=("a", "b"))
    expected = compare(many, GROUPS)
    np.testing.assert_allclose(found.edges.t, expected.edges.t, atol=1e-5)
    np.testing.assert_allclose(found.nodes.p_corrected, expected.nodes.p_corrected)
    assert compare(decurve.curvature(frames), groups).groups == ("b", "a")


def test_the_two_directions_of_an_arc_are_tested_apart():
    weights = np.random.default_rng(0).uniform(1, 2, (10, 4, 4))
    result = decurve.curvature(weights)
    edges = compare(result, GROUPS).edges
    assert len(edges) == 12
    means = result.to_matrix()[5:].mean(0)
    np.testing.assert_allclose(edges.mean_b, means[edges.source, edges.target])


def test_an_edge_is_tested_on_the_graphs_that_have_it(stack):
    result = decurve.curvature(select_edges(stack, density=0.5))
    edges = compare(result, GROUPS).edges
    values = result.to_matrix()[:, edges.source, edges.target]
    enough = (edges.n_a >= 2) & (edges.n_b >= 2)
    assert (edges.n_a == np.isfinite(values[:5]).sum(0)).all()
    assert (edges.p.notna() == enough).all()
    assert 0 < enough.sum() < len(edges)
    first, second = values[:5, enough], values[5:, enough]
    welch = stats.ttest_ind(second, first, equal_var=False, nan_policy="omit")
    np.testing.assert_allclose(edges.t[enough], welch.statistic, rtol=1e-5)


@pytest.mark.parametrize(("count", "paired"), [(6, False), (7, False), (10, True), (12, True)])
def test_groups_that_are_too_small_for_any_discovery_are_mentioned(count, paired, capsys):
    second = np.arange(count) >= count // 2
    stack = samples.subjects_like(np.ones((5, 5)), np.random.default_rng(0), count, noise=0.01)
    stack[second, 0, 1] = stack[second, 1, 0] = 9
    subjects = np.arange(count) % (count // 2) if paired else None
    least = compare(decurve.curvature(stack), second, paired=subjects).edges.p.min()
    assert (f"can be under {least:.2g}," in capsys.readouterr().err) == (least > 0.05)


def test_equal_graphs_do_not_differ():
    graphs = [nx.karate_club_graph() for _ in range(10)]
    for scale, graph in enumerate(graphs, 1):  # which changes nothing but the rounding
        for *_, data in graph.edges(data=True):
            data["weight"] *= 1.1**scale
    found = compare(decurve.curvature(graphs), GROUPS)
    assert (found.edges[["effect_size", "p", "p_corrected"]] == [0, 1, 1]).all(axis=None)


def test_each_graph_is_summed_up():
    chain = nx.DiGraph([(0, 1), (1, 2), (2, 0), (2, 3)])
    graphs = {"chain": chain, "none": nx.empty_graph(2), "bells": nx.barbell_graph(5, 0)}
    table = by_graph(decurve.curvature(graphs))
    assert table.pairs.to_dict() == {"chain": 4, "none": 0, "bells": 21}
    assert table.undefined_share["chain"] == 0.25
    assert table.negative_share["bells"] == 1 / 21
    assert table["median"].isna().tolist() == [False, True, False]
    assert by_graph(decurve.curvature(np.ones((2, 3, 3, 3)))).index.names == ["axis_0", "axis_1"]


@pytest.mark.parametrize(
    ("groups", "options", "message"),
    [
        (dict(enumerate(GROUPS[:-1])), {}, "No group is given for 9"),
        ([*GROUPS[:-1], None], {}, "No group is given for 9"),
        (GROUPS[1:], {}, "10 graphs, but the group is given for 9"),
        (["a"] * 10, {}, "All graphs are in the group 'a'"),
        (["a"] * 9 + ["b"], {}, "'b' has one graph"),
        (GROUPS, {"between": ("a", "a")}, "two or more different groups"),
        (GROUPS, {"between": ("a", "c")}, "Unknown group 'c'"),
        (GROUPS, {"paired": True}, "subject of each graph"),
        (GROUPS, {"paired": list("vwxyzvwxyq")}, "'b' has no graph of 'z'"),
        (GROUPS, {"paired": list("vvxyzvwxyz")}, "'v' has several graphs"),
    ],
)
def test_unsound_groups_are_named(many, groups, options, message):
    with pytest.raises(DecurveError, match=message):
        compare(many, groups, **options)


def test_unequal_node_sets_are_named():
    graphs = {name: nx.complete_graph("xyz" if name != "c" else "xyq") for name in "abcd"}
    with pytest.raises(DecurveError, match="'c' with 3 lacks 'z' and has 'q'"):
        compare(decurve.curvature(graphs), [0, 0, 1, 1])
