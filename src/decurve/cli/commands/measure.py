from pathlib import Path
from typing import Annotated

from typer import Argument

from decurve.cli import measure_options
from decurve.cli.headings import Heading
from decurve.cli.output import show
from decurve.cli.study.cluster_option import Scheduler


def measure(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="The folder of a run, or that of a decurve.Probe.")
    ],
    kind: measure_options.Kind = None,
    pairs: Annotated[
        str | None,
        Heading.SELECTION.option(
            metavar="edges|all",
            help="Measure the pairs that have a weight, or all pairs.  [default: edges]",
        ),
    ] = None,
    idleness: Annotated[
        float | None,
        Heading.CURVATURE.option(
            metavar="SHARE",
            help="The share of a node's mass that stays where it is, from 0 to 1.  [default: 0]",
        ),
    ] = None,
    lengths: Annotated[
        str | None,
        Heading.CURVATURE.option(
            metavar="NAME",
            help="How long an arc is: reciprocal (1 / its weight) or hops (always 1).  "
            "[default: reciprocal]",
        ),
    ] = None,
    epsilon: Annotated[
        float | None, Heading.CURVATURE.option(metavar="X", help="Let no distance exceed 1/X.")
    ] = None,
    symmetrize: measure_options.Symmetrize = None,
    sample: measure_options.Sample = None,
    sinks: measure_options.Sinks = None,
    scale_by_values: measure_options.ScaleByValues = None,
    layers: measure_options.Layers = None,
    heads: measure_options.Heads = None,
    steps: Annotated[
        str | None,
        Heading.SELECTION.option(
            metavar="LIST", help="Only these steps of training, such as first,8,last."
        ),
    ] = None,
    seed: Annotated[
        int | None,
        Heading.SELECTION.option(
            metavar="N",
            help="The seed of the sample, and of the shuffled heads with which each head is "
            "compared.  [default: 0]",
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        Heading.MACHINE.option(metavar="N", help="How many cores to use.  [default: all]"),
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure the curvature of the layers that a run recorded.

    Example:
      decurve measure runs/demo --idleness 0.5

    It writes flow.csv, and needs no torch. Run it again to resume, or with other options to measure
    anew. Options that you leave out are as the run's Probe had them.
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
