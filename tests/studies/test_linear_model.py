"""The designs of `compare` on plain tables, beside statsmodels, nilearn and SciPy."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from decurve import DecurveError
from decurve.studies import compare
from decurve.studies.significance.design import Design
from decurve.studies.significance.linear_model import Family

ROWS = 36


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "two": ["a"] * 12 + ["b"] * 24,
            "three": ["a"] * 9 + ["b"] * 12 + ["c"] * 15,
            "visit": list("abc") * 12,
            "subject": np.arange(ROWS) // 3,
            "site": rng.choice(list("xyz"), ROWS),
            "motion": rng.lognormal(size=ROWS),
            "age": rng.uniform(20, 80, ROWS),
        }
    )


@pytest.fixture(scope="module")
def table(people):
    """Columns of very different sizes, of which the last two have gaps."""
    rng = np.random.default_rng(1)
    values = rng.normal(size=(ROWS, 4)) * np.linspace(3, 1, ROWS)[:, None]
    values = (values + people.motion.to_numpy()[:, None]) * [1, 1e-12, 1e9, 1]
    values[[0, 13, 20], 2] = values[[5, 30], 3] = np.nan
    return pd.DataFrame(values, columns=list("wxyz"))


def fitted(formula, people, values):
    ols = pytest.importorskip("statsmodels.formula.api").ols
    return ols(f"y ~ {formula}", people.assign(y=values).dropna()).fit(cov_type="HC2")


def test_groups_with_covariates_are_statsmodels(people, table):
    found = compare(table, people.two, covariates=people[["site", "motion"]]).measures
    for row in found.itertuples():
        fit = fitted("two + site + motion", people, table[row.measure])
        hedges = fit.params["two[T.b]"] / fit.scale**0.5 * (1 - 3 / (4 * fit.df_resid - 1))
        expected = fit.params["two[T.b]"], fit.tvalues["two[T.b]"], hedges
        np.testing.assert_allclose((row.difference, row.t, row.effect_size), expected, rtol=1e-8)


def test_a_score_is_statsmodels(people, table):
    found = compare(table, score=people.age, covariates=people[["two", "motion"]]).measures
    for row in found.itertuples():
        fit = fitted("age + two + motion", people, table[row.measure])
        left = fitted("two + motion", people, table[row.measure]).resid
        ages = fitted("two + motion", people, people.age.where(table[row.measure].notna())).resid
        expected = fit.params["age"], fit.tvalues["age"], np.corrcoef(left, ages)[0, 1]
        np.testing.assert_allclose((row.slope, row.t, row.effect_size), expected, rtol=1e-8)


def test_three_groups_and_their_pairs_are_statsmodels(people, table):
    found = compare(table, people.three, covariates=people[["motion"]], permutations=99)
    assert list(found.pairwise) == [("a", "b"), ("a", "c"), ("b", "c")]
    for place, name in enumerate(table):
        values = table[name] / table[name].std()
        fit, reduced = (fitted(formula, people, values) for formula in ("three + motion", "motion"))
        expected = fit.f_test("three[T.b] = 0, three[T.c] = 0").fvalue, 1 - fit.ssr / reduced.ssr
        np.testing.assert_allclose(
            found.measures.loc[place, ["F", "effect_size"]].tolist(), expected
        )
        pair = fitted("three + motion", people[9:], values[9:])
        assert found.pairwise["b", "c"].measures.t[place] == pytest.approx(
            pair.tvalues["three[T.c]"]
        )


def test_pairs_with_a_covariate_are_a_regression_of_their_differences(people, table):
    model = {"paired": people.subject, "covariates": people[["motion"]]}
    found = compare(table, people.visit, between=("a", "c"), **model).measures
    both = pd.concat([people[["motion"]], table], axis=1)
    changes = both[2::3].reset_index(drop=True) - both[::3].reset_index(drop=True)
    for row in found.itertuples():
        fit = fitted("motion", changes[["motion"]], changes[row.measure])
        assert row.difference == pytest.approx(fit.params["Intercept"])
    visits = compare(table, people.visit, **model, permutations=99).measures
    fit = fitted("visit + motion + C(subject)", people, table.w)
    assert visits.F[0] == pytest.approx(fit.f_test("visit[T.b] = 0, visit[T.c] = 0").fvalue)
    assert visits.n_a.tolist() == [12, 12, 9, 10]


def test_a_covariate_that_the_pairing_covers_is_left_out_with_a_message(people, table, capsys):
    model = {"between": ("a", "b"), "paired": people.subject}
    found = compare(table, people.visit, **model, covariates=people[["two"]])
    assert "No subject changes in 'two'" in capsys.readouterr().err
    pd.testing.assert_frame_equal(found.measures, compare(table, people.visit, **model).measures)


def test_equal_groups_are_nilearns():
    """Where each sex is half of each group, the plain t is nearly the robust one."""
    permuted_ols = pytest.importorskip("nilearn.mass_univariate").permuted_ols
    group, sex = np.arange(60) // 30, np.arange(60) % 2
    values = np.random.default_rng(0).normal(size=(60, 30))
    values += np.outer(group, np.linspace(0, 1, 30)) + sex[:, None]
    for covariates, confounds in [(None, None), ({"sex": sex}, 1.0 * sex[:, None])]:
        ours = compare(pd.DataFrame(values), group, covariates=covariates).measures
        theirs = permuted_ols(
            1.0 * group[:, None], values, confounds, n_perm=3000, random_state=0, verbose=0
        )
        np.testing.assert_allclose(ours.t, theirs["t"][0], rtol=1e-8)
        np.testing.assert_allclose(ours.p_corrected, 10 ** -theirs["logp_max_t"][0], atol=0.03)


def test_p_is_that_of_all_permutations_of_the_reduced_models_residuals():
    rng = np.random.default_rng(0)
    score, covariate, values = rng.normal(size=(3, 6))
    reduced = np.column_stack([np.ones(6), covariate])
    left = values - reduced @ np.linalg.lstsq(reduced, values)[0]
    model = np.column_stack([score, reduced])
    inverse, dealt = np.linalg.pinv(model), np.array(list(permutations(left))).T
    errors, leverage = dealt - model @ inverse @ dealt, np.diag(model @ inverse)
    t = abs(inverse[0] @ dealt) / np.sqrt(inverse[0] ** 2 / (1 - leverage) @ errors**2)
    found = compare(pd.DataFrame(values), score=score, covariates={"c": covariate}).measures
    assert found.p[0] == pytest.approx(np.mean(t >= t[0] - 1e-9), abs=0.015)


def test_intervals_cover_the_truth_whatever_the_variances(people):
    noise = np.random.default_rng(0).normal(size=(ROWS, 20_000)) * np.linspace(3, 1, ROWS)[:, None]
    for model in {"groups": people.two}, {"score": people.motion}:
        design = Design.of(people.index, **model, covariates=people[["site", "age"]])
        ends = Family(design, noise).table().filter(regex="_low|_high").to_numpy()
        assert 0.94 < np.mean((ends[:, 0] < 0) & (ends[:, 1] > 0)) < 0.975


def test_the_units_of_a_column_change_nothing(people, table):
    for covariates in None, people[["motion"]]:
        ours, theirs = (
            compare(each, people.two, covariates=covariates, permutations=999).measures
            for each in (table, table / table.std())
        )
        pd.testing.assert_frame_equal(*(t[["t", "p", "p_corrected"]] for t in (ours, theirs)))


def test_constant_and_explained_columns_do_not_differ(people):
    table = pd.DataFrame({"constant": 0.1, "explained": 3 * people.motion + 1, "empty": np.nan})
    found = compare(table, people.two, covariates=people[["motion"]], permutations=99).measures
    np.testing.assert_array_equal(found[["t", "p_corrected"]], [[0, 1], [0, 1], [np.nan] * 2])


def test_threads_change_nothing(people):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 70)))
    found = [compare(table, score=people.age, permutations=999, threads=k) for k in (1, 3)]
    pd.testing.assert_frame_equal(found[0].measures, found[1].measures)


def test_unequal_variances_give_few_discoveries_and_hide_no_effect():
    """Permutations alone give a discovery in about a quarter of these seeds."""
    group, hits = np.arange(80) >= 20, []
    for seed in range(60):
        values = np.random.default_rng(seed).gamma(4, size=(80, 200)) - 4
        values[:20] *= 2
        values[:20, 0] += 9
        found = compare(pd.DataFrame(values), group, permutations=39, seed=seed)
        hits.append(found.measures.p_corrected <= 0.05)
    assert np.any(np.array(hits)[:, 1:], axis=1).sum() <= stats.binom.ppf(0.99, 60, 0.05)
    assert np.mean(hits, axis=0)[0] > 0.9
    assert "bootstrap" in found.methods


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            lambda p: {"groups": p.two, "covariates": {"c": [1] * ROWS}},
            "'c' is 1.0 for every graph",
        ),
        (
            lambda p: {
                "groups": p.two,
                "covariates": p[["age", "subject"]].astype({"subject": str}),
            },
            "covariate 'subject' would be enough to tell the groups 'a', 'b' apart",
        ),
        (
            lambda p: {"groups": p.two, "covariates": {"c": p.age, "d": p.age + (p.two == "a")}},
            "covariates 'c', 'd' would be enough",
        ),
        (lambda p: {"score": p.age, "covariates": p.age * 12}, "enough to tell the score"),
        (
            lambda p: {"groups": p.two, "covariates": p[["age"]][1:]},
            "covariate 'age' is given for 0",
        ),
        (lambda p: {"groups": p.two, "covariates": {"c": [*p.age[1:], "?"]}}, "but '\\?' for 35"),
        (lambda p: {"groups": p.two, "covariates": ["age"]}, "as a DataFrame"),
        (lambda p: {"groups": p.two, "score": p.age}, "either groups or a score"),
        (lambda p: {}, "either groups or a score"),
        (lambda p: {"score": p.site}, "must be a number"),
        (lambda p: {"score": [2] * ROWS}, "is 2 for every graph"),
        (lambda p: {"groups": p.two, "covariate": p.age}, "no option 'covariate'"),
    ],
)
def test_unsound_designs_are_named(people, table, model, message):
    with pytest.raises(DecurveError, match=message):
        compare(table, **model(people))


def test_text_is_not_tested(people):
    with pytest.raises(DecurveError, match="Leave out the columns 'site'"):
        compare(people[["age", "site"]], people.two)
