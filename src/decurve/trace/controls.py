"""The two controls of a head: its own weights, permuted so that what it learned of pairs is lost.

Both keep each row's weights and the graph's arcs, so sharpness, masks and sparsity survive.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.trace.heads import Heads

_FIT_ROUNDS, _FIT_TOLERANCE = 30, 1e-3
# Equal scores must be ordered by chance, not by position or by rounding.
_TIE_BREAK = 1e-9


def shuffled(heads: Heads, generator: np.random.Generator) -> Heads:
    """Each row's weights in a random order. Only its sharpness is kept."""
    draws = generator.random(heads.weights.shape)
    return replace(heads, weights=_permuted(heads.weights, _groups(heads.receiver, heads), draws))


def matched(heads: Heads, generator: np.random.Generator, alike: bool = False) -> Heads:
    """Each row's weights in an order that keeps the senders' popularity too.

    With log ω(x,y) ≈ a_x + b_y, the scores log ω(x,y) − a_x are permuted within each column.
    Each row then gets its own weights back, in the order of its new scores. With `alike`, all the
    heads are dealt by the same random numbers.
    """
    logs = np.log(heads.weights, out=np.zeros_like(heads.weights), where=heads.weights > 0)
    scores = logs - _row_effects(logs, heads).take(heads.receiver, axis=1)
    shape = scores.shape[1:] if alike else scores.shape
    scores = _permuted(scores, _groups(heads.sender, heads), generator.random(shape))
    scores += _TIE_BREAK * generator.random(shape)
    rows = _groups(heads.receiver, heads)
    seats, dealt = _order_within(rows, scores), _order_within(rows, heads.weights)
    return replace(heads, weights=_seated(heads.weights, dealt, seats))


def _row_effects(logs: Floats, heads: Heads) -> Floats:
    """The a (heads, n) of log ω(x,y) ≈ a_x + b_y on the arcs, by alternating means."""
    arcs: sparse.csr_array = heads.arcs().sign()
    reverse = arcs.T
    in_row, in_column = arcs.sum(axis=1).clip(1), reverse.sum(axis=1).clip(1)
    of_rows, of_columns = heads.row_sums(logs).ravel(), heads.column_sums(logs).ravel()
    a = of_rows / in_row
    for _ in range(_FIT_ROUNDS):
        b = (of_columns - reverse @ a) / in_column
        a, before = (of_rows - arcs @ b) / in_row, a
        if np.abs(a - before).max(initial=0) < _FIT_TOLERANCE:
            break
    return np.asarray(a.reshape(heads.loops.shape))


def _permuted(values: Floats, groups: Ints, draws: Floats) -> Floats:
    """The values (heads, pairs), permuted within their groups by uniform random `draws`."""
    dealt = np.argsort(groups + draws, axis=1)
    return _seated(values, dealt, np.argsort(groups, axis=1, kind="stable"))


def _groups(ends: Ints, heads: Heads) -> Ints:
    """A sort key for each head and pair: by its end, and within that the arcs before the zeros.

    NumPy sorts the smallest kinds of integer in linear time.
    """
    keys = (2 * ends).astype(np.min_scalar_type(2 * heads.num_nodes))
    return np.asarray(keys + (heads.weights == 0))


def _order_within(groups: Ints, values: Floats) -> Ints:
    """In each head, the order of the pairs by their group and then by their value."""
    order = np.argsort(values, axis=1)
    return _taken(order, np.argsort(_taken(groups, order), axis=1, kind="stable"))


def _seated(values: Floats, dealt: Ints, seats: Ints) -> Floats:
    """In each head, the value at `dealt[i]` goes to the place `seats[i]`."""
    moved = np.empty(values.size)
    moved[_flat(seats)] = _taken(values, dealt)
    return moved.reshape(values.shape)


def _taken(values: Floats | Ints, order: Ints) -> Ints:
    return np.asarray(values.take(_flat(order)))


def _flat(order: Ints) -> Ints:
    """Positions within each head as positions in the whole array, which NumPy follows faster."""
    return np.asarray(order + order.shape[1] * np.arange(len(order))[:, None])
