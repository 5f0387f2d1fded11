"""What a page shows of the diagnosis of each run's last step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from decurve.report.analysis.panels import Curve, Panel, run_colour
from decurve.report.analysis.run import RunContents
from decurve.report.diagnosis.diagnosis import Verdict, read_diagnosis
from decurve.report.diagnosis.problems import COLLAPSED, FAINT
from decurve.report.page import figures


class Diagnosed(NamedTuple):
    """A run with its colour, and either its `verdict` or the reason for its `failure`."""

    run: RunContents
    colour: str
    step: int
    verdict: Verdict | None
    failure: str

    @property
    def has_problems(self) -> bool:
        return self.verdict is not None and not self.verdict.problems.empty


def diagnosed(runs: Sequence[RunContents]) -> list[Diagnosed]:
    """Those of the runs that hold a diagnosis."""
    found = []
    for place, run in enumerate(runs):
        if stored := read_diagnosis(run.folder):
            step, result = stored
            outcome = (None, result) if isinstance(result, str) else (result, "")
            found.append(Diagnosed(run, run_colour(place), step, *outcome))
    return found


def diagnosis_figures(runs: Sequence[Diagnosed]) -> list[figures.Figure]:
    """Collapse and signal by layer, and influence by distance, with a line for each run."""

    def curves(table: str, column: str, logarithm: bool = True) -> list[Curve]:
        drawn = []
        for each in runs:
            if each.verdict is not None and len(rows := getattr(each.verdict, table)):
                x = rows.get("hops", pd.Series(range(len(rows)))).to_numpy(float)
                y = rows[column].to_numpy(float)
                y = np.log10(np.where(y > 0, y, np.nan)) if logarithm else y
                name = each.run.name if len(runs) > 1 else ""
                drawn += [Curve(name, "model", x, y, each.colour)] * bool(np.isfinite(y).any())
        return drawn

    shown = {
        f"How alike the states that enter a layer are. Over {COLLAPSED} is over-smoothed.": Panel(
            "Collapse", "layer", "mean cosine", curves("layers", "collapse", logarithm=False)
        ),
        f"The gradient that reaches a layer. Under −{-np.log10(FAINT):.0f} is vanishing.": Panel(
            "Signal", "layer", "log₁₀ of the signal", curves("layers", "signal")
        ),
        "How much of the influence on a node comes from each distance.": Panel(
            "Influence by distance", "hops", "log₁₀ of the share", curves("distances", "share")
        ),
    }
    return [figures.lines(panel, caption) for caption, panel in shown.items() if panel.curves]
