"""Every setting of a training run. Unknown keys and impossible values are refused.

The manual's table of keys is made from the docstrings below. None stands for a value that the data,
the preset or the machine decides.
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
    """The data, as `--data` names them. In a file, a path is relative to that file."""
    smiles: str | None = None
    """The column of SMILES."""
    targets: list[str] | None = None
    """The columns to predict."""
    task: str | None = None
    """`regression`, `classification` or `multilabel`."""
    encoding: str | None = None
    """The encoding of a table's text."""
    directed: bool | None = None
    """Whether the edges of one network have a direction."""
    split: SplitMethod | None = None
    """`given`, `random` or `scaffold`. By default a data set keeps the split that it came with."""
    subset: PositiveInt | None = None
    """Train on this many of the training graphs. Smaller subsets lie within larger ones."""
    split_seed: NonNegativeInt = 0
    """The seed of the split, the folds and the subset."""
    folds: Annotated[int, Field(ge=2)] | None = None
    """Cross-validate with this many folds."""
    fold: PositiveInt | None = None
    """Run only this fold, counted from 1."""
    holdout: bool = True
    """False trains on the validation graphs too, and reports the last epoch."""
    sized_by: Literal["training", "all"] = "training"
    """`all` takes the input sizes and the largest degree from all graphs."""
    reverse_edges: bool | None = None
    """Turn every edge round. By default only those of MNIST and CIFAR10 are."""
    normalize: bool = False
    """Divide each node's features by the sum of their magnitudes."""

    @model_validator(mode="after")
    def _fold_exists(self) -> Self:
        if self.fold is not None and self.fold > (self.folds or 0):
            raise ValueError(f"fold {self.fold} needs `folds` of at least {max(self.fold, 2)}")
        return self


class ModelSection(Section):
    """A preset of `decurve.nn`, or the user's own model. What is not set keeps its own value."""

    name: str | None = None
    """One of `decurve models`, or your own model as `module:function`."""
    parameters: PositiveInt | None = None
    """Unless the width is set, take the greatest that keeps within this many parameters."""
    width: PositiveInt | None = None
    """The width of the node states."""
    layers: PositiveInt | None = None
    """The number of layers."""
    heads: PositiveInt | None = None
    """The number of propagation graphs in a layer. In `specformer` it is the number of spectra."""
    dropout: Share | None = None
    """The rate of dropout within updates."""
    attention_dropout: Share | None = None
    """The rate of dropout on the weights ω."""
    pooling: str | None = None
    """`sum`, `mean`, `max`, `sum+mean` for both side by side, or `token` for an added node that
    reads the graph."""
    head_widths: list[PositiveInt] | None = None
    """The hidden widths of the output network."""
    head_dropout: Share | None = None
    """The rate of dropout in the output network, whose input is then batch-normalised."""
    adjacency: str | list[str] | None = None
    """The adjacency function, such as `rrwp:21`. The layers take those of a list in turn."""
    scope: str | int | None = None
    """Which pairs exist: `local`, `global`, or those within a number of hops."""
    static: bool | None = None
    """Whether one propagation graph serves all layers."""
    feature_dependent: bool | None = None
    """Whether the weights may read the node states."""
    read_all_layers: bool | None = None
    """Whether the output network reads the states of all layers, and not only of the last."""
    max_degree: PositiveInt | None = None
    """The largest neighbourhood, for ExpGNN's fixed transformation."""
    gamma: NonNegativeFloat | None = None
    """In `san`, the weight of a pair that is no edge, relative to an edge."""
    options: dict[str, Any] | None = None
    """A table with any other keywords of the preset, or of your own model."""
    connectivity: str | None = None
    """Your own connectivity function, as `module:name`. The next keys name other parts likewise."""
    message: str | None = None
    """The message."""
    update: str | None = None
    """The update of the node states."""
    relation: str | None = None
    """What gives the pair features that a layer's other parts share."""
    pair_update: str | None = None
    """The update of the pair states."""
    prepare: str | None = None
    """A module that the node states pass before a layer's other parts read them."""
    node_encoder: str | None = None
    """What makes the first node states."""
    pair_encoder: str | None = None
    """What makes the first pair states."""
    head: str | None = None
    """The output network."""


class TrainSection(Section):
    epochs: PositiveInt = 100
    """The number of passes over the training graphs."""
    batch_size: PositiveInt = 32
    """The graphs in a step, over all devices."""
    max_pairs: PositiveInt | None = None
    """The most pairs of nodes in one pass. A larger step is split. By default the memory
    decides."""
    optimizer: Literal["adamw", "adam", "muon"] = "adamw"
    """`adam` adds the weight decay to the gradient. `muon` takes over the matrices inside the
    layers, and learns more in a short run."""
    lr: NonNegativeFloat = 1e-3
    """The peak learning rate."""
    weight_decay: NonNegativeFloat = 1e-5
    """The strength of weight decay."""
    clip: NonNegativeFloat = 1.0
    """The largest norm of the gradient, or 0 for no limit."""
    schedule: Literal["cosine", "linear", "step", "constant"] = "cosine"
    """`cosine`, `linear`, `constant` or `step`. The rate is set anew at every step."""
    warmup_epochs: NonNegativeFloat | None = None
    """The length of the linear warm-up. It is 5% of the epochs by default, and also where it would
    outlast the run."""
    step_epochs: PositiveInt = 50
    """The epochs between two falls of the `step` schedule."""
    step_factor: Annotated[float, Field(gt=0, le=1)] = 0.5
    """What each fall multiplies the rate by."""
    frozen_norms: Share = 0.0
    """The share of the epochs, at the end, in which batch normalisation keeps fixed statistics.
    These are first measured on up to 100 batches, and the learning rate then warms up again over up
    to 200 steps. Without the batches' noise, a regression fits more closely."""
    averaged: Share = 0.0
    """The share of the epochs, at the end, whose weights are averaged. Each of them is scored, and
    may be kept, as the mean so far, with its norms' statistics measured anew. The mean starts
    afresh when the norms freeze. Training itself, and the probe, are unaffected."""
    loss: Literal["l1", "mse"] = "l1"
    """`l1` or `mse`, in regression."""
    standardize: bool = True
    """Scale each target of a regression by its training mean and deviation."""
    evaluate: list[Part] | None = None
    """The parts that are scored after each epoch, besides validation and a fold's test graphs. In
    graph classification they are `train` and `test` by default."""
    metric: MetricName | None = None
    """The score that chooses the epoch."""
    start_from: str | None = None
    """The run whose weights to begin with."""


class ProbeSection(Section):
    graphs: NonNegativeInt | None = None
    """How many of the first test graphs to record, or 0 for none. By default it is 32, but only the
    smallest few of large graphs, and none past about 120 nodes of a dense model."""
    epochs: list[NonNegativeInt] | None = None
    """The epochs after which to record, where 0 is before the first step. By default there are 12,
    most of them early."""
    pairs: Literal["edges", "all"] = "edges"
    """Measure the `edges`, or `all` pairs."""
    symmetrize: bool = False
    """Measure ω + ωᵀ."""
    needs: PositiveInt | None = None
    """The hops that the task must cross, for the diagnosis. It may change between calls."""


class RegularizerSection(Section):
    target: Annotated[float, Field(le=1)] | None = None
    """Add the penalty of `decurve.nn.CurvatureRegularizer` to the loss, with this target."""
    entropy: NonNegativeFloat | None = None
    """Add the penalty of `decurve.nn.EntropyRegularizer`, with this target in nats."""
    weight: NonNegativeFloat = 1.0
    """The factor of these penalties."""
    pairs: PositiveInt = 256
    """How many random arcs the curvature's penalty looks at."""
    symmetrize: bool = False
    """Take the curvature of ω + ωᵀ."""

    @model_validator(mode="after")
    def _has_an_aim(self) -> Self:
        if self.target is None and self.entropy is None:
            raise ValueError("give a `target` for the curvature, an `entropy`, or both")
        return self


class RewireSection(Section):
    """A rewiring method and its options, which its transform checks."""

    model_config = ConfigDict(extra="allow")

    method: Literal["sdrf", "borf"]
    """`sdrf` or `borf`. Other keys of `[rewire]` are the settings of `decurve.rewire`. A new edge
    gets a type of its own, or zeros."""


class FeaturesSection(Section):
    curvature: str | None = None
    """A kind of curvature to join to the node and edge features, after any rewiring."""
    idleness: float = 0.0
    """The idleness of that curvature."""
    descriptors: bool = False
    """Give the output network RDKit's descriptors of each molecule."""
    fingerprint: bool = False
    """Give it the counts of a Morgan fingerprint, of radius 2 and length 1,024."""


class MachineSection(Section):
    accelerator: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` is `cuda` where torch can use a GPU, and otherwise `cpu`."""
    devices: PositiveInt = 1
    """The GPUs, or the CPU processes, on each machine."""
    nodes: PositiveInt = 1
    """The number of machines."""
    precision: Literal["auto", "32-true", "bf16-mixed"] = "auto"
    """`auto` is `bf16-mixed` on a GPU that has it, and otherwise `32-true`. If you name an
    ExpGNN or a GIN, it is `32-true` there too, since 16 bits cannot tell a hub's degree from the
    next. Scores are always computed in float32."""
    deterministic: bool = True
    """False lets torch use faster kernels, whose sums vary from run to run."""
    threads: PositiveInt | None = None
    """The threads that torch and the probe may use. By default there is one for each core."""


class OutputSection(Section):
    checkpoint_seconds: NonNegativeFloat = 5.0
    """The least time between two checkpoints."""
    tensorboard: bool = False
    """Also log to the run's `tensorboard/` folder."""
    report: bool = True
    """Diagnose the model and write `report.html` at the end."""


class Config(Section):
    """All settings of a run, as `configure` returns them. Each table of a config is a field."""

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """The seed of the weights, the order of the batches and dropout."""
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
