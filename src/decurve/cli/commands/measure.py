from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option


def measure(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run, or the folder of a Probe.")],
    kind: Annotated[str, Option(help="The kind of curvature.")] = "curc",
    pairs: Annotated[str, Option(help="'edges' (pairs with a weight) or 'all'.")] = "edges",
    idleness: Annotated[float, Option(help="The mass that stays put.")] = 0.0,
    lengths: Annotated[str, Option(help="Arc lengths: 'reciprocal' or 'hops'.")] = "reciprocal",
    epsilon: Annotated[float | None, Option(help="Cap every distance at 1/epsilon.")] = None,
    symmetrize: Annotated[
        bool, Option("--symmetrize", help="Measure ω + ωᵀ, as causal attention needs.")
    ] = False,
    seed: Annotated[int, Option(help="The seed of the shuffled control.")] = 0,
    jobs: Annotated[int | None, Option(help="Local cores. [default: all]")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
) -> None:
    """Measure a run's recorded propagation graphs, and write flow.csv.

    Needs no torch. Run it again to resume, or with other options to measure anew.
    """
    from decurve import trace
    from decurve.report import findings

    path = trace.measure(
        folder,
        kind=kind,
        pairs=pairs,
        idleness=idleness,
        lengths=lengths,
        epsilon=epsilon,
        symmetrize=symmetrize,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
    typer.echo(findings(folder))
    typer.echo(f"Wrote {path}. `decurve report {folder}` draws it.")
