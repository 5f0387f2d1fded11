"""The transforms that a config applies to each graph, alike in training and in prediction."""

from collections.abc import Iterator
from importlib.metadata import version
from inspect import signature
from typing import Any

import numpy as np
import torch
from torch.nn.functional import one_hot
from torch_geometric.data import Data

from decurve.data import PackedGraphs
from decurve.data.cache import Fields, cached, join
from decurve.data.features.descriptors import Descriptors
from decurve.data.packed import Ragged, offsets
from decurve.errors import DecurveError, unknown
from decurve.nn.transforms import BORF, SDRF, AddCurvature
from decurve.progress import track
from decurve.train.config.schema import Config

_CHUNK = 256
_NODE_CURVATURES, _EDGE_CURVATURES = 5, 1


class GraphTransforms:
    """Reverses edges, normalises features, rewires and adds curvature, in that order.

    The `descriptors` of a molecule, as it was before all that, become its `graph_attr`.
    `shape` describes the network's input afterwards.
    """

    def __init__(
        self, config: Config, shape: dict[str, Any], descriptors: Descriptors | None
    ) -> None:
        self.shape, self._descriptors = dict(shape), descriptors
        if descriptors is not None:
            self.shape["graph_channels"] = descriptors.width
        self._reverse, self._normalize = config.data.reverse_edges, config.data.normalize
        if self._normalize and "in_channels" not in shape:
            raise DecurveError("data.normalize needs node features that are numbers.")
        self._rewire = self._curvature = None
        if config.rewire:
            method = {"sdrf": SDRF, "borf": BORF}[config.rewire.method]
            options = config.rewire.given("method")
            accepted = signature(method).parameters.keys() - {"fill"}
            for option in options.keys() - accepted:
                raise unknown("config key", f"rewire.{option}", [f"rewire.{a}" for a in accepted])
            # A new edge is of a type of its own, or has zeros for features.
            types = _types(shape.get("edge_types"))
            self._rewire = method(**options, fill=max(types, default=0))
            if types:
                self.shape["edge_types"] = [max(types) + 1] * len(types)
        self._node_types = _types(self.shape.get("node_types"))
        self._edge_types = _types(self.shape.get("edge_types"))
        if config.features and config.features.curvature:
            self._curvature = AddCurvature(config.features.curvature, config.features.idleness)
            self.shape |= {
                "in_channels": shape.get("in_channels", sum(self._node_types)) + _NODE_CURVATURES,
                "edge_channels": shape.get("edge_channels", sum(self._edge_types))
                + _EDGE_CURVATURES,
                "node_types": None,
                "edge_types": None,
            }

    def __call__(self, graphs: PackedGraphs) -> PackedGraphs:
        changed = self._changed(graphs)
        if self._descriptors is None:
            return changed
        return changed.with_fields(graph_attr=Ragged.per_graph(self._descriptors.of(graphs)))

    def _changed(self, graphs: PackedGraphs) -> PackedGraphs:
        if self._reverse:
            edges = graphs.fields["edge_index"]
            graphs = graphs.with_fields(edge_index=Ragged(edges.values[:, ::-1], edges.ptr))
        if self._normalize:
            x = graphs.fields["x"]
            total = np.abs(x.values).sum(axis=1, keepdims=True)
            graphs = graphs.with_fields(x=Ragged(x.values / np.where(total, total, 1), x.ptr))
        if self._rewire is None and self._curvature is None:
            return graphs
        inputs = graphs.without("y")
        if len(graphs) <= _CHUNK:
            return graphs.with_fields(**join(self._chunks(inputs)))
        key = (
            f"enriched {version('decurve')} {self._rewire} {self._curvature} "
            f"{self._node_types} {self._edge_types} {inputs.digest()}"
        )
        return graphs.with_fields(**cached(key, lambda: self._chunks(inputs)))

    def _chunks(self, graphs: PackedGraphs) -> Iterator[Fields]:
        with track("Curvature of the input graphs", len(graphs)) as bar:
            for start in range(0, len(graphs), _CHUNK):
                chunk = self._with_curvature(self._rewired(graphs[start : start + _CHUNK]))
                bar.advance(len(chunk))
                yield chunk.fields

    def _rewired(self, graphs: PackedGraphs) -> PackedGraphs:
        if self._rewire is None:
            return graphs
        done = self._rewire.each(list(graphs))
        fields = {name: Ragged.of([_rows(graph, name) for graph in done]) for name in graphs.fields}
        return graphs.with_fields(**fields)

    def _with_curvature(self, graphs: PackedGraphs) -> PackedGraphs:
        if self._curvature is None:
            return graphs
        batch = self._curvature(graphs.batch(np.arange(len(graphs))))
        x = _joined(batch.x, self._node_types, batch.node_curvature)
        edge_attr = _joined(batch.edge_attr, self._edge_types, batch.edge_curvature)
        return graphs.with_fields(
            x=Ragged(x.numpy(), offsets(graphs.sizes)),
            edge_attr=Ragged(edge_attr.numpy(), offsets(graphs.edge_counts)),
        )


def _types(declared: int | list[int] | None) -> list[int]:
    return [declared] if isinstance(declared, int) else declared or []


def _rows(graph: Data, name: str) -> np.ndarray[Any, Any]:
    return np.asarray(graph[name].T if name == "edge_index" else graph[name])


def _joined(features: torch.Tensor | None, types: list[int], extra: torch.Tensor) -> torch.Tensor:
    """The features with `extra` appended. Categories become one-hot, which loses nothing."""
    if features is None:
        return extra
    columns = features if features.ndim == 2 else features[:, None]
    blocks = [one_hot(columns[:, k], size) for k, size in enumerate(types)] or [columns]
    return torch.cat([*(block.float() for block in blocks), extra], dim=1)
