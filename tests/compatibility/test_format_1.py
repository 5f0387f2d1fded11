"""What 0.1.0 stored opens whole, predicts as it did, and trains on as it would have."""

import json

import pandas as pd
import pytest
from matplotlib.figure import Figure

import decurve
from decurve import report, trace


def test_a_finished_run_predicts_the_stored_values(stored):
    predicted = decurve.train.load(stored / "finished").predict(stored / "molecules.csv")
    expected = pd.read_csv(stored / "predicted.csv")["predicted_boiling"]
    assert predicted["predicted_boiling"].tolist() == pytest.approx(expected.tolist(), rel=1e-5)


def test_an_unfinished_run_resumes_to_the_scores_of_the_unbroken_one(stored):
    folder = stored / "unfinished"
    resumed = decurve.train.fit(
        folder / "config.toml", dataset=stored / "molecules.csv", out=folder
    )
    unbroken = json.loads((stored / "finished/metrics.json").read_bytes())
    for ours, theirs in zip(resumed["history"], unbroken["history"], strict=True):
        for name in ("train_loss", "val_mae", "lr"):
            assert ours[name] == pytest.approx(theirs[name], rel=2e-3)
    assert resumed["best_epoch"] == unbroken["best_epoch"]
    assert resumed["test"]["mae"] == pytest.approx(unbroken["test"]["mae"], rel=2e-3)
    assert trace.steps(folder) == [0, 1, 3, 4]
    assert report.write_report(folder).exists()


@pytest.mark.parametrize("name", ["finished", "unfinished", "probed"])
def test_a_trace_gives_its_stored_table_and_a_report(stored, name):
    folder = stored / name
    expected = pd.read_csv(folder / "flow.csv")
    assert report.findings(folder).headline in report.write_report(folder).read_text("utf-8")
    for table in (trace.read_flow(folder), pd.read_csv(folder / "flow.csv")):
        pd.testing.assert_frame_equal(table[expected.columns], expected, atol=1e-9)


def test_a_fall_from_running_statistics_is_doubted_before_it_is_told(stored):
    headline = report.findings(stored / "probed").headline
    assert headline.index("without any learning") < headline.index("Curvature")


def test_a_resumed_run_compares_no_steps_across_rules(stored):
    folder = stored / "unfinished"
    decurve.train.fit(folder / "config.toml", dataset=stored / "molecules.csv", out=folder)
    finding = report.findings(folder)
    assert finding.steps == (3, 4)
    assert "leaves out epochs 0 to 1" in str(finding)
    lines = report.plot_trend(folder, control=False, ax=Figure().add_subplot()).lines
    assert [line.get_xdata().tolist() for line in lines] == [[0, 1], [3, 4]]


def test_a_stored_trace_keeps_curc_and_all_its_pairs(stored):
    folder = stored / "probed"
    kept = trace.last_settings(folder)
    assert (kept.kind, kept.sample, kept.idleness) == ("curc", None, 0.25)
    trace.measure(folder)
    assert (trace.last_settings(folder).kind, trace.last_settings(folder).sample) == ("curc", None)
