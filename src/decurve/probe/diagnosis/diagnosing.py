"""`decurve.diagnose`: measuring a model's over-smoothing, gradients, reach and over-squashing.

The rules that turn these measurements into problems are in `report.diagnosis.problems`.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.autograd.graph import get_gradient_edge
from torch.nn.modules.batchnorm import _BatchNorm

from decurve.arrays import Bools
from decurve.checks import check_count
from decurve.errors import DecurveError
from decurve.graph import as_graph
from decurve.graph.propagation import number_repeats
from decurve.probe import batch_statistics
from decurve.probe.batches import is_pyg_data
from decurve.probe.calling import Forward, call_on, copy_to
from decurve.probe.capturing import runnable, unset_statistics
from decurve.probe.diagnosis.jacobian import Jacobian, Sample, gradient_lengths
from decurve.probe.diagnosis.node_layout import NodeLayout, named_tensors
from decurve.probe.diagnosis.node_states import State, StateTracker
from decurve.probe.isolation import (
    attributes_restored,
    evaluating,
    generators_restored,
    swap_in_weights,
)
from decurve.probe.recorder import Recorder, unwrapped
from decurve.report.diagnosis.diagnosis import Diagnosis, diagnosis_of
from decurve.report.diagnosis.influence import Influence
from decurve.report.diagnosis.problems import Symptoms

# How many numbers the backward passes may go through in all. It is a few seconds' worth.
WORK = 2.5e9
_LEAST_PASSES = 16
# Where PyG's SGConv and SSGConv keep their result, which then no longer follows the input.
_CACHED_STATES = "_cached_x", "_cached_h"


def diagnose(
    model: nn.Module,
    batch: Any,
    needs: int | None = None,
    *,
    forward: Forward | None = None,
    inputs: Sequence[Any] | None = None,
    sample: Sample = "auto",
    seed: int = 0,
) -> Diagnosis:
    """Find out why a graph network fails, where, and what to try.

    It runs the model once, in evaluation mode, and measures three things: the influence of each
    node on each other, how alike the nodes' states are in each layer, and how much gradient
    reaches each layer. The model's weights, gradients and statistics, and the random generators,
    stay as they were. A norm that has seen no data uses the statistics of this batch.

    Args:
        model: any torch module on graphs.
        batch: its input, in any form that a `Probe` takes. A few dozen graphs are enough.
        needs: the number of hops that the task must cross. Without it, a short reach and
            over-squashing are not counted as problems.
        forward: `forward(model, batch)` runs the model, where no convention of `Probe` fits.
        inputs: the input graphs, where the batch has neither an `edge_index` nor an adjacency
            matrix.
        sample: for how many nodes of each graph the influence on them is measured exactly. None
            means all. By default, "auto", it is exact if that takes a few seconds at most, and is
            otherwise estimated for a sample of the nodes.
        seed: the seed of the sample and of the random projections.

    Returns:
        The problems that were found, and the measurements.

    Raises:
        DecurveError: if the states are NaN or infinite, or the output has no gradient.

    Examples:
        >>> from torch_geometric.nn import GCN
        >>> path = torch.tensor([[0, 1, 1, 2, 2, 3], [1, 0, 2, 1, 3, 2]])
        >>> model = GCN(4, 16, num_layers=2, act="tanh")
        >>> seen = diagnose(model, (torch.eye(4), path), needs=3)
        >>> seen.reach, list(seen.problems["kind"])
        (2, ['out of reach'])
    """
    if not isinstance(model, nn.Module):
        raise DecurveError(f"`diagnose` takes a torch module first, not {type(model).__name__}.")
    needs = None if needs is None else check_count("needs", needs, 1)
    sample = sample if sample in (None, "auto") else check_count("sample", sample, 1)
    with torch.inference_mode(False):
        model = runnable(model)
        if any(map(nn.parameter.is_lazy, model.parameters())):  # It is a copy, which may change.
            with generators_restored(model), torch.no_grad():
                (forward or call_on)(model.eval(), _beside(model, batch))
    live, seed = unset_statistics(model), check_count("seed", seed)
    symptoms = measure_model(
        model, batch, live, forward=forward, inputs=inputs, sample=sample, seed=seed
    )
    return diagnosis_of(symptoms, needs)


def measure_model(
    model: nn.Module,
    batch: Any,
    live: Collection[str],
    *,
    forward: Forward | None = None,
    inputs: Sequence[Any] | None = None,
    weights: Mapping[str, Tensor] | None = None,
    sample: Sample = "auto",
    seed: int = 0,
    work: float = WORK,
    most_passes: int | None = None,
) -> Symptoms:
    """Measure a model, with `weights` in place of its own if they are given.

    The layers that `live` names take their statistics from the batch.
    """
    with torch.inference_mode(False), attributes_restored(model), ExitStack() as undo:
        batch = _beside(model, batch)
        swap_in_weights(model, weights or {})
        undo.enter_context(evaluating(model))
        undo.enter_context(torch.enable_grad())
        _detach_from_weights(model)
        recorder = Recorder(model, type(unwrapped(model)).__name__, [batch])
        _hold_statistics(recorder, {name: model.get_submodule(name) for name in live})
        graphs = None if inputs is None else [as_graph(graph) for graph in inputs]
        with StateTracker(recorder, batch, graphs, undo) as tracker:
            if is_pyg_data(batch) or isinstance(model, torch.jit.ScriptModule):
                tracker.begin({"input": batch})
            returned = (forward or call_on)(model, batch)
        passes = max(int(work / max(tracker.work, 1)), _LEAST_PASSES)
        output = tracker.output if returned is None else returned
        return _symptoms(tracker, output, sample, min(passes, most_passes or passes), seed)


def _beside(model: nn.Module, batch: Any) -> Any:
    return copy_to(batch, next((weight.device for weight in model.parameters()), None))


def _detach_from_weights(model: nn.Module) -> None:
    """Keep the backward passes away from the weights, and from states that a layer has cached."""
    for module in model.modules():
        if isinstance(module, torch.jit.ScriptModule):
            continue
        for name, weight in module._parameters.items():
            if weight is not None:
                module._parameters[name] = nn.Parameter(weight.detach(), requires_grad=False)
        vars(module).update({name: None for name in _CACHED_STATES if name in vars(module)})


def _hold_statistics(recorder: Recorder, layers: Mapping[str, nn.Module]) -> None:
    """Give these layers the statistics of their input, as constants.

    A gradient through a batch's mean would make every node seem to reach every other.
    """

    def hold(norm: Any, args: tuple[Tensor, ...]) -> None:
        by_feature = args[0].detach().movedim(1, 0).flatten(1).to(norm.running_var)
        if by_feature.shape[1] > 1:
            norm.running_var, norm.running_mean = torch.var_mean(by_feature, 1, correction=0)

    norms = {name: layer for name, layer in layers.items() if isinstance(layer, _BatchNorm)}
    for norm in norms.values():
        norm.register_forward_pre_hook(hold)
    batch_statistics.use_batch_statistics(
        recorder, {name: layers[name] for name in layers.keys() - norms.keys()}
    )


def _symptoms(
    tracker: StateTracker, returned: object, sample: Sample, passes: int, seed: int
) -> Symptoms:
    if (nodes := tracker.nodes) is None:
        raise DecurveError("No module of the model was called, so there is nothing to diagnose.")
    # A model with no layer of a known kind mixes its nodes somewhere between its dense layers.
    layers, head = (tracker.layers, tracker.dense[:1]) if tracker.layers else (tracker.dense, [])
    firsts = [state for _, state in sorted(tracker.first.items())]
    output = _checked_output(returned, firsts, layers)
    projection = _projection(output, seed)
    followed = [state for state in (*firsts, *layers) if state.edge is not None]
    found = gradient_lengths(output, projection, [s.edge for s in followed if s.edge], nodes)
    signal = {
        id(state): float(np.linalg.norm(lengths)) * state.size
        for state, lengths in zip(followed, found, strict=True)
        if lengths is not None
    }
    first = next((state for state in firsts if id(state) in signal), None)
    if first is None or first.edge is None:
        raise _no_gradient(layers)
    if not np.isfinite(list(signal.values())).all():
        where = [s.name for s in layers if not np.isfinite(signal.get(id(s), 0))]
        raise DecurveError(
            f"The gradient is NaN or infinite from {where[-1] if where else 'the first layer'} "
            "back to the input, though the states are finite. Look there for a root, a logarithm "
            "or a division at zero."
        )
    last, is_read = _last_state(tracker.latest, output, projection, nodes)
    jacobian = Jacobian(nodes.rows(last), first.edge, nodes, seed)
    count, directions = jacobian.plan(sample, passes)
    receivers = jacobian.receivers(count, 2 * is_read + nodes.has_edge)
    influence = Influence(
        jacobian.norms(receivers, directions),
        receivers,
        jacobian.group_of,
        nodes.graph_of,
        nodes.edges,
        is_read,
        directions,
        jacobian.width,
    )
    table = {
        "layer": number_repeats(state.name for state in layers),
        "collapse": [state.collapse for state in layers],
        "signal": [signal.get(id(state), 0.0) for state in layers],
    }
    # An output for each graph needs only that the graphs differ, and not that their nodes do.
    collapse = [s.collapse if last is output else s.batch_collapse for s in (*layers, *head)]
    worst = layers[np.nan_to_num(collapse[: len(layers)]).argmax()] if layers else first
    return Symptoms(
        pd.DataFrame(table),
        influence,
        signal[id(first)],
        np.array(collapse[: len(layers)]),
        last_collapse=min(collapse[len(layers) - 1 :], default=0.0),
        is_bypassed=_signal_around(worst, first, output, projection, nodes) > signal[id(first)] / 2,
        mixing_layers=len(tracker.layers),
        confidence=_confidence(output.detach().float()),
        after_pooling="" if last is output else tracker.after_pooling,
    )


def _confidence(output: Tensor) -> float:
    """The median probability of a row's likeliest class. It is 1 where there are no classes."""
    if output.ndim < 2:
        return 1.0
    are_probabilities = (output >= 0).all() and ((output.sum(-1) - 1).abs() < 1e-2).all()
    return float((output if are_probabilities else output.softmax(-1)).amax(-1).median())


def _signal_around(
    blocked: State, first: State, output: Tensor, projection: Tensor, nodes: NodeLayout
) -> float:
    """The signal that reaches the first state by other ways than through these states."""
    assert first.edge is not None
    with ExitStack() as blocking:
        if blocked.edge is not None:
            blocking.enter_context(
                blocked.edge.node.register_prehook(
                    lambda gradients: tuple(g if g is None else 0 * g for g in gradients)
                )
            )
        (lengths,) = gradient_lengths(output, projection, [first.edge], nodes)
    return 0.0 if lengths is None else float(np.linalg.norm(lengths)) * first.size


def _checked_output(returned: object, firsts: list[State], layers: list[State]) -> Tensor:
    """The model's first output that has a gradient, once all its states are seen to be finite."""
    outputs = [t for _, t in named_tensors(returned) if t.is_floating_point()]
    if not outputs:
        raise DecurveError(
            f"The model returned no tensor of floats, but {type(returned).__name__}, so there is "
            "no gradient to follow. Return its scores, before any argmax."
        )
    output = next((tensor for tensor in outputs if tensor.requires_grad), outputs[0])
    sizes = [state.size for state in (*firsts[:1], *layers)]
    if not (finite := np.isfinite([*sizes, float(output.detach().abs().max())])).all():
        places = ["in the input"] * bool(firsts) + [f"on entering {s.name}" for s in layers]
        raise DecurveError(
            f"The states are NaN or infinite, first {[*places, 'in the output'][finite.argmin()]}. "
            "Check the input for such values. If training diverged, lower the learning rate or "
            "clip the gradient."
        )
    if not output.requires_grad:
        raise _no_gradient(layers)
    return output


def _no_gradient(layers: list[State]) -> DecurveError:
    reached = [state.name for state in layers if state.edge is not None]
    return DecurveError(
        "The model's output has no gradient with respect to its nodes' states. "
        + (f"It is cut in or after {reached[-1]}. " if reached else "")
        + "Look for `detach()`, `torch.no_grad()`, an argmax, or a step through NumPy."
    )


def _projection(output: Tensor, seed: int) -> Tensor:
    """A random direction of length 1. Half of it is common to all rows, as averaging keeps that."""
    generator = torch.Generator().manual_seed(seed)
    own, common = (torch.randn(s, generator=generator) for s in (output.shape, output.shape[-1:]))
    return torch.div(own + common, (own + common).norm())


def _last_state(
    candidates: list[Tensor], output: Tensor, projection: Tensor, nodes: NodeLayout
) -> tuple[Tensor, Bools]:
    """The last tensor of nodes on which the output depends, and the nodes that it reads there."""
    everyone = np.ones(len(nodes), bool)
    if nodes.holds(output):
        return output, everyone
    for last in reversed(candidates):
        (lengths,) = gradient_lengths(output, projection, [get_gradient_edge(last)], nodes)
        if lengths is not None:
            return last, lengths > 0 if lengths.any() else everyone
    raise DecurveError(
        f"After its last layer, the model has no state for each of the {len(nodes):,} nodes. If it "
        "pools nodes between its layers, diagnose the part before that, as in "
        "`forward=lambda model, batch: model.conv1(batch.x, batch.edge_index)`."
    )
