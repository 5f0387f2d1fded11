"""Propagation graphs recorded over training, and their measurement."""

from decurve.trace.store import Step, discard_steps, open_step, read_step, steps, write_step

__all__ = ["Step", "discard_steps", "open_step", "read_step", "steps", "write_step"]
