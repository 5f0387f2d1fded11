"""Every setting of a training run. Unknown keys and impossible values are refused.

The manual's page on training explains each key. None stands for a value that the data, the preset
or the machine decides.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from decurve.data.dataset import MetricName
from decurve.data.splits import SplitMethod

Part = Literal["train", "val", "test"]
Share = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def given(self, *without: str) -> dict[str, Any]:
        """The keys that have a value, as plain data."""
        return self.model_dump(mode="json", exclude_none=True, exclude=set(without))


class DataSection(Section):
    path: str | None = None
    smiles: str | None = None
    targets: list[str] | None = None
    task: str | None = None
    encoding: str | None = None
    directed: bool | None = None
    split: SplitMethod | None = None
    subset: PositiveInt | None = None
    split_seed: NonNegativeInt = 0
    folds: Annotated[int, Field(ge=2)] | None = None
    fold: PositiveInt | None = None
    holdout: bool = True
    sized_by: Literal["training", "all"] = "training"
    reverse_edges: bool | None = None
    normalize: bool = False

    @model_validator(mode="after")
    def _fold_exists(self) -> Self:
        if self.fold is not None and self.fold > (self.folds or 0):
            raise ValueError(f"fold {self.fold} needs `folds` of at least {max(self.fold, 2)}")
        return self


class ModelSection(Section):
    """A preset of `decurve.nn`, or the user's own model. What is not set keeps its own value."""

    name: str | None = None
    parameters: PositiveInt | None = None
    width: PositiveInt | None = None
    layers: PositiveInt | None = None
    heads: PositiveInt | None = None
    dropout: Share | None = None
    attention_dropout: Share | None = None
    pooling: str | None = None
    head_widths: list[PositiveInt] | None = None
    adjacency: str | list[str] | None = None
    scope: str | int | None = None
    static: bool | None = None
    feature_dependent: bool | None = None
    read_all_layers: bool | None = None
    max_degree: PositiveInt | None = None
    gamma: NonNegativeFloat | None = None
    options: dict[str, Any] | None = None
    connectivity: str | None = None
    message: str | None = None
    update: str | None = None
    relation: str | None = None
    pair_update: str | None = None
    prepare: str | None = None
    node_encoder: str | None = None
    pair_encoder: str | None = None
    head: str | None = None


class TrainSection(Section):
    epochs: PositiveInt = 100
    batch_size: PositiveInt = 32
    max_pairs: PositiveInt | None = None
    optimizer: Literal["adamw", "adam", "muon"] = "adamw"
    lr: NonNegativeFloat = 1e-3
    weight_decay: NonNegativeFloat = 1e-5
    clip: NonNegativeFloat = 1.0
    schedule: Literal["cosine", "linear", "step", "constant"] = "cosine"
    warmup_epochs: NonNegativeFloat | None = None
    step_epochs: PositiveInt = 50
    step_factor: Annotated[float, Field(gt=0, le=1)] = 0.5
    frozen_norms: Share = 0.0
    averaged: Share = 0.0
    loss: Literal["l1", "mse"] = "l1"
    standardize: bool = True
    evaluate: list[Part] | None = None
    metric: MetricName | None = None
    start_from: str | None = None


class ProbeSection(Section):
    graphs: NonNegativeInt | None = None
    epochs: list[NonNegativeInt] | None = None
    pairs: Literal["edges", "all"] = "edges"
    symmetrize: bool = False
    needs: PositiveInt | None = None


class RegularizerSection(Section):
    target: Annotated[float, Field(le=1)] | None = None
    entropy: NonNegativeFloat | None = None
    weight: NonNegativeFloat = 1.0
    pairs: PositiveInt = 256
    symmetrize: bool = False

    @model_validator(mode="after")
    def _has_an_aim(self) -> Self:
        if self.target is None and self.entropy is None:
            raise ValueError("give a `target` for the curvature, an `entropy`, or both")
        return self


class RewireSection(Section):
    """A rewiring method and its options, which its transform checks."""

    model_config = ConfigDict(extra="allow")

    method: Literal["sdrf", "borf"]


class FeaturesSection(Section):
    curvature: str | None = None
    idleness: float = 0.0
    descriptors: bool = False
    fingerprint: bool = False


class MachineSection(Section):
    accelerator: Literal["auto", "cpu", "cuda"] = "auto"
    devices: PositiveInt = 1
    nodes: PositiveInt = 1
    precision: Literal["auto", "32-true", "bf16-mixed"] = "auto"
    deterministic: bool = True
    threads: PositiveInt | None = None


class OutputSection(Section):
    checkpoint_seconds: NonNegativeFloat = 5.0
    tensorboard: bool = False
    report: bool = True


class Config(Section):
    """All settings of a run, as `configure` returns them. Each table of a config is a field."""

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    data: DataSection = DataSection()
    model: ModelSection = ModelSection()
    train: TrainSection = TrainSection()
    probe: ProbeSection = ProbeSection()
    regularizer: RegularizerSection | None = None
    rewire: RewireSection | None = None
    features: FeaturesSection | None = None
    machine: MachineSection = MachineSection()
    output: OutputSection = OutputSection()

    def of_fold(self, fold: int) -> Self:
        """The config of one fold of a cross-validation, counted from 1."""
        return self.model_copy(update={"data": self.data.model_copy(update={"fold": fold})})

    def identity(self) -> dict[str, Any]:
        """The settings that a resumed run must share: not where it runs, nor what it logs."""
        return self.given("output") | {
            "data": self.data.given("path", "encoding"),
            "probe": self.probe.given("needs"),
            "machine": self.machine.given("accelerator", "threads"),
        }
