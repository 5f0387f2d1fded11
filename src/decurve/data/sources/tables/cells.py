"""A table's cells as text, and the graphs in its column of SMILES or graph6."""

import re
from collections.abc import Hashable, Sequence
from pathlib import Path

import pandas as pd

from decurve.data.features.molecules import Molecules
from decurve.data.features.ogb import CanonicalMolecules
from decurve.data.features.smiles import molecule, read_smiles
from decurve.data.packed import PackedGraphs, Ragged
from decurve.data.sources.tables.sdf import read_sdf
from decurve.errors import DecurveError, require
from decurve.graph.formats.graph6 import graph6_edges
from decurve.tables import Contents, Layout, Role, Table, assign, is_number, read_table, words
from decurve.tables.opening import has_suffix, read_text

_SMILES_ALPHABET = re.compile(r"(?=[A-Zbcnops[])(\[[^]]+]|Br|Cl|[BCNOPSFIbcnops\d()=#%./\\-])+")


def read_rows(path: Path, encoding: str | None = None, *, every_row: bool = False) -> pd.DataFrame:
    """The cells as text, indexed by line number.

    With `every_row`, comments and empty lines below the header are rows too.
    """
    if has_suffix(path, ".sdf", ".sd", ".mol"):
        return read_sdf(path, encoding)
    if has_suffix(path, ".mol2", ".pdb"):
        raise DecurveError(f"{path}: this format is not read; save it as SDF or a table of SMILES.")
    if has_suffix(path, ".smi", ".smiles"):
        return _read_smi(read_text(path, encoding), every_row)
    return read_table(path, encoding, Layout(is_heading=_heading, is_record=_is_record), every_row)


def _read_smi(text: str, every_row: bool) -> pd.DataFrame:
    """Each line has a SMILES, and then perhaps a name."""
    lines = enumerate(text.rstrip().split("\n"), 1)
    rows = {number: [*line.strip().split(None, 1), "", ""][:2] for number, line in lines}
    table = pd.DataFrame.from_dict(rows, "index", columns=["smiles", "name"])
    molecular = table["smiles"].map(lambda cell: cell[:1] not in "#" and cell.lower() != "smiles")
    return table[molecular.cummax() if every_row else molecular]


def frame_as_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """A user's DataFrame as `read_rows` would give it; lines count from 1."""
    if frame.empty:
        raise DecurveError("The DataFrame is empty.")
    text = frame.astype(object).where(frame.notna(), "").map(lambda cell: str(cell).strip())
    if len(set(map(str, text.columns))) < text.shape[1]:
        raise DecurveError("The DataFrame has two columns of one name.")
    return text.set_axis(list(map(str, text.columns)), axis=1).set_axis(range(1, len(frame) + 1))


def _is_record(cells: Sequence[str]) -> bool:
    if any({"smiles", "graph"}.intersection(words(cell)) for cell in cells):
        return False
    if any(map(is_number, cells)) and any(map(_SMILES_ALPHABET.fullmatch, cells)):
        return True  # even if its molecule is unreadable
    require("chem", "Reading SMILES")
    return any(molecule(cell) for cell in cells)


def graph_column(table: pd.DataFrame, asked: str | None) -> str:
    """The column of SMILES, or of graph6: as asked, by its name, or by what it holds."""
    is_headed = any(map(_heading, table.columns))
    fits = (lambda column: _heading(column.name)) if is_headed else _holds_smiles
    (column,), _ = assign(Table(table, "the keyword"), Role("smiles", "SMILES", asked, fits))
    return str(column.name)


def _heading(name: Hashable) -> int:
    return (str(name).casefold() in ("smiles", "graph6")) * 2 or "smiles" in str(name).casefold()


def _holds_smiles(column: Contents) -> bool:
    require("chem", "Reading SMILES")
    readable = [cell for cell in column.first[:50] if molecule(cell)]
    return bool(set(readable) - {"N"}) and 2 * len(readable) >= len(column.first[:50])


def read_graphs(
    cells: pd.Series, scheme: type[Molecules] = CanonicalMolecules
) -> tuple[PackedGraphs, dict[int, str]]:
    """The graphs of a column's readable cells, and what is wrong at each other position."""
    if cells.empty:
        raise DecurveError("There are no rows.")
    if not is_graph6(cells):
        graphs, problems = read_smiles(cells.tolist(), scheme)
        faults = cells.attrs.get("faults", {})  # An SDF record may have had no SMILES to give.
        return graphs, {row: faults.get(cells.index[row], why) for row, why in problems.items()}
    decoded = [graph6_edges(text, f"Line {line}") for line, text in cells.items()]
    sizes, edges = zip(*decoded, strict=True)
    return PackedGraphs(sizes, {"edge_index": Ragged.of(edges)}), {}


def is_graph6(cells: pd.Series) -> bool:
    return str(cells.name).casefold() == "graph6"
