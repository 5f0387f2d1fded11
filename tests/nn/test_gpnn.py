"""The general network: its axes, inputs, outputs and limits."""

from itertools import product

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Data

import decurve
from decurve import DecurveError
from decurve.nn import GPNN, Connectivity, connectivity, preset
from decurve.nn.adjacency import RRWP
from decurve.nn.batch import memory
from decurve.nn.blocks import InputNorm
from tests.nn.samples import (
    NODE_TYPES,
    awkward,
    batch_of,
    graph,
    matrix,
    scrambled,
    small,
    tangle,
    undirected,
)


def propagation(model, data):
    """(layers, heads, n, n)."""
    return np.stack([p.to_dense() for p in decurve.capture(model, data)])


@pytest.mark.parametrize(
    ("scope", "static", "heads", "dependent"),
    list(product(["local", 2, "global"], [False, True], [1, 4], [False, True])),
)
def test_the_four_axes_are_independent(scope, static, heads, dependent):
    model = scrambled("grit", scope=scope, static=static, heads=heads, feature_dependent=dependent)
    data = tangle(9, 0)
    omega = propagation(model, data)
    step = matrix(data).numpy() + np.eye(9)
    reach = {"local": step, 2: step @ step, "global": np.ones((9, 9))}[scope] > 0
    assert omega.shape == (3, heads, 9, 9)
    assert ((omega > 0) == reach).all()
    assert np.array_equal(omega[0], omega[2]) == static
    data.x = (data.x + 1) % NODE_TYPES
    assert np.array_equal(propagation(model, data), omega) != dependent


@pytest.mark.parametrize("name", ["gatedgcn", "graphormer"])
def test_other_models_can_lose_their_feature_dependence(name):
    model, data = scrambled(name, feature_dependent=False), tangle(6, 0)
    omega = propagation(model, data)
    data.x = (data.x + 1) % NODE_TYPES
    assert np.array_equal(propagation(model, data), omega)


def test_parts_with_no_such_form_say_so():
    with pytest.raises(DecurveError, match="always read node features"):
        GPNN(adjacency="loops", connectivity=connectivity.Additive, feature_dependent=False)


def test_adjacency_functions_rotate():
    data = tangle(6, 0)
    omega = propagation(scrambled("gin", adjacency="adjacency,mean"), data)[:, 0]
    a = matrix(data)
    np.testing.assert_allclose(omega, [a, (a / a.sum(1, keepdim=True)).nan_to_num(), a])


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        *product(
            ["gpnn-pe", "gpnn-pe-local"],
            ["spd", "pair-lappe:8", "rrwp:1", "rwse:4", "shells:2,heat"],
        ),
        *product(["gine", "gcn", "gat"], ["adjacency+rwse:20", "rwse:3", "rrwp:3", "loops,spd:2"]),
    ],
)
def test_any_adjacency_function_fits_under_a_preset(name, spec):
    model, graphs = small(name, adjacency=spec), awkward()
    model(batch_of(graphs)).sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    cached = batch_of([data.clone().update(model.encode(data)) for data in graphs])
    with torch.no_grad():
        alone = torch.cat([model.eval()(data) for data in graphs])
        torch.testing.assert_close(model(cached), alone, atol=1e-4, rtol=1e-4)


def test_a_cache_is_used_only_by_the_function_that_made_it(monkeypatch):
    model, other, data = (
        small("grit").eval(),
        small("grit", adjacency="rrwp:20").eval(),
        tangle(6, 0),
    )
    expected = model(data)
    data.update(model.encode(data))
    assert other.encoding_key != model.encoding_key
    monkeypatch.setattr(RRWP, "dense", lambda self, a: pytest.fail("computed again"))
    assert torch.equal(model(data), expected)
    with pytest.raises(pytest.fail.Exception):
        other(data)
    with pytest.raises(DecurveError, match="belong to other graphs"):
        model(tangle(7, 0).update({k: v for k, v in data if k.startswith("f_")}))


@pytest.mark.parametrize("name", ["gine", "gpnn-pe", "graphormer", "expgnn-mlp"])
@pytest.mark.parametrize(
    ("settings", "make"),
    [
        ({}, lambda rows: None),
        ({"in_channels": 3, "edge_channels": 3}, lambda rows: torch.rand(rows, 3)),
        ({"in_channels": 1, "edge_channels": 1}, lambda rows: torch.rand(rows).double()),
        (
            {"node_types": 4, "edge_types": 4},
            lambda rows: torch.randint(4, (rows, 1)).to(torch.uint8),
        ),
        ({"node_types": [4, 9], "edge_types": (5, 4)}, lambda rows: torch.randint(4, (rows, 2))),
    ],
)
def test_kinds_of_input(name, settings, make):
    model = preset(name, layers=1, width=16, out_channels=3, level="node", **settings).eval()
    edges = tangle(6, 0).edge_index
    data = Data(x=make(6), edge_index=edges, edge_attr=make(edges.shape[1]), num_nodes=6)
    outputs = model(data)
    assert outputs.shape == (6, 3)
    if settings:
        assert not torch.equal(model(data.clone().update({"x": make(6)})), outputs)
        changed = model(data.clone().update({"edge_attr": make(edges.shape[1])}))
        assert torch.equal(changed, outputs) == (name == "expgnn-mlp")


@pytest.mark.parametrize(
    ("pooling", "reduce"),
    [
        ("sum", torch.sum),
        ("mean", torch.mean),
        ("max", torch.amax),
        ("sum+mean", lambda h, dim: torch.cat([h.sum(dim), 16 * h.mean(dim)])),
    ],
)
def test_pooling(pooling, reduce):
    batch, model = batch_of(awkward()), scrambled("gin", pooling=pooling)
    pooled = model.embed(batch)
    assert len(model(batch)) == len(pooled)
    model.level = "node"
    states = model.embed(batch).split(batch.ptr.diff().tolist())
    torch.testing.assert_close(pooled, torch.stack([reduce(h, 0) for h in states]))


@pytest.mark.parametrize("name", ["gcn", "gpnn-pe", "graphormer"])
def test_a_graph_with_no_nodes_keeps_its_row(name):
    model, data = scrambled(name), tangle(5, 0)
    outputs = model(batch_of([graph([], 0), data, graph([], 0)]))
    assert len(outputs) == 3
    torch.testing.assert_close(outputs[1:2], model(data))


@pytest.fixture(scope="module")
def ring():
    nodes = torch.arange(100_000)
    edges = torch.stack([nodes, nodes.roll(1)])
    return Data(edge_index=torch.cat([edges, edges.flip(0)], 1), num_nodes=len(nodes))


@pytest.mark.parametrize(
    ("name", "spec"),
    [*product(["gcn", "gat", "gatedgcn", "chebnet", "drew"], [None]), ("gpnn-pe-local", "rrwp:3")],
)
def test_sparse_models_take_a_large_graph(name, spec, ring):
    model = small(
        name, node_types=None, edge_types=None, layers=2, width=4, level="node", adjacency=spec
    )
    with torch.no_grad():
        outputs = model.eval()(ring)
        # Two layers cannot tell one long ring from another.
        short = model(
            Data(edge_index=ring.edge_index[:, ring.edge_index.amax(0) < 30], num_nodes=30)
        )
    torch.testing.assert_close(outputs, short[15].expand_as(outputs))


@pytest.mark.parametrize("name", ["gpnn-pe", "deepsets", "gdc", "san"])
def test_dense_models_refuse_it(name, ring, monkeypatch):
    monkeypatch.setattr(memory, "capacity", lambda device: 64 * 2**30)
    with pytest.raises(DecurveError, match=r"10,000,000,000 pairs.*a local model"):
        preset(name, layers=1)(ring)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": torch.full((6,), 5)}, "x holds the type 5"),
        ({"x": torch.full((6,), -1)}, "x holds the type -1"),
        ({"x": torch.rand(6)}, "x must hold integers"),
        ({"x": torch.zeros(6, 2).long()}, r"x must be \(6, 1\), not \(6, 2\)"),
        ({"edge_attr": None}, "has no edge_attr"),
        ({"edge_attr": torch.zeros(2).long()}, "edge_attr has 2 rows for 15 edges"),
        ({"edge_weight": torch.full((15,), -1.0)}, "non-negative"),
        ({"edge_weight": torch.full((15,), torch.nan)}, "finite"),
        ({"edge_index": torch.full((2, 15), 6)}, "outside 0 to 5"),
        ({"edge_index": torch.zeros(15, 2).long()}, r"must be \(2, edges\)"),
        ({"batch": torch.tensor([0, 1, 0, 1, 0, 1])}, "consecutive"),
    ],
)
def test_bad_batches(change, message):
    with pytest.raises(DecurveError, match=message):
        small("gine")(tangle(6, 0).update(change))


def test_what_is_not_a_batch():
    with pytest.raises(DecurveError, match="Expected a PyG Data or Batch, not a Tensor"):
        small("gin")(torch.eye(3))


def test_a_connectivity_of_the_wrong_shape_is_named():
    class Flat(Connectivity):
        def forward(self, h, f, pairs):
            return f[:, 0]

    with pytest.raises(DecurveError, match=r"Flat must return weights of shape \(pairs, heads\)"):
        GPNN(adjacency="spd", connectivity=Flat)(tangle(6, 0))


@pytest.mark.parametrize("name", ["gpnn-pe", "gps"])
@pytest.mark.parametrize("steps", [1, 120])
def test_a_structure_that_training_never_showed_is_not_magnified(name, steps):
    """No path has a triangle, so the chance of returning in three steps has no variance."""
    torch.manual_seed(0)
    model = preset(name, layers=1, width=16, heads=2)
    paths = batch_of([undirected(nx.path_graph(n)) for n in range(3, 9)])
    with torch.no_grad():
        for _ in range(steps):
            model(paths)
        usual = model.eval().embed(paths).abs().max()
        assert model.embed(undirected(nx.lollipop_graph(3, 3))).abs().max() < 3 * usual


@pytest.mark.parametrize("shown_at", [0, 5])
def test_a_rare_input_is_predicted_at_the_scale_of_the_batch_that_had_it(shown_at):
    norm, common, rare = InputNorm(1), torch.zeros(100, 1), torch.eye(100, 1)
    trained = [norm(rare if step == shown_at else common) for step in range(80)][shown_at]
    assert norm.eval()(rare).max().item() == pytest.approx(trained.max().item(), rel=0.01)
    assert norm(common).abs().max() < 0.001


@pytest.mark.parametrize("momentum", [0.1, None])
def test_inputs_that_always_vary_are_normalised_as_by_torch(momentum):
    torch.manual_seed(0)
    ours, theirs = InputNorm(3, momentum=momentum), torch.nn.BatchNorm1d(3, momentum=momentum)
    for batch in torch.rand(200, 10, 3):
        torch.testing.assert_close(ours(batch), theirs(batch))
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize("name", ["gcn", "graphormer", "expgnn-mlp"])
def test_head_dropout_acts_before_each_linear_map_of_the_head_in_training_alone(name):
    data = batch_of([tangle(6, seed) for seed in range(8)])
    model, dropped = small(name, head_widths=[16, 16], head_dropout=0.5), []
    for part in model.head.modules():
        if isinstance(part, torch.nn.Dropout):
            part.register_forward_hook(lambda _, x, y: dropped.append((y == 0)[x[0] != 0]))
    assert not torch.equal(model.train()(data), model(data))
    assert len(dropped) == 2 * 3
    assert torch.cat(dropped).float().mean() == pytest.approx(0.5, abs=0.1)
    assert torch.equal(model.eval()(data), model(data))
