"""Tables of tests as the commands print them, and the outputs of `surprise`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from decurve.cli.output import table, write_then_show
from decurve.cli.study.output_files import Outputs
from decurve.studies.significance.result_tables import LEVEL, Outcome
from decurve.tables import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.table import Table


def write_and_print(
    outcome: Outcome,
    outputs: Outputs,
    figure: Callable[[], "Figure"],
    heading: Sequence[str],
    columns: Sequence[str],
    ranked: Callable[[pd.DataFrame], pd.DataFrame],
    top: int,
) -> None:
    """Write the outputs, then print these `columns` of the `top` rows of each `ranked` table.

    The last of the `columns` is the score, whose sign says on which side a result lies.
    """
    writers = outputs.writers(
        partial(write_table, outcome.edges), lambda: outcome.nodes, lambda: outcome.graph, figure
    )
    lines: list[str | Table] = ["", *heading, f"Prepared: {outcome.changes}", ""]
    lines.append(rows(outcome.graph, ["statistic"], columns))
    lines += listing("Nodes", outcome.nodes, ["node"], columns, ranked, top)
    lines += listing("Edges", outcome.edges, ["source", "target"], columns, ranked, top)
    write_then_show(writers, lambda: lines)


def listing(
    name: str,
    tests: pd.DataFrame,
    keys: list[str],
    columns: Sequence[str],
    ranked: Callable[[pd.DataFrame], pd.DataFrame],
    top: int,
) -> "list[str | Table]":
    """How many of a table's tests are significant, on which side, and its `top` rows."""
    found = tests[columns[-1]][tests.p_corrected <= LEVEL]
    count = f"{name}: {len(found):,} of {tests.p.count():,} have a corrected p ≤ {LEVEL}"
    if len(found) and columns[-1] != "F":
        count += f" ({(found < 0).sum():,} lower, {(found > 0).sum():,} higher)"
    first = ranked(tests.dropna(subset="p")).head(top)
    return ["", count, *([rows(first, keys, columns)] if len(first) else [])]


def rows(tests: pd.DataFrame, keys: list[str], columns: Sequence[str]) -> "Table":
    """These columns of a table of tests, and its p-values, to three digits."""
    numbers = tests[[*columns, "p", "p_corrected"]].map("{:.3g}".format, na_action="ignore")
    shown = tests[keys].join(numbers.astype(object).fillna(""))
    return table(shown.columns, shown.itertuples(index=False), numbers=numbers.shape[1])
