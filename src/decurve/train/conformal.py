"""Intervals around predicted numbers, by split conformal prediction (Lei et al. 2018).

With n errors on graphs that the model was not fitted to, the ⌈0.9 (n + 1)⌉-th smallest bounds the
error on a new graph from the same population with a chance of at least 90%.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil

import numpy as np
from pydantic import BaseModel

from decurve.arrays import Floats

COVERAGE = 0.9
# With fewer, the interval would reach to the very largest error, and its width would be luck.
LEAST_ERRORS = 20


class ValidationErrors(BaseModel):
    """A model's predictions less the labels, (graphs, targets), with None for a missing label.

    Models that were validated on the same graphs have the same `key`.
    """

    key: str
    errors: list[list[float | None]]


def pooled_errors(members: Sequence[ValidationErrors], targets: int) -> Floats:
    """The errors (graphs, targets) of the members' mean, as far as they share validation graphs.

    Those of members with other graphs, such as the folds of a cross-validation, are pooled. A mean
    errs less than its members, so its interval is then on the wide side.
    """
    alike = defaultdict(list)
    for member in members:
        alike[member.key].append(np.array(member.errors, np.float64).reshape(-1, targets))
    return np.concatenate([np.mean(errors, axis=0) for errors in alike.values()])


def half_width(errors: Floats) -> float:
    """How far one target's interval reaches to each side. It is NaN if the errors are too few."""
    sizes = np.sort(abs(errors[~np.isnan(errors)]))
    if len(sizes) < LEAST_ERRORS:
        return np.nan
    return float(sizes[ceil(COVERAGE * (len(sizes) + 1) - 1e-9) - 1])


def missing_interval_notes(errors: Floats, targets: Sequence[str]) -> list[str]:
    """A note for each target that has no interval."""
    counts = (~np.isnan(errors)).sum(axis=0)
    return [
        f"no interval{f' for {target}' * (len(targets) > 1)}: it needs {LEAST_ERRORS} validation "
        f"labels, and the run had {count}"
        for target, count in zip(targets, counts, strict=True)
        if count < LEAST_ERRORS
    ]
