"""A table whose header has been found, and whose columns are yet to get their roles."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from decurve.tables.contents import Contents
from decurve.tables.names import is_index_name, node_names, unnamed


@dataclass(frozen=True)
class Table:
    """Cells under distinct column names, and what their source says about them.

    Attributes:
        cells: The table. That of a file holds text, and is indexed by line number.
        call: The function in Python that takes the answers to questions about it, if there is one.
        has_header: Whether the columns' names are the user's.
        delimiter: The character between the cells of a file. It is None for a DataFrame.
        header_line: The first line of a file's header, or 0 if no row names the columns.
        titles: The rows at the top that were skipped.
        unit: What the index counts.
    """

    cells: pd.DataFrame
    call: str = ""
    has_header: bool = True
    delimiter: str | None = None
    header_line: int = 0
    titles: tuple[str, ...] = ()
    unit: str = "Line"

    @cached_property
    def columns(self) -> dict[Hashable, Contents]:
        return {name: Contents(cells) for name, cells in self.cells.items()}

    def locate(self, row: int) -> str:
        """Where the row at this position stands, such as "Line 7"."""
        return f"{self.unit} {self.cells.index[row]}"

    def names(self, cells: Iterable[Any]) -> list[Any]:
        """The node that each of these cells names."""
        return node_names(cells) if self.delimiter else list(cells)

    def heads_index(self, name: Hashable) -> bool:
        """Whether a column is headed as pandas and R head the labels of rows, or not at all."""
        return self.has_header and (name == unnamed(0) or is_index_name(name))

    def option_for(self, name: Hashable) -> Any:
        """How a user refers to a column: by its name, or by its number if it has no name."""
        place = list(self.cells.columns).index(name)
        return place + 1 if name == unnamed(place) and str(place + 1) not in self.cells else name
