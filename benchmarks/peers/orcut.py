"""orcut (`faster-or-curvature`) as a peer on undirected graphs, with its graph built beforehand."""

import numpy as np
import orcut
from scipy import sparse

from benchmarks.frame import Line, assert_equal_values, cpu_time

# Its sample has so many pairs of neighbours. With weights, it takes far longer for each.
UNWEIGHTED_CELLS, WEIGHTED_CELLS = 1e8, 5e5


def beside(name, omega, result, seconds, draw):
    """Our `result` beside orcut's. On a large graph it gets a sample, and its time is scaled up."""
    graph = orcut.Graph.from_edges(np.c_[result.source, result.target])
    x, y = graph.edges.T
    walk, lengths, most = "nonlazy", None, UNWEIGHTED_CELLS
    if omega.data.min() < omega.data.max():
        walk, lengths = orcut.Walk(omega[x, y], idleness=0), 1 / omega[x, y]
        most = WEIGHTED_CELLS
    degree = np.diff(omega.indptr).astype(float)
    cells = degree[x] * degree[y]
    # Its set-up is timed by itself, so that only the work on the edges is scaled up.
    chosen = np.flatnonzero(draw.rng().random(len(x)) < most / cells.sum())

    def measure(edges):
        return cpu_time(
            lambda: orcut.curvature(graph, walk, edges, n_jobs=1, lengths=lengths), 10, 1.0
        )

    (set_up, _), (peer_seconds, values) = measure(cells.argsort()[:1]), measure(chosen)
    ours = sparse.csr_array((result.values, (result.source, result.target)), omega.shape)
    assert_equal_values((ours + ours.T)[x[chosen], y[chosen]], values)
    peer_seconds = set_up + (peer_seconds - set_up) * len(x) / len(chosen)
    return Line(name, seconds, "orcut", peer_seconds)
