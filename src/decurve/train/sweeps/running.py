"""Doing the unfinished runs of a sweep, on local processes or a Dask cluster."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from decurve import data
from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.parallel import core_count, isolated
from decurve.progress import say, status, track
from decurve.random_state import generators_kept
from decurve.tables import write_table
from decurve.train.config.defaults import with_data_defaults
from decurve.train.config.layering import FlatConfig, configure
from decurve.train.config.schema import Config
from decurve.train.config.user_code import Builder, name_of
from decurve.train.fitting import fit
from decurve.train.loop.batches import with_chosen_nodes
from decurve.train.loop.monitor import require_loggers
from decurve.train.loop.pass_size import SHARERS
from decurve.train.loop.ranks import gpu_count
from decurve.train.model import Model
from decurve.train.preparation import READING_KEYS, read_dataset
from decurve.train.run_folder import RunFolder
from decurve.train.sweeps.grid import Job, expand
from decurve.train.sweeps.score_tables import run_table, setting_table
from decurve.train.task_network import About
from decurve.train.warm_start import with_stored_settings


def sweep(
    source: Mapping[str, Any] | StrPath,
    *,
    out: StrPath,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    model: Builder | str | None = None,
    imports: Collection[str] = (),
) -> pd.DataFrame:
    """Train every variant, grid point, seed and fold of a config, skipping those that are done.

    A run that fails does not stop the others: `failed` counts it, and `runs.csv` says why.

    Args:
        source: A TOML file or a mapping with a `sweep` table.
        out: The folder of the sweep.
        settings: Keys that override those of all runs.
        jobs: The number of local processes; by default one for each GPU, or else for each core.
        scheduler: The address of a Dask cluster to use instead. Its workers must see the data
            and `out` under the same paths.
        model: Your own model, as `fit` takes it, for the runs whose variant names no other.
        imports: The modules that a stored run may name as its model or parts.

    Returns:
        The content of `summary.csv`, with one row for each setting.

    Examples:
        >>> table = {"data.path": "MUTAG", "sweep": {"grid": {"model.name": ["gcn", "gin"]}}}
        >>> sweep(table, out="runs/compare")[["setting", "test_mean"]]  # doctest: +SKIP
    """
    core_count(jobs)
    root = RunFolder(Path(out).absolute())
    if root.read_json("sweep.json") is None:
        root.require_empty()
    builders = {} if model is None or isinstance(model, str) else {name_of(model): model}
    asked = expand(source, settings, name_of(model), imports)
    planned, waiting = _plan(asked, root.path, builders, imports)
    status(f"Runs already finished: {len(planned) - len(waiting)} of {len(planned)}.")
    with root.locked():
        root.write_json("sweep.json", {"runs": [job.folder.as_posix() for job in planned]})
        tasks = [
            (job.config, root.path / job.folder, builders.get(job.config.model.name))
            for job in waiting
        ]
        errors = _execute(waiting, tasks, jobs, scheduler) if waiting else {}
        done = {}
        for job in (job for job in planned if job.folder not in errors):
            if (metrics := RunFolder(root.path / job.folder).finished()) is None:
                raise DecurveError(
                    f"A worker finished {root.path / job.folder}, but it is not here. "
                    "The workers and this machine must share a file system."
                )
            done[job.folder] = metrics
        runs = run_table(planned, done, errors)
        write_table(runs.convert_dtypes(), root.path / "runs.csv")
        summary = setting_table(planned, done, runs)
        write_table(summary, root.path / "summary.csv")
    return summary


def _plan(
    asked: Sequence[Job],
    root: Path,
    builders: Mapping[str | None, Builder],
    imports: Collection[str],
) -> tuple[list[Job], list[Job]]:
    """All runs with their defaults written out, and those of them that are unfinished.

    Each data set is read and each model built now, so that a slip shows before any work.
    """
    datasets: dict[str, data.Dataset] = {}
    implied = cache(lambda setting: _implied_settings(root / setting))
    built, planned, waiting = set(), [], []
    for each in asked:
        folder = RunFolder(root / each.folder)
        config = with_stored_settings(each.config, implied(each.setting), folder, imports)
        if (key := config.data.model_dump_json(include={"path", *READING_KEYS})) not in datasets:
            datasets[key] = read_dataset(config)
            for note in datasets[key].notes:
                say(f"{datasets[key].name}: {note}")
        dataset = datasets[key]
        config = with_data_defaults(config, dataset)
        if each.setting not in built:
            built.add(each.setting)
            require_loggers(config)
            with generators_kept():
                Model(config, About.of(dataset, config), builders.get(config.model.name))
        for job in each._replace(config=config).by_fold():
            folder, own = RunFolder(root / job.folder), with_chosen_nodes(dataset, job.config.data)
            planned.append(job)
            if not (folder.check(job.config, own.fingerprint) and folder.finished()):
                waiting.append(job)
    return planned, waiting


def _implied_settings(setting: Path) -> FlatConfig:
    """New seeds and folds of a setting that an earlier release began must match its other runs."""
    records = sorted([*setting.glob("*/run.json"), *setting.glob("*/*/run.json")])
    return next(filter(None, (RunFolder(path.parent).implied_settings() for path in records)), {})


def _execute(
    waiting: Sequence[Job],
    tasks: Sequence[tuple[Any, ...]],
    jobs: int | None,
    scheduler: str | None,
) -> dict[Path, str]:
    """Do the runs, and return why each of those that failed did so."""
    errors = {}
    workers = [] if scheduler else _environments(min(jobs or _default_jobs(), len(waiting)))
    # Runs in this process show their own bars, which one for the sweep would hide.
    with track("Sweep", len(waiting)) if workers or scheduler else nullcontext() as bar:
        for count, (number, error) in enumerate(isolated(_work, tasks, workers, scheduler), 1):
            folder, outcome = waiting[number].folder, "done"
            if error is not None:
                errors[folder] = str(error) if isinstance(error, DecurveError) else repr(error)
                outcome = f"failed. {errors[folder]}"
            (status if error is None else say)(f"[{count}/{len(waiting)}] {folder}: {outcome}")
            if bar:
                bar.advance()
    return errors


def _default_jobs() -> int:
    return gpu_count() or core_count()


def _environments(workers: int) -> list[dict[str, str]]:
    """Each worker's share of the cores, and a GPU of its own. A lone worker is this process."""
    if workers == 1:
        return []
    threads = str(max(1, core_count() // workers))
    limits = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"
    shared = dict.fromkeys(limits, threads) | {"DECURVE_QUIET": "1"}
    if not (count := gpu_count()):
        return [shared | {SHARERS: str(workers)}] * workers
    shared[SHARERS] = str(-(-workers // count))
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = visible.split(",") if visible else list(map(str, range(count)))
    return [shared | {"CUDA_VISIBLE_DEVICES": gpus[k % count]} for k in range(workers)]


def _work(config: Config, folder: Path, build: Builder | None) -> None:
    """One run, on a worker. A run that was cut short resumes."""
    # The sweep's workers fill the cores already, so a run starts no processes of its own.
    with joblib.parallel_config("threading"):
        # A sweep is read from its tables; `decurve report` draws any of its runs afterwards.
        fit(configure(config, {"output.report": False}), out=folder, model=build)
