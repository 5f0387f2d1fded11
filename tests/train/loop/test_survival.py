import json
import os
import random
import resource
import signal
import time
from pathlib import Path

import pandas as pd
import pytest
import torch

from decurve import DecurveError
from decurve.train import fit, load
from decurve.train.run_folder import RunFolder
from tests.train.support import ATTENTION, children, outcome, read


@pytest.fixture
def settings(boiling):
    return ATTENTION | boiling | {"model.dropout": 0.1, "output.checkpoint_seconds": 0}


def train(settings, out, saved, die_in_save=None):
    """Sets `saved` after a first checkpoint, and may die halfway through writing a later one."""
    write, saves = Path.write_bytes, []

    def write_bytes(path, content):
        if path.name.endswith("checkpoint.pt"):
            saves.append(path)
            if len(saves) == 2:
                saved.value = True
            if len(saves) == die_in_save:
                write(path, content[: len(content) // 2])
                os.kill(os.getpid(), signal.SIGKILL)
        return write(path, content)

    Path.write_bytes = write_bytes
    fit(settings, out=out)


def start(settings, out, die_in_save=None):
    saved = children.RawValue("b", False)
    child = children.Process(target=train, args=(settings, out, saved, die_in_save), daemon=True)
    child.start()
    while child.is_alive() and not saved.value:
        time.sleep(0.002)
    return child


def test_a_run_killed_at_random_moments_ends_exactly_as_an_unbroken_one(settings, tmp_path):
    settings |= {"train.optimizer": "muon"}  # it has AdamW's state as well as its own
    settings |= {"train.frozen_norms": 0.8}
    settings |= {"train.epochs": 8, "probe.graphs": 1, "probe.epochs": [0, 2, 8]}
    unbroken = fit(settings, out=tmp_path / "unbroken")
    out, moments, positions = tmp_path / "broken", random.Random(0), set()
    for die_in_save in (1, None, 4, None, None, 7, None):
        child = start(settings, out, die_in_save)
        if die_in_save is None:
            time.sleep(moments.uniform(0, 0.04))
            child.kill()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        if die_in_save != 1:
            saved = torch.load(out / "checkpoint.pt", weights_only=True)
            positions.add((len(saved["progress"]["history"]), saved["tally"]["steps"]))
    assert len(positions) >= 4
    assert any(steps for _, steps in positions)

    assert outcome(fit(settings, out=out)) == outcome(unbroken) == outcome(read(out))
    pd.testing.assert_frame_equal(
        *(pd.read_csv(tmp_path / run / "flow.csv") for run in ("broken", "unbroken")),
        check_exact=True,
    )
    assert not list(out.glob(".*.pt"))


def test_a_second_live_process_is_refused(settings, tmp_path):
    settings |= {"train.epochs": 10_000}
    child = start(settings, tmp_path)
    try:
        with pytest.raises(DecurveError, match="Another process"):
            fit(settings, out=tmp_path)
    finally:
        child.kill()
        child.join()


def test_a_full_disk_leaves_the_last_checkpoint_whole(settings, tmp_path):
    unbroken = fit(settings, out=tmp_path / "unbroken")
    out = tmp_path / "full"
    start(settings, out, die_in_save=5).join()
    before = (out / "checkpoint.pt").read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2, limits[1]))
    try:
        with pytest.raises(DecurveError, match=r"Cannot write .*checkpoint\.pt: File too large"):
            fit(settings, out=out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (out / "checkpoint.pt").read_bytes() == before
    assert not list(out.glob(".*.pt"))
    assert outcome(fit(settings, out=out)) == outcome(unbroken)


def test_a_diverging_run_stops_with_a_checkpoint_that_works(settings, molecules, tmp_path):
    with pytest.raises(DecurveError, match=r"not finite at epoch 1.*last good checkpoint"):
        fit(settings | {"train.lr": 1e30}, out=tmp_path)
    assert load(tmp_path, last=True).predict(molecules)["predicted_boiling"].notna().all()
    assert "test" not in read(tmp_path)


def test_a_folder_takes_only_its_own_run(settings, molecules, tmp_path):
    out = tmp_path / "run"
    first = fit(settings, out=out)
    files = {path: path.read_bytes() for path in out.glob("[!.]*")}
    with pytest.raises(DecurveError, match=r"train\.lr is 0\.001 there and 0\.5 here"):
        fit(settings | {"train.lr": 0.5}, out=out)
    moved = tmp_path / molecules.name
    pd.read_csv(molecules).iloc[1:].to_csv(moved, index=False)
    with pytest.raises(DecurveError, match="other data"):
        fit(settings | {"data.path": moved}, out=out)

    moved.write_bytes(molecules.read_bytes())
    assert fit(settings | {"data.path": moved}, out=out) == first
    assert fit(out / "config.toml", out=out) == first
    assert {path: path.read_bytes() for path in out.glob("[!.]*")} == files


def test_other_peoples_files_are_left_alone(settings, tmp_path):
    (tmp_path / "metrics.json").write_text("mine")
    for out in (tmp_path, tmp_path / "metrics.json"):
        with pytest.raises(DecurveError, match=r"metrics\.json"):
            fit(settings, out=out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_foreign_checkpoints_are_refused(settings, tmp_path):
    fit(settings | {"train.epochs": 1}, out=tmp_path)
    checkpoint = RunFolder(tmp_path).checkpoint
    content = bytearray(checkpoint.read_bytes())
    weights = torch.load(checkpoint, weights_only=True)["best"]
    content[content.index(max(weights.values(), key=torch.numel).numpy().tobytes())] ^= 1
    checkpoint.write_bytes(content)
    with pytest.raises(DecurveError, match="damaged"):
        load(tmp_path)

    torch.save({"format": 1, "best": Trap(tmp_path / "ran")}, checkpoint)
    with pytest.raises(DecurveError, match="more than tensors"):
        load(tmp_path)
    assert not (tmp_path / "ran").exists()

    torch.save({"format": 99}, checkpoint)
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}))
    for use in (lambda: load(tmp_path), lambda: fit(settings, out=tmp_path)):
        with pytest.raises(DecurveError, match=r"format 99.*Upgrade"):
            use()
