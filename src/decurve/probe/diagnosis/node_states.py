"""Following the nodes' states through one forward pass: the first, each layer's, and the last.

The model's parameters need no gradient in this pass, so a tensor needs one exactly if it depends
on a first state.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.graph import GradientEdge, get_gradient_edge
from torch.overrides import TorchFunctionMode

from decurve.graph import Graph
from decurve.probe.cross_attention import tensors_in
from decurve.probe.diagnosis.node_layout import NodeLayout, features_in, layout_of, named_tensors
from decurve.probe.recorder import Call, Recorder, comes_from, mixes_nodes
from decurve.probe.unbatching import to_numpy
from decurve.tap import Tap, Tapped
from decurve.trace.simple_measures import collapse

# What one operation of a backward pass costs beyond its numbers, in numbers.
_OVERHEAD = 5_000


@dataclass(frozen=True)
class State:
    """The nodes' states at one point of the pass.

    Attributes:
        name: the layer that they enter.
        edge: where their gradient arrives, or None if they do not depend on the first state.
        size: the root mean square of their lengths.
        collapse: the mean cosine between two nodes of one graph.
        batch_collapse: the same between any two nodes of the batch.
    """

    name: str
    edge: GradientEdge | None
    size: float
    collapse: float
    batch_collapse: float


class StateTracker(TorchFunctionMode):
    """Watches one pass. `undo` gets whatever must be put back afterwards.

    Attributes:
        first: the candidates for the first state. The best are the float features, then an
            embedding of whole numbers, and then whatever first entered a module.
        layers: the states that entered each layer that mixes nodes.
        dense: the states that entered other modules with a matrix of weights, since the last layer.
        latest: the tensors of nodes that were made or used since the last layer began.
        after_pooling: the first layer since then that passed messages among other nodes, if any.
        work: roughly how many numbers a backward pass goes through.
    """

    def __init__(
        self, recorder: Recorder, batch: Any, inputs: Sequence[Graph] | None, undo: ExitStack
    ) -> None:
        super().__init__()
        self._recorder, self._batch, self._inputs, self._undo = recorder, batch, inputs, undo
        self.nodes: NodeLayout | None = None
        self.first: dict[int, State] = {}
        self.layers: list[State] = []
        self.dense: list[State] = []
        self.latest: list[Tensor] = []
        self.output: object = None
        self.after_pooling = ""
        self.work = 0
        self._open: Call | None = None  # The call of the layer that is under way.
        self._hops = 0
        self._encoders: list[Call] = []
        self._is_busy = False
        model, *inner = recorder.names
        self._model_is_a_layer = not any(map(_is_layer, inner))
        module: Any
        for module in recorder.names:
            if isinstance(module, Tap):
                module.watch(partial(self._tapped, recorder.names[module]))
            elif not isinstance(module, torch.jit.ScriptModule | nn.Softmax):
                module.register_forward_pre_hook(self._enter)
                module.register_forward_hook(self._leave, prepend=True)
            if _is_message_passing(module):
                module.register_propagate_forward_pre_hook(self._hop)
        self._model = model

    def begin(self, arguments: Mapping[str, Any]) -> None:
        """Learn the nodes from a model's arguments, and follow their features, if floats."""
        added = (len(m.added_nodes) for m in self._recorder.names if hasattr(m, "added_nodes"))  # type: ignore[arg-type]
        self.nodes = layout_of(arguments, self._batch, self._inputs, next(added, 0))
        if (x := features_in(arguments)) is not None and self.nodes.holds(x):
            if any(x is own for _, own in named_tensors(self._batch)):
                # Unlike a leaf, this copy may still be changed in place.
                x.add_(x.new_zeros((), requires_grad=True))
            self._follow(x, rank=0)

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        result = func(*args, **kwargs or {})
        made = [t for t in tensors_in(result) if t.requires_grad]
        if made and self.nodes is not None and not self._is_busy:
            used = [t for t in tensors_in([*args, *(kwargs or {}).values()]) if t.requires_grad]
            self.work += _OVERHEAD + sum(t.numel() for t in used + made if not t._is_view())
            self.latest += [t for t in used + made if t.ndim > 1 and self.nodes.holds(t)]
        return result

    def _enter(self, module: nn.Module, args: object) -> None:
        call = self._recorder.calls[-1]
        if self.nodes is None:
            self.begin(call.arguments)
        assert self.nodes is not None
        given = [tensor for _, tensor in named_tensors(call.arguments)]
        states = next((t for t in given if t.ndim > 1 and self.nodes.holds(t)), None)
        takes_types = any(not t.is_floating_point() and self.nodes.fits(t) for t in given)
        if takes_types and not self.layers and not any(tensor.requires_grad for tensor in given):
            self._encoders.append(call)
        if self._open is not None:
            return
        if states is None:
            if self.layers and _is_message_passing(module):
                self.after_pooling = self.after_pooling or call.name
            return
        if _has_tap(module) and module is not self._model:
            self._open = call
        elif _is_layer(module) and (module is not self._model or self._model_is_a_layer):
            self._open, self._hops = call, 0
            self.nodes = self.nodes.with_edges_in(call.arguments)
            self._add_layer(call.name, states)
        elif any(weight.ndim > 1 for weight in module.parameters(recurse=False)):
            if not self.first:
                self._follow(states, rank=2)
            if states.requires_grad:
                self.dense.append(self._state(call.name, states))

    def _leave(self, module: nn.Module, args: object, output: Any) -> None:
        call, self.output = self._recorder.calls[-1], output
        if call is self._open:
            self._open = None
        assert self.nodes is not None
        # An encoder that holds another comes later, and so takes its place.
        if call in self._encoders and not self.layers and self.nodes.holds(output):
            is_outer = 1 not in self.first or self.first[1].name.startswith(f"{call.name}.")
            if is_outer and output.ndim > 1 and module is not self._model:
                if not (output.requires_grad or output._is_view() or _is_weight(output)):
                    output.add_(output.new_zeros((), requires_grad=True))
                self._follow(output, rank=1)

    def _hop(self, layer: nn.Module, inputs: tuple[Any, Any, dict[str, Any]]) -> None:
        """A layer such as APPNP counts once for each of its hops."""
        if self._open is not None and self._open.module is layer and self.nodes is not None:
            self._hops += 1
            if self._hops > 1 and self.nodes.holds(states := inputs[2].get("x")):
                self._add_layer(self._open.name, states)

    def _tapped(self, name: str, tapped: Tapped) -> None:
        states = self._recorder.calls[-1].features if tapped.states is None else tapped.states
        is_counted = self._open is not None and not _has_tap(self._open.module)
        if not is_counted and self.nodes is not None and self.nodes.holds(states):
            self._add_layer(name, states)

    def _add_layer(self, name: str, states: Tensor) -> None:
        if not self.layers and not states.requires_grad:
            self._follow(states, rank=2)
        self.layers.append(self._state(name, states))
        self.dense, self.latest, self.after_pooling = [], [], ""

    def _follow(self, states: Tensor, rank: int) -> None:
        if not states.requires_grad:
            self._undo.callback(states.requires_grad_, False)
            states.requires_grad_()
        self.first[rank] = self._state(self._recorder.calls[-1].name, states)
        self.work += 2 * states.numel()

    def _state(self, name: str, states: Tensor) -> State:
        assert self.nodes is not None
        self._is_busy = True
        edge = get_gradient_edge(states) if states.requires_grad else None
        rows, graph_of = to_numpy(self.nodes.rows(states.detach())), self.nodes.graph_of
        self._is_busy = False
        by_graph = np.split(rows[np.argsort(graph_of)], np.bincount(graph_of).cumsum()[:-1])
        within = [value for value in map(collapse, by_graph) if not np.isnan(value)]
        size = np.sqrt(np.einsum("nd,nd->", rows, rows, dtype=float) / len(rows))
        mean = float(np.mean(within)) if within else np.nan
        return State(name, edge, float(size), mean, collapse(rows) if by_graph[1:] else mean)


def _is_message_passing(module: nn.Module) -> bool:
    return comes_from(module, "torch_geometric.nn.conv.message_passing")


def _is_layer(module: nn.Module) -> bool:
    return _is_message_passing(module) or mixes_nodes(module) or isinstance(module, Tap)


def _has_tap(module: nn.Module) -> bool:
    """Whether a module's own Tap says when it mixes nodes."""
    return not _is_message_passing(module) and any(isinstance(m, Tap) for m in module.children())


def _is_weight(tensor: Tensor) -> bool:
    return isinstance(tensor, nn.Parameter)
