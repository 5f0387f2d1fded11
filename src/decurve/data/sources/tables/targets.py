"""Which columns of a table are to be predicted, and what task they make."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Floats
from decurve.data.dataset import Task
from decurve.data.sources.source import Labels, class_labels
from decurve.data.sources.tables.split_columns import PARTS
from decurve.errors import DecurveError
from decurve.tables import Contents, Role, Table, assign, listed, unnamed, words
from decurve.tables.contents import MINUSES, blank_missing
from decurve.tables.numbers import is_number, numbers_among, parse_numbers

ColumnKind = Literal["yes or no", "numbers", "classes", "text"]

_MEASURED = "numbers", "yes or no"
_OPPOSITES = "false true", "no yes", "n y", "inactive active", "negative positive"
_NO_YES = [dict(zip(pair.split(), (0.0, 1.0), strict=True)) for pair in _OPPOSITES]
_NO_YES += [dict.fromkeys(MINUSES, 0.0) | {"+": 1.0}]
TARGET_NAMES = {"y", "target", "targets", "label", "labels", "class"}
_IDENTIFIERS = {
    *("id", "ids", "identifier", "index", "idx", "row", "no", "nr", "name", "names", "unnamed"),
    *("cid", "sid", "cas", "molregno", "year", "date", "fold", "split", "comment", "note", "notes"),
}
_MOST_NUMBERED_CLASSES = 10
_LEAST_MEAN_CLASS_SIZE = 3
_MOST_RISING_TARGETS = 51
_LIST = re.compile(r"\[[^\[\]A-Z]*[\d\s]\]")
_QUALIFIED = r"[<>≤≥~]=?\s*-?\d|-?[\d.,]+(?: \S+)?$"  # measurements such as >10 or 5 nM
_CHOOSE = "Name each target with --target (in Python, targets=)."


def read_targets(
    table: pd.DataFrame, asked: Sequence[str] | None, task: Task | None
) -> tuple[Labels, Bools, str]:
    """The labels of the rows that have any, which rows these are, and a note on what was chosen."""
    if asked and not set(asked) <= set(table.columns):
        # One place of a column of lists, such as labels_0, may be named as well.
        lists = [name for name in table.columns if any(a.startswith(f"{name}_") for a in asked)]
        places = (_unlisted(blank_missing(table[name])) for name in lists)
        table = table.assign(**{k: v for p in places for k, v in p.items() if k in asked})
    targets, unused = assign(Table(table), Role("", "targets", asked or None, choose=_choose))
    chosen = pd.concat([_unlisted(blank_missing(column.cells)) for column in targets], axis=1)
    for name, column in chosen.items():
        if (column == "").all():
            raise DecurveError(f"The target column {name!r} is empty.")
    labelled = (chosen != "").any(axis=1).to_numpy()
    labels = _labels(chosen[labelled], task or _task(chosen[labelled]))
    note = f"{labels.task.capitalize()} of {listed([column.name for column in targets])}"
    if labels.classes:
        note += f", with the classes {listed(labels.classes)}"
    if missing := int(np.isnan(labels.y).sum()):
        note += f"; {missing:,} missing labels are masked"
    note += f". Not used: {listed([column.name for column in unused])}" * bool(unused)
    return labels, labelled, f"{note}."


def _unlisted(column: pd.Series) -> pd.DataFrame:
    """A column of lists, such as [0, 1, 0], as one column for each place."""
    given = column[column != ""]
    if not len(given) or not _LIST.fullmatch(given.iloc[0]):
        return column.to_frame()
    cells = given.str.strip("[] ").str.split(r"\s*,\s*|\s+", regex=True)
    lengths = cells.str.len()
    if (odd := lengths != lengths.iloc[0]).any():
        raise DecurveError(f"Line {odd.idxmax()}: {column.name!r} should list {lengths.iloc[0]}.")
    places = pd.DataFrame(cells.tolist(), given.index).add_prefix(f"{column.name}_")
    return places.reindex(column.index, fill_value="").apply(blank_missing)


def _no_yes(column: pd.Series) -> dict[str, float] | None:
    used = set(column.str.casefold().unique()) - {""}
    return next((words for words in _NO_YES if used <= words.keys()), None)


def _kind(column: pd.Series) -> ColumnKind:
    given = column[column != ""]
    if Contents(given).is_numeric:
        values = np.nan_to_num(numbers_among(given.unique()))
        return "yes or no" if np.isin(values, (0, 1)).all() else "numbers"
    if len(given) and _no_yes(given):
        return "yes or no"
    return "classes" if 1 < given.nunique() <= len(given) / 2 else "text"


def is_called_target(column: Contents) -> bool:
    return str(column.name).casefold() in TARGET_NAMES


def is_identifier(column: Contents) -> bool:
    """Whether a column only numbers or names the rows.

    Its values decide where they can, since "NR-AR" and "refractive index" are targets.
    """
    given, parts = column.numbers, words(column.name)
    if (given % 1).any() or (len(given) > 2 and np.isin(given, (0, 1)).all()):
        return False
    rises = len(given) == len(column.cells[:1000]) and column.rises
    counts = rises and len(given) > 2 and given[0] in (0, 1) and np.ptp(given) < len(given)
    called_so = _IDENTIFIERS.intersection(parts[:1] + parts[-1:]) or not parts
    is_index = column.name == unnamed(0) or (column.is_index and column.ticks)
    return bool(counts or (rises and len(given) > _MOST_RISING_TARGETS) or called_so or is_index)


def _may_be_ids(column: Contents) -> bool:
    """Whether numbers count the rows, or are large, whole and repeated, as the ids of genes are."""
    numbers = column.numbers
    are_codes = (numbers > _MOST_NUMBERED_CLASSES).all() and len(set(numbers)) <= len(numbers) / 2
    return not (numbers % 1).any() and bool(are_codes or is_identifier(column))


def _choose(free: list[Contents]) -> list[Contents]:
    """The columns that are plainly the targets. Where there is a choice, the user makes it."""
    given = {column: Contents(blank_missing(column.cells)) for column in free}
    named = [*filter(is_called_target, free)]
    if empty := [column for column in named if not given[column].first]:
        return empty
    kind = cache(lambda column: _kind(_unlisted(given[column].cells).iloc[:, 0]))
    found = [c for c in named if kind(c) in _MEASURED and not _may_be_ids(given[c])]
    if not found:
        others = [c for c in free if c not in named and not is_identifier(given[c])]
        if measured := [column for column in named + others if kind(column) in _MEASURED]:
            # Words under such a heading may only name the protein, or the compound's family.
            rivals = [column for column in named if given[column].cells.nunique() > 1]
            texts = {column: pd.Series(given[column].first, dtype=object) for column in others}
            rivals += [c for c in others if texts[c].str.match(_QUALIFIED).mean() >= 0.5]
            found = list(dict.fromkeys(measured + rivals))
        else:
            found = named or [column for column in others if kind(column) == "classes"]
    # Beside labels of yes and no, `is_test` may mark a part of the split.
    has_mask = any(PARTS.keys() & words(column.name) for column in found)
    if len(found) == 1 or (set(map(kind, found)) == {"yes or no"} and not has_mask):
        return found
    if not (names := listed([column.name for column in found or free])):
        raise DecurveError("There is no column of targets.")
    if found:
        raise DecurveError(f"Which of {names} is to be predicted? {_CHOOSE}")
    raise DecurveError(f"None of {names} is plainly a target. {_CHOOSE}")


def _task(chosen: pd.DataFrame) -> Task:
    kinds = {_kind(column) for _, column in chosen.items()}
    if chosen.shape[1] > 1:
        if kinds not in ({"numbers"}, {"yes or no"}):
            raise DecurveError(
                f"The targets {listed(list(chosen.columns))} must be all numbers, or all yes or "
                "no. Train on one kind at a time, or say --task regression."
            )
        return "regression" if kinds == {"numbers"} else "multilabel"
    if kinds != {"numbers"}:
        return "classification"
    values = _numbers(chosen.iloc[:, 0])
    distinct = np.unique(values)
    few = len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(values) / _LEAST_MEAN_CLASS_SIZE)
    numbered = np.array_equal(distinct, np.arange(len(distinct)) + (distinct[0] == 1))
    called_so = bool({"class", "label"}.intersection(words(chosen.columns[0])))
    codes = (few and numbered) or distinct.tolist() == [-1, 1] or (called_so and numbered)
    return "classification" if codes else "regression"


def _numbers(column: pd.Series) -> Floats:
    if words := _no_yes(column):
        return np.asarray(column.str.casefold().map(words), np.float64)
    values = parse_numbers(column, f"target {column.name!r}")
    if (huge := np.abs(values) > np.finfo(np.float32).max).any():
        raise DecurveError(f"Line {column.index[huge.argmax()]}: {column.name!r} is too large.")
    return values


def _labels(chosen: pd.DataFrame, task: Task) -> Labels:
    if task == "node-classification":
        raise DecurveError("A table has labels for whole graphs, not for their nodes.")
    if task == "classification":
        if chosen.shape[1] > 1:
            raise DecurveError(f"Classification takes one column of classes. {_CHOOSE}")
        return classes_of(chosen.iloc[:, 0])
    y = np.column_stack([_numbers(column) for _, column in chosen.items()])
    if task == "multilabel" and (other := ~np.isin(y, (0, 1)) & ~np.isnan(y)).any():
        row, column = np.argwhere(other)[0]
        raise DecurveError(
            f"Line {chosen.index[row]}: {chosen.columns[column]!r} is "
            f"{chosen.iloc[row, column]!r}, but a label must be 0 or 1."
        )
    return Labels(y.astype(np.float32), task, tuple(chosen.columns))


def classes_of(column: pd.Series) -> Labels:
    """The classes in a column. 1 and 1.0 are one class, and so are Active and active."""
    # A class such as 5% keeps its spelling.
    if Contents(column).is_numeric and any(map(is_number, column.unique())):
        labels = class_labels(_numbers(column), column.name)
        return labels._replace(classes=tuple(c.removesuffix(".0") for c in labels.classes))
    folded = column.str.casefold()
    order = folded.map(_no_yes(column) or str)
    labels = class_labels(order.to_numpy(), column.name)
    spellings = column.groupby(labels.y).agg(lambda cells: cells.mode().iloc[0])
    return labels._replace(classes=tuple(spellings))


def is_no_and_yes(classes: Sequence[str]) -> bool:
    """Whether the names of two classes say that the second is the positive one."""
    meanings = [*_NO_YES, {"0": 0.0, "-1": 0.0, "1": 1.0}]
    return any([each.get(name.casefold()) for name in classes] == [0, 1] for each in meanings)


def yes_or_no(column: pd.Series) -> Bools:
    """Which cells say yes, true or 1."""
    return _numbers(column) > 0
