"""Long work says early how long it will take, even where its steps are long."""

from itertools import count

import numpy as np
import pandas as pd
import pytest

import decurve
from decurve import progress


@pytest.fixture
def said(monkeypatch):
    """What is said, under a clock that moves by a second each time that it is read."""
    lines = []
    monkeypatch.delenv("DECURVE_QUIET", raising=False)
    monkeypatch.setattr(progress, "monotonic", count().__next__)
    monkeypatch.setattr(progress, "say", lines.append)
    return lines


@pytest.mark.parametrize(("total", "warnings"), [(600, 1), (30, 0)])
def test_only_work_of_over_a_minute_is_announced_and_only_once(said, total, warnings):
    with progress.track("Sorting", total, hint="Sort less.") as bar:
        for _ in range(10):
            bar.advance()
    assert said == ["Sorting will take about 9.9 minutes. Sort less."] * warnings


def test_an_inner_bar_moves_its_part_of_the_outer_one(said):
    with progress.track("All", 10, hint="Do less.") as outer, outer.part(1, "Step"):
        with progress.track("Other", 1) as other:
            other.advance()
        with progress.track("Step", 60) as inner:
            for _ in range(5):
                inner.advance()
        assert said == ["All will take about 9.9 minutes. Do less."]


def test_curvature_of_a_dense_stack_names_summarize(said, monkeypatch):
    monkeypatch.setattr("decurve.geometry.request._PAIRS_AT_ONCE", 6)
    decurve.curvature(np.ones((100, 3, 3)))
    assert "decurve.summarize" in said[0]


def test_quiet_hides_progress_but_not_that_data_were_left_out(monkeypatch, capsys):
    monkeypatch.setenv("DECURVE_QUIET", "1")
    progress.status("Compiling.")
    edges = pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "time": [0, 25]})
    assert len(decurve.studies.windows(edges, 10)) == 2
    assert capsys.readouterr().err.startswith("Empty windows are left out: 1 of 3")
