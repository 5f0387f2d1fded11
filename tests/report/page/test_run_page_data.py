"""What a page holds and says, and the command that writes it."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from decurve import DecurveError, report, trace
from decurve.graph import write_table
from decurve.trace.provenance import StepOrigin
from tests.report.page.reader import data_of, words_of
from tests.report.runs import trained
from tests.trace.recording import attention, dense, sharpening


def figure_of(path, name):
    return data_of(path)["figures"][name]


def predicted(folder, **columns):
    table = pd.DataFrame(columns).rename_axis("graph").reset_index()
    write_table(table, trained(folder) / "test_predictions.csv")
    return report.write_report(folder)


def test_a_regression_shows_its_score_beside_the_baseline_and_a_parity_plot(tmp_path):
    path = predicted(tmp_path, smiles=["C", "N", "O"], true_y=[1, None, 3], predicted_y=[1.5, 2, 2])
    [group] = figure_of(path, "model-0")["data"]["groups"]
    assert (group["names"], group["x"], group["y"]) == (["C", "O"], [1, 3], [1.5, 2])
    metrics = json.loads((tmp_path / "metrics.json").read_text()) | {"baseline": {"mae": 1.5}}
    (tmp_path / "metrics.json").write_text(json.dumps(metrics))
    assert words_of(report.write_report(tmp_path), "h1") == (
        "Test mean absolute error 0.250, against 1.500 for a constant prediction."
    )
    assert "Model Baseline Mean absolute error 0.250 1.500" in words_of(path)


def test_the_ten_largest_errors_are_listed_and_their_names_stay_text(tmp_path):
    names = [f"<i>{k}</i>" for k in range(14)]
    true = [None, *range(1, 14)]
    path = predicted(tmp_path, smiles=names, true_y=true, predicted_y=[99, -20.5, *[0] * 12])
    rows = ["<i>1</i> 1 −20.5 21.5", *(f"<i>{k}</i> {k} 0 {k}" for k in range(13, 4, -1))]
    assert f"Input True Predicted Error {' '.join(rows)} Made with" in words_of(path)
    assert "<i>1" not in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        (
            {"true_a": [0, 1000], "predicted_a": [0, 900], "true_b": [0, 1], "predicted_b": [1, 1]},
            "Target True Predicted Error graph 0 b 0 1 1 graph 1 a 1000 900 100",
        ),
        (
            {"true_y": ["x", "x", "z"], "predicted_y": ["x", "z", "x"], "node": ["p", "q", "r"]}
            | {"probability_x": [0.6, 0.3, 0.9], "probability_z": [0.4, 0.7, 0.1]},
            "node r of graph 2 z x 0.100 node q of graph 1 x z 0.300",
        ),
        (
            {"true_a": [1, 0, None], "probability_a": [0.2, 0.1, 0.9]}
            | {"true_b": [1, 0, 0], "probability_b": [0.7, 0.95, 0.4]},
            "truth graph 1 b no yes 0.050 graph 0 a yes no 0.200",
        ),
    ],
    ids=["targets in other units", "classes of nodes", "labels"],
)
def test_the_worst_predictions_of_every_task_come_first(tmp_path, columns, rows):
    assert rows in words_of(predicted(tmp_path, **columns))


def test_predictions_that_are_no_numbers_are_not_passed_over(tmp_path):
    with pytest.raises(DecurveError, match=r"test_predictions\.csv: .*1,5"):
        predicted(tmp_path, true_y=["1,5", "2"], predicted_y=[1, 2])


@pytest.mark.parametrize("task", ["two classes", "three classes", "labels"])
def test_roc_curves_have_the_areas_of_scikit_learn(tmp_path, task):
    generator = np.random.default_rng(0)
    names = ["+", "NA", "c_d"][: 2 if task == "two classes" else 3]
    truth = np.eye(len(names))[generator.integers(len(names), size=60)]
    chances = (truth / 3 + generator.random(truth.shape)).round(1)  # with many ties
    columns = {f"probability_{name}": column for name, column in zip(names, chances.T, strict=True)}
    if task == "labels":
        truth[::7, 0] = np.nan
        columns |= {f"true_{name}": column for name, column in zip(names, truth.T, strict=True)}
    else:
        columns |= dict.fromkeys(["true_y", "predicted_y"], np.take(names, truth.argmax(axis=1)))
    *curves, _ = figure_of(predicted(tmp_path, **columns), "model-0")["data"]["curves"]
    shown = [1] if task == "two classes" else range(3)
    known = ~np.isnan(truth)
    areas = [roc_auc_score(truth[known[:, k], k], chances[known[:, k], k]) for k in shown]
    assert [np.trapezoid(curve["y"], curve["x"]) for curve in curves] == pytest.approx(areas)
    assert curves[0]["label"] == f"{names[shown[0]]} (area {areas[0]:.3f})"


def test_seeds_lead_with_their_shared_finding_whose_heads_are_links(tmp_path):
    groups = np.kron(np.eye(3), np.ones((4, 4))) * 20 + 1
    for seed in range(2):
        for step, learned in enumerate([1, groups]):
            weights = attention([seed], n=12, heads=8).reshape(4, 2, 12, 12)
            weights[:, 1] *= learned
            layers = [dense(each, graph=graph) for graph, each in enumerate(weights)]
            provenance = StepOrigin(scalars={"loss": 1 / (1 + step)})
            trace.write_step(tmp_path / f"seed-{seed}", step, layers, (), provenance)
    path = report.write_report(tmp_path)
    assert words_of(path, "h1") == report.findings(tmp_path).headline
    link = r'href="#run=(\d)&amp;layer=0&amp;head=1&amp;[^>]*>head 1 of layer a</a> in seed-(\d)'
    assert sorted(re.findall(link, path.read_text("utf-8"))) == [("0", "0"), ("1", "1")]
    assert [curve["y"] for curve in figure_of(path, "scalars-0")["data"]["curves"]] == [
        [1, 0.5]
    ] * 2


def test_no_line_joins_or_passes_over_steps_of_another_rule(tmp_path):
    for step, refitted in enumerate([(), ["norm"], (), ()]):
        trace.write_step(
            tmp_path, step, [dense(attention(step))], (), StepOrigin(refitted=refitted)
        )
    curves = figure_of(report.write_report(tmp_path), "lead-0")["data"]["curves"]
    assert [curve["x"] for curve in curves if curve["role"] == "model"] == [[0], [1], [2, 3]]


def test_graphs_that_never_change_are_shown_by_layer_and_once(tmp_path):
    for step in range(3):
        trace.write_step(tmp_path, step, [dense(attention(0)), dense(attention(1), "b")])
    path = report.write_report(tmp_path)
    assert figure_of(path, "lead-0")["data"]["ticks"] == ["a", "b"]
    assert data_of(path)["runs"][0]["steps"] == [2]
    assert "training" not in words_of(path, "header")


def test_a_run_without_a_trace_is_compared_with_one_that_has_one(tmp_path):
    runs = [trained(tmp_path / "untraced"), trained(sharpening(tmp_path / "full"))]
    path = report.write_report(runs, tmp_path / "both.html")
    assert words_of(path, "h1") == "Curvature fell in 1 of 1 runs that change over training."
    assert "untraced It holds no recorded propagation graphs." in words_of(path)
    assert figure_of(path, "maps-0")["data"]["run"] == 0
    assert [run["name"] for run in data_of(path)["runs"]] == ["full"]


def test_a_folder_of_runs_is_compared_under_names_that_differ(tmp_path, cli):
    for name in ("a/fold-10", "a/fold-2", "b/fold-2"):
        (tmp_path / name).mkdir(parents=True)
        trained(tmp_path / name)
    assert cli("report", tmp_path / "a").code == 0
    assert "<title>fold-2, fold-10 " in (tmp_path / "a/report.html").read_text("utf-8")
    both = report.write_report([tmp_path / "a", tmp_path / "b"], tmp_path / "both.html")
    assert "<title>a/fold-2, a/fold-10, b/fold-2 " in both.read_text("utf-8")


@pytest.mark.parametrize("below", ["seed-0", "seed-0/fold-1"])
def test_a_sweep_stands_for_the_runs_in_it(tmp_path, cli, below):
    for setting in ("gin", "gat"):
        (tmp_path / setting / below).mkdir(parents=True)
        trained(tmp_path / setting / below)
    (tmp_path / "runs.csv").write_text("setting")
    assert cli("report", tmp_path).code == 0
    assert f"<title>gat/{below}, gin/{below} " in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("own", [[0.5, 0.4], {"history": [0.5], "test": 0.9, "model": {}}])
def test_a_metrics_file_of_the_users_own_is_passed_over(tmp_path, own):
    (sharpening(tmp_path, steps=[0], graphs=1) / "metrics.json").write_text(json.dumps(own))
    run = report.Run(tmp_path)
    assert (run.metrics, run.unit, run.steps) == ({}, "step", [0])


def test_bad_requests_are_refused(tmp_path, cli):
    assert "neither a trace nor" in cli("report", tmp_path).err
    assert "is not a folder" in cli("report", tmp_path / "nowhere").err
    metrics = trained(tmp_path) / "metrics.json"
    assert "should end in .html" in cli("report", tmp_path, "-o", metrics).err
    metrics.write_text("{")
    assert "is damaged" in cli("report", tmp_path).err


def test_measuring_a_folder_of_runs_names_one_of_them(tmp_path, cli):
    run = sharpening(tmp_path / "gat/seed-0", steps=[0], graphs=1)
    result = cli("measure", tmp_path)
    assert (result.code, f"such as {run}." in result.err) == (1, True)


def test_classes_that_look_like_formulas_keep_their_names(tmp_path):
    points = pd.DataFrame({"x": [0, 1], "y": 0.5, "label": ["+", "-"]})
    write_table(points, trained(tmp_path) / "embeddings.csv")
    assert list(report.Run(tmp_path).embeddings["label"]) == ["+", "-"]


def test_the_page_opens_on_the_lowest_head_of_its_own_map_and_names_layers_one_way(tmp_path):
    """Head 0 has the most structure on the opening graph, and head 1 has on average."""
    groups = np.kron(np.eye(3), np.ones((4, 4)))
    strengths = {0: (0, 20), 1: (40, 10), **dict.fromkeys(range(2, 8), (0, 20))}
    for step in range(2):
        layers = [
            dense(
                attention(g, 12) * (1 + step * np.multiply.outer(s, groups)), f"layers.{d}.tap", g
            )
            for d in range(2)
            for g, s in strengths.items()
        ]
        trace.write_step(tmp_path, step, layers)
    path = report.write_report(tmp_path, graph=1)
    maps = [figure_of(path, f"maps-{place}") for place in range(4)]
    assert [(each["title"], each["caption"]) for each in maps[1:3]] == [
        ("Structure", "The level at step 1."),
        ("Change of median curvature", "The change from step 0 to step 1."),
    ]
    medians = trace.read_flow(tmp_path).groupby(["step", "layer", "head"])["median"].mean()
    assert np.ravel(maps[2]["data"]["cells"][0]) == pytest.approx(medians[1] - medians[0], rel=1e-5)
    opening, structure = data_of(path)["runs"][0]["opening"], maps[1]["data"]["cells"][0]
    assert (opening["head"], structure[opening["layer"]][1]) == (1, np.min(structure))
    assert "head 1 of layer 0" in words_of(path, "header")
    assert ".tap" not in words_of(path)
