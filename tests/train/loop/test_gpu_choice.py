"""A card that the driver reports may be of no use to torch. That is emulated here."""

import pytest
import torch

from decurve import DecurveError
from decurve.train import configure
from decurve.train.loop.ranks import Ranks
from decurve.train.sweeps import running


@pytest.fixture(autouse=True)
def a_card_is_reported(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


def device(accelerator):
    return Ranks(configure({"machine.accelerator": accelerator}).machine).device.type


def test_a_driver_that_is_too_old_leaves_the_cpu(capsys):
    assert device("auto") == "cpu"
    assert "its driver does not suit" in capsys.readouterr().err
    assert not any("CUDA_VISIBLE_DEVICES" in worker for worker in running._environments(2))
    with pytest.raises(DecurveError, match="torch can use 0"):
        device("cuda")


def test_a_card_that_is_too_old_leaves_the_cpu(monkeypatch, capsys):
    def no_kernel(*_, device):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging, consider")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert device("auto") == "cpu"
    assert capsys.readouterr().err.endswith("no kernel image is available\n")
