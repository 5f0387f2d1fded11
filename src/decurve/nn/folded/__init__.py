"""A fast path for the pair states of GRIT and GPNN-PE on a CPU. It computes the same function.

The batch normalisation of the pair states is folded into the weights of the next matrix products,
and the pairs are processed in tiles that fit in the cache.
"""

from decurve.nn.folded.stream import FoldedStream, can_fold

__all__ = ["FoldedStream", "can_fold"]
