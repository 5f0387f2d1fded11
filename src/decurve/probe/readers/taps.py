"""Reading the weights that a model shows to its `Tap` modules."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from decurve.errors import DecurveError
from decurve.probe.batches import batch_vector
from decurve.probe.recorder import LayerUse, Recorder
from decurve.probe.unbatching import Reading, UnreadableError
from decurve.tap import Tap, Tapped


class TapReader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        for module in recorder.names:
            if isinstance(module, Tap):
                module.watch(partial(self._read, recorder.names[module]))

    def _read(self, layer: str, tapped: Tapped) -> None:
        given = {name: value for name, value in tapped._asdict().items() if value is not None}
        packed = "receiver" in given or "sender" in given
        if stray := given.keys() & ({"mask", "values"} if packed else {"batch"}):
            layout = "sparse" if packed else "dense"
            raise DecurveError(f"Tap {layer!r}: `{stray.pop()}` does not go with {layout} weights.")
        with self._recorder.reading(layer):
            read = self._sparse if packed else _dense
            self._recorder.add(layer, read(layer, **given))

    def _sparse(
        self,
        layer: str,
        weights: Tensor,
        receiver: Tensor | None = None,
        sender: Tensor | None = None,
        batch: Tensor | None = None,
        states: Tensor | None = None,
    ) -> Reading:
        if receiver is None or sender is None:
            raise DecurveError(f"Tap {layer!r}: give both `receiver` and `sender`, or neither.")
        weights = weights[:, None] if weights.ndim == 1 else weights
        _expect(layer, "weights", weights, pairs=receiver.numel(), heads=None)
        _expect(layer, "receiver", receiver, pairs=len(weights))
        _expect(layer, "sender", sender, pairs=len(weights))
        index = torch.stack([receiver, sender])
        reached = int(index.max()) + 1 if len(weights) else 0
        if batch is None:
            batch = batch_vector(self._recorder, self._num_nodes(states, len(weights), reached))
        _expect(layer, "batch", batch, nodes=None)
        _expect(layer, "states", states, nodes=len(batch), d=None)
        if reached > len(batch) or (index < 0).any():
            raise DecurveError(f"Tap {layer!r}: a pair names a node outside 0..{len(batch) - 1}.")
        return Reading(Tapped(weights, receiver, sender, batch, states=states))

    def _num_nodes(self, states: Tensor | None, pairs: int, reached: int) -> int:
        """Pairs alone would lose isolated nodes at the end, so ask the layer's input too."""
        if states is not None:
            return len(states)
        x = self._recorder.calls[-1].features
        per_node = x is not None and x.ndim == 2 and len(x) != pairs
        return max(reached, len(x)) if x is not None and per_node else reached


def _dense(
    layer: str,
    weights: Tensor,
    mask: Tensor | None = None,
    states: Tensor | None = None,
    values: Tensor | None = None,
) -> Reading:
    weights, values = _with_heads(weights), None if values is None else _with_heads(values)
    n = weights.shape[-1] if weights.ndim == 4 else None
    _expect(layer, "weights", weights, graphs=None, heads=None, receivers=n, senders=n)
    mask = mask[None] if mask is not None and mask.ndim == 1 else mask
    states = states[None] if states is not None and states.ndim == 2 else states
    _expect(layer, "mask", mask, graphs=len(weights), n=n)
    _expect(layer, "states", states, graphs=len(weights), n=n, d=None)
    _expect(layer, "values", values, graphs=len(weights), heads=weights.shape[1], n=n, d=None)
    return Reading(Tapped(weights, mask=mask, states=states, values=values))


def _with_heads(tensor: Tensor) -> Tensor:
    """(n, k) or (graphs, n, k) as (graphs, heads, n, k)."""
    tensor = tensor[None] if tensor.ndim == 2 else tensor
    return tensor[:, None] if tensor.ndim == 3 else tensor


def _expect(layer: str, name: str, given: Tensor | None, **sizes: int | None) -> None:
    if given is None:
        return
    pairs = zip(given.shape, sizes.values(), strict=False)
    if given.ndim != len(sizes) or any(wanted not in (None, size) for size, wanted in pairs):
        axes = ", ".join(axis if size is None else f"{axis}={size}" for axis, size in sizes.items())
        raise DecurveError(
            f"Tap {layer!r}: `{name}` has shape {tuple(given.shape)}, and should be ({axes})."
        )


def drop_repeats(recorder: Recorder) -> None:
    """Where a layer shows its weights to a Tap, forget what other readers made of them."""
    tap_names = {name for module, name in recorder.names.items() if isinstance(module, Tap)}
    tapped = [use for use in recorder.uses if use.layer in tap_names]
    recorder.uses = [
        use
        for use in recorder.uses
        if use.layer in tap_names or not any(_repeats(use, tap) for tap in tapped)
    ]


def _repeats(other: LayerUse, tap: LayerUse) -> bool:
    if other.call is tap.call and (other.inferred or hasattr(other.call.module, "propagate")):
        return True
    if tap.call not in (other.call, other.call.caller):
        return False
    if other.reason:
        return isinstance(other.reason, UnreadableError)
    if other.tensors and tap.tensors:
        ours, theirs = (s.weights.detach().float().flatten() for s in (other.tensors, tap.tensors))
        return ours.shape == theirs.shape and torch.allclose(ours, theirs, 1e-4, equal_nan=True)
    return len(other.graphs) == len(tap.graphs) and all(
        (a.heads, a.num_nodes) == (b.heads, b.num_nodes)
        and np.allclose(a.to_dense(), b.to_dense(), rtol=1e-4, equal_nan=True)
        for a, b in zip(other.graphs, tap.graphs, strict=True)
    )
