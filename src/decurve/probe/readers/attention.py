"""Watching the torch functions of a forward pass, for those that compute dense attention.

A torch function mode sees every such call in its own thread. While one is active, torch's
transformer layers keep off their fused path, so no global switch is needed.
"""

from collections.abc import Callable, Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from decurve.probe.cross_attention import is_mapped, tensors_in
from decurve.probe.readers import axes_and_masks, fused, huggingface
from decurve.probe.readers.handwritten import HandwrittenReader
from decurve.probe.readers.products import PRODUCTS
from decurve.probe.recorder import Recorder, comes_from
from decurve.probe.unbatching import NotAGraphError

_SOFTMAX = (F.softmax, torch.softmax, Tensor.softmax)
_GATES = (*_SOFTMAX, torch.sigmoid, Tensor.sigmoid, Tensor.sigmoid_, torch.exp, Tensor.exp)
_SUMS = (torch.add, Tensor.add, Tensor.add_, Tensor.__add__, Tensor.__iadd__)
_SCALINGS = (torch.mul, Tensor.mul, Tensor.__mul__, torch.div, Tensor.div, Tensor.__truediv__)
_FUSED = (F.scaled_dot_product_attention, F.multi_head_attention_forward)


class AttentionReader(TorchFunctionMode):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder, self._input_tracker = recorder, recorder.input_tracker
        self._nodes = huggingface.ModelTokens(recorder)
        self._handwritten = HandwrittenReader(recorder, self._nodes)

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        operands = [*args, *kwargs.values()]
        if func is F.dropout and self._handwritten.softmaxes_in(operands):
            return operands[0]  # Some code drops weights whatever the model's mode.
        result = func(*args, **kwargs)
        attended = False
        if any(map(is_mapped, tensors_in(operands))):
            if func in _FUSED or func in _SOFTMAX:
                with self._recorder.reading(self._recorder.calls[-1].name):
                    raise NotAGraphError(
                        "it runs inside `torch.vmap`, where weights cannot be read"
                    )
        elif func in _FUSED or comes_from(func, "torch._higher_order_ops.flex_attention"):
            attended = True
            with self._recorder.reading(self._recorder.calls[-1].name):
                self._read_fused(func, args, kwargs)
        elif self._recorder.calls[-1].module not in self._recorder.read_apart:
            attended = self._note(func, operands, kwargs, result)
        self._input_tracker.follow(
            operands, args[0] if func is Tensor.__setitem__ else result, attended
        )
        return result

    def _note(
        self, func: object, operands: list[Any], kwargs: Mapping[str, Any], result: Any
    ) -> bool:
        """Tell the readers of one operation. Was it a step of attention?"""
        self._recorder.gates += func in _GATES
        if self._recorder.factors is not None and func in _SCALINGS:
            self._recorder.factors += tensors_in(operands)
        if func in _SOFTMAX:
            axis = kwargs.get("dim", operands[1] if len(operands) > 1 else None)
            scores = next(tensors_in(operands))
            return self._handwritten.note_softmax(scores, result, -1 if axis is None else axis)
        if func in PRODUCTS:
            return self._handwritten.note_product(operands, result)
        if func in _SUMS:
            self._handwritten.note_sum(operands, result)
        self._handwritten.follow(operands, result)
        return False

    def _read_fused(self, func: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
        call = self._recorder.calls[-1]
        if any(tensor.is_nested for tensor in tensors_in([*args, *kwargs.values()])):
            raise NotAGraphError("it was given nested tensors; pad them and give a mask")
        given = dict(zip(("query", "key", "value"), args, strict=False)) | dict(kwargs)
        query, key = given["query"], given["key"]
        if func is F.multi_head_attention_forward:
            self._require_same_nodes(query, key, axis=0)
            reading = fused.multi_head(fused.multi_head_arguments(*args, **kwargs))
        else:
            # Three tensors that the model was handed ready-made have no history to compare.
            ready_made = key is not given["value"] and all(
                map(self._input_tracker.is_input, (query, key))
            )
            self._require_same_nodes(query, key, axis=-2, trust=ready_made)
            is_plain = func is F.scaled_dot_product_attention
            found = fused.dot_product(*args, **kwargs) if is_plain else fused.flex(func, *args)
            reading = axes_and_masks.reading_of(found, call, self._nodes)
        self._recorder.add(call.name, reading)

    def _require_same_nodes(
        self, query: Tensor, key: Tensor, axis: int, trust: bool = False
    ) -> None:
        axes_and_masks.require_square(query.shape[axis], key.shape[axis])
        related = self._input_tracker.of(query) == self._input_tracker.of(key)
        if not (trust or related or torch.equal(query, key)):
            raise NotAGraphError(axes_and_masks.CROSS)
