"""Starting a run from the weights of another, which `train.start_from` names."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import torch

from decurve import data
from decurve.arrays import Ints
from decurve.data.features.stored import restore
from decurve.data.new_inputs import from_dataset
from decurve.errors import DecurveError
from decurve.nn import GPNN
from decurve.progress import status
from decurve.train.config.layering import FlatConfig, flatten, with_defaults
from decurve.train.config.schema import Config
from decurve.train.config.user_code import as_stored
from decurve.train.run_folder import RunFolder
from decurve.train.task_network import About, TaskNetwork

# The weights mean something only with the same network and the same inputs.
_INHERITED = "model.", "rewire.", "features.", "data.normalize"


def starting_point(config: Config) -> dict[str, Any]:
    """The checkpoint that the run is to start from."""
    folder = RunFolder(config.train.start_from or "")
    if (saved := folder.read_checkpoint()) is None:
        raise DecurveError(
            f"Cannot start from {folder.path}: it has no {folder.checkpoint.name}. Name the folder "
            "of one run, or of one fold."
        )
    return saved


def with_stored_settings(
    config: Config, implied: FlatConfig, folder: RunFolder, imports: Collection[str]
) -> Config:
    """The config with what earlier runs have settled, for the keys that it does not set itself.

    First come the settings that were `implied` when an earlier release began this run, and then the
    model of the run that it starts from.
    """
    config = with_defaults(config, implied)
    if config.train.start_from is None:
        return config
    # A run that has begun knows its model itself, and so outlives the one that it started from.
    record = folder.read_json("run.json")
    stored = flatten(record["config"] if record else starting_point(config)["config"].given())
    inherited = {key: value for key, value in stored.items() if key.startswith(_INHERITED)}
    return with_defaults(config, as_stored(inherited), imports)


def featurised_as(earlier: About, dataset: data.Dataset, training: Ints) -> data.Dataset:
    """The data set with the inputs that an earlier model takes, and any new types of atom."""
    features = restore(earlier.featuriser)
    try:
        inputs = from_dataset(replace(dataset, nodes=None), features)
        if inputs.problems:
            raise DecurveError(next(iter(inputs.problems.values())))
        if inputs.raw:
            features = features.widened(inputs.graphs.take(training))
        graphs = inputs.featurised(features).graphs.with_fields(y=dataset.graphs.fields["y"])
    except DecurveError as error:
        raise DecurveError(f"Cannot start from a model of {earlier.name}. {error}") from error
    return replace(dataset, graphs=graphs, features=features)


def take_weights(model: TaskNetwork, saved: dict[str, Any]) -> None:
    """Copy the best weights of a checkpoint. For other targets, the output layers start afresh."""
    earlier, theirs, ours = About(**saved["about"]), saved["best"], model.state_dict()
    same_outputs = earlier.predicts_the_same_as(model.about)
    counts = earlier.shape["out_channels"], model.about.shape["out_channels"]
    afresh: tuple[str, ...] = ("task.class_weights",) if same_outputs else ("task.",)
    if isinstance(model.network, GPNN) and not same_outputs:
        afresh += ("network.head.",)
    taken = {}
    for name in (name for name in ours | theirs if not name.startswith(afresh)):
        if name in ours and name in theirs and ours[name].shape == theirs[name].shape:
            taken[name] = theirs[name]
        elif (
            name not in ours or name not in theirs or not _resized(theirs[name], ours[name], counts)
        ):
            raise DecurveError(
                f"Cannot start from {model.config.train.start_from}: its model differs from this "
                f"one in {name.removeprefix('network.')}. Leave [model] unset to take its own."
            )
    model.load_state_dict(taken, strict=False)
    outputs = "" if same_outputs else " It predicts something else, so the outputs start afresh."
    status(f"Starting from the weights of {model.config.train.start_from}.{outputs}")


def _resized(old: torch.Tensor, new: torch.Tensor, counts: tuple[int, int]) -> bool:
    """Whether two tensors differ only by the numbers of outputs of their models."""
    sizes = zip(old.shape, new.shape, strict=False)
    return old.ndim == new.ndim and all(a == b or (a, b) == counts for a, b in sizes)
