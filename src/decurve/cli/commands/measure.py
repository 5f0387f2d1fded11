from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from decurve.cli import measure_options
from decurve.cli.output import show


def measure(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run, or the folder of a Probe.")],
    kind: measure_options.Kind = None,
    pairs: Annotated[
        str | None, Option(help="'edges' (pairs with a weight) or 'all'. [default: edges]")
    ] = None,
    idleness: Annotated[float | None, Option(help="The mass that stays put. [default: 0]")] = None,
    lengths: Annotated[
        str | None, Option(help="Arc lengths: 'reciprocal' or 'hops'. [default: reciprocal]")
    ] = None,
    epsilon: Annotated[float | None, Option(help="Cap every distance at 1/epsilon.")] = None,
    symmetrize: measure_options.Symmetrize = None,
    sample: measure_options.Sample = None,
    sinks: measure_options.Sinks = None,
    scale_by_values: measure_options.ScaleByValues = None,
    layers: measure_options.Layers = None,
    heads: measure_options.Heads = None,
    steps: Annotated[
        str | None, Option(metavar="LIST", help="Only these steps, such as first,8,last.")
    ] = None,
    seed: Annotated[
        int | None, Option(help="The seed of the controls and the sample. [default: 0]")
    ] = None,
    jobs: Annotated[int | None, Option(help="Local cores. [default: all]")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
) -> None:
    """Measure a run's recorded propagation graphs, and write flow.csv.

    Needs no torch. Run it again to resume, or with other options to measure anew. Options that
    you leave out are as the run's Probe had them.
    """
    from decurve import trace
    from decurve.report.analysis.run import RunContents

    options = {"kind": kind, "pairs": pairs, "idleness": idleness, "lengths": lengths}
    options |= {"epsilon": epsilon, "symmetrize": symmetrize, "seed": seed, "sample": sample}
    options |= {"sinks": sinks, "scale_by_values": scale_by_values}
    given = measure_options.given_options(**options, layers=layers, heads=heads, steps=steps)
    path = trace.measure(folder, jobs=jobs, scheduler=scheduler, **given)
    run = RunContents(folder)
    run.repeat_controls(jobs, save=True)
    show(str(run.finding), f"Wrote {path}. `decurve report {folder}` draws it.")
