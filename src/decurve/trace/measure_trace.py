"""`trace.measure`: the curvature of a whole trace, on local cores or a cluster, as `flow.csv`.

That *flow table* has a row for each step, graph, layer and head. It is named after the decurve
flow.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from decurve.errors import DecurveError, Undefined
from decurve.files import StrPath, atomic_write
from decurve.overwriting import check_overwriting
from decurve.parallel import core_count, pool
from decurve.progress import status, track
from decurve.runs import recorded_steps, runs_within
from decurve.tables import escape_formula
from decurve.trace.folder import damage_reported
from decurve.trace.measure_layers import SAMPLED_PAST_NODES, measure_layers
from decurve.trace.partial_results import Part, archived, is_sound
from decurve.trace.results import Results
from decurve.trace.settings import Settings
from decurve.trace.store import is_from_first_release, latest_provenance, open_step

# Release 0.1.0 solved every pair and had no value vectors. Its traces are measured as it did.
_OF_FIRST_RELEASE = {"kind": "curc", "sample": None}
# A pair of a head with n nodes takes 1.3 to 4.6 ns for each of its n² cells in pretrained models.
_SECONDS_FOR_A_CELL, _SECONDS_WORTH_A_WARNING = 2.5e-9, 60
_SMALL_SAMPLE = 32


def measure(
    folder: StrPath, *, jobs: int | None = None, scheduler: str | None = None, **options: Any
) -> Path:
    """Measure the curvature and the controls of a run's trace, and write `flow.csv`.

    The trace is the propagation graphs that the run has recorded. A control is a head's own weights
    dealt out again at random, which shows what its curvature would be without learned structure.
    Work that is already done with the same options is not repeated, and the result does not
    depend on where it ran.

    Args:
        folder: a folder that `decurve train` or a `decurve.Probe` has written.
        jobs: how many local cores to use. By default it uses all.
        scheduler: the address of a Dask cluster, whose workers need decurve but not the folder.
        **options: those that are not given are as the run's `Probe` had them. `pairs`, `idleness`,
            `lengths`, `epsilon` and `symmetrize` are those of `decurve.curvature`. The others are:

            - `kind`: a kind of curvature for all layers. By default, "auto", causal layers get
              "ollivier" and the others "curc".
            - `sample`: how many random pairs are solved in each dense head of over 64 nodes. It is
              256 by default, and None solves all pairs.
            - `seed`: the seed of the controls and of the sample.
            - `sinks`: the nodes on which heads park their attention, by position or label. Heads
              are measured a second time without them. By default, "auto", they are found, and
              "none" skips that second measurement.
            - `scale_by_values`: multiply each weight by the norm of its sender's value vector.
            - `layers`, `heads`, `steps`: measure only these. A layer is a name or a depth, and a
              step may be "first" or "last".

    Returns:
        The path of `flow.csv`.

    Examples:
        >>> import numpy as np, tempfile
        >>> from decurve import Propagation, trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 0, [Propagation("even", 0, 5, np.ones((1, 5, 5)))])
        ...     pd.read_csv(trace.measure(folder))["median"].round(6).tolist()
        [0.75]
    """
    core_count(jobs)
    check_overwriting(implied=[Path(folder, "flow.csv")])
    results = Results(folder, given_settings(folder).changed(**options), save=True)
    _complete(results, jobs, scheduler)
    settings, path = results.settings, Path(folder, "flow.csv")
    state = {"settings": vars(settings), "key": settings.key(*results.recordings.values())}
    if json.loads(json.dumps(state)) != _last_state(folder) or not path.exists():
        with atomic_write(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            for number, table in enumerate(flow_tables(results)):
                table["layer"] = table["layer"].map(escape_formula)
                table.to_csv(file, header=number == 0, index=False, lineterminator="\n")
        with atomic_write(_state_path(folder)) as scratch:
            scratch.write_text(json.dumps(state, indent=2))
    return path


def read_flow(folder: StrPath) -> pd.DataFrame:
    """Read the curvature of a run's heads, as the table that `measure` writes to `flow.csv`.

    It uses the options of the last measurement. Steps that are not yet measured are measured in
    memory, and nothing is written.

    Args:
        folder: The folder of a run, as `decurve train` or a `decurve.Probe` writes it.

    Returns:
        A row for each step, graph, layer and head. An empty cell is undefined, or was not recorded.
        These are the other columns:

        - `mean`, `median`, `min`: those of κ over the head's defined pairs.
        - `negative_share`: the share of those pairs with κ < −10⁻⁹.
        - The same four after `shuffled_` and `matched_` are of the two controls. After `input_`
          they are of the graph that the model was given, which is where message passing would
          stand.
        - `entropy`: the mean over receivers of −Σ p ln p, where p is the row's magnitudes over
          their sum, with the self-weight. Lower is sharper.
        - `sink_share`: what the popular senders receive beyond an even share, from 0 to nearly 1. A
          sender is popular if it receives more than twice what evenly spread rows would give it.
          Self-weights are left out. `shuffled_sink_share` shows how much of that is chance.
        - `spectral_gap`: 1 − λ₂ of the mean transition kernel on the largest strongly connected
          component, which is the second eigenvalue of Chung's directed Laplacian. Near 0, some cut
          holds the layer's mixing back. On large graphs it is found by iteration.
        - `self_share`: the mean share of a row that lies on the diagonal, which curvature does not
          see. The report warns above a half.
        - `collapse`: the mean cosine between the states of two nodes, as they enter the layer. It
          ignores each node's scale, and 1 is over-smoothed.
        - `dirichlet_energy`: the mean of ‖h(u) − h(v)‖² over the input's edges, divided by the mean
          of ‖h(v)‖², for the states that enter the layer. Without an input graph it is over the
          layer's pairs. It does not fall to 0 when a GCN over-smooths, so read `collapse` for that.
        - `nodes`, `pairs`: the number of nodes, and of ordered pairs that the statistics are about.
        - `undefined_pairs`: the number of pairs asked for that lie across strongly connected
          components, or that have equal value vectors.
        - `finite`: false where the head has a NaN or infinite weight.
        - `kind`: the kind of curvature that the layer got.
        - `contraction`: under Ollivier's curvature, the median contraction that the head really
          achieved. κ bounds it from below.
        - `sampled`: true where the statistics come from a sample. `median`, `mean` and
          `negative_share` then have the ends of a 95% interval, under `_low` and `_high`.
        - `sinks`, `parked_share`: the number of the graph's sinks, and the mean share of a row that
          the other nodes give them.
        - `nodes_at_work`, `idle`: the number of nodes that give the sinks less than 0.8 of their
          row, and whether there is none.
        - `sinkless_mean` and the like: the column of that name in the view without sinks. It is
          empty where the graph has none.
        - `rule`: whether the step was recorded with the norms' statistics `as-is`, with those of
          the batch (`batch-…`), or with `running` ones, as decurve 0.1.0 did.

    Examples:
        >>> import numpy as np, tempfile
        >>> from decurve import Propagation, trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 3, [Propagation("even", 0, 5, np.ones((2, 5, 5)))])
        ...     trace.read_flow(folder)[["step", "head", "pairs"]].to_numpy().tolist()
        [[3, 0, 20], [3, 1, 20]]
    """
    return pd.concat(flow_tables(read_results(folder)), ignore_index=True)


def read_results(folder: StrPath) -> Results:
    """All that the last measurement's options give on a trace, without writing to its folder."""
    results = Results(folder, last_settings(folder), save=False)
    _complete(results)
    return results


def given_settings(folder: StrPath) -> Settings:
    """The options that the run's `Probe` was given, with `symmetrize` if nothing else would do."""
    provenance = latest_provenance(folder)
    start = Settings().changed(**_OF_FIRST_RELEASE if is_from_first_release(folder) else {})
    given = start.changed(**({} if provenance is None else provenance.options))
    return given.changed(symmetrize=given.symmetrize or _has_no_way_back(folder))


def _has_no_way_back(folder: StrPath) -> bool:
    """Whether all layers are sparse, and pass messages along directed graphs without cycles."""
    has_arcs = False
    for step in recorded_steps(folder)[:1]:
        with open_step(folder, step) as recorded:
            for graph in recorded.graphs:
                for layer in recorded.sizes(graph):
                    if recorded.is_dense(graph, layer):
                        if recorded.nodes(graph, layer) > 1:
                            return False
                        continue
                    p = recorded.propagation(graph, layer)
                    assert p.index is not None
                    ends = p.index[:, p.index[0] != p.index[1]]
                    arcs = sparse.coo_array((np.ones(ends.shape[1]), ends), (p.num_nodes,) * 2)
                    if connected_components(arcs, connection="strong")[0] < p.num_nodes:
                        return False
                    has_arcs |= bool(ends.size)
    return has_arcs


def last_settings(folder: StrPath) -> Settings:
    """The options with which a run was last measured.

    Args:
        folder: The folder of a run, as `decurve train` or a `decurve.Probe` writes it.

    Returns:
        The options behind its `flow.csv`. For a run that is not yet measured, they are those that
        its `Probe` was given.

    Examples:
        >>> import numpy as np, tempfile
        >>> from decurve import Propagation, trace
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 3, [Propagation("even", 0, 5, np.ones((2, 5, 5)))])
        ...     table = trace.measure(folder, idleness=0.5)
        ...     print(trace.last_settings(folder))
        idleness=0.5
    """
    if not (state := _last_state(folder)):
        return given_settings(folder)
    with damage_reported(_state_path(folder)):
        return Settings(**_OF_FIRST_RELEASE | state["settings"])


def flow_tables(results: Results) -> Iterator[pd.DataFrame]:
    """The flow table, one step at a time. It ends in an error if it held no curvature at all."""
    defined, stranded, finite = False, False, True
    for step in results.recordings:
        table = results.table(step)
        defined |= table["pairs"].any()
        stranded |= table["undefined_pairs"].any()
        finite &= table["finite"].all()
        yield table
    if not defined:
        raise Undefined(f"No pair in {results.folder} has a curvature: {_why(stranded, finite)}")


def _complete(results: Results, jobs: int | None = None, scheduler: str | None = None) -> None:
    """Compute whatever is missing or damaged."""
    if not results.recordings:
        if inner := runs_within(results.folder):
            raise DecurveError(
                f"{results.folder} is a folder of runs. Measure each, such as {inner[0]}."
            )
        raise DecurveError(
            f"{results.folder} holds no trace. Name a folder that `decurve train` or a "
            "`decurve.Probe` has written."
        )
    if missing := [part for part in results.parts if not is_sound(part.path)]:
        total, hint = len(results.parts), _quicker_way(results.settings)
        seconds = expected_seconds(results, missing) / core_count(jobs)
        if seconds > _SECONDS_WORTH_A_WARNING and scheduler is None:
            status(f"Measuring will take roughly {_duration(seconds)}. {hint}")
            hint = ""
        with (
            pool(len(missing), jobs, scheduler) as workers,
            track("Measuring", total, done=total - len(missing), hint=hint) as bar,
        ):
            for path, archive in workers.map(_task, _tasks(results, missing, workers.threads)):
                results.keep(path, archive)
                bar.advance()


def expected_seconds(results: Results, parts: Sequence[Part]) -> float:
    """A guess at one core's time for the large dense layers, whose first part may take hours."""
    settings, seconds = results.settings, 0.0
    for step, of_step in groupby(parts, lambda part: part.step):
        with open_step(results.folder, step) as recorded:
            for graph, layer in ((part.graph, name) for part in of_step for name in part.layers):
                n = recorded.nodes(graph, layer)
                if n > SAMPLED_PAST_NODES and recorded.is_dense(graph, layer):
                    heads = len(settings.heads or range(recorded.heads(graph, layer)))
                    pairs = 3 * n * n if settings.sample is None else 4 * settings.sample + n
                    views = 1 + bool(results.sink_nodes(step, graph, layer))
                    seconds += _SECONDS_FOR_A_CELL * n * n * pairs * heads * views
    return seconds


def _quicker_way(settings: Settings) -> str:
    smaller = 256 if settings.sample is None else _SMALL_SAMPLE
    sampling = f"--sample {smaller} on large dense heads, or " * (settings.sample != smaller)
    return f"It is quicker with {sampling}fewer --layers, --heads or --steps."


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.0f} hours" if seconds > 7200 else f"{ceil(seconds / 60)} minutes"


def _tasks(results: Results, parts: Sequence[Part], threads: int) -> Iterator[tuple[Any, ...]]:
    for step, of_step in groupby(parts, lambda part: part.step):
        with open_step(results.folder, step) as recorded:
            for part in of_step:
                layers = [recorded.propagation(part.graph, name) for name in part.layers]
                graph = recorded.input_graph(part.graph)
                sinks = [results.sink_nodes(step, part.graph, name) for name in part.layers]
                yield part.path, layers, sinks, graph, results.settings, threads


def _task(path: Path, *arguments: Any) -> tuple[Path, bytes]:
    return path, archived(measure_layers(*arguments))


def _why(stranded: bool, finite: bool) -> str:
    if stranded:
        return (
            "no two nodes reach each other both ways, as in a directed tree, or in causal "
            "attention, which is never strongly connected. Ollivier's curvature needs no way back, "
            "and is chosen by default where a layer has its value vectors. Otherwise use "
            "symmetrize=True, or `decurve measure --symmetrize`, to measure ω + ωᵀ."
        )
    return "no node takes anything from another." if finite else "the weights are NaN or infinite."


def _state_path(folder: StrPath) -> Path:
    return Path(folder, "trace", "settings.json")


def _last_state(folder: StrPath) -> dict[str, Any]:
    path = _state_path(folder)
    with damage_reported(path):
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
