from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from decurve.cli.output import check_outputs, table, write_then_show
from decurve.cli.reading_options import EncodingOption

if TYPE_CHECKING:
    from rich.table import Table


def expressivity(
    file: Annotated[Path, typer.Argument(help="Many graphs: .g6, a table of graph6, or as EXP.")],
    other: Annotated[
        Path | None, typer.Argument(help="With this, both files hold one graph, in any format.")
    ] = None,
    adjacency: Annotated[
        list[str] | None,
        typer.Option(
            "--adjacency",
            "-a",
            help="Such as spd or adjacency+rwse:20. Repeat it to compare functions. "
            "[default: rrwp:21]",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Write each pair's or graph's result.")
    ] = None,
    encoding: EncodingOption = None,
) -> None:
    """Count the graphs that a network could tell apart, with no training."""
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
