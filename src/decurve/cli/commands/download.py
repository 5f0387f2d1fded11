from pathlib import Path
from typing import Annotated

import typer

from decurve.cli.headings import Heading
from decurve.cli.output import show, table
from decurve.errors import require


def download(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="The benchmark. Without a name, all are listed."),
    ] = None,
    root: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            metavar="DIR",
            help="The folder that keeps the benchmarks.  [default: $DECURVE_HOME/datasets]",
        ),
    ] = None,
    mirror: Annotated[
        str | None,
        Heading.INPUT.option(
            metavar="ADDRESS", help="Fetch the original files from this https address or folder."
        ),
    ] = None,
) -> None:
    """Fetch a benchmark, so that --data NAME finds it.

    Example:
      decurve download ZINC
    """
    require("nn", "Downloading a benchmark")
    from decurve.data import load
    from decurve.data.sources.benchmarks import catalogue

    if name is None:
        places = []
        for known in catalogue.BENCHMARKS:
            file = catalogue.location(known, root)
            places.append((known, file if file.exists() else catalogue.local_copy(known) or ""))
        show(table(["benchmark", "found in"], places))
        return
    file = catalogue.download(name, root, mirror)
    dataset = load(file)
    graphs = f"{len(dataset):,} graphs" if dataset.nodes is None else "one network"
    show(f"{dataset.name}: {graphs} for {dataset.task}, in {file}")
    show(f"Train on it with --data {dataset.name if root is None else file}")
