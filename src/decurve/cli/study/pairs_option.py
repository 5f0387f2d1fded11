"""The option --pairs, which may name a file that lists pairs of nodes."""

from pathlib import Path
from typing import Any

from decurve.errors import DecurveError, unknown


def pairs_file(pairs: str) -> Path | None:
    """The file that the option names, or None for "edges" and "all"."""
    if pairs in ("edges", "all"):
        return None
    if not Path(pairs).exists():
        raise DecurveError(f"--pairs must be edges, all or a file, and there is no {pairs!r}.")
    return Path(pairs)


def read_pairs(path: Path, data: Any, encoding: str | None) -> list[tuple[Any, Any]]:
    """The pairs in a file, by the names of the nodes of a graph, a stack or a dict of graphs."""
    from decurve.graph import Graph, read_graph

    first = next(iter(data.values())) if isinstance(data, dict) else data
    first = first[0] if isinstance(first, list) else first
    nodes = first.nodes if isinstance(first, Graph) else range(first.shape[-1])
    known, readings, errors = {str(node): node for node in nodes}, [], []
    # --header is about FILE. Here a first row that names two of its nodes is a pair.
    for header in (None, False):
        try:
            readings.append(
                read_graph(path, directed=True, weight=None, header=header, encoding=encoding)
            )
        except DecurveError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    strangers = [[name for name in each.nodes if str(name) not in known] for each in readings]
    if all(strangers):
        raise unknown("node", strangers[0][0], known)
    fitting = (each for each, names in zip(readings, strangers, strict=True) if not names)
    listed = max(fitting, key=lambda each: each.num_edges)
    names = [known[str(name)] for name in listed.nodes]
    return [(names[x], names[y]) for x, y in zip(listed.source, listed.target, strict=True)]
