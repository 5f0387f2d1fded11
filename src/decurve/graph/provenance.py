"""The record of how a graph was read."""

from collections.abc import Hashable
from dataclasses import dataclass

from decurve.tables.delimited import DELIMITERS
from decurve.tables.names import listed


@dataclass(frozen=True)
class Provenance:
    """What was found or decided while a graph was read. `Graph.notes` puts it into sentences.

    Attributes:
        format: The format, such as "edge list" or "GraphML". It is empty for a graph made by hand.
        part: The sheet, array or graph that was taken from the file.
        delimiter: The character between the cells of a text file.
        header_line: The line that names a table's columns. It is 0 if none does.
        titles: The rows above the table, which were skipped.
        encoding: The encoding of the text, unless that is UTF-8.
        ends: The columns that hold the sources and the targets.
        weight: The column or attribute that holds the weights.
        weights_filled: How many edges lacked that attribute, and so weigh 1.
        weights_ignored: Whether the user asked for no weights.
        time: The column or attribute that was named as the edges' times.
        unused: The other columns, or attributes of the edges.
        direction: Why the graph is directed, or why it is not.
        evened: Whether the weights were symmetric but for rounding, and were made symmetric.
        stored_zero: Two nodes between which a matrix has a zero that cannot mean "no edge".
        remarks: What is particular to the format, for people to read.
    """

    format: str = ""
    part: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    titles: tuple[str, ...] = ()
    encoding: str | None = None
    ends: tuple[Hashable, Hashable] | None = None
    weight: Hashable | None = None
    weights_filled: int = 0
    weights_ignored: bool = False
    time: Hashable | None = None
    unused: tuple[Hashable, ...] = ()
    direction: str = ""
    evened: bool = False
    stored_zero: tuple[Hashable, ...] = ()
    remarks: tuple[str, ...] = ()

    def sentences(self, directed: bool, weighted: bool) -> tuple[str, ...]:
        """One short sentence for each decision, given what the graph turned out to be."""
        if not self.format:
            return ()
        direction = "directed" if directed else "undirected"
        return (
            self._layout(),
            *([f"edges from {self.ends[0]!r} to {self.ends[1]!r}"] if self.ends else []),
            self._weighting(weighted),
            f"{direction}, {self.direction}" if self.direction else direction,
            *self.remarks,
            *[f"text in {self.encoding}; if names look wrong, pass --encoding"]
            * bool(self.encoding),
        )

    def _layout(self) -> str:
        text = self.format
        if self.part is not None:
            text += f", from {self.part}"
        if self.delimiter is not None:
            text += f", separated by {DELIMITERS[self.delimiter]}"
        if self.header_line is not None:
            text += f"; header on line {self.header_line}" if self.header_line else "; no header"
        if self.titles:
            more = len(self.titles) - 1
            text += f"; skipped as a title: {self.titles[0][:40]!r}"
            text += f" and {more} more" * bool(more)
        return text

    def _weighting(self, weighted: bool) -> str:
        if not weighted:
            text = "no weights, as asked" if self.weights_ignored else "no weights"
        else:
            text = f"weight from {'the entries' if self.weight is None else repr(self.weight)}"
        if self.weights_filled:
            text += f", taken as 1 on the {self.weights_filled:,} edges without one"
        text += f"; times from {self.time!r}" * (self.time is not None)
        return text + f"; not used: {listed(self.unused)}" * bool(self.unused)
