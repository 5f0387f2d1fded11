"""A network together with what its inputs and outputs mean."""

from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple, Self

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from decurve import data
from decurve.arrays import Ints
from decurve.data.batching import MAX_PAIRS
from decurve.data.features.descriptors import Descriptors
from decurve.errors import DecurveError
from decurve.nn import GPNN
from decurve.nn.batch.indexing import sent
from decurve.progress import track
from decurve.train.applicability import Domain
from decurve.train.config.building import build_network
from decurve.train.config.schema import Config
from decurve.train.config.user_code import Builder
from decurve.train.conformal import ValidationErrors
from decurve.train.graph_transforms import GraphTransforms
from decurve.train.objectives import OBJECTIVES

# With no gradients to keep, this many times the pairs of a training pass fit in the same memory.
_ROOM_WITHOUT_GRADIENTS = 8


class About(BaseModel):
    """What a model must remember of its training data. `max_pairs` is what memory allowed.

    The last three come with the end of training, and say how far to trust a prediction.
    """

    name: str
    task: str
    metric: str
    targets: list[str]
    classes: list[str]
    shape: dict[str, Any]
    featuriser: dict[str, Any]
    descriptors: Descriptors | None = None
    max_pairs: int = MAX_PAIRS
    validation: ValidationErrors | None = None
    label_ranges: list[tuple[float | None, float | None]] = []
    domain: Domain | None = None

    @classmethod
    def of(cls, dataset: data.Dataset, config: Config) -> Self:
        required = (name for name, field in cls.model_fields.items() if field.is_required())
        fields = {name: getattr(dataset, name) for name in required}
        return cls.model_validate(fields | {"metric": config.train.metric or dataset.metric})

    def predicts_the_same_as(self, other: "About") -> bool:
        """Whether each output of the two models stands for the same thing."""
        return (self.task, self.targets, self.classes) == (other.task, other.targets, other.classes)


class Inferred(NamedTuple):
    """Values or probabilities (rows, outputs) and embeddings (rows, width), on the CPU."""

    estimates: Tensor
    embeddings: Tensor | None


class TaskNetwork(nn.Module):
    """`network` is the GPNN or the user's own module, and `task` interprets its outputs."""

    def __init__(self, config: Config, about: About, build: Builder | None = None) -> None:
        super().__init__()
        self.config, self.about = config, about
        self.transforms = GraphTransforms(config, about.shape, about.descriptors)
        self.network = build_network(config.model, self.transforms.shape, build)
        self.task = OBJECTIVES[about.task](about.targets, about.classes, about.metric, config.train)

    @property
    def dense(self) -> bool:
        """Whether a graph may have n² pairs in some layer. The user's own module counts as not."""
        return isinstance(self.network, GPNN) and not self.network.sparse

    @property
    def max_pairs(self) -> int:
        """The most pairs in one pass of training."""
        return self.config.train.max_pairs or self.about.max_pairs

    @property
    def most_predicted_pairs(self) -> int:
        """The most pairs that one graph may have in prediction."""
        return _ROOM_WITHOUT_GRADIENTS * self.max_pairs

    @property
    def embeds(self) -> bool:
        """Whether the network has embeddings to give."""
        method = getattr(self.network, "embed", None)
        return callable(method) and not isinstance(method, nn.Module)

    def forward(self, batch: Any) -> Tensor:
        """Logits, or values in the targets' units, as (graphs or nodes, outputs)."""
        values: Tensor = self.task(self.outputs(batch))
        return values

    def outputs(self, batch: Any, call: Callable[[Any], Any] | None = None) -> Tensor:
        """What the network, or a wrapper `call` of it, returns for a batch on any device."""
        outputs = (call or self.network)(self._placed(batch))
        per_node = self.about.shape["level"] == "node"
        rows = batch.num_nodes if per_node else getattr(batch, "num_graphs", 1)
        shape = rows, self.about.shape["out_channels"]
        found = tuple(outputs.shape) if isinstance(outputs, Tensor) else type(outputs).__name__
        if found != shape and (*found, 1) != shape:
            raise DecurveError(
                f"The model must return a tensor of ({self.about.shape['level']}s, out_channels), "
                f"here {shape}, but it returned {found}."
            )
        matrix: Tensor = outputs.reshape(shape)
        return matrix

    def infer(
        self, graphs: data.PackedGraphs, chosen: Ints | None = None, *, embed: bool = False
    ) -> Inferred:
        """Run the network in evaluation mode on transformed graphs, in their order."""
        if embed and not self.embeds:
            raise DecurveError("For embeddings, the model needs a method embed(batch).")
        usual = min(self.most_predicted_pairs, _ROOM_WITHOUT_GRADIENTS * MAX_PAIRS)
        at_once = max(usual, int(graphs.pair_counts(self.dense).max()))
        batches = data.Loader(graphs, chosen, max_pairs=at_once, dense=self.dense).epoch()
        was_training, estimates, embeddings = self.training, [], []
        self.eval()
        try:
            with torch.no_grad(), track("Predicting", len(batches)) as bar:
                for batch in batches:
                    outputs, embedded = (
                        self._embedded(batch) if embed else (self.outputs(batch), None)
                    )
                    estimates.append(self.task.estimates(outputs).cpu())
                    embeddings += [] if embedded is None else [embedded.float().cpu()]
                    bar.advance()
        finally:
            self.train(was_training)
        return Inferred(torch.cat(estimates), torch.cat(embeddings) if embed else None)

    def blueprint(self) -> dict[str, Any]:
        """Plain values from which `load` builds this model again."""
        return {"config": self.config.given(), "about": self.about.model_dump(mode="json")}

    def _embedded(self, batch: Any) -> tuple[Tensor, Tensor]:
        network: Any = self.network
        embedded = network.embed(self._placed(batch))
        return network.head(embedded) if type(network) is GPNN else self.outputs(batch), embedded

    def _placed(self, batch: Any) -> Any:
        """A GPNN reads a batch's structure on the CPU, and sends the device what it needs."""
        if isinstance(self.network, GPNN):
            return batch
        device = next(self.parameters()).device
        return copy(batch).apply(lambda tensor: sent(tensor, device))
