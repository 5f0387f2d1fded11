import shutil

import networkx as nx
import pandas as pd
import pytest
import torch
from rdkit import Chem

from decurve import DecurveError
from decurve.train import fit, load
from tests.train.support import BRIEF, TINY, parts, rings_and_paths

STILL = BRIEF | {"train.lr": 0.0, "train.epochs": 1}


@pytest.fixture(scope="module")
def earlier(boiling, tmp_path_factory):
    out = tmp_path_factory.mktemp("earlier")
    fit(TINY | boiling | {"model.name": "gine", "seed": 5}, out=out)
    return out


def test_a_new_task_takes_the_body_and_learns_new_elements(earlier, tmp_path):
    table = pd.DataFrame({"smiles": ["C" * n + "Br" for n in range(1, 21)], "hit": [0, 1] * 10})
    start = shutil.copytree(earlier, tmp_path / "start")
    settings = STILL | {"train.start_from": start}
    metrics = fit(settings, dataset=table, out=tmp_path / "run")
    old, new = load(earlier), load(tmp_path / "run")
    assert new.config.model == old.config.model
    weights = dict(old.network.named_parameters())
    for name, parameter in new.network.named_parameters():
        assert torch.equal(parameter, weights[name]) != name.startswith("head.")
    # Sulphur is still a known element, though no molecule with a label of the new task had it.
    assert list(new.predict(["CCBr", "CCS"])["note"]) == ["", "unlike the training molecules"]
    shutil.rmtree(start)
    assert fit(settings, dataset=table, out=tmp_path / "run")["test"] == metrics["test"]


def test_the_same_task_keeps_its_head_and_units(earlier, molecules, tmp_path):
    table = pd.read_csv(molecules)[["smiles", "boiling"]][:30]
    table["smiles"] = "ClCC" + table["smiles"]
    fit(STILL | {"train.start_from": earlier}, dataset=table, out=tmp_path)
    old, new = load(earlier), load(tmp_path)
    assert all(map(torch.equal, old.parameters(), new.parameters()))
    assert torch.equal(old.task.shift, new.task.shift)


def test_molecules_that_earlier_runs_learnt_leave_the_test(earlier, molecules, tmp_path, capsys):
    old = pd.read_csv(molecules)[["smiles", "boiling"]]
    learnt = set(old.smiles[parts(earlier)["train"]].map(Chem.CanonSmiles))
    grown = pd.concat([old[::-1], old.assign(smiles="Br" + old.smiles)], ignore_index=True)
    grown["smiles"] = grown.smiles.map(Chem.CanonSmiles)
    grown["split"] = ["test", "train", "val", "train"] * 30
    expected = grown.index[(grown.split == "test") & ~grown.smiles.isin(learnt)].tolist()
    assert 15 <= len(expected) < 30

    between = old.assign(smiles="F" + old.smiles)
    fit(STILL | {"train.start_from": earlier}, dataset=between, out=tmp_path / "between")
    settings = STILL | {"train.start_from": tmp_path / "between"}
    metrics = fit(settings, dataset=grown, out=tmp_path / "grown")
    assert f"leaves out {30 - len(expected)} of its 30" in capsys.readouterr().err
    assert metrics["graphs"]["test"] == len(expected)

    other = fit(settings, dataset=grown.rename(columns={"boiling": "y"}), out=tmp_path / "other")
    assert other["graphs"]["test"] == 30
    assert "but for other targets" in capsys.readouterr().err

    shutil.rmtree(tmp_path / "between")
    fit(settings, dataset=grown, out=tmp_path / "grown")
    assert parts(tmp_path / "grown")["test"] == expected


def test_another_split_of_the_same_nodes_is_refused(tmp_path):
    nx.write_graphml(nx.karate_club_graph(), tmp_path / "club.graphml")
    settings = STILL | {"data.path": tmp_path / "club.graphml", "data.split": "random"}
    fit(settings, out=tmp_path / "first")
    settings["train.start_from"] = tmp_path / "first"
    fit(settings, out=tmp_path / "same")
    with pytest.raises(DecurveError, match="of this run's test nodes"):
        fit(settings | {"data.split_seed": 1}, out=tmp_path / "other")


def test_a_start_that_cannot_work_or_would_flatter_is_refused(earlier, boiling, tmp_path):
    for changes, dataset, message in [
        (boiling | {"model.width": 16}, None, "its model differs"),
        (boiling | {"data.split_seed": 1}, None, "trained on . of this run's test graphs"),
        ({}, rings_and_paths(), "give it SMILES"),
        (boiling | {"train.start_from": tmp_path}, None, "has no checkpoint.pt"),
    ]:
        with pytest.raises(DecurveError, match=message):
            fit(
                STILL | {"train.start_from": earlier} | changes, dataset=dataset, out=tmp_path / "a"
            )
