from typing import Annotated

from typer import Option

from decurve.cli.grouping import with_option_groups
from decurve.cli.study.definition import Definition
from decurve.cli.study.edges import EdgeChoice
from decurve.cli.study.outputs import Outputs
from decurve.cli.study.sources import Sources
from decurve.errors import DecurveError


@with_option_groups
def surprise(
    outputs: Outputs,
    definition: Definition,
    sources: Sources,
    edges: EdgeChoice,
    null: Annotated[
        str,
        Option(
            metavar="NAME",
            help="degrees swaps edges and keeps each node's degrees. weights shuffles the weights.",
        ),
    ] = "degrees",
    nulls: Annotated[int, Option(help="How many null graphs to draw.")] = 100,
    seed: Annotated[int, Option(min=0, help="The seed of the null graphs.")] = 0,
    top: Annotated[int, Option(min=0, help="How many of the lowest z to list.")] = 10,
) -> None:
    """Test a network's curvature against random graphs like it."""
    import decurve
    from decurve.cli.study.tested import write_and_print
    from decurve.studies.significance.surprise import check_null

    keywords = definition.keywords()
    check_null(null, nulls, seed, keywords["kind"])
    sources.check()
    edges.check(definition.lengths)
    outputs.check([*sources.paths, sources.labels])

    graph = sources.load(edges, outputs.to_stdout)
    if not isinstance(graph, decurve.Graph):
        raise DecurveError("A null model is drawn for one graph, and these are several.")
    found = decurve.studies.surprise(graph, null, nulls=nulls, seed=seed, **keywords)

    kept = "its degrees" if null == "degrees" else "its edges, with their weights shuffled"
    heading = [
        f"Curvature ({found.kind}) against {nulls:,} null graphs that keep {kept}",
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
