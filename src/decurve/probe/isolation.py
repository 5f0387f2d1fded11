"""Running a model without changing its state, its hooks or the random generators."""

import copy
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from decurve.probe.recorder import PARALLEL
from decurve.random_state import generators_kept


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Evaluation mode without gradients. Whatever the block does to hooks, buffers, private
    attributes (such as cached adjacencies) and random generators is undone."""
    with ExitStack() as stack:
        stack.enter_context(generators_restored(model))
        stack.enter_context(attributes_restored(model, prefixes=("_", "training", "forward")))
        stack.enter_context(torch.no_grad())
        # Casts made without gradients stay out of the cache that the caller's next pass reads.
        stack.callback(torch.set_autocast_cache_enabled, torch.is_autocast_cache_enabled())
        torch.set_autocast_cache_enabled(False)
        if "torch._dynamo" in sys.modules:
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        for module in model.modules():
            # Not `eval()`, which some layers override to change their weights.
            if isinstance(module, torch.jit.ScriptModule):
                stack.callback(setattr, module, "training", module.training)
                for name, buffer in module.named_buffers(recurse=False):
                    stack.callback(setattr, module, name, buffer)
                    setattr(module, name, buffer.clone())
            else:
                _lend_copies(module)
            module.training = False
            if isinstance(module, PARALLEL):  # Its own pass would wait for the other processes.
                vars(module)["forward"] = module.module
        yield


def _lend_copies(module: nn.Module) -> None:
    """Give a module copies of the tensors that it may write to."""
    for name, buffer in module._buffers.items():
        if buffer is not None:
            module._buffers[name] = buffer.clone()
    if isinstance(module, nn.Embedding | nn.EmbeddingBag) and module.max_norm is not None:
        module.weight = nn.Parameter(module.weight.clone())


@contextmanager
def attributes_restored(model: nn.Module, prefixes: tuple[str, ...] = ("",)) -> Iterator[None]:
    """Put back every module's attributes whose names start with one of `prefixes`.

    The block works on copies of lists, sets and dictionaries, which is where modules keep their
    hooks and buffers.
    """
    saved = [
        (vars(module), {k: v for k, v in vars(module).items() if k.startswith(prefixes)})
        for module in model.modules()
    ]
    try:
        for live, before in saved:
            for name, value in before.items():
                if isinstance(value, list | set | dict):
                    live[name] = copy.copy(value)
        yield
    finally:
        for live, before in saved:
            for name in [k for k in live if k.startswith(prefixes) and k not in before]:
                del live[name]
            live.update(before)


def swap_in_weights(model: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Put other weights in place of the model's, until `attributes_restored` ends."""
    for prefix, module in model.named_modules():
        for own in (module._parameters, module._buffers):
            for name, tensor in list(own.items()):
                saved = weights.get(f"{prefix}.{name}".removeprefix("."))
                if saved is None or tensor is None:
                    continue
                saved = saved.to(tensor.device)
                # A plain tensor would pass for an input, and self-attention for cross-attention.
                own[name] = nn.Parameter(saved, False) if own is module._parameters else saved


@contextmanager
def generators_restored(model: nn.Module) -> Iterator[None]:
    """Put back the global generators of Python, NumPy and torch, and those the modules hold."""
    with ExitStack() as stack:
        devices = {tensor.device for tensor in chain(model.parameters(), model.buffers())}
        stack.enter_context(generators_kept(*devices))
        for held in (value for module in model.modules() for value in vars(module).values()):
            if isinstance(held, torch.Generator):
                stack.callback(held.set_state, held.get_state())
            elif isinstance(held, np.random.Generator):
                stack.callback(setattr, held.bit_generator, "state", held.bit_generator.state)
        yield
