"""Measures of a layer that need no curvature: entropy, the share of sinks, and over-smoothing."""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr

from decurve.arrays import Floats, Ints, Reals
from decurve.trace.heads import Heads

_NUMBERS_AT_ONCE = 1 << 18
# A sender is popular if it receives more than this many even shares.
_POPULAR = 2
# A node that gives the sinks this much of its weight does not use the head.
PARKED_SHARE = 0.8


def attention_entropy(heads: Heads) -> Floats:
    """Per head, the mean over receivers of −Σ p ln p, for p the row over its sum, with its loop."""
    total = _row_totals(heads)
    per_row = heads.row_sums(entr(heads.weights / total[:, heads.receiver]))
    return _mean_over_rows(per_row + entr(heads.loops / total))


def self_share(heads: Heads) -> Floats:
    """Per head, the mean share of a row that the receiver keeps; curvature does not see it."""
    return _mean_over_rows(heads.loops / _row_totals(heads))


def sink_excess(heads: Heads) -> Floats:
    """What each popular sender receives beyond an even share, (heads, n); 0 for the others.

    A sender's share is the mean of its column, once self-weights are dropped and rows sum to 1.
    Its even share is what it would get if each row were spread evenly over its arcs, so that a
    causal mask alone makes nobody popular.
    """

    def shares(weights: Floats) -> Floats:
        totals = heads.row_sums(weights)
        rows = np.count_nonzero(totals, axis=1, keepdims=True).clip(1)
        columns = heads.column_sums(weights / np.where(totals > 0, totals, 1)[:, heads.receiver])
        return np.asarray(columns / rows)

    taken, even = shares(heads.weights), shares(np.sign(heads.weights))
    return np.where(taken > _POPULAR * even, taken - even, 0.0)


def parked_by_node(heads: Heads, sinks: Sequence[int]) -> Floats:
    """(heads, n): the share of each row that goes to the sinks. It is NaN for the sinks' own."""
    shares = heads.row_sums(heads.weights * np.isin(heads.sender, sinks)) / _row_totals(heads)
    return np.where(np.isin(np.arange(heads.num_nodes), sinks) | (not sinks), np.nan, shares)


def parked_share(heads: Heads, sinks: Sequence[int]) -> Floats:
    """Per head, the mean share of a row that goes to the sinks, over the rows of other nodes."""
    return _mean_over_rows(parked_by_node(heads, sinks))


def nodes_at_work(heads: Heads, sinks: Sequence[int]) -> Floats:
    """Per head, the number of nodes that give the sinks less than `PARKED_SHARE`; NaN for no sinks.

    A head may do all its work at one token, so its mean share does not tell whether it is idle.
    """
    shares = parked_by_node(heads, sinks)
    return np.where(np.isnan(shares).all(axis=1), np.nan, (shares < PARKED_SHARE).sum(axis=1))


def collapse(states: Reals) -> float:
    """The mean cosine between the states (n, d) of two different nodes.

    It ignores each node's scale, since a GCN's states converge to √(degree + 1) times one vector.
    It is 1 once all point one way, and about 0 for independent states or for two opposite classes.
    States of zero count as one more direction. It is NaN for one node, or for a width of 1.
    """
    n, width = states.shape
    if min(n, width) < 2 or not np.isfinite(states).all():
        return np.nan
    lengths = np.sqrt(np.einsum("nd,nd->n", states, states, dtype=float))
    alive = lengths > 0
    total = np.einsum("n,nd->d", alive / np.where(alive, lengths, 1), states)
    return float(min((total @ total + np.sum(~alive) ** 2 - n) / (n * (n - 1)), 1))


def energy_of_all_pairs(states: Floats) -> float:
    """`dirichlet_energy` over all pairs, which is twice the variance of the states."""
    scale = np.square(states).sum(axis=1).mean()
    if not (len(states) > 1 and 0 < scale < np.inf):
        return np.nan
    return float(2 * states.var(axis=0, ddof=1).sum() / scale)


def dirichlet_energy(states: Floats, source: Ints, target: Ints) -> float:
    """The mean of ‖h_u − h_v‖² over the given pairs, over the mean of ‖h_v‖².

    Scaling the states changes nothing. It is 0 once neighbours are alike, and about 2 for
    independent states. Where degrees differ it stays high in an over-smoothed GCN: see `collapse`.
    """
    pairs = np.column_stack([source, target])[source != target]
    scale = np.square(states).sum(axis=1).mean()
    if not (len(pairs) and 0 < scale < np.inf):
        return np.nan
    chunks = np.array_split(pairs, 1 + len(pairs) * states.shape[1] // _NUMBERS_AT_ONCE)
    energy = sum(np.square(states[chunk[:, 0]] - states[chunk[:, 1]]).sum() for chunk in chunks)
    return float(energy / len(pairs) / scale)


def _row_totals(heads: Heads) -> Floats:
    total = heads.row_sums(heads.weights) + heads.loops
    return np.where(total > 0, total, np.nan)


def _mean_over_rows(values: Floats) -> Floats:
    """The mean over the receivers that take anything at all; the others hold NaN."""
    rows = np.count_nonzero(~np.isnan(values), axis=1)
    return np.asarray(np.nansum(values, axis=1) / np.where(rows, rows, np.nan))
