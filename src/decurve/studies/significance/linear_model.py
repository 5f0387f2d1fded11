"""One linear model for groups, scores, pairs and covariates, fitted to many items.

Its statistic is Wald's, with the HC2 estimate of variance (MacKinnon and White 1985), which lets
every graph have a variance of its own. For two groups without covariates that is Welch's t, and
for pairs it is the paired t.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from decurve.arrays import Bools, Floats, Ints
from decurve.kernels.sandwich import wald_scores
from decurve.studies.significance.design import Design
from decurve.studies.significance.least_squares import centred, orthonormal, residuals

_ROUNDING = 1e-9  # of the values' usual size: a spread below this is none
_CELLS_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False)
class Family:
    """Items of one sort, such as all nodes, that are tested under one design.

    Attributes:
        design: The design.
        values: Of shape (graphs, items), for all graphs. A gap is NaN.
        size: The usual size of the values, by which rounding is told from variation. By default
            each item has its own.
        given: Further covariates that each item has of its own, of shape (columns, graphs, items).
    """

    design: Design
    values: Floats
    size: float | None = None
    given: Floats | None = None

    @cached_property
    def known(self) -> Bools:
        """Which rows of the design count for each item, of shape (items, rows)."""
        known = ~np.isnan(self.values[self.design.graphs].T)
        if self.given is not None:
            known &= ~np.isnan(self.given[:, self.design.graphs]).any(axis=0).T
        if not self.design.paired:
            return np.asarray(known)
        groups, subjects = len(self.design.groups), self.design.sizes[0]
        return np.tile(known.reshape(len(known), groups, subjects).all(axis=1), groups)

    def fits(self) -> Iterator["Fit"]:
        """The items that can be tested, in batches that have equally many rows."""
        counts = self.known.sum(axis=1)
        columns = np.vstack([self.design.nuisance, self.design.tested])
        width = len(columns) + (0 if self.given is None else len(self.given))
        for count in np.unique(counts[counts > 2]):
            items = np.flatnonzero(counts == count)
            at_once = max(1, _CELLS_AT_ONCE // (count * width))
            for start in range(0, len(items), at_once):
                if len((fit := self._fit(items[start : start + at_once], columns)).items):
                    yield fit

    def _fit(self, items: Ints, columns: Floats) -> "Fit":
        rows = np.nonzero(self.known[items])[1].reshape(len(items), -1)
        graphs, blocks = self.design.graphs[rows], self.design.blocks(rows.shape[1])
        # Without gaps or covariates of their own, all items have one model.
        shared = self.given is None and rows.shape[1] == columns.shape[1]
        model = np.arange(len(items)) * (not shared)
        columns = columns[:, rows[:1] if shared else rows]
        if self.given is not None:
            columns = np.concatenate([self.given[:, graphs, items[:, None]], columns])
        basis, lengths = orthonormal(np.ascontiguousarray(columns.swapaxes(0, 1)), blocks)

        tested = len(self.design.tested)
        free = 1 - blocks / rows.shape[1] - (basis**2).sum(axis=1)
        # A row that is fitted exactly shows no variance, so the test must not rest on it.
        exact, counts = free < 1e-8, abs(basis[:, -tested:]) > 1e-7
        sound = np.all(counts.any(axis=2), axis=1) & ~(exact & counts.any(axis=1)).any(axis=1)
        items, rows, graphs, model = (each[sound[model]] for each in (items, rows, graphs, model))

        values = self.values[graphs, items[:, None]]
        left = residuals(centred(values, blocks), basis[model, :-tested])
        noise = _ROUNDING * (abs(values).max(axis=1) if self.size is None else self.size)
        left[np.sqrt((left**2).mean(axis=1)) <= noise] = 0
        freedom = rows.shape[1] - blocks - basis.any(axis=2).sum(axis=1)
        inflation = 1 / np.where(exact, np.inf, free)
        models = basis, inflation, freedom.astype(float), lengths[:, -1]
        return Fit(self.design, items, rows, left, noise, model, *models)

    def table(self) -> pd.DataFrame:
        """A row for each item: its counts and means, and its estimates where it can be tested."""
        design = self.design
        values = pd.DataFrame(np.where(self.known.T, self.values[design.graphs], np.nan))
        parts = {f"_{name}": values[design.group == k] for k, name in enumerate(design.groups)}
        parts = parts or {"": values}
        described = {f"n{name}": part.count() for name, part in parts.items()}
        described |= {f"mean{name}": part.mean() for name, part in parts.items()}
        estimates = np.full((len(estimate_columns(design)), len(self.known)), np.nan)
        for fit in self.fits():
            estimates[:, fit.items] = fit.estimates()
        return pd.DataFrame(described | dict(zip(estimate_columns(design), estimates, strict=True)))


def estimate_columns(design: Design) -> list[str]:
    """The names of a design's estimates. The last is its statistic."""
    if len(design.groups) > 2:
        return ["effect_size", "F"]
    name = "difference" if design.groups else "slope"
    return [name, f"{name}_low", f"{name}_high", "effect_size", "t"]


@dataclass(frozen=True, eq=False)
class Fit:
    """The models of some items that have equally many rows. Items may share a model."""

    design: Design
    items: Ints
    rows: Ints  # (items, rows): the rows of the design that each item has
    reduced: Floats  # (items, rows): what the constants and the covariates leave of the values
    noise: Floats | float  # by item: the spread that rounding explains
    model: Ints  # by item
    basis: Floats  # (models, columns, rows): orthonormal, with what is tested last
    inflation: Floats  # (models, rows): 1 / (1 − leverage)
    freedom: Floats  # by model
    length: Floats  # by model: what the covariates leave of the last column

    def scores(
        self,
        draws: NDArray[np.uint32] | None = None,
        rescaled: bool = False,
        items: slice = slice(None),
    ) -> Floats:
        """√(W / (1 + W/ν)) for each item and draw, where W is Wald's statistic, such as t².

        It grows with W but is bounded by the freedom ν, so an item that few graphs have cannot take
        the maximum of every draw.

        Args:
            draws: Which row's residual each row gets, of shape (batches, rows, lanes). By default
                each keeps its own.
            rescaled: Whether a residual takes on the spread of the group that it is dealt to.
            items: The part of the items to score.
        """
        values, scale = self._standardised if rescaled else (self.reduced, self._ones)
        return self._scores(values[items], scale[items], self.model[items], self.freedom, draws)

    def estimates(self) -> list[Floats]:
        """The columns that `estimate_columns` names."""
        basis, freedom = self.basis[self.model], self.freedom[self.model]
        tested = basis[:, -len(self.design.tested) :]
        errors = residuals(self.reduced, tested)
        errors[np.sqrt((errors**2).mean(axis=1)) <= self.noise] = 0
        effects = np.einsum("itr,ir->it", tested, self.reduced)
        effects[np.linalg.norm(effects, axis=1) <= self.noise] = 0
        explained, unexplained = (effects**2).sum(axis=1), (errors**2).sum(axis=1)
        share = _ratio(explained, explained + unexplained)
        if tested.shape[1] > 1:
            unbounded = np.full(len(self.freedom), np.inf)
            root = self._scores(self.reduced, self._ones, self.model, unbounded, None)[:, 0]
            return [share, root**2 / tested.shape[1]]

        weights = tested[:, 0] ** 2 * self.inflation[self.model]
        estimate = effects[:, 0] / self.length[self.model]
        error = np.sqrt((weights * errors**2).sum(axis=1)) / self.length[self.model]
        quantile = special.stdtrit(self._interval_freedom(basis, weights, errors), 0.975)
        margin = np.where(error == 0, 0, quantile * error)
        if self.design.score is None:
            # A difference within a pair has twice the variance of one residual.
            spread = np.sqrt(unexplained / freedom * (1 + self.design.paired))
            effect = _ratio(estimate * (1 - 3 / (4 * freedom - 1)), spread)
        else:
            effect = np.sign(estimate) * np.sqrt(share)
        return [estimate, estimate - margin, estimate + margin, effect, _ratio(estimate, error)]

    def _interval_freedom(self, basis: Floats, weights: Floats, errors: Floats) -> Floats:
        """Welch's sum over the groups, with Bell and McCaffrey's (2002) freedom within each."""
        (items, _, rows), blocks = basis.shape, self.design.blocks(basis.shape[2])
        apart = bool(self.design.groups) and not self.design.paired
        group, size = self.design.group[self.rows] * apart, rows // blocks
        leverage = 1 / size + (basis**2).sum(axis=1)
        parts = []
        for own in (weights * (group == k) for k in range(1 + apart)):
            # Σᵢⱼ wᵢ wⱼ (I − H)ᵢⱼ², where H projects on the blocks' constants and on the basis.
            weighted = basis * own[:, None]
            squares = (own**2 * (1 - 2 * leverage)).sum(axis=1)
            squares += (own.reshape(items, size, blocks).sum(axis=1) ** 2).sum(axis=1) / size**2
            by_block = weighted.reshape(items, -1, size, blocks).sum(axis=2)
            squares += 2 * (by_block**2).sum(axis=(1, 2)) / size
            squares += ((weighted @ basis.mT) ** 2).sum(axis=(1, 2))
            expected = (own * (1 - leverage)).sum(axis=1)
            parts.append(_ratio((own * errors**2).sum(axis=1), expected) ** 2 * squares)
        return _ratio((weights * errors**2).sum(axis=1) ** 2, np.sum(parts, axis=0))

    def _scores(
        self,
        values: Floats,
        scale: Floats,
        model: Ints,
        freedom: Floats,
        draws: NDArray[np.uint32] | None,
    ) -> Floats:
        if draws is None:
            draws = np.arange(values.shape[1], dtype=np.uint32).reshape(1, -1, 1)
        tested = max(len(self.design.groups) - 1, 1)
        return wald_scores(values, scale, model, self.basis, self.inflation, freedom, tested, draws)

    @cached_property
    def _ones(self) -> Floats:
        return np.ones(self.reduced.shape)

    @cached_property
    def _standardised(self) -> tuple[Floats, Floats]:
        """The residuals in units of their group's spread, centred, and those spreads."""
        group, scale = self.design.group[self.rows], np.zeros(self.reduced.shape)
        for mine in (group == k for k in np.unique(group)):
            spread = np.sqrt(_ratio((self.reduced**2 * mine).sum(axis=1), mine.sum(axis=1)))
            scale += mine * spread[:, None]
        return centred(_ratio(self.reduced, scale), 1), scale


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """A quotient in which 0 / 0 is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(top == 0, 0.0, top / bottom)
