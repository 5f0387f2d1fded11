"""The matched control, dealt again and again, which shows how far chance moves it on one graph."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.files import atomic_write
from decurve.parallel import pool
from decurve.progress import track
from decurve.trace import controls
from decurve.trace.folder import DAMAGE, measurements_path
from decurve.trace.head_curvature import medians_of
from decurve.trace.heads import Heads
from decurve.trace.measure_layers import SAMPLED_KINDS, PreparedLayer, prepare_layer
from decurve.trace.results import Results
from decurve.trace.store import open_step

# A large model gets the fewest repeats: they cost most there, and its average moves least.
_FEWEST_REPEATS, _MOST_REPEATS = 4, 19
_WORK_OF_ALL_REPEATS = {"pairs": 400_000, "nodes": 30_000}
# A sample only adds to the spread, so a small one makes the test stricter and never bolder.
_SAMPLE_OF_ALL_HEADS, _LEAST_SAMPLE = 8192, 64


def repeated_controls(
    results: Results, rows: pd.DataFrame, *, jobs: int | None = None, save: bool = False
) -> pd.DataFrame:
    """The median curvature of new matched controls, without the sinks where there are any.

    In one repeat all heads are dealt by the same random numbers. Heads that are alike then get
    controls that are alike, and do not pass for independent evidence.

    Args:
        results: the measurements of a trace.
        rows: the flow table's rows of one step and one graph, for all the heads of some layers.
        jobs: how many cores to use. By default it uses all.
        save: whether to keep the medians in the trace's folder, where a later call finds them.

    Returns:
        A row for each layer and head, and a column for each repeat.
    """
    step, graph = (int(rows[name].iloc[0]) for name in ("step", "graph"))
    layers = rows["layer"].unique().tolist()
    key = results.settings.key(results.recordings[step], str(graph), *layers)
    path = measurements_path(results.folder, step) / f"repeats-{key}.npy"
    try:
        medians = np.load(path, allow_pickle=False)
    except DAMAGE:
        medians = _measured(results, rows, step, graph, jobs)
        if save:
            with atomic_write(path) as scratch, scratch.open("wb") as file:
                np.save(file, medians)
    return pd.DataFrame(medians, pd.MultiIndex.from_frame(rows[["layer", "head"]]))


def _measured(
    results: Results, rows: pd.DataFrame, step: int, graph: int, jobs: int | None
) -> Floats:
    affordable = min(
        most // max(rows[name].sum(), 1) for name, most in _WORK_OF_ALL_REPEATS.items()
    )
    count = int(np.clip(affordable, _FEWEST_REPEATS, _MOST_REPEATS))
    seeds = [(results.settings.seed, graph, repeat) for repeat in range(count)]
    sample = max(_SAMPLE_OF_ALL_HEADS // len(rows), _LEAST_SAMPLE)
    layers = rows["layer"].unique().tolist()

    def tasks(threads: int) -> Iterator[tuple[Any, ...]]:
        with open_step(results.folder, step) as recorded:
            for name in layers:
                layer, sinks = (
                    recorded.propagation(graph, name),
                    results.sink_nodes(step, graph, name),
                )
                yield prepare_layer(layer, sinks, results.settings, threads), seeds, sample

    found = {}
    with pool(len(layers), jobs) as workers, track("Repeating the controls", len(layers)) as bar:
        for name, medians in workers.map(_of_layer, tasks(workers.threads)):
            found[name] = medians
            bar.advance()
    return np.concatenate([found[name] for name in layers])


def _of_layer(
    layer: PreparedLayer, seeds: Sequence[Sequence[int]], sample: int
) -> tuple[str, Floats]:
    """The layer's name, and its medians (heads, repeats)."""
    heads, method = Heads.of(layer.propagation).only(layer.heads), layer.method
    if layer.sinks:
        heads = heads.without(layer.sinks)
    if method.sample is not None:
        method = method._replace(sample=min(sample, method.sample))
    elif layer.propagation.index is None and method.options["kind"] in SAMPLED_KINDS:
        is_large = heads.count_arcs(both_orders=False).min() > 4 * sample
        method = method._replace(sample=sample if is_large else None)
    medians = [
        medians_of(controls.matched(heads, np.random.default_rng(seed), alike=True), method)
        for seed in seeds
    ]
    return layer.propagation.layer, np.transpose(medians)
