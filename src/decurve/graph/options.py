"""The options of `read_graph`, and the errors that ask a user for one of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from decurve import errors
from decurve.errors import unknown
from decurve.tables import Column

DEFAULT_WEIGHT = "weight"
# The ways in which a table can hold a graph.
TABLE_FORMATS = ("edgelist", "matrix", "crosstab", "adjlist", "sif", "edgeindex")
READ_GRAPH = "decurve.read_graph"
EDGES: errors.Answer = {"format": "edgelist"}, "if each row is an edge"
MATRIX: errors.Answer = {"format": "matrix"}, "for a matrix"

question = partial(errors.question, call=READ_GRAPH)


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_graph`, which describes them, and from `time` on those of studies."""

    directed: bool | None = None
    weight: Column | None = DEFAULT_WEIGHT
    source: Column | None = None
    target: Column | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    part: str | int | None = None
    format: str | None = None
    time: Column | None = None
    date_format: str | None = None
    name_column: Column | None = None
    order_column: Column | None = None
    keep: Sequence[Column] | None = None
    ignore: Sequence[Column] | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise unknown("decimal mark", self.decimal, ".,")
        if self.format not in (None, *TABLE_FORMATS):
            raise unknown("format", self.format, TABLE_FORMATS)

    @property
    def shape(self) -> str | None:
        """The format that is asked for. To name a column of ends is to ask for an edge list."""
        return self.format or (None if (self.source, self.target) == (None, None) else "edgelist")
