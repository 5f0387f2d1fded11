"""The curvature and controls of some layers of one graph at one step: the unit of work."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from decurve.arrays import Bools, Floats, Ints
from decurve.attention.kind_choice import kind_for, words_of
from decurve.errors import DecurveError, Undefined
from decurve.geometry import curvature
from decurve.geometry.kinds import CURC_KINDS
from decurve.geometry.statistics import statistics_of
from decurve.geometry.summary.estimates import ESTIMATED
from decurve.geometry.walk.spectrum import spectral_gap
from decurve.graph import Graph, Propagation
from decurve.trace import controls, simple_measures
from decurve.trace.head_curvature import SERIES, Method, View, view_of
from decurve.trace.heads import Heads, PairTable
from decurve.trace.histogram import Histogram
from decurve.trace.settings import Settings

SAMPLED_PAST_NODES = 64
# A layer whose rows have fewer arcs than this is quick to solve in full, however it is stored.
_LEAST_ARCS_OF_A_ROW = 16
SAMPLED_KINDS = *CURC_KINDS, "ollivier"
_STATISTICS = "mean", "median", "min", "negative_share"
_OF_THE_SECOND_VIEW = (*_STATISTICS, "contraction", "shuffled_median", "matched_median")

Sinks = tuple[int, ...]


class Details(NamedTuple):
    """What one view of a layer holds besides its statistics. `View` and `Solved` describe it."""

    kappa: PairTable
    typical: Bools
    node_values: Floats
    histograms: list[Histogram]


@dataclass(frozen=True, eq=False)
class Measurement:
    """What was measured on one layer of one graph.

    Attributes:
        table: a record for each head that was measured.
        views: the layer with all its nodes and then, if the graph has sinks, without them.
        popularity: (n,), what each popular sender receives beyond an even share, averaged over
            the heads.
    """

    table: np.recarray[Any, Any]
    views: list[Details]
    popularity: Floats


class PreparedLayer(NamedTuple):
    """A layer, and how it is to be measured."""

    propagation: Propagation
    heads: Ints
    sinks: Sinks
    method: Method


def measure_layers(
    layers: Sequence[Propagation],
    sinks: Sequence[Sinks],
    input_graph: Graph | None,
    settings: Settings,
    threads: int,
) -> list[Measurement]:
    """Measure layers of one graph, those that are alike in one call of the engine."""
    of_input = _of_input(input_graph, settings, threads)
    ready = (prepare_layer(*each, settings, threads) for each in zip(layers, sinks, strict=True))
    return [
        measurement
        for _, group in groupby(ready, _likeness)
        for measurement in _measure_group(list(group), of_input, settings)
    ]


def prepare_layer(
    layer: Propagation, sinks: Sinks, settings: Settings, threads: int
) -> PreparedLayer:
    """A layer with the kind, the heads and the sample that the settings give it."""
    kind = settings.kind
    if kind == "auto":
        kind = kind_for(layer, settings.symmetrize, settings.lengths, settings.epsilon)
    if kind == "ollivier" and layer.values is None:
        raise DecurveError(
            f"Layer {layer.layer!r} was recorded without value vectors, which 'ollivier' needs. "
            "Leave the kind to decurve, or measure only other layers."
        )
    if settings.scale_by_values:
        layer = layer.scaled_by_values()
    if kind != "ollivier":
        layer = replace(layer, values=None)
    n, heads = layer.num_nodes, np.arange(layer.heads)
    sampled = (
        layer.index is None
        and n > SAMPLED_PAST_NODES
        and kind in SAMPLED_KINDS
        and np.count_nonzero(layer.weights) > _LEAST_ARCS_OF_A_ROW * n * layer.heads
        and 4 * (settings.sample or n * n) < n * (n - 1)
    )
    options = settings.curvature_options() | {"kind": kind, "threads": threads}
    # Each layer has a sample of its own, so that their errors cancel in a mean over layers.
    seed = int(_generator(settings.seed, layer).integers(1 << 62)) if sampled else 0
    chosen = heads if settings.heads is None else heads[np.isin(heads, settings.heads)]
    words = words_of(layer) if sampled and kind == "ollivier" else None
    method = Method(options, settings.sample if sampled else None, seed, words)
    return PreparedLayer(layer, chosen, sinks, method)


def _likeness(layer: PreparedLayer) -> object:
    """Layers can be stacked if this is the same for them."""
    p = layer.propagation
    pairs = p.is_causal if p.index is None else p.index.tobytes()
    width = None if p.values is None else p.values.shape[-1]
    return p.num_nodes, pairs, width, layer.sinks, layer.method


def _measure_group(
    layers: Sequence[PreparedLayer], of_input: dict[str, float], settings: Settings
) -> Iterator[Measurement]:
    sinks, method = layers[0].sinks, layers[0].method
    whole = [Heads.of(layer.propagation) for layer in layers]
    series = _with_controls(whole, layers, settings.seed)
    views = [view_of(series, method)]
    if sinks:
        rest = [heads.without(sinks) for heads in whole]
        views.append(view_of(_with_controls(rest, layers, settings.seed), method))
    popularity = simple_measures.sink_excess(series[0])
    columns: dict[str, Any] = {"head": np.concatenate([layer.heads for layer in layers])}
    columns |= _columns(series, views, sinks, method, popularity) | of_input
    cells = np.broadcast_arrays(*columns.values())
    table: Any = np.rec.fromarrays(cells, formats=None, names=list(columns))
    seams = np.cumsum([len(layer.heads) for layer in layers[:-1]], dtype=int)
    for layer, rows in zip(layers, np.split(np.arange(len(table)), seams), strict=True):
        details = [_details(view, rows, layer) for view in views]
        yield Measurement(table[rows], details, popularity[rows].sum(axis=0) / max(len(rows), 1))


def _with_controls(
    whole: Sequence[Heads], layers: Sequence[PreparedLayer], seed: int
) -> list[Heads]:
    """The chosen heads of all the layers, for each of `SERIES`."""
    by_layer = []
    for heads, layer in zip(whole, layers, strict=True):
        generator = _generator(seed, layer.propagation)
        series = heads, controls.shuffled(heads, generator), controls.matched(heads, generator)
        by_layer.append([each.only(layer.heads) for each in series])
    return [Heads.stacked(parts) for parts in zip(*by_layer, strict=True)]


def _generator(seed: int, layer: Propagation) -> np.random.Generator:
    """The same draws at every step, so that a control changes only when the weights do."""
    return np.random.default_rng([seed, layer.graph, zlib.crc32(layer.layer.encode())])


def _columns(
    series: Sequence[Heads], views: Sequence[View], sinks: Sinks, method: Method, popularity: Floats
) -> dict[str, Any]:
    """The columns of the flow table that the weights decide, in their order."""
    (heads, shuffled, _), options = series, method.options
    first, second = views[0].columns(), views[-1].columns()
    n, at_work = heads.num_nodes, simple_measures.nodes_at_work(heads, sinks)
    asked = n * (n - 1) if options["pairs"] == "all" else heads.count_arcs(method.is_symmetric)
    gap: float | Floats = np.nan
    if options["symmetrize"] or not heads.is_causal:
        gap = spectral_gap(heads.arcs(options["symmetrize"]), n, options["threads"])
    bounds = [f"{name}_{end}" for name in ESTIMATED for end in ("low", "high")]
    return {
        **{prefix + name: first[prefix + name] for prefix in SERIES for name in _STATISTICS},
        "entropy": simple_measures.attention_entropy(heads),
        "sink_share": np.where(heads.finite, popularity.sum(axis=1), np.nan),
        "shuffled_sink_share": np.where(
            heads.finite, simple_measures.sink_excess(shuffled).sum(axis=1), np.nan
        ),
        "spectral_gap": gap,
        "self_share": simple_measures.self_share(heads),
        "nodes": n,
        "pairs": first["pairs"],
        "undefined_pairs": np.where(heads.finite, asked - first["pairs"], 0),
        "finite": heads.finite,
        "kind": np.array(options["kind"], "U16"),
        "contraction": first["contraction"],
        "sampled": method.sample is not None,
        **{name: first.get(name, np.nan) for name in bounds},
        "sinks": len(sinks),
        "parked_share": simple_measures.parked_share(heads, sinks),
        "nodes_at_work": at_work,
        "idle": at_work == 0,
        **{f"sinkless_{name}": second[name] if sinks else np.nan for name in _OF_THE_SECOND_VIEW},
    }


def _details(view: View, rows: Ints, layer: PreparedLayer) -> Details:
    """One layer's share of a view, with an empty row for each head that was not measured."""

    def by_head(values: Any, empty: object) -> Any:
        every = np.full((layer.propagation.heads, values.shape[1]), empty)
        every[layer.heads] = values[rows]
        return every

    kappa, typical, _ = view.series[0]
    return Details(
        kappa._replace(values=by_head(kappa.values, np.nan)),
        by_head(typical, False),
        by_head(view.node_values, np.nan),
        list(view.histograms(rows)),
    )


def _of_input(graph: Graph | None, settings: Settings, threads: int) -> dict[str, float]:
    """The input graph has no value vectors, so it gets CURC where the layers get Ollivier's."""
    values = np.empty(0)
    kind = "curc" if settings.kind in ("auto", "ollivier") else settings.kind
    if graph is not None and graph.num_edges:
        with suppress(Undefined):
            values = curvature(graph, kind, **settings.curvature_options(), threads=threads).values
    found = statistics_of(values[None])
    return {f"input_{name}": float(found[name][0]) for name in _STATISTICS}
