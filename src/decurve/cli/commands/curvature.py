from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from decurve.cli.headings import Heading
from decurve.cli.option_groups import with_option_groups
from decurve.cli.output import show, write_then_show
from decurve.cli.study.cluster_option import Scheduler, on_cluster
from decurve.cli.study.curvature_options import Definition
from decurve.cli.study.edge_options import EdgeChoice
from decurve.cli.study.input_files import Sources
from decurve.cli.study.output_files import Outputs
from decurve.cli.study.pairs_option import pairs_file, read_pairs
from decurve.errors import DecurveError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@with_option_groups
def curvature(
    outputs: Outputs,
    definition: Definition,
    sources: Sources,
    edges: EdgeChoice,
    pairs: Annotated[
        str,
        Heading.CURVATURE.option(
            metavar="edges|all|FILE",
            help="Measure the edges, all pairs of nodes, or the pairs that a file lists.",
        ),
    ] = "edges",
    top: Annotated[
        int, Heading.OUTPUT.option(metavar="N", min=0, help="How many of the lowest edges to list.")
    ] = 10,
    scheduler: Scheduler = None,
) -> None:
    """Measure a network's curvature, and list its bottlenecks.

    Examples:
      decurve curvature edges.csv -o curvature.csv -o page.html
      decurve curvature subjects/ --graphs by-subject.csv

    It takes one network, many, or a stack of matrices. For a weighted network it measures the
    bottleneck curvature beside the default kind, unless you name a --kind. Besides a table, --out
    writes the network (.graphml, .gexf), a matrix (.npy), or a page on which to explore the network
    (.html).
    """
    import decurve
    from decurve.cli.study.curvature_output import PAGE_SUFFIXES, node_table, summary, write_edges
    from decurve.geometry.bottlenecks.beside_curc import Measurement, bottleneck_and_curc
    from decurve.graph import Graph
    from decurve.graph.formats.writing import GRAPH_SUFFIXES

    # Mistakes in the arguments are found before a large file is read.
    keywords, listed = definition.keywords(), pairs_file(pairs)
    sources.check()
    edges.check(definition.lengths)
    of_one_graph = *GRAPH_SUFFIXES, *PAGE_SUFFIXES
    suffixes = outputs.check([*sources.paths, sources.labels, listed], [*of_one_graph, ".npy"])

    data = sources.load(edges, outputs.to_stdout, skip=listed)
    if not isinstance(data, Graph) and suffixes & set(of_one_graph):
        raise DecurveError(
            "GraphML, GEXF and HTML hold one graph. Write a stack or many as .csv or .npy."
        )
    if sources.is_cohort:
        _mention_unequal_nodes(data, outputs.to_stdout)
    chosen = pairs if listed is None else read_pairs(listed, data, sources.encoding)
    both = definition.kind is None and pairs == "edges" and isinstance(data, Graph)
    with on_cluster(scheduler):
        result = decurve.curvature(data, pairs=chosen, **keywords)
        given = Measurement(result, {name: keywords[name] for name in keywords.keys() - {"kind"}})
        kinds = bottleneck_and_curc(given) if both else [given]

    title = f"Curvature ({kinds[0].result.kind}) of {sources.title}"
    writers = outputs.writers(
        partial(write_edges, kinds, sources.title),
        partial(node_table, kinds),
        lambda: decurve.studies.by_graph(result).reset_index(),
        partial(_figure, kinds[0].result, title, joined=sources.window is not None),
    )
    write_then_show(writers, partial(summary, kinds, "edges" if pairs == "edges" else "pairs", top))


def _mention_unequal_nodes(graphs: dict[Any, Any], err: bool) -> None:
    """Networks of any sizes can be measured together, but in a cohort that is a slip."""
    from decurve.studies.graphs.cohort import unequal_nodes

    if difference := unequal_nodes({name: graph.nodes for name, graph in graphs.items()}):
        show(f"Note: {difference}", err=err)


def _figure(result: Any, title: str, joined: bool) -> "Figure":
    from decurve import Curvatures, report

    if isinstance(result, Curvatures):
        return report.series_figure(result, title, joined)
    return report.network_figure(result, title)
