"""Influence against the full Jacobian, and the model as it was afterwards."""

import copy
import random

import networkx as nx
import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric import nn as gnn
from torch_geometric.data import Batch, Data
from torch_geometric.utils import to_dense_adj, to_dense_batch, to_undirected

import decurve
from decurve import DecurveError, diagnose
from decurve.nn import PRESETS
from decurve.probe.diagnosis.diagnosing import measure_model
from tests.nn.samples import small


def graph(network, width=3):
    edges = to_undirected(torch.tensor(list(network.edges)).T)
    return Data(torch.randn(len(network), width), edges)


def two_graphs():
    return Batch.from_data_list([graph(nx.path_graph(6)), graph(nx.lollipop_graph(3, 1))])


def matrix(seen):
    found = seen.influence
    dense = np.zeros((found.num_nodes,) * 2)
    dense[found.source, found.target] = found.weight
    return dense


def block_norms(function, x):
    jacobian = torch.autograd.functional.jacobian(function, x)
    return jacobian.double().square().sum((1, 3)).sqrt().numpy()


def assert_is_exact(seen, function, x):
    expected = block_norms(function, x)
    assert seen.exact
    np.testing.assert_allclose(matrix(seen), expected, rtol=1e-3, atol=1e-5 * expected.max())


PYG_MODELS = {
    "gcn": (lambda: gnn.GCN(3, 8, 3, 2, act="tanh"), 3, 3),
    "gat in place": (lambda: gnn.GAT(3, 8, 2, heads=2, act=nn.ELU(inplace=True)), 2, 2),
    "jumping gin": (lambda: gnn.GIN(3, 8, 2, 4, jk="cat", act="tanh"), 2, 2),
    "sage by maximum": (lambda: gnn.GraphSAGE(3, 8, 2, aggr="max", act="tanh"), 2, 2),
    "edge convolution": (lambda: gnn.EdgeCNN(3, 8, 2, act="tanh"), 2, 2),
    "appnp": (lambda: gnn.APPNP(4, 0.1), 4, 4),
    "graph norm": (lambda: gnn.GCN(3, 4, 2, norm="layer_norm"), 2, 5),
}


@pytest.mark.parametrize("name", PYG_MODELS)
def test_influence_is_the_full_jacobians_norms(name):
    build, layers, reach = PYG_MODELS[name]
    model, batch = build().eval(), two_graphs()
    seen = diagnose(model, batch, forward=lambda model, b: model(b.x, b.edge_index))
    assert_is_exact(seen, lambda x: model(x, batch.edge_index), batch.x)
    assert (len(seen.layers), seen.reach) == (layers, reach)


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset(name):
    batch = two_graphs()
    batch.x = batch.x.double()
    shape = {"in_channels": 3, "node_types": None, "edge_types": None, "level": "node"}
    model = small(name, layers=2, **shape).double()
    model(batch)  # Its norms have now seen data, and so keep their statistics.
    seen = diagnose(model.eval(), batch, sample=None)

    def outputs(x):
        return model(batch.clone().update({"x": x}))

    assert_is_exact(seen, outputs, batch.x)
    assert list(seen.layers["layer"]) == decurve.capture(model, batch).layers


class Pooled(nn.Module):
    """Whole numbers in two columns, a residual stream that no module returns, and a readout."""

    def __init__(self):
        super().__init__()
        self.encoder = Columns()
        self.convs = nn.ModuleList(gnn.GCNConv(4, 4) for _ in range(2))
        self.head = nn.Linear(4, 1)

    def states(self, h, edge_index):
        for conv in self.convs:
            h = h + conv(h, edge_index).tanh()
        return h

    def forward(self, x, edge_index, batch):
        return self.head(gnn.global_mean_pool(self.states(self.encoder(x), edge_index), batch))


class Columns(nn.Module):
    def __init__(self):
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(5, 2) for _ in range(2))

    def forward(self, x):
        return torch.cat([table(x[:, k]) for k, table in enumerate(self.tables)], 1)


def test_from_an_embedding_to_the_states_that_are_pooled():
    model, batch = Pooled(), two_graphs()
    batch.x = torch.randint(5, (10, 2))
    first = model.encoder(batch.x).detach()
    assert_is_exact(diagnose(model, batch), lambda h: model.states(h, batch.edge_index), first)


@pytest.mark.parametrize("name", ["gine", "graphormer", "gpnn-pe"])
def test_a_preset_on_atom_types(name):
    batch = two_graphs()
    batch.x = torch.randint(5, (10, 1))
    model = small(name, layers=2, edge_types=None)
    model(batch)
    seen = diagnose(model.eval(), batch)
    assert seen.reach == (2 if name == "gine" else 5)

    def last_states(first):
        made = []
        with (
            model.node_encoder.register_forward_hook(lambda *_: first),
            model.layers[-1].register_forward_hook(lambda *call: made.append(call[-1])),
        ):
            model(batch)
        return made[0][[*range(6), *range(7, 11)]] if model.added_nodes else made[0]

    encoded = []
    with model.node_encoder.register_forward_hook(lambda *call: encoded.append(call[-1])):
        model(batch)
    assert_is_exact(seen, last_states, encoded[0].detach())


class ByHand(nn.Module):
    def __init__(self):
        super().__init__()
        self.linears = nn.ModuleList(nn.Linear(3, 3) for _ in range(3))

    def forward(self, x, adj):
        for linear in self.linears:
            x = (adj @ linear(x)).tanh()
        return x


@pytest.mark.parametrize("form", [torch.Tensor.to_dense, torch.Tensor.to_sparse])
def test_a_model_without_pyg(form):
    model, data = ByHand(), graph(nx.path_graph(6))
    adj = form(to_dense_adj(data.edge_index)[0] + torch.eye(6))
    seen = diagnose(model, (data.x, adj), needs=5)
    assert_is_exact(seen, lambda x: model(x, adj), data.x)
    assert (seen.reach, len(seen.layers)) == (3, 3)
    assert list(seen.problems["kind"]) == ["out of reach"]


def test_padded_graphs():
    model, batch = gnn.DenseGCNConv(3, 4), two_graphs()
    x, mask = to_dense_batch(batch.x, batch.batch)
    adj = to_dense_adj(batch.edge_index, batch.batch)
    seen = diagnose(model, {"x": x, "adj": adj, "mask": mask})
    assert_is_exact(seen, lambda x: model(to_dense_batch(x, batch.batch)[0], adj)[mask], batch.x)
    assert seen.reach == 1


def test_a_transformer_has_distances_only_with_inputs():
    model, x = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True).eval(), torch.randn(1, 5, 4)
    seen = diagnose(model, x)
    assert_is_exact(seen, lambda x: model(x[None])[0], x[0])
    assert seen.reach is None
    assert diagnose(model, x, needs=4, inputs=[nx.path_graph(5)]).reach == 4
    with pytest.raises(DecurveError, match="Give its graphs as `inputs`"):
        diagnose(model, x, needs=2)


def test_a_function_as_the_batch_and_a_cached_layer():
    model, data = gnn.SGConv(3, 2, K=3, cached=True), graph(nx.path_graph(6))
    model(data.x, data.edge_index)
    assert diagnose(model, lambda model: model(data.x, data.edge_index)).reach == 3
    assert not data.x.requires_grad


def test_a_lazy_model_that_holds_its_own_graph():
    class Holder(nn.Module):
        def __init__(self, edges):
            super().__init__()
            self.network, self.edges = gnn.GCN(-1, 4, 2, act="tanh"), edges

        def forward(self, x):
            return self.network(x, self.edges)

    data = graph(nx.path_graph(6))
    model = Holder(data.edge_index)
    assert diagnose(model, data.x).reach == 2
    assert nn.parameter.is_lazy(model.network.convs[0].lin.weight)


def test_a_new_batch_norm_does_not_join_all_nodes():
    model = gnn.GCN(3, 8, 2, norm="batch_norm", act="tanh")
    assert diagnose(model, graph(nx.path_graph(8))).reach == 2


def test_influence_too_small_to_square_in_single_precision():
    data = graph(nx.path_graph(60), width=1)
    seen = diagnose(gnn.APPNP(59, 0.0), data)
    assert seen.reach == 59
    assert matrix(seen)[0, 59] == pytest.approx(3.0**-57 / 6, rel=1e-3)


def test_a_sample_has_the_same_rows_and_says_so():
    model, data = gnn.GCN(3, 8, 2), graph(nx.karate_club_graph())
    whole, part = diagnose(model, data), diagnose(model, data, sample=5)
    rows = np.unique(part.influence.source)
    assert (len(rows), part.exact) == (5, False)
    np.testing.assert_allclose(matrix(part)[rows], matrix(whole)[rows], rtol=1e-4)
    assert "a sample of 5 of the 34 nodes" in part.method
    assert part.method in part.influence.notes
    assert list(np.unique(diagnose(model, data, sample=5, seed=1).influence.source)) != list(rows)


def test_few_directions_give_unbiased_squares():
    model, data = gnn.GCN(3, 16, 2, act="tanh"), graph(nx.karate_club_graph())
    found = measure_model(model, data, (), most_passes=68).influence
    assert (found.measured, found.directions) == (34, 2)
    exact = block_norms(lambda x: model(x, data.edge_index), data.x)[found.receivers[:, 0]]
    assert np.mean((found.values**2).sum(1) / (exact**2).sum(1)) == pytest.approx(1, abs=0.25)


def test_curvature_and_its_figure_take_the_influence():
    seen = diagnose(gnn.GCN(3, 4, 2, act="tanh"), graph(nx.barbell_graph(4, 0)))
    result = decurve.curvature(seen.influence, kind="bottleneck")
    np.testing.assert_allclose(
        result.to_matrix(), decurve.curvature(matrix(seen), kind="bottleneck").to_matrix()
    )
    assert decurve.report.network_figure(result).axes


def test_collapse_and_signal_by_their_definitions():
    model, data = gnn.GCN(3, 4, 2, 1, act="tanh"), graph(nx.path_graph(5))
    hidden = model.convs[0](data.x, data.edge_index).tanh().detach()
    unit = nn.functional.normalize(hidden)
    layers = diagnose(model, data).layers
    assert layers["collapse"][1] == pytest.approx(float((unit @ unit.T).sum() - 5) / 20, abs=1e-6)
    # The model is the same function with the hidden states a thousand times smaller.
    model = gnn.GCN(3, 4, 2, 1, bias=False)
    before = diagnose(model, data).layers["signal"]
    model.convs[0].lin.weight.data /= 1000
    model.convs[1].lin.weight.data *= 1000
    np.testing.assert_allclose(diagnose(model, data).layers["signal"], before, rtol=1e-4)
    assert diagnose(gnn.APPNP(1, 1.0), data).layers["signal"][0] == pytest.approx(
        float(data.x.square().sum(1).mean().sqrt())
    )


def test_nothing_is_disturbed():
    model, data = gnn.GAT(3, 8, 2, norm="batch_norm", dropout=0.5), graph(nx.path_graph(6))
    model(data.x, data.edge_index).sum().backward()
    pending, before, x = model(data.x, data.edge_index).sum(), copy.deepcopy(model), data.x.clone()
    gradients = [p.grad.clone() for p in model.parameters()]
    generators = torch.get_rng_state(), random.getstate()
    with torch.inference_mode():
        diagnose(model, data)
    assert torch.equal(torch.get_rng_state(), generators[0])
    assert random.getstate() == generators[1]
    torch.testing.assert_close(model.state_dict(), before.state_dict(), rtol=0, atol=0)
    torch.testing.assert_close([p.grad for p in model.parameters()], gradients, rtol=0, atol=0)
    assert all(m.training and not m._forward_hooks for m in model.modules())
    assert torch.equal(data.x, x)
    assert not data.x.requires_grad
    pending.backward()


class Spoilt(nn.Module):
    def __init__(self, spoil):
        super().__init__()
        self.first, self.second, self.spoil = gnn.GCNConv(3, 3), gnn.GCNConv(3, 3), spoil

    def forward(self, x, edge_index):
        return self.second(self.spoil(self.first(x, edge_index)), edge_index)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (torch.detach, "no gradient.*cut in or after first"),
        (torch.log, "NaN or infinite, first on entering second"),
        (lambda h: (h - h).sqrt(), "gradient is NaN or infinite from first"),
    ],
)
def test_a_broken_pass_gets_a_clear_message(spoil, message):
    with pytest.raises(DecurveError, match=message):
        diagnose(Spoilt(spoil), graph(nx.path_graph(6)))


def test_bad_arguments():
    model, data = gnn.GCN(3, 4, 2), graph(nx.path_graph(4))
    with pytest.raises(DecurveError, match="needs must be a whole number"):
        diagnose(model, data, needs=2.5)
    with pytest.raises(DecurveError, match="before any argmax"):
        diagnose(model, data, forward=lambda m, b: m(b.x, b.edge_index).argmax(1))
    data.x[1, 1] = torch.nan
    with pytest.raises(DecurveError, match="first in the input"):
        diagnose(model, data)
