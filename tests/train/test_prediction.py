import io

import numpy as np
import pandas as pd
import pytest

from decurve import DecurveError
from decurve.train import fit, load
from tests.train.support import ATTENTION, TINY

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
        ((run, file, "-o", file), "different files"),
        ((run, file, "-o", tmp_path / "out.doc"), "must end in"),
        ((run, file, "--smiles", "smile"), "Did you mean 'smiles'"),
        ((run, file, "--device", "gpu"), "device"),
        ((tmp_path, file), "no checkpoint.pt"),
    ]:
        result = cli("predict", *arguments)
        assert result.code == 1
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
