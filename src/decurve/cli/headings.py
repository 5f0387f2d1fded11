"""The headings under which the options stand in a command's help."""

from enum import Enum
from typing import Any

from typer import Option


class Heading(Enum):
    """A heading of the help. They are shown in this order."""

    INPUT = "Input"
    GROUPS = "Groups and covariates"
    TRAINING = "Model and training"
    METHOD = "Method"
    OUTPUT = "Output"
    CURVATURE = "Curvature"
    SELECTION = "What to measure"
    EDGES = "Which edges to keep"
    READING = "Reading the files"
    MAKING = "Graphs made from points, series or times"
    MACHINE = "Where it runs"

    def option(self, *flags: str, **settings: Any) -> Any:
        """A `typer.Option` that stands under this heading."""
        return Option(*flags, rich_help_panel=self.value, **settings)
