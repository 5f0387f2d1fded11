"""What `load` returns: one trained model, or an ensemble of them."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from decurve.data.sources.source import Choices
from decurve.errors import DecurveError
from decurve.train import prediction
from decurve.train.task_network import TaskNetwork


class Predictor:
    """The ways to apply a `Model` or an `Ensemble` to new inputs."""

    @property
    def members(self) -> Sequence["Model"]:
        """The models whose predictions are averaged."""
        raise NotImplementedError

    def predict(
        self, source: Any, *, smiles: str | None = None, encoding: str | None = None
    ) -> pd.DataFrame:
        """Predict for every row of an input.

        Args:
            source: A file, a DataFrame, a list of SMILES, a data set or PyG graphs.
            smiles: The column of a table that holds the molecules.
            encoding: The encoding of a text file. By default it is detected.

        Returns:
            The input's rows in their order, with columns of predictions added. A DataFrame keeps
            its index and the types of its columns. A row that gives no graph has no prediction,
            and its `note` says why. A model of nodes returns a row for each node.
        """
        return self.apply_to(source, Choices(smiles, encoding=encoding), embed=False).table

    def embed(self, source: Any, *, smiles: str | None = None, encoding: str | None = None) -> Any:
        """What the network's head reads, as float32 (rows, width), for the rows of `predict`.

        The embeddings of an ensemble's members stand side by side.
        """
        return self.apply_to(source, Choices(smiles, encoding=encoding), embed=True).embeddings

    def apply_to(self, source: Any, asked: Choices, *, embed: bool) -> prediction.Prediction:
        """The results of `predict` and, if asked for, of `embed`, in one pass."""
        return prediction.predict(self.members, source, asked, embed=embed)


class Model(TaskNetwork, Predictor):
    """A trained network that featurises new inputs as its training graphs were featurised.

    It is a torch module: on a PyG batch it gives logits, or values in the targets' units.

    Attributes:
        network: The GPNN, or the user's own module.
        config: The settings of its run.
        about: The name, task, targets, classes and featuriser of its training data.
    """

    @property
    def members(self) -> Sequence["Model"]:
        return (self,)

    def batch(self, source: Any, *, smiles: str | None = None) -> Any:
        """New inputs as one PyG batch, featurised as in training: for `decurve.capture`, say."""
        (rows,) = prediction.featurised([self], source, Choices(smiles))
        if len(rows.kept) < len(rows.table):
            row = min(set(range(len(rows.table))) - set(rows.kept))
            raise DecurveError(f"Input {row + 1} gives no graph: {rows.notes[row]}")
        return self.transforms(rows.graphs).batch(range(len(rows.kept)))


class Ensemble(Predictor):
    """Several models of one task, such as those of a cross-validation or of several seeds.

    It predicts the mean of their values or probabilities, and adds their sample standard
    deviation in a column `sd_NAME` for each target, class or label.

    Args:
        members: The models, as `load` returns them.
    """

    def __init__(self, members: Sequence[Model]) -> None:
        self._members = tuple(members)
        first = members[0].about
        for about in (member.about for member in members):
            if not about.predicts_the_same_as(first):
                raise DecurveError(
                    "An ensemble's models must predict the same, but these predict "
                    f"{first.classes or first.targets} and {about.classes or about.targets}."
                )
            if about.featuriser["kind"] != first.featuriser["kind"]:
                raise DecurveError("An ensemble's models must take the same kind of input.")

    @property
    def members(self) -> Sequence[Model]:
        return self._members

    def __repr__(self) -> str:
        return f"Ensemble({len(self.members)} models of {self.members[0].about.name})"
