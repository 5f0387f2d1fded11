"""Ricci flow: edges of negative curvature stretch, and those of positive curvature shrink."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from decurve.arrays import Floats
from decurve.checks import check_amount, check_count
from decurve.errors import DecurveError
from decurve.geometry import method_choice
from decurve.geometry.components import Components
from decurve.geometry.flow.step_transport import FreshSteps, WarmSteps
from decurve.geometry.options import Options
from decurve.geometry.pairs import choose_pairs
from decurve.geometry.prepared_graph import nothing_defined, one_graph
from decurve.geometry.transport.metric import arc_lengths
from decurve.graph.csr import rows_of, with_data
from decurve.progress import track

# Two nodes with the same measure would meet, and distinct nodes must be some distance apart.
_LEAST_SHARE = 1e-4


@dataclass(frozen=True)
class Schedule:
    iterations: int = 10
    step: float = 1.0

    def __post_init__(self) -> None:
        check_count("iterations", self.iterations)
        check_amount("step", self.step)
        if not 0 < self.step <= 1:
            raise DecurveError(f"step must be above 0 and at most 1, not {self.step!r}.")


def ricci_flow(
    graph: Any,
    iterations: int = Schedule.iterations,
    step: float = Schedule.step,
    idleness: float = 0.5,
    weight: str | None = "weight",
    lengths: str = "reciprocal",
    symmetrize: bool = False,
    threads: int | None = None,
) -> pd.DataFrame:
    """The edges' lengths after a Ricci flow, which stretches the edges of negative CURC.

        length(x,y) ← (1 − step · κ(x,y)) d(x,y)

    The walk stays that of the graph's own weights, and only the lengths change. After each step,
    those of each strongly connected component are scaled to mean 1.

    Args:
        graph: One graph, in any form that `decurve.curvature` takes.
        iterations: How many steps the flow takes; 10 by default.
        step: How far each step goes: above 0, and at most 1, which is the default.
        idleness: The share of each node's mass that stays put when curvature is measured.
        weight: The attribute or column that holds the weights; None ignores them.
        lengths: How weights become lengths, as in `decurve.curvature`.
        symmetrize: Use ω + ωᵀ in place of the weights ω.
        threads: How many cores to use; all by default.

    Returns:
        A table with the source, the target and the length of each edge. An arc between two
        components has no curvature, so its length is NaN.

    Examples:
        The bridge between two cliques becomes the longest edge.

        >>> import networkx as nx
        >>> flowed = ricci_flow(nx.barbell_graph(4, 0))
        >>> flowed.nlargest(1, "length")[["source", "target"]].values.tolist()
        [[3, 4]]
    """
    schedule, options = (
        Schedule(iterations, step),
        Options(idleness, lengths, None, symmetrize, threads),
    )
    prepared = one_graph("ricci_flow", graph, weight, options)
    flowed = flow_lengths(prepared.omega, schedule, options)
    if np.isnan(flowed.data).all():
        raise nothing_defined(prepared)
    x, y = choose_pairs(prepared, "edges")
    nodes = prepared.nodes
    return pd.DataFrame({"source": nodes[x], "target": nodes[y], "length": flowed[x, y]})


def flow_lengths(omega: sparse.csr_array, schedule: Schedule, options: Options) -> sparse.csr_array:
    """`ricci_flow` for a matrix of arcs."""
    parts = Components.of(omega)
    numbered, flowed = with_data(omega, np.arange(omega.nnz)), np.full(omega.nnz, np.nan)
    if not len(parts.nodes):
        return with_data(omega, flowed)
    warm = method_choice.are_warm_started(parts, _first_lengths(parts, options))
    with track("Ricci flow", schedule.iterations * parts.omega.nnz) as task:
        for chosen, solver in (warm, WarmSteps), (~warm, FreshSteps):
            if chosen.any():
                some = parts.only(chosen)
                arcs = numbered[some.nodes[rows_of(some.omega)], some.nodes[some.omega.indices]]
                steps = _steps(some, solver, schedule.step, options)
                flowed[arcs] = next(steps)
                for _ in range(schedule.iterations):
                    flowed[arcs] = next(steps)
                    task.advance(len(arcs))
    return with_data(omega, flowed)


def _steps(
    parts: Components, solver: type[WarmSteps | FreshSteps], step: float, options: Options
) -> Iterator[Floats]:
    """The lengths of the arcs: at the start, and then after each step."""
    yield (lengths := _first_lengths(parts, options))
    x, y = rows_of(parts.omega), parts.omega.indices.astype(np.int64)
    # An undirected edge is measured once, and `twin` says where each arc finds its value.
    measured = (x < y) | (not parts.symmetric)
    rank = with_data(parts.omega, measured.cumsum() - 1)
    twin = np.where(measured, rank.data, rank.T.tocsr().data)
    measure = solver(parts, x[measured], y[measured], options)
    least = _LEAST_SHARE * np.minimum(lengths, 1)
    while True:
        distance, cost = measure(with_data(parts.omega, lengths))
        moved = ((1 - step) * distance + step * cost)[twin]
        yield (lengths := _with_mean_one(parts, np.maximum(moved, least)))


def _first_lengths(parts: Components, options: Options) -> Floats:
    weakest = parts.per_arc(np.minimum.reduceat(parts.omega.data, parts.arc_bounds[:-1]))
    with np.errstate(over="ignore"):
        lengths = arc_lengths(with_data(parts.omega, parts.omega.data / weakest), options).data
    if lengths.min() < 1e-250:
        raise DecurveError("Some weights are over 1e250 times others; drop the weakest edges.")
    return _with_mean_one(parts, lengths)


def _with_mean_one(parts: Components, lengths: Floats) -> Floats:
    mean = np.add.reduceat(lengths, parts.arc_bounds[:-1]) / np.diff(parts.arc_bounds)
    return lengths / parts.per_arc(mean)
