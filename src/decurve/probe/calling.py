"""Calling a model on a batch, whatever its convention."""

import copy
import inspect
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

import torch
from torch import Tensor, nn

from decurve.errors import DecurveError
from decurve.probe.batches import is_pyg_data
from decurve.probe.recorder import unwrapped

Forward = Callable[[Any, Any], object]


def copy_to(batch: Any, device: torch.device | None) -> Any:
    """A copy of a batch on `device`, which a model may change as it likes."""
    return with_each_tensor(batch, lambda tensor: tensor.detach().to(device, copy=True))


def with_each_tensor(batch: Any, change: Callable[[Tensor], Tensor]) -> Any:
    """A batch of the same form, with `change` of each of its tensors."""
    if isinstance(batch, Tensor):
        return change(batch)
    if is_pyg_data(batch):
        return batch.clone().apply(change)
    if isinstance(batch, Mapping):
        # A copy keeps what a mapping holds besides its items, such as a tokenizer's tokens.
        items = copy.copy(batch) if isinstance(batch, MutableMapping) else {}
        items.update({key: with_each_tensor(value, change) for key, value in batch.items()})
        return items
    if isinstance(batch, tuple | list):
        copies = [with_each_tensor(value, change) for value in batch]
        return getattr(batch, "_make", type(batch))(copies)
    return batch


def is_function(batch: object) -> bool:
    return callable(batch) and not is_pyg_data(batch)


def call_on(model: nn.Module, batch: Any) -> object:
    """Run the model on a batch, in the way that the batch's type and `forward` suggest."""
    if is_function(batch):
        return batch(model) if _required(batch) else batch()
    forward = unwrapped(model).forward
    args, kwargs = _arguments(forward, batch)
    try:
        inspect.signature(forward).bind(*args, **kwargs)
    except TypeError as error:
        raise DecurveError(
            f"Cannot call {type(model).__name__} on this {type(batch).__name__}: {error}. "
            "Say how, as in `forward=lambda model, batch: model(batch.x, batch.edge_index)`."
        ) from error
    return model(*args, **kwargs)


def _arguments(forward: Callable[..., Any], batch: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    required = _required(forward)
    if is_pyg_data(batch) and len(required) > 1:
        fields = {"batch": None} | batch.to_dict()
        wanted = inspect.signature(forward).parameters
        return (), {name: fields[name] for name in wanted if name in fields}
    if isinstance(batch, Mapping) and not (len(required) == 1 and required[0] not in batch):
        return (), dict(batch)
    if isinstance(batch, tuple | list):
        return tuple(batch), {}
    return (batch,), {}


def _required(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [
        p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty
    ]
