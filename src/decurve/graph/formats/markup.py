"""What the formats that list nodes and edges with attributes share: GraphML, GEXF and GML."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from decurve.errors import DecurveError
from decurve.graph.convert import attribute_frame
from decurve.graph.direction import as_stated
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.options import ReadOptions
from decurve.graph.tabular.weights import weigh
from decurve.tables.opening import decode

Attributes = dict[Hashable, Any]

XML_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_TYPES: dict[str, Callable[[str], Any]] = {
    "boolean": lambda text: XML_BOOLEANS[text.strip().lower()],
    **dict.fromkeys(("int", "integer", "long", "short", "byte", "biginteger"), int),
    **dict.fromkeys(("float", "double", "bigdecimal"), float),
}


@dataclass
class Listing:
    """Nodes and edges as a file lists them. An edge may name a node that is not listed."""

    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[tuple[str, str, bool, Attributes]] = field(default_factory=list)

    def add_node(self, element: ElementTree.Element, attributes: Attributes) -> None:
        if (name := element.attrib["id"]) in self.nodes:
            raise DecurveError(f"Two nodes have the id {name!r}.")
        self.nodes[name] = attributes

    def add_edge(self, element: ElementTree.Element, is_arc: bool, attributes: Attributes) -> None:
        if "id" in element.attrib:
            attributes.setdefault("id", element.attrib["id"])
        self.edges.append((element.attrib["source"], element.attrib["target"], is_arc, attributes))

    def to_graph(self, format: str, directed: bool, options: ReadOptions) -> Graph:
        """The weighted graph. It is `directed` as the file's default says if it has no edges."""
        ends = [end for edge in self.edges for end in edge[:2]]
        nodes = pd.Index(list(dict.fromkeys([*self.nodes, *ends])), dtype=object)
        positions = nodes.get_indexer(ends).astype(np.int64)
        graph = Graph(
            nodes,
            positions[0::2].copy(),
            positions[1::2].copy(),
            weight=None,
            directed=True,
            node_data=attribute_frame([self.nodes.get(name, {}) for name in nodes]),
            edge_data=attribute_frame([edge[3] for edge in self.edges]),
        )
        graph = weigh(with_provenance(graph, format=format), options)
        stated = np.array([edge[2] for edge in self.edges], bool)
        return as_stated(graph, stated, options.directed, empty=directed)


def parse_xml(data: bytes, root_name: str, encoding: str | None) -> ElementTree.Element:
    """The root of a document, with the namespaces taken off all tags, since writers vary them."""
    source = data.lstrip() if encoding is None else decode(data, encoding)[0].lstrip()
    if re.search(rb"<\0?!\0?E\0?N\0?T\0?I\0?T\0?Y", data if encoding is None else source.encode()):  # type: ignore[union-attr]
        raise DecurveError("The file defines XML entities, which can expand without limit.")
    root = ElementTree.fromstring(source)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != root_name:
        raise ValueError(f"it starts with <{root.tag}>, not <{root_name}>")
    return root


def typed(text: str | None, kind: str | None) -> Any:
    """A value of its declared type. One that does not fit stays text, and an empty one is None."""
    try:
        return _TYPES.get((kind or "").lower(), str)(text) if text else None
    except (KeyError, ValueError):
        return text


def name_by_label(graph: Graph) -> Graph:
    """Call the nodes by their labels, if these tell them apart, and keep the ids as "id"."""
    data = pd.DataFrame(graph.node_data)
    if "label" not in data or data["label"].isna().all():
        return graph
    labels = pd.Index(data["label"].map(str)).rename(None)
    if data["label"].isna().any() or labels.has_duplicates:
        return with_provenance(graph, "nodes named by id, since some labels repeat or are missing")
    data = data.drop(columns="label")
    if labels.tolist() != graph.nodes.tolist():
        data["id"] = graph.nodes
    named = replace(graph, nodes=labels, node_data=data if data.shape[1] else None)
    return with_provenance(named, "nodes named by label")
