import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from torch_geometric.data import Data, HeteroData

from decurve import DecurveError, read_graph
from decurve.graph import as_graph, to_networkx
from decurve.graph.matrix import as_array
from tests.graph.records import records

ONE_WAY = np.array([[0, 2, 0, 0], [0, 0, 3, 0], [5, 0, 7, 0], [0, 0, 0, 0.0]])


def pyg(matrix):
    ends = torch.tensor(np.array(matrix.nonzero()))
    return Data(edge_index=ends, edge_weight=torch.tensor(matrix[matrix != 0]), num_nodes=4)


CONTAINERS = {
    "array": np.array,
    "list": np.ndarray.tolist,
    "csr": sparse.csr_array,
    "old coo": sparse.coo_matrix,
    "tensor": lambda matrix: torch.tensor(matrix, dtype=torch.bfloat16, requires_grad=True),
    "sparse tensor": lambda matrix: torch.tensor(matrix).to_sparse(),
    "frame": pd.DataFrame,
    "frame in another order": lambda matrix: pd.DataFrame(matrix).iloc[:, ::-1].rename(columns=str),
    "pyg": pyg,
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_matrices_in_any_container(container):
    directed = as_graph(CONTAINERS[container](ONE_WAY))
    assert (directed.num_nodes, directed.directed) == (4, True)
    assert records(directed) == [(0, 1, 2), (1, 2, 3), (2, 0, 5), (2, 2, 7)]
    symmetric = as_graph(CONTAINERS[container](ONE_WAY + ONE_WAY.T))
    assert not symmetric.directed
    assert records(symmetric) == [(0, 1, 2), (0, 2, 5), (1, 2, 3), (2, 2, 14)]
    assert as_graph(CONTAINERS[container](ONE_WAY), weight=None).weight is None
    with pytest.raises(DecurveError, match="Unknown weight 'flow'"):
        as_graph(CONTAINERS[container](ONE_WAY), weight="flow")


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_there_and_back(kind):
    network = kind()
    network.add_node(2.5, tags=["x", "y"])
    network.add_edge((0, 1), (0, 2), weight=4.0, lanes=2)
    network.add_edge((0, 1), (0, 2), weight=5.0, lanes=3)
    network.add_edge((0, 2), 1, weight=1.0)
    back = to_networkx(as_graph(network))
    assert type(back) is kind
    assert list(back.nodes(data=True)) == list(network.nodes(data=True))
    assert list(back.edges(data=True)) == list(network.edges(data=True))


def test_choosing_the_weight():
    network = nx.Graph([("a", "b", {"count": 4}), ("b", "c")])
    assert as_graph(network).weight is None
    for data in network, as_graph(network):
        assert as_graph(data, "count").weight.tolist() == [4, 1]
        with pytest.raises(DecurveError, match="Did you mean 'count'"):
            as_graph(data, "cont")


def test_edge_frames():
    frame = pd.DataFrame({"count": [2, 3, 4], "To": [2, 3, 1], "From": [1, 2, 3]}, index=[7, 8, 9])
    with pytest.raises(DecurveError, match="ambiguous"):
        as_graph(frame)
    assert records(read_graph(frame, directed=True)) == [(1, 2, 2), (2, 3, 3), (3, 1, 4)]
    assert records(as_graph(frame[:2])) == [(1, 2, 2), (2, 3, 3)]
    assert list(frame.columns) == ["count", "To", "From"]
    with pytest.raises(DecurveError, match="Row 8: the target is missing"):
        as_graph(frame.assign(To=[2, None, 1]))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.ones((2, 3)), r"square.*\(2, 3\)"),
        (sparse.eye_array(2, 3), "square"),
        (np.ones((0, 0)), "empty"),
        (nx.Graph(), "empty"),
        (pd.DataFrame(), "empty"),
        (np.ones((2, 2, 2)), "stack"),
        ([[1, 2], [3]], "one size"),
        ([["a", "b"], ["c", "d"]], "real numbers"),
        (np.ones((2, 2), complex), "real numbers"),
        ("edges.csv", "read_graph"),
        ([[0, np.inf], [1, 0]], r"entry \(0, 1\) is inf"),
        (sparse.csr_array([[0, np.nan], [1, 0]]), r"edge \(0, 1\) is nan"),
        (nx.Graph([("a", "b", {"weight": np.nan})]), r"\('a', 'b'\).*nan"),
        (nx.Graph([("a", "b", {"weight": "heavy"})]), r"\('a', 'b'\).*heavy"),
        (sparse.coo_array((10**10, 10**10)), "claims 10,000,000,000 nodes"),
        (Data(edge_index=torch.tensor([[0], [5]]), num_nodes=2), "outside 0 to 1"),
        (HeteroData(), "to_homogeneous"),
    ],
)
def test_bad_input(data, message):
    with pytest.raises(DecurveError, match=message):
        as_graph(data)


def test_stacks():
    stack = torch.rand(2, 3, 4, 4, generator=torch.Generator().manual_seed(0), requires_grad=True)
    assert as_array(stack).tolist() == as_array(list(stack)).tolist() == stack.tolist()
    spoilt = np.ones((2, 3, 4, 4))
    spoilt[1, 2, 0, 3] = np.nan
    with pytest.raises(DecurveError, match=r"entry \(1, 2, 0, 3\) is nan"):
        as_array(spoilt)


def test_compressed_rows_may_be_unsorted_and_repeated_and_are_left_as_they_were():
    data, columns = np.array([100, 0, 100, 3, 5], np.int8), np.array([2, 1, 2, 2, 0])
    matrix = sparse.csr_array((data.copy(), columns.copy(), [0, 3, 5, 5]), shape=(3, 3))
    graph = as_graph(matrix)
    edges = np.c_[graph.source, graph.target, graph.weight].tolist()
    assert edges == [[0, 2, 200], [1, 0, 5], [1, 2, 3]]
    assert (matrix.data.tolist(), matrix.indices.tolist()) == (data.tolist(), columns.tolist())


def test_compressed_rows_with_a_column_out_of_range_are_refused():
    with pytest.raises(ValueError, match="< 2"):
        as_graph(sparse.csr_array(([1.0], [7], [0, 1, 1]), shape=(2, 2)))
