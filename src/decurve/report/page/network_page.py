"""The page of one network."""

from math import isclose
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Floats, Ints
from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.geometry import Curvature, curvature
from decurve.geometry.bottlenecks.beside_curc import Measurement, bottleneck_and_curc
from decurve.geometry.kinds import CURC_KINDS
from decurve.geometry.options import Options
from decurve.geometry.request import Request
from decurve.geometry.signs import is_negative
from decurve.graph import Graph
from decurve.report.networks.drawing import colour_range, drawing
from decurve.report.networks.histogram import spread_of
from decurve.report.networks.matrix_view import clustered, is_dense
from decurve.report.networks.transport_data import TransportData, with_surroundings
from decurve.report.page.assembly import page_path, write_page
from decurve.report.page.packing import pack

_LOWEST_LISTED = 20
_IN_THE_RESULT = "kind", "pairs", "weight"
_LABEL_COLUMNS = "name", "label", "title"


def write_network_report(result: Curvature, out: StrPath, title: str = "", **options: Any) -> Path:
    """Write the page of a network, as one HTML file that opens offline.

    It shows the network with zoom and search, the distribution of its curvature, its lowest edges,
    and the transport plan of any edge. Given the CURC or the bottleneck curvature of a weighted
    network's edges, it measures the other too, opens on the bottlenecks, and has a switch to CURC.

    Args:
        result: what `decurve.curvature` gives for one graph.
        out: the file to write.
        title: what the page calls the network.
        **options: the options of `decurve.curvature`, such as `idleness`, with which `result` was
            measured. The plans need them, and options that give other values are refused.

    Returns:
        The path of the file.

    Examples:
        >>> import decurve, networkx as nx, tempfile
        >>> result = decurve.curvature(nx.karate_club_graph(), idleness=0.5)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     write_network_report(result, f"{folder}/karate.html", "Karate", idleness=0.5).name
        'karate.html'
    """
    path = page_path(out)
    if result.graph is None:
        raise DecurveError("A page shows one network, and this is a stack. Measure one matrix.")
    # The result has its kind and its pairs, and its graph has the weights that were chosen.
    given = Measurement(result, {k: v for k, v in options.items() if k not in _IN_THE_RESULT})
    if _moves_mass(result):
        _check_options(given)
    write_network_page(bottleneck_and_curc(given), path, title)
    return path


def write_network_page(kinds: list[Measurement], path: Path, title: str) -> None:
    """The page of some kinds of curvature of the same pairs. It opens on the first."""
    results = [each.result for each in kinds]
    first = results[0]
    assert first.graph is not None
    picture = _Matrix(first) if is_dense(first.graph) else _Map(first.graph, first)
    listed = np.concatenate([each.ends[:, _lowest(each)].ravel() for each in results])
    nodes = with_surroundings(first.omega, picture.nodes, listed)
    count = len(first) - first.undefined
    data = {
        "name": title or "network",
        "noun": "edge" if count <= np.isfinite(first.edge_values()).sum() else "pair",
        "directed": first.directed,
        "names": [str(name) for name in first.nodes[nodes]],
        "labels": _labels(first.graph, nodes),
        "isMatrix": isinstance(picture, _Matrix),
        "caption": picture.caption,
        "arrays": pack(**picture.arrays),
        "kinds": [_kind(each, picture, nodes) for each in kinds],
    }
    context = {"result": first, "network": data, "count": count, "measured": kinds}
    write_page(path, "network.html.jinja", data, **context)


class _Map:
    """The nodes and edges that are drawn, and where."""

    def __init__(self, graph: Graph, result: Curvature) -> None:
        drawn = drawing(graph, result.edge_values())
        points = (drawn.points - drawn.points.min(axis=0)) / np.ptp(drawn.points, axis=0).max()
        (x, y), (source, target) = points.T.astype(np.float32), drawn.ends.astype(np.uint32)
        self.arrays = {"x": x, "y": y, "source": source, "target": target}
        self.nodes, self.caption, self._edges = drawn.nodes, drawn.caption, drawn.edges

    def values(self, result: Curvature) -> Floats:
        return result.edge_values()[self._edges]


class _Matrix:
    """All nodes in a good order, and the pairs that have a value."""

    def __init__(self, result: Curvature) -> None:
        matrix = result.to_matrix()
        self.nodes = clustered(matrix)
        known = ~np.isnan(matrix[np.ix_(self.nodes, self.nodes)])
        ends = np.array(np.nonzero(known if result.directed else np.triu(known)), np.uint32)
        self.arrays, self._ends = {"source": ends[0], "target": ends[1]}, tuple(self.nodes[ends])
        self.caption = (
            f"{len(matrix):,} nodes, ordered so that those with like curvatures stand together"
        )

    def values(self, result: Curvature) -> Floats:
        return np.asarray(result.to_matrix()[self._ends])


def _kind(measured: Measurement, picture: _Map | _Matrix, nodes: Ints) -> dict[str, Any]:
    """All that the page shows of one kind of curvature. Nodes are positions among `nodes`."""
    result = measured.result
    values, rows = result.values[np.isfinite(result.values)], _lowest(result)
    edges, counts, below, above = spread_of(values)
    ends = pd.Index(nodes).get_indexer(result.ends[:, rows].T.ravel()).reshape(-1, 2)
    return {
        "name": result.kind,
        "range": colour_range(values),
        "histogram": {"edges": edges, "counts": [below, *counts.tolist(), above]},
        "median": float(np.median(values)),
        "negativeShare": float(is_negative(values, result.kind).mean()),
        "lowest": [
            {"ends": pair, "curvature": kappa}
            for pair, kappa in zip(ends.tolist(), result.values[rows].tolist(), strict=True)
        ],
        "arrays": pack(
            kappa=picture.values(result).astype(np.float32),
            means=result.node_means()[picture.nodes].astype(np.float32),
        ),
        "transport": _transport(measured, nodes) if _moves_mass(result) else None,
    }


def _transport(measured: Measurement, nodes: Ints) -> dict[str, Any]:
    result, given = measured.result, dict(measured.options)
    metric, exclude = given.pop("metric", None), given.pop("exclude", ())
    request = Request(result.kind, "edges", "weight", Options(**given), metric, exclude)
    prepared = request.prepare(result.graph)
    data = TransportData.of(result.kind, prepared, request.options, result.ends).among(nodes)
    unit = float(np.median(data.length.data))
    return {
        "arrays": pack(**data.arrays(unit, result.directed)),
        "unit": unit,
        "idleness": data.idleness,
        "ceiling": data.ceiling and data.ceiling / unit,
        # The idle limit is exactly twice the curvature at idleness ½.
        "factor": 2 if result.kind == "lly" else 1,
    }


def _moves_mass(result: Curvature) -> bool:
    return result.kind in (*CURC_KINDS, "ollivier")


def _lowest(result: Curvature) -> Ints:
    count = min(len(result) - result.undefined, _LOWEST_LISTED)
    return np.argsort(result.values, kind="stable")[:count]


def _check_options(given: Measurement) -> None:
    """Refuse options under which the lowest pairs have other values."""
    result, rows = given.result, _lowest(given.result)
    pairs = list(zip(*(result.nodes[each].tolist() for each in result.ends[:, rows]), strict=True))
    assert result.graph is not None
    again = curvature(result.graph, result.kind, pairs, **given.options).values
    for pair, kappa, expected in zip(pairs, again, result.values[rows], strict=True):
        if not isclose(kappa, expected, rel_tol=1e-6, abs_tol=1e-6):
            raise DecurveError(
                f"These options give κ{pair!r} = {kappa:.6g}, where the result has {expected:.6g}. "
                "Pass the options that `decurve.curvature` was given."
            )


def _labels(graph: Graph, nodes: Ints) -> list[str] | None:
    """The longer names that a file may give its nodes, such as those of airports beside codes."""
    for name, column in pd.DataFrame(graph.node_data).items():
        if str(name).casefold() in _LABEL_COLUMNS:
            return ["" if pd.isna(label) is True else str(label) for label in column.iloc[nodes]]
    return None
