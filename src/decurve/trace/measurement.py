"""The curvature and controls of some layers of one graph at one step: the unit of work."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.errors import Undefined
from decurve.geometry import curvature
from decurve.graph import Graph, Propagation
from decurve.trace import controls
from decurve.trace.heads import Heads, PairValues
from decurve.trace.histogram import Histogram
from decurve.trace.settings import Settings

# Many pairs of a molecule have curvature exactly 0, and rounding must not make them negative.
NEGATIVE_BELOW = -1e-9


@dataclass(frozen=True, eq=False)
class Measurement:
    """One row of `table` per layer and head; `values` holds each layer's curvature by pair."""

    table: pd.DataFrame
    histogram: Histogram
    shuffled_histogram: Histogram
    values: dict[str, PairValues]


def measure_layers(
    layers: Sequence[Propagation], input_graph: Graph | None, settings: Settings, threads: int
) -> Measurement:
    """Measure layers of one graph, those with the same pairs in one call of the engine."""
    tables, histograms, shuffled_histograms, values = [], [], [], {}
    for group in _same_pairs(layers):
        parts = [Heads.of(layer) for layer in group]
        heads = Heads.stacked(parts)
        control = Heads.stacked(
            controls.shuffled(part, _generator(settings.seed, layer))
            for part, layer in zip(parts, group, strict=True)
        )
        kappa, shuffled_kappa = (h.curvature(settings, threads) for h in (heads, control))
        omega, n = heads.arcs(settings.symmetrize), heads.num_nodes
        asked = n * (n - 1) if settings.pairs == "all" else np.diff(omega.indptr[::n])
        measured = np.count_nonzero(~np.isnan(kappa.values), axis=1)
        sizes = [layer.heads for layer in group]
        energies = [_energy(layer, heads, input_graph) for layer in group]
        columns = {
            "layer": np.repeat([layer.layer for layer in group], sizes),
            "head": np.concatenate([np.arange(size) for size in sizes]),
            **_summary(kappa.values),
            **_summary(shuffled_kappa.values, "shuffled_"),
            "entropy": controls.attention_entropy(heads),
            "spectral_gap": controls.spectral_gap(omega, n, threads),
            "self_share": controls.self_share(heads),
            "dirichlet_energy": np.repeat(energies, sizes),
            "nodes": n,
            "pairs": measured,
            "undefined_pairs": np.where(heads.finite, asked - measured, 0),
            "finite": heads.finite,
        }
        tables.append(pd.DataFrame(columns))
        histograms.append(Histogram.of(kappa.values))
        shuffled_histograms.append(Histogram.of(shuffled_kappa.values))
        for layer, block in zip(group, np.split(kappa.values, np.cumsum(sizes)), strict=False):
            values[layer.layer] = kappa._replace(values=block)
    table = pd.concat(tables, ignore_index=True).assign(**_of_input(input_graph, settings, threads))
    return Measurement(
        table, Histogram.pooled(histograms), Histogram.pooled(shuffled_histograms), values
    )


def _same_pairs(layers: Iterable[Propagation]) -> Iterator[list[Propagation]]:
    def pairs(layer: Propagation) -> tuple[int, bytes | None]:
        return layer.num_nodes, None if layer.index is None else layer.index.tobytes()

    return (list(group) for _, group in groupby(layers, pairs))


def _generator(seed: int, layer: Propagation) -> np.random.Generator:
    """The same shuffle at every step, so that the control changes only when the weights do."""
    return np.random.default_rng([seed, layer.graph, zlib.crc32(layer.layer.encode())])


def _summary(kappa: Floats, prefix: str = "") -> dict[str, Floats]:
    """Statistics of each row of `kappa` (heads, pairs) over its defined pairs."""
    defined = np.count_nonzero(~np.isnan(kappa), axis=1)
    count = np.where(defined > 0, defined, np.nan)
    # NaNs sort last; one more lets a row without pairs be indexed.
    ordered = np.sort(np.column_stack([kappa, np.full(len(kappa), np.nan)]), axis=1)
    rows = np.arange(len(kappa))
    statistics = {
        "mean": np.nansum(kappa, axis=1) / count,
        "median": (ordered[rows, (defined - 1) // 2] + ordered[rows, defined // 2]) / 2,
        "min": ordered[:, 0],
        "negative_share": np.count_nonzero(kappa < NEGATIVE_BELOW, axis=1) / count,
    }
    return {prefix + name: value for name, value in statistics.items()}


def _energy(layer: Propagation, heads: Heads, input_graph: Graph | None) -> float:
    """Over the input's edges where the layer has its nodes, else over the layer's own pairs."""
    if layer.states is None:
        return np.nan
    states = layer.states.astype(float)
    if input_graph is not None and input_graph.num_nodes == layer.num_nodes:
        return controls.dirichlet_energy(states, input_graph.source, input_graph.target)
    return controls.dirichlet_energy(states, heads.receiver, heads.sender)


def _of_input(graph: Graph | None, settings: Settings, threads: int) -> dict[str, float]:
    values = np.empty(0)
    if graph is not None and graph.num_edges:
        with suppress(Undefined):
            values = curvature(graph, **settings.curvature_options(), threads=threads).values
    return {name: float(value[0]) for name, value in _summary(values[None], "input_").items()}
