"""Communities as what stays connected when the edges beyond some length are cut."""

from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Floats, Ints
from decurve.graph.csr import keep_entries, rows_of, with_data

_LEAST_MODULARITY = 1e-4


def pieces(lengths: sparse.csr_array, cutoff: float) -> Ints:
    """The connected piece of each node, without the edges that are longer than the cutoff."""
    kept = keep_entries(with_data(lengths, np.ones(lengths.nnz)), lengths.data <= cutoff)
    return np.asarray(csgraph.connected_components(kept, directed=False)[1], np.int64)


def good_cutoffs(lengths: sparse.csr_array, step: float, least_drop: float) -> list[float]:
    """The cutoffs above 1, the longest first, at which the modularity rises by over a share."""
    cutoffs = np.arange(lengths.data.max(initial=0), 1, -step)
    kept = np.searchsorted(np.sort(lengths.data), cutoffs, side="right")
    _, first, same = np.unique(kept, return_index=True, return_inverse=True)
    modularity: Floats = np.array([_modularity(lengths, each) for each in cutoffs[first]])[same]
    return [
        cutoff
        for cutoff, (before, after) in zip(
            cutoffs[2:].tolist(), pairwise(modularity[1:]), strict=True
        )
        if after > before > _LEAST_MODULARITY and after - before > least_drop * after
    ]


def _modularity(lengths: sparse.csr_array, cutoff: float) -> float:
    """That of the pieces, which no edge leaves, with the lengths as the weights."""
    piece = pieces(lengths, cutoff)[rows_of(lengths)]
    weights = np.bincount(piece, lengths.data * (lengths.data <= cutoff))
    return float(1 - weights @ weights / weights.sum() ** 2) if weights.any() else 0.0
