"""How information flows through a graph or a neural network, by exact Ricci curvature."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from decurve.errors import DecurveError as DecurveError

if TYPE_CHECKING:
    from decurve import data as data
    from decurve import nn as nn
    from decurve import report as report
    from decurve import trace as trace
    from decurve import train as train
    from decurve.expressivity import distinguishes as distinguishes
    from decurve.geometry import Curvature as Curvature
    from decurve.geometry import curvature as curvature
    from decurve.geometry import explain as explain
    from decurve.geometry import ricci_flow as ricci_flow
    from decurve.geometry.community import communities as communities
    from decurve.geometry.rewiring import rewire as rewire
    from decurve.graph import Graph as Graph
    from decurve.graph import Propagation as Propagation
    from decurve.graph import read_graph as read_graph
    from decurve.probe import Probe as Probe
    from decurve.probe import capture as capture
    from decurve.tap import Tap as Tap

# Names load on first use, so that the command line starts at once and the core needs no torch.
_HOMES = {
    "Graph": "graph",
    "Propagation": "graph",
    "read_graph": "graph",
    "Curvature": "geometry",
    "curvature": "geometry",
    "explain": "geometry",
    "ricci_flow": "geometry",
    "communities": "geometry.community",
    "rewire": "geometry.rewiring",
    "distinguishes": "expressivity",
    "Probe": "probe",
    "capture": "probe",
    "Tap": "tap",
}
_PACKAGES = "data", "expressivity", "geometry", "graph", "nn", "probe", "report", "trace", "train"


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"decurve.{_HOMES[name]}"), name)
    if name in _PACKAGES:
        return import_module(f"decurve.{name}")
    raise AttributeError(f"module 'decurve' has no attribute {name!r}")


def __dir__() -> list[str]:
    return ["DecurveError", *_HOMES, *_PACKAGES]
