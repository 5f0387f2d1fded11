import io

import numpy as np
import pandas as pd
import pytest

from decurve import DecurveError
from decurve.train import fit, load
from tests.train.support import ATTENTION, TINY, parts, read

NEW = 'id;smiles;note\n007;CCCO;"=1+1"\nNA;not a molecule;x\n3;CC[Se]C;\n4;;\n5;OCCC;again\n'


@pytest.fixture(scope="module")
def run(molecules, tmp_path_factory):
    out = tmp_path_factory.mktemp("classifier")
    settings = {"data.targets": ["family"], "train.max_pairs": 1000}
    fit(ATTENTION | settings, out=out, dataset=molecules)
    return out


def test_every_row_comes_back_in_order(run, cli, tmp_path):
    (file := tmp_path / "new.csv").write_text(NEW)
    result = cli("predict", run, file, "--embeddings", tmp_path / "e.npy")
    assert result.code == 0, result.err
    table = pd.read_csv(io.StringIO(result.out), dtype=str, keep_default_na=False)
    assert list(table["id"]) == ["007", "NA", "3", "4", "5"]
    assert list(table["note"]) == ["'=1+1", "x", "", "", "again"]
    predicted = [True, False, True, False, True]
    assert list(table["predicted_family"] != "") == predicted
    assert list(table["note_new"] != "") == [False, True, True, True, False]
    assert "Se" in table["note_new"][2]

    chances = table.filter(like="probability_")[predicted].astype(float)
    np.testing.assert_allclose(chances.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(chances.iloc[0], chances.iloc[-1], rtol=1e-4)
    assert list(chances.idxmax(axis=1)) == list(
        "probability_" + table["predicted_family"][predicted]
    )
    embeddings = np.load(tmp_path / "e.npy")
    assert embeddings.shape == (5, 8)
    assert list(np.isfinite(embeddings).all(axis=1)) == predicted


def test_a_row_does_not_depend_on_its_neighbours(run, molecules):
    model = load(run)
    smiles = list(pd.read_csv(molecules)["smiles"])
    np.testing.assert_allclose(model.embed(smiles)[41], model.embed(smiles[41:42])[0], atol=1e-4)
    chances = model(model.batch(smiles)).softmax(dim=1).detach()
    np.testing.assert_allclose(model.predict(smiles).filter(like="probability"), chances, atol=1e-5)


def test_one_huge_molecule_does_not_cost_the_others(run):
    table = load(run).predict(["C" * 100, "CCO"])
    assert list(table["predicted_family"].notna()) == [False, True]
    assert table["note"][0].startswith("too large: 100 nodes")


def test_bad_requests_lose_nothing(run, cli, tmp_path):
    (file := tmp_path / "new.csv").write_text(NEW)
    for arguments, message in [
        ((run, file, "-o", file), "never replaced"),
        ((run, file, "-o", tmp_path / "out.doc"), "must end in"),
        ((run, file, "--smiles", "smile"), "Did you mean 'smiles'"),
        ((run, file, "--device", "gpu"), "device"),
        ((run, file, "--device", "meta"), "Cannot use the device 'meta'"),
        ((run, file, "-o", tmp_path / "a.csv", "-o", tmp_path / "b.csv"), "--out"),
        ((run, file, "--model", "mine:build"), "not one of yours"),
        ((tmp_path, file), "no checkpoint.pt"),
    ]:
        result = cli("predict", *arguments)
        assert result.code != 0
        assert message in result.err
    assert [path.read_text() for path in tmp_path.iterdir()] == [NEW]


def test_the_column_that_was_trained_on_is_the_one_predicted(molecules, tmp_path):
    pairs = pd.read_csv(molecules).rename(columns={"smiles": "product"}).assign(smiles="CO")
    settings = {"data.smiles": "product", "data.targets": ["boiling"], "train.epochs": 1}
    fit(ATTENTION | settings, out=tmp_path, dataset=pairs)
    model, products = load(tmp_path), list(pairs["product"])
    np.testing.assert_array_equal(model.embed(pairs), model.embed(products))
    np.testing.assert_array_equal(model.embed(pairs[["smiles"]]), model.embed(["CO"] * 60))
    np.testing.assert_array_equal(model.embed(pairs, smiles="smiles"), model.embed(["CO"] * 60))


def test_an_unfinished_run_says_so(run, boiling, cli, molecules, tmp_path):
    with pytest.raises(DecurveError, match="not finite"):
        fit(ATTENTION | boiling | {"train.lr": 1e30}, out=tmp_path)
    assert "its checkpoint has 0 of 3 epochs" in cli("predict", tmp_path, molecules).err
    assert "not fully trained" not in cli("predict", run, molecules).err


def test_a_note_says_each_thing_once(run):
    assert load(run).predict(["[Na+].[Cl-]"])["note"][0].count("unseen charge") == 1


def test_an_element_that_only_held_out_molecules_have_is_unseen(tmp_path):
    rows = [(f"{'C' * n}O", n, "train") for n in range(1, 9)]
    rows += [("CCN", 2, "val"), ("CCS", 2, "test")]
    table = pd.DataFrame(rows, columns=["smiles", "size", "split"])
    fit(TINY | {"model.name": "gin"}, dataset=table, out=tmp_path)
    predicted = load(tmp_path).predict(["CCS", "CCO"])
    assert "unseen element S read as O" in predicted["note"][0]
    assert predicted["predicted_size"][0] == pytest.approx(predicted["predicted_size"][1])


def test_a_frame_keeps_its_index_and_types(run, molecules):
    model, frame = load(run), pd.read_csv(molecules).astype({"family": "category"})
    expected = model.predict(frame)["probability_amine"]
    shuffled = frame.sort_values("boiling", ascending=False)
    predicted = model.predict(shuffled)
    pd.testing.assert_frame_equal(predicted[frame.columns], shuffled)
    shuffled["amine"] = predicted["probability_amine"]
    np.testing.assert_allclose(shuffled["amine"].sort_index(), expected, atol=1e-5)
    repeated = shuffled["smiles"].set_axis(["a", "b"] * 30)
    assert model.predict(repeated).index.equals(repeated.index)


@pytest.mark.parametrize(
    ("name", "columns", "predicted"),
    [
        ("comment-like", ["name", "smiles"], [1, 1, 1, 1, 1]),
        ("one-column", ["smiles"], [1, 0, 0, 1, 0, 1]),
        ("hash-header", ["#", "smiles", "name"], [1, 1]),
    ],
)
def test_rows_that_look_like_comments_or_gaps(run, cli, shared, name, columns, predicted):
    table = pd.read_csv(io.StringIO(cli("predict", run, shared / f"inputs/predict-{name}.csv").out))
    assert list(table.columns[: len(columns)]) == columns
    assert list(table["predicted_family"].notna()) == predicted


def test_the_file_of_test_predictions_gives_the_reported_scores(run, molecules):
    table, given = pd.read_csv(run / "test_predictions.csv"), pd.read_csv(molecules)
    assert list(table["graph"]) == parts(run)["test"]
    assert list(table["true_family"]) == list(given["family"][table["graph"]])
    assert (table["true_family"] == table["predicted_family"]).mean() == read(run)["test"][
        "accuracy"
    ]
    again = load(run).predict(table["smiles"])
    np.testing.assert_allclose(table["probability_thiol"], again["probability_thiol"], atol=1e-5)


def test_folds_predict_as_an_ensemble_with_their_spread(boiling, run, cli, molecules, tmp_path):
    out = tmp_path / "folds"
    fit(TINY | boiling | {"model.name": "gin", "data.folds": 3, "train.epochs": 1}, out=out)
    each = [load(out / f"fold-{k}").predict(molecules)["predicted_boiling"] for k in (1, 2, 3)]
    result = cli("predict", out, molecules, "--embeddings", tmp_path / "e.npy")
    table = pd.read_csv(io.StringIO(result.out))
    np.testing.assert_allclose(table["predicted_boiling"], np.mean(each, 0), rtol=1e-5)
    np.testing.assert_allclose(table["sd_boiling"], np.std(each, 0, ddof=1), rtol=1e-3, atol=1e-3)
    assert np.load(tmp_path / "e.npy").shape == (60, 3 * 8)

    held_out = pd.read_csv(out / "test_predictions.csv")
    assert sorted(held_out["graph"]) == list(range(60))
    errors = (held_out["true_boiling"] - held_out["predicted_boiling"]).abs()
    assert errors.groupby(held_out["fold"]).mean().mean() == pytest.approx(read(out)["test"]["mae"])
    with pytest.raises(DecurveError, match="must predict the same"):
        load([out / "fold-1", run])


def test_predictions_never_replace_the_labels_that_were_read(cli, tmp_path):
    (club := tmp_path / "club").mkdir()
    (club / "edges.csv").write_text("source,target\na,b\n")
    (labels := club / "nodes.csv").write_text("node,label\na,x\nb,y\n")
    assert "never replaced" in cli("predict", tmp_path / "run", club, "-o", labels).err
    assert labels.read_text() == "node,label\na,x\nb,y\n"
