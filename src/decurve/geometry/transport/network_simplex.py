"""Running the dual network simplex on a graph's own arcs.

The arcs are laid out as the kernel reads them. The pairs are solved in runs, in which each problem
starts from the solution of the last.
"""

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.geometry.transport.metric import ScaledMetric
from decurve.graph.csr import ends_of, rows_of
from decurve.kernels import wide
from decurve.kernels.simplex.dual import LONG_ROW, PATIENCE
from decurve.kernels.simplex.forest import ArcLists, new_forest
from decurve.kernels.simplex.wasserstein import Measures, transport_costs
from decurve.kernels.threads import Worker, run_in_threads

_PADDED_FROM = 0.3  # the share of a row that must be real arcs
_LONGEST_RUN = 256
_BRIEF_EFFORT = 5000  # masses in all


def arc_lists(metric: ScaledMetric, bits: int) -> ArcLists:
    """The arcs out of and into each node, with their lengths as integers of so many bits."""
    if metric.table is not None:
        metric = metric.without_detoured(metric.between(*ends_of(metric.lengths)))
    outward = with_relays(metric)
    sides = outward, outward.T.tocsr()
    component_of = np.concatenate([metric.parts.component, -1 - np.arange(len(metric.ceiling))])
    first, count, padded = np.stack([_padding(side, component_of) for side in sides], axis=-1)
    start = np.concatenate([[0], np.cumsum(count)])
    neighbour = np.arange(start[-1]) + np.repeat(first.ravel() - start[:-1], count.ravel())
    length = np.ones(start[-1])
    for which, side in enumerate(sides):
        rows = rows_of(side)
        offset = np.where(
            padded[rows, which],
            side.indices - first[rows, which],
            np.arange(side.nnz) - side.indptr[rows],
        )
        places = start[2 * rows + which] + offset
        neighbour[places], length[places] = side.indices, side.data
    length = wide.integers(np.rint(length * wide.scale(bits)), bits)
    return ArcLists(start.astype(np.uint32), neighbour.astype(np.uint32), length)


def with_relays(metric: ScaledMetric) -> sparse.csr_array:
    """An extra node, halfway between all others, stands for a component's arcs of 1/ε."""
    component_of, capped = metric.parts.component, np.isfinite(metric.ceiling)
    if not capped.any():
        return metric.lengths
    nodes = np.flatnonzero(capped[component_of])
    half = metric.ceiling[component_of[nodes]] / 2
    relays = sparse.csr_array(
        (half, (nodes, component_of[nodes])), shape=(len(component_of), len(capped))
    )
    return sparse.block_array([[metric.lengths, relays], [relays.T, None]], format="csr")


def _padding(side: sparse.csr_array, component_of: Ints) -> Ints:
    """By row: the first neighbour, the number of arcs after padding, and whether it is padded.

    A nearly full row is filled with arcs too long to be used, so that it is scanned in vectors.
    """
    count = np.diff(side.indptr)
    ends = np.append(side.indices, 0)
    first, last = ends[side.indptr[:-1]], ends[side.indptr[1:] - 1]
    width = last - first + 1
    padded = (
        (width >= LONG_ROW)
        & (count >= _PADDED_FROM * width)
        & (component_of[first] == component_of[last])
    )
    return np.stack([first, np.where(padded, width, count), padded]).astype(np.int64)


def in_runs(key: Ints) -> tuple[Ints, Ints]:
    """An order that brings equal keys together, and the bounds of short runs of them.

    They depend on nothing else, so neither do the answers, whichever thread takes a run.
    """
    order, places = key.argsort(kind="stable"), np.arange(len(key) + 1)
    rank = places[:-1] - key[order].searchsorted(key[order])
    return order, places[np.concatenate([rank % _LONGEST_RUN == 0, [True]])]


def solve_in_runs(
    network: ArcLists,
    measures: Measures,
    x: Ints,
    y: Ints,
    threads: int | None,
    description: str,
) -> Floats:
    """The least cost of moving the measure at x to that at y along the network, for each pair."""
    # Pairs that share their larger measure have the most alike solutions.
    support = np.diff(measures.start)
    order, runs = in_runs(np.where(support[y] > support[x], 2 * y + 1, 2 * x))
    x, y, found = x[order], y[order], np.empty(len(x))

    def new_worker() -> Worker:
        forest = new_forest(len(network.start) // 2, 8 * network.length.itemsize)
        return lambda a, b, stop: transport_costs(
            network, forest, measures, x, y, runs[a : b + 1], found, PATIENCE, stop
        )

    effort = np.add.reduceat(4 + support[x] + support[y], runs[:-1])
    brief = max(effort.sum(), len(network.length)) < _BRIEF_EFFORT
    run_in_threads(new_worker, effort, threads, description, brief)
    costs = np.empty(len(x))
    costs[order] = found
    return costs
