"""The options that choose among a graph's edges, and the question about negative correlations."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from decurve.cli.headings import Heading
from decurve.cli.output import show
from decurve.cli.reading_options import GraphFile
from decurve.cli.weight_questions import ask_about_weights
from decurve.errors import DecurveError

if TYPE_CHECKING:
    from decurve.graph import Graph
    from decurve.studies.graphs.edge_selection import EdgeRules

File = TypeVar("File", bound=GraphFile)

_MOST_STEPS = 1000


@dataclass(frozen=True)
class EdgeChoice:
    """The options of `decurve.studies.select_edges`."""

    signs: Annotated[
        str | None,
        Heading.EDGES.option(
            metavar="positive|negative|magnitude",
            help="Keep the weights that are positive, those that are negative, or all by their "
            "magnitude.",
        ),
    ] = None
    strongest: Annotated[
        int | None,
        Heading.EDGES.option(metavar="K", help="Keep the K strongest edges of each node."),
    ] = None
    join: Annotated[
        str | None,
        Heading.EDGES.option(
            metavar="larger|smaller",
            help="Make the graph undirected, by keeping the larger or the smaller of each "
            "pair's two weights.",
        ),
    ] = None
    threshold: Annotated[
        float | None,
        Heading.EDGES.option(metavar="X", help="Keep the edges that weigh at least X."),
    ] = None
    density: Annotated[
        str | None,
        Heading.EDGES.option(
            metavar="SHARE",
            help="Keep this share of all pairs, strongest first, such as 0.1. `decurve compare` "
            "also takes FIRST:LAST:STEP, such as 0.05:0.3:0.01, and tests the areas under "
            "the curves.",
        ),
    ] = None
    connected: Annotated[
        bool | None,
        Heading.EDGES.option(
            "--connected/--no-connected",
            help="Whether to keep a maximum spanning tree first, so that no node is cut off.",
        ),
    ] = None

    @property
    def is_range(self) -> bool:
        """Whether --density is a range."""
        return ":" in (self.density or "")

    def check(self, lengths: str | None, takes_range: bool = False) -> None:
        """Refuse unsound values, before anything is read."""
        if not self._given():
            return
        if self.is_range and not takes_range:
            raise DecurveError("Only decurve compare takes a range of densities. Give one density.")
        self.rules()
        if lengths == "weights":
            raise DecurveError(
                f"--{next(iter(self._given()))} takes the weights as strengths, so it does not go "
                "with --lengths weights."
            )

    def rules(self) -> "EdgeRules":
        """The options as `select_edges` takes them."""
        from decurve.studies.graphs.edge_selection import EdgeRules

        density = None if self.density is None else _densities(self.density)
        options: dict[str, Any] = self._given() | {"density": density}
        return EdgeRules(**options)

    def of(self, file: File, read: Callable[[File], Any], err: bool) -> Any:
        """The graph, stack or dict of graphs that is read, with the edges that were chosen.

        With --unweighted, the weights still choose the edges, and are dropped afterwards. A range
        gives a `Selection`, whose weights the caller must ignore.
        """
        by_size = any(each is not None for each in (self.strongest, self.threshold, self.density))
        if not (file.unweighted and (by_size or self.signs in ("positive", "negative"))):
            return self._chosen(read(file), err)
        chosen = self._chosen(read(replace(file, unweighted=False)), err)
        show("  the kept edges count without their weights", err=err)
        return chosen if self.is_range else _without_weights(chosen)

    def _chosen(self, data: Any, err: bool) -> Any:
        from decurve.graph import Graph

        ask_about_weights(data, self.signs)
        if self._given() in ({}, {"signs": "magnitude"}):
            return data
        from decurve.studies.graphs.edge_selection import Selection

        selection = Selection(data, self.rules())
        if (isolation := selection.isolation) and self.connected is None:
            raise DecurveError(
                f"{isolation} They would have no curvature, and would drop out of every result. "
                "Pass --connected to keep a maximum spanning tree first, or --no-connected to "
                "accept the loss."
            )
        kept = selection.result()
        ends = [kept[min(kept)], kept[max(kept)]] if self.is_range else [kept]
        counts = (
            graph.num_edges
            for each in ends
            for graph in ([each] if isinstance(each, Graph) else _members(each))
        )
        options = " ".join(
            f"--{name}" if value is True else f"--{name} {value}"
            for name, value in self._given().items()
        )
        losses = (f"  {each}" for each in (isolation, selection.shortfall) if each)
        show(f"  {span(counts)} edges kept by {options}", *losses, err=err)
        return kept

    def _given(self) -> dict[str, Any]:
        options = asdict(self).items()
        return {name: value for name, value in options if value is not None and value is not False}


def _densities(text: str) -> float | list[float]:
    """One share, or all those of FIRST:LAST:STEP. Without a step, it is 0.01."""
    try:
        numbers = [Fraction(part) for part in text.split(":")]
        if len(numbers) == 1:
            return float(numbers[0])
        first, last, step = numbers if len(numbers) > 2 else (*numbers, Fraction(1, 100))
        steps = (last - first) / step
    except (ValueError, ZeroDivisionError):
        raise DecurveError(
            f"--density takes a share such as 0.1, or a range such as 0.05:0.3:0.01, not {text!r}."
        ) from None
    if not (0 < first < last <= 1 and steps.denominator == 1 and 1 <= steps <= _MOST_STEPS):
        raise DecurveError(
            f"--density {text} must rise from FIRST to LAST, both above 0 and at most 1, in a "
            f"whole number of steps, at most {_MOST_STEPS:,}. The step is {float(step):g}."
        )
    return [float(first + k * step) for k in range(int(steps) + 1)]


def _members(graphs: Any) -> "Iterable[Graph]":
    return list(graphs.values() if isinstance(graphs, dict) else graphs)


def span(counts: Iterable[int]) -> str:
    """The one number that all counts are, or their range."""
    ordered = sorted(counts)
    return f"{ordered[0]:,}" + f" to {ordered[-1]:,}" * (ordered[-1] > ordered[0])


def _without_weights(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _without_weights(graph) for name, graph in data.items()}
    return [*map(_without_weights, data)] if isinstance(data, list) else replace(data, weight=None)
