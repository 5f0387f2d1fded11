"""Bringing the config of a run that an earlier release stored up to date.

Where a default has changed, an old run gets its old value as an explicit setting, so that it
resumes and predicts as it did. Nothing else in the trainer knows of earlier formats.
"""

from collections.abc import Mapping
from typing import Any

from decurve.train.config.layering import FlatConfig, check, flatten, nest, with_preset_sizes
from decurve.train.config.schema import Config


def implied_settings(version: int, about: Mapping[str, Any] | None) -> FlatConfig:
    """What a run of this format took for granted.

    `about` is its checkpoint's account of its data, if it got as far as a checkpoint.
    """
    if version > 1:
        return {}
    settings: FlatConfig = {
        "model.name": "gpnn-pe",  # whatever the data
        "data.split": "given",  # any column of train and test, and the first of several masks
        "data.sized_by": "all",
        "data.reverse_edges": False,
        "train.epochs": 100,  # on one network too
        "train.lr": 0.001,
        "train.max_pairs": 250_000,  # whatever the memory
    }
    if about is not None:
        settings["data.targets"] = about["targets"]  # guessed where it would now be a question
        if about["classes"]:
            settings["train.metric"] = about["metric"]  # an accuracy, even with two classes
    return settings


def migrated(stored: Mapping[str, Any], implied: FlatConfig) -> Config:
    """A stored config, with the implied settings wherever it has none of its own.

    A setting that its preset has gained since then takes the preset's value.
    """
    return with_preset_sizes(check(Config, nest(implied | flatten(stored))))
