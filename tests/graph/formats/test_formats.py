import gzip
import io
import os
import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from decurve import DecurveError
from decurve.graph import read_array
from tests.graph.records import records

ARCS = [("a", "b", 2.5), ("b", "c", 1e-05), ("c", "é", 3.0)]


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek])
def test_what_networkx_writes_is_known_by_its_contents(read, write, kind):
    network, file = kind(), io.BytesIO()
    edges = ARCS + ARCS[:1] * network.is_multigraph()
    network.add_weighted_edges_from(edges)
    network.add_node("alone")
    write(network, file)
    graph = read(gzip.compress(file.getvalue()), "download")
    assert (graph.num_nodes, graph.directed) == (5, network.is_directed())
    assert records(graph) == sorted(edges)


def graphml(body, keys="", default="undirected"):
    nodes = '<node id="a"/><node id="b"/><node id="c"/>'
    return f'<graphml>{keys}<graph edgedefault="{default}">{nodes}{body}</graph></graphml>'


def test_graphml_defaults_and_edges_with_their_own_direction(read):
    key = '<key id="w" for="edge" attr.name="Weight" attr.type="double"><default>7</default></key>'
    body = '<edge source="a" target="b" directed="true"><data key="w">2</data></edge>'
    graph = read(graphml(body + '<edge source="b" target="c"/>', key), "a.graphml")
    assert records(graph) == [("a", "b", 2), ("b", "c", 7), ("c", "b", 7)]


def test_no_edge_is_lost_silently(read):
    assert read(graphml('<edge id="e" source="a" target="b"/>' * 2), "a.graphml").num_edges == 2
    two = graphml('</graph><graph edgedefault="directed"><edge source="b" target="a"/>')
    with pytest.raises(DecurveError, match="2 graphs"):
        read(two, "a.graphml")
    assert records(read(two, "a.graphml", part=1)) == [("b", "a", None)]


def test_asking_for_direction_doubles_undirected_edges(read):
    graph = read(graphml('<edge source="a" target="b"/>'), "a.graphml", directed=True)
    assert records(graph) == [("a", "b", None), ("b", "a", None)]


def test_gml_with_repeats_exponents_and_equal_labels(read):
    nodes = 'node [ id 1 label "1e5 graph [" ] node [ id 2 label "1e5 graph [" ]'
    edges = "edge [ source 1 target 2 value 1e-05 ] edge [ source 1 target 2 ]"
    graph = read(f"graph [ directed 1 {nodes} {edges} ]", "a.gml")
    assert records(graph) == [("1", "2", 1.0), ("1", "2", 1e-05)]
    assert graph.node_data["label"].tolist() == ["1e5 graph ["] * 2


def test_a_doubtful_attribute_is_a_question(read):
    text = "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 length 9 ] ]"
    with pytest.raises(DecurveError, match="Does 'length' give the weight"):
        read(text, "a.gml")
    assert records(read(text, "a.gml", weight="length")) == [("1", "2", 9)]


@pytest.mark.parametrize(
    ("sections", "expected"),
    [
        ("*Arcs\n*Edges\n1 2 3\n", [(1, 2, 3)]),
        ("*Arcs\n1 2 3 c Blue\n*Edges\n2 3 c Red\n", [(1, 2, 3), (2, 3, 1), (3, 2, 1)]),
        ("*Arcslist\n3 1 2\n*Partition p\n*Vertices 3\n1\n1\n2\n", [(3, 1, None), (3, 2, None)]),
        ("*Matrix\n0 2 0\n0.0 0 0\n10 0 0\n", [(1, 2, 2), (3, 1, 10)]),
    ],
)
def test_pajek(read, sections, expected):
    assert records(read(f"% note\n*Network n\n*Vertices 3\n{sections}", "a.net")) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.net", "*Vertices 2\n*Arcs\n1 3\n", "Line 3: '3' is not a vertex"),
        ("a.net", "*Vertices 2\n*Arcs\n1 2 heavy\n", "Line 3.*'heavy'"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 2,5\n", "Line 3"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 1\n1 2 2\n", "square"),
        ("a.mtx", "3 3 1\n1 2 2\n", "banner"),
        ("a.graphml", "<graphml><graph>", "not valid GraphML.*line 1"),
        ("a.json", '{"nodes": []}', "not read"),
        ("a.g6", "Bw\nBg\n", "2 graphs.*--part"),
    ],
)
def test_bad_files(read, name, text, message):
    with pytest.raises(DecurveError, match=message):
        read(text, name)


def test_matrix_market_and_graph6(read):
    pattern = "%MatrixMarket matrix coordinate pattern symmetric\n4 4 3\n2 1\n3 2\n3 2"
    graph = read(pattern, "a.mtx")
    assert (graph.num_nodes, records(graph)) == (4, [(1, 2, None), (2, 3, None)])
    assert records(read("Bw\nBg\n", "a.g6", part=1)) == [(0, 1, None), (1, 2, None)]


def test_numpy_files(read, tmp_path):
    matrix, expected = np.array([[0, 2], [3, 0]]), [(0, 1, 2), (1, 0, 3)]
    for save in (
        lambda file: np.save(file, matrix),
        lambda file: np.savez_compressed(file, weights=matrix, labels=np.array([{}, {}])),
        lambda file: sparse.save_npz(file, sparse.csr_array(matrix)),
    ):
        save(file := io.BytesIO())
        assert records(read(file.getvalue(), "a")) == expected

    np.savez(tmp_path / "two.npz", one=matrix, stack=np.stack([matrix] * 3))
    assert read_array(tmp_path / "two.npz", "stack").tolist() == [matrix.tolist()] * 3
    with pytest.raises(DecurveError, match=r"2 arrays \('one', 'stack'\)"):
        read_array(tmp_path / "two.npz")
    with pytest.raises(DecurveError, match=r"stack of shape \(3, 2, 2\)"):
        read((tmp_path / "two.npz").read_bytes(), "a.npz", part="stack")


def test_nothing_is_unpickled(read, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    array, archive = io.BytesIO(), io.BytesIO()
    np.save(array, np.array([[Trap()]]))
    np.savez(archive, a=np.array([[Trap()]]))
    for data in array.getvalue(), archive.getvalue(), pickle.dumps(Trap()):
        with pytest.raises(DecurveError, match=r"[Pp]ickle"):
            read(data, "a.npy")
    assert not (tmp_path / "sprung").exists()
