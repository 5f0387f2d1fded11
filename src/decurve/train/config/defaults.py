"""The defaults that depend on the data: the model, the folds and the direction of the edges."""

from bisect import bisect_right
from math import gcd

import torch

from decurve.data import Dataset
from decurve.data.batching import MAX_PAIRS
from decurve.data.features.ogb import CanonicalMolecules
from decurve.errors import DecurveError
from decurve.nn import PRESETS
from decurve.train.config.building import build_network
from decurve.train.config.layering import (
    FlatConfig,
    flat_settings,
    with_defaults,
    with_preset_sizes,
)
from decurve.train.config.schema import Config, ModelSection
from decurve.train.config.user_code import BARE_LAYER

# With fewer graphs than this, the paper's ten layers take long and have too little to learn from.
_MANY_GRAPHS = 10_000
_SMALL_MODEL: FlatConfig = {"model.layers": 4, "model.width": 32, "model.heads": 4}
# Past this many pairs of nodes in all, a hundred epochs take more than a few minutes on a laptop.
_MANY_PAIRS = 500_000
# The atoms that a few minutes of training can visit, and the range of epochs that makes sense.
_ATOM_VISITS, _LEAST_EPOCHS, _ENOUGH_EPOCHS = 8_000_000, 10, 40
# A small table has few steps in an epoch, so it gets more epochs, for this many molecules in all.
_LEAST_VISITS, _MOST_EPOCHS = 25_000, 100
# A large table of measurements takes longer to learn by heart, so it gains from more epochs too.
_MOLECULES_PER_EPOCH = 60
# A class says less than a measurement does, and is sooner learnt by heart. A fingerprint helps to
# tell classes, and makes the error of a measurement larger.
_CLASS_EPOCHS = 15
_FOR_CLASSES: FlatConfig = {"features.fingerprint": True, "model.dropout": 0.4}
# An epoch on one network is a single step.
_ONE_NETWORK: FlatConfig = {"train.epochs": 200, "train.lr": 0.01}
_NODES_WITH_FEATURES: FlatConfig = {
    "model.name": "sage-mean",
    "model.layers": 2,
    "model.dropout": 0.5,
    "model.head_widths": [],
    "train.optimizer": "adam",
    "train.weight_decay": 0.005,
}
_NARROWEST, _WIDEST = 16, 8192  # the widths among which a budget of parameters chooses
# Each superpixel points to its 8 nearest, and GRIT walks that way. Our walks go from the node that
# receives to the one that sends.
_POINTING_TO_NEIGHBOURS = "MNIST", "CIFAR10"


def with_data_defaults(config: Config, dataset: Dataset) -> Config:
    """The config with every default that the data or the preset decides written out."""
    defaults = {} if config.model.name else _model(config, dataset)
    if dataset.nodes is not None:
        defaults |= _ONE_NETWORK
    if dataset.name in _POINTING_TO_NEIGHBOURS:
        defaults["data.reverse_edges"] = True
    if dataset.nodes is not None and dataset.fixed_folds and config.data.split is None:
        defaults["data.folds"] = len(dataset.fixed_folds)
    config = with_defaults(config, defaults)
    if config.model.parameters and not config.model.width:
        width = _widest(with_preset_sizes(config).model, dataset)
        config = with_defaults(config, {"model.width": width})
    return with_preset_sizes(config)


def _widest(model: ModelSection, dataset: Dataset) -> int:
    """The greatest width, in whole heads, at which a preset keeps within `model.parameters`."""
    if model.name not in PRESETS:
        raise DecurveError(f"model.parameters sizes a preset, so give {model.name} a model.width.")
    heads, budget = model.heads or 1, model.parameters or 0

    def size(width: int) -> int:
        with torch.device("meta"):
            network = build_network(model.model_copy(update={"width": width}), dataset.shape)
        return sum(parameter.numel() for parameter in network.parameters())

    widths = range(heads * -(-_NARROWEST // heads), _WIDEST, heads)
    if not (fitting := bisect_right(widths, budget, key=size)):
        raise DecurveError(
            f"{model.name} has {size(widths[0]):,} parameters even at a width of {widths[0]}, "
            f"which is over the {budget:,} of model.parameters."
        )
    return widths[fitting - 1]


def _model(config: Config, dataset: Dataset) -> FlatConfig:
    if config.model.connectivity is not None:
        return {"model.name": BARE_LAYER, "model.adjacency": "adjacency"}
    if isinstance(dataset.features, CanonicalMolecules):
        return _molecular_model(config, dataset)
    all_pairs_fit = dataset.graphs.sizes.max() ** 2 <= 2 * (config.train.max_pairs or MAX_PAIRS)
    name = {"model.name": "gpnn-pe" if all_pairs_fit or config.model.scope else "gpnn-pe-local"}
    if config.model.given():
        return name  # Whoever sets a size is adjusting GPNN-PE, and gets its other sizes.
    if dataset.nodes is None:
        if len(dataset) >= _MANY_GRAPHS:
            return name
        epochs = 30 if dataset.graphs.pair_counts(dense=True).sum() > _MANY_PAIRS else 100
        return name | _SMALL_MODEL | {"train.epochs": epochs, "train.lr": 0.002}
    if dataset.graphs.fields["x"].values.std(axis=0).any():
        return dict(_NODES_WITH_FEATURES)
    # A mean over neighbours cannot tell nodes without features apart, and a sum can.
    return {"model.name": "gin"}


def _molecular_model(config: Config, dataset: Dataset) -> FlatConfig:
    recipe = flat_settings("molecules")
    if dataset.task == "regression":
        enough = max(_ENOUGH_EPOCHS, len(dataset) // _MOLECULES_PER_EPOCH)
    else:
        recipe, enough = recipe | _FOR_CLASSES, _CLASS_EPOCHS
    enough = min(max(enough, _LEAST_VISITS // len(dataset)), _MOST_EPOCHS)
    epochs = min(max(_ATOM_VISITS // dataset.graphs.sizes.sum(), _LEAST_EPOCHS), enough)
    heads = gcd(config.model.width or 0, recipe["model.heads"])  # They must split the user's width.
    return recipe | {"train.epochs": int(epochs), "model.heads": heads}
