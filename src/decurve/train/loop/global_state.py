"""The state of the process that a run changes and restores: random generators and torch's flags.

It also watches the run's peak memory.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psutil
import torch

from decurve.random_state import generators_kept
from decurve.train.config.schema import MachineSection

# Generators belong to the process, so runs on threads, as on a Dask worker, must take turns.
_turn = threading.RLock()


@contextmanager
def global_state_for_run(machine: MachineSection, device: torch.device) -> Iterator[None]:
    """Set the process up for a run, and afterwards leave it as the caller had it."""
    with _turn, ExitStack() as undo:
        undo.enter_context(generators_kept(device))
        if machine.threads:
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(machine.threads)
        if machine.deterministic and not torch.are_deterministic_algorithms_enabled():
            # Even on a CPU, the gradient of an indexing adds up in whichever order threads arrive.
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            undo.callback(torch.use_deterministic_algorithms, False)
            torch.use_deterministic_algorithms(True, warn_only=True)
            switches, fill = torch.utils.deterministic, "fill_uninitialized_memory"
            undo.callback(setattr, switches, fill, getattr(switches, fill))
            setattr(switches, fill, False)
        with torch.enable_grad():
            yield


class MemoryWatch:
    """Samples the peak memory of a block. The system itself keeps only that of the process."""

    _SECONDS_BETWEEN_SAMPLES = 0.05

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._process = psutil.Process()
        self._peak = self._process.memory_info().rss
        self._stop = threading.Event()

    def __enter__(self) -> "MemoryWatch":
        if self._device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(self._device)
        threading.Thread(target=self._sample, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()

    def peaks(self) -> dict[str, int]:
        peaks = {"peak_memory_mb": self._peak}
        if self._device.type == "cuda":
            peaks["peak_device_memory_mb"] = torch.cuda.max_memory_allocated(self._device)
        return {name: round(size / 1e6) for name, size in peaks.items()}

    def _sample(self) -> None:
        while not self._stop.wait(self._SECONDS_BETWEEN_SAMPLES):
            self._peak = max(self._peak, self._process.memory_info().rss)
