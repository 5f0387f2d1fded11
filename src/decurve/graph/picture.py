"""Matrices as a picture that a notebook can show without scripts."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from io import BytesIO
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_NODES = 1024
_MOST_PANELS, _IN_A_ROW, _MOST_TICKS = 32, 4, 32


def heat_maps(
    caption: str,
    matrices: Sequence[ArrayLike],
    titles: Sequence[str],
    labels: Sequence[object] | None = None,
    *,
    is_curvature: bool = False,
) -> str:
    """HTML for a caption above matrices (n, n) of weights or of curvatures, on one colour scale."""
    from matplotlib.colors import PowerNorm
    from matplotlib.figure import Figure

    from decurve.graph import palette

    shown = [np.asarray(matrix, dtype=float) for matrix in matrices[:_MOST_PANELS]]
    if len(shown) < len(titles):
        caption += f" The first {len(shown)} of {len(titles)} are shown."
    if is_curvature:
        norm = palette.curvature_norm(*palette.curvature_range(shown))
        colours, meaning = palette.CURVATURE_MAP, "curvature κ"
    else:
        shown = [np.abs(matrix) for matrix in shown]
        most = max(np.max(matrix, initial=0, where=np.isfinite(matrix)) for matrix in shown)
        colours, norm, meaning = palette.WEIGHT_MAP, PowerNorm(0.5, 0, most or 1), "weight"
    columns = min(len(shown), _IN_A_ROW)
    rows, side = ceil(len(shown) / columns), 4.0 if len(shown) == 1 else 2.4
    figure = Figure((side * columns + 1.4, side * rows + 0.6), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    names = [str(label).strip() for label in labels or () if len(labels or ()) <= _MOST_TICKS]
    text = {"size": "xx-small", "parse_math": False}
    for place, (ax, matrix, title) in enumerate(zip(axes, shown, titles, strict=False)):
        image = ax.imshow(matrix, colours, norm, interpolation="nearest")
        ax.set_title(title, size="small", parse_math=False)
        across = names if place >= len(shown) - columns else []
        down = names if place % columns == 0 else []
        ax.set_xticks(range(len(across)), across, rotation=90, **text)
        ax.set_yticks(range(len(down)), down, **text)
    for ax in axes[len(shown) :]:
        ax.set_axis_off()
    look: dict[str, Any] = {"ax": axes.tolist(), "label": meaning, "shrink": 0.8 / rows**0.5}
    if is_curvature:
        palette.curvature_bar(figure, norm, extend="min", **look)
    else:
        figure.colorbar(image, **look)
    figure.supxlabel("sender", size="small")
    figure.supylabel("receiver", size="small")
    return f"<p>{escape(caption)}</p>{image_tag(figure, f'Maps of {meaning}')}"


def image_tag(figure: "Figure", description: str, dpi: int = 100) -> str:
    """A Matplotlib figure as an HTML image that holds its own pixels."""
    figure.savefig(picture := BytesIO(), format="png", dpi=dpi)
    source = "data:image/png;base64," + b64encode(picture.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="{source}" style="max-width: 100%">'
