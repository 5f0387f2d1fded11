from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from decurve.cli.headings import Heading
from decurve.cli.output import STANDARD_STREAM, check_outputs, printable, write_then_show
from decurve.cli.reading_options import EncodingOption
from decurve.cli.training import Directed, Imports, Smiles

_NOTES_SHOWN = 5


def predict(
    run: Annotated[
        Path,
        typer.Argument(
            metavar="DIR",
            help="The folder of a run. One with several folds or seeds is an ensemble.",
        ),
    ],
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A table of SMILES, an SD file, a network, or a data set's folder."
        ),
    ],
    out: Annotated[
        Path,
        Heading.OUTPUT.option(
            "--out",
            "-o",
            metavar="FILE",
            help="Write the predictions (.csv, .tsv, .xlsx; - is CSV on standard output).",
        ),
    ] = STANDARD_STREAM,
    smiles: Smiles = None,
    embeddings: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            metavar="FILE", help="Also write each row's embedding, as .npy or a table."
        ),
    ] = None,
    model: Annotated[
        str | None,
        Heading.INPUT.option(
            metavar="MODULE:FUNCTION",
            help="The function that builds your own model, if the run was trained with one.",
        ),
    ] = None,
    imports: Imports = None,
    directed: Directed = None,
    encoding: EncodingOption = None,
    device: Annotated[
        str, Heading.MACHINE.option(metavar="NAME", help="Where the model runs: cpu or cuda.")
    ] = "cpu",
) -> None:
    """Apply a trained model to new molecules or graphs.

    Example:
      decurve predict runs/first new.csv -o predicted.csv

    The output keeps the rows of the file, in their order.
    """
    from decurve.tables import TABLE_SUFFIXES, check_format, write_table

    check_format(out, TABLE_SUFFIXES)
    if embeddings:
        check_format(embeddings, (*TABLE_SUFFIXES, ".npy"))
    check_outputs(out, embeddings, inputs=[file, *run.rglob("checkpoint.pt")])
    from decurve import train
    from decurve.data.sources.source import Choices

    trained = train.load(run, device=device, model=model, imports=imports or ())
    asked = Choices(smiles, directed=directed, encoding=encoding)
    result = trained.apply_to(file, asked, embed=embeddings is not None)
    writers = {out: partial(write_table, result.table)}
    if embeddings:
        writers[embeddings] = partial(_write_embeddings, result.embeddings)
    write_then_show(writers, lambda: _summary(result.table.iloc[:, -1], len(trained.members)))


def _write_embeddings(embeddings: Any, path: Path) -> None:
    import numpy as np
    import pandas as pd

    from decurve.files import atomic_write
    from decurve.tables import write_table

    if path.suffix.lower() == ".npy":
        with atomic_write(path) as scratch, scratch.open("wb") as file:
            np.save(file, embeddings)
    else:
        write_table(pd.DataFrame(embeddings).add_prefix("embedding_"), path)


def _summary(notes: Any, members: int) -> list[str]:
    noted = notes[notes != ""]
    rows = f"{len(notes):,} rows" + f" from an ensemble of {members} models" * (members > 1)
    return [
        rows + (f", {len(noted):,} with a note:" if len(noted) else "."),
        *(f"  row {row + 1}: {printable(note)}" for row, note in noted.head(_NOTES_SHOWN).items()),
        *[f"  and {len(noted) - _NOTES_SHOWN:,} more"] * (len(noted) > _NOTES_SHOWN),
    ]
