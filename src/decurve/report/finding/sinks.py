"""Whether a model parks its attention on a few nodes, the sinks, and which nodes those are."""

from collections import Counter

import numpy as np

from decurve.arrays import Floats
from decurve.report.finding.evidence import Evidence
from decurve.trace import open_step
from decurve.trace.results import Results

# Sharp rows make some senders popular by chance, so this is counted beyond the shuffled control.
_DOMINANT_SHARE = 0.2
# A sender is named if it takes this much as the largest sink of its graph does.
_OF_THE_LARGEST = 0.25
_SINKS_NAMED = 4


def sinks_dominate(evidence: Evidence) -> bool:
    return evidence.level("sinks_beyond_chance").value >= _DOMINANT_SHARE


def sink_names(results: Results, step: int, noun: str) -> tuple[str, ...]:
    """The largest sinks of a step, such as `'[SEP]'` or `token 0`. `noun` stands for a node."""
    by_graph: dict[tuple[int, int], dict[str, Floats]] = {}
    for (graph, layer), excess in results.popularity(step).items():
        by_graph.setdefault((graph, len(excess)), {})[layer] = excess
    sinks: list[tuple[int, str | None, float]] = []
    with open_step(results.folder, step) as recorded:
        for (graph, _), layers in by_graph.items():
            total = np.sum(list(layers.values()), axis=0)
            # Where each head has popular nodes of its own, the graph as a whole has no sinks.
            popular = np.flatnonzero(total > _OF_THE_LARGEST * total.max(initial=0)).tolist()
            layer = max(layers, key=lambda name: len(results.sink_nodes(step, graph, name)))
            labels = recorded.names(graph, layer)
            for node in results.sink_nodes(step, graph, layer) or popular:
                label = labels[node].strip() or labels[node] if labels else None
                sinks.append((node, label, total[node]))
    shares: Counter[str] = Counter()
    for node, label, share in sinks:
        # A patch's label is its place, and [CLS] is no patch.
        name = repr(label) if noun == "patch" else _name(f"{noun} {node}", node, label, sinks)
        shares[name] += share  # type: ignore[assignment]
    return tuple(name for name, _ in shares.most_common(_SINKS_NAMED))


def _name(
    by_place: str, node: int, label: str | None, sinks: list[tuple[int, str | None, float]]
) -> str:
    """A sink goes by its label, as [SEP] does, or by its place, as the first token of any text."""
    in_that_place = [other for place, other, _ in sinks if place == node]
    with_that_label = [place for place, other, _ in sinks if other == label]
    if label is None or len(in_that_place) > len(with_that_label):
        return by_place
    return f"{label!r} ({by_place})" if set(with_that_label) == {node} else repr(label)
