from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Batch
from torch_geometric.utils import from_networkx

import decurve
from decurve.nn.differentiable.curc import curvature
from decurve.nn.differentiable.regularizer import CurvatureRegularizer
from tests import oracle
from tests.samples import digraph, softmax

DEVICES = [
    "cpu",
    pytest.param(
        "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
    ),
]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_the_value_is_exact_in_the_callers_dtype(device, dtype):
    weights = torch.tensor(softmax(0, (2, 3, 6), 2), dtype=dtype, device=device, requires_grad=True)
    kappa = curvature(weights)
    expected = np.nan_to_num(decurve.curvature(weights, pairs="all").to_matrix())
    torch.testing.assert_close(kappa, torch.tensor(expected).to(weights))
    kappa.sum().backward()
    assert weights.grad.isfinite().all()


@pytest.mark.parametrize(
    "options", [{}, {"idleness": 0.3}, {"epsilon": 0.2}, {"symmetrize": True}], ids=str
)
def test_gradcheck(options):
    signs = np.random.default_rng(0).choice([-1, 1], (2, 5, 5))
    weights = torch.tensor(signs * softmax(1, (2, 5), 1), requires_grad=True)
    assert torch.autograd.gradcheck(
        lambda w: curvature(w, **options), weights, eps=1e-7, fast_mode=bool(options)
    )


def test_gradcheck_on_a_sparse_digraph_with_two_components():
    pattern = np.zeros((9, 9))
    pattern[::2, ::2], pattern[1::2, 1::2], pattern[0, 1] = digraph(0, 5), digraph(1, 4), 1
    logits = torch.randn(9, 9, generator=torch.manual_seed(0), dtype=torch.float64)
    assert torch.autograd.gradcheck(
        lambda z: curvature(z.exp() * torch.tensor(pattern)).nan_to_num(),
        logits.requires_grad_(),
        fast_mode=True,
    )


@pytest.mark.parametrize(("seed", "deviation"), [(0, 3), (1, 10), (2, 20), (3, 30), (4, 30)])
def test_gradient_of_sharp_attention_against_rational_differences(seed, deviation):
    weights, pairs, step = (
        softmax(seed, (4,), deviation),
        [(0, 1), (2, 3), (3, 0)],
        Fraction(1, 10**90),
    )
    exact = np.vectorize(Fraction)(weights)
    base = oracle.curc(exact, pairs=pairs, dtype=object)
    expected = np.zeros((3, 4, 4))
    for u, v in np.ndindex(4, 4):
        nudged = exact.copy()
        nudged[u, v] *= 1 + step
        moved = oracle.curc(nudged, pairs=pairs, dtype=object)
        expected[:, u, v] = [(moved[pair] - base[pair]) / step for pair in pairs]
    tensor = torch.tensor(weights, requires_grad=True)
    kappa = curvature(tensor)
    for pair, by_log_weight in zip(pairs, expected, strict=True):
        (gradient,) = torch.autograd.grad(kappa[pair], tensor, retain_graph=True)
        scale = max(1, abs(by_log_weight).max())
        np.testing.assert_allclose(gradient.numpy() * weights, by_log_weight, atol=1e-9 * scale)


def test_only_the_masked_pairs():
    weights, mask = torch.tensor(softmax(2, (3, 5), 1)), torch.zeros(5, 5, dtype=torch.bool)
    mask[1, 3] = True
    torch.testing.assert_close(curvature(weights, mask), curvature(weights) * mask)


@pytest.mark.parametrize(
    "pairs", [[(0, 1)], torch.tensor([[0, 1], [1, 0]]), torch.ones(3, dtype=torch.bool), "edges"]
)
def test_pairs_that_are_no_mask_are_refused(pairs):
    with pytest.raises(decurve.DecurveError, match="boolean mask"):
        curvature(torch.ones(2, 2), pairs)


@pytest.mark.parametrize(("dtype", "scale"), [(torch.float16, 6e4), (torch.bfloat16, 1)])
def test_symmetrizing_neither_rounds_nor_overflows(dtype, scale):
    weights = (scale * torch.rand(6, 6, generator=torch.manual_seed(0))).to(dtype)
    expected = decurve.curvature(weights, pairs="all", symmetrize=True).to_matrix()
    assert curvature(weights, symmetrize=True).equal(torch.tensor(expected).nan_to_num().to(dtype))


def test_a_sparse_tensor_is_its_dense_form():
    dense = torch.tensor(digraph(0, 5), requires_grad=True)
    entries = dense.detach().to_sparse().requires_grad_()
    for weights in dense, entries:
        curvature(weights).sum().backward()
    assert curvature(entries).equal(curvature(dense))
    assert entries.grad.to_dense().equal(dense.grad)


@pytest.mark.parametrize(
    ("settings", "weights", "cause"),
    [
        ({"target": None}, torch.ones(3, 3), "target"),
        ({"target": 0.5, "pairs": 1e3}, torch.ones(3, 3), "whole number"),
        ({"target": 0.5}, (torch.ones(3, 3),) * 2, "separate arguments"),
        ({"target": 0.5}, torch.ones(0, 3, 3), "shape"),
    ],
)
def test_the_regularisers_errors(settings, weights, cause):
    with pytest.raises(decurve.DecurveError, match=cause):
        CurvatureRegularizer(**settings)(weights)


def test_gradient_steps_raise_a_barbells_least_curvature():
    arcs = torch.tensor(nx.to_numpy_array(nx.barbell_graph(5, 0)))
    logits = torch.zeros_like(arcs, requires_grad=True)
    optimizer, least = torch.optim.Adam([logits], lr=0.05), []
    for _ in range(60):
        optimizer.zero_grad()
        kappa = curvature(arcs * logits.exp())[arcs > 0].min()
        (-kappa).backward()
        optimizer.step()
        least.append(kappa.item())
    assert least[0] == pytest.approx(-1.2)
    assert least[-1] > -0.3


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (torch.ones(4, 4).tril(), "symmetrize"),
        (torch.ones(3, 4), "square"),
        (torch.full((3, 3), torch.nan), "finite"),
        (torch.ones(3, 3, dtype=torch.long), "floating-point"),
    ],
)
def test_errors(weights, cause):
    with pytest.raises(decurve.DecurveError, match=cause):
        curvature(weights)


def test_the_penalty_of_all_pairs_is_their_huber_loss():
    causal = softmax(0, (4,), 1) * np.tri(4)
    kappa = torch.tensor(oracle.curc(causal + causal.T)[~np.eye(4, dtype=bool)])
    penalty = CurvatureRegularizer(0.9, pairs=12, symmetrize=True)(torch.tensor(causal))
    assert penalty.item() == pytest.approx(((kappa - 0.9) ** 2 / 2).mean().item())


@pytest.mark.parametrize("target", [0.3, 0.6])
def test_the_regulariser_draws_a_model_to_its_target(target):
    torch.manual_seed(0)
    batch = Batch.from_data_list([from_networkx(nx.lollipop_graph(4, n)) for n in (3, 5)])
    model = decurve.nn.preset(
        "gpnn-pe", out_channels=1, width=8, layers=1, heads=1, adjacency="rrwp:4"
    )
    regularizer, optimizer = (
        CurvatureRegularizer(target, 64),
        torch.optim.Adam(model.parameters(), 0.03),
    )

    def distance_to_target():
        values = [decurve.curvature(p).values for p in decurve.capture(model, batch)]
        return abs(np.concatenate(values).mean() - target)

    before = distance_to_target()
    for _ in range(60):
        optimizer.zero_grad()
        with regularizer.watch(model):
            model(batch)
        regularizer.penalty().backward()
        optimizer.step()
    assert distance_to_target() < before / 2
    assert not any(module._forward_hooks for module in model.modules())
