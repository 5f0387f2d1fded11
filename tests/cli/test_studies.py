from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import decurve
from decurve import studies
from tests.studies import samples

REGIONS = ["V1", "V2", "M1", "S1", "=A1"]
GROUPS = ["before"] * 4 + ["after"] * 4
STACK = samples.subjects_like(3 * (1 - np.eye(5)), np.random.default_rng(0), 8)


@pytest.fixture(autouse=True)
def _a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("all").mkdir()
    for number, matrix in enumerate(STACK):
        np.savetxt(f"all/scan-{number}_rest.csv", matrix, delimiter=",")
    Path("regions.txt").write_text("\n".join(REGIONS))
    rows = [f"scan-{n},{group},p{n % 4},{20 + n % 4}" for n, group in enumerate(GROUPS)]
    Path("groups.csv").write_text("\n".join(["scan,group,person,age", *rows]))


def table(path):
    return pd.read_csv(path).replace("'=A1", "=A1")


def measured():
    return decurve.curvature(studies.cohort(STACK, REGIONS))


def test_a_folder_gives_tables_by_edge_node_and_graph(cli):
    outputs = "-o e.csv -o e.npy --nodes n.csv --graphs g.csv --plot p.png"
    outcome = cli("curvature", "all", "--labels", "regions.txt", *outputs.split())
    assert "Read all: 8 graphs of 5 nodes, 10 edges" in outcome.out
    many = measured()
    assert table("e.csv").graph.unique().tolist() == [f"scan-{n}_rest" for n in range(8)]
    np.testing.assert_allclose(table("e.csv").curvature, many.values)
    np.testing.assert_allclose(np.load("e.npy"), many.to_matrix())
    nodes = table("n.csv").pivot(index="graph", columns="node", values="curvature")
    np.testing.assert_allclose(nodes[REGIONS], many.node_curvature())
    np.testing.assert_allclose(table("g.csv")["mean"], studies.by_graph(many)["mean"])
    assert Path("p.png").stat().st_size > 10_000


@pytest.mark.parametrize("paired", [False, True])
def test_every_form_of_a_cohort_gives_the_same_comparison(cli, paired):
    np.save("last.npy", np.moveaxis(STACK, 0, 2))
    savemat("stack.mat", {"conn": np.moveaxis(STACK, 0, 2)})
    for number, (group, matrix) in enumerate(zip(GROUPS, STACK, strict=True)):
        Path(group).mkdir(exist_ok=True)
        frame = pd.DataFrame(matrix, REGIONS, REGIONS).iloc[::-1, ::-1]
        frame.to_csv(f"{group}/p{number % 4}.csv")
    subjects = np.arange(8) % 4 if paired else None
    expected = studies.compare(measured(), GROUPS, paired=subjects).nodes
    options = ["--labels", "regions.txt", "--nodes", "n.csv", *["--paired"] * paired]
    for source in ["all", "last.npy", "stack.mat"]:
        outcome = cli("compare", source, "--groups", "groups.csv", *options)
        assert "'after' (4 graphs) less 'before' (4 graphs)" in outcome.out, outcome.err
        pd.testing.assert_frame_equal(table("n.csv"), expected, check_dtype=False, atol=1e-6)
    assert cli("compare", "before", "after", *options).code == 0
    pd.testing.assert_frame_equal(table("n.csv"), expected, check_dtype=False, atol=1e-6)


def test_a_table_on_standard_output_stands_alone(cli):
    options = "--groups groups.csv --between after before -o - --plot p.svg"
    outcome = cli("compare", "all", *options.split())
    assert outcome.out.startswith("source,target,n_after,n_before,")
    assert len(outcome.out.splitlines()) == 11
    assert "Nodes: 0 of 5" in outcome.err


def test_one_network_gives_a_page(cli):
    assert (
        cli("curvature", "all/scan-0_rest.csv", "--labels", "regions.txt", "-o", "a.html").code == 0
    )
    assert "V1" in Path("a.html").read_text("utf-8")


def test_surprise_names_the_bridge(cli):
    nx.write_edgelist(nx.barbell_graph(6, 0), "bells.txt", data=False)
    outcome = cli("surprise", "bells.txt", "-o", "e.csv", "--graphs", "g.csv", "--plot", "p.pdf")
    edges = table("e.csv")
    assert edges.loc[edges.z.idxmin(), ["source", "target"]].tolist() == [5, 6]
    assert table("g.csv").statistic.tolist() == ["mean", "median"]
    assert "against 100 random graphs with the same degrees" in outcome.out
    found = edges.z[edges.p_corrected <= 0.05]
    assert f"({(found < 0).sum()} lower, {(found > 0).sum()} higher)" in outcome.out


def test_points_windows_and_series_reach_their_functions(cli):
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=40, name="date")
    frame = pd.DataFrame(rng.normal(size=(40, 4)), days, list("abcd"))
    edges = pd.DataFrame(rng.integers(5, size=(40, 2)), days, ["from", "to"]).reset_index()
    frame.to_csv("table.csv")
    edges.to_csv("edges.csv", index=False)
    for arguments, graphs in {
        "table.csv --neighbours 5 --join smaller": studies.nearest_neighbours(
            frame, 5, join="smaller"
        ),
        "table.csv --series --window 20 --step 10 --signs positive": studies.select_edges(
            studies.correlations(frame, 20, 10), signs="positive"
        ),
        "table.csv --series --window week --signs magnitude": studies.correlations(frame, "week"),
        "edges.csv --window month --plot p.png": studies.windows(edges, "month"),
    }.items():
        outcome = cli("curvature", *arguments.split(), "-o", "e.csv")
        assert outcome.code == 0, outcome.err
        np.testing.assert_allclose(table("e.csv").curvature, decurve.curvature(graphs).values)
    assert table("e.csv").graph.unique().tolist() == ["2024-01-01", "2024-02-01"]


def opposed_modules():
    rng = np.random.default_rng(0)
    series = rng.normal(size=(300, 1)) * np.repeat([1, -1], 4) + rng.normal(size=(300, 8))
    return np.corrcoef(series.T)


@pytest.mark.parametrize("command", ["curvature", "communities", "surprise"])
@pytest.mark.parametrize("diagonal", [1, 0])
def test_negative_correlations_are_a_question(cli, command, diagonal):
    np.savetxt("r.csv", np.where(np.eye(8), diagonal, opposed_modules()), delimiter=",")
    assert "Pass --signs positive" in cli(command, "r.csv").err


@pytest.mark.parametrize("diagonal", [0, np.nan, np.inf, 18.7])
def test_so_are_their_fisher_transforms(cli, diagonal):
    correlations = np.where(np.eye(8), 0, opposed_modules())
    correlations[[0, 1], [1, 0]] = 0.95
    np.savetxt("z.csv", np.where(np.eye(8), diagonal, np.arctanh(correlations)), delimiter=",")
    assert "Pass --signs positive" in cli("curvature", "z.csv").err


def test_the_answer_decides_the_communities(cli):
    np.save("r.npy", opposed_modules())
    np.save("stack.npy", [opposed_modules()] * 2)
    assert "Communities: 2;" in cli("communities", "r.npy", "--signs", "positive").out
    binary = cli("communities", "r.npy", "--signs", "positive", "--unweighted")
    assert "Communities: 2;" in binary.out
    assert "negative signs removed: 16" in cli("curvature", "r.npy", "--signs", "magnitude").out
    assert "Pass --signs positive" in cli("curvature", "stack.npy").err


@pytest.mark.parametrize("source", ["r.npy", "stack.npy", "r.npy stack.npy"])
def test_edges_are_chosen_by_their_weights_before_those_are_dropped(cli, source):
    np.save("r.npy", opposed_modules())
    np.save("stack.npy", [opposed_modules()] * 2)
    outcome = cli(
        "curvature", *source.split(), "--signs", "positive", "--unweighted", "-o", "e.csv"
    )
    assert outcome.code == 0, outcome.err
    np.testing.assert_allclose(table("e.csv").curvature, 2 / 3)  # two cliques of four


def test_other_negative_weights_are_no_question(cli):
    signed = opposed_modules()
    uneven, votes = np.triu(signed) + np.tril(signed, -1) / 2, np.sign(signed) - np.eye(8)
    for matrix in abs(signed), 3 * signed, uneven, votes:
        np.save("m.npy", matrix)
        assert cli("curvature", "m.npy").code == 0


def test_unequal_nodes_stop_a_comparison_and_are_a_note_otherwise(cli):
    for number, matrix in enumerate(STACK):
        frame = pd.DataFrame(matrix, REGIONS, REGIONS)
        frame.iloc[int(number == 3) :, int(number == 3) :].to_csv(f"all/scan-{number}_rest.csv")
    message = "'scan-3_rest' with 4 lacks 'V1'."
    assert message in cli("compare", "all", "--groups", "groups.csv").err
    assert message in cli("curvature", "all").out


def test_an_unlabelled_matrix_of_another_size_is_refused(cli):
    np.savetxt("all/scan-3_rest.csv", STACK[3, :4, :4], delimiter=",")
    for arguments in "compare all --groups groups.csv", "curvature all --labels regions.txt":
        assert "'scan-3_rest' has 4 rows in place of 5" in cli(*arguments.split()).err
    assert "cannot be aligned" in cli("curvature", "all").err
    assert cli("curvature", "all/scan-2_rest.csv", "all/scan-3_rest.csv").code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare all extra/s9.npy --groups groups.csv", "No group is given for 'extra/s9'"),
        ("compare all", "Give the groups with --groups"),
        ("compare extra/s9.npy --groups groups.csv", "needs many graphs"),
        ("compare all --groups groups.csv --nodes groups.csv", "is the input"),
        ("curvature all --nodes all/nodes.csv", "would lie among the graphs"),
        ("curvature all --nodes a.csv --graphs a.csv", "both named"),
        ("curvature all -o a.gexf", "hold one graph"),
        ("curvature all --window month", "--window needs one file"),
        ("curvature all --density 10", "between 0 and 1"),
        ("curvature all --density 0.5 --lengths weights", "takes the weights as strengths"),
        ("curvature flat.csv --series", "flat.csv: Fewer than two series vary"),
        ("surprise all", "for one graph"),
        ("surprise missing.csv --null weight", "Did you mean 'weights'"),
    ],
)
def test_mistakes_are_named_and_write_nothing(cli, arguments, message):
    Path("extra").mkdir()
    np.save("extra/s9.npy", STACK[0])
    Path("flat.csv").write_text("a,b\n1,5\n2,5\n4,5\n")
    before = set(Path().rglob("*"))
    outcome = cli(*arguments.split())
    assert outcome.code == 1
    assert message in outcome.err
    assert set(Path().rglob("*")) == before
