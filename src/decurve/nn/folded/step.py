"""One layer's work on the pair states, a tile of rows at a time, with its gradient.

With z the states before their normalisation, whose scale s and shift are folded into the weights:

    r = ReLU(z Wᵀ + b + ρ((q_v + k_u) ⊙ (z Gᵀ + g)))     the relation; GPNN-PE has no ρ term
    logits = a · r, in each head's share
    z′ = z ⊙ s + r Uᵀ + c                                the next states, with mean and variance

Only z and r are kept for the backward pass. All else is made again, on a tile in the cache.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from decurve.arrays import Reals
from decurve.kernels.attention import heads, modulation, pair_step
from decurve.nn.pairs.fused import Modulate, as_arrays, head_layout

# The numbers in one array's tile. The backward pass has five such tiles in use at once.
TILE = 2**17


class Operands(NamedTuple):
    """The tensors of the formulas above, in their order there, or the gradients of these.

    GPNN-PE has no `queries` to `gain_bias`, and a last layer has no `scale` to `update_bias`.
    """

    states: Tensor
    weight: Tensor
    bias: Tensor
    score: Tensor
    queries: Any = None
    keys: Any = None
    gain: Any = None
    gain_bias: Any = None
    scale: Any = None
    update: Any = None
    update_bias: Any = None


class PairStep(torch.autograd.Function):
    """`apply(index, counts, *operands)` gives r and the logits, then z′, its mean and its variance.

    `index` (2, rows) holds v and u, and `counts` (rows,) how many pairs each row stands for. The
    backward pass overwrites the gradients of r and z′, so these must go nowhere but to the sum of
    messages and to the next step.
    """

    @staticmethod
    def forward(ctx: Any, index: Tensor, counts: Tensor, *tensors: Tensor) -> tuple[Tensor, ...]:
        results = _results(index, counts, Operands(*tensors))
        ctx.save_for_backward(index, counts, *tensors, *results)
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *d_results: Tensor) -> tuple[Tensor | None, ...]:
        index, counts, *saved = ctx.saved_tensors
        x, results = Operands(*saved[: -len(d_results)]), saved[-len(d_results) :]
        if torch.is_grad_enabled():
            return None, None, *_differentiable_gradients(index, counts, x, d_results)
        return None, None, *_gradients(index, counts, x, results, d_results)


def _tiles(states: Tensor) -> Iterator[slice]:
    height = max(TILE // states.shape[1], 1)
    return (slice(first, first + height) for first in range(0, len(states), height))


def _viewed(operands: Operands) -> Any:
    """The operands as arrays, for the kernels. Tiles of arrays are far cheaper to take."""
    return Operands._make(None if each is None else as_arrays(each)[0] for each in operands)


def _product(a: Reals, b: Reals, out: Reals | None = None) -> Reals:
    """a b, on torch's threads. NumPy's would compete with them."""
    into = None if out is None else torch.from_numpy(out)
    return torch.mm(torch.from_numpy(a), torch.from_numpy(b), out=into).numpy()


def _add_product(total: Reals, a: Reals, b: Reals) -> None:
    torch.from_numpy(total).addmm_(torch.from_numpy(a), torch.from_numpy(b))


def _biases(arrays: Any) -> Any:
    return np.stack([arrays.gain_bias, arrays.bias])


def _results(index: Tensor, counts: Tensor, x: Operands) -> list[Tensor]:
    rows, width = x.states.shape
    related, logits = (
        x.states.new_empty(rows, len(x.weight)),
        x.states.new_empty(rows, len(x.score)),
    )
    updated = x.states.new_empty(0 if x.update is None else rows, width)
    moments = x.states.new_zeros(2, width, dtype=torch.float64)
    a, sizes = _viewed(x), head_layout(x.score)
    (v, u), count, r, dots, following, sums = as_arrays(
        index, counts, related, logits, updated, moments
    )
    for tile in _tiles(x.states):
        z = a.states[tile]
        relation = _product(z, a.weight.T, out=r[tile])
        if x.gain is None:
            pair_step.rectify(a.bias, relation)
        else:
            gains = _product(z, a.gain.T)
            modulation.modulate(v[tile], u[tile], a.queries, a.keys, gains, _biases(a), relation)
        heads.head_dots(relation, a.score, dots[tile], sizes)
        if x.update is not None:
            change = _product(relation, a.update.T, out=following[tile])
            pair_step.add_residual(z, a.scale, a.update_bias, count[tile], change, sums)
    if x.update is None:
        return [related, logits]
    mean, square = moments / counts.sum(dtype=torch.float64)
    return [related, logits, updated, mean.float(), (square - mean * mean).clamp(min=0).float()]


def _gradients(
    index: Tensor, counts: Tensor, x: Operands, results: list[Tensor], d_results: tuple[Tensor, ...]
) -> Operands:
    related, (d_related, d_logits, *d_updated) = results[0], map(Tensor.contiguous, d_results)
    others = (None if each is None else each.new_zeros(each.shape) for each in x[1:])
    d = Operands._make([d_updated[0] if d_updated else x.states.new_zeros(x.states.shape), *others])
    a, d_a, sizes = _viewed(x), _viewed(d), head_layout(x.score)
    (v, u), count, r, d_r, d_dots = as_arrays(index, counts, related, d_related, d_logits)
    if d_updated:
        (updated, mean, _), (_, d_mean, d_variance) = results[2:], d_updated
        line = torch.stack([d_mean - 2 * mean * d_variance, 2 * d_variance]) / counts.sum()
        following, d_moments = as_arrays(updated, line)
    for tile in _tiles(x.states):
        z, d_z, relation, d_relation = a.states[tile], d_a.states[tile], r[tile], d_r[tile]
        if d_updated:
            given = z, following[tile], count[tile], d_moments
            pair_step.add_residual_gradients(*given, d_z, d_a.scale, d_a.update_bias)
            _add_product(d_a.update, d_z.T, relation)
            _add_product(d_relation, d_z, a.update)
            pair_step.rescale(d_z, a.scale)
        heads.head_dots_gradients(relation, a.score, d_dots[tile], d_relation, d_a.score, sizes)
        pair_step.rectify_gradients(relation, d_relation, d_a.bias)
        _add_product(d_a.weight, d_relation.T, z)
        _add_product(d_z, d_relation, a.weight)
        if x.gain is not None:
            gains = _product(z, a.gain.T)
            d_gain = np.empty_like(gains)
            roots = v[tile], u[tile], a.queries, a.keys, gains, _biases(a), d_relation
            modulation.root_gradients(*roots, d_a.queries, d_a.keys, d_gain, d_a.gain_bias)
            _add_product(d_a.gain, d_gain.T, z)
            _add_product(d_z, d_gain, a.gain)
    return d


def _differentiable_gradients(
    index: Tensor, counts: Tensor, x: Operands, d_results: tuple[Tensor, ...]
) -> list[Tensor | None]:
    """The gradients by autograd, from the plain formulas, for a second derivative."""
    # Views are new nodes of the graph. The folded weights depend on z, and must not count here.
    x = Operands._make(each if each is None else each.view_as(each) for each in x)
    related = linear(x.states, x.weight, x.bias)
    if x.gain is None:
        related = related.relu()
    else:
        gain = linear(x.states, x.gain, x.gain_bias)
        related = Modulate.apply(index, x.queries, x.keys, gain, related)
    results = [related, (related.unflatten(1, x.score.shape) * x.score).sum(2)]
    if x.update is not None:
        updated = x.states * x.scale + linear(related, x.update, x.update_bias)
        mean = counts @ updated / counts.sum()
        results += [updated, mean, counts @ (updated - mean).square() / counts.sum()]
    wanted = [each for each in x if each is not None and each.requires_grad]
    found = iter(torch.autograd.grad(results, wanted, d_results, create_graph=True))
    return [next(found) if each is not None and each.requires_grad else None for each in x]
