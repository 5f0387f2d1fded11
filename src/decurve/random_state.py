"""The global random generators of Python, NumPy and torch: seeding, saving and restoring them."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch


def seed_generators(seed: int, stream: int = 0) -> None:
    """Seed all generators. Different streams of one seed, such as ranks, are independent."""
    mixed = int(np.random.SeedSequence([seed, stream]).generate_state(1)[0])
    random.seed(mixed)
    np.random.seed(mixed)  # noqa: NPY002 (other libraries draw from it)
    torch.manual_seed(mixed)


def generator_states(*devices: torch.device) -> dict[str, Any]:
    """The states of the CPU's generators and these devices', in types that a checkpoint holds."""
    kind, keys, *rest = np.random.get_state()  # noqa: NPY002
    states = {
        "python": random.getstate(),
        "numpy": (kind, np.asarray(keys).tolist(), *rest),
        "torch": torch.get_rng_state(),
    }
    for key, device in _accelerators(devices).items():
        states[key] = torch.get_device_module(device).get_rng_state(device)
    return states


def restore_generators(states: Mapping[str, Any], *devices: torch.device) -> None:
    """Undo all draws since `generator_states`. A device without a saved state is left alone."""
    random.setstate(states["python"])
    np.random.set_state(states["numpy"])  # noqa: NPY002
    torch.set_rng_state(states["torch"])
    for key, device in _accelerators(devices).items():
        if states.get(key) is not None:
            torch.get_device_module(device).set_rng_state(states[key], device)


@contextmanager
def generators_kept(*devices: torch.device) -> Iterator[None]:
    """Whatever the block draws or seeds, the generators are afterwards as they were before."""
    states = generator_states(*devices)
    try:
        yield
    finally:
        restore_generators(states, *devices)


def _accelerators(devices: tuple[torch.device, ...]) -> dict[str, torch.device]:
    """A lone device goes by its type, so that a run can resume on a GPU of another number."""
    found = {device for device in devices if device.type not in ("cpu", "meta")}
    return {device.type if len(found) == 1 else str(device): device for device in found}
