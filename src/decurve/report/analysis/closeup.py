"""One head on one graph, as a figure shows it: from a run, a captured layer or a result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from decurve.arrays import Floats
from decurve.attention import kind_for
from decurve.errors import DecurveError, unknown
from decurve.geometry import Curvature, curvature
from decurve.graph import Propagation
from decurve.report.analysis.run import RunContents, RunLike, as_run
from decurve.report.analysis.scene import (
    LayerView,
    Scene,
    lowest_of_heads,
    step_views,
    typical_graph,
)
from decurve.trace import open_step
from decurve.trace.heads import PairTable

Source = RunLike | Propagation | Curvature


class Choice(TypedDict, total=False):
    """Which head a figure shows. With `sinkless=False`, a run's sinks stay in.

    A `layer` is a module's name, or what the report calls it.
    """

    graph: int
    layer: str
    head: int
    sinkless: bool


@dataclass(frozen=True, eq=False)
class Closeup:
    """One head of a view.

    Attributes:
        title: what the head is called.
        values: curvatures that are fair for a histogram.
        by_node: each node's curvature, where too few pairs were solved to take their mean.
        image: the picture whose patches are the nodes.
    """

    view: LayerView
    head: int
    scene: Scene
    title: str
    values: Floats
    by_node: Floats | None = None
    image: NDArray[np.uint8] | None = None

    def weights(self) -> Floats:
        return self.view.weights(self.head, self.scene.nodes)

    def curvature(self) -> Floats:
        return self.view.curvature(self.head, self.scene.nodes)

    def node_values(self) -> Floats:
        """For every node of the graph, the mean of its pairs, or its strongest arc if sampled."""
        if self.by_node is not None:
            return self.by_node
        receiver, sender, values = self.view.kappa
        known, n = ~np.isnan(values[self.head]), self.view.propagation.num_nodes
        ends = np.concatenate([receiver[known], sender[known]])
        counts = np.bincount(ends, minlength=n)
        totals = np.bincount(ends, np.tile(values[self.head, known], 2), n)
        return np.asarray(totals / np.where(counts, counts, np.nan))


def closeup_of(source: Source, step: int | None, choice: Choice) -> Closeup:
    if not isinstance(source, Propagation | Curvature):
        return closeups_of(as_run(source), [step], **choice)[0]
    if step is not None or choice.keys() - {"head"}:
        raise DecurveError("A layer or a result has only heads to choose from. Give `head=`.")
    layer = source if isinstance(source, Propagation) else _layer_of(source)
    if (head := choice.get("head")) is not None and head not in range(layer.heads):
        raise unknown("head", head, range(layer.heads))
    first = 0
    if isinstance(source, Propagation) and head is not None:
        layer, first, head = source[head], head, 0  # The other heads need not be measured.
    result = curvature(layer, kind_for(layer)) if isinstance(source, Propagation) else source
    ends = np.array([result.matrix, result.source, result.target])
    kappa = PairTable.of(ends, result.values, layer.heads, both_orders=not result.directed)
    view = LayerView(layer, kappa, None, not result.directed, result.kind)
    if head is None:
        lowest = ((p.curvature, h) for h in range(layer.heads) for p in view.lowest_pairs(h, 1))
        head = min(lowest, default=(0, 0))[1]
    title = f"{layer.layer}, head {first + head}".removeprefix(", ")
    return Closeup(view, head, view.scene(), title, view.defined_values(head))


def _layer_of(result: Curvature) -> Propagation:
    """A result's weights, with `the#2` called `the` again."""
    layer = result.to_propagation()
    if layer.names is None:
        return layer
    known = set(layer.names)
    parts = ((name, *name.rpartition("#")[::2]) for name in layer.names)
    names = (word if word in known and use.isdigit() else name for name, word, use in parts)
    return replace(layer, names=tuple(names))


def closeups_of(
    run: RunContents,
    steps: Sequence[int | None],
    graph: int | None = None,
    layer: str | None = None,
    head: int | None = None,
    sinkless: bool = True,
) -> list[Closeup]:
    """One head at several steps. By default it is the one with the lowest pair that is not idle."""
    graph = typical_graph(run, graph)
    rows = run.defined[run.defined["graph"] == graph]
    if layer not in run.layers and layer in run.layer_names:
        layer = run.layers[run.layer_names.index(layer)]
    for name, value in {"layer": layer, "head": head}.items():
        if value is not None:
            if value not in (valid := rows[name].unique().tolist()):
                raise unknown(name, value, valid)
            rows = rows[rows[name] == value]
    last = rows[rows["step"] == rows["step"].max()]
    if len(last) > 1:
        pairs = lowest_of_heads(run, int(last["step"].iloc[0]), graph, sinkless)
        last = last.merge(pairs, how="left").sort_values(["idle", "curvature"])
    lowest = last.iloc[0]
    by_step = rows[(rows["layer"] == lowest["layer"]) & (rows["head"] == lowest["head"])]
    found = []
    for step in steps:
        if step is not None and step not in (valid := by_step["step"].tolist()):
            raise unknown("step", step, valid)
        row = lowest if step is None else by_step[by_step["step"] == step].iloc[0]
        found.append(_of_row(run, row, sinkless))
    scene = found[-1].scene
    return [replace(c, scene=scene) if c.scene.total == scene.total else c for c in found]


def _of_row(run: RunContents, row: Any, sinkless: bool) -> Closeup:
    step, graph, head = (int(row[name]) for name in ("step", "graph", "head"))
    [view] = step_views(run, step, [graph], [row["layer"]], sinkless)
    place = step, graph, row["layer"], sinkless
    values = run.results.sample(*place).values[head]
    with open_step(run.folder, step) as recorded:
        image = recorded.image(graph)
    title = f"{run.terms.graph} {graph}, {run.terms.layers([row['layer']])}, head {head}"
    title += " (idle)" * bool(row["idle"])
    title += (", without sinks" if sinkless else ", with sinks") * bool(row["sinks"])
    by_node = run.results.node_values(*place)[head] if row["sampled"] else None
    return Closeup(view, head, view.scene(), title, values[~np.isnan(values)], by_node, image)
