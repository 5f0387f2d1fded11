"""Windows replaces no file that another program has open. That is emulated here."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

import decurve
from decurve import files
from tests.train.support import ATTENTION, outcome, read, rings_and_paths


@pytest.fixture
def held(tmp_path, monkeypatch):
    """By file name, how many more attempts to replace it will fail."""
    attempts, replace = {}, os.replace

    def replace_unless_open(source, target):
        if Path(target).exists() and attempts.get(name := Path(target).name, 0) > 0:
            attempts[name] -= 1
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "replace", replace_unless_open)
    monkeypatch.setattr(files, "_SECONDS_BETWEEN_TRIES", (0, 0))
    return attempts


def test_a_result_whose_file_is_open_in_excel_is_kept_and_the_others_are_written(held, cli):
    Path("in.csv").write_text("source,target\na,b\nb,c\na,c\n")
    for name in ("edges.csv", "edges-2.csv"):
        Path(name).write_text("old")
    held["edges.csv"] = 99
    code, out, err = cli("curvature", "in.csv", "-o", "edges.csv", "--nodes", "nodes.csv")
    assert (code, "edges-3.csv" in err, out.splitlines()[-1]) == (1, True, "Wrote nodes.csv")
    assert pd.read_csv("edges-3.csv")["curvature"].tolist() == [0.5] * 3
    assert [Path(name).read_text() for name in ("edges.csv", "edges-2.csv")] == ["old"] * 2
    assert not list(Path().glob(".*"))


def test_a_brief_reader_is_waited_for(held):
    (path := Path("a.json")).write_text("old")
    held["a.json"] = 2
    with files.atomic_write(path) as scratch:
        scratch.write_text("new")
    assert {file.name: file.read_text() for file in Path().iterdir()} == {"a.json": "new"}


def train(out):
    settings = ATTENTION | {"probe.graphs": 1, "output.checkpoint_seconds": 0}
    return decurve.train.fit(settings, dataset=rings_and_paths(12), out=out)


def test_readers_of_a_runs_files_do_not_end_it(held):
    undisturbed = train("alone")
    held |= {"metrics.json": 9, "checkpoint.pt": 9, "flow.csv": 3}
    assert outcome(train("read")) == outcome(read("read")) == outcome(undisturbed)
    assert not any(held.values())
    assert Path("read/flow.csv").read_text() == Path("alone/flow.csv").read_text()
    assert {p.name for p in Path("read").iterdir()} == {p.name for p in Path("alone").iterdir()}


def test_the_last_scores_are_kept_beside_a_file_that_stays_open(held, capsys):
    held["metrics.json"] = 999
    metrics = train("run")
    assert "metrics-2.json" in capsys.readouterr().err
    assert json.loads(Path("run/metrics-2.json").read_bytes())["test"] == metrics["test"]
    held.clear()
    assert outcome(train("run")) == outcome(read("run")) == outcome(metrics)
