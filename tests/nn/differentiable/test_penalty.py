"""A regulariser on models that have no Tap."""

import copy

import networkx as nx
import pytest
import torch
from torch import nn
from torch_geometric import nn as gnn
from torch_geometric.utils import to_undirected

import decurve
from decurve.nn import CurvatureRegularizer, EntropyRegularizer

EDGES = to_undirected(torch.tensor(list(nx.wheel_graph(7).edges)).T)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def gradients(loss, model):
    return torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)


@pytest.mark.parametrize("kind", [gnn.GATConv, gnn.GATv2Conv, gnn.TransformerConv])
def test_the_penalty_is_that_of_pygs_own_attention_before_dropout(kind):
    layer, x, regularizer = kind(3, 4, dropout=0.5), torch.randn(7, 3), EntropyRegularizer(0.2)
    with regularizer.watch(layer):
        layer(x, EDGES)
    found = regularizer.penalty()
    _, ((sender, receiver), alpha) = layer.eval()(x, EDGES, return_attention_weights=True)
    expected = regularizer(torch.zeros(7, 7).index_put((receiver, sender), alpha[:, 0]))
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(gradients(found, layer), gradients(expected, layer))


class ByHand(nn.Module):
    def __init__(self, fused):
        super().__init__()
        self.query, self.key, self.fused = nn.Linear(4, 4), nn.Linear(4, 4), fused

    def forward(self, x):
        if self.fused:
            return nn.functional.scaled_dot_product_attention(self.query(x), self.key(x), x)
        return (self.query(x) @ self.key(x).mT).softmax(-1) @ x


@pytest.mark.parametrize(
    "build",
    [
        lambda: nn.TransformerEncoderLayer(4, 2, 8, dropout=0.3, batch_first=True),
        lambda: ByHand(fused=True),
        lambda: ByHand(fused=False),
    ],
)
def test_dense_attention_is_read_as_capture_reads_it(build):
    model, x, regularizer = build(), torch.randn(1, 5, 4), EntropyRegularizer(0.2)
    with regularizer.watch(model):
        model(x)
    found = regularizer.penalty()
    (layer,) = decurve.capture(model, x)
    torch.testing.assert_close(found, regularizer(torch.from_numpy(layer.weights)[None]))
    assert any(gradient.any() for gradient in gradients(found, model))


def test_the_watched_pass_is_as_it_would_have_been():
    model, x = gnn.GAT(3, 4, 2, dropout=0.5, norm="batch_norm"), torch.randn(7, 3)
    twin, first, second = copy.deepcopy(model), CurvatureRegularizer(0.5), EntropyRegularizer(0.5)
    torch.manual_seed(1)
    expected = twin(x, EDGES), twin.state_dict(), torch.get_rng_state()
    torch.manual_seed(1)
    with first.watch(model), second.watch(model):
        found = model(x, EDGES), model.state_dict(), torch.get_rng_state()
    torch.testing.assert_close(found, expected, rtol=0, atol=0)
    assert len(first._seen) == len(second._seen) == 2
    (found[0].sum() + first.penalty() + second.penalty()).backward()


def test_a_tap_beside_a_pyg_layer_and_a_method_as_the_pass():
    class Both(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv, self.tap = gnn.GATConv(3, 3), decurve.Tap()

        def forward(self, x):
            return self.tap(torch.cdist(x, x).neg().exp()) @ self.conv(x, EDGES)

    model, regularizer = Both(), EntropyRegularizer(0.2)
    with regularizer.watch(model):
        model(torch.randn(7, 3))
    assert sorted(len(layer.weights) for layer in regularizer._seen) == [31, 49]
    model = gnn.GAE(gnn.GAT(3, 4, 2))
    with regularizer.watch(model):
        model.encode(torch.randn(7, 3), EDGES)
    assert len(regularizer._seen) == 2


def test_it_steers_a_gat():
    model, x = gnn.GATv2Conv(3, 4), torch.randn(7, 3)
    regularizer, optimizer = (
        CurvatureRegularizer(0.0, 64),
        torch.optim.Adam(model.parameters(), 0.05),
    )

    def distance():
        return abs(decurve.curvature(decurve.capture(model, x, EDGES)[0]).values).mean()

    before = distance()
    for _ in range(80):
        with regularizer.watch(model):
            model(x, EDGES)
        optimizer.zero_grad()
        regularizer.penalty().backward()
        optimizer.step()
    assert distance() < 0.7 * before


def test_it_says_why_it_saw_nothing():
    model, regularizer = gnn.SAGEConv(3, 4, aggr="max"), CurvatureRegularizer(0.5)
    with regularizer.watch(model):
        model(torch.randn(7, 3), EDGES)
    with pytest.raises(decurve.DecurveError, match=r"saw no weights.*aggregates by max"):
        regularizer.penalty()
