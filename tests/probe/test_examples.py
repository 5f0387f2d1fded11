import re
import runpy
from pathlib import Path

import pytest

from decurve import trace

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_example(name):
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run_example


def medians(output):
    return [float(number) for number in re.findall(r"median (-?\d+\.\d+)", output)]


def test_gat(run):
    assert "report.html" in run("gat_training")
    flow = trace.read_flow("runs/gat")
    assert len(flow) == 7 * (2 + 1) * 8
    assert flow["mean"].notna().all()
    assert Path("runs/gat/report.html").exists()


def test_handwritten_gpt(run):
    assert "Curvature fell" in run("handwritten_gpt")
    assert set(trace.read_flow("runs/gpt")["kind"]) == {"ollivier"}


@pytest.mark.download
def test_distilbert(run):
    output = run("distilbert_sentence")
    assert len(medians(output)) == 6
    assert max(medians(output)) <= 1
    tokens = [
        "[CLS]",
        "the",
        "keys",
        "that",
        "man",
        "left",
        "on",
        "table",
        "are",
        "gone",
        ".",
        "[SEP]",
    ]
    assert set(re.findall(r"'([^'#]+)(?:#\d)?'", output)) <= set(tokens)
    assert output.count("takes from '") == 6


@pytest.mark.download
def test_dinov2(run):
    output = run("dinov2_image")
    assert len(medians(output)) == 12
    assert max(medians(output)) <= 1
    assert re.search(r"r[0-5]c[0-5]", output)


@pytest.mark.download
def test_distilgpt2(run):
    run("distilgpt2_symmetrized")
    flow = trace.read_flow("runs/distilgpt2")
    assert len(flow) == 6 * 12 * 3
    assert flow["mean"].notna().all()
    assert trace.read_step("runs/distilgpt2", 0)[-1].names[:2] == ("Water", "Ġflows")
    assert "symmetri" in Path("runs/distilgpt2/report.html").read_text(encoding="utf-8").lower()


@pytest.mark.download
def test_gpt2_wakes_its_known_induction_heads(run):
    woken = re.findall(r"^ +(\d+) +(\d+) ", run("gpt2_two_prompts"), re.MULTILINE)
    assert {("5", "1"), ("5", "5"), ("6", "9"), ("7", "10")} <= set(woken)
