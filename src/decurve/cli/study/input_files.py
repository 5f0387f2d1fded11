"""From the files on the command line to one graph, one stack, or many graphs by name."""

from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from decurve.cli.headings import Heading
from decurve.cli.output import show
from decurve.cli.reading_options import GraphFile
from decurve.cli.study.edge_options import EdgeChoice, span
from decurve.errors import DecurveError

if TYPE_CHECKING:
    import pandas as pd

    from decurve.graph import Graph


@dataclass(frozen=True)
class Sources(GraphFile):
    """Files or folders named on the command line, and how graphs are made of them."""

    more: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", help="Further files. A folder stands for the files in it."),
    ] = None
    labels: Annotated[
        Path | None,
        Heading.READING.option(
            metavar="FILE",
            help="A file with the names of the nodes, in the order of a matrix's rows.",
        ),
    ] = None
    axis: Annotated[
        str | None,
        Heading.READING.option(
            metavar="first|last",
            help="Whether the first or the last axis of an n × n × n array counts the graphs.",
        ),
    ] = None
    neighbours: Annotated[
        int | None,
        Heading.MAKING.option(
            metavar="K", help="FILE has a point in each row. Join each to its K nearest."
        ),
    ] = None
    distance: Annotated[
        str | None,
        Heading.MAKING.option(
            metavar="NAME",
            help="The distance between points: euclidean (the default), cosine or correlation.",
        ),
    ] = None
    series: Annotated[
        bool,
        Heading.MAKING.option(
            "--series", help="FILE has a time series in each column. Correlate them."
        ),
    ] = False
    window: Annotated[
        str | None,
        Heading.MAKING.option(
            metavar="SPAN",
            help="Make a graph for each window of time: month, '2 weeks', or a number in the "
            "units of the times. With --series, a number counts rows.",
        ),
    ] = None
    step: Annotated[
        str | None,
        Heading.MAKING.option(
            metavar="SPAN",
            help="The time from one window to the next. By default, the span of a window.",
        ),
    ] = None
    time: Annotated[
        str | None,
        Heading.MAKING.option(
            metavar="COLUMN",
            help="The column with the times of the edges, or of the rows of series.",
        ),
    ] = None
    date_format: Annotated[
        str | None,
        Heading.MAKING.option(
            metavar="FORMAT",
            help="How the dates are written, such as %y-%m-%d. By default it is detected.",
        ),
    ] = None
    keep: Annotated[
        list[str] | None,
        Heading.MAKING.option(
            metavar="COLUMN",
            help="Use this column as a series or a coordinate in any case. May be repeated.",
        ),
    ] = None
    ignore: Annotated[
        list[str] | None,
        Heading.MAKING.option(
            metavar="COLUMN",
            help="Leave this column out of the series or coordinates. May be repeated.",
        ),
    ] = None
    name_column: Annotated[
        str | None,
        Heading.READING.option(
            metavar="COLUMN", help="The column that names the points, or the nodes in --labels."
        ),
    ] = None
    order_column: Annotated[
        str | None,
        Heading.READING.option(
            metavar="COLUMN",
            help="The column of --labels whose numbers give the order of the nodes. With none, "
            "its rows give it.",
        ),
    ] = None

    @property
    def paths(self) -> list[Path]:
        return [self.path, *(self.more or [])]

    @property
    def is_cohort(self) -> bool:
        """Whether there are several files, or a folder."""
        return bool(self.more) or self.path.is_dir()

    @property
    def title(self) -> str:
        return (
            ", ".join(path.resolve().name for path in self.paths) if self.is_cohort else self.name
        )

    def check(self) -> None:
        """Refuse options that do not go together, before anything is read."""
        from decurve.checks import check_choice

        for option, given, needed, present in [
            ("--distance", self.distance, "--neighbours", self.neighbours is not None),
            ("--step", self.step, "--window", self.window),
            ("--time", self.time, "--window or --series", self.window or self.series),
            ("--date-format", self.date_format, "--window or --series", self.window or self.series),
            ("--order-column", self.order_column, "--labels", self.labels),
            ("--window", self.window, "one file", not self.is_cohort),
        ]:
            if given and not present:
                raise DecurveError(f"{option} needs {needed}.")
        if self.neighbours is not None and (self.series or self.window):
            raise DecurveError("--neighbours takes points, so not --series or --window.")
        if self.axis is not None:
            check_choice("axis", self.axis, ("first", "last"))
        if self.window and not self.series:
            from decurve.studies.graphs.time_spans import check_spans

            check_spans(_span(self.window), _span(self.step or self.window))

    def load(
        self, edges: EdgeChoice, err: bool, skip: Path | None = None, labels: Any = None
    ) -> Any:
        """A graph, a stack, or a dict of graphs. Says how they were read, as `read` does.

        `skip` is a file that may lie among the graphs but is none. `labels` are the names of
        `read_labels`, if the caller has them already.
        """
        if (self.keep or self.ignore) and not self.series and self.neighbours is None:
            raise DecurveError("--keep and --ignore need --series or --neighbours.")
        if labels is None and self.labels is not None:
            labels = self.read_labels().index
        return edges.of(self, lambda sources: sources._read_all(edges.join, err, skip, labels), err)

    def read_labels(self, system: str | None = None) -> "pd.Series":
        """The cells of the column `system` of --labels, by the names of the nodes in order."""
        from decurve.studies.readers.node_names import read_labels

        assert self.labels is not None
        return read_labels(self.labels, self._options(), system)

    def points(self, ignore: Sequence[str] = (), path: Path | None = None) -> "pd.DataFrame":
        """FILE as a table of numbers with a row for each point or subject."""
        from decurve.studies.readers.points_and_series import read_points

        options = replace(self._options(), ignore=[*(self.ignore or ()), *ignore])
        return read_points(path or self.path, options)

    def _read_all(self, join: str | None, err: bool, skip: Path | None, labels: Any) -> Any:
        from decurve.graph import Graph

        data: Any
        if self.is_cohort or self.series or self.neighbours is not None:
            data = self._read_many(join, skip)
            show(self._summary_of_many(data), err=err)
            data = data if self.is_cohort or self.window else next(iter(data.values()))
        else:
            data = self.read_graph_or_stack(err)
            if self.window:
                data = self._windows(data)
                show(f"  {len(data):,} windows of {_sizes(data)}", err=err)
        if not isinstance(data, Graph | dict) and data.ndim == 3:
            from decurve.studies.graphs.cohort import as_read

            data = as_read(data, self.path, self.axis)
        if labels is not None:
            from decurve.studies import cohort

            single = isinstance(data, Graph)
            data = cohort([data] if single else data, labels)
            data = data[0] if single else data
        return data

    def _read_many(self, join: str | None, skip: Path | None) -> "dict[Hashable, Graph]":
        from decurve.graph import as_graph
        from decurve.graph.graph import with_provenance
        from decurve.studies import correlations
        from decurve.studies.graphs.cohort import read_files
        from decurve.studies.graphs.correlations import check_size
        from decurve.studies.readers.folders import named_files
        from decurve.studies.readers.points_and_series import read_series
        from decurve.tables import listed, naming

        files = named_files(self.paths, [self.labels, skip])
        if self.neighbours is not None:
            return {name: self._neighbours(path, join) for name, path in files.items()}
        if not self.series:
            return read_files(files, self._options(), self.axis)
        graphs: dict[Hashable, Graph] = {}
        for name, path in files.items():
            # The exact limit applies later, once the columns that are no series are known.
            table = read_series(path, self._options(), lambda width: check_size(width, spare=100))
            with naming(path):
                spans = (each and _span(each) for each in (self.window, self.step))
                found = correlations(table, *spans)  # type: ignore[arg-type]
            clock = f"; times from {table.index.name!r}" * (table.index.name is not None)
            format = f"Pearson correlations between {listed(table.columns.tolist())}{clock}"
            for key, matrix in (found if self.window else {name: found}).items():
                graphs[key] = with_provenance(
                    as_graph(matrix.fillna(0), self._options().weight), format=format
                )
        return graphs

    def _neighbours(self, path: Path, join: str | None) -> "Graph":
        from decurve.graph.graph import with_provenance
        from decurve.studies import nearest_neighbours
        from decurve.tables import naming

        points = self.points(path=path)
        with naming(path):
            graph = nearest_neighbours(
                points,
                self.neighbours or 0,
                distance=self.distance or "euclidean",
                join=None if self.directed else join or "larger",
                weighted=not self.unweighted,
            )
        columns = points.columns.tolist()
        return with_provenance(
            graph,
            f"{len(columns):,} coordinates, from {columns[0]!r} to {columns[-1]!r}"
            + f"; names from {points.index.name!r}" * (points.index.name is not None),
            format=f"points, each joined to its {self.neighbours} nearest",
            weight=f"1 / {self.distance or 'euclidean'} distance",
        )

    def _windows(self, data: Any) -> "dict[Hashable, Graph]":
        from decurve.graph import Graph
        from decurve.studies import windows

        if not isinstance(data, Graph):
            raise DecurveError("--window needs edges with times, or --series, and this is a stack.")
        window, step = _span(self.window or ""), _span(self.step or self.window or "")
        time = None if data.provenance.time is not None else self.time
        return windows(data, window, step, time=time, date_format=self.date_format)

    def _summary_of_many(self, graphs: "dict[Hashable, Graph]") -> str:
        count = f"{len(graphs):,} {'windows' if self.window else 'graphs'} of " * (len(graphs) > 1)
        notes = Counter(note for graph in graphs.values() for note in graph.notes)
        lines = [note + f" (in {n:,})" * (n < len(graphs)) for note, n in notes.most_common(12)]
        return "\n  ".join([f"Read {self.title}: {count}{_sizes(graphs)}", *lines])


def _sizes(graphs: "dict[Hashable, Graph]") -> str:
    nodes = span(graph.num_nodes for graph in graphs.values())
    return f"{nodes} nodes, {span(graph.num_edges for graph in graphs.values())} edges"


def _span(text: str) -> str | float:
    for number in int, float:
        with suppress(ValueError):
            return number(text)
    return text
