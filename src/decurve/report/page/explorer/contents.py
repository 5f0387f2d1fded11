"""All that the page needs of a run in order to show any of its heads on any of its graphs."""

from collections.abc import Iterator
from heapq import nsmallest
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.graph.palette import curvature_range
from decurve.report.analysis.panels import has_sinks, without_sinks
from decurve.report.analysis.run import RunContents
from decurve.report.analysis.scene import step_views, typical_graph
from decurve.report.analysis.summaries import head_trends, layer_head_maps
from decurve.report.page.explorer.budget import BUDGET, Allotment, allot
from decurve.report.page.explorer.graphs import HeldGraph
from decurve.report.page.explorer.packed_layers import MEDIANS, MeasuredLayer
from decurve.report.page.packing import pack
from decurve.report.style import weight_limit
from decurve.trace import open_step

SHARED_TAIL = 0.25
"""The share of the values that may lie beyond the colours that all heads share."""

_LOWEST_LISTED = 200


def explorer(
    run: RunContents, edges: Floats, graph: int | None = None, budget: int = BUDGET
) -> dict[str, Any]:
    """The run's graphs, layers and lowest pairs. `edges` are those of each head's histogram."""
    default = typical_graph(run, graph)
    steps = run.steps if run.has_flow else run.steps[-1:]
    rows = run.defined[run.defined["step"].isin(steps)]
    allotment = allot(rows, steps, default, run.terms, budget)
    graphs = {n: HeldGraph(n, allotment.most_nodes, s.bits) for n, s in allotment.shares.items()}
    lowest: dict[str, list[dict[str, Any]]] = {"lowest": [], "lowestWithSinks": []}
    limits, strongest, with_sinks = [], [np.empty(0)], has_sinks(run)
    for layer in _measured_layers(run, rows, steps, allotment):
        p = layer.view.propagation
        depth = run.layers.index(p.layer)
        graphs[p.graph].add(layer, depth, edges)
        if layer.step == steps[-1]:
            lowest["lowest"] += _lowest_pairs(layer, depth)
            if with_sinks:
                lowest["lowestWithSinks"] += _lowest_pairs(layer.with_sinks, depth)
            limits.append(weight_limit(np.abs(p.weights[layer.rows["head"]])))
            strongest += [layer.node_values.ravel()] if layer.by_strongest_arc else []
    with open_step(run.folder, steps[-1]) as recorded:
        held = [graphs[n].contents(recorded) for n in sorted(graphs) if graphs[n].frames]
    return {
        "name": run.name,
        "unit": run.unit,
        "noun": run.terms.graph,
        "nodeNouns": [run.terms.node, run.terms.nodes],
        "hasSinks": with_sinks,
        "steps": steps,
        "rules": rows.groupby("step")["rule"].first().reindex(steps).tolist(),
        "layers": list(_layers(run, rows, steps)),
        "graphs": held,
        "opening": _opening(run, rows[(rows["graph"] == default) & (rows["step"] == steps[-1])]),
        **{
            view: nsmallest(_LOWEST_LISTED, pairs, key=lambda pair: pair["curvature"])
            for view, pairs in lowest.items()
        },
        "weightLimit": float(np.median(limits)),
        # Under CURC, a node's strongest arc lies far below most pairs, and needs a longer scale.
        "strongestRange": curvature_range([np.concatenate(strongest)], SHARED_TAIL),
        "remark": allotment.remark,
    }


def _opening(run: RunContents, rows: pd.DataFrame) -> dict[str, int]:
    """The head that the page shows first: the one of lowest structure that is not idle."""
    places = pd.Index(run.layers).get_indexer(rows["layer"]), rows["head"].to_numpy()
    mapped = {
        name: layer_head_maps(run, name, sinkless=True)[0].to_numpy()[places]
        for name in ("idle", "structure")
    }
    rows = rows.assign(idle=mapped["idle"] == 1, structure=mapped["structure"])
    first = rows.sort_values(["idle", "structure"]).iloc[0]
    layer = run.layers.index(first["layer"])
    return {"graph": int(first["graph"]), "layer": layer, "head": int(first["head"])}


def _measured_layers(
    run: RunContents, rows: pd.DataFrame, steps: list[int], allotment: Allotment
) -> Iterator[MeasuredLayer]:
    """The last step comes first, since it decides which part of a large graph is shown."""
    places = rows.groupby(["step", "graph", "layer"]).indices
    needed = rows[
        ["head", "kind", "sampled", "idle", *MEDIANS, *(f"sinkless_{m}" for m in MEDIANS)]
    ]
    for step in reversed(steps):
        wanted = [number for number, share in allotment.shares.items() if step in share.steps]
        for view in step_views(run, step, wanted, run.layers, sinkless=True):
            place = places[step, view.propagation.graph, view.propagation.layer]
            yield MeasuredLayer(view, step, needed.iloc[place], run.results)


def _layers(run: RunContents, rows: pd.DataFrame, steps: list[int]) -> Iterator[dict[str, Any]]:
    for layer, name in zip(run.layers, run.layer_names, strict=True):
        of_layer = rows[rows["layer"] == layer]
        heads = sorted(of_layer["head"].unique().tolist())
        views = {"values": without_sinks(of_layer)} | ({"all": of_layer} if has_sinks(run) else {})
        trends = {
            name: head_trends(view, heads, steps, MEDIANS).astype(np.float32)
            for name, view in views.items()
            if len(steps) > 1
        }
        yield {
            "name": name,
            "module": layer,
            "heads": heads,
            "trends": pack(**trends) if trends else None,
        }


def _lowest_pairs(layer: MeasuredLayer, depth: int) -> Iterator[dict[str, Any]]:
    """The lowest pairs of the heads that are not idle. An idle head's pairs say nothing."""
    for head, pairs in enumerate(layer.lowest):
        if pairs and not layer.idle[head]:
            x, y, kappa = pairs[0]
            yield {
                "graph": layer.view.propagation.graph,
                "layer": depth,
                "head": head,
                "receiver": layer.view.name(x),
                "sender": layer.view.name(y),
                "mutual": layer.view.symmetrized,
                "curvature": float(f"{kappa:.7g}"),
            }
