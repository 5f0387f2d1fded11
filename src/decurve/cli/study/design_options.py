"""The options that say what `compare` tests: groups or a score, covariates, and pairs."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Any

from decurve.cli.headings import Heading
from decurve.cli.output import show
from decurve.errors import DecurveError

if TYPE_CHECKING:
    import pandas as pd

_SORTS = ("number", "categories")
_FEW_CODES = 8


@dataclass(frozen=True)
class DesignOptions:
    """Which graphs are compared with which, and given what."""

    groups: Annotated[
        Path | None,
        Heading.GROUPS.option(
            metavar="FILE",
            help="A table with each file's name and group. Without it, each folder is a group.",
        ),
    ] = None
    key_column: Annotated[
        str | None,
        Heading.GROUPS.option(
            metavar="COLUMN", help="The column of --groups that names the graphs."
        ),
    ] = None
    group_column: Annotated[
        str | None,
        Heading.GROUPS.option(
            metavar="COLUMN", help="The column of --groups that holds the groups."
        ),
    ] = None
    score: Annotated[
        str | None,
        Heading.GROUPS.option(
            metavar="COLUMN",
            help="A column of --groups whose numbers are tested in place of groups.",
        ),
    ] = None
    covariate: Annotated[
        list[str] | None,
        Heading.GROUPS.option(
            metavar="COLUMN",
            help="A column of --groups to adjust for, such as age, or site=categories where "
            "numbers are codes. May be repeated.",
        ),
    ] = None
    between: Annotated[
        tuple[str, str] | None,
        Heading.GROUPS.option(
            metavar="FIRST SECOND",
            help="Compare only these two groups. A difference is SECOND minus FIRST.",
        ),
    ] = None
    paired: Annotated[
        bool, Heading.GROUPS.option("--paired", help="Each subject has a graph in every group.")
    ] = False
    subject_column: Annotated[
        str | None,
        Heading.GROUPS.option(
            metavar="COLUMN", help="With --paired, the column of --groups that names the subjects."
        ),
    ] = None

    @property
    def columns(self) -> list[str]:
        """The columns that were given a part in the design."""
        named = [self.group_column, self.score, self.subject_column]
        return [*filter(None, named), *self._covariates]

    def check(self) -> None:
        """Refuse options that do not go together, before anything is read."""
        if self.groups is None and (self.columns or self.key_column):
            raise DecurveError("--score, --covariate and the options for columns need --groups.")
        if self.subject_column and not self.paired:
            raise DecurveError("--subject-column needs --paired.")
        if self.score and (self.group_column or self.between or self.paired):
            raise DecurveError(
                "--score takes the place of groups, so it does not go with --group-column, "
                "--between or --paired. To adjust for the groups, name them with --covariate."
            )

    def keywords(
        self, names: list[Hashable], encoding: str | None, err: bool, has_measures: bool = False
    ) -> dict[str, Any]:
        """The arguments of `decurve.studies.compare` for graphs with these names."""
        from decurve.studies.readers.groups import read_groups

        if self.groups is None:
            if not all("/" in str(name) for name in names):
                raise DecurveError("Give the groups with --groups FILE, or give a folder for each.")
            groups, subjects = ({n: str(n).partition("/")[k] for n in names} for k in (0, 2))
            paired = subjects if self.paired else None
            return {"groups": groups, "between": self.between, "paired": paired}
        rows = read_groups(
            self.groups,
            names,
            encoding,
            key=self.key_column,
            group=self.group_column,
            paired=self.paired,
            subject=self.subject_column,
            score=self.score,
            covariates=list(self._covariates),
            has_measures=has_measures,
        )
        show(f"Read {self.groups.name}: {rows.note}", err=err)
        columns = zip(rows.covariates.items(), self._covariates.values(), strict=True)
        return {
            "groups": rows.groups,
            "score": rows.score,
            "covariates": {name: _as_sort(values, sort) for (name, values), sort in columns},
            "between": self.between,
            "paired": rows.subjects,
        }

    @property
    def _covariates(self) -> dict[str, str | None]:
        """Each covariate's column, and which of `_SORTS` it was said to be."""
        found: dict[str, str | None] = {}
        for text in self.covariate or []:
            name, _, sort = text.rpartition("=")
            found |= {name: sort} if name and sort in _SORTS else {text: None}
        return found


def _as_sort(values: "pd.Series", sort: str | None) -> "pd.Series":
    """A covariate as numbers or as categories. A few whole numbers could be either."""
    if sort == "categories":
        return values.astype("category")
    if values.dtype != float:
        if sort == "number":
            raise DecurveError(f"The covariate {values.name!r} has cells that are no numbers.")
        return values
    codes = values.dropna().unique()
    repeats = 2 < len(codes) <= len(values) / 2 and (codes % 1 == 0).all()
    if sort is None and repeats and (len(codes) <= _FEW_CODES or 0 <= codes.min() <= 1):
        raise DecurveError(
            f"The covariate {values.name!r} has {len(codes)} whole numbers, from {codes.min():g} "
            f"to {codes.max():g}. If they are codes, as for sites, pass --covariate "
            f"{quote(f'{values.name}=categories')}. If they are amounts, pass --covariate "
            f"{quote(f'{values.name}=number')}."
        )
    return values
