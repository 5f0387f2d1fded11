"""Making layers with running statistics use those of the batch at hand, for one pass.

Running statistics start as 0 and 1 and lag behind the weights, so a graph that is read through them
changes even when nothing is learned. All of this happens within `isolation.evaluating`, on copies
of the buffers.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm, _NormBase
from torch.utils._pytree import tree_map_only

from decurve.probe.recorder import Recorder

_MOST_UPDATES = 10_000
_SETTLED = 1e-7


def statistics_layers(model: nn.Module) -> dict[str, nn.Module]:
    """The layers that may keep running statistics, by name."""
    return {name: module for name, module in model.named_modules() if _may_keep(module)}


def is_frozen(layer: nn.Module, model: nn.Module) -> bool:
    """Whether the user keeps a layer in evaluation mode while its model is in training mode."""
    return model.training and not layer.training


def has_running_buffers(layer: nn.Module) -> bool:
    return any(name.startswith("running_") for name, _ in layer.named_buffers(recurse=False))


def has_seen_data(layer: nn.Module) -> bool:
    """Whether a layer's statistics are anything but the zeros and ones with which they begin."""
    return not all(
        (b == 0).all() or (b == 1).all() for b in layer.buffers() if b.is_floating_point()
    )


def progress_of(layer: nn.Module) -> list[Any]:
    """Values that change whenever a layer takes in a batch."""
    counted = isinstance(layer, _BatchNorm)
    buffers = layer.named_buffers(recurse=False)
    return [b.tolist() for name, b in buffers if name == "num_batches_tracked" or not counted]


def use_batch_statistics(recorder: Recorder, layers: Mapping[str, nn.Module]) -> set[str]:
    """Have these layers use the statistics of their input in the coming pass.

    Returns:
        A set that, after the pass, names those of them that ran and do keep statistics.
    """
    refitted: set[str] = set()

    def before_call(name: str, layer: nn.Module, args: Any, kwargs: dict[str, Any]) -> None:
        with recorder.unobserved():
            adapt = _use_batch if isinstance(layer, _NormBase) else _settle
            if adapt(layer, args, kwargs):
                refitted.add(name)

    for name, layer in layers.items():
        if isinstance(layer, torch.jit.ScriptModule):  # It takes no hooks.
            layer.training = True
            refitted.add(name)
            continue
        if isinstance(layer, nn.SyncBatchNorm):  # Its own pass would wait for other processes.
            layer.forward = partial(_BatchNorm.forward, layer)  # type: ignore[method-assign]
        layer.register_forward_pre_hook(partial(before_call, name), with_kwargs=True)
    return refitted


def _may_keep(module: nn.Module) -> bool:
    if has_running_buffers(module):
        return True
    if isinstance(module, _NormBase | torch.jit.ScriptModule):
        return False
    if hasattr(module, "reset_running_stats"):
        return True
    if next(module.children(), None) is not None:
        return False
    # Statistics under other names are vectors, where a table such as a codebook is learned.
    buffers = [buffer for buffer in module.buffers() if buffer.is_floating_point()]
    return bool(buffers) and all(b.squeeze().ndim <= 1 for b in buffers)


def _use_batch(layer: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    """Torch's own layers use the statistics of their input whenever they are in training mode."""
    layer.reset_running_stats()
    x = next(iter([*args, *kwargs.values()]))
    # A single value has no variance; it meets the statistics that were just reset.
    layer.training = not isinstance(x, Tensor) or x.numel() > layer.num_features
    return True


def _settle(layer: nn.Module, args: Any, kwargs: dict[str, Any]) -> bool:
    """Run a layer of an unknown kind on its input until its running statistics stop changing.

    The result says whether the layer keeps any such statistics.
    """

    def state() -> dict[str, Tensor]:
        return {name: buffer.clone() for name, buffer in layer.named_buffers(recurse=False)}

    def updated(start: dict[str, Tensor], shift: float = 0.0) -> dict[str, Tensor]:
        layer._buffers.update({name: buffer.clone() for name, buffer in start.items()})
        given = tree_map_only(
            Tensor, lambda t: t + shift if t.is_floating_point() else t, (args, kwargs)
        )
        layer.training = True
        layer.forward(*given[0], **given[1])
        layer.training = False
        return state()

    if resets := getattr(layer, "reset_running_stats", None):
        resets()
    start = state()
    once, shifted = updated(start), updated(start, shift=1.0)
    # What does not depend on the input, such as a counter or a constant, is no statistic.
    statistics = [name for name in start if not once[name].equal(shifted[name])]
    if not statistics:
        layer._buffers.update(once if resets else start)
        return bool(resets)
    moving = [name for name in start if name in statistics or not once[name].equal(start[name])]
    now = start | {name: torch.ones_like(start[name]) for name in moving}
    for _ in range(_MOST_UPDATES):
        now, before = updated(now), now
        if all(now[name].allclose(before[name], _SETTLED, 0) for name in statistics):
            break
    return True
