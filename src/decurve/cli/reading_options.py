"""The FILE argument and the reading options that every command on a network shares."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from decurve.cli.headings import Heading
from decurve.cli.output import show
from decurve.errors import DecurveError

if TYPE_CHECKING:
    from decurve.arrays import Reals
    from decurve.graph import Graph
    from decurve.graph.options import ReadOptions

EncodingOption = Annotated[
    str | None,
    Heading.READING.option(
        metavar="NAME", help="The text's encoding, such as cp1251. By default it is detected."
    ),
]


@dataclass(frozen=True)
class GraphFile:
    """A file named on the command line, and how to read it."""

    path: Annotated[
        Path,
        Argument(
            metavar="FILE",
            help="A network: an edge list, an adjacency list or a matrix (text, xlsx), or SIF, "
            "GraphML, GML, GEXF, Pajek, Matrix Market, MATLAB, graph6, npy or npz. It may be "
            "compressed, and - is standard input.",
        ),
    ]
    directed: Annotated[
        bool | None,
        Heading.READING.option(
            "--directed/--undirected",
            help="Whether the edges have a direction. By default, as the file states or shows.",
        ),
    ] = None
    weight: Annotated[
        str | None,
        Heading.READING.option(
            metavar="COLUMN", help="The column of weights, by its name or its number from 1."
        ),
    ] = None
    unweighted: Annotated[
        bool, Heading.READING.option("--unweighted", help="Ignore the weights.")
    ] = False
    source: Annotated[
        str | None,
        Heading.READING.option(
            metavar="COLUMN", help="The column of the nodes at which edges start."
        ),
    ] = None
    target: Annotated[
        str | None,
        Heading.READING.option(
            metavar="COLUMN", help="The column of the nodes at which edges end."
        ),
    ] = None
    header: Annotated[
        bool | None,
        Heading.READING.option(
            "--header/--no-header", help="Whether the first row names the columns."
        ),
    ] = None
    decimal: Annotated[
        str | None,
        Heading.READING.option(
            metavar="MARK", help="The decimal mark, which is a point or a comma."
        ),
    ] = None
    encoding: EncodingOption = None
    part: Annotated[
        str | None,
        Heading.READING.option(
            metavar="NAME", help="Which sheet, array or graph to read, if the file has several."
        ),
    ] = None
    format: Annotated[
        str | None,
        Heading.READING.option(
            metavar="NAME",
            help="How a table holds the graph: edgelist, matrix, crosstab, adjlist, sif or "
            "edgeindex. By default, as its cells show.",
        ),
    ] = None

    @property
    def name(self) -> str:
        return "standard input" if str(self.path) == "-" else self.path.name

    def read(self, err: bool = False) -> "Graph":
        """The graph. Says how it was read, on standard error if `err`."""
        from decurve.graph.formats.reading import read_one_graph

        graph = read_one_graph(self.path, self._options())
        show(self._summary(graph), err=err)
        return graph

    def read_graph_or_stack(self, err: bool = False) -> "Graph | Reals":
        from decurve.graph.formats.reading import read_graph_or_stack

        found = read_graph_or_stack(self.path, self._options())
        show(self._summary(found), err=err)
        return found

    def _options(self) -> "ReadOptions":
        from decurve.graph.options import DEFAULT_WEIGHT, ReadOptions

        if self.unweighted and self.weight is not None:
            raise DecurveError("Give --weight or --unweighted, not both.")
        options = {each.name: getattr(self, each.name, None) for each in fields(ReadOptions)}
        options["weight"] = None if self.unweighted else self.weight or DEFAULT_WEIGHT
        return ReadOptions(**options)

    def _summary(self, found: "Graph | Reals") -> str:
        from decurve.graph import Graph

        if isinstance(found, Graph):
            size, notes = f"{found.num_nodes:,} nodes, {found.num_edges:,} edges", found.notes
        else:
            count, nodes = found[..., 0, 0].size, found.shape[-1]
            size = f"a stack of {count:,} matrices of {nodes:,} nodes, shape {found.shape}"
            notes = (
                "no weights" if self.unweighted else "weight from the entries",
                "directed from row to column",
            )
        return "\n  ".join([f"Read {self.name}: {size}", *notes])
