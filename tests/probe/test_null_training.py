"""Our trainer finds no flow in a model that learns nothing."""

import numpy as np
import pytest

from decurve import report, trace
from decurve.nn import PRESETS
from decurve.train import fit
from tests.train.support import TINY, write_molecules

SETTINGS = TINY | {"model.width": 16, "train.epochs": 1, "train.batch_size": 16, "probe.graphs": 2}


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    table = write_molecules(tmp_path_factory.mktemp("null") / "molecules.csv")
    return SETTINGS | {"data.path": str(table), "data.targets": ["boiling"]}


def first_and_last(folder):
    flow = trace.read_flow(folder).select_dtypes("number").set_index("step")
    return flow.loc[[0]].to_numpy(float), flow.loc[[1]].to_numpy(float)


@pytest.mark.parametrize("name", PRESETS)
def test_at_a_rate_of_zero_every_value_stays(name, settings, tmp_path):
    fit(settings | {"model.name": name, "train.lr": 0}, out=tmp_path)
    np.testing.assert_allclose(*first_and_last(tmp_path), atol=1e-6)
    assert "at every recorded epoch" in report.findings(tmp_path).headline


@pytest.mark.parametrize("name", ["gpnn-pe", "grit", "graphormer", "san", "gat"])
def test_at_a_real_rate_the_values_move(name, settings, tmp_path):
    fit(settings | {"model.name": name, "train.lr": 0.02}, out=tmp_path)
    assert abs(report.findings(tmp_path).median_change.value) > 1e-4


def test_a_model_with_a_fixed_graph_is_not_said_to_flow(settings, tmp_path):
    fit(settings | {"model.name": "gcn", "train.lr": 0.02, "output.report": True}, out=tmp_path)
    finding = report.findings(tmp_path)
    assert finding.headline.startswith("Median curvature is")
    assert "nothing that was learned" in str(finding)
    assert not finding.fell
    assert len(list(tmp_path.glob("trace/measured/*/graph-*"))) == SETTINGS["probe.graphs"]
    assert "epoch by epoch" not in (tmp_path / "report.html").read_text("utf-8")


def test_a_set_as_small_as_mutag_gives_no_flow_either(shared, tmp_path):
    settings = SETTINGS | {"train.lr": 0, "data.path": str(shared / "data/tu/MUTAG.zip")}
    fit(settings, out=tmp_path)
    np.testing.assert_allclose(*first_and_last(tmp_path), atol=1e-6)
