from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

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
        Option(
            "--out",
            "-o",
            metavar="FILE",
            help="Write each node's community as a table (.csv, .tsv, .xlsx; - is CSV on standard "
            "output) or on the network (.graphml, .gexf). May be repeated.",
        ),
    ] = None,
    plot: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw the network by community (.png, .pdf, .svg)."),
    ] = None,
    iterations: Annotated[int, Option(help="Steps of the Ricci flow.")] = 10,
    step: Annotated[float, Option(help="The size of a step, at most 1.")] = 1.0,
    idleness: Annotated[float, Option(help="The share of mass that stays put.")] = 0.5,
    resolution: Annotated[float, Option(help="Above 1 for smaller communities.")] = 1.0,
    lengths: Annotated[
        str, Option(help="An edge's first length: reciprocal (of its weight), hops or weights.")
    ] = "reciprocal",
    symmetrize: Annotated[
        bool, Option("--symmetrize", help="Add the reverse of every arc first.")
    ] = False,
    threads: Annotated[int | None, Option(help="By default, one for each core.")] = None,
    top: Annotated[int, Option(min=0, help="How many of the largest to list.")] = 10,
) -> None:
    """Find the communities of a network by Ricci flow."""
    from decurve.geometry.flow.communities import partition
    from decurve.geometry.flow.ricci_flow import Schedule
    from decurve.geometry.options import Options
    from decurve.graph.formats.writing import GRAPH_SUFFIXES
    from decurve.tables import TABLE_SUFFIXES, check_format

    schedule = Schedule(iterations, step)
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
