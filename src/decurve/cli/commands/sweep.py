from pathlib import Path
from typing import Annotated

import typer

from decurve.cli.output import show, table
from decurve.cli.reading_options import EncodingOption
from decurve.cli.training import Assignments, Data, Epochs, Imports
from decurve.errors import DecurveError


def sweep(
    file: Annotated[Path, typer.Argument(help="A config with a [sweep] table.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="[default: runs/ and the file's name]"),
    ] = None,
    data: Data = None,
    epochs: Epochs = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", help="Local processes.  [default: one a GPU, or a core]"),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    encoding: EncodingOption = None,
    imports: Imports = None,
    assign: Assignments = None,
) -> None:
    """Train every setting, seed and fold of a file, and tabulate mean ± sd.

    Finished runs are skipped, and interrupted ones resume.
    """
    from decurve import train
    from decurve.train.config.layering import assignments
    from decurve.train.summary import OPTIMISTIC
    from decurve.train.sweeps.score_tables import summary_as_text

    out = out or Path("runs", file.stem)
    flags = {"data.path": data, "data.encoding": encoding, "train.epochs": epochs}
    settings = flags | assignments(assign or ())
    summary = train.sweep(
        file, out=out, settings=settings, jobs=jobs, scheduler=scheduler, imports=imports or ()
    )
    cells = summary_as_text(summary)
    show(table(cells.columns, cells.to_numpy(), numbers=cells.shape[1] - 1), "")
    if "optimistic" in cells:
        show(f"The best epoch of the fold average is {OPTIMISTIC}.")
    show(f"Wrote {out / 'summary.csv'} and {out / 'runs.csv'}")
    if failed := summary["failed"].sum():
        raise DecurveError(f"{failed} of the runs failed; {out / 'runs.csv'} says why.")
