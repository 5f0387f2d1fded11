"""What a network's outputs mean in each task: the loss, the scores and the predictions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.metrics import average_precision_score, roc_auc_score
from torch import Tensor, nn
from torch.nn import functional

from decurve.data.sources.tables.targets import is_no_and_yes
from decurve.errors import DecurveError
from decurve.runs import SCORES
from decurve.train.config.schema import TrainSection

Scores = dict[str, float]
_LEAST_SHARE = 1e-6  # for a class that training lacks, whose logit would be infinite
_RARE = 0.4  # under a half, so that all folds of balanced data have the same positive class


class Objective(nn.Module, ABC):
    """A task's loss and scores. What it learns of the training labels is saved with the model.

    No loss selects rows by a mask, since a GPU would have to report their number first.
    """

    def __init__(
        self, targets: Sequence[str], classes: Sequence[str], metric: str, train: TrainSection
    ) -> None:
        super().__init__()
        self.targets, self.classes, self.metric, self.settings = targets, classes, metric, train
        if metric not in self.metrics:
            raise DecurveError(
                f"train.metric cannot be {metric!r} for these labels. "
                f"Choose from {', '.join(self.metrics)}."
            )

    @property
    @abstractmethod
    def metrics(self) -> tuple[str, ...]:
        """The names of the task's scores."""

    @property
    @abstractmethod
    def output_names(self) -> Sequence[str]:
        """The target, label or class that each output stands for."""

    def calibrate(self, y: Tensor) -> None:
        """Take what the loss needs from the training labels."""

    def forward(self, outputs: Tensor) -> Tensor:
        """The network's outputs as logits, or in the targets' own units."""
        return outputs

    def weight(self, y: Tensor) -> Tensor:
        """What to divide `total_loss` by for its mean."""
        return (~y.isnan()).sum()

    def badness(self, scores: Scores) -> list[float]:
        """The key by which the best epoch is chosen, lowest first. The loss breaks ties."""
        score = scores.get(self.metric, 0.0)
        return [-score if SCORES[self.metric].higher_is_better else score, scores["loss"]]

    def scores_and_loss(self, outputs: Tensor, y: Tensor) -> Scores:
        loss = self.total_loss(outputs, y) / self.weight(y).clamp(min=1e-12)
        return self.scores(outputs, y) | {"loss": float(loss)}

    def baseline(self, training: Tensor, y: Tensor) -> Scores:
        """The scores on `y` of the constant prediction that suits the training labels best."""
        return self.scores_and_loss(self._constant(training).expand(len(y), -1), y)

    @abstractmethod
    def total_loss(self, outputs: Tensor, y: Tensor) -> Tensor:
        """The sum over the labels that are not missing. Sums add up across passes and ranks."""

    @abstractmethod
    def scores(self, outputs: Tensor, y: Tensor) -> Scores:
        """The task's metrics, leaving out any that these labels leave undefined."""

    @abstractmethod
    def estimates(self, outputs: Tensor) -> Tensor:
        """The outputs as values or probabilities, which an ensemble can average.

        Probabilities are float64. In float32, confident ones would all be 1 and lose their order.
        """

    def columns(self, estimates: Tensor) -> dict[str, Any]:
        """Estimates as the columns of a table of predictions."""
        return self.named("probability", estimates)

    def truth(self, y: Tensor) -> dict[str, Any]:
        """Labels as the columns of a table."""
        return self.named("true", y)

    def named(self, prefix: str, values: Tensor) -> dict[str, Any]:
        """One column for each output, called PREFIX_NAME."""
        return {
            f"{prefix}_{n}": v for n, v in zip(self.output_names, values.numpy().T, strict=True)
        }

    @abstractmethod
    def _constant(self, training: Tensor) -> Tensor:
        """The one row of outputs with the least loss on the training labels."""


class _PerTarget(Objective):
    """A task with one output for each target, and with labels that may be missing."""

    @property
    def output_names(self) -> Sequence[str]:
        return self.targets

    def _summed(self, loss: Callable[..., Tensor], outputs: Tensor, y: Tensor) -> Tensor:
        missing = y.isnan()
        return (
            loss(outputs, y.masked_fill(missing, 0), reduction="none").masked_fill(missing, 0).sum()
        )

    def _averaged(
        self, score: Callable[[Tensor, Tensor], Scores], outputs: Tensor, y: Tensor
    ) -> Scores:
        """Each score's mean over the targets that define it, and each of several targets' own."""
        by_target = {
            name: score(column[~labels.isnan()], labels[~labels.isnan()])
            for name, column, labels in zip(self.targets, outputs.T, y.T, strict=True)
            if not labels.isnan().all()
        }
        scores = {}
        for metric in self.metrics:
            each = {f"{metric}/{n}": own[metric] for n, own in by_target.items() if metric in own}
            if each:
                scores[metric] = float(np.mean([*each.values()]))
                scores |= each if len(self.targets) > 1 else {}
        return scores


class Regression(_PerTarget):
    """The network predicts each target in units of its standard deviation, about its mean."""

    shift: Tensor
    scale: Tensor

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.register_buffer("shift", torch.zeros(len(self.targets)))
        self.register_buffer("scale", torch.ones(len(self.targets)))

    @property
    def metrics(self) -> tuple[str, ...]:
        return "mae", "median_error", "rmse", "r2"

    def calibrate(self, y: Tensor) -> None:
        if self.settings.standardize:
            mean = y.double().nanmean(dim=0).nan_to_num()
            deviation = (y - mean).square().nanmean(dim=0).sqrt()
            self.shift.copy_(mean)
            self.scale.copy_(torch.where(deviation > 0, deviation, 1.0))

    def forward(self, outputs: Tensor) -> Tensor:
        return outputs * self.scale + self.shift

    def badness(self, scores: Scores) -> list[float]:
        """By default the loss alone, since the target with the largest unit would rule an error."""
        return super().badness(scores) if self.settings.metric else [scores["loss"]]

    def baseline(self, training: Tensor, y: Tensor) -> Scores:
        """The median has the least absolute error, and the mean the least squared error."""
        median = self._standardised(training.nanmedian(dim=0).values).nan_to_num()
        absolute = self.scores_and_loss(median.expand(len(y), -1), y)
        keys = ("mae", "median_error") + ("loss",) * (self.settings.loss == "l1")
        return super().baseline(training, y) | {
            key: score for key, score in absolute.items() if key.startswith(keys)
        }

    def total_loss(self, outputs: Tensor, y: Tensor) -> Tensor:
        loss = {"l1": functional.l1_loss, "mse": functional.mse_loss}[self.settings.loss]
        return self._summed(loss, outputs, self._standardised(y))

    def scores(self, outputs: Tensor, y: Tensor) -> Scores:
        return self._averaged(_errors, self(outputs), y)

    def estimates(self, outputs: Tensor) -> Tensor:
        return self.forward(outputs)

    def columns(self, estimates: Tensor) -> dict[str, Any]:
        return self.named("predicted", estimates)

    def _constant(self, training: Tensor) -> Tensor:
        return self._standardised(training.double().nanmean(dim=0).float()).nan_to_num()

    def _standardised(self, y: Tensor) -> Tensor:
        return (y - self.shift) / self.scale


class Multilabel(_PerTarget):
    """Each output is the logit of one label."""

    @property
    def metrics(self) -> tuple[str, ...]:
        return "average_precision", "roc_auc"

    def total_loss(self, outputs: Tensor, y: Tensor) -> Tensor:
        return self._summed(functional.binary_cross_entropy_with_logits, outputs, y)

    def scores(self, outputs: Tensor, y: Tensor) -> Scores:
        return self._averaged(_ranking, outputs, y)

    def estimates(self, outputs: Tensor) -> Tensor:
        return outputs.double().sigmoid()

    def _constant(self, training: Tensor) -> Tensor:
        return training.nanmean(dim=0).nan_to_num(0.5).logit(_LEAST_SHARE)


class Classification(Objective):
    """Each output is the logit of one class, of a graph or of a node. The label −1 is missing.

    Of two classes, `positive` is the one that average precision looks for.
    """

    class_weights: Tensor

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.register_buffer("class_weights", torch.ones(len(self.classes)))
        self.positive = 1

    @property
    def metrics(self) -> tuple[str, ...]:
        ranking = ("roc_auc", "average_precision") if len(self.classes) == 2 else ()
        return "accuracy", "weighted_accuracy", *ranking

    @property
    def output_names(self) -> Sequence[str]:
        return self.classes

    def calibrate(self, y: Tensor) -> None:
        """For weighted accuracy a class weighs the share of labels outside it, as in PATTERN."""
        counts = self._counts(y)
        if len(counts) == 2 and not is_no_and_yes(self.classes):
            # Finding the common class is easy, and its average precision would flatter.
            self.positive = 0 if counts[0] < _RARE * counts.sum() else 1
        if self.metric == "weighted_accuracy" and counts.count_nonzero() > 1:
            self.class_weights.copy_(1 - counts / counts.sum())

    def weight(self, y: Tensor) -> Tensor:
        return (self.class_weights[y] * (y >= 0)).sum()

    def total_loss(self, outputs: Tensor, y: Tensor) -> Tensor:
        return functional.cross_entropy(
            outputs, y, self.class_weights, ignore_index=-1, reduction="sum"
        )

    def scores(self, outputs: Tensor, y: Tensor) -> Scores:
        """Weighted accuracy is the mean recall."""
        outputs, y = outputs[y >= 0], y[y >= 0]
        if not len(y):
            return {}
        right = (outputs.argmax(dim=1) == y).double()
        recalls = [float(right[y == label].mean()) for label in y.unique()]
        scores = {"accuracy": float(right.mean()), "weighted_accuracy": float(np.mean(recalls))}
        if len(self.classes) != 2:
            return scores
        margin = outputs[:, self.positive] - outputs[:, 1 - self.positive]
        return scores | _ranking(margin, (y == self.positive).long())

    def estimates(self, outputs: Tensor) -> Tensor:
        return outputs.double().softmax(dim=1)

    def columns(self, estimates: Tensor) -> dict[str, Any]:
        return self._class_column("predicted", estimates.argmax(1)) | super().columns(estimates)

    def truth(self, y: Tensor) -> dict[str, Any]:
        return self._class_column("true", y)

    def _class_column(self, prefix: str, y: Tensor) -> dict[str, Any]:
        name = f"{prefix}_{self.targets[0] if self.targets else 'class'}"
        return {name: np.array(self.classes, dtype=object)[y.numpy()]}

    def _constant(self, training: Tensor) -> Tensor:
        mass = self._counts(training) * self.class_weights
        return (mass / mass.sum()).clamp(min=_LEAST_SHARE).log()

    def _counts(self, y: Tensor) -> Tensor:
        return torch.bincount(y[y >= 0], minlength=len(self.classes))


def _errors(values: Tensor, y: Tensor) -> Scores:
    error, variance = (values - y).double(), y.double().var(correction=0)
    scores = {
        "mae": float(error.abs().mean()),
        "median_error": float(np.median(error.abs().numpy())),
        "rmse": float(error.square().mean().sqrt()),
    }
    return scores | ({"r2": float(1 - error.square().mean() / variance)} if variance else {})


def _ranking(logits: Tensor, y: Tensor) -> Scores:
    """As in OGB and LRGB, a label is scored only where it has both positives and negatives."""
    if y.min() == y.max():
        return {}
    return {
        "roc_auc": float(roc_auc_score(y.numpy(), logits.numpy())),
        "average_precision": float(average_precision_score(y.numpy(), logits.numpy())),
    }


OBJECTIVES: dict[str, type[Objective]] = {
    "regression": Regression,
    "multilabel": Multilabel,
    "classification": Classification,
    "node-classification": Classification,
}
