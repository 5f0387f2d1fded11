"""A run's pairs, and its whole layers, as tidy tables."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from decurve.attention import merge
from decurve.errors import Undefined, unknown
from decurve.geometry.request import Request
from decurve.geometry.summary.summarizing import summary_and_pairs
from decurve.graph import Propagation
from decurve.report.analysis.run import RunContents, RunLike, as_run
from decurve.trace import open_step
from decurve.trace.heads import Heads, PairTable

WHOLE_MODEL = "whole model"


def pair_table(run: RunLike, step: int | None = None) -> pd.DataFrame:
    """A row for each solved pair of each head, with its tokens, its weight and its curvature.

    Where the curvature holds for both orders of a pair, the orders that have a weight are listed.

    Args:
        run: a run's folder, or a `Run`.
        step: a measured step. By default it is the last.

    Returns:
        The columns `graph`, `layer`, `head`, `receiver` and `sender` (positions), `receiver_token`,
        `sender_token`, `weight` and `curvature` (with the sinks), `sinkless_weight` and
        `sinkless_curvature` (without them), and `in_sample`. In a sampled head, that marks the
        random pairs, as against those solved because they are the lowest or a token's strongest.

    Examples:
        >>> import tempfile
        >>> from decurve import trace
        >>> layer = Propagation("even", 0, 3, np.ones((1, 3, 3)), names=("a", "b", "c"))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 0, [layer])
        ...     pair_table(folder).loc[0, ["receiver_token", "sender_token", "curvature"]].tolist()
        ['a', 'b', np.float64(0.5)]
    """
    run = as_run(run)
    step = _step(run, step)
    tables = [_pairs_of(run, step, layer) for layers in _graphs(run, step) for layer in layers]
    return pd.concat(tables, ignore_index=True)


def layer_table(run: RunLike, step: int | None = None, residual: float = 0.5) -> pd.DataFrame:
    """The curvature of each whole layer, and of the whole model, by `decurve.attention.merge`.

    Args:
        run: a run's folder, or a `Run`.
        step: a measured step. By default it is the last.
        residual: the share of each node that the residual stream carries past a layer.

    Returns:
        A row for each graph and measured layer, and one with the layer "whole model" where all
        the layers were measured and have the same nodes. `median` and `min` are of all pairs, and
        `sinkless_median` and `sinkless_min` of those without the sinks. `sampled` says whether the
        medians are estimates.

    Examples:
        >>> import tempfile
        >>> from decurve import trace
        >>> layers = [Propagation(name, 0, 3, np.ones((2, 3, 3))) for name in ("first", "second")]
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trace.write_step(folder, 0, layers)
        ...     layer_table(folder)["layer"].tolist()
        ['first', 'second', 'whole model']
    """
    run = as_run(run)
    step, rows = _step(run, step), []
    for layers in _graphs(run, step):
        parts = {layer.layer: [layer] for layer in layers}
        is_one_stack = len({(layer.num_nodes, layer.names) for layer in layers}) == 1
        if is_one_stack and run.settings.layers is None:
            parts[WHOLE_MODEL] = layers
        for name, merged in parts.items():
            place = {"graph": merged[0].graph, "layer": name}
            rows.append(place | _of_merged(run, step, merged, residual))
    columns = (
        "graph",
        "layer",
        "kind",
        "sampled",
        "median",
        "min",
        "sinkless_median",
        "sinkless_min",
    )
    return pd.DataFrame(rows, columns=columns)


def _step(run: RunContents, step: int | None) -> int:
    if step is not None and step not in run.steps:
        raise unknown("step", step, run.steps)
    return run.steps[-1] if step is None else step


def _graphs(run: RunContents, step: int) -> Iterator[list[Propagation]]:
    """The measured layers of each graph."""
    rows = run.flow[run.flow["step"] == step]
    with open_step(run.folder, step) as recorded:
        for graph, layers in rows.groupby("graph")["layer"]:
            yield [recorded.propagation(graph, layer) for layer in layers.unique()]


def _pairs_of(run: RunContents, step: int, layer: Propagation) -> pd.DataFrame:
    place = step, layer.graph, layer.layer
    whole, sinkless = (run.results.values(*place, sinkless=each) for each in (False, True))
    solved = []
    for view in whole, sinkless:
        head, pair = np.nonzero(~np.isnan(view.values))
        solved.append(np.array([head, view.receiver[pair], view.sender[pair]]))
    shape = layer.heads, layer.num_nodes, layer.num_nodes
    ends = np.array(
        np.unravel_index(np.unique(np.ravel_multi_index(np.hstack(solved), shape)), shape)
    )
    weights, reverse = _weights(layer, *ends), _weights(layer, *ends[[0, 2, 1]])
    listed = (weights != 0) | (reverse == 0) | (run.settings.pairs == "all")
    (head, receiver, sender), weights = ends[:, listed], weights[listed]
    labels = np.array(layer.labels or range(layer.num_nodes), dtype=object)
    sinks = run.results.sink_nodes(*place)
    return pd.DataFrame(
        {
            "graph": layer.graph,
            "layer": layer.layer,
            "head": head,
            "receiver": receiver,
            "sender": sender,
            "receiver_token": labels[receiver],
            "sender_token": labels[sender],
            "weight": weights,
            "curvature": whole.at(head, receiver, sender),
            "sinkless_weight": _sinkless(layer, sinks, head, receiver, sender) if sinks else np.nan,
            "sinkless_curvature": sinkless.at(head, receiver, sender) if sinks else np.nan,
            "in_sample": ~np.isnan(run.results.sample(*place, True).at(head, receiver, sender)),
        }
    )


def _weights(layer: Propagation, head: Any, receiver: Any, sender: Any) -> Any:
    if layer.index is None:
        return layer.weights[head, receiver, sender]
    found = np.empty(len(head), layer.weights.dtype)
    for each in np.unique(head):
        mine = head == each
        found[mine] = layer.to_sparse(each).tocsr()[receiver[mine], sender[mine]]
    return found


def _sinkless(layer: Propagation, sinks: tuple[int, ...], *ends: Any) -> Any:
    """The weights of some heads, receivers and senders, once the sinks are left out."""
    rest = Heads.of(layer).without(sinks)
    return PairTable(rest.receiver, rest.sender, rest.weights).at(*ends)


def _of_merged(
    run: RunContents, step: int, layers: list[Propagation], residual: float
) -> dict[str, Any]:
    settings, first = run.settings, layers[0]
    merged = merge(
        [p.scaled_by_values() if settings.scale_by_values else p for p in layers], residual
    )
    options, sample = settings.curvature_options(), settings.sample and max(settings.sample, 256)
    options |= {} if settings.kind == "auto" else {"kind": settings.kind}
    del options["idleness"]
    sinks = merged.graph.nodes[list(run.results.sink_nodes(step, first.graph, first.layer))]
    found: dict[str, Any] = {}
    views: dict[str, list[Any]] = {"": [], "sinkless_": list(sinks)} if len(sinks) else {"": []}
    for prefix, exclude in views.items():
        with suppress(Undefined):
            request = Request.of(**merged._with_defaults(options), exclude=exclude)
            summary, _ = summary_and_pairs(
                merged.graph, request, sample, 1, settings.seed, tail=False
            )
            [row] = summary.statistics.to_dict("records")
            found.setdefault("sampled", row["solved"] < row["pairs"])
            found |= {"kind": summary.kind, f"{prefix}median": row["median"]}
            found[f"{prefix}min"] = summary.lowest["curvature"].min()
    return found
