"""Counts of curvatures on one fixed grid, so that any number of them pool in little memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from decurve.arrays import Floats, Ints

# Cells are 0.0001 wide at κ = 1, where attention starts, and 0.2% of |1 − κ| far from it.
_KNEE, _CELL = 0.05, 0.002


def _position(kappa: ArrayLike) -> Floats:
    return np.asarray(np.arcsinh(np.subtract(kappa, 1) / _KNEE) / _CELL)


@dataclass(frozen=True, eq=False)
class Histogram:
    """`counts[i]` values fell into the grid's cell number `cells[i]`; cells ascend.

    A cell includes its upper end. Cell 0 ends at κ = 1, so that nothing seems to pass that bound.
    """

    cells: Ints
    counts: Ints

    @classmethod
    def of(cls, values: Floats) -> Self:
        """Count the finite ones among `values`."""
        position = _position(values[np.isfinite(values)])
        return cls(*np.unique(np.ceil(position).astype(np.int64), return_counts=True))

    @classmethod
    def pooled(cls, parts: Iterable[Self]) -> Self:
        parts = [cls.of(np.empty(0)), *parts]
        cells, where = np.unique(np.concatenate([p.cells for p in parts]), return_inverse=True)
        counts = np.bincount(where, np.concatenate([p.counts for p in parts]))
        return cls(cells, counts.astype(np.int64))

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def quantiles(self, shares: ArrayLike) -> Floats:
        """The middle of the cell in which each of `shares` of the values is reached."""
        where = np.searchsorted(self.counts.cumsum(), np.multiply(shares, self.total))
        return np.asarray(1 + _KNEE * np.sinh(_CELL * (self.cells[where] - 0.5)))

    def share_below(self, kappa: ArrayLike) -> Floats:
        """The share of the values below each `kappa`, taking them as even within a cell."""
        after = self.counts.cumsum()
        edges = np.column_stack([self.cells - 1, self.cells]).ravel()
        below = np.column_stack([after - self.counts, after]).ravel()
        return np.asarray(np.interp(_position(kappa), edges, below) / self.total)
