from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from decurve.cli.headings import Heading
from decurve.cli.option_groups import with_option_groups
from decurve.cli.output import show
from decurve.cli.study.cluster_option import Scheduler, on_cluster
from decurve.cli.study.curvature_options import Definition
from decurve.cli.study.design_options import DesignOptions
from decurve.cli.study.edge_options import EdgeChoice
from decurve.cli.study.input_files import Sources
from decurve.cli.study.output_files import Outputs
from decurve.errors import DecurveError

if TYPE_CHECKING:
    from decurve.studies import Comparison


@dataclass(frozen=True)
class CohortOutputs(Outputs):
    """Where the results of a comparison go."""

    systems: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            metavar="FILE", help="Write the tests of the systems that --system-column gives."
        ),
    ] = None
    baselines: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            metavar="FILE",
            help="Write the same tests of cheaper measures, such as density and strength.",
        ),
    ] = None
    curves: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            metavar="FILE", help="With a range for --density, write the results at each density."
        ),
    ] = None
    methods: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            metavar="FILE", help="Write a paragraph for the methods section of a paper, as text."
        ),
    ] = None

    @property
    def further_tables(self) -> dict[str, Path]:
        """The tables that only a comparison has, by their names in `Comparison`."""
        asked = {"systems": self.systems, "baselines": self.baselines, "curves": self.curves}
        return {name: path for name, path in asked.items() if path is not None}

    def _tables(self) -> list[Path]:
        return [*super()._tables(), *self.further_tables.values(), *filter(None, [self.methods])]


@dataclass(frozen=True)
class Tested:
    """What is tested of each graph."""

    table: Annotated[
        bool,
        Heading.METHOD.option(
            "--table",
            help="FILE is no graph, but has a row for each subject. Test each of its columns.",
        ),
    ] = False
    system_column: Annotated[
        str | None,
        Heading.METHOD.option(
            metavar="COLUMN",
            help="The column of --labels that sorts the nodes into systems, such as brain "
            "networks, which are then tested too.",
        ),
    ] = None
    node_curvature: Annotated[
        str,
        Heading.METHOD.option(
            metavar="mean|sum",
            help="Whether a node's curvature is the mean or the sum of its edges' curvatures.",
        ),
    ] = "mean"
    no_baselines: Annotated[
        bool,
        Heading.METHOD.option(
            "--no-baselines",
            help="Do not test cheaper measures, such as density and strength, beside curvature.",
        ),
    ] = False


@with_option_groups
def compare(
    design: DesignOptions,
    tested: Tested,
    outputs: CohortOutputs,
    definition: Definition,
    sources: Sources,
    edges: EdgeChoice,
    permutations: Annotated[
        int, Heading.METHOD.option(metavar="N", min=1, help="How many permutations to draw.")
    ] = 9999,
    seed: Annotated[
        int, Heading.METHOD.option(metavar="N", min=0, help="The seed of the permutations.")
    ] = 0,
    top: Annotated[
        int, Heading.OUTPUT.option(metavar="N", min=0, help="How many nodes and edges to list.")
    ] = 10,
    scheduler: Scheduler = None,
) -> None:
    """Test whether groups of networks differ in curvature.

    Examples:
      decurve compare subjects/ --groups groups.csv --plot difference.pdf
      decurve compare subjects/ --groups groups.csv --score age --covariate sex

    It tests whole graphs, nodes and edges by permutation, and corrects for the number of tests.
    With --score, it tests whether curvature follows a number.
    """
    from decurve.cli.study.compare_output import write_and_print_comparison

    if tested.table and design.groups is None:
        design = replace(design, groups=sources.path)
    options = definition.keywords()
    design.check()
    sources.check()
    edges.check(definition.lengths, takes_range=True)
    _check(tested, outputs, definition, sources, edges)
    outputs.check([*sources.paths, sources.labels, design.groups])

    drawing = {"permutations": permutations, "seed": seed, "threads": options.pop("threads")}
    with on_cluster(scheduler):
        if tested.table:
            found, count = _of_table(design, sources, outputs.to_stdout, drawing)
        else:
            found, count = _of_graphs(
                design, tested, sources, edges, options, outputs.to_stdout, drawing
            )
    write_and_print_comparison(found, outputs, count - len(found.members), top)


def _check(
    tested: Tested,
    outputs: CohortOutputs,
    definition: Definition,
    sources: Sources,
    edges: EdgeChoice,
) -> None:
    """Refuse options that do not go together, before anything is read."""
    from decurve.checks import check_choice
    from decurve.studies.significance.observations import NODE_CURVATURES
    from decurve.tables import check_format

    check_choice("--node-curvature", tested.node_curvature, NODE_CURVATURES)
    for path in outputs.further_tables.values():
        check_format(path)
    of_graphs = (
        (outputs.nodes or outputs.graphs or outputs.baselines)
        or (sources.labels or sources.series or sources.neighbours or sources.window)
        or replace(definition, threads=None) != Definition()
        or (edges != EdgeChoice() or tested.node_curvature != "mean")
    )
    for wrong, message in [
        (tested.table and sources.is_cohort, "--table takes one file."),
        (tested.table and of_graphs, "--table takes no options for graphs. -o writes its tests."),
        (tested.system_column and not sources.labels, "--system-column needs --labels."),
        (outputs.systems and not tested.system_column, "--systems needs --system-column."),
        (outputs.baselines and tested.no_baselines, "--baselines does not go with --no-baselines."),
        (outputs.curves and not edges.is_range, "--curves needs a range for --density."),
        (
            outputs.out and edges.is_range,
            "Edges come and go over a range of densities, so there is no table of them for -o. "
            "Use --nodes, --graphs and --curves.",
        ),
    ]:
        if wrong:
            raise DecurveError(message)


def _of_table(
    design: DesignOptions, sources: Sources, err: bool, drawing: dict[str, Any]
) -> "tuple[Comparison, int]":
    from decurve import studies
    from decurve.tables import listed

    has_design = design.groups is not None and design.groups.resolve() == sources.path.resolve()
    table = sources.points(ignore=design.columns if has_design else [])
    model = design.keywords(table.index.tolist(), sources.encoding, err, has_design)
    if has_design:
        found = [model[role].name for role in ("groups", "paired") if model[role] is not None]
        table = table.drop(columns=found, errors="ignore")
    show(f"Read {sources.name}: {len(table):,} rows of {listed(list(table))}", err=err)
    return studies.compare(table, **model, **drawing), len(table)


def _of_graphs(
    design: DesignOptions,
    tested: Tested,
    sources: Sources,
    edges: EdgeChoice,
    options: dict[str, Any],
    err: bool,
    drawing: dict[str, Any],
) -> "tuple[Comparison, int]":
    import pandas as pd

    import decurve
    from decurve.studies.graphs.cohort import check_same_nodes
    from decurve.studies.significance import methods_paragraph
    from decurve.studies.significance.design import Design

    labels = None if sources.labels is None else sources.read_labels(tested.system_column)
    data = sources.load(edges, err, design.groups, None if labels is None else labels.index)
    if data.is_single if edges.is_range else isinstance(data, decurve.Graph):
        raise DecurveError(
            "A comparison needs many graphs: a folder, several files or a stack. For a table with "
            "a row for each subject, pass --table."
        )
    graphs = data.candidates if edges.is_range else decurve.studies.cohort(data)
    model = design.keywords(list(graphs), sources.encoding, err)
    asked: dict[str, Any] = drawing | {
        "systems": labels if tested.system_column else None,
        "node_curvature": tested.node_curvature,
        "baselines": not tested.no_baselines,
    }
    options = options | ({"weight": None} if sources.unweighted else {})
    origin = [_origin(sources, len(next(iter(graphs.values())).nodes))]
    if edges.is_range:
        found = decurve.studies.compare(data, **model, **asked, **options)
    else:
        # Mistakes in the cohort are found before it is measured.
        Design.of(pd.Index(list(graphs)), **model)
        check_same_nodes({name: graph.nodes for name, graph in graphs.items()})
        result = decurve.curvature(graphs, **options, threads=drawing["threads"])
        found = decurve.studies.compare(result, **model, **asked)
        weighted = next(iter(graphs.values())).weight is not None
        origin.append(methods_paragraph.measurement(edges.rules(), options, weighted))
    return replace(found, methods=" ".join([*origin, found.methods])), len(graphs)


def _origin(sources: Sources, nodes: int) -> str:
    """A sentence of the methods, on what the graphs were made of."""
    made = ""
    if sources.series:
        made = ", and its weights were the Pearson correlations of their time series"
    elif sources.neighbours is not None:
        distance = sources.distance or "euclidean"
        made = f", each joined to its {sources.neighbours} nearest by {distance} distance"
    return f"Each graph had {nodes:,} nodes{made}."
