from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from decurve.cli.headings import Heading
from decurve.cli.option_groups import with_option_groups
from decurve.cli.output import STANDARD_STREAM, check_outputs, table, write_then_show
from decurve.cli.reading_options import GraphFile
from decurve.errors import DecurveError

if TYPE_CHECKING:
    from rich.table import Table


@with_option_groups
def rewire(
    file: GraphFile,
    out: Annotated[
        list[Path] | None,
        Heading.OUTPUT.option(
            "--out",
            "-o",
            metavar="FILE",
            help="Write the rewired network (.csv, .tsv, .xlsx, .graphml, .gexf; - is CSV on "
            "standard output). May be repeated.",
        ),
    ] = None,
    edits: Annotated[
        Path | None,
        Heading.OUTPUT.option(metavar="FILE", help="Write a table of what was added and removed."),
    ] = None,
    plot: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            metavar="FILE", help="Draw the network before and after (.png, .pdf, .svg)."
        ),
    ] = None,
    method: Annotated[
        str,
        Heading.METHOD.option(
            metavar="NAME",
            help="sdrf (stochastic discrete Ricci flow) adds one edge in each round, and borf "
            "(batch Ollivier-Ricci flow) adds several.",
        ),
    ] = "sdrf",
    iterations: Annotated[
        int | None,
        Heading.METHOD.option(
            metavar="N",
            help="How many rounds of edits to make.  [default: 10 for sdrf, 3 for borf]",
        ),
    ] = None,
    tau: Annotated[
        float | None,
        Heading.METHOD.option(
            metavar="X",
            help="For sdrf, how strongly the best new edge is preferred to a random one.  "
            "[default: 50]",
        ),
    ] = None,
    remove_above: Annotated[
        float | None,
        Heading.METHOD.option(
            metavar="X",
            help="For sdrf, remove only edges whose curvature is above X.  [default: 0.5]",
        ),
    ] = None,
    add: Annotated[
        int | None,
        Heading.METHOD.option(
            metavar="N", help="For borf, how many edges to add in each round.  [default: 4]"
        ),
    ] = None,
    remove: Annotated[
        int | None,
        Heading.METHOD.option(
            metavar="N", help="For borf, how many edges to remove in each round.  [default: 2]"
        ),
    ] = None,
    only_add: Annotated[bool, Heading.METHOD.option("--only-add", help="Remove no edges.")] = False,
    seed: Annotated[
        int, Heading.METHOD.option(metavar="N", help="The seed of the random choices.")
    ] = 0,
) -> None:
    """Add edges around a network's bottlenecks.

    Example:
      decurve rewire edges.csv -o rewired.csv --plot before-and-after.png

    It also removes edges of high curvature, and compares the network before and after.
    """
    from decurve.geometry.rewiring import choose_edits, method_named
    from decurve.geometry.rewiring.edits import edit_graph
    from decurve.geometry.rewiring.effect import effect
    from decurve.graph import write_graph
    from decurve.graph.formats.writing import GRAPH_SUFFIXES
    from decurve.tables import TABLE_SUFFIXES, check_format, write_table

    given = {"iterations": iterations, "tau": tau, "remove_above": remove_above}
    given |= {"add": add, "remove": remove}
    chosen = method_named(method, {name: v for name, v in given.items() if v is not None})
    if only_add:
        if remove is not None or remove_above is not None:
            raise DecurveError("--only-add contradicts --remove and --remove-above.")
        chosen = chosen.only_adding()
    networks = out or []
    check_outputs(*networks, edits, plot, inputs=[file.path])
    for path in networks:
        check_format(path, TABLE_SUFFIXES + GRAPH_SUFFIXES)
    if edits is not None:
        check_format(edits, TABLE_SUFFIXES)
    if plot is not None:
        from decurve.report.plots.network_figure import FIGURE_SUFFIXES, write_figure
        from decurve.report.plots.rewiring_figure import rewiring_figure

        check_format(plot, FIGURE_SUFFIXES)

    graph = file.read(err=STANDARD_STREAM in (*networks, edits))
    made = choose_edits(graph, chosen, seed)
    states = effect(made, chosen)
    writers = {path: partial(write_graph, edit_graph(made)) for path in networks}
    if edits is not None:
        writers[edits] = partial(write_table, made.to_frame())
    if plot is not None:
        figure = rewiring_figure(made, states, chosen.kind, f"{method.upper()} on {file.name}")
        writers[plot] = partial(write_figure, figure)
    lines: list[str | Table] = [
        "",
        f"{method.upper()} added {len(made.added):,} edges and removed {len(made.removed):,}"
        + " (a new edge is an arc each way)" * graph.directed
        + ("" if graph.weight is None else f"; new edges weigh {made.weight:g}, the median"),
        f"Curvature ({chosen.kind}), without directions or weights:",
        _comparison(*(state.summary() for state in states.values())),
    ]
    if not writers:
        lines += ["", "Nothing was written; keep the rewired network with -o FILE."]
    write_then_show(writers, lambda: lines)


def _comparison(before: dict[str, float], after: dict[str, float]) -> "Table":
    def shown(name: str, value: float) -> str:
        return f"{value:,.0f}" if name == "edges" else f"{value:.4g}"

    rows = [[name, shown(name, before[name]), shown(name, after[name])] for name in before]
    return table(["", "before", "after"], rows, numbers=2)
