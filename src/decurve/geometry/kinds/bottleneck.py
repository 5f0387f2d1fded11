"""The bottleneck curvature: CURC in hops, on weights that are evened out.

Under CURC a heavy edge is a short one, and so has a low curvature wherever it lies. Here every arc
is one step long, and the weights only say how a node shares its mass among its neighbours.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from decurve.arrays import Floats, Ints
from decurve.geometry.components import strong_components
from decurve.geometry.kinds.curc import curc
from decurve.geometry.options import Options
from decurve.graph.csr import ends_of, has_unequal_weights, keep_entries, with_data

# Both were chosen on families of benchmarks/graphs/planted.py, but not on those that it holds out.
_MOST_WIDTH = 3
_HALF_TRUSTED_DEGREE = 6


def bottleneck(omega: sparse.csr_array, x: Ints, y: Ints, options: Options) -> Floats:
    """κ(x,y) = 1 − W₁(μ_x, μ_y) / d(x,y), where d counts hops and μ is the walk on the `widths`."""
    return curc(widths(omega), x, y, replace(options, lengths="hops"))


def widths(omega: sparse.csr_array) -> sparse.csr_array:
    """How wide each arc within a strongly connected component is, where an ordinary one has 1.

        width = (1 − τ) + τ · 3ω / (ω + 2t), with τ = k² / (k² + 36)

    t is the lesser of the two ends' mean weights, and k the lesser of their degrees. So no weight
    draws all of a node's mass, and the weights count for little where a node has few of them. A
    node's mean is over its arcs in and out, and its degree is half their number.
    """
    if not has_unequal_weights(omega):
        return omega
    (source, target), component_of = ends_of(omega), strong_components(omega)
    inner = keep_entries(omega, component_of[source] == component_of[target])
    ends, size = np.stack(ends_of(inner)), omega.shape[0]
    arcs = np.bincount(ends.ravel(), minlength=size)
    # Dividing first keeps the sums of huge weights finite.
    mean = np.bincount(ends.ravel(), (inner.data / arcs[ends]).ravel(), size)
    degree = arcs[ends].min(axis=0) / 2
    trust = degree**2 / (degree**2 + _HALF_TRUSTED_DEGREE**2)
    with np.errstate(over="ignore"):
        relative = _MOST_WIDTH / (1 + (_MOST_WIDTH - 1) * (mean[ends].min(axis=0) / inner.data))
    return with_data(inner, 1 - trust + trust * relative)
