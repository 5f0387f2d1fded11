"""All pairs of one dense matrix, with a lower bound on each curvature and exact values on demand.

Any way of moving μ_x to μ_y costs at least W₁, and so bounds κ(x,y) from below.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.geometry.signs import round_tiny_to_zero
from decurve.geometry.transport import Problem, wasserstein
from decurve.kernels import wide

_MASS_ERROR = 2.0**-47  # in all, of a measure in floats; it may be carried a distance of 1


class Population:
    """Some problems' pairs, of which the defined ones among the first `asked` are the `members`.

    `values` has `count` entries, and is NaN for a pair that is undefined or has not been solved.
    All values and bounds are multiplied by `factor`.
    """

    def __init__(self, problems: Iterable[Problem], count: int, asked: int, factor: int) -> None:
        self.factor = factor
        self._blocks = [
            _Block(problem, nodes, pairs)
            for problem in (replace(each, sampled=True) for each in problems)
            for nodes, pairs in problem.by_component()
        ]
        self._block, self._place = np.full((2, count), -1)
        for number, block in enumerate(self._blocks):
            self._block[block.asked], self._place[block.asked] = number, np.arange(len(block.asked))
        self.members: Ints = np.flatnonzero(self._block[:asked] >= 0)
        self.values: Floats = np.full(count, np.nan)

    def solve(self, pairs: Ints) -> Floats:
        """The exact curvature of these pairs."""
        new = pairs[np.isnan(self.values[pairs]) & (self._block[pairs] >= 0)]
        for block, mine in self._by_block(new):
            self.values[new[mine]] = self.factor * block.curvatures(self._place[new[mine]])
        return self.values[pairs]

    @cached_property
    def rough_bounds(self) -> Floats:
        """For all pairs at once: the bound from sending each mass to all of μ_y in proportion."""
        bounds = np.full(len(self.values), np.nan)
        for block in self._blocks:
            bounds[block.asked] = self.factor * block.rough_bounds()
        return bounds

    def close_bounds(self, pairs: Ints) -> Floats:
        """The same bound after shared mass has been left in place. It takes n² steps a pair."""
        bounds = np.empty(len(pairs))
        for block, mine in self._by_block(pairs):
            bounds[mine] = self.factor * block.close_bounds(self._place[pairs[mine]])
        return bounds

    def _by_block(self, pairs: Ints) -> Iterable[tuple["_Block", Bools]]:
        for number in np.unique(self._block[pairs]):
            yield self._blocks[number], self._block[pairs] == number


class _Block:
    """The pairs of one problem that lie in one component."""

    def __init__(self, problem: Problem, nodes: range, pairs: Ints) -> None:
        self.asked = problem.asked[pairs]
        self._problem, self._nodes, self._pairs = problem, nodes, pairs
        self._x, self._y = problem.x[pairs] - nodes.start, problem.y[pairs] - nodes.start

    def curvatures(self, places: Ints) -> Floats:
        pairs = self._pairs[places]
        return round_tiny_to_zero(
            1 - wasserstein(self._problem, pairs) / self._problem.distance[pairs]
        )

    def rough_bounds(self) -> Floats:
        mu, d = self._matrices
        return self._bounds((mu @ d @ mu.T)[self._x, self._y], self._pairs)

    def close_bounds(self, places: Ints) -> Floats:
        mu, d = self._matrices
        surplus = mu[self._x[places]] - mu[self._y[places]]
        sent, received = np.maximum(surplus, 0), np.maximum(-surplus, 0)
        moving = np.maximum(sent.sum(axis=1), np.finfo(float).tiny)
        return self._bounds(np.einsum("pv,pv->p", sent @ d, received) / moving, self._pairs[places])

    def _bounds(self, costs: Floats, pairs: Ints) -> Floats:
        return 1 - (costs + _MASS_ERROR) / self._problem.distance[pairs]

    @cached_property
    def _matrices(self) -> tuple[Floats, Floats]:
        """μ and d on the component, (n, n)."""
        problem, size = self._problem, len(self._nodes)
        parts, masses = problem.metric.parts, problem.mass_table
        first = parts.cell_bounds[parts.component[self._nodes.start]]
        cells = slice(first, first + size**2)
        assert problem.metric.table is not None
        mu, d = masses[cells] / wide.scale(64), problem.metric.table[cells]
        return mu.reshape(size, size), d.reshape(size, size)
