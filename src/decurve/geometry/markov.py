"""The walk on each component: its Perron measure and its mean transition kernel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.geometry.components import Components, rows_of, with_data
from decurve.kernels.dense import stationary
from decurve.kernels.threads import Worker, spread

FLOAT_DIGITS = 17
DENSE_UP_TO = 1500


def random_walk(omega: sparse.csr_array) -> sparse.csr_array:
    """W(x,y) = ω(x,y) / Σ_z ω(x,z), where no row is empty."""
    start, degree = omega.indptr[:-1], np.diff(omega.indptr)
    scaled = omega.data / np.repeat(np.maximum.reduceat(omega.data, start), degree)
    return with_data(omega, scaled / np.repeat(np.add.reduceat(scaled, start), degree))


def perron(parts: Components, threads: int | None = None) -> Floats:
    """The m with m W = m that sums to 1 on each component."""
    if parts.symmetric:
        strongest = np.maximum.reduceat(parts.omega.data, parts.arc_bounds[:-1])
        measure = with_data(parts.omega, parts.omega.data / parts.per_arc(strongest)).sum(axis=1)
    else:
        measure, unsolved = _dense_perron(parts, random_walk(parts.omega), threads)
        for component in unsolved:
            from decurve.geometry import precise

            nodes = slice(*parts.bounds[component : component + 2])
            omega = parts.omega[nodes, nodes]
            with precise.precision(FLOAT_DIGITS + 5):
                through = np.add.reduceat(precise.flux(omega, FLOAT_DIGITS), omega.indptr[:-1])
                measure[nodes] = through / through.sum()
    return np.asarray(measure / np.add.reduceat(measure, parts.bounds[:-1])[parts.label])


def mean_kernel(parts: Components, threads: int | None = None) -> sparse.csr_array:
    """μ(x,y) = ½ [W(x,y) + m(y)/m(x) W(y,x)], each entry right to rounding error."""
    walk = random_walk(parts.omega)
    if parts.symmetric:
        return walk
    measure, unsolved = _dense_perron(parts, walk, threads)
    # Complex numbers carry both terms through one sum, and keep the entries that underflow.
    flux = with_data(walk, walk.data * measure[rows_of(walk)] + 1j)
    both_ways = flux + flux.T
    kernel = with_data(both_ways, both_ways.data.real / (2 * measure[rows_of(both_ways)]))
    for component in unsolved:
        first, stop = kernel.indptr[parts.bounds[component : component + 2]]
        kernel.data[first:stop] = _decimal_entries(parts, component, FLOAT_DIGITS)
    return kernel


def decimal_kernel(parts: Components, digits: int) -> tuple[sparse.csr_array, NDArray[Any]]:
    """Where μ has entries, and their values as `Decimal`s of so many correct digits."""
    entries = [_decimal_entries(parts, component, digits) for component in range(len(parts.sizes))]
    marks = with_data(parts.omega, np.ones(parts.omega.nnz))
    return marks + marks.T, np.concatenate(entries)


def _dense_perron(
    parts: Components, walk: sparse.csr_array, threads: int | None
) -> tuple[Floats, Ints]:
    """m up to a factor, and the components that were too large or too uneven for that."""
    measure, blocks = np.ones(len(parts.nodes)), parts.blocks(walk)
    small = parts.sizes <= DENSE_UP_TO
    chosen, sizes = np.flatnonzero(small), parts.sizes[small]

    def new_worker() -> Worker:
        scratch = np.empty(sizes.max() ** 2)
        return lambda a, b, stop: stationary(blocks, chosen[a:b], measure, scratch, stop)

    spread(new_worker, sizes**3, threads, "Perron measure")
    unsolved = ~small | np.isnan(measure[parts.bounds[:-1]])
    measure[unsolved[parts.label]] = 1.0
    return measure, np.flatnonzero(unsolved)


def _decimal_entries(parts: Components, component: int, digits: int) -> NDArray[Any]:
    from decurve.geometry import precise

    nodes = slice(*parts.bounds[component : component + 2])
    omega = parts.omega[nodes, nodes]
    numbered = with_data(omega, np.arange(1.0, omega.nnz + 1))
    places = numbered + 1j * numbered.T
    with precise.precision(digits + 5):
        flux = np.concatenate([[0], precise.flux(omega, digits)])
        both_ways = flux[places.data.real.astype(int)] + flux[places.data.imag.astype(int)]
        return np.asarray(
            both_ways / np.add.reduceat(both_ways, places.indptr[:-1])[rows_of(places)]
        )
