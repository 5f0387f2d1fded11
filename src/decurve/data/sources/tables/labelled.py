"""A table of molecules or graphs with their labels, as a data set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from decurve.arrays import Ints
from decurve.data.dataset import Fold, Split
from decurve.data.features.molecules import Molecules
from decurve.data.features.ogb import CanonicalMolecules
from decurve.data.features.one_hot import OneHot
from decurve.data.packed import PackedGraphs
from decurve.data.sources.source import Choices, Source
from decurve.data.sources.tables.cells import graph_column, is_graph6, read_graphs, read_rows
from decurve.data.sources.tables.split_columns import (
    FOLD,
    PARTS,
    own_and_folds,
    part_columns,
    split_of,
)
from decurve.data.sources.tables.targets import read_targets
from decurve.errors import DecurveError
from decurve.tables import listed, naming

_ROWS_REPORTED = 20


def read_file(path: Path, asked: Choices) -> Source:
    table = read_rows(path, asked.encoding)
    with naming(path):
        return from_table(path.name.partition(".")[0], table, asked)


def read_parts(name: str, files: Sequence[Path | None], asked: Choices) -> Source:
    """The training, validation and test rows, each in a file of their own."""
    parts = zip(Split._fields, files, strict=True)
    tables = {(part, file.name): read_rows(file, asked.encoding) for part, file in parts if file}
    first = next(iter(tables.values()))
    for (_, file), table in tables.items():
        if lacking := [column for column in first.columns if column not in table.columns]:
            raise DecurveError(f"{file} lacks the training table's columns {listed(lacking)}.")
    # The files give the split, whatever column they were once cut by.
    splits = {name for name, cells in first.items() if cells.str.casefold().isin(PARTS).all()}
    kept = [name for name in first.columns if FOLD.fullmatch(name) or name not in splits]
    together = pd.concat(
        table[kept].assign(split=part).rename(index=f"{{}} of {file}".format)
        for (part, file), table in tables.items()
    )
    return from_table(name, together, asked)


def from_table(
    name: str, table: pd.DataFrame, asked: Choices, scheme: type[Molecules] = CanonicalMolecules
) -> Source:
    structure = graph_column(table, asked.smiles)
    raw, problems = read_graphs(table[structure], scheme)
    if not len(raw):
        first = f"Line {table.index[0]}: {problems[0]}."
        raise DecurveError(f"No row has a readable SMILES in {structure!r}. {first}")
    skipped = [
        f"Line {table.index[row]} is left out: {problem}"
        + (f": {text[:60]!r}." if (text := table[structure].iloc[row]) else ".")
        for row, problem in list(problems.items())[:_ROWS_REPORTED]
    ]
    if rest := [str(table.index[row]) for row in list(problems)[_ROWS_REPORTED:]]:
        skipped.append(f"Also left out as unreadable are the lines {', '.join(rest)}.")
    table = table.drop(index=table.index[list(problems)])
    parts = part_columns(table, asked.split)
    others = table.drop(columns=[structure, *parts])
    labels, labelled, note = read_targets(others, asked.targets, asked.task)
    if unlabelled := int((~labelled).sum()):
        skipped.append(f"Rows left out for having no label: {unlabelled:,}.")
    table, raw = table[labelled], raw.take(np.flatnonzero(labelled))
    source = Source(name, raw, OneHot.fit, labels, notes=(note, *skipped), by_columns=True)
    if not is_graph6(table[structure]):
        smiles = tuple(table[structure])
        source = replace(source, fit=scheme.fit, groups=_same_molecule(raw), smiles=smiles)
    return _with_parts(source, table[parts]) if asked.split in (None, "given") else source


def _with_parts(source: Source, parts: pd.DataFrame) -> Source:
    own, others = own_and_folds(list(parts.columns))
    if own is not None:
        source = replace(source, split=split_of(parts[own]))
    if not others:
        return source
    note = f"{listed(others)} give folds, which are used only with --folds {len(others)}."
    splits = [split_of(parts[name]) for name in others]
    folds = tuple(Fold(np.union1d(each.train, each.val), each.test) for each in splits)
    return replace(source, folds=folds, notes=(*source.notes, note))


def _same_molecule(raw: PackedGraphs) -> Ints:
    """The first row that has each row's graph."""
    first: dict[tuple[bytes, ...], int] = {}
    keys = (tuple(field[i].tobytes() for field in raw.fields.values()) for i in range(len(raw)))
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])
