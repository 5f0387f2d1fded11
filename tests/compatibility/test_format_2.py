"""What 0.2.0 stored opens whole, predicts as it did, and trains on as it would have."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch

import decurve
from decurve import report, trace


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).parent / "format-2", tmp_path / "stored")


def test_a_finished_run_predicts_the_stored_values(stored):
    predicted = decurve.train.load(stored / "finished").predict(stored / "molecules.csv")
    expected = pd.read_csv(stored / "predicted.csv")["predicted_boiling"]
    assert predicted["predicted_boiling"].tolist() == pytest.approx(expected.tolist(), rel=1e-5)


def test_a_run_that_was_stopped_with_frozen_norms_resumes_as_the_unbroken_one(stored):
    folder, unbroken = stored / "unfinished", stored / "finished"
    resumed = decurve.train.fit(
        folder / "config.toml", dataset=stored / "molecules.csv", out=folder
    )
    expected = json.loads((unbroken / "metrics.json").read_bytes())
    for ours, theirs in zip(resumed["history"], expected["history"], strict=True):
        for name in ("train_loss", "val_loss", "lr"):
            assert ours[name] == pytest.approx(theirs[name], rel=2e-3)
    assert resumed["test"]["mae"] == pytest.approx(expected["test"]["mae"], rel=2e-3)
    ours, theirs = (pd.read_csv(run / "flow.csv")["mean"] for run in (folder, unbroken))
    assert ours.tolist() == pytest.approx(theirs.tolist(), abs=2e-3)
    assert report.findings(folder).steps == (0, 4, 5, 6)
    assert report.write_report(folder).exists()


@pytest.mark.parametrize("name", ["finished", "unfinished", "inspected"])
def test_a_trace_gives_its_stored_curvatures_and_a_report(stored, name):
    folder = stored / name
    columns = ["step", "graph", "layer", "head", "kind", "pairs", "min", "mean", "median"]
    columns += ["shuffled_median", "matched_median", "entropy"]
    expected = pd.read_csv(folder / "flow.csv")
    assert report.write_report(folder).exists()
    for table in (trace.read_flow(folder), pd.read_csv(folder / "flow.csv")):
        assert set(expected.columns) <= set(table.columns)
        pd.testing.assert_frame_equal(table[columns], expected[columns], atol=1e-9)


def test_an_inspection_opens_with_its_stored_pairs_and_layers(stored):
    seen = report.Inspection(stored / "inspected")
    pairs, layers = (pd.read_csv(seen.folder / name) for name in ("pairs.csv", "layers.csv"))
    assert seen.pairs["sender_token"].tolist() == pairs["sender_token"].tolist()
    assert seen.pairs["curvature"].tolist() == pytest.approx(pairs["curvature"].tolist(), rel=1e-5)
    assert seen.whole_layers["median"].tolist() == pytest.approx(layers["median"].tolist())


def test_a_saved_data_set_holds_the_graphs_of_its_table(stored):
    saved, fresh = (decurve.data.load(stored / f"molecules.{suffix}") for suffix in ("npz", "csv"))
    assert (saved.fingerprint, list(saved.smiles)) == (fresh.fingerprint, list(fresh.smiles))
    assert torch.equal(saved.graphs[7].x, fresh.graphs[7].x)
