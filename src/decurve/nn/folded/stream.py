"""`FoldedStream`, which carries the pair states through the fast path, and when it applies."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import hardtanh

from decurve.errors import DecurveError
from decurve.nn.blocks import BatchNorm, Dropout, InputNorm
from decurve.nn.connectivity import LOGIT_LIMIT, PairAttention
from decurve.nn.folded.distinct import distinct_pairs
from decurve.nn.folded.softmax import SharedSoftmax
from decurve.nn.folded.step import Operands, PairStep
from decurve.nn.inputs import AddedPairs, Categories, PairEncoder
from decurve.nn.layer import Layer, Stream
from decurve.nn.message import PairValues
from decurve.nn.pairs import Pairs, fused
from decurve.nn.pairs.gather_and_sum import End
from decurve.nn.relation import Modulated, Structural
from decurve.nn.update import AddNorm, Projected

# For each part of a layer: the classes that it may have, and those of the modules inside it.
_FOLDABLE: dict[str, tuple[set[type], set[type]]] = {
    "connectivity": ({PairAttention}, set()),
    "relation": ({Structural, Modulated}, {nn.Linear}),
    "message": ({PairValues}, {nn.Linear}),
    "pair_update": ({AddNorm}, {Projected, nn.Linear, Dropout, BatchNorm}),
}
_HOOKS = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"


def can_fold(layers: Sequence[Layer], pairs: Pairs, h: Tensor) -> bool:
    """Whether `FoldedStream` computes what these layers' own parts would.

    It reads the parts' parameters without calling the parts, so they must be the stock ones, with
    no hook on them.
    """
    if not fused.can_read(h, pairs.features) or torch.is_autocast_enabled("cpu") or len(pairs) < 2:
        return False
    if any(getattr(nn.modules.module, f"_global{hooks}") for hooks in _HOOKS):
        return False
    return all(map(_is_foldable, layers)) and pairs.indexes(h, pairs.features)


def _is_foldable(layer: Layer) -> bool:
    if (layer.relation is None) != (layer.connectivity is None):
        return False
    parts = {name: part for name in _FOLDABLE if (part := getattr(layer, name)) is not None}
    stock = all(_is_stock(part, *_FOLDABLE[name]) for name, part in parts.items())
    return stock and layer.related_width <= fused.WIDEST_ROW


def _is_stock(part: nn.Module, outer: set[type], inner: set[type]) -> bool:
    for module in part.modules():
        if type(module) not in (outer if module is part else inner):
            return False
        if any(getattr(module, hooks) for hooks in _HOOKS):
            return False
        if isinstance(module, Dropout) and module.training and module.p:
            return False
    return True


def _can_merge(pairs: Pairs, encoder: AddedPairs, layers: Sequence[Layer]) -> bool:
    """Whether pairs with equal inputs have equal states, and no input needs its own gradient."""
    edges = pairs.graphs.edge_attr
    return (
        not any(layer.feature_dependent for layer in layers)
        and not (pairs.features.requires_grad or (edges is not None and edges.requires_grad))
        and _is_stock(encoder, {AddedPairs}, {Categories, nn.Linear, nn.Sequential, InputNorm})
    )


class FoldedStream(Stream):
    """Pair states f = z ⊙ scale + shift, whose normalisation is folded into the next products.

    Where no layer's relation reads the node states, z has one row for each distinct pair.
    """

    def __init__(self, pairs: Pairs, encoder: PairEncoder, layers: Sequence[Layer]) -> None:
        if isinstance(encoder, AddedPairs) and _can_merge(pairs, encoder, layers):
            row, example = distinct_pairs(pairs, encoder.edge_features(pairs))
            z = encoder.at(pairs, example)
        else:
            row, z = torch.arange(len(pairs), device="cpu"), encoder(pairs)
        super().__init__(pairs, z)
        self._scale, self._shift = z.new_ones(z.shape[1]), z.new_zeros(z.shape[1])
        self._counts = row.bincount().float()
        self._receivers = End(pairs.receiver, row, pairs.graphs.num_nodes, len(z))
        self._rows = self._receivers.opposite()

    def weigh(self, layer: Any, x: Tensor) -> None:
        # The kernels check no index, and these two may come from a user's own parts.
        if (len(x), len(self.f)) != (self._receivers.num_nodes, len(self._counts)):
            raise DecurveError(
                "`prepare` must return a row for each node, and `pair_encoder` one for each pair."
            )
        relation, modulated = layer.relation, isinstance(layer.relation, Modulated)
        operands = Operands(
            self.f,
            *self._folded(relation.offset if modulated else relation.linear),
            layer.connectivity.score,
        )
        if modulated:
            gain, bias = self._folded(relation.gain)
            operands = operands._replace(
                queries=relation.query(x), keys=relation.key(x), gain=gain, gain_bias=bias
            )
        if layer.updates_pairs:
            update = layer.pair_update.inner.linear
            operands = operands._replace(
                scale=self._scale, update=update.weight, update_bias=update.bias + self._shift
            )
        self.related, logits, *self._updated = PairStep.apply(  # type: ignore[no-untyped-call]
            self.pairs.index, self._counts, *operands
        )
        logits = hardtanh(logits, -LOGIT_LIMIT, LOGIT_LIMIT)
        self.weights = SharedSoftmax.apply(logits, self._receivers)

    def send(self, layer: Any, x: Tensor, weights: Tensor) -> Tensor:
        related = self.related.unflatten(1, layer.message.shape)
        sums = self._receivers.weighted_sum(weights, related, self._rows)
        message: Tensor = layer.message.from_sums(x, sums, weights, self.pairs)
        return message

    def advance(self, layer: Any) -> None:
        self.f, mean, variance = self._updated
        self._scale, self._shift = layer.pair_update.norm.as_affine(mean, variance, len(self.pairs))

    def _folded(self, linear: nn.Linear) -> tuple[Tensor, Tensor]:
        """The weight and the bias that do to z what `linear` does to f."""
        return linear.weight * self._scale, torch.addmv(linear.bias, linear.weight, self._shift)
