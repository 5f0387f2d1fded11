"""When a curvature counts as negative, and when as zero."""

import numpy as np
from numpy.typing import ArrayLike

from decurve.arrays import Bools, Floats

NEGATIVE_BELOW = -1e-9
"""A curvature is only promised to within 1e-9, so one nearer to zero has no certain sign."""

_TINY = 1e-13


def is_negative(values: ArrayLike, kind: str = "curc") -> Bools:
    """Which curvatures are negative beyond doubt. NaN is not.

    Resistance curvature has the unit of the weights, so a tiny value of it may be a true one.
    """
    return np.asarray(np.less(values, 0.0 if kind == "resistance" else NEGATIVE_BELOW))


def round_tiny_to_zero(values: Floats | float) -> Floats:
    """Replace values under 1e-13 in size by 0, so that rounding errors do not print."""
    return np.where(np.abs(values) < _TINY, 0.0, values)
