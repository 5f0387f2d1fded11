"""The random walk and its Perron measure."""

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.geometry import method_choice
from decurve.geometry.components import Components
from decurve.geometry.walk import precise
from decurve.graph.csr import normalise_rows, with_data
from decurve.kernels.stationary import stationary
from decurve.kernels.threads import Worker, run_in_threads


def random_walk(omega: sparse.csr_array) -> sparse.csr_array:
    """W(x,y) = ω(x,y) / Σ_z ω(x,z)."""
    return normalise_rows(omega)


def perron(parts: Components, threads: int | None = None) -> Floats:
    """The Perron measure (Definition 3.1): m W = m, and Σ m = 1 on each component."""
    if parts.symmetric:
        measure = _degrees(parts)
    else:
        measure, unsolved = by_elimination(parts, random_walk(parts.omega), threads)
        for component in unsolved:
            measure[parts.component == component] = precise.perron(parts.block(component))
    return np.asarray(measure / np.add.reduceat(measure, parts.bounds[:-1])[parts.component])


def stationary_measure(omega: sparse.csr_array, threads: int | None = None) -> Floats:
    """`perron` for any matrix of arcs. A node that is a component by itself has 1."""
    measure, parts = np.ones(omega.shape[0]), Components.of(omega)
    if len(parts.nodes):
        measure[parts.nodes] = perron(parts, threads)
    return measure


def by_elimination(
    parts: Components, walk: sparse.csr_array, threads: int | None
) -> tuple[Floats, Ints]:
    """m up to a factor, in floats; and the components that are too large or too uneven for that."""
    measure, blocks = np.ones(len(parts.nodes)), parts.blocks(walk)
    taken = method_choice.are_eliminated(parts)
    chosen, sizes = np.flatnonzero(taken), parts.sizes[taken]

    def new_worker() -> Worker:
        scratch = np.empty(sizes.max() ** 2)
        return lambda a, b, stop: stationary(blocks, chosen[a:b], measure, scratch, stop)

    run_in_threads(new_worker, sizes**3, threads, "Perron measure", (sizes**3).sum() < 3e6)
    unsolved = ~taken | np.isnan(measure[parts.bounds[:-1]])
    measure[unsolved[parts.component]] = 1.0
    return measure, np.flatnonzero(unsolved)


def _degrees(parts: Components) -> Floats:
    """Each node's total weight, in a unit in which it cannot overflow."""
    strongest = np.maximum.reduceat(parts.omega.data, parts.arc_bounds[:-1])
    return np.asarray(with_data(parts.omega, parts.omega.data / parts.per_arc(strongest)).sum(1))
