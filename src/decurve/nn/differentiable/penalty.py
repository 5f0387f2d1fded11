"""What penalties on attention share: gathering the weights of a model's layers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn

from decurve.errors import DecurveError
from decurve.probe.capturing import describe_passed_over
from decurve.probe.weights_with_gradient import watch_weights
from decurve.tap import Tapped


class Arcs(NamedTuple):
    """One layer's weights (arcs, heads), with the ends and the graph of each arc."""

    weights: Tensor
    receiver: Tensor
    sender: Tensor
    graph: Tensor


class Regularizer(ABC):
    """Call it on attention weights (..., n, n), or let it watch a model."""

    def __init__(self) -> None:
        self._seen: list[Arcs] = []
        self._passed_over: dict[str, str] = {}

    def __call__(self, *weights: Tensor) -> Tensor:
        return self._checked_penalty([_from_dense(layer, None) for layer in weights])

    @contextmanager
    def watch(self, model: nn.Module) -> Iterator[None]:
        """Keep the weights of every layer that `decurve.capture` reads, for `penalty`.

        Those that pass a `Tap` cost nothing. For any others the model runs a second time, without
        dropout, and without a mark on its statistics or on the random generators.
        """
        self._seen = []
        with watch_weights(model, self._keep) as self._passed_over:
            yield

    def penalty(self) -> Tensor:
        """The penalty of the passes that were just watched."""
        seen, self._seen = self._seen, []
        return self._checked_penalty(seen)

    def _keep(self, call: Tapped) -> None:
        weights, receiver, sender, batch = call.weights, call.receiver, call.sender, call.batch
        if receiver is None or sender is None:
            self._seen.append(_from_dense(weights, call.mask))
        else:
            graph = torch.zeros_like(receiver) if batch is None else batch[receiver]
            by_head = weights if weights.ndim == 2 else weights[:, None]
            self._seen.append(Arcs(by_head, receiver, sender, graph))

    def _checked_penalty(self, layers: list[Arcs]) -> Tensor:
        if not layers:
            raise DecurveError(
                "The regulariser saw no weights. Inside `watch`, run a model whose layers "
                "`decurve.capture` can read, or call the regulariser on the attention weights. "
                f"{describe_passed_over(self._passed_over)}".strip()
            )
        return self._penalty(layers)

    @abstractmethod
    def _penalty(self, layers: list[Arcs]) -> Tensor:
        """The penalty of at least one layer."""


def _from_dense(weights: Tensor, mask: Tensor | None) -> Arcs:
    if not isinstance(weights, Tensor):
        raise DecurveError(
            f"Weights must be a tensor (..., n, n), not a {type(weights).__name__}. Give several "
            "layers as separate arguments: regularizer(*layers)."
        )
    if weights.ndim < 2 or weights.shape[-1] != weights.shape[-2] or not weights.numel():
        raise DecurveError(f"Weights must be (..., n, n), not of shape {tuple(weights.shape)}.")
    size = weights.shape[-1]
    stack = weights.reshape(len(weights) if weights.ndim > 2 else 1, -1, size, size)
    real = stack.new_ones(len(stack), size) if mask is None else mask.reshape(-1, size)
    graph, row, column = (real.bool()[:, :, None] & real.bool()[:, None]).nonzero().T
    return Arcs(stack[graph, :, row, column], graph * size + row, graph * size + column, graph)
