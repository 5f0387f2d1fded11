"""What `make demo` and `make test` install, with a pip that lacks the tested versions."""

import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PYTHON = """#!/bin/sh
mkdir -p .venv/bin
cat > .venv/bin/pip <<'END'
#!/bin/sh
case "$*" in *constraints.txt*) exit 1;; esac
echo "$*" > installed
END
chmod +x .venv/bin/pip
"""


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("ci", ["", "true"])
def test_without_the_tested_torch_pip_chooses_but_not_in_ci(tmp_path, ci):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "python").write_text(PYTHON)
    command = ["make", "PYTHON=sh python", ".venv/has-chem"]
    made = subprocess.run(command, cwd=tmp_path, env=os.environ | {"CI": ci, "MAKEFLAGS": ""})
    assert (made.returncode == 0) == (tmp_path / "installed").exists() == (not ci)


def test_no_torch_is_allowed_under_which_pyg_cannot_be_imported():
    from packaging.requirements import Requirement

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needs = map(Requirement, project["optional-dependencies"]["nn"])
    (allowed,) = (need.specifier for need in needs if need.name == "torch")
    assert list(allowed.filter(["2.13.0", "2.15.0", "2.16.0"])) == ["2.13.0", "2.15.0"]
