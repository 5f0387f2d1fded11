"""`Recorder`, which follows the module calls of one forward pass and collects their graphs."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from decurve.graph import Propagation
from decurve.graph.propagation import number_repeats
from decurve.probe.cross_attention import InputTracker
from decurve.probe.unbatching import NotAGraphError, Reading, UnreadableError, split
from decurve.tap import Tapped

# The attributes in which `torch.compile` and Lightning Fabric hold the module that they wrap.
_WRAPPED = "_orig_mod", "_forward_module", "_original_module"
PARALLEL = nn.parallel.DistributedDataParallel, nn.DataParallel


@dataclass(eq=False)
class Call:
    """One call of a module, under way."""

    name: str
    module: nn.Module
    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    caller: "Call | None" = None

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """The arguments by name, in the order given."""
        parameters = inspect.signature(self.module.forward).parameters.values()
        names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        names += map(str, range(len(names), len(self.args)))
        return dict(zip(names, self.args, strict=False)) | dict(self.kwargs)

    @property
    def features(self) -> Tensor | None:
        """The first argument that can be node states."""
        for value in self.arguments.values():
            first = value[0] if isinstance(value, tuple) and value else value
            if isinstance(first, Tensor) and first.is_floating_point():
                return first if first.layout == torch.strided else None
        return None


@dataclass(frozen=True, eq=False)
class LayerUse:
    """One use of a layer: its graphs, or the reason why it gave none.

    It is `inferred` if the layer was not a known kind, but did what attention does. A recorder
    that keeps tensors gives it `tensors` in place of `graphs`.
    """

    layer: str
    call: Call
    graphs: list[Propagation]
    reason: NotAGraphError | None = None
    inferred: bool = False
    tensors: Tapped | None = None


class Recorder:
    """Follows the calls of a model's modules, and collects what the readers find in them.

    `given` are the inputs of the pass, which the model itself may see only in pieces.
    """

    def __init__(self, model: nn.Module, name: str, given: Iterable[Any]) -> None:
        self.names = {module: path or name for module, path in _paths(model).items()}
        self.calls = [Call(name, nn.Module(), tuple(given))]
        self.uses: list[LayerUse] = []
        self.keeps_tensors = False  # Whether weights stay as they are, with their gradient.
        self.pooled_batches: list[Tensor] = []
        self.input_tracker = InputTracker(self.names)
        self.read_apart: set[nn.Module] = set()  # Modules that have a reader of their own.
        self.gates = 0  # How many sigmoids, softmaxes and exponentials have been computed.
        self.factors: list[Tensor] | None = None  # What was multiplied, while a reader asks.
        self._seen_before: list[int] = []
        for module in self.names:
            if not isinstance(module, torch.jit.ScriptModule | nn.Softmax):
                module.register_forward_pre_hook(self._enter, with_kwargs=True)
                module.register_forward_hook(self._leave, always_call=True)

    def _enter(self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.calls.append(Call(self.names[module], module, args, kwargs, self.calls[-1]))
        self._seen_before.append(len(self.uses))

    def _leave(self, module: nn.Module, args: object, output: object) -> None:
        if self.calls[-1].module is not module:
            return
        if self._seen_before.pop() == len(self.uses) and mixes_nodes(module):
            reason = UnreadableError(f"{type(module).__name__} exposes no weight for each pair")
            self.pass_over(self.names[module], reason)
        self.calls.pop()

    def add(self, layer: str, reading: Reading) -> None:
        self.uses.append(self.new_use(layer, self.calls[-1], reading))

    def new_use(self, layer: str, call: Call, reading: Reading, inferred: bool = False) -> LayerUse:
        if self.keeps_tensors:
            return LayerUse(layer, call, [], inferred=inferred, tensors=reading.tensors)
        return LayerUse(layer, call, list(split(layer, reading)), inferred=inferred)

    def pass_over(self, layer: str, reason: NotAGraphError) -> None:
        self.uses.append(LayerUse(layer, self.calls[-1], [], reason))

    @contextmanager
    def reading(self, layer: str) -> Iterator[None]:
        """Pass the layer over if the block finds that it is not a graph."""
        try:
            yield
        except NotAGraphError as reason:
            self.pass_over(layer, reason)

    @contextmanager
    def unobserved(self) -> Iterator[None]:
        """Forget what is found while a reader runs part of a layer again."""
        seen = len(self.uses)
        try:
            yield
        finally:
            del self.uses[seen:]

    def numbered(self) -> Iterator[tuple[str, LayerUse]]:
        """The uses by unique names: a layer's second use is `layer#2`."""
        return zip(number_repeats(use.layer for use in self.uses), self.uses, strict=True)


def comes_from(module: object, package: str) -> bool:
    """Whether a class of `package` is among the ancestors of `module`. It imports nothing."""
    return any(f"{kind.__module__}.".startswith(f"{package}.") for kind in type(module).__mro__)


def mixes_nodes(module: nn.Module) -> bool:
    """Whether a user would expect a graph from this module, or from one inside it."""
    kind = type(module).__name__
    return kind.endswith("Attention") or (
        "Conv" in kind and comes_from(module, "torch_geometric.nn")
    )


def unwrapped(model: nn.Module) -> nn.Module:
    """The user's own module, from within any wrappers."""
    inner = (child for name, child in model.named_children() if _is_wrapped(model, name))
    return next(map(unwrapped, inner), model)


def _paths(model: nn.Module) -> dict[nn.Module, str]:
    """The name of each module, which stays the same when a wrapper is put around it."""
    paths = {model: ""}
    for parent in model.modules():
        for name, child in parent.named_children():
            own = "" if _is_wrapped(parent, name) else name
            paths.setdefault(child, ".".join(filter(None, [paths[parent], own])))
    return paths


def _is_wrapped(parent: nn.Module, child: str) -> bool:
    return child in _WRAPPED or isinstance(parent, PARALLEL)
