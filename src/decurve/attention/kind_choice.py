"""Which kind of curvature a layer gets by default, and which of its tokens repeat a word."""

from decurve.graph import Propagation


def kind_for(
    layer: Propagation,
    symmetrize: bool = False,
    lengths: str = "reciprocal",
    epsilon: float | None = None,
) -> str:
    """The kind of curvature that `measure` gives a layer, unless it is told another.

    CURC needs a way back from each node, which causal attention lacks. So a causal layer that has
    its value vectors gets Ollivier's curvature on them.

    Args:
        layer: a captured layer.
        symmetrize: an option of `decurve.curvature` that only CURC has, and that so chooses it.
        lengths: likewise, unless it is "reciprocal".
        epsilon: likewise, unless it is None.

    Returns:
        "ollivier" or "curc".

    Examples:
        >>> import numpy as np
        >>> causal = np.tril(np.ones((1, 3, 3)))
        >>> kind_for(Propagation("attention", 0, 3, causal, values=np.eye(3)[None]))
        'ollivier'
    """
    asks_for_curc = symmetrize or lengths != "reciprocal" or epsilon is not None
    suits = not asks_for_curc and layer.values is not None and layer.is_causal
    return "ollivier" if suits else "curc"


def words_of(layer: Propagation) -> tuple[str, ...] | None:
    """The tokens without their spaces and capitals, if they are known and some differ.

    The two places of a repeated word have nearly the same value vector. Ollivier's curvature
    divides by that small distance, so they are the lowest pair of almost any head.
    """
    words = tuple(label.strip().casefold() for label in layer.labels or ())
    return words if len(set(words)) > 1 else None
