from pathlib import Path
from typing import Annotated

from decurve.cli.headings import Heading
from decurve.cli.training import Assignments, Epochs, Seed, show_results
from decurve.errors import require


def demo(
    out: Annotated[
        Path,
        Heading.OUTPUT.option(
            "--out", "-o", metavar="DIR", help="The folder for the run and its report."
        ),
    ] = Path("runs/demo"),
    epochs: Epochs = None,
    seed: Seed = None,
    assign: Assignments = None,
) -> None:
    """Watch a small graph transformer's curvature as it learns.

    Example:
      decurve demo --out runs/demo

    It trains on real molecules and writes a report. That takes about two minutes on a laptop, and
    downloads nothing.
    """
    require("chem", "The demo")
    from decurve.train import fit
    from decurve.train.config.layering import assignments

    flags = {"train.epochs": epochs, "seed": seed} | assignments(assign or ())
    show_results(fit("demo", out=out, settings=flags), out)
