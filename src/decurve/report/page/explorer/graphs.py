"""What the page holds of one recorded graph: its name, its scenes and its packed layers."""

from base64 import b64encode
from io import BytesIO
from typing import Any

from matplotlib.image import imsave

from decurve.arrays import Floats
from decurve.report.analysis.molecule_layout import bond_lines, place_nodes
from decurve.report.analysis.scene import LayerView, Scene
from decurve.report.page.explorer.packed_layers import MeasuredLayer
from decurve.trace import Step

_MOST_TOKENS = 2048
_LONGEST_NAME = 300


class HeldGraph:
    """A graph's frames, each of one layer at one step.

    Frames with the same nodes and edges share one scene, so that nothing jumps between them.
    """

    def __init__(self, number: int, most_nodes: int, bits: int) -> None:
        self.number = number
        self.frames: list[dict[str, Any]] = []
        self._most_nodes, self._bits = most_nodes, bits
        self._name = ""
        self._scenes: dict[object, dict[str, Any]] = {}

    def add(self, layer: MeasuredLayer, depth: int, edges: Floats) -> None:
        """Add a frame. `depth` is the layer's place in the run, and `edges` are the histogram's."""
        view, p = layer.view, layer.view.propagation
        self._name = self._name or view.title
        cropped_for = p.layer if p.num_nodes > self._most_nodes else None
        key = cropped_for, tuple(view.labels), None if view.edges is None else view.edges.tobytes()
        if key not in self._scenes:
            self._scenes[key] = _scene(view, view.scene(self._most_nodes))
        scene = self._scenes[key]
        # The lowest pairs are those of the whole graph, and may lie outside the part that is drawn.
        lowest = (pair for pairs in (*layer.lowest, *layer.with_sinks.lowest) for pair in pairs)
        named = {*view.left_out, *(node for pair in lowest for node in pair[:2])}
        self.frames.append(
            {
                "step": layer.step,
                "layer": depth,
                "scene": list(self._scenes).index(key),
                "kind": layer.rows["kind"].iloc[0],
                "isMutual": view.symmetrized,
                "hasRepeats": bool(view.repeats.any()),
                "hasSinks": bool(view.left_out),
                "isSampled": layer.sampled,
                "byStrongestArc": layer.by_strongest_arc,
                "labels": {node: view.labels[node] for node in sorted(named - {*scene["nodes"]})},
                "block": layer.block(scene["mapped"], scene["nodes"], edges, self._bits),
            }
        )

    def contents(self, recorded: Step) -> dict[str, Any]:
        """The graph as the page reads it. Its title and its image come from a `recorded` step."""
        image, name = recorded.image(self.number), recorded.titles.get(self.number) or self._name
        return {
            "number": self.number,
            "name": name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…",
            "image": None if image is None else _picture(image),
            "scenes": list(self._scenes.values()),
            "frames": sorted(self.frames, key=lambda frame: frame["step"]),
        }


def _scene(view: LayerView, mapped: Scene) -> dict[str, Any]:
    """A text or an image is drawn whole even where its matrices are not."""
    drawn = view.scene(_MOST_TOKENS) if mapped.edges is None else mapped
    edges, patches = drawn.edges, view.propagation.patches
    places = None if edges is None else place_nodes(len(drawn.nodes), edges)
    return {
        "total": drawn.total,
        "mapped": mapped.nodes,
        "nodes": drawn.nodes,
        "labels": drawn.labels,
        "edges": edges,
        "places": None if places is None else places.round(2),
        "lines": None if places is None or edges is None else bond_lines(places, edges).round(2),
        "patches": None if patches is None else patches[drawn.nodes],
        "grid": None if patches is None else patches.max(axis=0) + 1,
    }


def _picture(pixels: Any) -> dict[str, Any]:
    imsave(file := BytesIO(), pixels, format="jpeg", pil_kwargs={"quality": 90})
    address = f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"
    return {"address": address, "aspect": pixels.shape[1] / pixels.shape[0]}
