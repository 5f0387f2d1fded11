"""Figures, and the report of a run. Names load on first use, since plotting is slow to import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from decurve.report.finding import Finding as Finding
    from decurve.report.page import write_report as write_report
    from decurve.report.run import Run as Run
    from decurve.report.run import findings as findings

_HOMES = {
    "Finding": "finding",
    "Run": "run",
    "findings": "run",
    "write_report": "page",
    "plot_distributions": "figures",
    "plot_embeddings": "figures",
    "plot_heads": "figures",
    "plot_training": "figures",
    "plot_trend": "figures",
    "plot_curvature_map": "closeups",
    "plot_graph": "closeups",
    "plot_graph_flow": "closeups",
    "plot_histogram": "closeups",
    "plot_weights": "closeups",
    "plot_transport": "transport",
    "network_figure": "network",
    "write_network_figure": "network",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
