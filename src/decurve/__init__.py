"""How information flows through a graph or a neural network, by exact Ricci curvature."""

from importlib import import_module
from typing import Any

from decurve.errors import DecurveError

# Names load on first use, so that the command line starts at once and the core needs no torch.
_HOMES = {
    "Graph": "graph",
    "Propagation": "graph",
    "read_graph": "graph",
    "Curvature": "geometry",
    "curvature": "geometry",
    "explain": "geometry",
    "communities": "geometry.community",
    "rewire": "geometry.rewiring",
    "distinguishes": "expressivity",
    "Probe": "probe",
    "capture": "probe",
    "Tap": "tap",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"decurve.{_HOMES[name]}"), name)
    if name in ("nn", "data", "train", "report", "trace"):
        return import_module(f"decurve.{name}")
    raise AttributeError(f"module 'decurve' has no attribute {name!r}")
