"""From a config to its data set, its untrained model and its batches."""

from dataclasses import replace
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import torch

from decurve import data
from decurve.arrays import Ints
from decurve.data.features.descriptors import Descriptors
from decurve.data.features.ogb import OgbMolecules
from decurve.errors import DecurveError
from decurve.nn import GPNN
from decurve.random_state import seed_generators
from decurve.train import leakage, warm_start
from decurve.train.config.schema import Config, Part
from decurve.train.config.user_code import Builder
from decurve.train.graph_transforms import GraphTransforms
from decurve.train.loop.batches import Batches, choose_parts
from decurve.train.loop.pass_size import pass_size
from decurve.train.loop.ranks import Ranks
from decurve.train.model import Model
from decurve.train.run_folder import RunFolder
from decurve.train.task_network import About

READING_KEYS = {"smiles", "targets", "task", "split", "directed", "encoding"}
"""The keys of `[data]` that are arguments of `data.load`."""


class Prepared(NamedTuple):
    """`dataset` has the features that the model takes, and the metric that the run goes by.

    `split` is the content of the run's `split.json`.
    """

    model: Model
    dataset: data.Dataset
    batches: Batches
    split: dict[str, Any]


def read_dataset(config: Config, given: Any = None) -> data.Dataset:
    """The data that were given, or else those that the config names, read as it says."""
    if (source := config.data.path if given is None else given) is None:
        raise DecurveError("There is nothing to train on: give --data, or data.path in the config.")
    return data.load(source, **config.data.model_dump(include=READING_KEYS))


def prepare(
    config: Config, dataset: data.Dataset, ranks: Ranks, folder: RunFolder, build: Builder | None
) -> Prepared:
    """All that a run needs before its first step. Whatever is wrong with a config shows here."""
    parts = choose_parts(dataset, config.data)
    resumed = ranks.lead(folder.read_checkpoint)
    start = split = None
    if config.train.start_from is not None and resumed is None:
        start = ranks.lead(lambda: warm_start.starting_point(config))
    elif config.train.start_from is not None:
        # The run that it started from had a say in the split, and may be gone by now.
        split = ranks.lead(lambda: folder.read_json(leakage.SPLIT_FILE))
    split = split or ranks.lead(lambda: leakage.split_record(config, dataset, parts))
    parts["test"] = np.array(split["graphs"]["test"])
    if config.train.start_from is None:
        dataset = dataset.as_seen_from(parts["train"], resize=config.data.sized_by == "training")
        about = About.of(dataset, config)
    else:
        earlier = About(**(resumed or start or {})["about"])
        dataset = warm_start.featurised_as(earlier, dataset, parts["train"])
        about = About.of(dataset, config)
        about.shape["max_degree"] = earlier.shape["max_degree"]
        about.descriptors = earlier.descriptors
    about.descriptors = _descriptors(config, dataset, parts["train"], about.descriptors)
    model, graphs = _model_and_graphs(config, about, dataset, build)
    _try_out(model, graphs, parts["train"])

    if resumed is not None:
        about.max_pairs = About(**resumed["about"]).max_pairs
    elif config.train.max_pairs is None:
        about.max_pairs = ranks.lead(lambda: pass_size(model, graphs, parts["train"], ranks.device))
    batches = _batches(model, graphs, parts, ranks)  # A graph that is too large is refused now.
    if isinstance(model.network, GPNN):
        batches = _batches(model, data.with_encodings(graphs, model.network), parts, ranks)
    model.task.calibrate(batches.labels(parts["train"]))
    if start is not None:
        warm_start.take_weights(model, start)
    dataset = replace(dataset, metric=config.train.metric or dataset.metric)
    return Prepared(model, dataset, batches, split)


def _descriptors(
    config: Config, dataset: data.Dataset, training: Ints, inherited: Descriptors | None
) -> Descriptors | None:
    if (asked := config.features) is None or not (asked.descriptors or asked.fingerprint):
        return None
    if not isinstance(dataset.features, OgbMolecules):
        raise DecurveError(
            f"Descriptors and fingerprints need a table of molecules, which {dataset.name} is not. "
            "Set features.descriptors and features.fingerprint to false."
        )
    return inherited or Descriptors.fit(
        dataset.graphs, training, descriptors=asked.descriptors, fingerprint=asked.fingerprint
    )


def _model_and_graphs(
    config: Config, about: About, dataset: data.Dataset, build: Builder | None
) -> tuple[Model, data.PackedGraphs]:
    graphs = GraphTransforms(config, about.shape, about.descriptors)(dataset.graphs)
    if graphs is not dataset.graphs and config.train.start_from is None:
        # New edges can raise the largest degree, which ExpGNN's fixed transformation is sized by.
        about.shape["max_degree"] = graphs.max_degree(dataset.fitted_on)
    seed_generators(config.seed)
    return Model(config, about, build), graphs


def _try_out(model: Model, graphs: data.PackedGraphs, training: Ints) -> None:
    """Run the user's own module once, which checks its outputs and sizes any lazy layers."""
    if isinstance(model.network, GPNN):
        return
    if not list(model.parameters()):
        raise DecurveError(f"{model.config.model.name} has no parameters to train.")
    try:
        signature(model.network.forward).bind("batch")
    except TypeError as error:
        raise DecurveError(
            f"The forward of {model.config.model.name} must take one PyG batch ({error}). Wrap it "
            "in a module whose forward(batch) passes on batch.x, batch.edge_index and the like."
        ) from None
    except ValueError:
        pass  # TorchScript's methods have no signature.
    with torch.no_grad():
        model.eval().outputs(graphs.batch(training[:2]))
    model.train()


def _batches(
    model: Model, graphs: data.PackedGraphs, parts: dict[Part, Ints], ranks: Ranks
) -> Batches:
    return Batches(
        graphs,
        parts,
        model.config,
        task=model.about.task,
        dense=model.dense,
        max_pairs=model.max_pairs,
        rank=ranks.rank,
        ranks=ranks.count,
    )
