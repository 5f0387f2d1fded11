"""Descriptors and fingerprints in a run, from its config to its predictions."""

import numpy as np
import pandas as pd
import pytest
import torch
from rdkit import Chem
from rdkit.Chem.Descriptors import MolWt

from decurve import DecurveError, data
from decurve.train import fit, load
from tests.train.support import ATTENTION, BRIEF, TINY, parts, rings_and_paths

DESCRIBED = ATTENTION | {"features.descriptors": True, "features.fingerprint": True}


@pytest.fixture(scope="module")
def run(boiling, tmp_path_factory):
    fit(DESCRIBED | boiling, out=(folder := tmp_path_factory.mktemp("described")))
    return folder


def test_the_scale_comes_from_the_training_molecules_alone(run, molecules):
    weights = pd.read_csv(molecules)["smiles"].map(Chem.MolFromSmiles).map(MolWt)
    stored = load(run).about.descriptors
    mean = stored.means[stored.names.index("MolWt")]
    assert mean == pytest.approx(weights[parts(run)["train"]].mean())
    assert mean != pytest.approx(weights.mean())


def test_a_prediction_is_that_of_training_whatever_comes_with_it(run, molecules):
    model, tested = load(run), pd.read_csv(run / "test_predictions.csv")
    graphs = data.load(molecules, targets="boiling").graphs.take(tested["graph"])
    for source in (list(tested["smiles"]), [*tested["smiles"], "C" * 90], list(graphs)):
        predicted = model.predict(source)["predicted_boiling"][: len(tested)]
        assert predicted.tolist() == pytest.approx(tested["predicted_boiling"].tolist(), rel=1e-5)
    with pytest.raises(DecurveError, match=r"graph_attr.*model\.batch"):
        model(graphs.batch([0, 1]))


def test_a_run_that_starts_from_another_keeps_its_scale(run, boiling, tmp_path):
    fit(BRIEF | boiling | {"train.start_from": str(run), "data.subset": 9}, out=tmp_path)
    assert load(tmp_path).about.descriptors == load(run).about.descriptors


def test_the_network_learns_what_only_the_descriptors_show(tmp_path):
    """A mean over the atoms of a plain ring is the same at every size."""
    table = pd.DataFrame({"smiles": [f"C1{'C' * n}C1" for n in range(1, 41)], "y": np.arange(40.0)})
    settings = TINY | {"model.pooling": "mean", "train.epochs": 12, "train.lr": 0.01}
    settings |= {"features.descriptors": True}
    metrics = fit(settings, dataset=table, model="sage-mean", out=tmp_path)
    assert metrics["test"]["mae"] < 0.3 * metrics["baseline"]["mae"]


def test_your_own_model_gets_them_as_graph_attr(boiling, tmp_path):
    class Linear(torch.nn.Linear):
        def __init__(self, graph_channels, out_channels):
            super().__init__(graph_channels, out_channels)

        def forward(self, batch):
            return super().forward(batch.graph_attr)

    settings = BRIEF | boiling | {"features.fingerprint": True}
    assert fit(settings, model=Linear, out=tmp_path)["parameters"] == 1024 + 1


def test_other_graphs_and_a_network_without_a_head_are_refused(boiling, tmp_path):
    with pytest.raises(DecurveError, match="'gcn-plain' has no setting 'graph_channels'"):
        fit(DESCRIBED | boiling, model="gcn-plain", out=tmp_path)
    with pytest.raises(DecurveError, match="need a table of molecules"):
        fit(DESCRIBED, dataset=rings_and_paths(), out=tmp_path)
