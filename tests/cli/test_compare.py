from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import decurve
from decurve import studies
from tests.studies import samples

RNG = np.random.default_rng(0)
STACK = samples.subjects_like(5 * (1 - np.eye(8)), RNG, 18, [0], 0.3)
REGIONS = pd.DataFrame({"name": [f"R{n}" for n in range(8)], "network": list("xyxyxyzz")})
PEOPLE = pd.DataFrame(
    {
        "subject": [f"sub-{n:02}" for n in range(18)],
        "group": ["young", "old"] * 9,
        "strain": list("ABC") * 6,
        "site": np.arange(18) // 6 + 1,
        "motion": RNG.lognormal(size=18).round(3),
        "memory": RNG.normal(size=18).round(3),
        "scanner": "Prisma",
    }
).set_index("subject")
STUDY = "compare all --groups people.csv --labels regions.csv --permutations 99"


@pytest.fixture(autouse=True)
def _a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("all").mkdir()
    for name, matrix in zip(PEOPLE.index, STACK, strict=True):
        np.save(f"all/{name}.npy", matrix)
    PEOPLE[::-1].to_csv("people.csv")
    REGIONS.to_csv("regions.csv", index=False)


def run(cli, arguments):
    outcome = cli(*arguments.split())
    assert outcome.code == 0, outcome.err
    return " ".join(outcome.out.split())


def graphs():
    return studies.cohort(dict(zip(PEOPLE.index, STACK, strict=True)), REGIONS.name)


def assert_written(path, expected, columns=("effect_size", "p", "p_corrected")):
    np.testing.assert_allclose(pd.read_csv(path)[list(columns)], expected[list(columns)], atol=1e-6)


def test_one_command_gives_every_table_the_figure_and_the_methods(cli):
    design = "--covariate motion --covariate site=categories --system-column network"
    thinning = "--density 0.3:0.5:0.1 --connected --unweighted --kind lly"
    files = "--nodes n.csv --systems s.csv --baselines b.csv --curves c.csv --methods m.txt"
    printed = run(cli, f"{STUDY} {design} {thinning} {files} --plot p.svg")
    expected = studies.compare(
        studies.select_edges(graphs(), density=[0.3, 0.4, 0.5], connected=True),
        PEOPLE.group[::-1],
        covariates=PEOPLE[["motion", "site"]].astype({"site": "category"}),
        systems=REGIONS.network.tolist(),
        kind="lly",
        weight=None,
        permutations=99,
    )
    for path, table in [("n", expected.nodes), ("s", expected.systems), ("b", expected.baselines)]:
        assert_written(f"{path}.csv", table)
    assert_written("c.csv", expected.curves, ["density", "mean_old"])
    assert pd.read_csv("n.csv").system.tolist() == REGIONS.network.tolist()
    methods = Path("m.txt").read_text("utf-8").strip()
    assert methods == f"Each graph had 8 nodes. {expected.methods}"
    assert "motion (linear) and site (3 categories)" in methods
    assert methods in printed
    assert " ".join(expected.summary.split()) in printed


def test_a_score_takes_the_place_of_groups(cli):
    printed = run(cli, f"{STUDY} --score memory --covariate group -o e.csv --plot p.png")
    model = {"score": PEOPLE.memory, "covariates": PEOPLE[["group"]]}
    expected = studies.compare(decurve.curvature(graphs()), **model, permutations=99)
    assert_written("e.csv", expected.edges, ["slope", "p_corrected"])
    assert "against 'memory' (18 graphs), given 'group'" in printed
    assert "the reciprocal of its weight" in printed


def test_many_groups_are_written_with_their_pairs(cli):
    printed = run(cli, f"{STUDY} --group-column strain --nodes n.csv --plot p.png")
    expected = studies.compare(decurve.curvature(graphs()), PEOPLE.strain[::-1], permutations=99)
    written = dict(list(pd.read_csv("n.csv").groupby("contrast", sort=False)))
    assert list(written) == ["all groups", "B less C", "A less C", "A less B"]
    np.testing.assert_allclose(written["all groups"].F, expected.nodes.F)
    np.testing.assert_allclose(written["A less B"].t, expected.pairwise["B", "A"].nodes.t)
    assert "'A' less 'B':" in printed


def test_a_table_is_tested_with_its_groups_inside_it_or_apart(cli):
    own = pd.DataFrame(RNG.normal(size=(18, 3)), PEOPLE.index, ["volume", "thickness", "area"])
    own.iloc[3, 1] = np.nan
    own.to_csv("own.csv")
    own.join(PEOPLE[["group", "motion"]]).to_csv("both.csv")
    expected = studies.compare(own, PEOPLE.group, covariates=PEOPLE[["motion"]]).measures
    options = "--between young old -o t.csv --plot p.png"
    for source in "own.csv --groups people.csv", "both.csv":
        run(
            cli,
            f"compare {source} --table --covariate motion {options}",
        )
        assert pd.read_csv("t.csv").measure.tolist() == list(own)
        assert_written("t.csv", expected)


@pytest.mark.parametrize("command", ["curvature all", STUDY, "surprise all/sub-00.npy --nulls 19"])
def test_thinning_that_isolates_nodes_is_a_question(cli, command):
    asked = cli(*f"{command} --density 0.5".split())
    assert asked.code == 1
    assert "--connected" in asked.err
    assert "without edges" in run(cli, f"{command} --density 0.5 --no-connected")
    assert "without edges" not in run(cli, f"{command} --density 0.5 --connected")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{STUDY} --covariate scanner", "'scanner' is 'Prisma' for every graph"),
        (f"{STUDY} --covariate site", "--covariate site=categories"),
        (f"{STUDY} --covariate strain=number", "no numbers"),
        (f"{STUDY} --score memory --paired", "takes the place of groups"),
        (f"{STUDY} --density 0.3:0.5:0.15", "whole number of steps"),
        (f"{STUDY} --density 0.3-0.5", "such as 0.05:0.3:0.01"),
        (f"{STUDY} --density 0.3:0.5 -o e.csv", "no table of them"),
        (f"{STUDY} --density 0.1 --connected", "The least density that does is 0.25"),
        (f"{STUDY} --curves c.csv", "needs a range"),
        (f"{STUDY} --methods people.csv", "is the input"),
        (f"{STUDY} --baselines all/b.csv", "among the graphs"),
        ("compare all --covariate sex", "need --groups"),
        ("compare people.csv --table --kind lly", "no options for graphs"),
        ("curvature all --density 0.3:0.5", "Only decurve compare"),
    ],
)
def test_mistakes_are_named_and_write_nothing(cli, arguments, message):
    before = set(Path().rglob("*"))
    outcome = cli(*arguments.split())
    assert outcome.code == 1
    assert message in outcome.err
    assert set(Path().rglob("*")) == before
