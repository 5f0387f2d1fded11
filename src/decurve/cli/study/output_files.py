"""The tables and the figure that a study writes."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from decurve.cli.headings import Heading
from decurve.cli.output import STANDARD_STREAM, check_outputs
from decurve.errors import DecurveError

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

Writer = Callable[[Path], object]


@dataclass(frozen=True)
class Outputs:
    """Where the results go."""

    out: Annotated[
        list[Path] | None,
        Heading.OUTPUT.option(
            "--out",
            "-o",
            metavar="FILE",
            help="Write a table with a row for each edge (.csv, .tsv, .xlsx; - is CSV on "
            "standard output). May be repeated.",
        ),
    ] = None
    nodes: Annotated[
        Path | None,
        Heading.OUTPUT.option(metavar="FILE", help="Write a table with a row for each node."),
    ] = None
    graphs: Annotated[
        Path | None,
        Heading.OUTPUT.option(
            metavar="FILE", help="Write a table of the results for whole graphs."
        ),
    ] = None
    plot: Annotated[
        Path | None,
        Heading.OUTPUT.option(metavar="FILE", help="Draw the result (.png, .pdf, .svg)."),
    ] = None

    @property
    def to_stdout(self) -> bool:
        """Whether a table goes to standard output, so that all else goes to standard error."""
        return STANDARD_STREAM in self._tables()

    def check(self, inputs: Iterable[Path | None], further: Collection[str] = ()) -> set[str]:
        """Refuse what could not be written, and give the suffixes of `out`.

        `further` are the suffixes that `out` may have besides those of tables.
        """
        from decurve.tables import TABLE_SUFFIXES, check_format

        suffixes = {check_format(path, (*TABLE_SUFFIXES, *further)) for path in self.out or []}
        for path in filter(None, [self.nodes, self.graphs]):
            check_format(path)
        if self.plot is not None:
            from decurve.report.plots.network_figure import FIGURE_SUFFIXES

            check_format(self.plot, FIGURE_SUFFIXES)
        sources = list(filter(None, inputs))
        check_outputs(*self._tables(), self.plot, inputs=sources)
        folders = [path.resolve() for path in sources if path.is_dir()]
        for path in self._tables():
            if path != STANDARD_STREAM and path.resolve().parent in folders:
                raise DecurveError(
                    f"{path} would lie among the graphs, and be read as one next time. Write it to "
                    "another folder."
                )
        return suffixes

    def writers(
        self,
        edges: Writer,
        nodes: Callable[[], "DataFrame"],
        graphs: Callable[[], "DataFrame"],
        figure: Callable[[], "Figure"],
    ) -> dict[Path, Writer]:
        """What writes each output. Only the tables and the figure that were asked for are made."""
        from decurve.tables import write_table

        def draw(path: Path) -> None:
            from decurve.report.plots.network_figure import write_figure

            write_figure(figure(), path)

        asked: dict[Path | None, Writer] = {
            **dict.fromkeys(self.out or [], edges),
            self.nodes: lambda path: write_table(nodes(), path),
            self.graphs: lambda path: write_table(graphs(), path),
            self.plot: draw,
        }
        return {path: writer for path, writer in asked.items() if path is not None}

    def _tables(self) -> list[Path]:
        return [*dict.fromkeys(self.out or []), *filter(None, [self.nodes, self.graphs])]
