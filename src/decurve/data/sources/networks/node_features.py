"""The features of nodes, from the columns of a table."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from decurve.data.features.tensors import FeatureColumn
from decurve.data.packed import Array
from decurve.data.sources.tables.targets import is_identifier
from decurve.errors import DecurveError
from decurve.tables import Contents, find_column, is_number, parse_numbers

_MOST_ENTRIES = 2**29  # 2 GB, of which a data set holds three copies
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LIST = re.compile(rf"\[?\s*{_NUMBER}(?:[\s,;]+{_NUMBER})*+\s*]?")
_SAMPLE = 200


def feature_columns(table: pd.DataFrame) -> tuple[FeatureColumn, ...]:
    """The columns that hold a number, a list of numbers, or the positions of a node's ones."""
    found = []
    for name, column in table.items():
        sample = column[column != ""].iloc[:_SAMPLE]
        if _are_single_numbers(sample):
            found += [] if is_identifier(Contents(column)) else [FeatureColumn(name, "numbers", 1)]
        elif len(sample) and sample.map(_LIST.fullmatch).notna().mean() >= 0.5:
            lists = _lists(column)
            if all(map(_are_positions, lists)):
                width = max(int(positions.max(initial=0)) for positions in lists) + 1
                found.append(FeatureColumn(name, "positions", width))
            else:
                found.append(FeatureColumn(name, "numbers", len(lists[0])))
    return tuple(found)


def read_features(table: pd.DataFrame, columns: Sequence[FeatureColumn]) -> Array:
    """The features as float32 (nodes, channels)."""
    if (entries := len(table) * sum(column.width for column in columns)) > _MOST_ENTRIES:
        raise DecurveError(f"{entries:,} features of nodes are past the limit, {_MOST_ENTRIES:,}.")
    blocks = [_block(table[find_column([*table], c.name, "feature column")], c) for c in columns]
    return np.concatenate(blocks, axis=1, dtype=np.float32)


def _are_single_numbers(sample: pd.Series) -> bool:
    # "19 146" could be one number with a space between its thousands, but not beside "3 5 8".
    sample = sample.drop_duplicates()
    numbers = sample.map(is_number).astype(bool)
    lists = sample[~numbers].map(_LIST.fullmatch).notna()
    return bool(len(sample) and numbers.mean() >= 0.5 and not lists.any())


def _block(cells: pd.Series, column: FeatureColumn) -> Array:
    if column.form == "positions":
        block: Array = np.zeros((len(cells), column.width), np.float32)
        for row, line, positions in zip(block, cells.index, _lists(cells), strict=True):
            if not _are_positions(positions):
                raise DecurveError(f"Line {line}: {cells.name!r} must list positions from 0.")
            row[positions[positions < column.width].astype(np.int64)] = 1
        return block
    if column.width == 1:
        block = parse_numbers(cells, f"feature {cells.name!r}")[:, None]
    else:
        gap = np.full(column.width, np.nan)
        block = np.stack([each if len(each) == column.width else gap for each in _lists(cells)])
    if (faulty := ~(np.abs(block) <= np.finfo(np.float32).max).all(axis=1)).any():
        what = "a number" if column.width == 1 else f"{column.width:,} numbers"
        raise DecurveError(f"Line {cells.index[faulty.argmax()]}: {cells.name!r} must hold {what}.")
    return block


def _lists(cells: pd.Series) -> list[Array]:
    lists = []
    for line, cell in cells.items():
        try:
            lists.append(np.array(re.sub(r"[][,;]", " ", cell).split(), np.float64))
        except ValueError:
            raise DecurveError(f"Line {line}: {cells.name!r} must list numbers.") from None
    return lists


def _are_positions(values: Array) -> bool:
    """Whether the values are whole, from 0 and rising, which measured features hardly all are."""
    return bool((values >= 0).all() and (values % 1 == 0).all() and (np.diff(values) > 0).all())
