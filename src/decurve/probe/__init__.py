"""Taking propagation graphs out of any PyTorch model, once or over training."""

from importlib import import_module
from typing import Any

from decurve.errors import require

require("nn", "Capturing a model's propagation graphs")

from decurve.probe.capturing import Capture, PassedOverWarning, capture  # noqa: E402
from decurve.probe.probing import Probe, schedule  # noqa: E402

__all__ = ["Capture", "PassedOverWarning", "Probe", "capture", "schedule"]


def __getattr__(name: str) -> Any:
    if name == "ProbeCallback":  # Lightning is optional, and slow to import.
        return import_module("decurve.probe.lightning").ProbeCallback
    raise AttributeError(f"module 'decurve.probe' has no attribute {name!r}")
