"""Reading attention that is written out by hand: a softmax whose result multiplies values.

The softmax is followed through whatever the model does to it, such as casts, masks and slices.
The weights are the tensor that meets the values in the end, so they rebuild the layer's output.
"""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from decurve.probe.cross_attention import Sources, tensors_in
from decurve.probe.readers import axes_and_masks, huggingface
from decurve.probe.readers.products import as_average
from decurve.probe.recorder import Call, LayerUse, Recorder
from decurve.probe.unbatching import NotAGraphError, UnreadableError

_UNREAD = "its attention is written out by hand, in a way that cannot be followed"


@dataclass(eq=False)
class _Scores:
    """A product of queries and keys, on its way to a softmax."""

    is_cross: bool
    faint: Tensor | None = None


@dataclass(eq=False)
class _Softmax:
    """A softmax over `n` nodes that has yet to meet its values.

    `stand_in` is what is recorded of the layer if it never does.
    """

    call: Call
    n: int
    sources: Sources
    scores: _Scores | None
    allowed: Tensor
    stand_in: list[LayerUse] = field(default_factory=list)
    is_read: bool = False


class HandwrittenReader:
    """Records the attention among the torch operations that it is told of."""

    def __init__(self, recorder: Recorder, nodes: huggingface.ModelTokens) -> None:
        self._recorder, self._nodes = recorder, nodes
        self._scores: dict[Call, _Scores] = {}
        self._made_of = WeakIdKeyDictionary()

    def softmaxes_in(self, value: object) -> list[_Softmax]:
        """The softmaxes, not yet read, of which these tensors are made."""
        made_of = (self._made_of.get(tensor, ()) for tensor in tensors_in(value))
        return [each for softmaxes in made_of for each in softmaxes if not each.is_read]

    def follow(self, operands: list[Any], result: object) -> None:
        """Any operation that keeps a weight for each pair hands its softmaxes on."""
        if softmaxes := self.softmaxes_in(operands):
            for tensor in tensors_in(result):
                self._made_of[tensor] = [s for s in softmaxes if _has_pairs(tensor, s)]

    def note_sum(self, operands: list[Any], result: Any) -> None:
        """A constant of about −100 that is added to the scores is a mask."""
        if (scores := self._scores.get(self._recorder.calls[-1])) is None:
            return
        for term in tensors_in(operands):
            is_constant = term.is_floating_point() and not self._recorder.input_tracker.of(term)
            if is_constant and (faint := term <= axes_and_masks.FAINTLY_BLOCKED).any():
                scores.faint = faint.expand(result.shape)

    def note_softmax(self, scores: Tensor, weights: Tensor, axis: int) -> bool:
        """Whether the softmax is that of a product of queries and keys."""
        call = self._recorder.calls[-1]
        product = self._scores.pop(call, None)
        if weights.ndim < 2 or not getattr(call.module, "attends_to_nodes", True):
            return product is not None
        # GPT-OSS appends one key that is no node, and cuts it off after the softmax.
        n = weights.shape[axis] - (weights.shape[-1] == weights.shape[-2] + 1 and axis == -1)
        sources = self._recorder.input_tracker.of(scores)
        softmax = _Softmax(call, n, sources, product, axes_and_masks.allowed_by(scores))
        if product is not None:
            softmax.stand_in = self._stand_in(softmax, weights)
            self._recorder.uses += softmax.stand_in
        if _has_pairs(weights, softmax):
            self._made_of[weights] = [softmax]
        return product is not None

    def note_product(self, operands: list[Any], result: Any) -> bool:
        """Whether the product is that of weights and values."""
        factors = list(tensors_in(operands))
        sources = [
            found for tensor in factors if (found := self._recorder.input_tracker.of(tensor))
        ]
        weights = [tensor for tensor in factors if self.softmaxes_in(tensor)]
        if len(sources) < 2:
            self.follow(operands, result)
        elif len(weights) == 1:
            self._read(self.softmaxes_in(weights), as_average(operands, weights[0]))
            return True
        else:
            self._scores.setdefault(self._recorder.calls[-1], _Scores(sources[-2] != sources[-1]))
        return False

    def _read(self, softmaxes: list[_Softmax], average: tuple[Tensor, Tensor] | None) -> None:
        first = softmaxes[0]
        if average is None or average[0].shape[-2:] != (first.n, first.n):
            return
        seen = self._use(first, *average)
        stand_ins = [use for softmax in softmaxes for use in softmax.stand_in]
        kept = [use for use in self._recorder.uses if use not in stand_ins]
        self._recorder.uses[:] = [*kept, seen]
        for softmax in softmaxes:
            softmax.is_read = True

    def _stand_in(self, softmax: _Softmax, weights: Tensor) -> list[LayerUse]:
        """The softmax of a Hugging Face layer is its attention, whatever becomes of it."""
        call, is_square = softmax.call, weights.shape[-2] == weights.shape[-1]
        if huggingface.is_attention(call.module):
            return [self._use(softmax, weights, None)]
        if is_square and softmax.scores and not softmax.scores.is_cross:
            return [LayerUse(call.name, call, [], UnreadableError(_UNREAD), inferred=True)]
        return []

    def _use(self, softmax: _Softmax, weights: Tensor, values: Tensor | None) -> LayerUse:
        call, scores = softmax.call, softmax.scores
        try:
            if scores is not None and scores.is_cross:
                raise NotAGraphError(axes_and_masks.CROSS)
            axes_and_masks.require_square(*weights.shape[-2:])
            if (
                scores is None
                and values is not None
                and softmax.sources != self._recorder.input_tracker.of(values)
            ):
                raise UnreadableError("its weights and its values may belong to different nodes")
        except NotAGraphError as reason:
            return LayerUse(call.name, call, [], reason, inferred=True)
        faint = scores.faint if scores else None
        masks = (_fitted(mask, weights) for mask in (softmax.allowed, faint))
        reading = axes_and_masks.reading_of(
            axes_and_masks.Attention(weights, values, *masks), call, self._nodes
        )
        return self._recorder.new_use(call.name, call, reading, inferred=True)


def _has_pairs(tensor: Tensor, softmax: _Softmax) -> bool:
    """Whether a tensor may still be the weights of a softmax, and is not yet their product."""
    ends = sum(size in (softmax.n, softmax.n + 1) for size in tensor.shape)
    return softmax.n > 1 and ends >= 2 and tensor.numel() <= softmax.allowed.numel()


def _fitted(mask: Tensor | None, weights: Tensor) -> Tensor | None:
    """A mask of the scores in the shape of the weights, if it still marks the same pairs."""
    if mask is None or mask.ndim < 2:
        return None
    mask = mask[..., : weights.shape[-1]]
    if mask.shape[-2:] != weights.shape[-2:] or mask.numel() != weights.numel():
        return None
    return mask.reshape(weights.shape)
