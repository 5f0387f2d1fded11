"""Measured curvatures as the `curvature` command writes and prints them.

Each function takes `kinds`: the one that was asked for, or the bottleneck curvature and then CURC.
The column `curvature` is always the last of them.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.cli.output import each_pair_once, table
from decurve.geometry import Curvature, Curvatures
from decurve.geometry.bottlenecks.beside_curc import Measurement
from decurve.geometry.signs import is_negative
from decurve.graph import with_curvature, write_graph
from decurve.graph.formats.writing import GRAPH_SUFFIXES, write_array
from decurve.tables.writing import format_suffix, write_table

if TYPE_CHECKING:
    from rich.table import Table

Measured = Curvature | Curvatures

PAGE_SUFFIXES = (".html", ".htm")

_STRONG_TIES = "strong ties between nodes whose neighbourhoods lie apart"
_QUANTILES = {"min": 0, "5%": 0.05, "25%": 0.25, "median": 0.5, "75%": 0.75, "95%": 0.95, "max": 1}


def write_edges(kinds: list[Measurement], title: str, path: Path) -> None:
    """The table by edge, the matrix, the network or its page, as the file's name asks."""
    suffix, result = format_suffix(path), kinds[-1].result
    if suffix == ".npy":
        write_array(result.to_matrix(), path)
    elif suffix in PAGE_SUFFIXES:
        from decurve.report.page.network_page import write_network_page

        write_network_page(kinds, path, title)
    elif suffix in GRAPH_SUFFIXES and result.graph is not None:
        graph = with_curvature(result.graph, result.edge_values())
        if len(kinds) > 1:
            edge_data = pd.DataFrame(graph.edge_data).assign(
                bottleneck=kinds[0].result.edge_values()
            )
            graph = replace(graph, edge_data=edge_data)
        write_graph(graph, path)
    else:
        write_table(_edge_table(kinds), path)


def _edge_table(kinds: list[Measurement]) -> pd.DataFrame:
    edges = kinds[-1].result.to_frame()
    if len(kinds) == 1:
        return edges
    return edges.assign(weight=_weights(kinds[-1]), bottleneck=kinds[0].result.values)


def _weights(measured: Measurement) -> Floats:
    """The weight of each edge as it was measured, or its length if the numbers are lengths."""
    strengths = np.asarray(measured.result.omega[*measured.result.ends])
    if measured.options["lengths"] != "weights":
        return strengths
    # The reciprocal of a reciprocal may be wrong in its last digit.
    return np.char.mod("%.15g", 1 / strengths).astype(float)


def node_table(kinds: list[Measurement]) -> pd.DataFrame:
    """A row for each node of each graph that has a curvature."""
    result = kinds[-1].result
    means = result.node_curvature()
    if isinstance(means, pd.Series):
        beside = {"bottleneck": kinds[0].result.node_means()} if len(kinds) > 1 else {}
        columns = {"node": result.nodes, "curvature": means.to_numpy(), **beside}
        return pd.DataFrame(columns).dropna()
    graph, node = np.nonzero(means.notna().to_numpy())
    graphs = means.index[graph].to_frame(index=False)
    return graphs.assign(node=result.nodes[node], curvature=means.to_numpy()[graph, node])


def summary(kinds: list[Measurement], noun: str, top: int) -> "list[str | Table]":
    """What was done to the input, how the values are spread, and the `top` lowest."""
    result = kinds[-1].result
    values = result.values[~np.isnan(result.values)]
    negative = is_negative(values, result.kind)
    quantiles = np.quantile(values, list(_QUANTILES.values()))
    lines: list[str | Table] = [
        f"Prepared: {result.changes}",
        *([_undefined(result, noun)] if result.undefined else []),
        *(_bottlenecks(kinds, top) if top and len(kinds) > 1 else []),
        "",
        f"Curvature ({result.kind}) of {len(values):,} {noun}: mean {values.mean():.6g}, "
        f"{negative.mean():.1%} negative",
        table(_QUANTILES, [[f"{value:.4g}" for value in quantiles]], numbers=len(quantiles)),
    ]
    if top and isinstance(result, Curvatures):
        lines += ["", *_lowest_graphs(result, noun, top)]
    if top:
        lowest = result.to_frame().dropna(subset="curvature").nsmallest(2 * top, "curvature")
        if result.kind == "bottleneck":
            lowest = each_pair_once(lowest, within=lowest.columns[:-3])
        lowest = lowest.head(top)
        rows = [[*row[:-1], f"{row[-1]:.6g}"] for row in _plain(lowest).itertuples(index=False)]
        heading = "Most negative" if negative.any() else "Lowest"
        which = "" if negative.sum() >= len(lowest) else "those below 0 are "
        meaning = f" ({which}{_STRONG_TIES})" * bool(negative.any() and _heavy_is_short(kinds[-1]))
        lines += ["", f"{heading} {noun}{meaning}:", table(lowest.columns, rows, numbers=1)]
    return lines


def _bottlenecks(kinds: list[Measurement], top: int) -> "list[str | Table]":
    edges = _plain(_edge_table(kinds)).dropna(subset="bottleneck").nsmallest(2 * top, "bottleneck")
    edges = each_pair_once(edges).head(top)
    negative = is_negative(edges.bottleneck)
    heading = "Bottlenecks, the narrowest first (decurve surprise tests them against chance):"
    if negative.any():
        edges = edges[negative]
    else:
        heading = "No edge has a negative bottleneck curvature. The lowest are:"
    numbers = edges[["bottleneck", "weight", "curvature"]].map("{:.6g}".format)
    shown = edges[["source", "target"]].join(numbers.rename(columns={"curvature": "curc"}))
    return ["", heading, table(shown.columns, shown.itertuples(index=False), numbers=3)]


def _heavy_is_short(measured: Measurement) -> bool:
    """Whether an edge's weight set its length, so that heavy edges tend to be the lowest."""
    result: Measured = measured.result
    if result.kind not in ("curc", "lly") or measured.options["lengths"] == "hops":
        return False
    return result.weighted


def _undefined(result: Measured, noun: str) -> str:
    if isinstance(result, Curvatures):
        where = "components of their graph"
    else:
        where = f"of the {result.components:,} {'strongly ' * result.directed}connected components"
    remedy = " (--symmetrize measures every edge)" * (noun == "edges")
    join = f"{noun.removesuffix('s')} joins" if result.undefined == 1 else f"{noun} join"
    return f"Undefined: {result.undefined:,} {join} two {where}{remedy}"


def _lowest_graphs(result: Curvatures, noun: str, top: int) -> "list[str | Table]":
    from decurve.studies import by_graph

    graphs = _plain(by_graph(result).reset_index()).dropna(subset="median")
    rows = [
        [
            row.graph,
            f"{row.pairs:,}",
            f"{row.undefined_share:.1%}",
            f"{row.mean:.4g}",
            f"{row.median:.4g}",
        ]
        for row in graphs.nsmallest(top, "median").itertuples()
    ]
    header = ["graph", noun, "undefined", "mean", "median"]
    return ["Graphs with the lowest median:", table(header, rows, numbers=4)]


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with dates as text, which leaves out the time of day if that is always midnight."""
    return frame.astype(dict.fromkeys(frame.select_dtypes("datetime"), str))
