"""The keywords of `GPNN`, in three groups: the data's shape, the design and the parts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from typing import Any, TypeVar

from torch import nn

from decurve.checks import check_choice, check_count, check_rate
from decurve.errors import unknown
from decurve.nn.adjacency.named import AdjacencyLike
from decurve.nn.blocks import mlp
from decurve.nn.inputs import AddedNodes, AddedPairs, FeatureSpec, NodeEncoder, PairEncoder
from decurve.nn.layer import LayerParts
from decurve.nn.message import Values
from decurve.nn.parts import Connectivity, Message, Plan, Relation, Update
from decurve.nn.readout import POOLINGS
from decurve.nn.update import Transformer

_Built = TypeVar("_Built")
InTurn = Callable[[Plan], _Built] | Sequence[Callable[[Plan], _Built]]
MakePairEncoder = Callable[[Plan, FeatureSpec], PairEncoder]


@dataclass(frozen=True, kw_only=True)
class DataShape:
    """The keywords of `GPNN` that describe the data.

    Attributes:
        in_channels: The width of a floating-point `x`.
        node_types: The number of types in each column of an integer `x`. With neither this nor
            `in_channels`, `x` is not read.
        edge_channels: The width of a floating-point `edge_attr`.
        edge_types: The number of types in each column of an integer `edge_attr`.
        graph_channels: The width of `graph_attr`, which has a row of floats for each graph. A
            layer of twice the network's width encodes it, for the head to read beside the pooled
            node states.
        out_channels: The number of outputs.
        level: "graph" or "node": what each row of the output describes.
        max_degree: The largest neighbourhood, M, for ExpGNN's fixed transformation.
    """

    in_channels: int | None = None
    node_types: int | Sequence[int] | None = None
    edge_channels: int | None = None
    edge_types: int | Sequence[int] | None = None
    graph_channels: int | None = None
    out_channels: int = 1
    level: str = "graph"
    max_degree: int | None = None

    def __post_init__(self) -> None:
        check_count("out_channels", self.out_channels, 1)
        check_choice("level", self.level, ("graph", "node"))
        if self.graph_channels is not None:
            check_count("graph_channels", self.graph_channels, 1)
            check_choice("level with graph_channels", self.level, ("graph",))

    def features(self) -> tuple[FeatureSpec, FeatureSpec]:
        """What the nodes carry, and what the edges carry."""
        return (
            FeatureSpec.declared("node", self.in_channels, self.node_types),
            FeatureSpec.declared("edge", self.edge_channels, self.edge_types),
        )


@dataclass(frozen=True, kw_only=True)
class Design:
    """The keywords of `GPNN` that set its sizes and its place in the design space.

    Attributes:
        width: The width of the node states.
        layers: The number of layers.
        dropout: The rate of dropout within updates.
        pooling: "sum", "mean", "max", "sum+mean" for both side by side, or "token" for an added
            node that reads the graph.
        head_widths: The hidden widths of the output network.
        head_dropout: The rate of dropout before each linear map of the output network, whose input
            is then batch-normalised.
        read_all_layers: Whether the head reads the first node states and those after every layer,
            joined, and not only the last ones.
        static: Whether the first layer's propagation graph serves all layers.
        adjacency: An `Adjacency`, a name such as "adjacency+rwse:20", or a list of these.
        scope: "local", "global" or a number of hops. The default is the function's own pairs.
        heads: The number of propagation graphs in each layer.
        attention_dropout: The rate of dropout on the weights ω.
        feature_dependent: Whether ω may read the node states, in parts that offer the choice.
    """

    width: int = 64
    layers: int = 4
    dropout: float = 0.0
    pooling: str = "sum"
    head_widths: Sequence[int] | None = None
    head_dropout: float = 0.0
    read_all_layers: bool = False
    static: bool = False
    adjacency: AdjacencyLike
    scope: str | int | None = None
    heads: int = 1
    attention_dropout: float = 0.0
    feature_dependent: bool = True

    def __post_init__(self) -> None:
        for name in "width", "layers", "heads":
            check_count(name, getattr(self, name), 1)
        for k, width in enumerate(self.head_widths or ()):
            check_count(f"head_widths[{k}]", width, 1)
        for name in "dropout", "head_dropout", "attention_dropout":
            check_rate(name, getattr(self, name))
        check_choice("pooling", self.pooling, POOLINGS)

    def plan(self, shape: DataShape) -> Plan:
        """What all parts of the network are told."""
        return Plan(
            self.width,
            self.width,
            heads=self.heads,
            layers=self.layers,
            dropout=self.dropout,
            feature_dependent=self.feature_dependent,
            max_degree=shape.max_degree,
            outputs=shape.out_channels,
        )


@dataclass(frozen=True, kw_only=True)
class ModelParts:
    """The keywords of `GPNN` that name its parts, each as a class or a function of a `Plan`.

    The layers take the items of a list in turn.

    Attributes:
        connectivity: C, which gives the weights ω.
        message: M, with its sum.
        update: U, which gives the next node states.
        relation: R, which gives pair features that the layer's other parts share.
        pair_update: U′, which gives the next pair states.
        prepare: A module that the node states pass before the other parts read them.
        merge: With this, the adjacency functions run side by side in every layer, and the sum of
            their results passes through this module.
        node_encoder: Makes the first node states, from a plan and a `FeatureSpec`.
        pair_encoder: Makes the first pair states, likewise.
        head: Builds the output network from its widths.
    """

    connectivity: InTurn[Connectivity]
    message: InTurn[Message] = Values
    update: InTurn[Update] = Transformer
    relation: InTurn[Relation] | None = None
    pair_update: InTurn[Update] | None = None
    prepare: InTurn[nn.Module] | None = None
    merge: Callable[[Plan], nn.Module] | None = None
    node_encoder: Callable[[Plan, FeatureSpec], NodeEncoder] = AddedNodes
    pair_encoder: MakePairEncoder | Sequence[MakePairEncoder] = AddedPairs
    head: Callable[..., nn.Module] = mlp

    def of_layer(self, k: int) -> LayerParts:
        """The parts whose turn it is in layer number `k`."""
        return LayerParts(*(in_turn(getattr(self, name), k) for name in LayerParts._fields))


def names(*groups: type) -> list[str]:
    """The keywords in these groups."""
    return [field.name for group in groups for field in fields(group)]


GROUPS = DataShape, Design, ModelParts
DEFAULTS = {
    f.name: f.default for group in GROUPS for f in fields(group) if f.default is not MISSING
}


def sort_keywords(keywords: Mapping[str, Any]) -> tuple[DataShape, Design, ModelParts]:
    """The keywords of `GPNN`, checked, in their groups."""
    for keyword in keywords.keys() - names(*GROUPS):
        raise unknown("model setting", keyword, names(*GROUPS))
    shape, design, parts = ({k: keywords[k] for k in names(g) if k in keywords} for g in GROUPS)
    return DataShape(**shape), Design(**design), ModelParts(**parts)


def in_turn(part: Any, k: int) -> Any:
    """Item `k` of a list that repeats, or the one part that is given instead of a list."""
    return part[k % len(part)] if isinstance(part, list | tuple) else part
