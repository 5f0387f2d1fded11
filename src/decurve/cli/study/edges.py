"""The options that choose among a graph's edges, and the question about negative correlations."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, TypeVar

from typer import Option

from decurve.cli.meaning import ask_about_weights
from decurve.cli.output import show
from decurve.cli.reading import GraphFile
from decurve.errors import DecurveError

File = TypeVar("File", bound=GraphFile)


@dataclass(frozen=True)
class EdgeChoice:
    """The options of `decurve.studies.select_edges`."""

    signs: Annotated[
        str | None,
        Option(
            metavar="NAME", help="Keep the positive or the negative weights, or each magnitude."
        ),
    ] = None
    strongest: Annotated[
        int | None, Option(metavar="K", help="Keep the K strongest edges of each node.")
    ] = None
    join: Annotated[
        str | None,
        Option(metavar="NAME", help="Make it undirected by the larger or smaller of two weights."),
    ] = None
    threshold: Annotated[float | None, Option(help="The least weight that is kept.")] = None
    density: Annotated[
        float | None, Option(help="The share of all pairs to keep, strongest first, such as 0.1.")
    ] = None

    def check(self, lengths: str) -> None:
        """Refuse unsound values, before anything is read."""
        if not self._given():
            return
        from decurve.studies.graphs.selection import EdgeRules

        EdgeRules(**self._given())
        if lengths == "weights":
            raise DecurveError(
                f"--{next(iter(self._given()))} takes the weights as strengths, so it does not go "
                "with --lengths weights."
            )

    def of(self, file: File, read: Callable[[File], Any], err: bool) -> Any:
        """The graph, stack or dict of graphs that is read, with the edges that were chosen.

        With --unweighted, the weights still choose the edges, and are dropped afterwards.
        """
        by_size = any(each is not None for each in (self.strongest, self.threshold, self.density))
        if not (file.unweighted and (by_size or self.signs in ("positive", "negative"))):
            return self._chosen(read(file), err)
        chosen = self._chosen(read(replace(file, unweighted=False)), err)
        show("  the kept edges count without their weights", err=err)
        return _without_weights(chosen)

    def _chosen(self, data: Any, err: bool) -> Any:
        from decurve.graph import Graph

        ask_about_weights(data, self.signs)
        if self._given() in ({}, {"signs": "magnitude"}):
            return data
        from decurve.studies import select_edges

        kept = select_edges(data, **self._given())
        graphs = [kept] if isinstance(kept, Graph) else kept
        graphs = graphs if isinstance(graphs, list) else graphs.values()
        options = " ".join(f"--{name} {value}" for name, value in self._given().items())
        show(f"  {span(graph.num_edges for graph in graphs)} edges kept by {options}", err=err)
        return kept

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def span(counts: Iterable[int]) -> str:
    """The one number that all counts are, or their range."""
    ordered = sorted(counts)
    return f"{ordered[0]:,}" + f" to {ordered[-1]:,}" * (ordered[-1] > ordered[0])


def _without_weights(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _without_weights(graph) for name, graph in data.items()}
    return [*map(_without_weights, data)] if isinstance(data, list) else replace(data, weight=None)
