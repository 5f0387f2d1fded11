"""The colours of curvature and of weight, and the one scale on which curvature is drawn.

Curvature has no lower bound, and −10¹⁰ occurs. So colours and long axes follow asinh κ, which is
nearly linear between −1 and 1 and logarithmic beyond. The page's `core/colour.js` does the same.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import FuncNorm, LinearSegmentedColormap, Normalize

from decurve.arrays import Floats

NEGATIVE, POSITIVE = "#c4510a", "#1d63ab"
# Orange below zero and blue above, lightest at zero. Undefined values are left blank.
CURVATURE_MAP = LinearSegmentedColormap.from_list(
    "curvature",
    ["#6b2504", NEGATIVE, "#f4ac6b", "#f1f0ee", "#8fbfe0", "#2f79b9", "#0b2f5e"],
    N=255,
)
WEIGHT_MAP = LinearSegmentedColormap.from_list("weight", ["#ffffff", "#8f86c0", "#241456"])

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LEAST_GAP_OF_TICKS = 0.1
# A longer scale than this, in asinh κ, is bent so that its last power of ten keeps a quarter of its
# colours. Otherwise a head whose values all lie near −10¹⁸ would have one colour.
_LONGEST_EVEN = 8


def curvature_range(samples: Iterable[Floats], tail: float = 0.02) -> tuple[float, float]:
    """The two ends of one colour scale for all of `samples`, with zero between them.

    It is −1 to 1, so that a colour means the same from one report to the next. Where a quarter of
    some sample lies beyond an end, that end moves out until only the share `tail` does.
    """
    low, high = -1.0, 1.0
    for sample in samples:
        if (known := sample[np.isfinite(sample)]).size:
            least, q1, q3, most = np.quantile(known, [tail, 0.25, 0.75, 1 - tail])
            low, high = min(low, least if q1 < -1 else 0), max(high, most if q3 > 1 else 0)
    return float(f"{low:.2g}"), float(f"{high:.2g}")


def curvature_norm(low: float, high: float) -> Normalize:
    """The scale for `CURVATURE_MAP` from `low` < 0 to `high` > 0, with half of it for each sign."""
    below, above = np.arcsinh([-low, high])

    def forward(kappa: Any) -> Any:
        reach = np.where(kappa < 0, below, above)
        share = abs(np.arcsinh(kappa)) / reach
        return np.sign(kappa) * share ** np.maximum(reach / _LONGEST_EVEN, 1)

    def inverse(place: Any) -> Any:
        reach = np.where(place < 0, below, above)
        share = abs(place) ** np.minimum(_LONGEST_EVEN / reach, 1)
        return np.sign(place) * np.sinh(share * reach)

    return FuncNorm((forward, inverse), low, high)


def curvature_bar(figure: Any, norm: Normalize, **look: Any) -> Colorbar:
    """Add a colour bar with ticks at its ends, at zero, and at the powers of ten that fit."""
    low, high = norm.vmin or -1.0, norm.vmax or 1.0
    ticks = [low, 0.0, high]
    for tick in sorted(powers_of_ten(max(-low, high)), key=abs):
        gaps = np.abs(np.asarray(norm(ticks)) - np.asarray(norm(tick)))
        if low < tick < high and gaps.min() > _LEAST_GAP_OF_TICKS:
            ticks.append(tick)
    bar: Colorbar = figure.colorbar(ScalarMappable(norm, CURVATURE_MAP), **look)
    bar.set_ticks(ticks, labels=[tick_label(tick) for tick in ticks])
    return bar


def powers_of_ten(reach: float, stride: int = 1) -> list[float]:
    """±1, ±10, ±100 and so on to just past `reach`, or each `stride`-th power of ten."""
    last = int(np.log10(max(reach, 1))) + stride
    powers = [10.0**power for power in range(0 if stride == 1 else stride, last + 1, stride)]
    return sorted([*powers, *(-power for power in powers)])


def tick_label(value: float) -> str:
    """A number in few characters, such as −0.25, −100, −10⁴ or −2.7×10⁶."""
    if abs(value) < 1e4:
        return f"{float(f'{value:.2g}'):zg}".replace("-", "−")
    digits, _, power = f"{abs(value):.1e}".partition("e+")
    factor = "" if digits == "1.0" else f"{digits.removesuffix('.0')}×"
    return f"{'−' if value < 0 else ''}{factor}10{power.lstrip('0').translate(_RAISED)}"
