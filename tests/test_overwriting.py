"""No command replaces an input, or a file of the user's that they did not name."""

import os
from pathlib import Path

import numpy as np
import pytest

from decurve import DecurveError, Propagation, trace
from decurve.overwriting import check_overwriting

EDGES = "source,target\na,b\nb,c\na,c\n"


@pytest.fixture(autouse=True)
def subjects(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("subjects", "links"):
        Path(folder).mkdir()
    for name in ("sub-01.csv", "sub-02.csv"):
        Path("subjects", name).write_text(EDGES)
        Path("links", name).symlink_to(Path("..", "subjects", name))


def record(folder):
    trace.write_step(folder, 0, [Propagation("even", 0, 4, np.ones((1, 4, 4)))])


@pytest.mark.parametrize(
    "arguments",
    [
        "curvature links -o subjects/sub-01.csv",
        "curvature subjects --nodes links/sub-01.csv",
        "curvature links/sub-01.csv -o links/../subjects/sub-01.csv",
        "communities links/sub-01.csv -o subjects/sub-01.csv",
        "rewire subjects/sub-01.csv --edits links/sub-01.csv",
        "surprise hard-link.csv -o subjects/sub-01.csv",
    ],
)
def test_an_input_is_kept_under_any_of_its_names(cli, arguments):
    os.link("subjects/sub-01.csv", "hard-link.csv")
    outcome = cli(*arguments.split())
    assert (outcome.code, "never replaced" in outcome.err) == (1, True)
    assert Path("subjects/sub-01.csv").read_text() == EDGES


def test_a_named_file_and_a_figure_among_the_inputs_are_replaced():
    for name in ("old.csv", "subjects/figure.png"):
        Path(name).write_text("old")
    Path("subjects/up").symlink_to(".")
    check_overwriting(named=["old.csv", "subjects/figure.png"], inputs=["subjects"])
    with pytest.raises(DecurveError, match="an input, in subjects"):
        check_overwriting(named=["subjects/sub-02.csv"], inputs=["subjects"])


@pytest.mark.parametrize("names", [("a.csv", "A.csv"), ("links/sub-01.csv", "subjects/sub-01.csv")])
def test_two_outputs_cannot_be_one_file(names):
    with pytest.raises(DecurveError, match="Two outputs"):
        check_overwriting(named=names)


@pytest.mark.parametrize("name", ["flow.csv", "pairs.csv", "layers.csv", "report.html"])
def test_a_trace_does_not_begin_among_the_users_own_tables(name):
    (mine := Path("subjects", name)).write_text("mine")
    with pytest.raises(DecurveError, match=f"{name} was not written by decurve"):
        record("subjects")
    assert (mine.read_text(), trace.steps("subjects")) == ("mine", [])


def test_a_link_in_a_run_does_not_make_its_target_ours(cli):
    record("run")
    Path("run/flow.csv").symlink_to("../subjects/sub-01.csv")
    for command in ("measure", "report"):
        assert "not written by decurve" in cli(command, "run").err
    assert Path("subjects/sub-01.csv").read_text() == EDGES


@pytest.mark.parametrize(
    ("folders", "page"), [(["runs/a", "runs/b"], "comparison.html"), (["runs"], "runs/report.html")]
)
def test_a_report_outside_a_run_replaces_only_a_report(cli, folders, page):
    record("runs/a")
    record("runs/b")
    Path(page).write_text("<title>Mine</title>")
    assert "not written by decurve" in cli("report", *folders).err
    assert Path(page).read_text() == "<title>Mine</title>"
    assert cli("report", *folders, "-o", page).code == 0
    assert cli("report", *folders).code == 0
