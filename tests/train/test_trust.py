"""The intervals around predicted numbers, and the notes on molecules that a model cannot judge."""

import numpy as np
import pandas as pd
import pytest

from decurve.train import conformal, fit, load
from decurve.train.conformal import ValidationErrors
from tests.train.support import TINY, parts

BRIEFLY = TINY | {"model.name": "gine", "train.epochs": 6, "train.lr": 0.01, "train.batch_size": 32}


@pytest.mark.parametrize("count", [20, 29, 113])
def test_intervals_cover_nine_in_ten_of_heavy_tailed_errors(count):
    errors = np.random.default_rng(0).standard_t(2, (3000, count + 1))
    covered = [abs(row[0]) <= conformal.half_width(row[1:]) for row in errors]
    assert 0.9 - 0.015 < np.mean(covered) < 0.9 + 1 / (count + 1) + 0.015


def test_seeds_average_their_errors_and_folds_pool_them():
    members = [("a", [[1.0], [3.0]]), ("a", [[-1.0], [None]]), ("b", [[7.0]])]
    records = [ValidationErrors(key=key, errors=errors) for key, errors in members]
    np.testing.assert_array_equal(conformal.pooled_errors(records, 1), [[0], [np.nan], [7]])


@pytest.fixture(scope="module")
def table():
    smiles = [
        "C" * left + middle + "C" * right + end
        for left in range(1, 6)
        for right in range(1, 5)
        for middle in ("O", "N", "S", "C(C)")
        for end in ("O", "N", "Cl")
    ]
    noise = np.random.default_rng(0).normal(size=len(smiles))
    return pd.DataFrame({"smiles": smiles, "y": [each.count("C") for each in smiles] + noise})


@pytest.fixture(scope="module")
def run(table, tmp_path_factory):
    fit(BRIEFLY, dataset=table, out=(out := tmp_path_factory.mktemp("run")))
    return out


def test_the_interval_reaches_to_the_conformal_quantile_of_the_validation_errors(run, table):
    found = load(run).predict(table)
    errors = (found["predicted_y"] - found["y"]).abs()[parts(run)["val"]]
    assert len(errors) == 24
    reach = sorted(errors)[22]  # ⌈0.9 × 25⌉ = 23
    np.testing.assert_allclose(found["high_y"] - found["predicted_y"], reach, rtol=1e-4)
    np.testing.assert_allclose(found["predicted_y"] - found["low_y"], reach, rtol=1e-4)
    stored = pd.read_csv(run / "test_predictions.csv", index_col="graph")
    np.testing.assert_allclose(stored["low_y"], found["low_y"][stored.index], atol=1e-4)
    assert not found["note"][stored.index].any()
    assert "low_y" not in load(run, last=True).predict(["CCO"])


@pytest.mark.parametrize(
    ("smiles", "notes"),
    [
        ("C" * 60, ["much larger", "outside the range of the training labels"]),
        ("CCCCOCCO.CCO", ["a salt or a mixture"]),
        ("ClNONSO", ["unlike the training molecules"]),
        ("CCC[C@H](C)CCO", []),
        ("CCC[C@@H](C)CCO", []),
    ],
)
def test_notes(run, smiles, notes):
    (note,) = load(run).predict([smiles])["note"]
    assert all(each in note for each in notes)
    assert bool(note) == bool(notes)


def test_too_few_labels_give_no_interval_until_folds_pool_them(table, tmp_path):
    few = table[::4].assign(z=lambda rows: rows["y"].where(rows.index % 12 == 0))
    settings = BRIEFLY | {"train.epochs": 1, "data.targets": ["y", "z"], "data.folds": 4}
    fit(settings, dataset=few, out=tmp_path)
    alone, together = (load(each).predict(["CCOCCO"]) for each in (tmp_path / "fold-1", tmp_path))
    assert alone[["low_y", "high_z"]].isna().all(axis=None)
    assert "no interval for y: it needs 20 validation labels, and the run had 5" in alone["note"][0]
    assert together[["low_y", "low_z"]].isna().to_numpy().tolist() == [[False, True]]
    assert "for y" not in together["note"][0]
