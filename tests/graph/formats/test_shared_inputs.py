"""The ordinary files in the shared folder give the results that its README states."""

import networkx as nx
import pytest

from decurve import DecurveError, curvature, read_graph
from decurve.graph.arcs import arcs
from decurve.tables import Layout, read_table
from tests.graph.advice import is_read_or_asked
from tests.graph.records import records

KARATE = (34, 78)
# Nodes and edges, and whether a question may come first.
SIZES = {
    "index-no-header.csv": (KARATE, True),
    "index-twice.csv": (KARATE, False),
    "numbered-header.csv": (KARATE, True),
    "float-ids.csv": (KARATE, False),
    "relation-column.txt": (KARATE, False),
    "r-matrix.csv": (KARATE, False),
    "tuple-names.edgelist": ((9, 12), False),
    "adjacency-list.csv": ((5, 6), True),
    "small-matrix.csv": ((3, 6), True),
    "pivot-with-totals.csv": ((6, 7), False),
    "infinite-diagonal.tsv": ((4, 6), False),
    "titled.net": ((3, 2), False),
    "two-mode.net": ((5, 4), False),
    "dynamic.konect": ((3, 3), False),
    "datetime.gexf": ((3, 2), False),
    "unnamed-key.graphml": ((3, 1), False),
    "lower-case.mtx": ((3, 3), False),
    "nested.graphml": ((4, 1), False),
}


@pytest.fixture
def inputs(shared):
    return shared / "inputs"


@pytest.mark.parametrize("name", SIZES)
def test_sizes(inputs, name):
    size, may_ask = SIZES[name]

    def is_right(graph):
        return (graph.num_nodes, graph.num_edges) == size

    assert is_read_or_asked(inputs / name, is_right)
    assert may_ask or is_right(read_graph(inputs / name))


@pytest.mark.parametrize("name", ["index-twice.csv", "float-ids.csv"])
def test_the_weighted_karate_club(inputs, name):
    edges = nx.karate_club_graph().edges(data="weight")
    expected = [(*sorted([str(x), str(y)]), float(weight)) for x, y, weight in edges]
    assert records(read_graph(inputs / name)) == sorted(expected, key=str)


def test_weights_directions_and_names(inputs):
    assert read_graph(inputs / "positive.konect").weight.tolist() == [3, 1]
    assert read_graph(inputs / "default.gexf").weight.tolist() == [2, 5]
    assert arcs(read_graph(inputs / "dynamic.konect"))[0].data.tolist() == [1, 1, 1]
    for name in "titled.net", "boolean-one.graphml", "dynamic.konect":
        assert read_graph(inputs / name).directed
    assert list(read_graph(inputs / "cyrillic.csv").nodes) == ["Москва", "Тула", "Омск"]
    string = read_graph(inputs / "hash-header.tsv", weight="combined_score")
    assert (list(string.nodes), string.num_edges) == (list("abcdef"), 7)
    roads = read_graph(inputs / "parallel-roads.csv", directed=False, weight="length")
    assert curvature(roads, lengths="weights")["A", "B"] == pytest.approx(5 / 21)


@pytest.mark.parametrize(
    ("name", "message"), [("points.txt", "no list of edges"), ("ucinet.dl", "UCINET")]
)
def test_refusals(inputs, name, message):
    with pytest.raises(DecurveError, match=message):
        read_graph(inputs / name)


@pytest.mark.parametrize(
    ("name", "shape"), [("comment-like", (5, 2)), ("one-column", (6, 1)), ("hash-header", (2, 3))]
)
def test_tables_keep_every_row(inputs, name, shape):
    table = read_table(
        inputs / f"predict-{name}.csv",
        None,
        Layout(is_record=lambda row: "smiles" not in row),
        every_row=True,
    )
    assert (table.shape, "smiles" in table) == (shape, True)


@pytest.mark.parametrize("name", ["funcMatrix_ctx.csv", "funcMatrix_ctx_schaefer_400.csv.gz"])
def test_real_connectomes_are_undirected(shared, name):
    graph = read_graph(shared / "data/connectome" / name)
    assert (graph.directed, graph.num_edges) == (False, {68: 2_269, 400: 77_437}[graph.num_nodes])
