"""The colours and axes that all figures share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from matplotlib.colors import ListedColormap
from numpy.typing import ArrayLike

from decurve.arrays import Floats
from decurve.graph.palette import CURVATURE_MAP as CURVATURE_MAP
from decurve.graph.palette import NEGATIVE as NEGATIVE
from decurve.graph.palette import POSITIVE as POSITIVE
from decurve.graph.palette import WEIGHT_MAP as WEIGHT_MAP

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, MUTED, GRID = "#1c2430", "#667085", "#e4e7ec"
# Okabe and Ito's colours, which stay apart under every common colour blindness.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b5b00", "#000000")


def _darkened_around_zero() -> ListedColormap:
    rgb = CURVATURE_MAP(np.linspace(0, 1, 255))[:, :3]
    return ListedColormap(rgb * np.minimum(1, 0.72 / rgb.mean(axis=1, keepdims=True)))


# For thin lines, which would vanish into the page where `CURVATURE_MAP` is lightest.
LINE_MAP = _darkened_around_zero()

Line = Literal["solid", "dash", "dashdot", "dot"]


class Control(NamedTuple):
    """How a control is drawn in every figure, and the prefix of its columns in the flow table."""

    label: str
    colour: str
    line: Line
    prefix: str


CONTROLS = (
    Control("shuffled control", MUTED, "dash", "shuffled_"),
    Control("matched control", SERIES[1], "dashdot", "matched_"),
)


def robust_limits(values: ArrayLike, tail: float = 0.01) -> tuple[float, float]:
    """An axis range for heavy-tailed values, never empty.

    It reaches from the least to the greatest value, but no more than a quarter of its length past
    the `tail` quantiles, and no more than 10 interquartile ranges (or 2) past the quartiles.
    """
    finite = np.asarray(values, dtype=float)
    finite = finite[np.isfinite(finite)]
    if finite.size == 0:
        return -1.0, 1.0
    least, low, q1, q3, high, most = np.quantile(finite, [0, tail, 0.25, 0.75, 1 - tail, 1])
    reach = max(10 * (q3 - q1), 2.0)
    low, high = max(low, q1 - reach), min(high, q3 + reach)
    slack = (high - low) / 4
    low, high = max(least, low - slack), min(most, high + slack)
    if high - low < 1e-9 * max(1.0, abs(high)):
        return float(low - 0.05), float(high + 0.05)
    return float(low), float(high)


def colour_limit(values: ArrayLike) -> float:
    """The magnitude at which the colours of a map of heads saturate. No few heads decide it."""
    sizes = np.abs(np.asarray(values, dtype=float))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return float(min(sizes.max(), 1.5 * np.quantile(sizes, 0.95))) if sizes.size else 1.0


def bin_edges(samples: Iterable[ArrayLike], bins: int, tail: float = 0.01) -> Floats:
    """The edges of a histogram's bins, over the robust range of each of `samples`."""
    ranges = np.array([robust_limits(sample, tail) for sample in samples])
    # The margin keeps a value that many pairs share at an end, such as 0, inside one bin.
    margin = np.ptp(ranges) / 77
    return np.linspace(ranges.min() - margin, ranges.max() + margin, bins + 1)


def weight_limit(weights: ArrayLike) -> float:
    """The weight at which `WEIGHT_MAP` saturates: all but the largest 1% of the arcs lie below."""
    values = np.asarray(weights, dtype=float)
    values = values[np.isfinite(values) & (values > 0)]
    return float(np.quantile(values, 0.99)) if values.size else 1.0


def tick_places(count: int, most: int) -> range:
    """Evenly spaced positions among `count`, and at most `most` of them."""
    return range(0, count, -(-count // most))


def literal(words: object) -> str:
    """A user's text for Matplotlib, which would read what stands between two $ as a formula."""
    return str(words).replace("$", r"\$")


def axes(ax: "Axes | None" = None, size: tuple[float, float] = (5.5, 3.6)) -> "Axes":
    """The caller's axes, or those of a new figure of `size` inches, without top and right lines."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax
