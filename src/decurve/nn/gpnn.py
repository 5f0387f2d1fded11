"""The generalised propagation network: encoders, a stack of one kind of layer, and a head."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from decurve.errors import DecurveError
from decurve.nn import readout
from decurve.nn.adjacency import Adjacency, Encoding, Scope, cache
from decurve.nn.adjacency.base import SCOPES
from decurve.nn.adjacency.named import rotation
from decurve.nn.batch.graphs import Graphs
from decurve.nn.batch.indexing import sent
from decurve.nn.folded import FoldedStream, can_fold
from decurve.nn.layer import Layer, SideBySide, Stream
from decurve.nn.pairs import AllPairs, Pairs
from decurve.nn.parts import Plan
from decurve.nn.settings import DataShape, Design, ModelParts, in_turn, sort_keywords


class GPNN(nn.Module):
    """A generalised propagation network, built from parts. Call it on a PyG batch.

    Its adjacency function says which pairs of nodes exist, and gives them features f. In each layer
    the connectivity function C weighs the pairs, and each node v gathers from its senders u:

        ω_vu = C(h_v, h_u, f_vu)
        h_v ← U(h_v, Σ_u ω_vu M(h_u, f_vu))

    h is a node's state, M the message and U the update. `preset` builds the known models.

    Parts are given as classes, or functions of a `Plan`, since each layer builds its own. A list
    of adjacency functions rotates between layers (Proposition 2.2), and so does a list of parts.
    With `merge`, the adjacency functions run side by side in every layer instead, as in GPS.

    Args:
        **keywords: The fields of `DataShape`, which describe the data; of `Design`, which are the
            network's adjacency function and sizes; and of `ModelParts`. Only `adjacency` and
            `connectivity` are required.

    Examples:
        >>> from torch_geometric.data import Data
        >>> from decurve.nn.connectivity import DotProduct
        >>> model = GPNN(adjacency="complete", connectivity=DotProduct, heads=4, out_channels=3)
        >>> model(Data(edge_index=torch.tensor([[0, 1], [1, 2]]), num_nodes=3)).shape
        torch.Size([1, 3])
    """

    def __init__(self, **keywords: Any) -> None:
        super().__init__()
        shape, design, parts = sort_keywords(keywords)
        self.level, self.pooling, self.width = shape.level, design.pooling, design.width
        self.adjacencies = rotation(design.adjacency, design.scope)
        self.read_all_layers = design.read_all_layers
        plan = design.plan(shape)
        # The order of these steps decides which initial weights a seed gives.
        self._add_encoders(plan, shape, parts)
        self.token = self._added_node()
        self._add_layers(plan, design, parts)
        hidden = design.head_widths
        if hidden is None:
            hidden = readout.head_widths(design.width, shape.out_channels, shape.level)
        read = design.width
        if design.read_all_layers:
            read = self.node_encoder.width + design.layers * design.width
        if (shape.level, design.pooling) == ("graph", "sum+mean"):
            read *= 2
        self.graph_encoder = None
        if shape.graph_channels:
            self.graph_encoder = readout.GraphEncoder(
                shape.graph_channels, 2 * design.width, design.dropout
            )
            read += 2 * design.width
        self.head = parts.head(read, *hidden, shape.out_channels)
        if design.head_dropout:
            self.head = readout.with_dropout(self.head, read, design.head_dropout)

    def _add_encoders(self, plan: Plan, shape: DataShape, parts: ModelParts) -> None:
        self.node_features, edge_features = shape.features()
        structure = sum(function.node_channels for function in self.adjacencies)
        self.node_encoder = parts.node_encoder(
            replace(plan, channels=structure), self.node_features
        )
        self.pair_encoders = nn.ModuleList(
            in_turn(parts.pair_encoder, k)(
                replace(plan, channels=each.pair_channels), edge_features
            )
            for k, each in enumerate(self.adjacencies)
        )

    def _added_node(self) -> nn.Parameter | None:
        """The first state of the virtual node or readout token, if the network has one."""
        if not any(function.adds_node for function in self.adjacencies):
            if not self._reads_token:
                return None
            if any(function.scope != "global" for function in self.adjacencies):
                raise DecurveError(
                    "pooling='token' needs a model that is global in every layer, or has a "
                    "virtual node."
                )
        return nn.Parameter(torch.randn(self.node_encoder.width))

    def _add_layers(self, plan: Plan, design: Design, parts: ModelParts) -> None:
        turns = len(self.adjacencies)
        abreast = turns if parts.merge else 1
        if (count := design.layers * abreast) < turns:
            raise DecurveError(
                f"{turns} adjacency functions cannot take turns in {count} layer(s)."
            )
        if design.static:
            parts = replace(parts, pair_update=None)
        stack: list[Layer] = []
        for k in range(count):
            stream = k % turns
            stack.append(
                Layer(
                    self._layer_plan(plan, stream, k // abreast),
                    parts.of_layer(k),
                    attention_dropout=design.attention_dropout,
                    stream=stream,
                    follows=stack[stream] if design.static and k >= turns else None,
                    last=k + turns >= count,
                )
            )
        if not design.feature_dependent and any(layer.feature_dependent for layer in stack):
            raise DecurveError("These parts always read node features: they have no other form.")
        self.layers = nn.ModuleList(
            SideBySide(stack[k : k + turns], parts.merge(plan)) if parts.merge else stack[k]
            for k in range(0, count, abreast)
        )

    def _layer_plan(self, plan: Plan, stream: int, depth: int) -> Plan:
        encoder: Any = self.pair_encoders[stream]
        return replace(
            plan,
            inputs=plan.width if depth else self.node_encoder.width,
            pair=encoder.width,
            channels=self.adjacencies[stream].pair_channels,
            layer=depth,
        )

    @property
    def branches(self) -> list[Layer]:
        """Every `Layer` in order, including those that run side by side."""
        groups = (each.branches if isinstance(each, SideBySide) else [each] for each in self.layers)
        return [layer for group in groups for layer in group if isinstance(layer, Layer)]

    @property
    def added_nodes(self) -> tuple[str, ...]:
        """The names of the nodes that it appends to each graph."""
        if self.token is None:
            return ()
        return ("[readout]",) if self._reads_token else ("[virtual]",)

    @property
    def _reads_token(self) -> bool:
        return (self.level, self.pooling) == ("graph", "token")

    @property
    def sparse(self) -> bool:
        """Whether every layer has few pairs for each node, so that it suits graphs of any size."""
        return all(function.sparse for function in self.adjacencies)

    @property
    def adjacency(self) -> Adjacency:
        """The first layer's adjacency function. `adjacencies` holds all that the layers use."""
        return self.adjacencies[0]

    @property
    def scope(self) -> Scope:
        """The widest scope of any layer."""
        return max((function.scope or "local" for function in self.adjacencies), key=SCOPES.index)

    def forward(self, batch: Any) -> Tensor:
        """The outputs for a PyG `Data` or `Batch`: (graphs or nodes, out_channels), as logits.

        The batch may stay on the CPU while the model is on another device. It is then checked and
        indexed on the CPU, and the step never waits for the device.
        """
        outputs: Tensor = self.head(self.embed(batch))
        return outputs

    def embed(self, batch: Any) -> Tensor:
        """The embeddings before the output network: a row for each graph, or for each node."""
        like = next(self.parameters())
        graphs = self._graphs(batch, torch.promote_types(like.dtype, torch.float32))
        self._require_room(graphs, like.device)
        encodings = [self._encoding(function, graphs, batch, like) for function in self.adjacencies]
        structure = torch.cat([each.node for each in encodings], 1)
        h = self._first_states(batch.x, structure, graphs, like.device)
        streams = [self._stream(k, each, graphs, h) for k, each in enumerate(encodings)]
        earlier = []
        for layer in self.layers:
            earlier += [h] * self.read_all_layers
            h = layer(h, streams)
        rows = self._read_out(torch.cat([*earlier, h], 1) if earlier else h, graphs)
        if self.graph_encoder is None:
            return rows
        return torch.cat([rows, self.graph_encoder(batch, len(rows))], 1)

    def _read_out(self, h: Tensor, graphs: Graphs) -> Tensor:
        if self._reads_token:
            return h.index_select(0, sent(graphs.size.cumsum(0) - 1, h.device))
        batch = graphs.batch
        if self.token is not None:
            real = graphs.real_nodes
            h, batch = h.index_select(0, sent(real, h.device)), batch[real]
        if self.level == "node":
            return h
        return readout.pooled(h, sent(batch, h.device), len(graphs.sizes), self.pooling)

    def encode(self, data: Any) -> dict[str, Tensor]:
        """The results of the adjacency functions on one graph, as attributes to store on it.

        After `data.update(model.encode(data))`, the model does not compute them again.
        """
        graphs = self._graphs(data, torch.float32)
        stored = (cache.attributes(function, graphs) for function in self.adjacencies)
        return {name: value for each in stored for name, value in each.items()}

    @property
    def encoding_key(self) -> str:
        """A key that is equal for models whose `encode` agrees, and empty if that gives nothing."""
        keys = [function.key for function in self.adjacencies if function.costly]
        return "-".join([*keys, "token"] if keys and self.token is not None else keys)

    def encoding_bytes(self, num_nodes: int, num_edges: int) -> int:
        """The size of what `encode` gives: exact for global models, and a generous guess if not."""
        num_nodes += self.token is not None
        return sum(cache.most_bytes(each, num_nodes, num_edges) for each in self.adjacencies)

    def extra_repr(self) -> str:
        return f"adjacency={', '.join(map(repr, self.adjacencies))}"

    def _graphs(self, batch: Any, dtype: torch.dtype) -> Graphs:
        graphs = Graphs.of(batch, dtype)
        return graphs if self.token is None else graphs.with_tokens()

    def _require_room(self, graphs: Graphs, device: torch.device) -> None:
        """Refuse a batch whose pairs would not fit in memory, before any is allocated."""
        is_global = [function.scope == "global" for function in self.adjacencies]
        if kept := [layer.kept_per_pair for layer in self.branches if is_global[layer.stream]]:
            graphs.require_pairs(8 + (sum(kept) if torch.is_grad_enabled() else max(kept)), device)

    def _encoding(self, function: Adjacency, graphs: Graphs, batch: Any, like: Tensor) -> Encoding:
        node, pair, index = cache.encoding(function, graphs, batch)
        encoding = Encoding(node.to(like.dtype), pair.to(like.dtype), index)
        return function.augment(graphs, encoding) if self.training else encoding

    def _stream(self, turn: int, encoding: Encoding, graphs: Graphs, h: Tensor) -> Stream:
        _, features, index = encoding
        pairs = AllPairs(graphs, features) if index is None else Pairs(graphs, index, features)
        pairs = pairs.to(h.device)
        encoder: Any = self.pair_encoders[turn]
        layers = [layer for layer in self.branches if layer.stream == turn]
        if can_fold(layers, pairs, h):
            return FoldedStream(pairs, encoder, layers)
        return Stream(pairs, encoder(pairs))

    def _first_states(
        self, x: Tensor | None, structure: Tensor, graphs: Graphs, device: torch.device
    ) -> Tensor:
        if graphs.token is not None:
            real = graphs.real_nodes
            structure = structure[real]
        x = self.node_features.read(x, structure, structure.dtype)
        h: Tensor = self.node_encoder(sent(x, device), sent(structure, device))
        if self.token is None:
            return h
        return self.token.to(h).repeat(graphs.num_nodes, 1).index_copy(0, sent(real, device), h)
