"""Long work says early how long it will take, even where its steps are long."""

from itertools import chain, count

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import decurve
from benchmarks import networks
from decurve import progress
from decurve.geometry.transport.hub_label_costs import _Rounds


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


@pytest.mark.parametrize(
    ("seconds_a_step", "expected"),
    [(0.01, []), (0.25, ["Sorting will take about 4.1 minutes. Sort less."])],
)
def test_a_pause_to_prepare_the_work_does_not_set_its_pace(
    said, monkeypatch, seconds_a_step, expected
):
    clock = chain([0, 0], count(5, seconds_a_step))
    monkeypatch.setattr(progress, "monotonic", clock.__next__)
    with progress.track("Sorting", 1000, hint="Sort less.") as bar:
        for _ in range(1000):
            bar.advance()
    assert [line for line in said if "will take" in line] == expected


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


def test_the_bar_of_curvature_goes_to_its_end_with_the_last_solver(monkeypatch):
    """A small dense component is solved first, and then a sample that sizes the hub labels."""
    rng, shares, seen = np.random.default_rng(0), [0.0], {}
    sparse_part = networks.weighted(rng, nx.barabasi_albert_graph(1500, 4, seed=0))
    graph = sparse.block_diag([sparse_part, 1 + rng.random((40, 40))], format="csr")
    advance, size_balls = progress.Bar._advance, _Rounds.size_balls

    def advanced(bar, *step):
        advance(bar, *step)
        if bar._hint:
            shares.append(bar._done / bar._total)

    def sized(*arguments):
        seen["before"] = shares[-1]
        size_balls(*arguments)
        seen["after"] = shares[-1]

    monkeypatch.setattr(progress.Bar, "_advance", advanced)
    monkeypatch.setattr(_Rounds, "size_balls", sized)
    result = decurve.curvature(graph)
    assert result.methods["wasserstein"] == ("dense", "hub_labels")
    assert seen["before"] == seen["after"] == pytest.approx(40 * 39 / len(result))
    assert shares[-2] == pytest.approx(1)  # before the closing step


def test_quiet_hides_progress_but_not_that_data_were_left_out(monkeypatch, capsys):
    monkeypatch.setenv("DECURVE_QUIET", "1")
    progress.status("Compiling.")
    edges = pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "time": [0, 25]})
    assert len(decurve.studies.windows(edges, 10)) == 2
    assert capsys.readouterr().err.startswith("Empty windows are left out: 1 of 3")
