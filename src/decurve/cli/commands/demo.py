from pathlib import Path
from typing import Annotated

import typer

from decurve.cli.training import Assignments, Epochs, Seed, show_results
from decurve.errors import require


def demo(
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="The run's folder.")
    ] = Path("runs/demo"),
    epochs: Epochs = None,
    seed: Seed = None,
    assign: Assignments = None,
) -> None:
    """Train a small graph transformer on real molecules, and watch its curvature fall.

    It takes about two minutes on a laptop, and downloads nothing.
    """
    require("chem", "The demo")
    from decurve.train import fit
    from decurve.train.config.layering import assignments

    flags = {"train.epochs": epochs, "seed": seed} | assignments(assign or ())
    show_results(fit("demo", out=out, settings=flags), out)
