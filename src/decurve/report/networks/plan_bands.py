"""A transport plan as a few bands between two columns of nodes."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from decurve.arrays import Floats, Ints

if TYPE_CHECKING:
    from decurve.geometry import Explanation


class Slot(NamedTuple):
    """One node of a column with its potential, or several pooled, which have none."""

    name: Hashable
    potential: float | None


class Bands(NamedTuple):
    """Band i joins `left[source[i]]` to `right[target[i]]`.

    Its `length` is the mean distance that its `mass` moves, in units of the pair's own distance.
    """

    left: list[Slot]
    right: list[Slot]
    source: Ints
    target: Ints
    mass: Floats
    length: Floats


def bands_of(explanation: "Explanation", most: int) -> Bands:
    """Each column names its `most` weighty nodes, by rising potential, and pools the rest."""
    plan = explanation.plan
    mass, ratio = plan["mass"].to_numpy(), plan["distance"].to_numpy() / explanation.distance
    # A tiny mass that goes very far can decide the curvature.
    weight = mass + mass * ratio / max(mass @ ratio, 1)
    source, left = _slots(plan["source"], weight, explanation.potential, most)
    target, right = _slots(plan["target"], weight, explanation.potential, most)
    ends, band = np.unique([source, target], axis=1, return_inverse=True)
    width = np.bincount(band.ravel(), mass).astype(float)
    mean_ratio = np.bincount(band.ravel(), mass * ratio) / width
    return Bands(left, right, ends[0], ends[1], width, mean_ratio)


def _slots(
    nodes: pd.Series, weight: Floats, potential: pd.Series, most: int
) -> tuple[Ints, list[Slot]]:
    """The slot of each move's node, and the slots."""
    codes, names = pd.factorize(nodes.to_numpy())
    places = potential.index.get_indexer(pd.Index(names, tupleize_cols=False))
    heights = potential.to_numpy()[places]
    named = np.argsort(-np.bincount(codes, weight), kind="stable")
    named = named if len(names) <= most + 1 else named[:most]
    named = named[np.argsort(heights[named], kind="stable")]
    slot = np.full(len(names), len(named))
    slot[named] = np.arange(len(named))
    slots = [Slot(names[i], float(heights[i]) + 0) for i in named]
    return slot[codes], [*slots, Slot(f"{len(names) - len(named):,} others", None)][
        : slot.max() + 1
    ]
