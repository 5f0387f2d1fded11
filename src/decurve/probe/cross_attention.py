"""Telling self-attention from cross-attention where the two sequences are equally long.

The queries and keys of self-attention descend from the same inputs, through the same attention
layers. Those of cross-attention do not.
"""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn
from torch.func import debug_unwrap
from torch.utils.weak import WeakIdKeyDictionary

Sources = frozenset[object]


class InputTracker:
    """For each tensor of a forward pass, the inputs and attention steps that it depends on."""

    def __init__(self, modules: Iterable[nn.Module]) -> None:
        self._sources = WeakIdKeyDictionary()
        for module in modules:
            for constant in tensors_in([*module.buffers(recurse=False), *vars(module).values()]):
                self._sources[constant] = frozenset()

    def is_input(self, tensor: Tensor) -> bool:
        """Whether the tensor came from outside the model, or is a view of one that did."""
        return tensor not in self._sources and not isinstance(tensor, nn.Parameter)

    def of(self, tensor: Tensor) -> Sources:
        if tensor.dtype == torch.bool:  # A mask chooses among nodes, and brings none of its own.
            return frozenset()
        # `torch.vmap` wraps the tensors that enter it, and unwraps views of those that leave.
        tensor = debug_unwrap(tensor)
        if tensor not in self._sources and _whole(tensor) in self._sources:
            tensor = _whole(tensor)
        if self.is_input(tensor) and tensor.ndim and tensor.layout == torch.strided:
            # By address, so that two slices of one input count as two sequences.
            return frozenset([tensor.data_ptr()])
        sources: Sources = self._sources.get(tensor, frozenset())
        return sources

    def mark(self, tensor: Tensor) -> None:
        """Note that the tensor is the outcome of a step that mixed nodes."""
        self._sources[tensor] = self.of(tensor) | {object()}

    def follow(self, operands: object, results: object, attended: bool = False) -> None:
        """Note that one operation made `results` from `operands`."""
        if not (made := list(map(debug_unwrap, tensors_in(results)))):
            return
        used = list(map(debug_unwrap, tensors_in(operands)))
        sources = frozenset([object()] if attended else []).union(*map(self.of, used))
        from_input = bool(used) and self.is_input(used[0])
        for tensor in made:
            if not (from_input and _whole(tensor) is _whole(used[0])):
                self._sources[tensor] = sources


def is_mapped(tensor: Tensor) -> bool:
    """Whether the tensor stands for a whole batch of tensors, inside `torch.vmap`."""
    return debug_unwrap(tensor) is not tensor


def _whole(tensor: Tensor) -> Tensor:
    """The tensor of which this one is a view, or else itself."""
    return tensor if tensor._base is None else tensor._base


def tensors_in(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from tensors_in(item)
