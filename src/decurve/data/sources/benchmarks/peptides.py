"""Peptides-func (Dwivedi et al. 2022) as its authors published it: SMILES, and a split."""

from dataclasses import replace
from pathlib import Path

from decurve.data.features.ogb import OgbMolecules
from decurve.data.sources.folder_or_zip import Folder
from decurve.data.sources.source import Choices, Source
from decurve.data.sources.tables.labelled import from_table
from decurve.errors import DecurveError
from decurve.tables import naming, read_table

TABLE = "peptide_multi_class_dataset.csv*"
FUNCTIONS = (
    *("antifungal", "cell_cell_communication", "anticancer", "drug_delivery_vehicle"),
    *("antimicrobial", "antiviral", "antihypertensive", "antibacterial", "antiparasitic", "toxic"),
)


def read_peptides(folder: Folder) -> Source:
    file, split_file = folder.on_disk(folder.need(TABLE)), folder.on_disk(folder.need("splits.csv"))
    table = read_table(file, folder.encoding)
    with naming(file):
        table = table.assign(split=_parts(split_file, len(table)))
        source = from_table(
            "Peptides-func", table, Choices("smiles", ["labels"], "multilabel"), OgbMolecules
        )
    if source.labels is None or len(source.labels.targets) != len(FUNCTIONS):
        raise DecurveError(f"{file} should list {len(FUNCTIONS)} labels a row.")
    labels = source.labels._replace(targets=FUNCTIONS)
    return replace(source, labels=labels, notes=source.notes[1:], by_columns=False)


def _parts(file: Path, rows: int) -> list[str]:
    table = read_table(file)
    part = dict(zip(table.get("index", ()), table.get("split", ()), strict=False))
    if len(table) != rows or part.keys() != set(map(str, range(rows))):
        raise DecurveError(f"{file.name} must give each `index` 0 to {rows - 1} one `split`.")
    return [part[str(row)] for row in range(rows)]
