"""A metric that the user gives, as distances or as the vectors between which they are measured."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import distance

from decurve.arrays import Floats, Reals
from decurve.errors import DecurveError
from decurve.graph import Propagation
from decurve.graph.matrix import from_tensor, is_tensor

MOST_NODES = 5000
_MOST_ON_THE_DIAGONAL = 1e-3  # of the longest distance; float32 routines leave 3e-4 there


@dataclass(frozen=True, eq=False)
class GroundMetric:
    """For each matrix of a stack, either its distances (n, n) or its nodes' vectors (n, d)."""

    numbers: Reals
    are_vectors: bool
    symmetric: bool

    def only(self, matrices: slice) -> "GroundMetric":
        return GroundMetric(self.numbers[matrices], self.are_vectors, self.symmetric)

    def distances(self) -> Floats:
        """All distances, (matrices, n, n)."""
        numbers = self.numbers.astype(np.float64)
        if self.are_vectors:
            # pdist subtracts before it squares, so close vectors keep their distance's digits.
            return np.stack([distance.squareform(distance.pdist(each)) for each in numbers])
        return numbers * (1 - np.eye(numbers.shape[-1]))


def ground_metric(metric: Any, data: Any, nodes: pd.Index, shape: tuple[int, ...]) -> GroundMetric:
    """The metric for the kernel `data`, a stack of this `shape`: `metric`, or its value vectors."""
    if len(nodes) > MOST_NODES:
        raise DecurveError(
            f"'ollivier' keeps a distance for every pair, so it takes up to {MOST_NODES:,} nodes, "
            f"and this graph has {len(nodes):,}. kind='curc' has no such limit."
        )
    if metric is None:
        return GroundMetric(_value_vectors(data), are_vectors=True, symmetric=True)
    numbers, size = _as_numbers(metric, nodes), len(nodes)
    try:
        if numbers.shape[-2:] != (size, size):
            raise ValueError
        stack = np.broadcast_to(numbers, (*shape, size, size)).reshape(prod(shape), size, size)
    except ValueError:
        raise DecurveError(
            f"metric must hold the distances between the {size} nodes, with the shape "
            f"{(*shape, size, size)} or {(size, size)}, but its shape is {numbers.shape}."
        ) from None
    _check_distances(numbers, nodes)
    return GroundMetric(stack, False, np.array_equal(numbers, numbers.swapaxes(-1, -2)))


def _value_vectors(data: Any) -> Reals:
    if not isinstance(data, Propagation) or data.values is None:
        raise DecurveError(
            "'ollivier' needs the distances between the nodes. Pass them as metric=, a matrix "
            "(n, n), or measure a captured layer that has its value vectors."
        )
    vectors = np.asarray(data.values)
    if vectors.ndim != 3 or vectors.shape[:2] != (data.heads, data.num_nodes):
        raise DecurveError(
            f"The value vectors of {data.layer!r} must have the shape ({data.heads}, "
            f"{data.num_nodes}, d), not {vectors.shape}."
        )
    if not np.isfinite(vectors).all():
        raise DecurveError(f"The value vectors of {data.layer!r} are not all finite.")
    return vectors


def _as_numbers(metric: Any, nodes: pd.Index) -> Floats:
    if isinstance(metric, pd.DataFrame):
        names = nodes.map(str)
        metric = metric.rename(index=str, columns=str)
        for labels in metric.axes:
            if labels.has_duplicates or not names.isin(labels).all():
                wrong = [*names.difference(labels), *labels[labels.duplicated()]][0]
                raise DecurveError(
                    f"A labelled metric is matched by name, and needs one row and one column "
                    f"named {wrong!r}. To match by position, pass metric.to_numpy()."
                )
        metric = metric.loc[names, names]
    try:
        if isinstance(metric, str) or sparse.issparse(metric):
            raise TypeError
        return np.asarray(from_tensor(metric) if is_tensor(metric) else metric, np.float64)
    except (TypeError, ValueError):
        raise DecurveError(
            f"metric must be a dense matrix of distances, not a {type(metric).__name__}."
        ) from None


def _check_distances(numbers: Floats, nodes: pd.Index) -> None:
    if not (sound := np.isfinite(numbers) & (numbers >= 0)).all():
        entry = np.unravel_index(sound.argmin(), sound.shape)
        x, y = nodes[list(entry[-2:])].tolist()
        raise DecurveError(
            f"The metric's distance from {x!r} to {y!r} is {numbers[entry]}, but distances must be "
            "finite and not negative."
        )
    if numbers.diagonal(0, -2, -1).max() > _MOST_ON_THE_DIAGONAL * numbers.max():
        raise DecurveError(
            "The metric's diagonal must be 0, since a node is at no distance from itself. Are "
            "these similarities?"
        )
