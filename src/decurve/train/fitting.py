"""From a config to a finished run folder, or to a folder of folds."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

from decurve import data
from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.progress import say, status
from decurve.runs import EMBEDDINGS_FILE, METRICS_FILE, SCORES, Metrics
from decurve.train import final_outputs
from decurve.train.config.defaults import with_data_defaults
from decurve.train.config.layering import configure, flat_settings
from decurve.train.config.schema import Config
from decurve.train.config.user_code import Builder, name_of, references
from decurve.train.last_diagnosis import diagnose_last_epoch
from decurve.train.leakage import SPLIT_FILE
from decurve.train.loop.batches import with_chosen_nodes
from decurve.train.loop.global_state import global_state_for_run
from decurve.train.loop.monitor import Monitor, require_loggers
from decurve.train.loop.ranks import Ranks
from decurve.train.loop.trainer import Trainer
from decurve.train.objectives import Classification
from decurve.train.preparation import Prepared, prepare, read_dataset
from decurve.train.run_folder import RunFolder
from decurve.train.summary import cross_validation
from decurve.train.warm_start import with_stored_settings


def fit(
    config: Config | Mapping[str, Any] | StrPath | None = None,
    *,
    out: StrPath,
    dataset: Any = None,
    settings: Mapping[str, Any] | None = None,
    model: Builder | str | None = None,
    imports: Collection[str] = (),
) -> Metrics:
    """Train a network, or go on from where an earlier call on the same folder stopped.

    Args:
        config: A recipe's name, a TOML file, or a mapping with nested or dotted keys.
        out: The folder of the run.
        dataset: Anything that `decurve.data.load` takes, in place of the config's `data.path`.
        settings: Keys that override the config's, such as {"train.epochs": 10}.
        model: A preset's name, or your own model: a function, or its name as "module:function".
            It is called as `model(**dataset.shape)`, and returns a torch module that maps a PyG
            batch to (graphs or nodes, out_channels).
        imports: The modules that a run's own `config.toml` may name as its model or parts.

    Returns:
        The content of the run's `metrics.json`, which has these keys:

        - `history`: for each epoch, `epoch`, `train_loss` (the mean over its steps), `val_loss`,
          `PART_METRIC`, `penalty`, `lr` and `seconds`.
        - `test`, `val`, `train`: every score and the `loss` at `best_epoch`, for the parts that are
          scored, once the run has finished.
        - `baseline`: the test scores of a constant prediction.
        - `split_steps`: the number of steps that took more than one pass.
        - `seconds`: the time spent in training, probing and saving, over all starts.
        - `peak_memory_mb`, `peak_device_memory_mb`: the first rank's peak resident memory, sampled
          every 50 ms, and that of its GPU.
        - `model`, `data`, `task`, `metric`, `parameters`, `graphs`, `epochs`: what was run.

    Examples:
        >>> from tempfile import TemporaryDirectory
        >>> from decurve.data import pattern_like
        >>> brief = {"train.epochs": 1, "probe.graphs": 0, "output.report": False}
        >>> with TemporaryDirectory() as out:
        ...     metrics = fit(brief, dataset=pattern_like(10, nodes=12), model="gin", out=out)
        >>> metrics["metric"], metrics["baseline"]["weighted_accuracy"]
        ('weighted_accuracy', 0.5)
    """
    overrides = flat_settings(settings) | flat_settings({"model.name": name_of(model)})
    overrides |= {} if dataset is None else {"data.path": "default"}
    asked, folder = configure(config, overrides, imports=imports), RunFolder(out)
    require_loggers(asked)
    has_user_code = bool(asked.train.start_from) or any(references(flat_settings(asked)))
    ranks = Ranks(asked.machine, model_name=asked.model.name or "", has_user_code=has_user_code)
    begun = ranks.lead(lambda: _as_begun(asked, folder, imports))
    asked = configure(begun, {"data.path": asked.data.path})  # Each rank reads its own copy.
    with global_state_for_run(asked.machine, ranks.device):
        source = read_dataset(asked, dataset)
        status(f"{_described(source)}.")
        for note in source.notes:
            say(note)
        chosen = with_data_defaults(asked, source)
        ranks.lead(lambda: folder.check(chosen))
        fitting = _Fitting(source, ranks, None if isinstance(model, str) else model)
        if chosen.data.folds and not chosen.data.fold:
            metrics = fitting.cross_validate(chosen, folder)
        else:
            metrics = fitting.train(chosen, folder, "Training")
        if ranks.leads and chosen.output.report:
            from decurve.report import write_report

            write_report(folder.path)
    return metrics


def _as_begun(config: Config, folder: RunFolder, imports: Collection[str]) -> Config:
    """The config with what the run in the folder, or the run that it starts from, has settled."""
    if folder.read_json("run.json") is None:
        folder.require_empty()
    return with_stored_settings(config, folder.implied_settings(), folder, imports)


@dataclass(frozen=True)
class _Fitting:
    """What all the folds of one call of `fit` share."""

    dataset: data.Dataset
    ranks: Ranks
    build: Builder | None

    def train(self, config: Config, folder: RunFolder, description: str) -> Metrics:
        ranks, dataset = self.ranks, with_chosen_nodes(self.dataset, config.data)
        ranks.lead(lambda: folder.check(config, dataset.fingerprint))
        run = prepare(config, dataset, ranks, folder, self.build)
        with (
            self._claimed(folder, config, dataset),
            closing(Monitor(run.model, run.dataset, run.batches, folder.path)) as monitor,
        ):
            trainer = Trainer(run.model, run.batches, ranks, folder, monitor)
            _announce(run, ranks)
            ranks.lead(lambda: folder.write_json(SPLIT_FILE, run.split))
            metrics = trainer.run(
                description, finish=lambda: final_outputs.finish(run, folder.path)
            )
            if config.output.report or config.probe.needs:
                ranks.lead(lambda: diagnose_last_epoch(run, folder))
            drawn = dataset.task == "classification" and config.output.report and run.model.embeds
            if drawn and not ranks.lead((folder.path / EMBEDDINGS_FILE).exists):
                ranks.lead(lambda: final_outputs.write_embedding_map(run, folder.path))
        return metrics

    def cross_validate(self, config: Config, folder: RunFolder) -> Metrics:
        count, folds, first = config.data.folds or 0, [], config.of_fold(1)
        # A slip in the config shows before the folder is made.
        dataset = with_chosen_nodes(self.dataset, first.data)
        self.ranks.lead(lambda: folder.check(config, self.dataset.fingerprint))
        prepare(first, dataset, self.ranks, folder.fold(1), self.build)
        with self._claimed(folder, config, self.dataset):
            for number in range(1, count + 1):
                name = f"Fold {number}/{count}"
                fold = self.train(config.of_fold(number), folder.fold(number), name)
                folds.append(fold)
                if (score := fold["test"].get(metric := fold["metric"])) is not None:
                    outcome = f"{SCORES[metric].short} {score:.4g} at epoch {fold['best_epoch']}"
                    status(f"{name}: test {outcome}.")
            summary = cross_validation(folds)
            paths = [folder.fold(number).path for number in range(1, count + 1)]
            self.ranks.lead(lambda: final_outputs.join_test_predictions(paths, folder.path))
            self.ranks.lead(lambda: folder.write_json(METRICS_FILE, summary))
        return summary

    @contextmanager
    def _claimed(self, folder: RunFolder, config: Config, dataset: data.Dataset) -> Iterator[None]:
        fingerprints = self.ranks.gather(dataset.fingerprint)
        with ExitStack() as held:

            def claim() -> None:
                if len(set(fingerprints)) > 1:
                    raise DecurveError(
                        "The ranks have read different data. Give each the same files."
                    )
                held.enter_context(folder.claimed(config, dataset.fingerprint))

            self.ranks.lead(claim)
            yield


def _announce(run: Prepared, ranks: Ranks) -> None:
    """Say what is about to be trained, and warn of a part on which the metric means nothing."""
    model, dataset, batches, _ = run
    if (model.config.data.fold or 1) == 1:
        size = sum(parameter.numel() for parameter in model.parameters())
        counts = {part: len(graphs) for part, graphs in batches.parts.items()}
        if dataset.nodes is not None:
            counts = {p: int((batches.labels(ids) >= 0).sum()) for p, ids in batches.parts.items()}
        sizes = ", ".join(f"{count:,} {part}" for part, count in counts.items())
        status(f"{model.config.model.name}, {size:,} parameters, on {ranks.device.type}: {sizes}.")
        if model.config.model.name == "gcn" and dataset.nodes is not None:
            say(
                "gcn has an encoder, norms and a head, which overfit few labels. The published "
                "GCN is gcn-plain, and --config cora has its settings."
            )
        if isinstance(model.task, Classification) and len(dataset.classes) == 2:
            say(f"The positive class is {dataset.classes[model.task.positive]!r}.")
    for part in ("val", "test") if dataset.classes else ():
        y = batches.labels(batches.parts[part]) if part in batches.parts else None
        if y is not None and len(found := y[y >= 0].unique()) == 1:
            say(
                f"Every {part} label is {dataset.classes[found[0]]!r}, so a score there says "
                "little. Try --folds, or another data.split_seed."
            )


def _described(dataset: data.Dataset) -> str:
    names = dataset.classes or dataset.targets
    what = f"{len(names)} classes" if dataset.classes else f"{len(names)} targets"
    graphs = f"{len(dataset):,} graphs of {dataset.graphs.sizes.mean():.1f} nodes on average"
    if dataset.nodes is not None:
        graphs = f"one network of {dataset.graphs.sizes[0]:,} nodes"
    return f"{dataset.name}: {graphs}; {dataset.task} of {names[0] if len(names) == 1 else what}"
