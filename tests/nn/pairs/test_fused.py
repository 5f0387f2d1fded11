"""The CPU's one-pass kernels, against their formulas in double precision."""

import pytest
import torch

from decurve.nn import Graphs, Pairs, Plan
from decurve.nn.connectivity import head_dot
from decurve.nn.relation import Modulated
from tests.nn.samples import awkward, batch_of


def assert_same_with_gradients(ours, plain, inputs):
    seed = torch.randn_like(ours)
    found = ours, torch.autograd.grad(ours, inputs, seed)
    expected = plain.float(), torch.autograd.grad(plain, inputs, seed.double())
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(("rows", "heads", "c"), [(50, 8, 8), (7, 3, 5), (0, 2, 2), (4, 1, 3)])
def test_head_dot(rows, heads, c):
    torch.manual_seed(0)
    inputs = torch.randn(heads * c, rows).T.requires_grad_(), torch.randn(heads, c).requires_grad_()
    values, vectors = (x.double() for x in inputs)
    plain = (values.unflatten(1, (heads, c)) * vectors).sum(2)
    assert_same_with_gradients(head_dot(*inputs), plain, inputs)


def test_head_dot_has_a_second_derivative():
    torch.manual_seed(0)
    values, vectors = (torch.randn(shape, requires_grad=True) for shape in [(5, 6), (2, 3)])
    (first,) = torch.autograd.grad(head_dot(values, vectors).sum(), values, create_graph=True)
    (second,) = torch.autograd.grad(first.square().sum(), vectors)
    torch.testing.assert_close(second, 2 * 5 * vectors)


def modulation(width):
    torch.manual_seed(0)
    graphs = Graphs.of(batch_of(awkward()))
    pairs = Pairs(graphs, graphs.index, graphs.weight[:, None])
    h, f = (torch.randn(rows, 4, requires_grad=True) for rows in (graphs.num_nodes, len(pairs)))
    return Modulated(Plan(4, width, pair=4)), h, f, pairs


@pytest.mark.parametrize("kernel", [True, False])
@pytest.mark.parametrize("width", [3, 37])
def test_modulation_also_where_the_root_is_of_zero(width, kernel, monkeypatch):
    if not kernel:  # as on a GPU
        monkeypatch.setattr("decurve.nn.pairs.fused.can_read", lambda *tensors: False)
    relation, h, f, pairs = modulation(width)
    with torch.no_grad():
        relation.gain.weight[0], relation.gain.bias[0] = 0, 0
    nodes = relation.query(h)[pairs.receiver] + relation.key(h)[pairs.sender]
    s = nodes.double() * relation.gain(f)
    root = s.sign() * s.masked_fill(s == 0, 1).abs().sqrt()
    plain = (root + relation.offset(f)).relu()
    assert_same_with_gradients(relation(h, f, pairs), plain, [h, f, *relation.parameters()])


def test_modulation_hands_on_a_nan():
    relation, h, f, pairs = modulation(8)
    assert relation(h * torch.nan, f, pairs).isnan().all()


def test_too_few_nodes_are_an_error_not_a_stray_read():
    relation, h, f, pairs = modulation(8)
    with pytest.raises((IndexError, RuntimeError)):
        relation(h[:1], f, pairs)
