"""GML. NetworkX parses it, once the text is rid of what NetworkX is known to refuse."""

import re
from dataclasses import replace

from decurve.errors import DecurveError
from decurve.graph.convert import from_networkx
from decurve.graph.direction import redirect
from decurve.graph.formats.markup import name_by_label
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.options import ReadOptions
from decurve.graph.tabular.weights import weigh
from decurve.tables.opening import parsing

# The first two branches pass over strings and comments.
_TOKEN = re.compile(r'"[^"]*"|#.*|(?P<graph>\bgraph\s*\[)|(?<![\w.])(?P<whole>\d+)(?=[eE][-+]?\d)')


def read_gml(text: str, options: ReadOptions) -> Graph:
    """The graph, with repeated edges kept."""
    import networkx as nx

    def mended(token: re.Match[str]) -> str:
        # NetworkX refuses repeated edges unless told of them, and reads 1e-05 as 1.
        return token[0] + {"graph": " multigraph 1 ", "whole": ".0"}.get(token.lastgroup or "", "")

    with parsing("GML"):
        graph = from_networkx(nx.parse_gml(_TOKEN.sub(mended, text), label=None))
    graph = replace(graph, nodes=graph.nodes.map(str))
    if graph.nodes.has_duplicates:
        raise DecurveError(f"Two nodes have the id {graph.nodes[graph.nodes.duplicated()][0]!r}.")
    graph = with_provenance(name_by_label(graph), format="GML", direction="as the file states")
    return redirect(weigh(graph, options), options.directed)
