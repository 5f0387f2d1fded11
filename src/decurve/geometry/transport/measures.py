"""The measures μ_x, rounded once to the integers that the solvers take."""

from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from decurve.arrays import Bools, Floats
from decurve.geometry.options import Options
from decurve.geometry.transport.metric import TOLERANCE, ScaledMetric
from decurve.geometry.walk import mean_kernel, precise
from decurve.graph.csr import keep_entries, normalise_rows, rows_of, with_data
from decurve.kernels import wide
from decurve.kernels.simplex.wasserstein import Measures

_FLOAT_MASS_ERROR = 2.0**-49


def to_measures(kernel: sparse.csr_array, masses: NDArray[Any], bits: int) -> Measures:
    """Masses that have been multiplied by `wide.scale`, on the entries of `kernel`."""
    start, node = kernel.indptr.astype(np.int64), kernel.indices.astype(np.uint32)
    return Measures(start, node, wide.integers(masses, bits))


def point_masses(nodes: int, bits: int) -> Measures:
    """The measures that keep all their mass on their own node."""
    return to_measures(sparse.csr_array((nodes, nodes)), np.empty(0), bits)


def uniform_measures(omega: sparse.csr_array, idleness: float) -> Measures:
    """The 64-bit measures that share the moving mass equally among a node's neighbours."""
    degree = omega.indptr[1:] - omega.indptr[:-1]
    return to_measures(omega, np.rint((1 - idleness) * wide.scale(64) / degree.repeat(degree)), 64)


def floats_suffice(span: Floats) -> Bools:
    """Whether a float's rounding of a mass is harmless, carried `span` times as far as d(x,y)."""
    return span * _FLOAT_MASS_ERROR <= TOLERANCE


def row_measures(
    kernel: sparse.csr_array, bits: int, in_decimals: bool, idleness: float
) -> Measures:
    """(1 − p) P_x + p δ_x, where P_x is row x scaled to sum to 1 and p is the idleness."""
    away, shares = rows_of(kernel) != kernel.indices, normalise_rows(kernel).data
    if not in_decimals:
        masses = np.rint(shares * ((1 - idleness) * wide.scale(bits)))
        return to_measures(keep_entries(kernel, away), masses[away], bits)
    with precise.precision(bits // 3):
        weights, totals = precise.decimals(kernel.data), np.zeros(kernel.shape[0], object)
        np.add.at(totals, rows_of(kernel), weights)
        moving = (1 - Decimal(idleness)) * int(wide.scale(bits))
        masses = weights / totals[rows_of(kernel)] * moving + Decimal("0.5")
    return to_measures(keep_entries(kernel, away), masses[away], bits)


def walk_measures(metric: ScaledMetric, bits: int, in_decimals: bool, options: Options) -> Measures:
    """(1 − p) μ_x + p δ_x, where μ is the mean transition kernel and p the idleness."""
    parts = metric.parts
    # Where ω is symmetric, a mass is as small as its distance is long, and floats always do.
    if not in_decimals or parts.symmetric:
        kernel = mean_kernel(parts, options.threads)
        masses = np.rint(kernel.data * ((1 - options.idleness) * wide.scale(bits)))
        return to_measures(kernel, masses, bits)
    digits = precise.FLOAT_DIGITS + int(np.log10(metric.span.max()))
    entries = [precise.mean_kernel(parts.block(c), digits) for c in range(len(parts.sizes))]
    marks = with_data(parts.omega, np.ones(parts.omega.nnz))
    with precise.precision(digits + 5):
        moving = (1 - Decimal(options.idleness)) * int(wide.scale(bits))
        return to_measures(marks + marks.T, np.concatenate(entries) * moving + Decimal("0.5"), bits)
