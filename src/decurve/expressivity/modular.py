"""Rational arithmetic modulo a prime, where sums do not depend on their order.

Equal numbers always have equal residues, so nothing here can split isomorphic graphs, as rounding
would. Unequal numbers share a residue about once in 2 × 10⁹ times.
"""

from fractions import Fraction

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints

# Products fit in 63 bits. (P − 1) / 2 is prime too, so no two floats that differ by a power of
# two share a residue, as 1 and 2³¹ would modulo 2³¹ − 1.
P = 2_147_483_579
_HALF = 16


def residue(value: Fraction) -> int:
    return value.numerator * pow(value.denominator, -1, P) % P


def residues(values: Floats) -> Ints:
    """Each float as the binary fraction that it exactly is."""
    distinct, which = np.unique(values, return_inverse=True)
    return np.array([residue(Fraction(value)) for value in distinct.tolist()], np.int64)[which]


def reciprocal(values: Ints) -> Ints:
    """1 / x, and 0 for 0."""
    distinct, which = np.unique(values, return_inverse=True)
    return np.array([x and pow(x, -1, P) for x in distinct.tolist()], np.int64)[which]


def product(a: sparse.csr_array, x: Ints) -> Ints:
    """a @ x, for rows of `a` with under 2¹⁶ entries. Halving the bits of x averts overflow."""
    high, low = a @ (x >> _HALF) % P, a @ (x & (1 << _HALF) - 1) % P
    return np.asarray(((high << _HALF) + low) % P)


def inverse(matrices: Ints) -> Ints:
    """The inverses of (graphs, n, n) by Gauss–Jordan elimination; zeros for a singular one."""
    count, n, _ = matrices.shape
    rows = np.concatenate([matrices, np.broadcast_to(np.eye(n, dtype=np.int64), matrices.shape)], 2)
    each, regular = np.arange(count), np.ones(count, bool)
    for k in range(n):
        chosen = k + (rows[:, k:, k] != 0).argmax(axis=1)
        pivot = rows[each, chosen]
        regular &= pivot[:, k] != 0
        pivot = pivot * reciprocal(pivot[:, k])[:, None] % P
        rows[each, chosen] = rows[:, k]
        rows[:, :, k:] = (rows[:, :, k:] - rows[:, :, k, None] * pivot[:, None, k:]) % P
        rows[:, k] = pivot
    return np.asarray(rows[:, :, n:] * regular[:, None, None])
