import io
import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import decurve


@pytest.fixture(autouse=True)
def barbell(tmp_path, monkeypatch):
    """Two K₅ and a bridge, whose curvature is −1.2."""
    monkeypatch.chdir(tmp_path)
    edges = [*combinations(["=A1", *"bcde"], 2), *combinations("fghij", 2), ("=A1", "f")]
    Path("a.csv").write_text("from,to\n" + "".join(f"{x},{y}\n" for x, y in edges))


def test_summary_and_every_output(cli):
    outputs = ["k.csv", "k.graphml", "k.gexf", "k.npy"]
    code, out, _ = cli("curvature", "a.csv", *(f"-o{name}" for name in outputs), "--plot", "k.png")
    assert code == 0
    assert "10 nodes, 21 edges" in out
    assert "undirected, because" in out
    assert "4.8% negative" in out
    assert out.split("Most negative edges:\n")[1].splitlines()[1].split() == ["=A1", "f", "-1.2"]
    assert pd.read_csv("k.csv").iloc[-1].tolist() == ["'=A1", "f", pytest.approx(-1.2)]
    for network in nx.read_graphml("k.graphml"), nx.read_gexf("k.gexf"):
        assert network["=A1"]["f"]["curvature"] == pytest.approx(-1.2)
        around = [value for *_, value in network.edges("f", data="curvature")]
        assert network.nodes["f"]["curvature"] == pytest.approx(np.mean(around))
    assert np.load("k.npy")[5, 0] == pytest.approx(-1.2)
    assert Path("k.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("lengths", ["reciprocal", "weights"])
def test_a_weighted_network_lists_its_bottlenecks_first(cli, lengths):
    network = nx.barbell_graph(6, 0)
    nx.set_edge_attributes(network, 49, "weight")
    network[0][1]["weight"] = 4900 if lengths == "reciprocal" else 0.49
    nx.to_pandas_edgelist(network).to_csv("w.csv", index=False)
    command = "curvature", "w.csv", "--undirected", "--lengths", lengths
    code, out, err = cli(*command, "-ok.csv", "-ok.graphml", "--nodes", "n.csv")
    assert code == 0, err
    bottleneck, curc = (
        decurve.curvature(network, k, lengths=lengths) for k in ("bottleneck", "curc")
    )
    listed, rest = out.split("Bottlenecks, ")[1].split("\n\n", 1)
    assert [line.split() for line in listed.splitlines()[1:]] == [
        ["source", "target", "bottleneck", "weight", "curc"],
        ["5", "6", "-1.33333", "49", f"{curc[5, 6]:.6g}"],
    ]
    assert "strong ties between nodes whose neighbourhoods lie apart" in rest
    edges = pd.read_csv("k.csv")
    assert edges.weight.tolist() == [weight for *_, weight in network.edges(data="weight")]
    np.testing.assert_allclose(
        edges[["bottleneck", "curvature"]].T, [bottleneck.values, curc.values]
    )
    assert nx.read_graphml("k.graphml")["5"]["6"]["bottleneck"] == pytest.approx(-4 / 3)
    np.testing.assert_allclose(pd.read_csv("n.csv").bottleneck, bottleneck.node_curvature())

    assert "Bottlenecks" not in cli(*command, "--kind", "curc", "-ok.csv").out
    assert list(pd.read_csv("k.csv")) == ["source", "target", "curvature"]


@pytest.mark.parametrize(
    ("command", "heading"),
    [
        ("curvature", "Bottlenecks, "),
        ("curvature --kind bottleneck", "Most negative"),
        ("surprise --nulls 20", "Edges: "),
    ],
)
def test_a_directed_bottleneck_is_listed_once(cli, command, heading):
    network = nx.DiGraph(nx.barbell_graph(6, 0))
    nx.set_edge_attributes(network, {(x, y): 1 + x for x, y in network.edges}, "weight")
    nx.to_pandas_edgelist(network).to_csv("w.csv", index=False)
    out = cli(*command.split(), "w.csv", "--directed", "-ok.csv").out
    rows = [line.split() for line in out.split(heading)[1].split("\n\n")[0].splitlines()[2:]]
    assert [{*row[:2]} for row in rows].count({"5", "6"}) == 1
    arcs = pd.read_csv("k.csv").set_index(["source", "target"]).loc[[(5, 6), (6, 5)]]
    values = arcs[next(name for name in ("z", "bottleneck", "curvature") if name in arcs)]
    assert values[*map(int, rows[0][:2])] == values.min()


def test_only_edges_below_zero_are_called_strong_ties(cli):
    network = nx.barbell_graph(5, 0)
    nx.set_edge_attributes(network, 1, "weight")
    network[4][5]["weight"] = 2
    assert (decurve.curvature(network).values < 0).sum() == 1
    nx.write_weighted_edgelist(network, "w.txt")
    assert "edges (strong ties between" in cli("curvature", "w.txt", "--top", 1).out
    assert "edges (those below 0 are strong ties" in cli("curvature", "w.txt", "--top", 2).out
    # The bound is below 0 even within the cliques.
    out = cli("curvature", "w.txt", "--kind", "lower_bound", "-o", "a.html").out
    assert (
        "strong tie" not in out + Path("a.html").read_text(encoding="utf-8").split("</header>")[0]
    )


def test_one_undefined_edge_is_named_in_the_singular(cli):
    Path("b.csv").write_text("from,to\na,b\nb,c\nc,a\nc,d\n")
    assert "Undefined: 1 edge joins two" in cli("curvature", "b.csv", "--directed").out


def test_flights_through_a_pipe_without_heavy_imports(shared):
    command = [sys.executable, "-X", "importtime", "-m", "decurve", "curvature", "-", "-o", "-"]
    text = (shared / "data/networks/flights-airport.csv").read_text()
    run = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    table = pd.read_csv(io.StringIO(run.stdout))
    assert list(table.columns) == ["source", "target", "curvature", "weight", "bottleneck"]
    assert (len(table), table["curvature"].count()) == (5_366, 5_361)
    assert table["curvature"].mean() == pytest.approx(0.3624529121, abs=1e-9)
    assert "weight from 'count'" in run.stderr
    assert "Undefined: 5 edges" in run.stderr
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "pandas" in imported
    assert not imported & {"networkx", "matplotlib", "plotly", "torch", "scipy.stats", "openpyxl"}


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("--kind lly --threads 1", {"kind": "lly"}),
        ("--pairs all --idleness 0.25", {"pairs": "all", "idleness": 0.25}),
        ("--lengths hops --symmetrize", {"lengths": "hops", "symmetrize": True}),
        ("--epsilon 0.7", {"epsilon": 0.7}),
        ("--unweighted", {"weight": None}),
        ("--pairs pairs.txt", {"pairs": [(3, 0), (1, 2)]}),
    ],
)
@pytest.mark.parametrize("shape", [(4, 4), (2, 3, 4, 4)])
def test_options_reach_the_engine(cli, arguments, options, shape):
    weights = np.random.default_rng(0).random(shape)
    np.save("w.npy", weights)
    Path("pairs.txt").write_text("3 0\n1 2\n")
    code, out, err = cli("curvature", "w.npy", "-o", "-", *arguments.split())
    assert code == 0, err
    expected = decurve.curvature(weights, **options).to_frame()
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out))[expected.columns], expected)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Paris,Lyon\nRome,Nice\nRome,Oslo\n", ["Paris", "Lyon"]),
        ("gate1,gate2\nRome,Nice\nRome,Oslo\n", ["gate1", "gate2"]),
        ("to,from\nLyon,Paris\nNice,Rome\nOslo,Rome\n", ["Paris", "Lyon"]),
        ("to,from,note\nLyon,Paris,1\nNice,Rome,2\nOslo,Rome,3\n", ["Paris", "Lyon"]),
    ],
)
def test_the_first_row_of_a_list_of_pairs_is_told_by_the_nodes(cli, text, first):
    ring = nx.cycle_graph(["Paris", "Lyon", "Rome", "Nice", "Oslo", "gate1", "gate2"])
    nx.to_pandas_edgelist(ring).to_csv("ring.csv", index=False)
    Path("pairs.csv").write_text(text)
    code, out, err = cli("curvature", "ring.csv", "--pairs", "pairs.csv", "-o", "-")
    assert code == 0, err
    pairs = pd.read_csv(io.StringIO(out))[["source", "target"]].to_numpy().tolist()
    assert pairs == [first, ["Rome", "Nice"], ["Rome", "Oslo"]]


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_input_is_never_replaced(cli, link):
    before = Path("a.csv").read_text()
    if link:
        link("a.csv", "b.csv")
    code, _, err = cli("curvature", "a.csv", "-o", "b.csv" if link else Path("a.csv").resolve())
    assert (code, Path("a.csv").read_text()) == (1, before)
    assert "is the input" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.csv --directed", "--symmetrize"),
        ("a.csv --kind curk", "Did you mean 'curc'"),
        ("a.csv --weight w --unweighted", "not both"),
        ("a.csv -o k.doc", "must end in"),
        ("a.csv --plot k.csv", "must end in"),
        ("a.csv --pairs every", "edges, all or a file"),
        ("a.csv --pairs huge.net", "Unknown node"),
        ("huge.net --pairs all", "the limit is"),
        ("stack.npy -o k.gexf", "hold one graph"),
        ("none.csv", "No such file"),
    ],
)
def test_errors_are_one_message_and_write_nothing(cli, arguments, message):
    np.save("stack.npy", np.ones((2, 3, 3)))
    Path("huge.net").write_text("*Vertices 200000\n*Edges\n1 2\n")
    code, _, err = cli("curvature", *arguments.split(), "-o", "out.csv")
    assert (code, len(err.splitlines())) == (1, 1)
    assert message in err
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("unit", [1e-20, 0.3, 1e20])
def test_the_share_of_negative_resistance_curvature_has_no_unit(cli, tmp_path, unit):
    # In a tree p = 1 − degree/2: the edges at the hub are negative, and the next three flat.
    legs = nx.Graph(
        [
            edge
            for leg in "abc"
            for edge in nx.utils.pairwise(["hub", *(leg * n for n in (1, 2, 3))])
        ]
    )
    path = tmp_path / "spider.csv"
    nx.to_pandas_edgelist(legs).assign(weight=unit).to_csv(path, index=False)
    assert "33.3% negative" in cli("curvature", path, "--kind", "resistance", "--undirected").out
