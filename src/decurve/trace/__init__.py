"""Propagation graphs recorded over training, and their measurement."""

from decurve.runs import recorded_steps as steps
from decurve.trace.folder import discard_steps
from decurve.trace.measure_trace import last_settings, measure, read_flow
from decurve.trace.settings import Settings
from decurve.trace.store import Step, open_step, read_step, write_step

__all__ = [
    "Settings",
    "Step",
    "discard_steps",
    "last_settings",
    "measure",
    "open_step",
    "read_flow",
    "read_step",
    "steps",
    "write_step",
]
