"""GEXF 1.1 to 1.3, as its specification at gexf.net has it. A dynamic graph is taken whole.

NetworkX's reader refuses version 1.3, dates with times and edges with a direction of their own, and
passes over defaults, so it is not used.
"""

from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from decurve.errors import DecurveError
from decurve.graph.formats.markup import Attributes, Listing, name_by_label, parse_xml, typed
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.options import DEFAULT_WEIGHT, ReadOptions
from decurve.tables.opening import parsing

_IS_ARC = {"directed": True, "undirected": False, "mutual": False}
_OWN_ATTRIBUTES = ("label", "kind", "pid", "start", "end")


class _Declaration(NamedTuple):
    title: str
    type: str | None
    default: str | None


def read_gexf(data: bytes, options: ReadOptions) -> Graph:
    """The graph, with the nodes of every level of its hierarchy."""
    listing = Listing()
    with parsing("GEXF"):
        if (top := parse_xml(data, "gexf", options.encoding).find("graph")) is None:
            raise DecurveError("The graph is empty: the file holds no <graph>.")
        default = top.get("defaultedgetype", "undirected")
        of_nodes, of_edges = _declarations(top, "node"), _declarations(top, "edge")
        for node in top.iter("node"):
            listing.add_node(node, _attributes(node, of_nodes))
        for edge in top.iter("edge"):
            is_arc = _IS_ARC[edge.get("type", default).lower()]
            listing.add_edge(edge, is_arc, _attributes(edge, of_edges))
    graph = name_by_label(listing.to_graph("GEXF", default == "directed", options))
    is_dynamic = top.get("mode") == "dynamic"
    return with_provenance(
        graph, "dynamic: the edges of all times are taken together" if is_dynamic else None
    )


def _declarations(graph: Element, owner: str) -> dict[str, _Declaration]:
    return {
        each.attrib["id"]: _Declaration(
            each.get("title", each.attrib["id"]), each.get("type"), each.findtext("default")
        )
        for each in graph.iterfind(f"attributes[@class='{owner}']/attribute")
    }


def _attributes(element: Element, declared: dict[str, _Declaration]) -> Attributes:
    values: Attributes = {
        each.title: typed(each.default, each.type) for each in declared.values() if each.default
    }
    values |= {name: element.attrib[name] for name in _OWN_ATTRIBUTES if name in element.attrib}
    if DEFAULT_WEIGHT in element.attrib:
        values[DEFAULT_WEIGHT] = typed(element.attrib[DEFAULT_WEIGHT], "double")
    histories: dict[str, list[Any]] = {}
    for value in element.iterfind("attvalues/attvalue"):
        key = value.get("for") or value.attrib["id"]
        title, kind, _ = declared.get(key) or _Declaration(key, None, None)
        histories.setdefault(title, []).append(typed(value.get("value"), kind))
    # NetworkX writes its own bookkeeping for repeated edges.
    histories.pop("networkx_key", None)
    values |= {title: past[0] if len(set(past)) == 1 else past for title, past in histories.items()}
    return values | ({"viz": style} if (style := _style(element)) else {})


def _style(element: Element) -> dict[str, Any]:
    """The colour, position, size and shape, in the form in which NetworkX writes them again."""
    style: dict[str, Any] = {}
    for part in element:
        if part.tag == "color":
            hexadecimal = bytes.fromhex(part.get("hex", "#000000").lstrip("#"))
            channels = zip("rgb", hexadecimal, strict=False)
            style["color"] = {name: int(part.get(name, level)) for name, level in channels}
            style["color"]["a"] = float(part.get("a", 1))
        elif part.tag == "position":
            style["position"] = {axis: float(part.get(axis, 0)) for axis in "xyz"}
        elif part.tag in ("size", "thickness", "shape") and "value" in part.attrib:
            style[part.tag] = typed(part.attrib["value"], "double")
    return style
