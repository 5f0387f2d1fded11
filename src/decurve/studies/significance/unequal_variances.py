"""Whether the groups vary by different amounts, judged over all items together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from decurve.arrays import Floats, Ints
from decurve.studies.significance.linear_model import Family

_MOST_ITEMS = 300  # of each family
_DRAWS = 199
_LEVEL = 0.01


def variances_differ(families: Sequence[Family], seed: int) -> bool:
    """A permutation test at the 1% level, of the groups or of the thirds of a score.

    Pairs need none, because each subject's difference keeps its size in every draw.
    """
    study = families[0].design
    if study.paired:
        return False
    values = np.hstack([_residuals(each) for each in families if each.design is study])
    rng = np.random.default_rng([seed, 2])
    dealt = np.vstack([study.group, rng.permuted(np.tile(study.group, (_DRAWS, 1)), axis=1)])
    scores = _unevenness(values, dealt)
    return bool(np.mean(scores >= scores[0] * (1 - 1e-9)) <= _LEVEL)


def _residuals(family: Family) -> Floats:
    """What the covariates leave of some evenly spaced items, of shape (rows, items)."""
    some = slice(None, None, 1 + family.values.shape[1] // _MOST_ITEMS)
    given = None if family.given is None else family.given[..., some]
    family = replace(family, values=family.values[:, some], given=given)
    values = np.full(family.known.shape, np.nan)
    for fit in family.fits():
        values[fit.items[:, None], fit.rows] = fit.reduced
    return values.T


def _unevenness(values: Floats, dealt: Ints) -> Floats:
    """For each assignment, Σ ν (s / s̄ − 1)² over items and groups, where s̄ is the mean s by ν."""
    known, values = 1.0 * ~np.isnan(values), np.nan_to_num(values)
    members = 1.0 * np.equal.outer(np.unique(dealt[0]), dealt)
    count, total, squares = (members @ power for power in (known, values, values**2))
    freedom = np.maximum(count - 1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.sqrt(np.maximum(squares - total**2 / count, 0) / freedom)
        usual = np.nansum(freedom * spread, axis=0) / freedom.sum(axis=0)
        return np.asarray(np.nansum(freedom * (spread / usual - 1) ** 2, axis=(0, 2)))
