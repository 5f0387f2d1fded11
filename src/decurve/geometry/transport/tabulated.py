"""Problems in dense components, where a table holds the distance of every pair.

Knowing d(x,y) in advance lets each pair have the narrowest arithmetic that is exact for it. A few
very short distances then do not slow down the rest of their component.
"""

from collections.abc import Callable, Iterator

import numpy as np

from decurve.arrays import Ints
from decurve.geometry.transport.measures import floats_suffice
from decurve.geometry.transport.metric import ScaledMetric, bits_for
from decurve.geometry.transport.problem import Problem
from decurve.kernels.simplex.transport import Measures


def tabulated_problems(
    whole: ScaledMetric,
    asked: Ints,
    x: Ints,
    y: Ints,
    new_measures: Callable[[ScaledMetric, int, bool], Measures],
    threads: int | None,
) -> Iterator[Problem]:
    """One problem for each arithmetic that the pairs need, on a metric that has its table.

    `new_measures(metric, bits, precise)` gives the measures on some of the components, and to more
    digits than a float has if `precise` is true.
    """
    distance, component = whole.between(x, y), whole.parts.label[x]
    bits = bits_for((2 + whole.parts.sizes[component]) / distance)
    arithmetic = 2 * bits + ~floats_suffice(1 / distance)
    for code in np.flatnonzero(np.bincount(arithmetic)).tolist():
        mine = np.flatnonzero(arithmetic == code)
        chosen = np.bincount(component[mine], minlength=len(whole.span)) > 0
        metric, number = whole.only(chosen), np.cumsum(chosen[whole.parts.label]) - 1
        measures = new_measures(metric, code // 2, bool(code % 2))
        ends = number[x[mine]], number[y[mine]]
        yield Problem(asked[mine], *ends, distance[mine], metric, measures, code // 2, threads)
