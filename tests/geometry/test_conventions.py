"""What `decurve.curvature` takes, what it does to it, what it gives back, and what it refuses."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from torch_geometric.data import Data

import decurve
from decurve import DecurveError, Propagation, curvature
from decurve.geometry import distances, mean_transition_kernel, perron_measure, request
from tests import oracle
from tests.oracle import assert_exact
from tests.samples import digraph, softmax

WEIGHTS = digraph(0, 6)
ENDS = np.array(WEIGHTS.nonzero())
FORMS = {
    "array": lambda: WEIGHTS,
    "list": WEIGHTS.tolist,
    "tensor": lambda: torch.tensor(WEIGHTS, requires_grad=True),
    "sparse": lambda: sparse.coo_matrix(WEIGHTS),
    "networkx": lambda: nx.from_numpy_array(WEIGHTS, create_using=nx.DiGraph),
    "pyg": lambda: Data(
        edge_index=torch.tensor(ENDS), edge_weight=torch.tensor(WEIGHTS[*ENDS]), num_nodes=6
    ),
    "frame": lambda: pd.DataFrame({"source": ENDS[0], "target": ENDS[1], "weight": WEIGHTS[*ENDS]}),
    "dense propagation": lambda: Propagation("layer", 0, 6, WEIGHTS[None]),
    "sparse propagation": lambda: Propagation("layer", 0, 6, WEIGHTS[*ENDS][None], ENDS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_input_type(form):
    result = curvature(FORMS[form]())
    assert len(result) == len(ENDS.T)
    assert_exact([np.squeeze(result[x, y]) for x, y in ENDS.T], oracle.curc(WEIGHTS)[*ENDS])


@pytest.mark.parametrize("symmetrize", [False, True])
@pytest.mark.parametrize("pairs", ["edges", "all", [(3, 1), (0, 2)]])
def test_a_stack_is_its_matrices(pairs, symmetrize, monkeypatch):
    monkeypatch.setattr(request, "_PAIRS_AT_ONCE", 40)
    monkeypatch.setattr(request, "_FEW_PAIRS", 0)
    monkeypatch.setattr("decurve.geometry.prepared_graph._CELLS_AT_ONCE", 100)
    stack = softmax(0, (2, 3, 5), 2).astype(np.float32)
    stack[1, 1, :, 4] = 0
    result = curvature(stack, pairs=pairs, symmetrize=symmetrize)
    singly = [curvature(m, pairs=pairs, symmetrize=symmetrize) for m in stack.reshape(6, 5, 5)]
    assert_exact(result.to_matrix().reshape(6, 5, 5), [one.to_matrix() for one in singly])
    assert_exact(result[3, 1], result.to_matrix()[..., 3, 1])
    frame = result.to_frame()
    assert list(frame) == ["axis_0", "axis_1", "source", "target", "curvature"]
    assert_exact(frame["curvature"], result.to_matrix()[*frame.iloc[:, :4].to_numpy().T])


def test_loops_signs_and_repeats():
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from(
        [("a", "b", 1), ("a", "b", -2), ("b", "c", 5), ("c", "a", -1), ("c", "b", 4)]
    )
    graph.add_weighted_edges_from([("a", "a", 9), ("a", "c", 0)])
    result = curvature(graph, pairs="all")
    assert_exact(result.to_matrix(), oracle.curc([[0, 3, 0], [0, 0, 5], [1, 4, 0]]))
    assert result.changes == decurve.graph.Changes(1, 1, 2, 1)
    unweighted = curvature(graph, pairs="all", weight=None).to_matrix()
    assert_exact(unweighted, oracle.curc([[0, 1, 1], [0, 0, 1], [1, 1, 0]]))


def test_each_strong_component_is_its_own_graph():
    first, second = digraph(1, 4), 1e-20 * digraph(2, 5)
    weights, expected = np.zeros((10, 10)), np.full((10, 10), np.nan)
    for block, nodes in ((first, [0, 2, 4, 9]), (second, [1, 3, 5, 6, 8])):
        weights[np.ix_(nodes, nodes)], expected[np.ix_(nodes, nodes)] = block, oracle.curc(block)
    weights[0, 1] = weights[3, 7] = 50
    result = curvature(weights, pairs="all")
    assert_exact(result.to_matrix(), expected)
    assert (result.components, result.undefined) == (3, 90 - 12 - 20)


def test_symmetrize_and_lengths():
    causal = np.tril(softmax(4, (5,), 1))
    found = curvature(causal, symmetrize=True)
    assert len(found) == 10
    assert_exact(found.to_matrix(), oracle.curc(causal + causal.T))
    lengths = np.divide(1, WEIGHTS, out=np.zeros((6, 6)), where=WEIGHTS > 0)
    found = curvature(lengths, pairs="all", lengths="weights")
    assert_exact(found.to_matrix(), oracle.curc(WEIGHTS))


def test_an_undirected_edge_has_one_row_as_it_was_given():
    edges = pd.DataFrame({"source": ["b", "c", "c"], "target": ["a", "b", "d"]})
    result = curvature(edges)
    assert result.to_frame()[["source", "target"]].to_numpy().tolist() == edges.to_numpy().tolist()
    assert result["a", "b"] == result["b", "a"] == 0
    with pytest.raises(DecurveError, match="pairs='all'"):
        result["a", "d"]


def test_onto_networkx_leaves_the_callers_graph_alone():
    graph = nx.barbell_graph(5, 0)
    result = curvature(graph)
    assert result.to_networkx().edges[4, 5]["curvature"] == pytest.approx(-1.2)
    assert result.node_curvature()[4] == pytest.approx(np.mean([result[4, v] for v in graph[4]]))
    assert graph.edges[4, 5] == {}


def test_names_stay_text_in_a_notebook():
    page = curvature(nx.complete_graph(["<b>x", "y", "z"]))._repr_html_()
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page


def test_ingredients_give_the_curvature():
    import ot

    stack = softmax(2, (2, 6), 1)
    m, mu, d = perron_measure(stack), mean_transition_kernel(stack), distances(stack)
    np.testing.assert_allclose(m[1] @ mu[1], m[1])
    np.testing.assert_allclose(mean_transition_kernel(stack[1]).toarray(), mu[1])
    expected = 1 - ot.emd2(mu[1, 2], mu[1, 4], d[1]) / d[1, 2, 4]
    assert_exact(expected, oracle.curc(stack[1])[2, 4])


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        ([[0, np.nan], [1, 0]], {}, r"\(0, 1\) is nan"),
        (np.full((2, 3, 3), np.inf), {}, r"\(0, 0, 1\) is inf"),
        (nx.Graph([("a", "b", {"weight": np.inf})]), {}, "'a', 'b'"),
        (np.ones((2, 3)), {}, "square"),
        (np.ones((0, 0)), {}, "empty"),
        (nx.Graph(), {}, "empty"),
        (np.eye(3), {}, "no edges"),
        (np.tril(np.ones((4, 4))), {}, "causal attention.*symmetrize"),
        (nx.path_graph(3, nx.DiGraph), {"pairs": "all"}, "strongly connected.*symmetrize"),
        (nx.Graph([(0, 1), (2, 3)]), {"pairs": [(0, 3)]}, "no path"),
        (nx.Graph([("JFK", "LAX")]), {"pairs": [("JFK", "LAXX")]}, "node 'LAXX'.*'LAX'"),
        (WEIGHTS, {"pairs": [(1, 1)]}, "both are 1"),
        (WEIGHTS, {"pairs": [([0, 1], 2)]}, r"Unknown node \[0, 1\]"),
        (WEIGHTS, {"pairs": (1, 2)}, "pair of nodes"),
        (WEIGHTS, {"pairs": []}, "empty"),
        (WEIGHTS, {"pairs": "edge"}, "'edges'"),
        (WEIGHTS, {"kind": "crc"}, "'curc'"),
        (WEIGHTS, {"kind": "lly", "idleness": 0.5}, "does not apply"),
        (WEIGHTS, {"idleness": 1.5}, "idleness"),
        (WEIGHTS, {"epsilon": 0}, "epsilon"),
        (WEIGHTS, {"threads": 0}, "threads"),
        (WEIGHTS, {"lengths": "hop"}, "'hops'"),
        (nx.Graph([(0, 1, {"weight": 0})]), {"lengths": "weights"}, "length 0"),
        ([[0, 1e200], [1e-200, 0]], {}, "times as long"),
        (sparse.eye_array(100_000, k=1), {"pairs": "all"}, "limit"),
    ],
)
def test_errors_name_their_cause(graph, options, cause):
    with pytest.raises(DecurveError, match=cause):
        curvature(graph, **options)


@pytest.mark.parametrize("pairs", ["edges", "all"])
@pytest.mark.parametrize("kind", ["curc", "lower_bound"])
def test_excluded_nodes_are_as_if_absent(pairs, kind):
    stack, kept = softmax(0, (2, 7), 2), np.ix_([1, 2, 4, 5, 6], [1, 2, 4, 5, 6])
    result = curvature(stack, kind, pairs, exclude=[0, 3])
    assert_exact(result.to_matrix()[:, *kept], curvature(stack[:, *kept], kind).to_matrix())
    assert (len(result), result.undefined, result.components) == (40, 0, 2)


def test_exclude_takes_names():
    graph = nx.les_miserables_graph()
    result = curvature(graph, exclude=["Valjean"]).to_networkx()
    graph.remove_node("Valjean")
    for x, y, kappa in curvature(graph).to_frame().itertuples(index=False):
        assert_exact(result.edges[x, y]["curvature"], kappa)
    for exclude, cause in [(["Jaavert"], "'Javert'"), ("Javert", "list"), (["Javert"], "excluded")]:
        with pytest.raises(DecurveError, match=cause):
            curvature(graph, pairs=[("Javert", "Cosette")], exclude=exclude)
