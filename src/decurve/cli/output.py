"""What the commands print, and the checks on the files that they are about to write."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from decurve.errors import DecurveError

if TYPE_CHECKING:
    from pandas import DataFrame
    from rich.table import Table

STANDARD_STREAM = Path("-")

# A table is never folded or cut to fit the terminal, so that its rows can be copied and searched.
_UNLIMITED_WIDTH = 100_000


def show(*parts: "str | Table", err: bool = False) -> None:
    """Print lines and tables, on standard error if `err`. A closed pipe does not stop the work."""
    text = "\n".join(part if isinstance(part, str) else _rendered(part) for part in parts)
    try:
        typer.echo(text, err=err)
    except BrokenPipeError:
        # Python would try the pipe again when it exits.
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())


def table(
    header: Iterable[object], rows: Iterable[Iterable[object]], numbers: int | Sequence[int] = 0
) -> "Table":
    """A plain table for `show`.

    `numbers` are the positions of the columns that are set flush right, or how many of the last.
    """
    from rich.table import Table
    from rich.text import Text

    names = list(header)
    right = range(len(names) - numbers, len(names)) if isinstance(numbers, int) else numbers
    made = Table(box=None, padding=(0, 0, 0, 2))
    for place, name in enumerate(names):
        made.add_column(Text(printable(name)), justify="right" if place in right else "left")
    for row in rows:
        made.add_row(*(Text(printable(cell)) for cell in row))
    return made


def each_pair_once(arcs: "DataFrame", within: Sequence[str] = ()) -> "DataFrame":
    """The arcs without those whose reverse stands earlier, in the graph that `within` names."""
    import pandas as pd

    rows = arcs[["source", "target", *within]].itertuples(index=False)
    pairs = pd.Series([(frozenset(row[:2]), *row[2:]) for row in rows], dtype=object)
    return arcs[~pairs.duplicated().to_numpy()]


def printable(value: object) -> str:
    """A value as text in which no control character can reach the terminal."""
    return str(value) if str(value).isprintable() else repr(value)


def check_outputs(*outputs: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work, outputs that would lose an input, each other or protected data."""
    from decurve.overwriting import check_overwriting
    from decurve.tables.writing import check_replaceable

    if outputs.count(STANDARD_STREAM) > 1:
        raise DecurveError("Only one output can go to standard output.")
    paths = [path for path in outputs if path is not None and path != STANDARD_STREAM]
    for path in paths:
        check_replaceable(path)
    check_overwriting(named=paths, inputs=filter(None, inputs))


def write_then_show(
    writers: Mapping[Path, Callable[[Path], object]], summary: Callable[[], Iterable["str | Table"]]
) -> None:
    """Write each file, then print the summary, and last the table that goes to standard output.

    In this order nothing that happens to the console can lose a file.
    """
    from decurve.files import FileInUse

    files, in_use = [], []
    for path in (path for path in writers if path != STANDARD_STREAM):
        try:
            writers[path](path)
            files.append(path)
        except FileInUse as error:
            in_use.append(str(error))
    closing = ["", f"Wrote {', '.join(map(str, files))}"] if files else []
    show(*summary(), *closing, err=STANDARD_STREAM in writers)
    if STANDARD_STREAM in writers:
        writers[STANDARD_STREAM](STANDARD_STREAM)
    if in_use:
        raise DecurveError("\n".join(in_use))


def _rendered(part: "Table") -> str:
    from rich.console import Console

    lines = Console(width=_UNLIMITED_WIDTH, force_jupyter=False).render_lines(part, pad=False)
    return "\n".join("".join(piece.text for piece in line).rstrip() for line in lines)
