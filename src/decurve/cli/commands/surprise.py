from typing import Annotated

from typer import Option

from decurve.cli.option_groups import with_option_groups
from decurve.cli.study.cluster_option import Scheduler, on_cluster
from decurve.cli.study.curvature_options import Definition
from decurve.cli.study.edge_options import EdgeChoice
from decurve.cli.study.input_files import Sources
from decurve.cli.study.output_files import Outputs
from decurve.errors import DecurveError


@with_option_groups
def surprise(
    outputs: Outputs,
    definition: Definition,
    sources: Sources,
    edges: EdgeChoice,
    null: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="degrees swaps edges, and keeps each node's degrees and a two-mode graph's sides. "
            "weights shuffles the weights. points draws Gaussian clouds. [default: points with "
            "--neighbours, and else degrees]",
        ),
    ] = None,
    nulls: Annotated[int, Option(help="How many null graphs to draw.")] = 100,
    seed: Annotated[int, Option(min=0, help="The seed of the null graphs.")] = 0,
    top: Annotated[int, Option(min=0, help="How many of the lowest z to list.")] = 10,
    scheduler: Scheduler = None,
) -> None:
    """Test a network's bottlenecks, or another --kind, against random graphs like it."""
    import decurve
    from decurve.cli.study.significance_output import write_and_print
    from decurve.studies.significance.surprise import check_null

    keywords = definition.keywords(default_kind="bottleneck")
    check_null(null, nulls, seed, keywords["kind"])
    sources.check()
    edges.check(definition.lengths)
    outputs.check([*sources.paths, sources.labels])

    graph = sources.load(edges, outputs.to_stdout)
    if not isinstance(graph, decurve.Graph):
        raise DecurveError("A null model is drawn for one graph, and these are several.")
    null = null or ("points" if sources.neighbours is not None else None)
    with on_cluster(scheduler):
        found = decurve.studies.surprise(graph, null, nulls=nulls, seed=seed, **keywords)

    heading = [
        f"Curvature ({found.kind}) against {nulls:,} {found.against}",
        "p_corrected allows for all edges, nodes and statistics; the lowest z are listed",
    ]
    title, columns = f"Curvature ({found.kind}) of {sources.title}", ["curvature", "expected", "z"]
    write_and_print(
        found,
        outputs,
        lambda: decurve.report.surprise_figure(found, title),
        heading,
        columns,
        lambda tests: tests.sort_values("z"),
        top,
    )
