"""Reading the weights of a model's layers with their gradient, beside a pass of training.

The readers cannot watch the training pass itself: its weights have been through dropout, and
checking them would draw random numbers. So the model runs a second time on the same input.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor, nn

from decurve.probe import batch_statistics
from decurve.probe.calling import with_each_tensor
from decurve.probe.capturing import watching
from decurve.probe.readers.taps import drop_repeats
from decurve.probe.recorder import LayerUse
from decurve.tap import Tap, Tapped

_is_rereading = ContextVar("is_rereading", default=False)
# The models that were seen to show all their weights to Taps, and so need no second pass.
_all_tapped: WeakSet[nn.Module] = WeakSet()


@contextmanager
def watch_weights(model: nn.Module, keep: Callable[[Tapped], object]) -> Iterator[dict[str, str]]:
    """Hand `keep` the weights of every layer that `capture` reads, in each pass of the block.

    Yields:
        By layer, the reasons why others were passed over.
    """
    taps = [module for module in model.modules() if isinstance(module, Tap)]
    passed_over: dict[str, str] = {}
    under_way: list[Any] = []

    def enter(module: nn.Module, args: Any, kwargs: dict[str, Any]) -> None:
        if not _is_rereading.get():
            # The pass may change its input in place.
            under_way.append(None if under_way else with_each_tensor((args, kwargs), Tensor.clone))

    def leave(module: nn.Module, args: object, output: object) -> None:
        if _is_rereading.get() or (given := under_way.pop()) is None:
            return
        if taps:
            with torch.no_grad():
                copies = with_each_tensor(given, Tensor.clone)
                if not any(seen.tensors for seen in _untapped(module, *copies)):
                    _all_tapped.add(module)
                    return
        for seen in _untapped(module, *given):
            if seen.tensors is None:
                passed_over[seen.layer] = str(seen.reason)
            else:
                keep(seen.tensors)

    # Any module may be the outermost of a pass, as under `model.encode(...)`. But a hook on the
    # parts of our own networks, which have Taps, would take them off their quick path.
    outermost = [model] if taps else model.modules()
    with ExitStack() as hooks:
        for tap in taps:
            hooks.enter_context(tap.watch(lambda call: _is_rereading.get() or keep(call)))
        for module in outermost:
            if not (module in _all_tapped or isinstance(module, torch.jit.ScriptModule)):
                hooks.enter_context(module.register_forward_pre_hook(enter, with_kwargs=True))
                hooks.enter_context(module.register_forward_hook(leave))
        yield passed_over


def _untapped(model: nn.Module, args: Any, kwargs: Mapping[str, Any]) -> list[LayerUse]:
    """What a pass without dropout shows of the layers that have no Tap."""
    has_gradient = torch.is_grad_enabled()
    norms = [
        layer for layer in batch_statistics.statistics_layers(model).values() if layer.training
    ]
    with ExitStack() as stack:
        stack.callback(_is_rereading.reset, _is_rereading.set(True))
        recorder = stack.enter_context(watching(model, [*args, kwargs]))
        stack.enter_context(torch.set_grad_enabled(has_gradient))
        recorder.keeps_tensors = True
        for norm in norms:
            norm.training = True
        model(*args, **kwargs)
    drop_repeats(recorder)
    tapped = {name for module, name in recorder.names.items() if isinstance(module, Tap)}
    return [seen for seen in recorder.uses if seen.layer not in tapped]
