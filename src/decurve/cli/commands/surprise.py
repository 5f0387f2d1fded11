from typing import Annotated, Any

from decurve.cli.headings import Heading
from decurve.cli.option_groups import with_option_groups
from decurve.cli.output import each_pair_once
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
        Heading.METHOD.option(
            metavar="NAME",
            help="How the random graphs are made. `degrees` swaps edges, and keeps each node's "
            "degrees and a two-mode graph's sides. `weights` shuffles the weights. "
            "`points` draws Gaussian clouds.  [default: points with --neighbours, and "
            "otherwise degrees]",
        ),
    ] = None,
    nulls: Annotated[
        int, Heading.METHOD.option(metavar="N", help="How many random graphs to draw.")
    ] = 100,
    seed: Annotated[
        int, Heading.METHOD.option(metavar="N", min=0, help="The seed of the random graphs.")
    ] = 0,
    top: Annotated[
        int,
        Heading.OUTPUT.option(
            metavar="N", min=0, help="How many nodes and edges to list, from the lowest z-score up."
        ),
    ] = 10,
    scheduler: Scheduler = None,
) -> None:
    """Test a network's bottlenecks against random graphs like it.

    Example:
      decurve surprise edges.csv -o tests.csv --plot surprise.pdf

    It says which edges and nodes have a curvature that chance does not explain. With --kind, it
    tests another curvature.
    """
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

    def ranked(tests: Any) -> Any:
        lowest = tests.sort_values("z").head(2 * top)
        return (
            each_pair_once(lowest) if found.kind == "bottleneck" and "source" in tests else lowest
        )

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
        ranked,
        top,
    )
