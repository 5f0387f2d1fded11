"""The size of a micro-batch: how many pairs one forward and backward pass may take.

Batch normalisation sees each pass alone, so splitting a step changes its gradient. A step is
therefore split only where it would not fit in memory.
"""

import os
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import numpy as np
import psutil
import torch
from torch import Tensor

from decurve.arrays import Ints
from decurve.data import PackedGraphs
from decurve.data.batching import MAX_PAIRS
from decurve.random_state import generators_kept
from decurve.train.task_network import TaskNetwork

SHARERS = "DECURVE_MEMORY_SHARERS"
"""The environment variable by which a sweep says how many of its runs share one memory."""

# A graph with twice the pairs of a pass still runs, alone, and must fit as well.
_SHARE_OF_MEMORY = 0.45
# The backward pass and the allocator need about half as much again as the forward pass keeps.
_PEAK_OVER_KEPT = 1.5
_SAMPLED_PAIRS = 25_000


def pass_size(
    model: TaskNetwork, graphs: PackedGraphs, training: Ints, device: torch.device
) -> int:
    """Enough pairs for the largest possible step, or as many as the free memory holds."""
    machine, pairs = model.config.machine, graphs.pair_counts(model.dense)
    graphs_per_rank = -(-model.config.train.batch_size // (machine.devices * machine.nodes))
    needed = int(max(np.sort(pairs[training])[-graphs_per_rank:].sum(), pairs.max()))
    if needed <= MAX_PAIRS:
        return MAX_PAIRS
    if pairs.min() > MAX_PAIRS:
        # There is no small graph to measure. A sparse model can at least try one at a time.
        return MAX_PAIRS if model.dense else int(pairs.max())
    sample = int(np.abs(np.log(pairs / _SAMPLED_PAIRS)).argmin())
    per_pair = (
        _PEAK_OVER_KEPT * _kept_bytes(model, graphs.batch([sample] * 2)) / (2 * pairs[sample])
    )
    sharers = int(os.environ.get(SHARERS, 1)) * (machine.devices if device.type == "cpu" else 1)
    affordable = _SHARE_OF_MEMORY * free_memory(device) / sharers / max(per_pair, 1)
    return max(MAX_PAIRS, min(needed, int(affordable)))


def free_memory(device: torch.device) -> int:
    """The bytes that a device has free, within the limit of any container."""
    if device.type == "cuda":
        return int(torch.cuda.mem_get_info(device)[0])
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        free = min(free, limit - psutil.Process().memory_info().rss)
    return int(free)


def _kept_bytes(model: TaskNetwork, batch: object) -> int:
    """What a forward pass keeps for the backward pass, apart from the weights."""
    trial, kept = deepcopy(model).train(), {}

    def note(tensor: Tensor) -> Tensor:
        if tensor.layout == torch.strided:
            kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    with generators_kept(), torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        trial.outputs(batch)
    weights = {parameter.untyped_storage().data_ptr() for parameter in trial.parameters()}
    return sum(size for address, size in kept.items() if address not in weights)
