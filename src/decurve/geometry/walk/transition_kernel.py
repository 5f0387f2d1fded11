"""The mean transition kernel: the mean of the walk and of the same walk run backward in time."""

from scipy import sparse

from decurve.geometry.components import Components
from decurve.geometry.walk import precise
from decurve.geometry.walk.perron_measure import by_elimination, random_walk
from decurve.graph.csr import add_keeping_zeros, rows_of, with_data


def mean_kernel(parts: Components, threads: int | None = None) -> sparse.csr_array:
    """μ(x,y) = ½ [W(x,y) + m(y)/m(x) W(y,x)] (Definition 3.2), each entry right to rounding."""
    walk = random_walk(parts.omega)
    if parts.symmetric:
        return walk
    return add_keeping_zeros(walk, _time_reversal(parts, walk, threads)) / 2


def sparse_kernel(omega: sparse.csr_array, threads: int | None = None) -> sparse.csr_array:
    """`mean_kernel` for any matrix of arcs. A node that is a component by itself has no entries."""
    parts = Components.of(omega)
    if not len(parts.nodes):
        return sparse.csr_array(omega.shape)
    kernel = mean_kernel(parts, threads).tocoo()
    ends = parts.nodes[kernel.row], parts.nodes[kernel.col]
    return sparse.csr_array((kernel.data, ends), shape=omega.shape)


def _time_reversal(
    parts: Components, walk: sparse.csr_array, threads: int | None
) -> sparse.csr_array:
    """m(y)/m(x) W(y,x): the chance that a walker who is now at x has just come from y."""
    measure, unsolved = by_elimination(parts, walk, threads)
    back = walk.T.tocsr()
    reversal = with_data(back, back.data * measure[back.indices] / measure[rows_of(back)])
    for component in unsolved:
        first, stop = back.indptr[parts.bounds[component : component + 2]]
        reversal.data[first:stop] = precise.time_reversal(parts.block(component))
    return reversal
