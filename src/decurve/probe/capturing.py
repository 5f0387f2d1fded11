"""`decurve.capture`: the propagation graphs that a model uses in one forward pass."""

import copy
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any

import torch
from torch import nn

from decurve.errors import DecurveError
from decurve.graph import Propagation, picture
from decurve.probe import batch_statistics
from decurve.probe.isolation import evaluating, generators_restored
from decurve.probe.readers import huggingface
from decurve.probe.readers.attention import AttentionReader
from decurve.probe.readers.longformer import LongformerReader
from decurve.probe.readers.message_passing import MessagePassingReader
from decurve.probe.readers.taps import TapReader, drop_repeats
from decurve.probe.recorder import PARALLEL, Recorder, unwrapped


class PassedOverWarning(UserWarning):
    """Some layers of a model gave no propagation graph."""


class NoGraphError(DecurveError):
    """No layer of a model gave a propagation graph."""


class Capture(list[Propagation]):
    """The propagation graphs of one pass: layers in the order they ran, then graph by graph.

    `passed_over` gives, by layer name, the reason why a layer is missing. A notebook shows the
    layers as pictures.
    """

    def __init__(self, found: Iterable[Propagation], passed_over: Mapping[str, str]) -> None:
        super().__init__(found)
        self.passed_over = dict(passed_over)

    @property
    def layers(self) -> list[str]:
        return list(dict.fromkeys(p.layer for p in self))

    def _repr_html_(self) -> str | None:
        layers = [p for p in self if p.graph == self[0].graph]
        if not layers or max(p.num_nodes for p in layers) > picture.MOST_NODES:
            return None
        return picture.heat_maps(
            f"The mean of each layer's heads, on graph {layers[0].graph}.",
            [abs(p.to_dense()).mean(axis=0) for p in layers],
            [p.layer for p in layers],
            layers[0].labels if len({p.labels for p in layers}) == 1 else None,
        )


def capture(model: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Capture:
    """Run a model once, and return how much each node took from each other in every layer.

    The pass runs in evaluation mode, so the weights are those before dropout. Afterwards the
    model's modes, hooks and buffers, and the random generators, are as they were. A layer whose
    running statistics have seen no data uses those of this input instead.

    Args:
        model: A torch module, or a method of one.
        *args: The inputs, as in `model(*args, **kwargs)`.
        **kwargs: The inputs that the model takes by name.

    Returns:
        A list with one `Propagation` for each layer and each input of the batch, layer by layer.
        The row of a matrix is the node that receives, and padding is removed.

    Raises:
        DecurveError: if no layer gave a graph.

    Warns:
        PassedOverWarning: naming the layers that gave none, if others did.

    Examples:
        >>> layer = torch.nn.TransformerEncoderLayer(16, nhead=4, batch_first=True)
        >>> [p.to_dense().shape for p in capture(layer, torch.randn(2, 5, 16))]
        [(4, 5, 5), (4, 5, 5)]
    """
    owner = getattr(model, "__self__", model)
    if not callable(model):
        raise DecurveError(f"`capture` takes a torch module first, not {type(model).__name__}.")
    given = [*args, kwargs]
    if huggingface.is_model(owner) and len(args) == 1 and isinstance(given[0], Mapping):
        args, kwargs = (), {**given[0], **kwargs}
    if not isinstance(owner, nn.Module):
        with watching(nn.Module(), given, getattr(model, "__name__", "model")) as recorder:
            model(*args, **kwargs)
    else:
        module = runnable(owner)
        unset = unset_statistics(module)
        with watching(module, given) as recorder:
            batch_statistics.use_batch_statistics(recorder, unset)
            (module if model is owner else getattr(module, model.__name__))(*args, **kwargs)
    found = collect(recorder)
    warn_of(found.passed_over)
    return found


def unset_statistics(model: nn.Module) -> dict[str, nn.Module]:
    """The layers whose running statistics have seen no data, unless the user has frozen them."""
    return {
        name: layer
        for name, layer in batch_statistics.statistics_layers(model).items()
        if not (batch_statistics.has_seen_data(layer) or batch_statistics.is_frozen(layer, model))
    }


def runnable(model: nn.Module) -> nn.Module:
    """The module to run: on this process alone, and a copy if a first pass would initialise it."""
    while isinstance(model, PARALLEL):
        model = model.module
    if any(map(nn.parameter.is_lazy, chain(model.parameters(), model.buffers()))):
        with generators_restored(model):
            return copy.deepcopy(model)
    return model


@contextmanager
def watching(model: nn.Module, given: Iterable[Any], name: str = "") -> Iterator[Recorder]:
    """Record what `model` does within the block. Its hooks end with `evaluating`."""
    with evaluating(model), huggingface.readable_attention(model.modules()):
        recorder = Recorder(model, name or type(unwrapped(model)).__name__, given)
        TapReader(recorder)
        LongformerReader(recorder)
        MessagePassingReader(recorder)
        with AttentionReader(recorder):
            yield recorder


def collect(recorder: Recorder) -> Capture:
    """What a pass found, or an error if that is nothing."""
    drop_repeats(recorder)
    uses = dict(recorder.numbered())
    passed_over = {layer: str(seen.reason) for layer, seen in uses.items() if seen.reason}
    scripted = [m for m in recorder.names if isinstance(m, torch.jit.ScriptModule)]
    for module in scripted:
        if not any(module in parent.children() for parent in scripted):
            passed_over[recorder.names[module]] = "TorchScript hides it; use the Python module"
    found = [replace(p, layer=layer) for layer, seen in uses.items() for p in seen.graphs]
    if not found:
        raise NoGraphError(
            f"Found no propagation graph in {recorder.calls[0].name}. "
            + (f"{describe_passed_over(passed_over)} " if passed_over else "")
            + "Read without help are PyG's layers that sum or average, MultiheadAttention, "
            "scaled_dot_product_attention, a softmax that multiplies values, and Hugging Face "
            "models. For any other layer, add `self.tap = decurve.Tap()` and "
            "call `self.tap(weights)` in its forward method."
        )
    return Capture(found, passed_over)


def warn_of(passed_over: Mapping[str, str]) -> None:
    if passed_over:
        warnings.warn(describe_passed_over(passed_over), PassedOverWarning, stacklevel=3)


def describe_passed_over(passed_over: Mapping[str, str]) -> str:
    by_reason: dict[str, list[str]] = {}
    for layer, reason in passed_over.items():
        by_reason.setdefault(reason, []).append(layer)
    return " ".join(f"Passed over {', '.join(v)}: {reason}." for reason, v in by_reason.items())
