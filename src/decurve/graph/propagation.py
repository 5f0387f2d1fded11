"""The propagation graph of one layer on one input."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from decurve.arrays import Ints
from decurve.errors import DecurveError
from decurve.graph import picture

_PATCH = re.compile(r"r(\d+)c(\d+)")
# How byte-level and SentencePiece vocabularies write white space.
_SPACES = str.maketrans("Ġ▁Ċĉ", "  \n\t")


@dataclass(frozen=True, eq=False, repr=False)
class Propagation:
    """How much each node took from each other, in each head of a layer. The row is the receiver.

    `p[3]` is head 3 alone, and `p[:4]` or `p[[0, 5]]` are several heads. A notebook shows the
    heads as pictures.

    Attributes:
        layer: the layer's name.
        graph: the position of the input in its batch.
        num_nodes: the number n of nodes.
        weights: (heads, n, n) where `index` is None, and otherwise (heads, pairs).
        index: (2, pairs), the receivers and then the senders of a sparse layer.
        names: the nodes' names, such as tokens as their vocabulary writes them.
        states: (n, d), the node states that entered the layer.
        values: (heads, n, d), the vectors that each head averages with its weights.
        pieces: the text that each token stands for.

    Examples:
        >>> layer = Propagation("attention", 0, 3, np.ones((4, 3, 3)))
        >>> layer[1:3]
        Propagation(layer='attention', graph=0, 2 heads, 3 nodes, dense)
    """

    layer: str
    graph: int
    num_nodes: int
    weights: NDArray[np.floating[Any]]
    index: Ints | None = None
    names: tuple[str, ...] | None = None
    states: NDArray[np.floating[Any]] | None = None
    values: NDArray[np.floating[Any]] | None = None
    pieces: tuple[str, ...] | None = None

    @property
    def heads(self) -> int:
        return len(self.weights)

    @cached_property
    def is_causal(self) -> bool:
        """Whether the layer is dense, and no node takes anything from a later one."""
        if self.index is not None or self.num_nodes < 2:
            return False
        return not any((np.abs(np.triu(head, 1)) > 0).any() for head in self.weights)

    @property
    def labels(self) -> tuple[str, ...] | None:
        """The names as a reader wants them. Tokens keep their spaces, and join to their text."""
        return readable_names(self.names, self.pieces)

    @property
    def patches(self) -> Ints | None:
        """For an image, each node's row and column (n, 2). They are −1 for a class token."""
        found = [_PATCH.fullmatch(name) for name in self.names or ()]
        if not (found and found[-1] and "r0c0" in (self.names or ())):
            return None
        return np.array([place.groups() if place else (-1, -1) for place in found], dtype=np.int64)

    @property
    def nodes(self) -> pd.Index:
        """A different label for each node: its position, or its name, as `the#2` if repeated."""
        if self.names is None:
            return pd.RangeIndex(self.num_nodes)
        return pd.Index(number_repeats(self.names))

    def to_sparse(self, head: int) -> sparse.coo_array:
        """One head's weights, (n, n)."""
        if self.index is None:
            return sparse.coo_array(self.weights[head])
        shape = (self.num_nodes, self.num_nodes)
        return sparse.coo_array((self.weights[head], tuple(self.index)), shape=shape)

    def to_dense(self) -> NDArray[np.floating[Any]]:
        """All weights, (heads, n, n)."""
        if self.index is None:
            return self.weights
        return np.stack([self.to_sparse(head).toarray() for head in range(self.heads)])

    def scaled_by_values(self) -> Self:
        """The layer with each weight times the norm of its sender's value vector.

        This is how much is really sent, and it is little for a sink (Kobayashi et al. 2020). Each
        row keeps its sum.
        """
        if self.values is None:
            raise DecurveError(
                f"Layer {self.layer!r} has no value vectors to scale its weights by."
            )
        weights = np.abs(self.to_dense(), dtype=float)
        scaled = weights * np.linalg.norm(self.values.astype(float), axis=-1)[:, None]
        totals = scaled.sum(axis=-1, keepdims=True)
        scaled *= weights.sum(axis=-1, keepdims=True) / np.where(totals > 0, totals, 1)
        return replace(self, weights=scaled, index=None)

    def __getitem__(self, heads: int | slice | Sequence[int]) -> Self:
        chosen = np.atleast_1d(np.arange(self.heads)[heads])
        values = None if self.values is None else self.values[chosen]
        return replace(self, weights=self.weights[chosen], values=values)

    def _repr_html_(self) -> str | None:
        if self.num_nodes > picture.MOST_NODES:
            return None
        titles = [f"head {head}" for head in range(self.heads)]
        return picture.heat_maps(repr(self), list(self.to_dense()), titles, self.labels)

    def __repr__(self) -> str:
        layout = "dense" if self.index is None else "sparse"
        return (
            f"Propagation(layer={self.layer!r}, graph={self.graph}, "
            f"{self.heads} heads, {self.num_nodes} nodes, {layout})"
        )


def number_repeats(names: Iterable[str]) -> list[str]:
    """The names made distinct: the second `the` becomes `the#2`, and the third `the#3`."""
    distinct: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        numbered = name
        while numbered in distinct:
            repeats[name] += 1
            numbered = f"{name}#{repeats[name] + 1}"
        distinct[numbered] = None
    return list(distinct)


def readable_names(
    names: Sequence[str] | None, pieces: Sequence[str] | None
) -> tuple[str, ...] | None:
    """The tokens' text where the tokenizer gave it, and otherwise the names with plain spaces."""
    if pieces is not None:
        return tuple(pieces)
    return None if names is None else tuple(str(name).translate(_SPACES) for name in names)
