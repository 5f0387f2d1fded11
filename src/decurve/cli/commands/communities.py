from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from decurve.cli.headings import Heading
from decurve.cli.option_groups import with_option_groups
from decurve.cli.output import STANDARD_STREAM, check_outputs, printable, table, write_then_show
from decurve.cli.reading_options import GraphFile
from decurve.cli.study.edge_options import EdgeChoice

if TYPE_CHECKING:
    from rich.table import Table

    from decurve.geometry.flow.communities import Partition
    from decurve.graph import Graph

_MEMBERS_SHOWN = 5


@with_option_groups
def communities(
    edges: EdgeChoice,
    file: GraphFile,
    out: Annotated[
        list[Path] | None,
        Heading.OUTPUT.option(
            "--out",
            "-o",
            metavar="FILE",
            help="Write each node's community as a table (.csv, .tsv, .xlsx; - is CSV on standard "
            "output) or on the network (.graphml, .gexf). May be repeated.",
        ),
    ] = None,
    plot: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            metavar="FILE", help="Draw the network by community (.png, .pdf, .svg)."
        ),
    ] = None,
    iterations: Annotated[
        int, Heading.METHOD.option(metavar="N", help="How many steps the Ricci flow takes.")
    ] = 10,
    step_size: Annotated[
        float, Heading.METHOD.option(metavar="X", help="The size of each step, at most 1.")
    ] = 1.0,
    idleness: Annotated[
        float,
        Heading.CURVATURE.option(
            metavar="SHARE", help="The share of a node's mass that stays where it is, from 0 to 1."
        ),
    ] = 0.5,
    resolution: Annotated[
        float,
        Heading.METHOD.option(
            metavar="X", help="Above 1 gives smaller communities, and below 1 larger ones."
        ),
    ] = 1.0,
    lengths: Annotated[
        str,
        Heading.CURVATURE.option(
            metavar="NAME",
            help="How long an edge is at first: reciprocal (1 / its weight), hops (always 1), "
            "or weights (the weights are lengths).",
        ),
    ] = "reciprocal",
    symmetrize: Annotated[
        bool,
        Heading.CURVATURE.option(
            "--symmetrize", help="Ignore directions, by adding the reverse of every arc."
        ),
    ] = False,
    threads: Annotated[
        int | None,
        Heading.MACHINE.option(metavar="N", help="How many cores to use.  [default: all]"),
    ] = None,
    top: Annotated[
        int,
        Heading.OUTPUT.option(
            metavar="N", min=0, help="How many of the largest communities to list."
        ),
    ] = 10,
) -> None:
    """Find the communities of a network by Ricci flow.

    Example:
      decurve communities edges.csv -o communities.csv --plot communities.png

    The flow stretches the edges between communities, and the longest are then cut.
    """
    from decurve.geometry.flow.communities import partition
    from decurve.geometry.flow.ricci_flow import Schedule
    from decurve.geometry.options import Options
    from decurve.graph.formats.writing import GRAPH_SUFFIXES
    from decurve.tables import TABLE_SUFFIXES, check_format

    schedule = Schedule(iterations, step_size)
    options = Options(idleness, lengths, None, symmetrize, threads)
    edges.check(lengths)
    for path in out or []:
        check_format(path, TABLE_SUFFIXES + GRAPH_SUFFIXES)
    check_outputs(*out or [], plot, inputs=[file.path])
    if plot is not None:
        from decurve.report.plots.community_figure import communities_figure
        from decurve.report.plots.network_figure import FIGURE_SUFFIXES, write_figure

        check_format(plot, FIGURE_SUFFIXES)
    err = STANDARD_STREAM in (out or [])
    graph = edges.of(file, lambda each: each.read(err), err)
    found = partition(graph, schedule, options, resolution)
    writers = dict.fromkeys(out or [], partial(_write, graph, found))
    if plot is not None:
        title = f"Communities of {file.name}: modularity {found.modularity:.3f}"
        writers[plot] = partial(write_figure, communities_figure(graph, found.community, title))
    write_then_show(writers, partial(_summary, found, top))


def _write(graph: "Graph", found: "Partition", path: Path) -> None:
    import pandas as pd

    from decurve.graph import write_graph
    from decurve.graph.formats.writing import GRAPH_SUFFIXES
    from decurve.tables.writing import format_suffix, write_table

    if format_suffix(path) in GRAPH_SUFFIXES:
        nodes = pd.DataFrame(graph.node_data).assign(community=found.community.to_numpy())
        write_graph(replace(graph, node_data=nodes), path)
    else:
        write_table(found.community.rename_axis("node").reset_index(), path)


def _summary(found: "Partition", top: int) -> "list[str | Table]":
    sizes = found.community.value_counts().sort_index()
    lines: list[str | Table] = [f"Prepared: {found.changes}"]
    if found.one_way_arcs:
        lines.append(f"{found.one_way_arcs:,} arcs have no path back, so the flow ran both ways")
    alone = f" ({count:,} of one node)" if (count := (sizes == 1).sum()) else ""
    lines += ["", f"Communities: {len(sizes):,}{alone}; modularity {found.modularity:.4f}"]
    rows = []
    for number, size in sizes.head(top).items():
        members = found.community.index[found.community == number][:_MEMBERS_SHOWN]
        names = ", ".join(map(printable, members)) + ", ..." * (size > _MEMBERS_SHOWN)
        rows.append([number, f"{size:,}", names])
    return lines + [table(["community", "nodes", "members"], rows, numbers=[0, 1])] * bool(top)
