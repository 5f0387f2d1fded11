"""A card that the driver reports may be of no use to torch. That is emulated here."""

import pytest
import torch

from decurve import DecurveError
from decurve.train import configure
from decurve.train.loop.ranks import Ranks, _precision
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


@pytest.mark.parametrize(
    ("model", "asked", "expected"),
    [
        ("grit", "auto", "bf16-mixed"),
        ("expgnn-mlp", "auto", "32-true"),
        ("gin-final", "auto", "32-true"),
        ("gin-final", "bf16-mixed", "bf16-mixed"),
    ],
)
def test_injective_sums_keep_float32_on_a_card_with_bfloat16(monkeypatch, model, asked, expected):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    assert _precision(configure({"machine.precision": asked}).machine, "cuda", model) == expected
