"""The median, the mean and the negative share of curvatures, of which some may be undefined."""

from typing import Any

import numpy as np

from decurve.arrays import Floats
from decurve.geometry.signs import is_negative


def statistics_of(kappa: Floats, kind: str = "curc") -> dict[str, Any]:
    """Statistics of each row of `kappa` (matrices, pairs), over the `pairs` that are not NaN.

    Examples:
        >>> found = statistics_of(np.array([[-1, 0, np.nan, 0.25, 1], [np.nan] * 5]))
        >>> [found[name].tolist() for name in ("median", "negative_share", "pairs")]
        [[0.125, nan], [0.25, nan], [4, 0]]
    """
    defined = np.count_nonzero(~np.isnan(kappa), axis=1)
    count = np.where(defined > 0, defined, np.nan)
    # NaNs sort last; one more lets a row without pairs be indexed.
    ordered = np.sort(np.column_stack([kappa, np.full(len(kappa), np.nan)]), axis=1)
    rows = np.arange(len(kappa))
    return {
        "mean": np.nansum(kappa, axis=1) / count,
        "median": (ordered[rows, (defined - 1) // 2] + ordered[rows, defined // 2]) / 2,
        "min": ordered[:, 0],
        "negative_share": np.count_nonzero(is_negative(kappa, kind), axis=1) / count,
        "pairs": defined,
    }
