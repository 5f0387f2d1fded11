"""The sums along pairs, and their hand-written gradients, against plain indexing."""

import pytest
import torch

from decurve.nn import Graphs, Pairs
from decurve.nn.blocks import Dropout
from decurve.nn.pairs.all_pairs import SMALL_GRAPH, AllPairs
from tests.nn.samples import awkward, batch_of, graph

HEADS, C = 3, 2


def edges():
    graphs = Graphs.of(batch_of(awkward()))
    return Pairs(graphs, graphs.index, graphs.weight[:, None])


def no_edges():
    graphs = Graphs.of(graph([], 3))
    return Pairs(graphs, graphs.index, graphs.weight[:, None])


def everything():
    graphs = Graphs.of(batch_of(awkward()))
    return AllPairs(graphs, graphs.all_pairs().T)


def larger():
    graphs = Graphs.of(batch_of([graph([], n) for n in (40, 3, 40, 1)]))
    pairs = AllPairs(graphs, graphs.all_pairs().T)
    assert len(pairs) > SMALL_GRAPH * graphs.num_nodes
    return pairs


def total(p, x):
    return x.new_zeros(p.graphs.num_nodes, *x.shape[1:]).index_add(0, p.receiver, x)


OPERATIONS = [
    ("add", ["nc", "nc"], lambda p, a, b: a[p.receiver] + b[p.sender]),
    ("dot", ["nhc", "nhc"], lambda p, q, k: (q[p.receiver] * k[p.sender]).sum(2)),
    ("sum", ["phc"], total),
    ("softmax", ["ph"], lambda p, x: x.exp() / total(p, x.exp())[p.receiver]),
    ("aggregate", ["ph", "nhc"], lambda p, w, x: total(p, w[..., None] * x[p.sender])),
    ("aggregate", ["ph", "n1c"], lambda p, w, x: total(p, w[..., None] * x[p.sender])),
    ("aggregate", ["p1", "n1c"], lambda p, w, x: total(p, w[..., None] * x[p.sender])),
    ("aggregate", ["ph", "nh1"], lambda p, w, x: total(p, w[..., None] * x[p.sender])),
    ("aggregate_pairs", ["ph", "phc"], lambda p, w, x: total(p, w[..., None] * x)),
    ("aggregate_pairs", ["ph", "p1c"], lambda p, w, x: total(p, w[..., None] * x)),
]


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("make", [edges, no_edges, everything, larger])
@pytest.mark.parametrize(("name", "shapes", "plain"), OPERATIONS)
def test_values_and_gradients(name, shapes, plain, make, transposed):
    torch.manual_seed(0)
    pairs = make()
    sizes = {"n": pairs.graphs.num_nodes, "p": len(pairs), "h": HEADS, "c": C, "1": 1}
    inputs = [torch.randn([sizes[axis] for axis in shape]).double() for shape in shapes]
    inputs = [(x.mT.contiguous().mT if transposed else x).requires_grad_() for x in inputs]
    ours, expected = getattr(pairs, name)(*inputs), plain(pairs, *inputs)
    torch.testing.assert_close(ours, expected)
    seed = torch.randn_like(expected)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, seed) for y in (ours, expected)))


@pytest.mark.parametrize("make", [edges, no_edges, everything])
@pytest.mark.parametrize(("name", "shapes", "plain"), [OPERATIONS[k] for k in (4, 6, 8)])
@pytest.mark.parametrize("c", [1, 2, 7])
def test_fused_sums_in_single_precision(name, shapes, plain, make, c):
    torch.manual_seed(0)
    pairs = make()
    sizes = {"n": pairs.graphs.num_nodes, "p": len(pairs), "h": HEADS, "c": c, "1": 1}
    inputs = [torch.randn([sizes[axis] for axis in s], requires_grad=True) for s in shapes]

    def derivatives(y):
        first = torch.autograd.grad(y.sin().sum(), inputs, retain_graph=True)
        again = torch.autograd.grad(y.sin().sum(), inputs, create_graph=True)
        return y, first, torch.autograd.grad(again[0].square().sum(), inputs)

    ours, expected = derivatives(getattr(pairs, name)(*inputs)), derivatives(plain(pairs, *inputs))
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=1e-4)


def test_too_few_values_are_an_error_not_a_stray_read():
    pairs = everything()
    with pytest.raises(RuntimeError):
        pairs.aggregate(torch.ones(len(pairs), HEADS), torch.ones(1, HEADS, C))


@pytest.mark.parametrize("make", [edges, everything])
def test_softmax_takes_huge_logits(make):
    pairs = make()
    torch.manual_seed(0)
    weights = pairs.softmax(1e4 * torch.randn(len(pairs), HEADS))
    torch.testing.assert_close(pairs.at_receiver(pairs.sum(weights)), torch.ones_like(weights))


def test_features_stay_with_their_pairs_when_graphs_are_sorted_by_size():
    pairs = everything()
    assert torch.equal(pairs.features, pairs.index.T)
    assert len(pairs) == len(pairs.features.unique(dim=0)) == sum(g.num_nodes**2 for g in awkward())


def test_edge_values_reach_their_pairs():
    graphs = Graphs.of(graph([[0, 1], [1, 2], [0, 1]], 3))
    values = torch.tensor([[1.0], [10], [100]])
    apart = Pairs(graphs, graphs.with_loops().index, values)
    assert apart.from_edges(values)[:, 0].tolist() == [1, 10, 100, 0, 0, 0]
    merged = Pairs(graphs, torch.tensor([[0, 1], [1, 0]]), values)
    assert merged.from_edges(values)[:, 0].tolist() == [0, 101]
    dense = AllPairs(graphs, torch.zeros(9, 0)).from_edges(values).view(3, 3)
    assert dense.tolist() == [[0, 0, 0], [101, 0, 0], [0, 10, 0]]


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropout, ones = Dropout(rate), torch.ones(33_333, 3)
    dropped = dropout(ones)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 3, abs=0.01)
    assert dropped.max().item() == pytest.approx(1 / (1 - rate), rel=1e-4)
    assert not torch.equal(dropout(ones), dropped)
    assert torch.equal(dropout.eval()(ones), ones)
