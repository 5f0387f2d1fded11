"""The adjacency functions of `decurve.nn`, in exact form.

Each yields channels of whole numbers: sparse over some pairs, or dense over all. Refinement asks
only which pairs have equal features, so a channel may be any one-to-one image of the true one.
Thus an entry of S = D^−½ A D^−½, which is irrational but not negative, is given as its square.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Ints
from decurve.errors import DecurveError
from decurve.expressivity.counting import clique_counts, least_connected, ring_counts
from decurve.expressivity.modular import P, inverse, product, reciprocal, residue
from decurve.expressivity.stack import Stack

Channel: TypeAlias = Ints | sparse.sparray
Channels = Iterator[Channel]
ExactAdjacency = Callable[[Stack], Channels]

_GENERIC_POINT = 1_234_567_891


def plain(graphs: Stack) -> Channels:
    """The weights a_vu."""
    yield graphs.a


def row_normalised(graphs: Stack) -> Channels:
    """a_vu / d_v."""
    yield graphs.scaled(graphs.degree)


def symmetric(graphs: Stack) -> Channels:
    """a_vu / √(d_v d_u)."""
    graphs.require_positive("symmetric")
    s = graphs.scaled(graphs.degree)
    s.data = s.data * graphs.a.data % P * reciprocal(graphs.degree)[s.indices] % P
    yield s


def degree_coordinates(graphs: Stack) -> Channels:
    """[a_vu, 1 / d_v, 1 / d_u], on the edges."""
    yield (a := graphs.a.tocoo())
    for end in a.coords:
        yield sparse.coo_array((graphs.degree[end], a.coords), shape=a.shape)


def degrees(graphs: Stack, limit: int) -> Channels:
    """Each node's numbers of edges in and out, up to `limit` − 1."""
    for end in (graphs.receiver, graphs.sender):
        yield _on_nodes(np.bincount(end, minlength=graphs.size).clip(max=limit - 1))


def complete(graphs: Stack) -> Channels:
    """No feature. All pairs then pass on only the counts of colours, which are compared anyway."""
    yield _on_nodes(np.zeros(graphs.size, np.int64))


def rrwp(graphs: Stack, steps: int) -> Channels:
    """[I, M, …, M^(steps−1)]_vu, with M = D⁻¹ A."""
    return islice(_powers(graphs, graphs.degree), steps)


def rwse(graphs: Stack, steps: int) -> Channels:
    """[M, …, M^steps]_vv."""
    nodes = np.arange(graphs.size)
    for power in islice(_powers(graphs, graphs.degree), 1, steps + 1):
        yield _on_nodes(power[nodes, nodes % graphs.n])


def spd(graphs: Stack, limit: int) -> Channels:
    """The hops from u to v. Those past `limit` are alike, and "no path" is a value of its own."""
    yield _hops(graphs).clip(max=limit + 1)


def shells(graphs: Stack, hops: int) -> Channels:
    """Which of the first shells around v holds u. Refinement itself counts a shell's members."""
    distance = _hops(graphs)
    yield np.where((distance > 0) & (distance <= hops), distance, 0)


def chebyshev(graphs: Stack, terms: int) -> Channels:
    """[T_0, …, T_(terms−1)](−S)_vu. Two pairs agree in these just if they do in the powers of S."""
    graphs.require_positive("chebyshev")
    graphs = graphs.without_loops()
    return _symmetric_powers(graphs, graphs.a.sum(axis=0) % P, terms)


def powers(graphs: Stack, terms: int) -> Channels:
    """[I, S, …, S^(terms−1)]_vu. Polynomials of each degree, such as Jacobi's, tell the same."""
    graphs.require_positive("powers")
    return _symmetric_powers(graphs, graphs.degree, terms)


def spline(graphs: Stack, count: int) -> Channels:
    """All powers of S, for A + Aᵀ. They fix every function of the Laplacian, and so its splines."""
    graphs.require_positive("spline")
    yield graphs.identity()
    yield _resolvent(graphs.symmetrised(), _GENERIC_POINT)


def cliques(graphs: Stack) -> Channels:
    """The numbers of edges and of triangles among each pair's common neighbours."""
    for counts in clique_counts(graphs.a):
        counts.data %= P
        yield counts


def rings(graphs: Stack, longest: int) -> Channels:
    """The number of rings of each size that hold both nodes of a pair."""
    yield from ring_counts(graphs.a, longest)


def laser(graphs: Stack, hops: int) -> Channels:
    """The distance of each pair that LASER keeps, at a density of a half."""
    yield least_connected(graphs.a, hops, density=0.5)


def ppr(graphs: Stack, teleport: Fraction) -> Channels:
    """α (I − (1 − α) S)⁻¹ with loops, before any cut-off."""
    graphs.require_positive("ppr")
    if not teleport < 1:
        raise DecurveError(f"'ppr' needs a chance between 0 and 1, not {float(teleport)}.")
    yield _resolvent(graphs.with_loops(), residue(1 - teleport))


def heat(graphs: Stack, time: Fraction) -> Channels:
    """exp(t (S − I)) with loops, before any cut-off.

    By the Lindemann–Weierstrass theorem two entries are equal, at any rational t > 0, just when
    they are equal in every power of S, and so in (I − z S)⁻¹ at a generic z.
    """
    graphs.require_positive("heat")
    yield _resolvent(graphs.with_loops(), _GENERIC_POINT)


def with_loops(function: Callable[..., Channels]) -> Callable[..., Channels]:
    """`function` on graphs in which every node that had no loop has one of weight 1."""
    return lambda graphs, *numbers: function(graphs.with_loops(), *numbers)


def from_callable(function: Callable[[Any], Any]) -> ExactAdjacency:
    """A user's function of one dense A (n, n), which returns exact values (n, n, ...)."""
    return partial(_called, function)


def _called(function: Callable[[Any], Any], graphs: Stack) -> Channels:
    n, whole = graphs.n, (graphs.weight % 1 == 0).all() and (np.abs(graphs.weight) < 2**31).all()
    graphs.require_dense()
    a = np.zeros((graphs.size, n), np.int64 if whole else object)
    weight = np.array([Fraction(weight) for weight in graphs.weight.tolist()]).astype(a.dtype)
    np.add.at(a, (graphs.receiver, graphs.sender % n), weight)
    features = [np.asarray(function(block)) for block in a.reshape(-1, n, n)]
    if any(f.shape[:2] != (n, n) or f.shape != features[0].shape for f in features):
        raise DecurveError(
            f"An adjacency function must return ({n}, {n}) or ({n}, {n}, channels), "
            f"not {features[-1].shape}."
        )
    for channel in np.concatenate(features).reshape(graphs.size * n, -1).T:
        codes, values = pd.factorize(channel, use_na_sentinel=False)
        if any(_may_be_rounded(value) for value in values):
            raise DecurveError(
                "The adjacency function returned floats, whose rounding can split isomorphic "
                "graphs. Return integers or fractions.Fraction."
            )
        yield codes.reshape(graphs.size, n)


def _may_be_rounded(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return not (np.isinf(value) or (abs(float(value)) < 2**24 and value.is_integer()))
    return isinstance(value, complex | np.complexfloating)


def _on_nodes(values: Ints) -> sparse.sparray:
    """Node values as a diagonal channel. They are raised by 1, since a zero would be no pair."""
    return sparse.diags_array(values + 1, dtype=np.int64)


def _powers(graphs: Stack, degree: Ints) -> Iterator[Ints]:
    power, walk = graphs.identity(), graphs.scaled(degree)
    while True:
        yield power
        power = product(walk, power)


def _symmetric_powers(graphs: Stack, degree: Ints, terms: int) -> Channels:
    of_walk = islice(_powers(graphs, degree), terms)
    yield next(of_walk)
    yield from (_squared(graphs, power, degree) for power in of_walk)


def _squared(graphs: Stack, of_walk: Ints, degree: Ints) -> Ints:
    """g(S)²_vu from g(D⁻¹ A), since S = D^½ (D⁻¹ A) D^−½."""
    ratio = degree[:, None] * graphs.of_senders(reciprocal(degree)) % P
    return np.asarray(of_walk * of_walk % P * ratio % P)


def _resolvent(graphs: Stack, z: int) -> Ints:
    system = (graphs.identity() - z * graphs.dense(graphs.scaled(graphs.degree))) % P
    solved = inverse(system.reshape(-1, graphs.n, graphs.n)).reshape(system.shape)
    return _squared(graphs, solved, graphs.degree)


def _hops(graphs: Stack) -> Ints:
    """The distance in hops of every pair, which is −1 where there is no path."""
    hops = [csgraph.dijkstra(block, unweighted=True) for block in graphs.blocks(graphs.a)]
    return np.asarray(np.nan_to_num(np.concatenate(hops), posinf=-1), np.int64)
