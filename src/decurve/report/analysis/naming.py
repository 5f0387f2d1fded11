"""What a report calls a run's layers, inputs and nodes. Each has one name on the whole page."""

from collections.abc import Sequence
from itertools import takewhile

from decurve.graph import Graph, Propagation


def short_names(layers: Sequence[str]) -> list[str]:
    """Module names without the dotted parts that all of them begin or end with."""
    if len(layers) < 2:
        return [layer or "model" for layer in layers]
    parts = [layer.split(".") for layer in layers]
    spare = min(map(len, parts)) - 1
    start = min(_shared_start(parts), spare)
    end = min(_shared_start([part[::-1] for part in parts]), spare - start)
    return [".".join(part[start : len(part) - end]) or "model" for part in parts]


def _shared_start(parts: list[list[str]]) -> int:
    alike = (len(set(words)) == 1 for words in zip(*parts, strict=False))
    return sum(takewhile(bool, alike))


def input_noun(layer: Propagation, graph: Graph | None) -> str:
    """The word for what a layer worked on: "molecule", "image", "text" or "graph"."""
    if graph is not None and graph.num_nodes == layer.num_nodes:
        return "graph" if graph.edge_data is None else "molecule"
    if layer.patches is not None:
        return "image"
    is_dense = layer.index is None or layer.index.shape[1] >= layer.num_nodes**2
    return "text" if is_dense and any(layer.labels or ()) else "graph"


def visible(label: str) -> str:
    """A token without the spaces around it, and with signs for what would not be seen."""
    return label.replace("\n", "↵").replace("\t", "⇥").strip() or "␣" * bool(label)
