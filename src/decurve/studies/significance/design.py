"""What is tested: which graphs, by which groups or score, and given which covariates."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import factorial, prod
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError, unknown
from decurve.graph.matrix import node_index
from decurve.phrases import plural
from decurve.studies.significance.least_squares import orthonormal
from decurve.tables.names import listed

# A label for each graph: by the graphs' names, or in their order.
GroupLabels: TypeAlias = Mapping[Any, Any] | pd.Series | Sequence[Any]
Covariates: TypeAlias = pd.DataFrame | pd.Series | Mapping[Any, GroupLabels]


@dataclass(frozen=True, eq=False)
class Design:
    """The linear model of one test, with a row for each graph that takes part.

    Attributes:
        graphs: Each row's position among all graphs. The rows go group by group, and in a paired
            design each group lists the subjects in the same order.
        groups: The names of the groups. With a score there are none.
        group: The number of each row's group, or of its third of the scores.
        score: Each row's score.
        covariates: Each row's covariates, as floats or categories.
        paired: Whether each subject has a graph in every group.
        fixed: The covariates that were left out, because they never change within a subject.
    """

    graphs: Ints
    groups: tuple[Hashable, ...]
    group: Ints
    score: pd.Series | None
    covariates: pd.DataFrame
    paired: bool = False
    fixed: tuple[Hashable, ...] = ()

    @classmethod
    def of(
        cls,
        names: pd.Index,
        groups: GroupLabels | None = None,
        *,
        score: GroupLabels | None = None,
        covariates: Covariates | None = None,
        between: Sequence[Hashable] | None = None,
        paired: GroupLabels | None = None,
    ) -> "Design":
        """The design that the arguments of `compare` describe, for graphs with these names."""
        if groups is not None and score is None:
            design = cls._of_groups(names, groups, between, paired)
        elif score is not None and groups is None and between is None and paired is None:
            design = cls._of_score(names, score)
        else:
            raise DecurveError(
                "Give either groups or a score. A score does not go with between or paired, and "
                "groups that it should be adjusted for go among the covariates."
            )
        design = replace(design, covariates=_covariates(names, design.graphs, covariates))
        if design.paired:
            design = design._without_fixed_covariates()
        for each in design.contrasts():
            each._check_covariates()
        return design

    @classmethod
    def _of_groups(
        cls,
        names: pd.Index,
        groups: GroupLabels,
        between: Sequence[Hashable] | None,
        paired: GroupLabels | None,
    ) -> "Design":
        labels = _by_name(names, groups, "group")
        group = _of_each(names, labels, "group")
        present = [each for each in labels.dropna().unique().tolist() if (group == each).any()]
        chosen = _chosen(present, between)
        members = [np.flatnonzero(group == each) for each in chosen]
        for each, graphs in zip(chosen, members, strict=True):
            if len(graphs) < 2:
                raise DecurveError(
                    f"The group {each!r} has one graph, and a test needs two or more."
                )
        if paired is not None:
            subjects = _by_name(names, paired, "subject")
            of_group = [_of_each(names[each], subjects, "subject") for each in members]
            members[1:] = [
                members[k][_partners(of_group[0], of_group[k], (chosen[0], chosen[k]))]
                for k in range(1, len(chosen))
            ]
        number = np.repeat(np.arange(len(chosen)), list(map(len, members)))
        return cls(
            np.concatenate(members), chosen, number, None, pd.DataFrame(), paired is not None
        )

    @classmethod
    def _of_score(cls, names: pd.Index, score: GroupLabels) -> "Design":
        graphs = np.arange(len(names))
        values = _variable(names, graphs, score, "score")
        if values.dtype != float:
            raise DecurveError(
                f"A score must be a number, not {values.iloc[0]!r}. Give categories as groups."
            )
        if values.nunique() == 1:
            raise DecurveError(f"The score is {values.iloc[0]:g} for every graph.")
        name = getattr(score, "name", None)
        third = pd.factorize(3 * (values.rank() - 0.5) // len(values))[0].astype(np.int64)
        return cls(graphs, (), third, values.rename(name or "score"), pd.DataFrame())

    def contrasts(self) -> list["Design"]:
        """This design, and after it each pair of its groups if there are more than two."""
        pairs = combinations(range(len(self.groups)), 2) if len(self.groups) > 2 else ()
        return [self, *map(self._of_pair, pairs)]

    def _of_pair(self, pair: tuple[int, int]) -> "Design":
        rows = np.isin(self.group, pair)
        return replace(
            self,
            graphs=self.graphs[rows],
            groups=(self.groups[pair[0]], self.groups[pair[1]]),
            group=1 * (self.group[rows] == pair[1]),
            covariates=self.covariates[rows],
        )

    @property
    def tested(self) -> Floats:
        """What is tested, as rows (columns, graphs): the score, or each group but the first."""
        if self.score is not None:
            return np.asarray(self.score)[None]
        return np.equal.outer(np.arange(1, len(self.groups)), self.group).astype(float)

    @property
    def nuisance(self) -> Floats:
        """The covariates as rows (columns, graphs)."""
        return _as_numbers(self.covariates)

    @property
    def sizes(self) -> list[int]:
        """The number of graphs in each group."""
        return list(np.bincount(self.group).tolist())

    def blocks(self, rows: int) -> int:
        """How many constants are fitted to so many rows: one for each subject, or one in all.

        Row i is in block i % blocks, and rows are exchanged only within a block.
        """
        return rows // len(self.groups) if self.paired else 1

    @property
    def possibilities(self) -> int:
        """In how many ways the groups or the scores can be dealt."""
        if self.paired:
            return int(factorial(len(self.groups)) ** self.sizes[0])
        alike = self.sizes if self.score is None else self.score.value_counts().tolist()
        return factorial(len(self.graphs)) // prod(map(factorial, alike))

    @property
    def least_p(self) -> float:
        """The smallest two-sided p-value. Groups of one size score the same when exchanged."""
        equal = pd.Series(self.sizes).value_counts().tolist() if self.groups else []
        return prod(map(factorial, equal)) / self.possibilities

    def _without_fixed_covariates(self) -> "Design":
        subject = np.arange(len(self.graphs)) % self.sizes[0]
        varies = (self.covariates.groupby(subject).nunique() > 1).any()
        fixed = tuple(name for name in self.covariates if not varies[name])
        return replace(self, covariates=self.covariates.drop(columns=list(fixed)), fixed=fixed)

    def _check_covariates(self) -> None:
        """Refuse covariates that leave nothing to test."""
        names, rows = self.covariates.columns.tolist(), len(self.graphs)
        what = f"the groups {listed(self.groups)}" if self.groups else "the score"
        for chosen in [*([name] for name in names), names]:
            columns = np.vstack([_as_numbers(self.covariates[chosen]), self.tested])
            independent = orthonormal(columns[None], self.blocks(rows))[0][0].any(axis=1)
            which = f"{plural(len(chosen), 'covariate')} {listed(chosen)}"
            if not independent[-len(self.tested) :].all():
                raise DecurveError(
                    f"The {which} would be enough to tell {what}{' apart' * bool(self.groups)}, "
                    "so no test can separate the two effects. Leave "
                    f"{'one of them' if len(chosen) > 1 else 'it'} out, and report that the study "
                    "is confounded."
                )
        if rows <= self.blocks(rows) + independent.sum():
            given = f" with the {which}" * bool(names)
            raise DecurveError(f"{rows} graphs are too few to test {what}{given}.")


def _by_name(names: pd.Index, labels: Any, what: str) -> pd.Series:
    if isinstance(labels, Mapping):
        labels = pd.Series(list(labels.values()), node_index(labels), dtype=object)
    if isinstance(labels, pd.Series):
        if labels.index.has_duplicates:
            twice = labels.index[labels.index.duplicated()].tolist()[0]
            raise DecurveError(f"The {what} of {twice!r} is given twice.")
        return labels.astype(object)
    if np.ndim(labels) != 1:
        raise DecurveError(
            f"Give the {what} of each graph as a dict or a Series by the graphs' names, or as a "
            f"list in their order, not as a {type(labels).__name__}."
        )
    if len(labels) != len(names):
        raise DecurveError(
            f"There are {len(names)} graphs, but the {what} is given for {len(labels)}."
        )
    return pd.Series(list(labels), names, dtype=object)


def _of_each(names: pd.Index, labels: pd.Series, what: str) -> pd.Series:
    found = labels.reindex(names)
    if len(lacking := names[found.isna() | (found == "")].tolist()):
        example = f" It is given for {listed(labels.index.tolist())}."
        raise DecurveError(
            f"No {what} is given for {listed(lacking)}. Give one to each graph, or leave those "
            "graphs out." + example * (len(lacking) == len(names))
        )
    return found


def _chosen(present: list[Hashable], between: Sequence[Hashable] | None) -> tuple[Hashable, ...]:
    if len(present) < 2:
        raise DecurveError(f"All graphs are in the group {present[0]!r}, so there is no other.")
    chosen = present if between is None else between
    if isinstance(chosen, str) or not 2 <= len(chosen) == len(set(chosen)):
        raise DecurveError(f"between must name two or more different groups, not {between!r}.")
    for group in chosen:
        if group not in present:
            raise unknown("group", group, present)
    return tuple(chosen)


def _variable(names: pd.Index, used: Ints, given: GroupLabels, what: str) -> pd.Series:
    """The value of each graph that is `used`, as floats or as categories."""
    values = _of_each(names[used], _by_name(names, given, what), what).infer_objects()
    if isinstance(getattr(given, "dtype", None), pd.CategoricalDtype):
        return values.astype(str).astype("category")
    if pd.api.types.is_any_real_numeric_dtype(values):
        if len(endless := values.index[np.isinf(values)].tolist()):
            raise DecurveError(f"The {what} is infinite for {listed(endless)}.")
        return values.astype(float)
    texts = values[pd.to_numeric(values.astype(str), errors="coerce").isna()]
    if 0 < len(texts) < len(values) / 2:
        raise DecurveError(
            f"The {what} is a number for most graphs, but {texts.iloc[0]!r} for "
            f"{texts.index.tolist()[0]!r}."
        )
    return values.astype(str).astype("category")


def _covariates(names: pd.Index, used: Ints, given: Covariates | None) -> pd.DataFrame:
    if isinstance(given, pd.Series):
        given = {"covariate" if given.name is None else given.name: given}
    if not isinstance(given, pd.DataFrame | Mapping | None):
        raise DecurveError(
            "Give the covariates as a DataFrame with a row for each graph, or as a dict with the "
            f"values of each covariate, not as a {type(given).__name__}."
        )
    columns = {}
    for name, values in ({} if given is None else given).items():
        columns[name] = column = _variable(names, used, values, f"value of the covariate {name!r}")
        if column.nunique() == 1:
            raise DecurveError(
                f"The covariate {name!r} is {column.tolist()[0]!r} for every graph, so there is "
                "nothing to adjust for. Leave it out."
            )
    return pd.DataFrame(columns, names[used])


def _as_numbers(covariates: pd.DataFrame) -> Floats:
    """The covariates as rows (columns, graphs), with an indicator for each category but one."""
    if covariates.columns.empty:
        return np.empty((0, len(covariates)))
    return np.asarray(pd.get_dummies(covariates, drop_first=True), float).T


def _partners(first: pd.Series, second: pd.Series, groups: tuple[Hashable, ...]) -> Ints:
    """For each subject of the first group, the position of that subject in the second."""
    for mine, theirs, (own, other) in [(first, second, groups), (second, first, groups[::-1])]:
        if len(twice := mine[mine.duplicated()].tolist()):
            raise DecurveError(f"The subject {twice[0]!r} has several graphs in the group {own!r}.")
        if len(alone := mine[~mine.isin(theirs)].tolist()):
            raise DecurveError(
                f"The group {other!r} has no graph of {listed(alone)}. A paired test needs one "
                "graph of each subject in each group."
            )
    return np.asarray(pd.Index(second).get_indexer(first), np.int64)
