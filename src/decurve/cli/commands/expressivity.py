from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from decurve.cli.headings import Heading
from decurve.cli.output import check_outputs, table, write_then_show
from decurve.cli.reading_options import EncodingOption

if TYPE_CHECKING:
    from rich.table import Table


def expressivity(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="Many graphs: a .g6 file, a table of graph6 strings, or the text file of "
            "the EXP benchmark.",
        ),
    ],
    other: Annotated[
        Path | None,
        typer.Argument(
            metavar="[OTHER]",
            help="A graph to tell from FILE. Each then holds one graph, in any format.",
        ),
    ] = None,
    adjacency: Annotated[
        list[str] | None,
        Heading.METHOD.option(
            "--adjacency",
            "-a",
            metavar="NAME",
            help="The adjacency function, which is what the network knows of each pair of "
            "nodes, such as spd or adjacency+rwse:20. Repeat it to compare functions.  "
            "[default: rrwp:21]",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            "--out",
            "-o",
            metavar="FILE",
            help="Write a table with the result for each pair or graph.",
        ),
    ] = None,
    encoding: EncodingOption = None,
) -> None:
    """Count the graphs that a graph network could tell apart.

    Examples:
      decurve expressivity regular.g6 --adjacency spd --adjacency rrwp:21
      decurve expressivity first.graphml second.graphml

    The count is exact, and needs no training.
    """
    from decurve.expressivity import read_suite
    from decurve.expressivity.named import exact_functions
    from decurve.tables import check_format, write_table

    functions = adjacency or ["rrwp:21"]
    exact_functions(functions)
    check_outputs(out, inputs=[file, other])
    if out:
        check_format(out)
    suite = read_suite(file, other, encoding=encoding)
    verdicts = suite.verdicts(*functions)

    def summary() -> "list[str | Table]":
        if other is not None:
            found = verdicts.iloc[0].items()
            return [f"{name}: {'separated' if apart else 'not separated'}" for name, apart in found]
        counts = suite.counts(verdicts)
        rows = counts.map("{:,}".format).itertuples()
        heading = f"{file}: {suite}." + " Pairs separated:" * suite.paired
        return [heading, table(["", *counts], rows, numbers=counts.shape[1])]

    write_then_show({out: partial(write_table, verdicts.reset_index())} if out else {}, summary)
