"""The base classes of a layer's parts (Eq. 2): relation, connectivity, message and update.

Every part is built from a `Plan`, which tells it the sizes of its inputs and outputs.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Tensor, nn

from decurve.errors import DecurveError
from decurve.nn.pairs import Pairs


@dataclass(frozen=True)
class Plan:
    """The sizes and settings from which a part builds itself.

    Attributes:
        inputs: The width of the node states that enter the layer.
        width: The width of those that leave it. The two differ only in a first layer that reads
            raw features.
        pair: The width of the pair states f that the part gets.
        channels: The width of the adjacency function's own features, `pairs.features`.
        message: The width of the message m that an update gets.
        heads: The number of propagation graphs in the layer.
        layer: The layer's number, counted from 0.
        layers: The number of layers.
        dropout: The rate of dropout within updates.
        feature_dependent: Whether the weights ω may read the node states.
        max_degree: The largest neighbourhood in the training data, if it is known.
        outputs: The number of outputs of the whole network.

    Examples:
        >>> Plan(inputs=64, width=64, heads=8).head_width
        8
    """

    inputs: int
    width: int
    pair: int = 0
    channels: int = 0
    message: int = 0
    heads: int = 1
    layer: int = 0
    layers: int = 1
    dropout: float = 0.0
    feature_dependent: bool = True
    max_degree: int | None = None
    outputs: int = 1

    @property
    def head_width(self) -> int:
        """The number of channels in each head's share of the width."""
        if self.width % self.heads:
            raise DecurveError(f"A width of {self.width} does not split into {self.heads} heads.")
        return self.width // self.heads


class Relation(nn.Module, ABC):
    """The base of relations, f̂_vu = R(h_v, h_u, f_vu).

    A relation gives the pair features of one layer. The layer's other parts then get these as f.

    Attributes:
        width: The width of f̂, which is `plan.width` unless a subclass sets another.
        feature_dependent: Set this to False in a relation that does not read h.

    Examples:
        >>> from decurve.nn import preset
        >>> class Difference(Relation):
        ...     def forward(self, h, f, pairs):
        ...         return f + pairs.add(h, -h)
        >>> model = preset("gatedgcn", relation=Difference)
    """

    feature_dependent = True

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.width = plan.width

    @abstractmethod
    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        """Map h (nodes, inputs) and f (pairs, pair) to f̂ (pairs, self.width)."""


class Connectivity(nn.Module, ABC):
    """The base of connectivity functions, ω_vu = C(h_v, h_u, f_vu).

    Attributes:
        heads: The number of weights for each pair, `plan.heads` unless a subclass sets another.
        feature_dependent: Set this to False in a function that does not read h.

    Examples:
        >>> from decurve.nn import GPNN
        >>> class Similarity(Connectivity):
        ...     def forward(self, h, f, pairs):
        ...         shares = h.unflatten(1, (self.heads, -1))
        ...         return pairs.softmax(pairs.dot(shares, shares))
        >>> model = GPNN(adjacency="loops", connectivity=Similarity, heads=4)
    """

    feature_dependent = True

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.heads = plan.heads

    @abstractmethod
    def forward(self, h: Tensor, f: Tensor, pairs: Pairs) -> Tensor:
        """Map h (nodes, inputs) and f (pairs, pair) to the weights ω (pairs, self.heads)."""


class Message(nn.Module, ABC):
    """The base of messages, m_v = Σ_u ω_vu M(h_u, f_vu).

    A message takes the sum itself, so that a linear M can be applied after it, once for each node.

    Attributes:
        width: The width of m, which is `plan.width` unless a subclass sets another.
        mixes_heads: Whether it combines the heads' graphs with learned coefficients. The taxonomy
            counts such a model as dynamic.

    Examples:
        >>> from decurve.nn import preset
        >>> class Squares(Message):
        ...     def forward(self, h, f, weights, pairs):
        ...         return pairs.aggregate(weights, h.square()[:, None]).sum(1)
        >>> model = preset("gin", message=Squares)
    """

    mixes_heads = False

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.width = plan.width

    @abstractmethod
    def forward(self, h: Tensor, f: Tensor, weights: Tensor, pairs: Pairs) -> Tensor:
        """Map h (nodes, inputs), f (pairs, pair) and ω (pairs, heads) to m (nodes, self.width)."""


class Update(nn.Module, ABC):
    """The base of updates, h_v ← U(h_v, m_v). The same parts update pairs, as f ← U(f, f̂).

    Examples:
        >>> from decurve.nn import preset
        >>> class Average(Update):
        ...     def forward(self, h, m):
        ...         return (h + m) / 2
        >>> model = preset("gcn", update=Average)
    """

    def __init__(self, plan: Plan) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, h: Tensor, m: Tensor) -> Tensor:
        """Map h (rows, inputs) and m (rows, message) to the next states (rows, width)."""
