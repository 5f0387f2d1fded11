"""Which exact method the engine takes for each step of its work. Every rule for that is here.

All methods of a step give the same values, and differ only in speed. A pair, or a component, goes
to the first method in `STEPS` whose rule takes it, and the last method takes all that are left.
`python -m benchmarks methods` measures what each of the others saves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from scipy import sparse

from decurve.arrays import Bools, Floats, Ints
from decurve.checks import check_choice
from decurve.graph.csr import ends_of, has_unequal_weights
from decurve.graph.pyg import unmatched_arcs
from decurve.kernels.simplex import warm_start

if TYPE_CHECKING:
    from decurve.geometry.components import Components
    from decurve.geometry.options import Options
    from decurve.geometry.transport.metric import ScaledMetric
    from decurve.geometry.transport.problem import Problem

STEPS = {
    "perron": ("elimination", "refinement"),
    "distances": ("unit_edges", "all_pairs", "hub_labels", "search"),
    "wasserstein": ("bit_sets", "dense", "hub_labels", "on_graph"),
    "landmarks": ("sweeps", "searches"),
    "giants": ("masks", "lists"),
    "numbering": ("nearby", "given"),
    "ricci_flow": ("warm_start", "fresh"),
}
Used = dict[str, tuple[str, ...]]
"""For each step that was needed, the methods that did it."""
Value = TypeVar("Value")

_NOTHING: Mapping[str, str] = MappingProxyType({})
_forced: ContextVar[Mapping[str, str]] = ContextVar("forced", default=_NOTHING)
_barred: ContextVar[Mapping[str, str]] = ContextVar("barred", default=_NOTHING)
_used: ContextVar[Used | None] = ContextVar("used", default=None)


# The Perron measure of a directed graph

_ELIMINATED_UP_TO = 1500  # nodes
_ELIMINATED_CELLS_PER_ARC = 50  # a larger component is still eliminated if it is this dense
_ELIMINATED_IN_DECIMALS_UP_TO = 100  # nodes


def are_eliminated(parts: Components) -> Bools:
    """The components whose Perron measure is sought by an elimination in floats."""
    dense = parts.sizes**2 <= _ELIMINATED_CELLS_PER_ARC * np.diff(parts.arc_bounds)
    return _either("perron", (parts.sizes <= _ELIMINATED_UP_TO) | dense)


def is_eliminated_in_decimals(nodes: int) -> bool:
    """The same for one component, where floats are not enough."""
    return _gets_first("perron", nodes <= _ELIMINATED_IN_DECIMALS_UP_TO)


# Distances

TABLE_CELLS_PER_ARC = 32  # a graph with fewer counts as dense
_ALL_PAIRS_UP_TO = 2500  # nodes
_NEARLY_COMPLETE = 4  # cells per arc; here any search would look at most of the matrix
_STEPS_PER_SEARCH = 5000
LABEL_BITS = 256  # the widest integers that labels hold
_LEAST_LABELLED_ARCS = 500
_MOST_DEGREE_OF_ROADS = 12


def are_unit_edges(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> bool:
    """Whether the pairs are edges, and all edges are 1 long both ways, so that no d is sought."""
    if not (omega.nnz and len(x) and _is_open("distances", "unit_edges")):
        return False
    if options.epsilon is not None or _forced.get().get("wasserstein") == "dense":
        return False
    if options.lengths != "hops" and has_unequal_weights(omega):
        return False
    if found := options.two_way_edges or _are_two_way_edges(omega, x, y):
        _note("distances", "unit_edges")
    return found


def _are_two_way_edges(omega: sparse.csr_array, x: Ints, y: Ints) -> bool:
    (source, target), size = ends_of(omega), omega.shape[0]
    arcs, asked = np.sort(source * size + target), x * size + y
    joined = arcs.take(arcs.searchsorted(asked), mode="clip") == asked
    return bool(joined.all() and not unmatched_arcs(source, target, size).any())


def are_tabulated(metric: ScaledMetric, x: Ints) -> Bools:
    """The components that keep a table of all their distances, for pairs that begin at x."""
    parts, forced = metric.parts, _forced.get()
    if forced.keys() & {"distances", "wasserstein"} or not _is_open("distances", "all_pairs"):
        found = np.full(len(parts.sizes), forced.get("wasserstein") == "dense")
    else:
        dense = parts.sizes**2 <= TABLE_CELLS_PER_ARC * np.diff(parts.arc_bounds)
        found = dense & _suit_all_pairs(metric, x) & _is_open("wasserstein", "dense")
    if found.any():
        _note("distances", "all_pairs")
    return found


def for_distances(metric: ScaledMetric, x: Ints) -> dict[str, Ints]:
    """Which of the pairs that begin at x each method gets. A component's pairs stay together."""
    component = metric.parts.component[x]
    return _share_out(
        "distances",
        len(x),
        all_pairs=lambda: _suit_all_pairs(metric, x)[component],
        hub_labels=lambda: _are_worth_labelling(metric, x)[component],
    )


def _suit_all_pairs(metric: ScaledMetric, x: Ints) -> Bools:
    """The components where n³ steps take less time than a search for each pair."""
    parts = metric.parts
    searches = np.bincount(parts.component[x], minlength=len(parts.sizes))
    cheap = (parts.sizes <= _ALL_PAIRS_UP_TO) & (parts.sizes**3.0 <= _STEPS_PER_SEARCH * searches)
    return np.asarray(cheap | (parts.sizes**2 <= _NEARLY_COMPLETE * np.diff(parts.arc_bounds)))


def _are_worth_labelling(metric: ScaledMetric, x: Ints) -> Bools:
    """The components in which hub labels are quicker than the simplex on the graph's own arcs.

    They are in a large component that has hubs, or many pairs to measure, as when all edges of a
    weighted grid are asked for. For a few pairs on a grid or on roads, the simplex is quicker,
    because it stays near each pair.
    """
    parts, degree = metric.parts, np.diff(metric.parts.omega.indptr)
    many = 4 * np.bincount(parts.component[x], minlength=len(parts.sizes)) >= parts.sizes
    busy = np.maximum.reduceat(degree, parts.bounds[:-1]) > _MOST_DEGREE_OF_ROADS
    large = np.diff(parts.arc_bounds) >= _LEAST_LABELLED_ARCS
    return np.asarray(large & (many | busy) & (metric.bits <= LABEL_BITS) & (metric.table is None))


_LEAST_SWEPT_ARCS = 20_000
_ARCS_PER_READ_ENTRY = 10


def are_swept(arcs: int, reached: float, label: float) -> bool:
    """Whether the next landmarks of the hub labels come from Bellman-Ford sweeps of the graph.

    The other way is a search from each landmark, which would read `reached` labels of `label`
    entries.
    """
    pays = (
        arcs >= _LEAST_SWEPT_ARCS and label >= 4 and _ARCS_PER_READ_ENTRY * reached * label > arcs
    )
    return (pays or "landmarks" in _forced.get()) and _gets_first("landmarks", True)


# Transport

_MOST_WORDS = 1 << 28  # in the sets of one edge's rows: 2 GB
_LEAST_GIANT = 256  # neighbours
_GIANT_PER_ROW = 4  # neighbours, for each time that the mean node is a row
_LEAST_STAR = 3000  # neighbours
_MOST_AROUND_A_STAR = 5  # nodes within a step of the mean neighbour
_STEPS_PER_LABELLED_ARC = 300
_LARGE_TABLE_FROM = 200  # nodes
_PAIRS_PER_NODE = 16
_MOST_CELLS_PER_USEFUL_ARC = 55
_MOST_LABELLED_CELLS = 1 << 26  # sources × targets of one pair: 1.3 GB


def for_wasserstein(problem: Problem, pairs: Ints) -> dict[str, Ints]:
    """Which of these of the problem's pairs each solver gets."""
    if problem.measures_at_y is not None:  # No other solver takes two families of measures.
        _note("wasserstein", "hub_labels")
        return {"hub_labels": np.arange(len(pairs))}
    return _share_out(
        "wasserstein",
        len(pairs),
        bit_sets=lambda: _suit_bit_sets(problem)[pairs],
        dense=lambda: _suit_dense(problem)[pairs],
        hub_labels=lambda: _suit_hub_labels(problem)[pairs],
    )


def _suit_bit_sets(problem: Problem) -> Bools:
    """The unit edges, but for those between two vast hubs, and those of the centre of a star.

    Each edge takes time in proportion to its hub's degree, which labels avoid on a star.
    """
    x, y = problem.x, problem.y
    if not problem.unit_edges or problem.most_degree < _LEAST_STAR:
        return np.full(len(x), problem.unit_edges)
    degree = problem.degree
    two_steps = problem.metric.parts.omega.astype(bool) @ (degree + 1)
    dominant = (degree >= _LEAST_STAR) & (degree**2.0 > _STEPS_PER_LABELLED_ARC * degree.sum())
    star = dominant & (two_steps <= _MOST_AROUND_A_STAR * degree)
    fits = degree[x] * degree[y] <= 64 * _MOST_WORDS
    return np.asarray(fits & ~star[np.where(degree[y] > degree[x], y, x)])


def giant_hubs(degree: Ints, rows: int) -> Ints:
    """The largest hubs, 64 at most, which the bit-set solver marks with one bit each.

    A hub's list of neighbours would be read once for each of them. Its bit is read once for each of
    the `rows` near it, which is less work if the hub is large enough.
    """
    (large,) = (degree >= max(_LEAST_GIANT, _GIANT_PER_ROW * rows / len(degree))).nonzero()
    if not len(large) or not _gets_first("giants", True):
        return large[:0]
    return large[np.argsort(-degree[large], kind="stable")[:64]]


def _suit_dense(problem: Problem) -> Bools:
    """The pairs whose metric has its table, if 64 bits are enough.

    The exception is a large component in which detours beat nearly all arcs. There the simplex on
    the few that are left is quicker, provided that it can go from each pair to a similar one.
    """
    parts = problem.metric.parts
    taken = np.full(len(parts.sizes), problem.metric.table is not None and problem.bits == 64)
    component = parts.component[problem.x]
    in_runs = np.bincount(component, minlength=len(taken)) >= _PAIRS_PER_NODE * parts.sizes
    large = taken & in_runs & (parts.sizes >= _LARGE_TABLE_FROM)
    if large.any() and not problem.sampled:
        arcs = np.diff(problem.network.start[2 * parts.bounds]) / 2
        taken &= ~large | (parts.sizes**2 < _MOST_CELLS_PER_USEFUL_ARC * arcs)
    return np.asarray(taken[component])


def _suit_hub_labels(problem: Problem) -> Bools:
    """The pairs whose distances fit in memory, in components that are worth labelling."""
    metric, x, support = problem.metric, problem.x, problem.degree
    fitting = support[x] * support[problem.y] * (problem.bits // 64) <= _MOST_LABELLED_CELLS
    return np.asarray(fitting & _are_worth_labelling(metric, x)[metric.parts.component[x]])


# The order of the nodes in memory

_LEAST_RENUMBERED_NODES = 4000  # fewer fit in the processor's cache
_LEAST_EFFORT_PER_ARC = 10
_MOST_RENUMBERED_DEGREE = 2000  # SciPy's depth-first search takes the square of it


def is_renumbered(lengths: sparse.csr_array, effort: int) -> bool:
    """Whether to renumber the nodes so that neighbours lie together in memory.

    That pays on a large graph, if the `effort` of reading the hub labels is great enough.
    """
    pays = (
        lengths.shape[0] >= _LEAST_RENUMBERED_NODES
        and effort >= _LEAST_EFFORT_PER_ARC * lengths.nnz
        and np.diff(lengths.indptr).max() <= _MOST_RENUMBERED_DEGREE
    )
    return _gets_first("numbering", pays)


# The steps of the Ricci flow

_FLOYD_STEPS_PER_ARC = 40_000
_MOST_WARM_CELLS = 1000  # sources × targets of the mean arc; larger plans are quicker afresh
_MOST_WARM_SPAN = 1e6  # of the lengths at the start; beyond it, floats are too coarse
_MOST_WARM_NUMBERS = 60_000_000  # in the tables and trees of all components


def are_warm_started(parts: Components, lengths: Floats) -> Bools:
    """The components that are small and even enough to keep their plans from step to step."""
    starts, arcs = parts.arc_bounds[:-1], np.diff(parts.arc_bounds)
    span = np.maximum.reduceat(lengths, starts) / np.minimum.reduceat(lengths, starts)
    suits = (parts.sizes**3.0 <= _FLOYD_STEPS_PER_ARC * arcs) & (span <= _MOST_WARM_SPAN)
    suits &= parts.sizes <= warm_start.MOST_NODES // 2
    degree = np.diff(parts.omega.indptr) + np.diff(parts.transposed.indptr)
    support, (x, y) = 1 + degree / (1 + parts.symmetric), ends_of(parts.omega)
    suits &= np.add.reduceat(support[x] * support[y], starts) <= _MOST_WARM_CELLS * arcs
    slots = np.add.reduceat(support**2, parts.bounds[:-1])
    fitting = np.cumsum(suits * (parts.sizes**2 + slots)) <= _MOST_WARM_NUMBERS
    return _either("ricci_flow", suits & fitting)


# How a test or a benchmark overrules the rules, and how a result learns what they chose


@contextmanager
def using(**methods: str) -> Iterator[None]:
    """Within the block, this thread does each named step of `STEPS` by the given method.

    Examples:
        >>> import decurve
        >>> with using(distances="search", wasserstein="hub_labels"):
        ...     decurve.curvature([[0, 1, 1], [1, 0, 1], [1, 1, 0]]).methods["wasserstein"]
        ('hub_labels',)
    """
    for step, name in methods.items():
        check_choice("method", name, STEPS[check_choice("step", step, STEPS)])
    with _set(_forced, {**_forced.get(), **methods}):
        yield


@contextmanager
def without(**methods: str) -> Iterator[None]:
    """Within the block, this thread leaves the work of each named method to those after it."""
    for step, name in methods.items():
        check_choice("method", name, STEPS[check_choice("step", step, STEPS)][:-1])
    with _set(_barred, {**_barred.get(), **methods}):
        yield


def recorded() -> AbstractContextManager[Used]:
    """Give a dict that the choices made in this thread, within the block, fill in."""
    return _set(_used, {})


def merge_records(records: list[Used]) -> Used:
    """The methods that occur in any of the records."""
    found = {step: {name for each in records for name in each.get(step, ())} for step in STEPS}
    return {s: tuple(sorted(names, key=STEPS[s].index)) for s, names in found.items() if names}


@contextmanager
def _set(variable: ContextVar[Any], value: Value) -> Iterator[Value]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def _note(step: str, name: str) -> None:
    if (used := _used.get()) is not None and name not in used.get(step, ()):
        used[step] = tuple(sorted([*used.get(step, ()), name], key=STEPS[step].index))


def _is_open(step: str, name: str) -> bool:
    return _forced.get().get(step, name) == name != _barred.get().get(step)


def _share_out(step: str, count: int, **rules: Callable[[], Bools]) -> dict[str, Ints]:
    """The positions, among `count` items, that each method of a step gets.

    Each of the `rules` marks the items that suit its method. They are asked in order, and only
    while some items are left.
    """
    left, chosen, forced = np.arange(count), {}, _forced.get().get(step)
    for name, rule in ({} if forced else rules).items():
        if len(left) and _is_open(step, name) and len(mine := left[(suits := rule()[left])]):
            chosen[name], left = mine, left[~suits]
    if len(left):
        chosen[forced or STEPS[step][-1]] = left
    for name in chosen:
        _note(step, name)
    return chosen


def _either(step: str, suits_first: Bools) -> Bools:
    """Which items the first of a step's two methods gets."""
    first, taken = STEPS[step][0], np.zeros(len(suits_first), np.bool_)
    taken[_share_out(step, len(taken), **{first: lambda: suits_first}).get(first, [])] = True
    return taken


def _gets_first(step: str, suits_first: bool) -> bool:
    """Whether the first of a step's two methods gets a single item."""
    return bool(_either(step, np.array([suits_first]))[0])
