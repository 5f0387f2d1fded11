"""The names and titles of the panels that show a study's tests."""

import pandas as pd
from matplotlib.axes import Axes

from decurve.report.style import INK, MUTED, literal
from decurve.studies.significance.result_tables import LEVEL

_USUAL_NAME, _LONGEST_NAME = 12, 32
_INCHES_PER_LETTER = 0.07


def shortened(name: object) -> str:
    """A user's name for a node or a group, cut to fit beside an axis."""
    text = str(name)
    return literal(text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…")


def room_for(names: list[str]) -> float:
    """The inches that a figure must gain, so that long names beside an axis do not squeeze it."""
    return _INCHES_PER_LETTER * max([0, *(len(name) - _USUAL_NAME for name in names)])


def panel_title(ax: Axes, title: str, remark: str) -> None:
    """A panel's title, and below it a line that says what is significant."""
    ax.set_title(title, loc="left", color=INK, fontsize=11, fontweight="bold", pad=18)
    place = {"xycoords": "axes fraction", "textcoords": "offset points"}
    ax.annotate(remark, (0, 1), (0, 6), color=MUTED, fontsize=9, **place)  # type: ignore[arg-type]


def count_significant(table: pd.DataFrame) -> str:
    """A few words that say how many of a table's tests are significant."""
    return (
        f"{(table.p_corrected <= LEVEL).sum():,} of {table.p.count():,} with corrected p ≤ {LEVEL}"
    )
