"""P-values corrected for all the tests of a study, by the most extreme score of each draw."""

from collections.abc import Sequence

import numpy as np

from decurve.arrays import Floats

TIE = 1e-7
"""Scores that are nearer than this are equal."""

_DIGITS = 9


def typical_magnitude(*values: Floats) -> float:
    """The magnitude that nine in ten of the values stay under, or 1 if they are all nearly 0."""
    known = np.concatenate([abs(each[np.isfinite(each)]) for each in values])
    usual = float(np.quantile(known, 0.9)) if len(known) else 0.0
    return usual if usual > 1e-12 else 1.0


def round_to_keep_ties(values: Floats, like: Floats) -> Floats:
    """The values to nine digits of the typical magnitude of `like`.

    Scores that are equal but for the rounding of floats then tie, as a permutation test needs.
    """
    return np.round(values, _DIGITS - int(np.log10(typical_magnitude(like))))


def most_extreme(scores: Floats) -> Floats:
    """The greatest score in each row, and at least 0. NaN does not count."""
    return np.asarray(np.fmax.reduce(scores, axis=-1, initial=0.0))


def corrected(scores: Sequence[Floats], maxima: Sequence[Floats]) -> list[Floats]:
    """For each score, the share of the draws that have a score as extreme in any family of tests.

    This is the method of the maximum statistic (Westfall and Young 1993). A family, such as the
    edges, may have far more tests than another. So a score is measured by its rank among the
    maxima of its own family, and the greater score wins only between equal ranks.

    Args:
        scores: For each family, the observed scores. Greater is more extreme.
        maxima: For each family, the `most_extreme` score of every draw, the observed one included.

    Returns:
        For each family, the corrected p-values. They are NaN where the score is.
    """
    best = np.sort(np.min([_standing(each, each) for each in maxima], axis=0))
    pairs = zip(scores, maxima, strict=True)
    counts = (best.searchsorted(_standing(*pair) + TIE, "right") for pair in pairs)
    return [
        np.where(np.isnan(family), np.nan, count / len(best))
        for family, count in zip(scores, counts, strict=True)
    ]


def _standing(scores: Floats, maxima: Floats) -> Floats:
    """The number of maxima that reach each score, plus a fraction that falls as the score grows."""
    scores = np.fmax(scores, 0)
    reaching = len(maxima) - np.sort(maxima).searchsorted(scores - TIE)
    return np.asarray(reaching + 1 / (2 + scores))
