"""The steps, layers, heads and sinks that the settings choose, as a trace has them."""

from collections.abc import Sequence

from decurve.errors import unknown
from decurve.trace.measure_layers import Sinks
from decurve.trace.settings import Choice, Settings
from decurve.trace.store import Step


class Selection:
    """Applies the settings' choices, and remembers those that matched nothing.

    Layers differ in their heads and graphs in their nodes, so an entry need match only somewhere.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._unmatched: dict[tuple[str, object], Sequence[object]] = {}
        self._matched: set[tuple[str, object]] = set()

    def steps(self, recorded: list[int]) -> list[int]:
        if self._settings.steps is None or not recorded:
            return recorded
        ends: dict[object, int] = {"first": recorded[0], "last": recorded[-1]}
        wanted = {ends.get(step, step) for step in self._settings.steps}
        for step in wanted.difference(recorded):
            raise unknown("step", step, [*recorded, *ends])
        return [step for step in recorded if step in wanted]

    def layers(self, recorded: Step, graph: int) -> list[str]:
        """The chosen layers that a graph has, and that have some of the chosen heads."""
        layers = list(recorded.sizes(graph))
        if self._settings.layers is not None:
            depths = self._positions("layer", self._settings.layers, recorded.layers)
            layers = [layer for layer in layers if recorded.layers.index(layer) in depths]
        if (heads := self._settings.heads) is not None:
            counts = {layer: recorded.heads(graph, layer) for layer in layers}
            layers = [k for k in layers if self._positions("head", heads, range(counts[k]))]
        return layers

    def sinks(self, recorded: Step, graph: int, layer: str, found: Sinks) -> Sinks:
        """The sinks that were `found`, unless the user has named others or wants none."""
        named = self._settings.sinks
        if isinstance(named, str):
            return found if named == "auto" else ()
        labels = [label.strip() or label for label in recorded.names(graph, layer) or ()]
        return self._positions("node", named, labels or range(recorded.nodes(graph, layer)))

    def refuse_unmatched(self) -> None:
        for (what, entry), valid in self._unmatched.items():
            if (what, entry) not in self._matched:
                raise unknown(what, entry, valid if isinstance(entry, str) else range(len(valid)))

    def _positions(self, what: str, choice: Choice, names: Sequence[object]) -> tuple[int, ...]:
        """A number stands for that position, and a name for every position that has it."""
        found: set[int] = set()
        for entry in choice:
            candidates = names if isinstance(entry, str) else range(len(names))
            if places := {place for place, name in enumerate(candidates) if name == entry}:
                self._matched.add((what, entry))
            else:
                self._unmatched[what, entry] = names
            found |= places
        return tuple(sorted(found))
