"""A `Comparison` as the `compare` command writes and prints it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

import pandas as pd

import decurve
from decurve.cli.output import STANDARD_STREAM, printable, show, write_then_show
from decurve.cli.study.significance_output import listing, rows
from decurve.files import atomic_write
from decurve.graph import Changes
from decurve.phrases import joined
from decurve.studies import Comparison
from decurve.studies.significance.comparison import TABLES, clearest_first
from decurve.studies.significance.linear_model import estimate_columns
from decurve.studies.significance.result_tables import LEVEL
from decurve.tables import write_table

if TYPE_CHECKING:
    from rich.table import Table

    from decurve.cli.commands.compare import CohortOutputs

_WIDTH = 100


def write_and_print_comparison(
    found: Comparison, outputs: "CohortOutputs", left_out: int, top: int
) -> None:
    """Write the outputs, then print the `top` rows of each table, the summary and the methods."""

    def write(name: str, path: Path) -> None:
        write_table(_with_pairs(found, name), path)

    writers = outputs.writers(
        partial(write, "measures" if len(found.measures) else "edges"),
        partial(_with_pairs, found, "nodes"),
        partial(_with_pairs, found, "graph"),
        lambda: decurve.report.comparison_figure(found),
    )
    writers |= {path: partial(write, name) for name, path in outputs.further_tables.items()}
    if outputs.methods is not None:
        writers[outputs.methods] = partial(_write_text, found.methods)
    write_then_show(writers, lambda: _lines(found, left_out, top))


def _with_pairs(found: Comparison, name: str) -> pd.DataFrame:
    """One table of the comparison. With many groups, those of their pairs follow it."""
    if not found.pairwise:
        return getattr(found, name)
    tables = {"all groups": getattr(found, name)}
    tables |= {f"{b} less {a}": getattr(pair, name) for (a, b), pair in found.pairwise.items()}
    whole = pd.concat(tables, names=["contrast", None]).reset_index("contrast")
    return whole[sorted(whole, key=lambda column: column in ("p", "p_corrected"))]


def _write_text(text: str, path: Path) -> None:
    if path == STANDARD_STREAM:
        show(text)
        return
    with atomic_write(path) as scratch:
        scratch.write_text(f"{text}\n", "utf-8")


def _lines(found: Comparison, left_out: int, top: int) -> "Iterator[str | Table]":
    columns = [
        name for name in estimate_columns(found.design) if not name.endswith(("low", "high"))
    ]
    yield from [f"Prepared: {found.changes}"] * (found.changes != Changes())
    yield from ["", _heading(found)]
    yield from [f"Left out, being in other groups: {left_out:,}"] * bool(left_out)
    tests = "measures" if len(found.measures) else "tests but those of the cheaper measures"
    yield f"{found.draws:,} permutations; p_corrected allows for all {tests}"
    for name, table in found.tables.items():
        if name == "graph":
            yield ""
            yield rows(table, TABLES[name], columns)
        else:
            yield from listing(name.title(), table, TABLES[name], columns, clearest_first, top)
    if len(found.baselines):
        whole = found.baselines[found.baselines.level == "graph"]
        names = (whole.name.astype(object) + " ").fillna("") + whole.measure
        yield from ["", "Cheaper measures, corrected as a family of their own:"]
        yield rows(whole.assign(measure=names), ["measure"], ["correlation", *columns[-2:]])
    yield from ["", *_paragraphs(found.summary)]
    for pair in found.pairwise.values():
        yield from ["", f"{pair.groups[1]!r} less {pair.groups[0]!r}:"]
        yield from _paragraphs(pair.summary, "  ")
        if len(hits := pair.measures[pair.measures.p_corrected <= LEVEL]) and top:
            yield rows(
                clearest_first(hits).head(top), ["measure"], ["difference", "effect_size", "t"]
            )
    yield from ["", *_paragraphs(f"Methods. {found.methods}")]


def _heading(found: Comparison) -> str:
    design, noun = found.design, "rows" if len(found.measures) else "graphs"
    what = "Measures" if len(found.measures) else f"Curvature ({found.kind})"
    if len(found.curves):
        what += f", as areas over {found.curves.density.nunique()} densities,"
    if design.score is not None:
        contrast = f"against {design.score.name!r} ({len(design.graphs):,} {noun})"
    else:
        groups = [f"{g!r} ({n:,} {noun})" for g, n in zip(design.groups, design.sizes, strict=True)]
        contrast = "of " + (joined(groups) if len(groups) > 2 else " less ".join(groups[::-1]))
    given = f", given {joined(map(repr, design.covariates))}" if design.covariates.size else ""
    return f"{what} {contrast}{', paired' * design.paired}{given}"


def _paragraphs(text: str, indent: str = "") -> list[str]:
    """Each line of the text, folded to the width of a page."""
    fold = partial(fill, width=_WIDTH, initial_indent=indent, subsequent_indent=indent + "  ")
    return [fold(printable(line), break_on_hyphens=False) for line in text.splitlines()]
