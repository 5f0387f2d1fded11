from math import log, nan

import pytest
import torch
from sklearn import dummy, metrics

from decurve import DecurveError
from decurve.train.config.schema import TrainSection
from decurve.train.objectives import OBJECTIVES
from decurve.train.summary import cross_validation, describe


def task(name, metric, targets=("a", "b"), classes=(), **settings):
    return OBJECTIVES[name](targets, classes, metric, TrainSection(**settings))


def test_regression_masks_missing_labels_and_scores_in_their_units():
    y = torch.tensor([[100.0, nan], [300.0, 1.0], [nan, 3.0]])
    regression = task("regression", "mae")
    regression.calibrate(y)
    outputs = torch.tensor([[0.0, 9.0], [1.0, 0.0], [9.0, 4.0]], requires_grad=True)
    assert regression(outputs)[1].tolist() == [300, 2]
    scores = regression.scores(outputs.detach(), y)
    assert (scores["mae/a"], scores["mae/b"], scores["mae"]) == (50, 2, 26)
    assert regression.scores_and_loss(outputs.detach(), y)["loss"] == (1 + 0 + 1 + 3) / 4
    regression.total_loss(outputs, y).backward()
    assert outputs.grad.tolist() == [[1, 0], [0, 1], [0, 1]]


def test_a_constant_or_unlabelled_target_is_left_unscaled():
    regression = task("regression", "mae")
    regression.calibrate(torch.tensor([[5.0, nan], [5.0, nan]]))
    assert regression(torch.ones(1, 2)).tolist() == [[6, 1]]


def test_average_precision_leaves_out_labels_of_one_kind():
    y = torch.tensor([[1.0, 0], [0, 0], [nan, 0], [1, nan]])
    logits = torch.tensor([[3.0, 0], [2, 0], [9, 0], [1, 0]])
    scores = task("multilabel", "roc_auc").scores(logits, y)
    assert scores == pytest.approx(
        {"average_precision": 5 / 6, "average_precision/a": 5 / 6, "roc_auc": 0.5, "roc_auc/a": 0.5}
    )
    assert task("multilabel", "roc_auc").scores_and_loss(torch.zeros(4, 2), y)[
        "loss"
    ] == pytest.approx(log(2))


def test_node_classes_are_weighted_as_in_the_benchmarks():
    y = torch.tensor([0, 0, 0, 1, -1])
    nodes = task("node-classification", "weighted_accuracy", classes=("out", "in"))
    nodes.calibrate(y)
    logits = torch.tensor([[log(3), 0.0]]).repeat(5, 1)
    assert nodes.scores(logits, y) == {
        "accuracy": 0.75,
        "weighted_accuracy": 0.5,
        "roc_auc": 0.5,
        "average_precision": 0.25,
    }
    assert nodes.scores_and_loss(logits, y)["loss"] == pytest.approx((log(4 / 3) + log(4)) / 2)


def test_regression_baselines_are_those_of_scikit_learns_dummies():
    training, y = torch.randn(2, 51, 1, generator=torch.Generator().manual_seed(0)).exp() * 40
    regression = task("regression", "mae", targets=("a",))
    regression.calibrate(training)
    mean, median = (
        dummy.DummyRegressor(strategy=way).fit(training, training.numpy()).predict(y)
        for way in ("mean", "median")
    )
    baseline = regression.baseline(training, y)
    assert baseline["mae"] == pytest.approx(metrics.mean_absolute_error(y, median), rel=1e-5)
    assert baseline["median_error"] == pytest.approx(metrics.median_absolute_error(y, median))
    assert baseline["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, mean), rel=1e-5)
    assert baseline["r2"] == pytest.approx(metrics.r2_score(y, mean), abs=1e-5)


def test_a_constant_has_the_accuracy_of_the_training_majority_and_ranks_by_chance():
    training, y = torch.tensor([0] * 19 + [1]), torch.tensor([0, 1, 1, 1])
    baseline = task("classification", "roc_auc", classes=("no", "yes")).baseline(training, y)
    assert baseline == pytest.approx(
        {"accuracy": 0.25, "weighted_accuracy": 0.5, "roc_auc": 0.5, "average_precision": 0.75}
        | {"loss": -(log(0.95) + 3 * log(0.05)) / 4}
    )


def test_an_epoch_that_ranks_the_actives_beats_one_that_is_merely_accurate():
    y = torch.tensor([0] * 19 + [1])
    blind = torch.tensor([[3.0, 0]] * 20)
    keen = torch.tensor([[1.0, 0]] * 17 + [[0, 1]] * 2 + [[0, 2]])
    for metric, best in ("roc_auc", keen), ("accuracy", blind):
        two = task("classification", metric, classes=("no", "yes"))
        assert min(blind, keen, key=lambda o: two.badness(two.scores_and_loss(o, y))) is best


@pytest.mark.parametrize(
    ("classes", "firsts", "positive"),
    [
        (("mutagen", "nonmutagen"), 5, 0),
        (("harmless", "toxic"), 95, 1),
        (("left", "right"), 49, 1),
        (("0", "1"), 5, 1),
        (("Inactive", "Active"), 5, 1),
    ],
)
def test_precision_is_that_of_the_rare_class_unless_the_names_say_yes(classes, firsts, positive):
    y = (torch.arange(100) >= firsts).long()
    outputs = torch.randn(100, 2, generator=torch.Generator().manual_seed(0))
    two = task("classification", "roc_auc", classes=classes)
    two.calibrate(y)
    chances, scores = outputs.softmax(1), two.scores(outputs, y)
    expected = metrics.average_precision_score(y, chances[:, positive], pos_label=positive)
    assert scores["average_precision"] == pytest.approx(expected)
    assert scores["roc_auc"] == pytest.approx(metrics.roc_auc_score(y, chances[:, 1]))


def test_a_metric_of_another_task_is_refused():
    with pytest.raises(DecurveError, match="Choose from accuracy, weighted_accuracy"):
        task("classification", "roc_auc", classes=("a", "b", "c"))


def test_the_headline_is_not_the_best_epoch_of_the_test_folds():
    def fold(curve, best_epoch):
        return {
            **dict.fromkeys(["model", "data", "task", "parameters", "graphs"]),
            **{"metric": "accuracy", "epochs": 3, "seconds": 1, "peak_memory_mb": 1, "val": {}},
            "history": [{"test_accuracy": score} for score in curve],
            "best_epoch": best_epoch,
            "test": {"accuracy": curve[best_epoch - 1]},
        }

    summary = cross_validation([fold([0.5, 0.8, 0.9], 1), fold([0.6, 1.0, 0.7], 3)])
    assert summary["test"]["accuracy"] == pytest.approx(0.6)
    assert summary["optimistic"] == pytest.approx({"epoch": 2, "mean": 0.9, "sd": 0.02**0.5})
    headline, comparison = describe(summary)
    assert "0.6 ± 0.14" in headline
    assert "0.9 ± 0.14 (optimistic" in comparison
