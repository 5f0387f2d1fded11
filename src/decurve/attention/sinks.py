"""Finding the sinks: the few nodes on which a model's heads park their attention."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from decurve.arrays import Floats, Ints
from decurve.graph import Propagation

# A head parks on a node that takes this much of all that lies beyond the node's even share.
_PARKED = 0.15
# A sink is a node on which this share of the model's heads park, and which takes this much of all
# attention beyond its even share. BERT's [CLS] just does, and the words of a text do not.
_OF_THE_HEADS, _LEAST_EXCESS = 0.05, 0.03
# Unless the sinks together take this much beyond their even shares, the model has none.
_OF_ALL_WEIGHT = 0.2
# In a short text the even share is so large that [CLS] may get no more. Beside other sinks, a node
# is also one if this share of the heads park on it, and this many times as many as on most nodes.
_OF_THE_HEADS_ALONE, _TIMES_USUAL = 0.2, 8
# In a large graph many nodes may share that role, as a dozen background patches do in a ViT. Then
# each takes 2.5 times its even share and 0.5% beyond it, and together they take 10% beyond.
_LARGE, _MANY, _TIMES_EVEN, _LEAST_OF_ONE, _LEAST_OF_ALL = 64, 5, 2.5, 0.005, 0.1
# The chance that rows dealt out at random would give a graph a sink is below this.
_CHANCE = 1e-3

_COLUMNS = ["graph", "position", "name", "share", "heads"]


@dataclass(eq=False)
class Received:
    """What each node receives from the others, in every head of the layers on one set of nodes.

    A node's even share is what it would get if each row were spread evenly over its arcs, so a
    causal mask alone makes no sink.
    """

    graph: int
    labels: tuple[str, ...] | None
    layers: list[str] = field(default_factory=list)
    _by_head: list[Floats] = field(default_factory=list)

    def add(self, layer: Propagation) -> None:
        self.layers.append(layer.layer)
        weights = np.abs(layer.weights[np.isfinite(layer.weights).all(axis=(1, 2))])
        arcs = np.sign(weights)
        has_row = arcs.any(axis=2)
        other_rows = has_row.sum(axis=1, keepdims=True) - has_row
        self._by_head.append(np.stack([_received(weights), _received(arcs), other_rows], axis=1))

    def sinks(self) -> pd.DataFrame:
        """A row for each sink, as `find_sinks` describes it."""
        positions = self.positions()
        taken, _, rows = self._counts[..., positions]
        columns = (
            self.graph,
            positions,
            [self.labels[node] if self.labels else str(node) for node in positions],
            taken.sum(axis=0) / rows.sum(axis=0),
            np.count_nonzero(self._parks()[:, positions], axis=0),
        )
        return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))

    def positions(self) -> Ints:
        parks = self._parks()
        taken, even, rows = self._counts.sum(axis=1)
        nodes = np.flatnonzero(taken > even)
        taken, even, excess = taken[nodes], even[nodes], (taken - even)[nodes] / rows[nodes]
        # Chernoff's bound on a sum of independent shares is exp(−surprise).
        clear = taken * np.log(taken / even) - taken + even > np.log(parks.shape[1] / _CHANCE)
        parked_on = parks[:, nodes].sum(axis=0) >= max(_OF_THE_HEADS * len(parks), 1)
        few = clear & parked_on & (excess >= _LEAST_EXCESS)
        if excess[few].sum() >= _OF_ALL_WEIGHT:
            heads = parks.sum(axis=0)
            least = max(_OF_THE_HEADS_ALONE * len(parks), _TIMES_USUAL * (np.median(heads) + 1))
            return np.union1d(nodes[few], np.flatnonzero(heads >= least))
        many = clear & (taken >= _TIMES_EVEN * even) & (excess >= _LEAST_OF_ONE)
        shared = parks.shape[1] > _LARGE and many.sum() >= _MANY
        return np.asarray(nodes[many & (shared and excess[many].sum() >= _LEAST_OF_ALL)])

    @property
    def _counts(self) -> Floats:
        """What each node takes, its even share of that, and the other rows: (3, heads, n)."""
        return np.concatenate(self._by_head).swapaxes(0, 1)

    def _parks(self) -> Floats:
        taken, even, rows = self._counts
        return np.asarray(taken - even > _PARKED * (rows - even) + 1e-3)


def find_sinks(layers: Propagation | Iterable[Propagation]) -> pd.DataFrame:
    """The nodes on which a model parks its attention, such as GPT-2's first token.

    A head parks on a node if the node takes 15% of all that lies beyond its even share. A sink is a
    node on which one head in twenty parks, which takes 3% of all attention beyond its even share,
    and which chance cannot explain. A model has sinks only if they together take 20% beyond their
    even shares. Beside them, a node is a sink too if one head in five parks on it, and about eight
    times as many as on most nodes. That finds `[CLS]` in a text of a few tokens.

    In a graph of over 64 nodes that has no such sinks, five or more may share the role, as a ViT's
    background patches do. Each must take 2.5 times its even share and 0.5% beyond it, and together
    they must take 10% beyond. Sparse layers are not looked at.

    Args:
        layers: a capture, or any layers.

    Returns:
        A row for each sink: its `graph`, `position` and `name`, the `share` of the other nodes'
        attention that it takes, and the number of `heads` that park on it.

    Examples:
        >>> weights = np.ones((4, 12, 12))
        >>> weights[:, :, 0] = 33
        >>> find_sinks(Propagation("attention", 0, 12, weights))
           graph  position name  share  heads
        0      0         0    0   0.75      4
    """
    tables = [
        each.sinks()
        for each in tally_received([layers] if isinstance(layers, Propagation) else layers)
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS)


def tally_received(layers: Iterable[Propagation]) -> list[Received]:
    """What the nodes receive, summed over the layers that work on the same nodes.

    The result has one entry for each set of nodes, such as those of an encoder and of its decoder.
    """
    found: dict[object, Received] = {}
    for layer in layers:
        if layer.index is None:
            nodes = layer.graph, layer.num_nodes, layer.names
            found.setdefault(nodes, Received(layer.graph, layer.labels)).add(layer)
    return list(found.values())


def _received(weights: Floats) -> Floats:
    """The sum of each column without its diagonal, once the rows sum to 1: (heads, n)."""
    totals = weights.sum(axis=2, dtype=float)
    scale = np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)
    return np.asarray(np.einsum("hx,hxy->hy", scale, weights) - scale * weights.diagonal(0, 1, 2))
