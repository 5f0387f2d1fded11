"""The help of every command can be scanned at 80 columns, and its examples are sound."""

import pkgutil
import re
import shlex
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest
from typer.main import get_command

from decurve.cli import app, commands

NAMES = [module.name for module in pkgutil.iter_modules(commands.__path__)]
PARSERS = get_command(app).commands


@pytest.fixture(autouse=True)
def narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


@pytest.mark.parametrize("name", NAMES)
def test_help_opens_with_an_example_and_has_headings(cli, name):
    code, out, _ = cli(name, "--help")
    assert code == 0
    assert max(map(len, out.splitlines())) <= 80
    _, summary, examples, *_ = out.split("\n\n")
    assert re.search(rf"^  {name} +{re.escape(summary.strip())}$", cli("--help").out, re.MULTILINE)
    title, first, *others = map(shlex.split, examples.splitlines())
    assert title in (["Example:"], ["Examples:"])
    for words in first, *others:
        assert words[:2] == ["decurve", name]
        PARSERS[name].make_context(name, words[2:])

    sections = re.split(r"^\S.*:$", out, flags=re.MULTILINE)[1:]
    listed = [re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE) for text in sections]
    flags = [flag for each in PARSERS[name].params for flag in each.opts if flag.startswith("--")]
    assert sorted(flag for section in listed for flag in section) == sorted(flags)
    assert all(len(section) <= 15 for section in listed)
    assert all(each.help and each.help[-1] in ".]" for each in PARSERS[name].params)
    assert not re.search(r"<\w+|\b(None|INTEGER|FLOAT)\b", out)


def test_a_flag_takes_the_same_sort_of_value_in_every_command():
    sorts = defaultdict(set)
    for parameter in (each for parser in PARSERS.values() for each in parser.params):
        if parameter.opts[0].startswith("--"):
            sorts[parameter.opts[0]].add(parameter.metavar)
    assert {flag: found for flag, found in sorts.items() if len(found) > 1} == {
        "--out": {"FILE", "DIR"},
        "--model": {"NAME", "MODULE:FUNCTION"},
        "--pairs": {"edges|all", "edges|all|FILE"},
        "--nodes": {"FILE", "N"},  # `train` shares the word with srun.
    }


def test_version(cli):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    assert cli("--version") == (0, f"decurve {project['project']['version']}\n", "")


def test_the_list_of_commands_loads_no_large_library():
    command = [sys.executable, "-X", "importtime", "-m", "decurve", "--help"]
    imports = subprocess.run(command, capture_output=True, check=True, text=True).stderr
    assert {*re.findall(r"\| +(\w+)", imports)} & {"typer", "rich", "numpy", "torch"} == {"typer"}
