from pathlib import Path
from typing import Annotated

import typer

from decurve.cli.headings import Heading
from decurve.cli.output import show, table
from decurve.cli.reading_options import EncodingOption
from decurve.cli.study.cluster_option import Scheduler
from decurve.cli.training import Assignments, Data, Epochs, Imports
from decurve.errors import DecurveError


def sweep(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A TOML config with a [sweep] table.")
    ],
    out: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            "--out",
            "-o",
            metavar="DIR",
            help="The folder for the runs and their tables.  [default: runs/ and the file's name]",
        ),
    ] = None,
    data: Data = None,
    epochs: Epochs = None,
    jobs: Annotated[
        int | None,
        Heading.MACHINE.option(
            metavar="N",
            help="How many runs to train at once.  [default: one for each GPU, or each core]",
        ),
    ] = None,
    scheduler: Scheduler = None,
    encoding: EncodingOption = None,
    imports: Imports = None,
    assign: Assignments = None,
) -> None:
    """Train many settings and seeds, and tabulate their scores.

    Example:
      decurve sweep compare.toml --out runs/compare

    The table has the mean and the standard deviation of each setting over its seeds and folds.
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
