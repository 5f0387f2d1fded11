"""The core, installed as users install it: outside the checkout, and without torch."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def wheel(folder):
    built = run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT, cwd=folder)
    assert built.returncode == 0, built.stderr
    return next(folder.glob("*.whl"))


@pytest.mark.download
@pytest.mark.parametrize("source", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_the_core_measures_the_flights_without_torch(source, shared, tmp_path):
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    tools = tmp_path / "env/bin"
    pinned = "--constraint", ROOT / "constraints.txt"
    installed = run(
        tools / "pip", "install", "--no-compile", *pinned, source(tmp_path), cwd=tmp_path
    )
    assert installed.returncode == 0, installed.stderr
    assert run(tools / "python", "-c", "import torch", cwd=tmp_path).returncode

    flights = shared / "data/networks/flights-airport.csv"
    measured = run(tools / "decurve", "curvature", flights, "--plot", "f.png", cwd=tmp_path)
    assert "mean 0.362453" in measured.stdout, measured.stderr
    refused = run(tools / "decurve", "demo", cwd=tmp_path)
    assert refused.returncode == 1
    assert "[chem]" in refused.stderr
