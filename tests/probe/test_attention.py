import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.attention.bias import causal_lower_right
from torch.testing import assert_close

import decurve
from decurve import DecurveError, capture
from decurve.probe import PassedOverWarning
from tests.probe.models import WIDTH, Model, aggregate

REAL = torch.tensor([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0], [0, 1, 1, 1, 1]], dtype=torch.bool)
FUTURE = torch.ones(5, 5, dtype=torch.bool).triu(1)


def assert_cropped(found, expected, real=REAL):
    assert [p.graph for p in found] == list(range(len(expected)))
    for p, weights, kept in zip(found, expected, real, strict=True):
        assert_close(torch.from_numpy(p.to_dense()), weights[:, kept][:, :, kept])


def rebuild(attention, p):
    projected = F.linear(
        torch.from_numpy(p.states), attention.in_proj_weight, attention.in_proj_bias
    )
    return attention.out_proj(aggregate(p.weights, projected[:, -WIDTH:]))


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("additive", [True, False])
def test_multihead_attention_on_a_padded_batch(batch_first, additive):
    attention = nn.MultiheadAttention(WIDTH, 2, dropout=0.5, batch_first=batch_first)
    x = torch.randn((3, 5, WIDTH) if batch_first else (5, 3, WIDTH))
    mask = torch.zeros(3, 5).masked_fill(~REAL, -torch.inf) if additive else ~REAL
    found = capture(attention, x, x, x, key_padding_mask=mask, need_weights=False)
    output, own = attention.eval()(x, x, x, key_padding_mask=mask, average_attn_weights=False)
    assert_cropped(found, own)
    for p, rows, real in zip(found, output.unbind(0 if batch_first else 1), REAL, strict=True):
        assert_close(rebuild(attention, p), rows[real])


def test_a_row_with_nothing_to_attend_to_is_zero_and_the_output_is_unchanged():
    attention, x = nn.MultiheadAttention(WIDTH, 2), torch.randn(5, WIDTH)
    strictly_past = FUTURE | torch.eye(5, dtype=torch.bool)
    outputs = []
    model = Model(
        lambda m: outputs.append(m.attn(x, x, x, attn_mask=strictly_past, need_weights=False)[0]),
        attn=attention,
    )
    (p,) = capture(model)
    assert p.num_nodes == 5
    assert not p.weights[:, 0].any()
    assert_close(rebuild(attention, p), outputs[0])


@pytest.mark.parametrize("shared", [False, True])
def test_transformer_encoder(shared):
    layer = nn.TransformerEncoderLayer(WIDTH, 2, 16, batch_first=True)
    encoder, x = nn.TransformerEncoder(layer, 2).eval(), torch.randn(3, 5, WIDTH)
    if shared:
        encoder.layers[1] = encoder.layers[0]
    real = REAL.sort(descending=True).values  # Padded on the right, as the fused path likes.
    found = capture(encoder, x, src_key_padding_mask=~real)
    second = "layers.0.self_attn#2" if shared else "layers.1.self_attn"
    assert found.layers == ["layers.0.self_attn", second]
    for layer, graphs in zip(encoder.layers, (found[:3], found[3:]), strict=True):
        output, own = layer.self_attn(x, x, x, key_padding_mask=~real, average_attn_weights=False)
        assert_cropped(graphs, own, real)
        assert_close(rebuild(layer.self_attn, graphs[1]), output[1, :3])
        x = layer(x, src_key_padding_mask=~real)


class DotProduct(nn.Module):
    def __init__(self, key_heads=4, **options):
        super().__init__()
        self.options, self.heads = options, [4, key_heads, key_heads]
        self.projection = nn.Linear(WIDTH, 3 * sum(self.heads))

    def project(self, x):
        return self.projection(x).unflatten(-1, (-1, 3)).transpose(-2, -3).split(self.heads, -3)

    def forward(self, x):
        return F.scaled_dot_product_attention(*self.project(x), **self.options)


BIAS = torch.linspace(-2, 2, 100).view(4, 5, 5)
ALL = torch.ones(3, 5, dtype=torch.bool)
PADDING = REAL[:, None, None]


@pytest.mark.parametrize(
    ("options", "bias", "real"),
    [
        ({}, 0, ALL),
        ({"scale": 2.0}, 0, ALL),
        ({"key_heads": 2, "enable_gqa": True}, 0, ALL),
        ({"attn_mask": BIAS}, BIAS, ALL),
        ({"is_causal": True}, (~FUTURE).log(), ALL),
        ({"attn_mask": causal_lower_right(5, 5)}, (~FUTURE).log(), ALL),
        ({"attn_mask": PADDING}, PADDING.log(), REAL),
        ({"attn_mask": ~PADDING * -1e9}, PADDING.log(), REAL),
        ({"attn_mask": PADDING & ~FUTURE}, (PADDING & ~FUTURE).log(), REAL),
    ],
)
def test_scaled_dot_product_attention(options, bias, real):
    layer, x = DotProduct(**options), torch.randn(3, 5, WIDTH)
    found = capture(layer, x)
    q, k, v = (t.repeat_interleave(4 // t.shape[1], dim=1) for t in layer.project(x))
    assert_cropped(found, (q @ k.mT * options.get("scale", 3**-0.5) + bias).softmax(-1), real)
    for p, values, output, kept in zip(found, v, layer(x), real, strict=True):
        assert_close(torch.from_numpy(p.weights) @ values[:, kept], output[:, kept])
        assert_close(torch.from_numpy(p.states), x[p.graph, kept])


def test_dropout_that_ignores_the_mode_is_left_out():
    (p,) = capture(DotProduct(dropout_p=0.9), torch.randn(5, WIDTH))
    assert p.heads == 4
    assert_close(torch.from_numpy(p.weights).sum(-1), torch.ones(4, 5))


def test_a_plain_function_on_ready_made_tensors():
    q, k, v = (torch.randn(1, 2, 5, 4) for _ in range(3))
    (p,) = capture(F.scaled_dot_product_attention, q, k, v)
    assert_close(torch.from_numpy(p.weights), (q @ k.mT / 2).softmax(-1)[0])


def test_half_precision_gives_single_precision_weights():
    with torch.autocast("cpu"):
        (p,) = capture(DotProduct(), torch.randn(1, 5, WIDTH))
    assert_close(torch.from_numpy(p.weights).sum(-1), torch.ones(4, 5))


@pytest.mark.parametrize("length", [5, 7])
def test_cross_attention_is_passed_over_by_name_even_when_it_is_square(length):
    model = nn.Transformer(WIDTH, 2, 1, 2, 16, batch_first=True)
    with pytest.warns(PassedOverWarning, match="decoder.layers.1.multihead_attn: cross-attention"):
        found = capture(model, torch.randn(2, length, WIDTH), torch.randn(2, 5, WIDTH))
    assert [layer.rpartition(".")[2] for layer in found.layers] == ["self_attn"] * 3
    assert list(found.passed_over) == [f"decoder.layers.{i}.multihead_attn" for i in (0, 1)]


@pytest.mark.parametrize("pick", [lambda a, b: (a[:5], b[:5]), lambda a, b: (a[:5], a[5:])])
def test_square_cross_attention_by_a_direct_call(pick):
    def run(m, *inputs):
        x, memory = pick(*inputs)
        return F.scaled_dot_product_attention(m.q(x), m.k(memory), memory)

    model = Model(run, q=nn.Linear(WIDTH, 4), k=nn.Linear(WIDTH, 4))
    with pytest.raises(DecurveError, match="Passed over Model: cross-attention"):
        capture(model, torch.randn(10, WIDTH), torch.randn(10, WIDTH))


def test_self_attention_whose_queries_and_keys_are_different_tensors():
    model = Model(
        lambda m, x: m.attn(m.norm(x), x + 1, x),
        norm=nn.LayerNorm(WIDTH),
        attn=nn.MultiheadAttention(WIDTH, 2),
    )
    assert capture(model, torch.randn(5, WIDTH)).layers == ["attn"]


def test_causal_attention_has_curvature_only_when_symmetrised():
    (p,) = capture(DotProduct(is_causal=True), torch.randn(1, 5, WIDTH))
    with pytest.raises(DecurveError, match=r"(?is)causal.*symmetrize"):
        decurve.curvature(p)
    expected = decurve.curvature(p.weights.astype(float) + p.weights.transpose(0, 2, 1))
    found = decurve.curvature(p, symmetrize=True)
    assert_close(found.to_matrix(), expected.to_matrix(), equal_nan=True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu():
    layer, x = DotProduct(is_causal=True), torch.randn(1, 5, WIDTH)
    (on_cpu,), (on_gpu,) = capture(layer, x), capture(layer.cuda(), x.cuda())
    assert_close(on_gpu.weights, on_cpu.weights, atol=1e-4, rtol=0)
