"""Numbers and names as a reader wants them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, inf, isnan, log10

from decurve.graph.palette import tick_label
from decurve.phrases import joined, plural

_NODE_NOUNS = {"molecule": "atom", "text": "token", "image": "patch"}
_LAYERS_NAMED = 4


@dataclass(frozen=True)
class Terms:
    """A run's words for a step, for one input, for several runs, and for each of its layers."""

    step: str = "step"
    graph: str = "graph"
    runs: str = "seeds"
    layer_names: Mapping[str, str] = field(default_factory=dict)

    @property
    def node(self) -> str:
        return _NODE_NOUNS.get(self.graph, "node")

    @property
    def nodes(self) -> str:
        return "patches" if self.node == "patch" else f"{self.node}s"

    @property
    def a_node(self) -> str:
        return "an atom" if self.node == "atom" else f"a {self.node}"

    def layers(self, modules: Sequence[str]) -> str:
        """Such as "layer 3", or "layers 0, 1, 2, 3 and 8 more"."""
        names = [self.layer_names.get(module, module) for module in modules]
        if len(names) > _LAYERS_NAMED:
            names[_LAYERS_NAMED:] = [f"{len(names) - _LAYERS_NAMED} more"]
        return f"{plural(len(names), 'layer')} {joined(names)}"

    def head(self, module: str, head: int) -> str:
        return f"head {head} of {self.layers([module])}"


def number(value: float, digits: int = 2, sign: str = "-") -> str:
    """A number for reading, with a true minus sign."""
    if 1e6 <= abs(value) < inf:
        return ("+" if sign == "+" and value > 0 else "") + tick_label(value)
    style = ",.0f" if abs(value) >= 100 else f".{digits}f"
    return f"{value:{sign}z{style}}".replace("-", "−")


def percent(share: float) -> str:
    """A share for reading, which rounds to 0% or 100% only if it is that."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    digits = 1 if 0 < share < 0.01 or 0.99 < share < 1 else 0
    return f"{number(100 * share, digits)}%"


def digits_for(difference: float) -> int:
    """Decimals enough to show a difference of this size to two figures, from two to six."""
    return min(max(ceil(-log10(abs(difference))) + 1, 2), 6) if abs(difference) > 1e-9 else 2


def adding_up(parts: Sequence[float], total: float, digits: int) -> list[float]:
    """The parts, rounded so that they still add up to `total`, which is already rounded."""
    exact = [part * 10**digits for part in parts]
    rounded = [round(part) for part in exact]
    gap = round(total * 10**digits) - sum(rounded)
    direction = 1 if gap > 0 else -1
    for _ in range(min(abs(gap), len(parts))):
        furthest = max(range(len(parts)), key=lambda i: direction * (exact[i] - rounded[i]))
        rounded[furthest] += direction
    return [part / 10**digits for part in rounded]


def cell_text(value: float, limit: float) -> str:
    """A number short enough for the cell of a map whose colours reach to ±`limit`."""
    return "" if isnan(value) else number(value, 3 if limit < 0.02 else 2 if limit < 10 else 0)
